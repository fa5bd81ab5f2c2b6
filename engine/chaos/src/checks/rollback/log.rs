//! A record by frame that can forget the stretches that nobody is near.

use std::ops::RangeInclusive;

const PAGE_FRAMES: u64 = 128;

pub(super) struct Log<T> {
    /// Each with its number, in order.
    pages: Vec<(u64, Box<[Option<T>]>)>,
    /// From the first frame that was ever set to the last.
    span: Option<RangeInclusive<u64>>,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), span: None }
    }
}

impl<T> Log<T> {
    /// New frames are set in order, with no gap.
    pub(super) fn set(&mut self, frame: u64, value: T) {
        let position = self.position_of(frame).unwrap_or_else(|position| {
            let blank = (0..PAGE_FRAMES).map(|_| None).collect();
            self.pages.insert(position, (frame / PAGE_FRAMES, blank));
            position
        });
        self.pages[position].1[(frame % PAGE_FRAMES) as usize] = Some(value);
        let (first, last) = self.span.take().map_or((frame, frame), RangeInclusive::into_inner);
        self.span = Some(first..=last.max(frame));
    }

    /// Where a frame's page is, or else where it would go. Nearly always it is the last.
    #[inline]
    fn position_of(&self, frame: u64) -> Result<usize, usize> {
        match self.pages.last() {
            Some((last, _)) if *last == frame / PAGE_FRAMES => Ok(self.pages.len() - 1),
            _ => self.pages.binary_search_by_key(&(frame / PAGE_FRAMES), |(page, _)| *page),
        }
    }

    #[inline]
    pub(super) fn get(&self, frame: u64) -> Option<&T> {
        self.pages[self.position_of(frame).ok()?].1[(frame % PAGE_FRAMES) as usize].as_ref()
    }

    pub(super) fn has_forgotten(&self, frame: u64) -> bool {
        self.span.as_ref().is_some_and(|span| span.contains(&frame)) && self.get(frame).is_none()
    }

    /// Forgets what `horizon` does not cover. Frame `n` of the log is frame `n + offset` of a match.
    /// Gives whether anything is left.
    pub(super) fn trim(&mut self, horizon: &Horizon, offset: u64) -> bool {
        self.pages.retain(|(page, _)| horizon.covers(page * PAGE_FRAMES + offset));
        !self.pages.is_empty()
    }
}

/// The frames within `reach` of where some running process is.
pub(super) struct Horizon {
    positions: Vec<u64>,
    reach: u64,
}

impl Horizon {
    pub(super) fn new(positions: impl Iterator<Item = u64>, reach: u64) -> Self {
        let mut positions: Vec<u64> = positions.collect();
        positions.sort_unstable();
        Self { positions, reach }
    }

    fn covers(&self, page_start: u64) -> bool {
        let next = self.positions.partition_point(|at| at + self.reach < page_start);
        self.positions.get(next).is_some_and(|&at| at < page_start + PAGE_FRAMES + self.reach)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_what_is_near_any_position_and_knows_what_it_forgot() {
        let mut log = Log::default();
        (1..=9000).for_each(|frame| log.set(frame, frame));
        log.trim(&Horizon::new([8000, 1000].into_iter(), 300), 0);
        for frame in (700..=1300).chain(7700..=8300) {
            assert_eq!(log.get(frame), Some(&frame));
        }
        assert!([1, 500, 1500, 7500, 9000].iter().all(|&frame| log.has_forgotten(frame)));
        assert!(![0, 1000, 9001].iter().any(|&frame| log.has_forgotten(frame)));
    }
}

//! A record by frame that can forget the stretches that nobody is near.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

const PAGE_FRAMES: u64 = 128;

pub(super) struct Log<T> {
    pages: BTreeMap<u64, Box<[Option<T>]>>,
    /// From the first frame that was ever set to the last.
    span: Option<RangeInclusive<u64>>,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { pages: BTreeMap::new(), span: None }
    }
}

impl<T> Log<T> {
    /// New frames are set in order, with no gap.
    pub(super) fn set(&mut self, frame: u64, value: T) {
        let blank = || (0..PAGE_FRAMES).map(|_| None).collect();
        let page = self.pages.entry(frame / PAGE_FRAMES).or_insert_with(blank);
        page[(frame % PAGE_FRAMES) as usize] = Some(value);
        let (first, last) = self.span.take().map_or((frame, frame), RangeInclusive::into_inner);
        self.span = Some(first..=last.max(frame));
    }

    pub(super) fn get(&self, frame: u64) -> Option<&T> {
        self.span.as_ref().filter(|span| span.contains(&frame))?;
        self.pages.get(&(frame / PAGE_FRAMES))?[(frame % PAGE_FRAMES) as usize].as_ref()
    }

    pub(super) fn has_forgotten(&self, frame: u64) -> bool {
        self.span.as_ref().is_some_and(|span| span.contains(&frame)) && self.get(frame).is_none()
    }

    /// Forgets what `horizon` does not cover. Frame `n` of the log is frame `n + offset` of a match.
    /// Gives whether anything is left.
    pub(super) fn trim(&mut self, horizon: &Horizon, offset: u64) -> bool {
        self.pages.retain(|page, _| horizon.covers(page * PAGE_FRAMES + offset));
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

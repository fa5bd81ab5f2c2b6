//! Confirmed frames that some peer has not yet matched.
//!
//! A state that came out differently cannot be computed again, so its bytes are kept.

use std::collections::VecDeque;

use lagstorm_core::{Checksum, PlayerInput};

use crate::Rollback;
use crate::wire::Digest;

const MAX_FRAMES: usize = 1024;
const MAX_STATE_BYTES: usize = 64 << 20;

/// Enough to avoid allocating in a steady match, without keeping the memory of a long outage.
const MAX_SPARE_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub(crate) struct Record<I> {
    /// `None` if sparse saving passed over the frame.
    pub(crate) checksum: Option<Checksum>,
    /// Covers this frame and all before it, so it stays different after a passing desync.
    pub(crate) running: u64,
    /// Also `None` once the states have outgrown their limit.
    pub(crate) state: Option<Vec<u8>>,
    pub(crate) inputs: Vec<PlayerInput<I>>,
}

pub(crate) struct History<I> {
    first: u64,
    /// The newest record's running checksum.
    running: u64,
    /// Boxed, so that one moves in and out with its buffers at the cost of a pointer.
    records: VecDeque<Box<Record<I>>>,
    state_bytes: usize,
    rollbacks: VecDeque<Rollback>,
    /// Released records: those without a state, and those with one.
    #[expect(clippy::vec_box, reason = "they go back into `records` as they are")]
    spares: [Vec<Box<Record<I>>>; 2],
}

impl<I> Default for History<I> {
    fn default() -> Self {
        Self {
            first: 0,
            running: 0,
            records: VecDeque::new(),
            state_bytes: 0,
            rollbacks: VecDeque::new(),
            spares: Default::default(),
        }
    }
}

/// Each step is one-to-one in `running`, so two chains that have parted do not meet again while
/// their checksums are equal. The shift brings every bit into the 32 that a packet may carry.
#[inline]
fn chain(running: u64, checksum: &Checksum) -> u64 {
    checksum.as_bytes().as_chunks().0.iter().fold(running, |running, word| {
        let mixed = (running ^ u64::from(u32::from_le_bytes(*word))).wrapping_mul(GOLDEN_RATIO);
        mixed ^ mixed >> 32
    })
}

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

impl<I> History<I> {
    pub(crate) fn first(&self) -> u64 {
        self.first
    }

    /// One past the newest confirmed frame.
    #[inline]
    pub(crate) fn end(&self) -> u64 {
        self.first + self.records.len() as u64
    }

    #[inline]
    pub(crate) fn get(&self, frame: u64) -> Option<&Record<I>> {
        self.records.get(usize::try_from(frame.wrapping_sub(self.first)).ok()?).map(Box::as_ref)
    }

    #[inline]
    pub(crate) fn newest(&self) -> Option<&Record<I>> {
        self.records.back().map(Box::as_ref)
    }

    /// The kept frames from `frame` on.
    pub(crate) fn since(&self, frame: u64) -> impl Iterator<Item = (u64, &Record<I>)> {
        (self.first..)
            .zip(self.records.iter().map(Box::as_ref))
            .skip_while(move |(kept, _)| *kept < frame)
    }

    #[inline]
    pub(crate) fn digest(&self) -> Option<Digest> {
        (!self.records.is_empty()).then(|| Digest { frame: self.end() - 1, running: self.running })
    }

    pub(crate) fn state_bytes(&self) -> usize {
        self.state_bytes
    }

    /// A copy from `frame` on, unless its states would take over `max_state_bytes`.
    pub(crate) fn excerpt(&self, frame: u64, max_state_bytes: usize) -> Option<Self>
    where
        I: Clone,
    {
        let records = || self.since(frame).map(|(_, record)| record);
        let state_bytes = records().flat_map(|record| &record.state).map(Vec::len).sum();
        (state_bytes <= max_state_bytes).then(|| Self {
            first: frame.max(self.first),
            running: self.running,
            records: records().cloned().map(Box::new).collect(),
            state_bytes,
            rollbacks: self.rollbacks_since(frame).copied().collect(),
            ..Self::default()
        })
    }

    /// A record to fill in and push. Its buffers may hold an old frame.
    #[inline]
    pub(crate) fn spare(&mut self, has_state: bool) -> Box<Record<I>> {
        self.spares[usize::from(has_state)].pop().unwrap_or_else(|| {
            let state = has_state.then(Vec::new);
            Box::new(Record { checksum: None, running: 0, state, inputs: Vec::new() })
        })
    }

    /// A history that begins with another peer's record of `frame`.
    pub(crate) fn starting_at(frame: u64, record: Record<I>) -> Self {
        let state_bytes = record.state.as_ref().map_or(0, Vec::len);
        Self {
            first: frame,
            running: record.running,
            records: [Box::new(record)].into(),
            state_bytes,
            ..Self::default()
        }
    }

    /// Adds the next frame, and works out its running checksum.
    #[inline]
    pub(crate) fn push(&mut self, mut record: Box<Record<I>>) {
        self.running = record.checksum.iter().fold(self.running, chain);
        record.running = self.running;
        self.state_bytes += record.state.as_ref().map_or(0, Vec::len);
        self.records.push_back(record);
        if self.records.len() > MAX_FRAMES || self.state_bytes > MAX_STATE_BYTES {
            self.enforce_limits();
        }
    }

    #[cold]
    fn enforce_limits(&mut self) {
        self.release_before(self.end().saturating_sub(MAX_FRAMES as u64));
        let mut oldest_first = self.records.iter_mut();
        while self.state_bytes > MAX_STATE_BYTES
            && let Some(record) = oldest_first.next()
        {
            self.state_bytes -= record.state.take().map_or(0, |state| state.len());
        }
    }

    /// Forgets the frames before `frame`. The newest always stays, as the next one chains from it.
    #[inline(always)]
    pub(crate) fn release_before(&mut self, frame: u64) {
        while self.first < frame
            && self.records.len() > 1
            && let Some(record) = self.records.pop_front()
        {
            self.first += 1;
            let (len, capacity) =
                record.state.as_ref().map_or((0, 0), |it| (it.len(), it.capacity()));
            self.state_bytes -= len;
            let spares = &mut self.spares[usize::from(record.state.is_some())];
            if spares.len() * capacity < MAX_SPARE_BYTES {
                spares.push(record);
            }
        }
    }

    #[inline(never)]
    pub(crate) fn record_rollback(&mut self, rollback: Rollback) {
        while self.rollbacks.pop_front_if(|old| old.from_frame.get() < self.first).is_some() {}
        if self.rollbacks.len() == MAX_FRAMES {
            self.rollbacks.pop_front();
        }
        self.rollbacks.push_back(rollback);
    }

    /// The rollbacks made once `frame` had been simulated.
    pub(crate) fn rollbacks_since(&self, frame: u64) -> impl Iterator<Item = &Rollback> {
        self.rollbacks
            .iter()
            .filter(move |rollback| rollback.from_frame.get() >= frame.max(self.first))
    }
}

#[cfg(test)]
impl<I> History<I> {
    /// Pushes a new record, and gives its running checksum.
    pub(crate) fn add(
        &mut self,
        saved: Option<(Checksum, Vec<u8>)>,
        inputs: Vec<PlayerInput<I>>,
    ) -> u64 {
        let (checksum, state) = saved.unzip();
        self.push(Box::new(Record { checksum, running: 0, state, inputs }));
        self.records[self.records.len() - 1].running
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history_of(frames: u64, state_bytes: usize) -> History<u8> {
        let mut history = History::default();
        for frame in 0..frames {
            history.add(Some((frame.into(), vec![0; state_bytes])), Vec::new());
        }
        history
    }

    #[test]
    fn no_more_than_1024_frames_are_kept() {
        let history = history_of(3000, 10);
        assert_eq!((history.first(), history.end()), (3000 - 1024, 3000));
        assert_eq!(history.state_bytes(), 10_240);
        assert_eq!(history.get(2000).unwrap().checksum, Some(2000.into()));
    }

    #[test]
    fn past_64_mib_the_oldest_states_go_but_their_checksums_stay() {
        let history = history_of(70, 1 << 20);
        assert_eq!(history.state_bytes(), 64 << 20);
        assert!(history.get(5).unwrap().state.is_none());
        assert!(history.get(6).unwrap().state.is_some());
    }

    #[test]
    fn one_differing_frame_changes_every_later_digest() {
        let (mut a, mut b) = (history_of(5, 0), history_of(4, 0));
        b.add(Some((99.into(), Vec::new())), Vec::new());
        for frame in 5..5000 {
            let [a, b] = [&mut a, &mut b].map(|h| h.add(Some((frame.into(), vec![])), vec![]));
            assert_ne!(a as u32, b as u32);
        }
    }
}

//! One client's inputs, each waiting for its tick. There is one place for each tick, and the first
//! to fill it stands, so sending more or sooner gains nothing.

use std::collections::VecDeque;

use crate::scene::View;

/// An input for a tick further ahead than this is thrown away.
const REACH_SECONDS: u64 = 2;
const MIN_REACH_TICKS: u64 = 8;

pub(super) struct Waiting<I> {
    pub(super) input: I,
    pub(super) view: Option<View>,
    /// The ticks that it has to wait.
    pub(super) early_by: u64,
}

pub(super) struct InputBuffer<I> {
    /// From the next tick on.
    places: VecDeque<Option<Waiting<I>>>,
    reach: u64,
}

impl<I> InputBuffer<I> {
    pub(super) fn new(tick_rate: u32) -> Self {
        let reach = (REACH_SECONDS * u64::from(tick_rate)).max(MIN_REACH_TICKS);
        Self { places: VecDeque::new(), reach }
    }

    /// The place of the input that is `early_by` so many ticks, if it is empty and within reach.
    pub(super) fn vacancy(&mut self, early_by: u64) -> Option<&mut Option<Waiting<I>>> {
        let index = (early_by < self.reach).then_some(early_by as usize)?;
        self.places.resize_with(self.places.len().max(index + 1), || None);
        Some(&mut self.places[index]).filter(|place| place.is_none())
    }

    /// Call it once for each tick.
    pub(super) fn take(&mut self) -> Option<Waiting<I>> {
        self.places.pop_front().flatten()
    }

    pub(super) fn bytes(&self) -> usize {
        self.places.len() * size_of::<Option<Waiting<I>>>()
    }
}

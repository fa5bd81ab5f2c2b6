//! The packets that did not fit their stream when they came. Some turn out to have been early.

use std::collections::VecDeque;
use std::ops::Range;

const MAX_KEPT: usize = 256;

/// Each number with when it came.
#[derive(Clone, Debug, Default)]
pub(super) struct Strays(VecDeque<(i64, i64)>);

impl Strays {
    pub(super) fn add(&mut self, number: i64, at: i64) {
        self.0.drain(..self.0.len() / MAX_KEPT);
        self.0.push_back((number, at));
    }

    pub(super) fn has(&self, number: i64) -> bool {
        self.0.iter().any(|&(kept, _)| kept == number)
    }

    pub(super) fn latest(&self) -> Option<i64> {
        self.0.back().map(|&(number, _)| number)
    }

    /// Gives how many are left.
    pub(super) fn keep_newest(&mut self, count: usize) -> usize {
        self.0.drain(..self.0.len().saturating_sub(count));
        self.0.len()
    }

    pub(super) fn take(&mut self, numbers: &Range<i64>) -> Vec<(i64, i64)> {
        let mut taken = Vec::new();
        self.0.retain(|stray| {
            taken.extend(numbers.contains(&stray.0).then_some(*stray));
            !numbers.contains(&stray.0)
        });
        taken.sort_unstable();
        taken.dedup_by_key(|(number, _)| *number);
        taken
    }
}

//! The runs of numbers that have not come, and still might.

use std::collections::VecDeque;
use std::ops::Range;

/// A hole is given up when it is this far behind, or when there are more than so many.
const HORIZON: i64 = 2048;
const MAX_HOLES: usize = 128;

#[derive(Clone, Debug)]
pub(crate) struct Hole {
    pub(crate) numbers: Range<i64>,
    /// From the packet before it to the one after.
    pub(crate) during: Range<i64>,
}

impl Hole {
    pub(crate) fn len(&self) -> u64 {
        (self.numbers.end - self.numbers.start) as u64
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Holes(VecDeque<Hole>);

impl Holes {
    /// Adds one after all the others, and gives those that are given up.
    pub(super) fn open(&mut self, hole: Hole) -> impl Iterator<Item = Hole> {
        let too_old = self.0.partition_point(|old| old.numbers.end + HORIZON < hole.numbers.start);
        self.0.push_back(hole);
        self.0.drain(..too_old.max(self.0.len().saturating_sub(MAX_HOLES)))
    }

    /// Takes out the first part of `numbers` that is missing.
    #[inline]
    pub(super) fn fill(&mut self, numbers: &Range<i64>) -> Option<Hole> {
        self.0.back().filter(|last| last.numbers.end > numbers.start)?;
        let index = self.0.partition_point(|hole| hole.numbers.end <= numbers.start);
        self.0.get(index).filter(|hole| hole.numbers.start < numbers.end)?;
        let Hole { numbers: whole, during } = self.0.remove(index)?;
        let filled = whole.start.max(numbers.start)..whole.end.min(numbers.end);
        for rest in [filled.end..whole.end, whole.start..filled.start]
            .into_iter()
            .filter(|it| !it.is_empty())
        {
            self.0.insert(index, Hole { numbers: rest, during: during.clone() });
        }
        Some(Hole { numbers: filled, during })
    }

    /// Takes out the newest that is wanted.
    pub(super) fn take(&mut self, is_wanted: impl Fn(&Hole) -> bool) -> Option<Hole> {
        self.0.remove(self.0.iter().rposition(is_wanted)?)
    }

    pub(super) fn drain(&mut self) -> impl Iterator<Item = Hole> {
        self.0.drain(..)
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = &Hole> {
        self.0.iter()
    }
}

//! The changes that are planned ahead: joins, expulsions and reopenings.

use lagstorm_core::connection::ProcessId;
use serde::{Deserialize, Serialize};

use super::View;
use crate::seats::Seats;

/// A process that is ready to take an empty seat. Of two, the greater goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Candidate {
    pub(crate) seat: u8,
    pub(crate) process: ProcessId,
}

/// A change that is planned for a frame to come, so that nobody need wait for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Motion {
    pub(crate) candidate: Option<Candidate>,
    /// Each of these seats is closed if it is open, and reopened if it is closed.
    pub(crate) toggles: Seats,
}

impl Motion {
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            candidate: self.candidate.max(other.candidate),
            toggles: self.toggles | other.toggles,
        }
    }

    /// The candidate, unless its seat is being closed.
    pub(crate) fn joiner(self) -> Option<Candidate> {
        self.candidate.filter(|it| !self.toggles.has(it.seat.into()))
    }

    /// The members that it puts out.
    pub(crate) fn expelled(self, view: &View) -> Seats {
        (self.toggles & view.present) - view.closed
    }

    /// The member whose promise is not needed: the one that it expels, if it does nothing else.
    /// A larger motion grew from a smaller, which that member may have decided already.
    pub(super) fn excused(self, view: &View) -> Seats {
        self.expelled(view).filter(|_| self.candidate.is_none() && self.toggles.len() == 1)
    }

    pub(crate) fn seats(self) -> Seats {
        self.candidate.map_or(self.toggles, |it| self.toggles.with(it.seat.into()))
    }

    /// Whether it could be made to that view. A seat is reopened only once its member is out.
    pub(crate) fn fits(self, view: &View) -> bool {
        (self.toggles & view.closed & view.present).is_empty()
            && self.candidate.is_none_or(|it| !(view.present | view.closed).has(it.seat.into()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Promise {
    pub(crate) motion: Motion,
    /// The earliest frame that the motion can hold from.
    pub(crate) barrier: u64,
}

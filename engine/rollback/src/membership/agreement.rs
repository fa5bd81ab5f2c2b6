//! What a member promises, and when the members' reports amount to a decision.
//!
//! Suspects, holdings and motions only grow within an epoch, and a member decides only when every
//! voter has said exactly what it says itself. So a stale report is either still true or decides nothing.
//!
//! A drop: a member takes nothing more from a suspect, and the voters pass its inputs among
//! themselves until all hold the same. That is the cut. No voter can come to hold more, because
//! the first to do so would have had to get it from another voter.
//!
//! A motion: each voter promises not to confirm some frame yet, nor to take an input for it from a
//! member that the motion expels. The motion holds from the latest of those frames.

use lagstorm_core::connection::ProcessId;
use serde::{Deserialize, Serialize};

use super::{Change, Cut, View};
use crate::seats::Seats;
use crate::wire::Status;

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

/// Takes this member's cuts, and gives the drop that every voter's newest status supports.
/// The host has no inputs to even out, so its cut is the newest frame that it committed to anyone.
pub(super) fn decide_drop<'a>(
    mut cuts: Vec<Cut>,
    host: Option<usize>,
    voters: impl Iterator<Item = Option<&'a Status>>,
) -> Option<Change> {
    let suspects: Seats = cuts.iter().map(|cut| cut.seat.into()).collect();
    for status in voters {
        let status =
            status.filter(|it| it.report.as_ref().is_some_and(|it| it.suspected() == suspects))?;
        for cut in &mut cuts {
            let is_host = host == Some(cut.seat.into());
            let held =
                status.held_of(cut.seat.into()).filter(|&it| is_host || it == cut.last_frame)?;
            cut.last_frame = cut.last_frame.max(held);
        }
    }
    Some(Change::Drop(cuts))
}

/// Takes this member's promise, and gives the change if every voter has promised the same motion.
pub(super) fn decide_motion<'a>(
    Promise { motion, mut barrier }: Promise,
    voters: impl Iterator<Item = Option<&'a Status>>,
) -> Option<Change> {
    for status in voters {
        let report = status?.report.as_ref().filter(|report| report.suspects.is_empty())?;
        barrier = barrier.max(report.promise.filter(|it| it.motion == motion)?.barrier);
    }
    Some(Change::Carry(motion, barrier))
}

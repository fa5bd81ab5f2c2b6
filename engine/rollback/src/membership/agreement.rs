//! What this peer has put its name to in the current epoch, and when that amounts to a decision.
//!
//! Everything here only grows within an epoch, and a peer decides only when every voter has said
//! exactly what it says itself. So a stale report is either still true or decides nothing.
//!
//! A drop: a peer takes nothing more from a suspect, and the voters pass its inputs among
//! themselves until all hold the same. That is the cut. No voter can come to hold more, because
//! the first to do so would have had to get it from another voter.
//!
//! A join: each voter promises not to confirm some frame yet. The latest of those is the
//! newcomer's first.

use super::{Change, Cut, Lineage};
use crate::DropCause;
use crate::seats::Seats;
use crate::wire::Status;

/// A process that is ready to take an empty seat. Of two, the greater goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Candidate {
    pub(crate) seat: usize,
    pub(crate) incarnation: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Promise {
    pub(crate) candidate: Candidate,
    /// This frame is not confirmed until the epoch ends.
    pub(crate) bar: u64,
}

pub(crate) struct Agreement {
    suspects: Seats,
    causes: Vec<DropCause>,
    promise: Option<Promise>,
}

impl Agreement {
    pub(crate) fn new(seats: usize) -> Self {
        Self { suspects: Seats::NONE, causes: vec![DropCause::Unknown; seats], promise: None }
    }

    #[inline]
    pub(crate) fn suspects(&self) -> Seats {
        self.suspects
    }

    /// Whether there is neither a drop nor a join to decide.
    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.suspects.is_empty() && self.promise.is_none()
    }

    pub(crate) fn causes(&self) -> impl Iterator<Item = (usize, DropCause)> {
        self.suspects.iter().map(|seat| (seat, self.causes[seat]))
    }

    #[inline]
    pub(crate) fn promise(&self) -> Option<Promise> {
        self.promise
    }

    /// There is no taking this back.
    pub(crate) fn suspect(&mut self, seat: usize, cause: DropCause) {
        if !self.suspects.has(seat) {
            (self.suspects, self.causes[seat]) = (self.suspects.with(seat), cause);
        }
    }

    /// `bar` counts only for the epoch's first promise.
    pub(crate) fn back(&mut self, candidate: Candidate, bar: u64) {
        let promise = self.promise.get_or_insert(Promise { candidate, bar });
        promise.candidate = promise.candidate.max(candidate);
    }

    pub(crate) fn begin_epoch(&mut self, present: Seats) {
        (self.suspects, self.promise) = (self.suspects & present, None);
    }

    /// The change that every other voter's newest report supports. `held` gives the newest frame
    /// that this peer has of a seat.
    pub(crate) fn decide<'a>(
        &self,
        lineage: Lineage,
        held: impl Fn(usize) -> u64,
        reports: impl Iterator<Item = &'a Status>,
    ) -> Option<Change> {
        if self.is_idle() {
            return None;
        }
        let mut promise = self.promise;
        for report in reports {
            let trouble = report.trouble.as_ref().filter(|_| report.lineage == lineage)?;
            let holds_the_same = |seat| report.held_of(seat) == Some(held(seat));
            if trouble.suspected() != self.suspects || !self.suspects.iter().all(holds_the_same) {
                return None;
            }
            if let Some(ours) = promise.as_mut().filter(|_| self.suspects.is_empty()) {
                let theirs = trouble.promise.filter(|theirs| theirs.candidate == ours.candidate)?;
                ours.bar = ours.bar.max(theirs.bar);
            }
        }
        Some(match promise.filter(|_| self.suspects.is_empty()) {
            Some(Promise { candidate: Candidate { seat, incarnation }, bar }) => {
                Change::Join { seat: seat as u8, incarnation, first_frame: bar }
            }
            None => Change::Drop(
                (self.causes())
                    .map(|(seat, cause)| Cut { seat: seat as u8, last_frame: held(seat), cause })
                    .collect(),
            ),
        })
    }
}

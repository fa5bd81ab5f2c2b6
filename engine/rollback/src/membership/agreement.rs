//! When the members' reports amount to a change of view.
//!
//! Suspects, holdings and motions only grow within an epoch, and a member decides only when every
//! voter has said exactly what it says itself. So a stale report is either still true or decides nothing.
//!
//! A drop: a member takes nothing more from a suspect, and the voters pass its inputs among
//! themselves until all hold the same. That is the cut. No voter can come to hold more, because
//! the first to do so would have had to get it from another voter.
//!
//! A motion: each voter promises not to confirm some frame yet, nor to take an input for it straight
//! from a member that the motion expels. The motion holds from the latest of those frames.

use std::cmp::Ordering;

use super::{Change, Cut, Membership, Motion, Promise};
use crate::DropCause;
use crate::seats::Seats;

/// What the agreement needs to know of this member's frames.
pub(crate) trait Frames {
    /// The newest frame that it has of a seat. Of the host, that is what the host has committed.
    fn held(&self, seat: usize) -> u64;
    fn confirmed(&self) -> u64;
    /// A frame that it has not confirmed, and should not need until a motion has been decided.
    fn barrier(&self, motion: Motion) -> u64;
}

impl Membership {
    /// Records that the game wants a seat closed, or open.
    pub(crate) fn vote(&mut self, seat: usize, wants_closed: bool) {
        let is_change = wants_closed != self.view().closed.has(seat);
        self.votes = if is_change { self.votes.with(seat) } else { self.votes.without(seat) };
    }

    /// Supports a motion, along with any that this member supports already.
    pub(crate) fn back(&mut self, motion: Motion, frames: &impl Frames) {
        let before = self.promise.map(|(promise, _)| promise);
        let motion = before.map_or(motion, |it| it.motion.and(motion));
        if !motion.fits(self.view())
            || self.remote_host().is_some()
            || before.is_some_and(|it| it.motion == motion)
        {
            return;
        }
        // A joiner is told only of the joins that are decided after its own, so none may begin later.
        let joins = self.view().occupants.iter().flatten().map(|it| it.first_frame);
        let held = motion.expelled(self.view()).iter().map(|seat| frames.held(seat));
        // The absence after a cut stops a member that has missed the drop from taking a joiner's inputs.
        let passed = joins.chain(held).fold(self.view().last_cut + 1, u64::max);
        let barrier =
            before.map_or_else(|| frames.barrier(motion), |it| it.barrier).max(passed + 1);
        self.promise = Some((Promise { motion, barrier }, self.promise.map_or(barrier, |it| it.1)));
    }

    /// The last frame that may be confirmed before the epoch ends.
    #[inline]
    pub(crate) fn last_confirmable(&self) -> u64 {
        self.promise.map_or(u64::MAX, |(_, barrier)| barrier - 1)
    }

    /// Acts on the fellows' reports, and makes any one change that they amount to.
    pub(crate) fn update(&mut self, frames: &impl Frames) {
        // `frames` is out of date from a change until its effects have been carried out.
        if let Some(change) = self.adopt_decision(frames) {
            return self.apply(change);
        }
        for seat in (self.voters() & (self.neighbours() - self.view().closed)).iter() {
            self.heed_report(seat, frames);
        }
        let reports = self.voters().iter().filter_map(|seat| self.report_of(seat));
        let voted_on = reports.fold(self.votes, |all, report| all | report.votes);
        if let Some(seat) =
            voted_on.iter().find(|&it| self.promise.is_none() && self.has_carried(it))
        {
            self.back(Motion { candidate: None, toggles: Seats::only(seat) }, frames);
        }
        let change = match self.remote_host() {
            Some(_) => None,
            None if self.suspects().is_empty() => self.decide_motion(),
            None => self.decide_drop(frames),
        };
        change.into_iter().for_each(|change| self.apply(change));
    }

    /// The others whose word a decision needs. A host needs nobody's.
    fn voters(&self) -> Seats {
        if self.is_host() { Seats::NONE } else { self.fellows }
    }

    fn heed_report(&mut self, seat: usize, frames: &impl Frames) {
        let Some(report) = self.report_of(seat).cloned() else { return };
        if report.suspected().has(self.local) {
            return self.part_from(seat, self.view().present - report.suspected());
        }
        let cause = |seat| report.suspects.iter().find(|it| it.0 == seat).map(|it| it.1);
        self.suspect_all(report.suspected(), |seat| cause(seat).unwrap_or(DropCause::Unknown));
        if let Some(promise) = report.promise {
            self.back(promise.motion, frames);
        }
    }

    /// Whether the host, or else most members, or all but the seat's own, have voted on a seat.
    fn has_carried(&self, seat: usize) -> bool {
        let has_voted = |voter| self.report_of(voter).is_some_and(|it| it.votes.has(seat));
        let own = Seats::only(self.local).filter(|_| self.votes.has(seat));
        // One that is on its way out has no vote.
        let present = self.view().present - self.view().closed;
        let votes = (own | self.voters().filter(has_voted)) & present;
        let most = (present.len() / 2 + 1).min(present.without(seat).len());
        votes.without(seat).len() >= if self.is_host() { 1 } else { most.max(1) }
    }

    /// The change, if every voter has promised this member's motion and suspects nobody.
    fn decide_motion(&self) -> Option<Change> {
        let (Promise { motion, mut barrier }, _) = self.promise?;
        let excused = motion.excused(self.view());
        for voter in (self.voters() - excused).iter() {
            let report = self.report_of(voter).filter(|report| report.suspects.is_empty())?;
            barrier = barrier.max(report.promise.filter(|it| it.motion == motion)?.barrier);
        }
        (!excused.has(self.local)).then_some(Change::Carry(motion, barrier))
    }

    /// The drop, if every voter has the same suspects and holds as much of each.
    fn decide_drop(&self, frames: &impl Frames) -> Option<Change> {
        let agrees =
            |voter| self.report_of(voter).is_some_and(|it| it.suspected() == self.suspects());
        self.voters().iter().all(agrees).then_some(())?;
        let cut = |(seat, cause): (usize, _)| {
            Some(Cut { seat: seat as u8, last_frame: self.cut_of(seat, frames)?, cause })
        };
        self.report().suspects.into_iter().map(cut).collect::<Option<_>>().map(Change::Drop)
    }

    fn cut_of(&self, suspect: usize, frames: &impl Frames) -> Option<u64> {
        let own = self.held(frames, suspect);
        // Once an elder has heard of a new host, it takes inputs from nobody else.
        let joined = self.view().occupant(self.local).epoch;
        let held_by =
            |seat| self.status(seat).filter(|it| it.view.epoch >= joined)?.held_of(suspect);
        if self.is_host() {
            let mut elders = self.fellows.iter().filter(|&seat| self.is_elder(seat));
            elders.all(|seat| held_by(seat).is_some_and(|held| held <= own)).then_some(own)
        } else if self.host == Some(suspect) {
            // A host has no inputs to even out, so its cut is the most that it committed to anyone.
            self.fellows.iter().try_fold(own, |most, seat| Some(most.max(held_by(seat)?)))
        } else {
            self.fellows.iter().all(|seat| held_by(seat) == Some(own)).then_some(own)
        }
    }

    /// The change that a fellow has decided, once this member can carry it out.
    fn adopt_decision(&mut self, frames: &impl Frames) -> Option<Change> {
        let (from, change) = self.decided.take().filter(|it| self.fellows.has(it.0))?;
        let was_not_asked = matches!(change, Change::Carry(motion, frame)
            if frame > self.view().last_cut && motion.excused(self.view()).has(self.local));
        match self.progress_against(&change, frames) {
            Ordering::Less => self.decided = Some((from, change)),
            Ordering::Equal => return Some(change),
            // It has confirmed frames that it is expelled from, so it can only leave at once.
            Ordering::Greater if was_not_asked => {
                self.suspect_all(self.fellows, |_| DropCause::DroppedUs);
                return Some(change);
            }
            Ordering::Greater => self.suspect(from, DropCause::Split),
        }
        None
    }

    /// Whether this member lacks inputs that a change needs, can carry it out, or has gone past it.
    fn progress_against(&self, change: &Change, frames: &impl Frames) -> Ordering {
        let (view, others) = (self.view(), self.view().present.without(self.local));
        match *change {
            Change::Drop(ref cuts) => {
                let against = |cut: &Cut| match usize::from(cut.seat) {
                    seat if !others.has(seat) => Ordering::Greater,
                    seat if Some(seat) == self.host => Ordering::Equal,
                    seat => self.held(frames, seat).cmp(&cut.last_frame),
                };
                let any = |ordering| cuts.iter().map(against).find(|&one| one == ordering);
                any(Ordering::Greater).or(any(Ordering::Less)).unwrap_or(Ordering::Equal)
            }
            Change::Carry(motion, frame) => {
                let held = (motion.expelled(view) & others).iter().map(|seat| frames.held(seat));
                let passed = held.fold(frames.confirmed().max(view.last_cut), u64::max);
                if frame > passed && motion.fits(view) {
                    Ordering::Equal
                } else {
                    Ordering::Greater
                }
            }
        }
    }
}

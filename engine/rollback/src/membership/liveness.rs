//! Which members are heard playing in this match, and which are given up on.

use super::{Change, Effect, Membership, Seat, ViewId};
use crate::DropCause;
use crate::seats::Seats;
use crate::wire::{Digest, Status};

impl Membership {
    /// Takes a status of a seat's process, and gives back the one that it replaces.
    #[inline]
    pub(crate) fn hear(&mut self, seat: usize, status: Status) -> Option<Status> {
        match &mut self.seats[seat] {
            Seat::Active(old) if status.view == self.log.view.id => {
                Some(std::mem::replace(old, status))
            }
            _ => self.hear_of_another_view(seat, status),
        }
    }

    /// Moves a fellow's status on to a later frame, and says whether it could.
    #[inline]
    pub(crate) fn hear_progress(&mut self, seat: usize, frame: u64, digest: Digest) -> bool {
        let Seat::Active(status) = &mut self.seats[seat] else { return false };
        let is_later = frame >= status.frame;
        if is_later {
            (status.frame, status.digest) = (frame, Some(digest));
        }
        is_later
    }

    #[cold]
    fn hear_of_another_view(&mut self, seat: usize, status: Status) -> Option<Status> {
        let is_known = self.fellows.has(seat).then(|| self.log.descends_from(status.view))?;
        if is_known == Some(false) || status.view.epoch < self.view().occupant(seat).epoch {
            self.suspect(seat, DropCause::Split);
            return None;
        }
        // Only a view that this match went through shows that the process plays in this match.
        (is_known.is_some() || self.status(seat).is_some()).then(|| {
            self.seats[seat] = Seat::Active(status);
            Status::default()
        })
    }

    /// Whether a status that another has passed on is of the seat's present process.
    pub(crate) fn is_of_occupant(&self, seat: usize, status: &Status) -> bool {
        self.fellows.has(seat)
            && status.view.epoch >= self.view().occupant(seat).epoch
            && self.log.descends_from(status.view) != Some(false)
    }

    /// Takes a fellow's word that it has made `change` to the view `before`.
    pub(crate) fn hear_change(&mut self, seat: usize, before: ViewId, change: Change) {
        if before != self.view().id {
            return;
        }
        // Its statuses are of a later view, so only this shows that it plays in this match.
        if self.seats[seat] == Seat::Joining {
            self.seats[seat] = Seat::Active(Status { view: before, ..Status::default() });
        }
        if self.deals_with(seat) && !self.is_host() {
            self.decided = Some((seat, change));
        }
    }

    /// Takes a fellow's word that, in `epoch`, it plays with `side` and not with this member. Says
    /// whether that is so, and not just that it has yet to hear of this member's joining.
    pub(crate) fn hear_eviction(&mut self, seat: usize, epoch: u32, side: Seats) -> bool {
        let is_so = epoch >= self.view().occupant(self.local).epoch;
        if is_so {
            // A side of several may yet adopt a later join, so its joiner is left to them.
            let is_later = |seat| side.len() > 1 && self.view().occupant(seat).epoch > epoch;
            // A host needs nobody's agreement, and its players do not know which of the others have lost it.
            let speaks_for_itself =
                self.is_host() || self.host.is_some_and(|host| host != seat && side.has(host));
            let lost = (side | self.fellows.filter(is_later)).filter(|_| !speaks_for_itself);
            self.part_from(seat, lost);
        }
        is_so
    }

    /// A fellow has given up on this member, and plays with `side`.
    pub(super) fn part_from(&mut self, seat: usize, side: Seats) {
        if self.fellows.has(seat) && self.deals_with(seat) {
            self.suspect_all(side.with(seat), |_| DropCause::DroppedUs);
        }
    }

    /// Suspects those that have timed out both here and for every neighbour that is still heard.
    #[inline]
    pub(crate) fn time_out(&mut self, timed_out: Seats, cause: impl Fn(usize) -> DropCause) {
        self.timed_out = timed_out & self.fellows;
        if self.timed_out.is_empty() {
            return;
        }
        let heard = if self.is_host() { Seats::NONE } else { self.neighbours() - timed_out };
        // One that has yet to play cannot agree. Nor can one whose later view this member would take
        // only from its host: it may have dropped that host, and be waiting for this.
        let has_a_say = |&seat: &usize| {
            let is_ahead = |status: &Status| status.view.epoch > self.view().id.epoch;
            self.deals_with(seat) || !self.status(seat).is_some_and(is_ahead)
        };
        let statuses = heard.iter().filter(has_a_say).filter_map(|seat| self.status(seat));
        let unheard = statuses
            .map(|status| status.report.as_ref().map(|it| it.timed_out | it.suspected()))
            .fold(self.timed_out, |all, theirs| all & theirs.unwrap_or_default());
        self.suspect_all(unheard, cause);
    }

    /// The host goes first, as nobody else can be suspected while it decides.
    pub(super) fn suspect_all(&mut self, seats: Seats, cause: impl Fn(usize) -> DropCause) {
        for seat in self.host.filter(|&host| seats.has(host)).into_iter().chain(seats.iter()) {
            self.suspect(seat, cause(seat));
        }
    }

    /// Gives up on a fellow, for good.
    pub(crate) fn suspect(&mut self, seat: usize, cause: DropCause) {
        if self.deals_with(seat) {
            self.part_with(seat, cause);
        }
    }

    pub(super) fn part_with(&mut self, seat: usize, cause: DropCause) {
        if self.fellows.has(seat) {
            (self.fellows, self.timed_out) =
                (self.fellows.without(seat), self.timed_out.without(seat));
            let digest = self.status(seat).and_then(|status| status.digest);
            self.seats[seat] = Seat::Suspect(cause);
            self.effects.push_back(Effect::Parted { seat, cause, digest });
        }
    }

    /// Another process than the seat's last is asking to join.
    pub(crate) fn vacate(&mut self, slot: usize) {
        if self.seat(slot) == Some(&Seat::Dropped) {
            self.seats[slot] = Seat::Vacant;
        }
    }
}

//! Takes part in the agreement, and carries out the drops and joins that it decides.

use std::cmp::Ordering;
use std::time::Duration;

use lagstorm_core::{Frame, Input, Snapshot, Time};

use super::Session;
use crate::desync::Watch;
use crate::membership::{Candidate, Change, Cut};
use crate::remote::{Contact, Parting};
use crate::seats::Seats;
use crate::{DropCause, Event};

/// A joiner's first frame is this long and a few round trips away, so that nobody waits for it.
const JOIN_NOTICE: Duration = Duration::from_millis(400);

/// A round trip that was measured in bad weather must not keep a joiner out for long after.
const MAX_JOIN_NOTICE: Duration = Duration::from_secs(2);

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(super) fn update_membership(&mut self, now: Time) {
        self.adopt_decision(now);
        for seat in self.neighbours().iter() {
            // An earlier report in this loop may have ruled it out.
            if self.others().has(seat) {
                self.heed_report(seat, now);
            }
        }
        if let Some(change) = self.decide() {
            self.apply(change, now);
        }
        for seat in (self.layout.all_seats - self.view.roll.present).iter() {
            let (peer, parting) = (self.layout.ids[seat], &mut self.remotes[seat].parting);
            if parting.is_playing_apart && !std::mem::replace(&mut parting.is_split_reported, true)
            {
                self.events.push_back(Event::Split { peer });
            }
        }
    }

    /// Whether a member's decisions hold for this peer.
    pub(super) fn is_to_be_obeyed(&self, seat: usize) -> bool {
        self.others().has(seat) && self.layout.host.is_none_or(|host| host == seat)
    }

    /// The newest frame that this peer has of a member. Of the host, that is what it has vouched for.
    pub(super) fn held_of(&self, seat: usize) -> u64 {
        if Some(seat) == self.layout.host { self.vouched } else { self.streams[seat].known() }
    }

    fn heed_report(&mut self, seat: usize, now: Time) {
        let (status, lineage) = (&self.remotes[seat].contact.status, self.view.roll.lineage);
        if status.lineage != lineage {
            if self.view.descends_from(status.lineage) == Some(false) {
                self.suspect(seat, DropCause::Split, now);
            }
            return;
        }
        // A vouch from a later epoch may cover a join that this peer has yet to hear of.
        if let Some(vouch) = status.vouch.filter(|_| Some(seat) == self.layout.host) {
            self.vouched = self.vouched.max(vouch.known);
        }
        let Some(trouble) = status.trouble.as_deref().filter(|_| self.layout.host.is_none()) else {
            return;
        };
        let (suspected, promise) = (trouble.suspected(), trouble.promise);
        if suspected.has(self.layout.local) {
            return self.part_from(seat, self.view.roll.present - suspected, now);
        }
        for (suspect, cause) in trouble.suspects.clone() {
            self.suspect(suspect, cause, now);
        }
        if let Some(promise) = promise {
            self.back(promise.candidate);
        }
    }

    /// Supports a process's claim to an empty seat.
    pub(super) fn back(&mut self, candidate: Candidate) {
        if self.view.roll.present.has(candidate.seat) {
            return;
        }
        // A host promises for its players, who may confirm all that it has vouched for.
        let vouched = if self.is_host() { self.vouch().known } else { 0 };
        let newest = self.timeline.current().max(self.view.roll.last_cut).max(vouched);
        let seats = self.neighbours().with(candidate.seat).iter();
        let round_trip = seats.map(|seat| self.round_trip(seat)).max().unwrap_or_default();
        let notice = self.settings.frames_in(MAX_JOIN_NOTICE.min(JOIN_NOTICE + round_trip * 3));
        // A joiner is told only of the joins that are decided after its own, so none may begin later.
        let after_others = self.view.roll.tenures.iter().map(|tenure| tenure.first_frame + 1);
        self.agreement.back(candidate, after_others.fold(newest + notice + 4, u64::max));
    }

    /// A host decides alone. So does a player that has lost its host, as it has nobody left.
    fn decide(&self) -> Option<Change> {
        if self.remote_host().is_some_and(|host| self.others().has(host)) {
            return None;
        }
        let voters = if self.is_host() { Seats::NONE } else { self.others() };
        let reports = voters.iter().map(|seat| &self.remotes[seat].contact.status);
        self.agreement.decide(self.view.roll.lineage, |seat| self.held_of(seat), reports)
    }

    fn adopt_decision(&mut self, now: Time) {
        let Some((from, before, change)) = self.decided.take() else { return };
        if before != self.view.roll.lineage || !self.is_to_be_obeyed(from) {
            return;
        }
        match self.progress_against(&change) {
            Ordering::Less => self.decided = Some((from, before, change)),
            Ordering::Equal => self.apply(change, now),
            Ordering::Greater => self.suspect(from, DropCause::Split, now),
        }
    }

    /// Whether this peer lacks inputs that a change needs, can carry it out, or has gone past it.
    fn progress_against(&self, change: &Change) -> Ordering {
        let others = self.present_remotes();
        match *change {
            Change::Drop(ref cuts) => {
                let against = |cut: &Cut| match usize::from(cut.seat) {
                    seat if others.has(seat) => self.held_of(seat).cmp(&cut.last_frame),
                    _ => Ordering::Greater,
                };
                let any = |ordering| cuts.iter().map(against).find(|&one| one == ordering);
                any(Ordering::Greater).or(any(Ordering::Less)).unwrap_or(Ordering::Equal)
            }
            Change::Join { seat, first_frame, .. } => {
                let is_past = self.view.roll.present.has(seat.into())
                    || first_frame <= self.timeline.confirmed().max(self.view.roll.last_cut);
                if is_past { Ordering::Greater } else { Ordering::Equal }
            }
        }
    }

    fn apply(&mut self, change: Change, now: Time) {
        match change {
            Change::Drop(ref cuts) => cuts.iter().for_each(|&cut| self.drop_member(cut, now)),
            Change::Join { seat, incarnation, first_frame } => {
                let seat = usize::from(seat);
                self.seat_member(seat, Some(incarnation), first_frame, now);
                let (peer, first_frame) = (self.layout.ids[seat], Frame::new(first_frame));
                self.events.push_back(Event::Joined { peer, first_frame });
            }
        }
        let before = self.view.roll.present;
        self.view.apply(change);
        for seat in (self.view.roll.present - before).iter() {
            self.remotes[seat].contact.welcome =
                Some(Box::new((self.view.roll.clone(), self.stable)));
        }
        self.agreement.begin_epoch(self.view.roll.present);
        self.timed_out = self.timed_out & self.view.roll.present;
    }

    fn drop_member(&mut self, Cut { seat, last_frame, cause }: Cut, now: Time) {
        let seat = usize::from(seat);
        let ours = self.agreement.causes().find(|&(suspect, _)| suspect == seat);
        if ours.is_none() {
            self.part_with(seat, cause, now);
        }
        self.set_absent_through(seat, u64::MAX);
        self.events.push_back(Event::Dropped {
            peer: self.layout.ids[seat],
            last_frame: Frame::new(last_frame),
            cause: ours.map_or(cause, |(_, cause)| cause),
        });
    }

    /// Has a seat empty from its newest record up to `frame`.
    pub(super) fn set_absent_through(&mut self, seat: usize, frame: u64) {
        let (current, players) = (self.timeline.current(), &mut self.timeline.players);
        self.streams[seat].set_absent_through(frame, current, players);
    }

    /// Begins dealing with a process as the member in `seat`, which is empty before `first_frame`.
    pub(super) fn seat_member(
        &mut self,
        seat: usize,
        incarnation: Option<u64>,
        first_frame: u64,
        now: Time,
    ) {
        let last_absent = first_frame.saturating_sub(1);
        self.set_absent_through(seat, last_absent);
        if Some(seat) == self.layout.host {
            self.vouched = last_absent.max(self.timeline.confirmed());
        }
        let round_trips = self.layout.neighbours.iter().map(|seat| self.round_trip(seat));
        let round_trip = round_trips.max().unwrap_or_default();
        let remote = &mut self.remotes[seat];
        if remote.door.incarnation() != incarnation {
            remote.feed = None;
        }
        remote.door.keep_only(incarnation);
        if remote.mail_incarnation != incarnation {
            remote.restart_mail(incarnation);
        }
        remote.contact = Contact { heard_directly_at: now, ..Contact::default() };
        remote.contact.expect(now, round_trip);
        remote.parting = Parting::default();
        (remote.watch, remote.wants_state) = (Watch::new(), None);
    }
}

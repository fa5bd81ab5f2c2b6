//! The start of a match: finding the founders, and which process each of them is.

use std::time::Duration;

use lagstorm_core::{Input, Snapshot, Time};

use super::{Phase, Session};
use crate::input::Record;
use crate::membership::{Agreement, View, short_hash};
use crate::remote::Contact;
use crate::seats::Seats;
use crate::{DropCause, Event};

/// A founder that is not yet linked is left this long to shake hands before it is bridged. Open
/// seats have as long to say that they are playing on in a match of earlier founders.
const GRACE: Duration = Duration::from_secs(1);

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(super) fn begin_founding(&mut self) {
        self.reset_match(self.layout.founders);
        self.phase = Phase::Founding { ready_since: None };
        self.view.roll.tenures[self.layout.local].incarnation =
            Some(self.credentials.incarnation());
        for seat in self.others().iter() {
            self.view.roll.tenures[seat].incarnation = self.remotes[seat].door.incarnation();
        }
        for seat in (self.layout.all_seats() - self.layout.founders).iter() {
            self.set_absent_through(seat, u64::MAX);
        }
        self.pad_presses();
    }

    /// Forgets a match that has not started.
    pub(super) fn reset_match(&mut self, present: Seats) {
        self.view = View::founding(self.layout.seats, present);
        (self.agreement, self.decided) = (Agreement::new(self.layout.seats), None);
        self.vouched = 0;
        (0..self.layout.seats).for_each(|seat| self.reset_seat(seat));
    }

    fn reset_seat(&mut self, seat: usize) {
        self.remotes[seat].contact = Contact::default();
        self.streams[seat].restart(0, Record::default(), &mut self.timeline.players);
    }

    /// Takes the news that a seat's process is now `incarnation`, or that it has said goodbye.
    pub(super) fn handle_tenant(&mut self, seat: usize, incarnation: Option<u64>, now: Time) {
        let Some(known) = self.view.roll.tenures.get(seat).map(|tenure| tenure.incarnation) else {
            return;
        };
        if known == incarnation || !self.neighbours().has(seat) {
            return;
        }
        if known.is_some() {
            // Once this peer has said that it is ready, a third may have started with the old one.
            let may_have_started = self.layout.host.is_none() && self.layout.founders.len() > 2;
            match self.phase {
                Phase::Founding { ready_since } if ready_since.is_none() || !may_have_started => {
                    self.phase = Phase::Founding { ready_since: None };
                    self.reset_seat(seat);
                }
                _ => {
                    let cause = incarnation.map_or(DropCause::Left, |_| DropCause::Restarted);
                    return self.suspect(seat, cause, now);
                }
            }
        }
        self.view.roll.tenures[seat].incarnation = incarnation;
    }

    pub(super) fn update_founding(&mut self, now: Time, ready_since: Option<Time>) {
        if self.ticks == 1 {
            self.grace_ends_at = now + GRACE;
            for remote in &mut self.remotes {
                remote.contact.heard_directly_at = now + GRACE;
            }
        }
        // Players start on their host's word alone, so it must know that none is in another match.
        let is_known = |seat: usize| {
            self.view.roll.tenures[seat].incarnation.is_some()
                && (!self.is_host() || self.remotes[seat].contact.status.ready_with.is_some())
        };
        let mut open = (self.layout.neighbours() - self.layout.founders).iter();
        let is_ready = self.neighbours().iter().all(is_known)
            && (now >= self.grace_ends_at
                || open.all(|seat| self.remotes[seat].door.address().is_none()));
        let ready_since = ready_since.or(is_ready.then_some(now));
        self.phase = Phase::Founding { ready_since };
        if self.must_start()
            || ready_since.is_some_and(|since| self.all_are_ready(now.since(since)))
        {
            self.phase = Phase::Playing;
            let first = self.layout.host.or(self.layout.founders.iter().next());
            self.view.roll.origin = first.and_then(|seat| self.view.roll.tenures[seat].incarnation);
            for seat in self.others().iter() {
                let round_trip = self.round_trip(seat);
                self.remotes[seat].contact.expect(now, round_trip);
            }
            self.timeline.plan_start();
            self.events.push_back(Event::Started);
        }
    }

    fn must_start(&self) -> bool {
        let has_started = |seat: usize| self.remotes[seat].contact.status.digest.is_some();
        self.neighbours().iter().any(has_started) || !self.agreement.suspects().is_empty()
    }

    /// The last peer to be ready waits for its news to reach the others, so that all start together.
    fn all_are_ready(&self, ready_for: Duration) -> bool {
        let ours = Some(self.founders_hash());
        self.neighbours().iter().all(|seat| {
            self.remotes[seat].contact.status.ready_with == ours
                && ready_for >= self.round_trip(seat) / 2
        })
    }

    /// So that one who is ready to start with a process is not taken as ready for its successor.
    /// A host's players do not know each other.
    pub(super) fn founders_hash(&self) -> u32 {
        let tenures = self.view.roll.tenures.iter().filter(|_| self.layout.host.is_none());
        let incarnations = tenures.map(|tenure| tenure.incarnation);
        short_hash(&incarnations.collect::<Vec<_>>())
    }
}

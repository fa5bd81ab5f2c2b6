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

/// After more restarts than this, a match that did start drops this peer, which then joins it.
const KEPT_LINEUPS: usize = 8;

/// The process in each seat, as a founder said that it would start with them. A host's players do
/// not know each other, so with a host it is empty.
pub(super) struct Lineup {
    incarnations: Vec<Option<u64>>,
    hash: u32,
}

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(super) fn begin_founding(&mut self) {
        self.reset_match(self.layout.founders);
        self.phase = Phase::Founding { ready_since: None };
        self.view.roll.tenures[self.layout.local].incarnation =
            Some(self.credentials.incarnation());
        for seat in self.others().iter() {
            self.view.roll.tenures[seat].incarnation = self.remotes[seat].door.incarnation();
        }
        for seat in (self.layout.all_seats - self.layout.founders).iter() {
            self.set_absent_through(seat, u64::MAX);
        }
        self.pad_presses();
    }

    /// Forgets a match that has not started.
    pub(super) fn reset_match(&mut self, present: Seats) {
        self.view = View::founding(self.layout.seats, present);
        (self.agreement, self.decided) = (Agreement::new(self.layout.seats), None);
        self.vouched = 0;
        self.lineups.clear();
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
            if !matches!(self.phase, Phase::Founding { .. }) {
                return self.suspect(seat, cause_of_change(incarnation), now);
            }
            self.phase = Phase::Founding { ready_since: None };
            self.reset_seat(seat);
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
                && (!self.is_host() || self.remotes[seat].contact.status.lineup.is_some())
        };
        let mut open = (self.layout.neighbours - self.layout.founders).iter();
        let is_ready = self.neighbours().iter().all(is_known)
            && (now >= self.grace_ends_at
                || open.all(|seat| self.remotes[seat].door.address().is_none()));
        if is_ready && ready_since.is_none() {
            self.become_ready(now);
        }
        if let Some(position) = self.started_lineup().or_else(|| self.agreed_lineup(now)) {
            let lineup = self.lineups.swap_remove(position);
            self.start_with(lineup, now);
        }
    }

    fn become_ready(&mut self, now: Time) {
        let tenures = self.view.roll.tenures.iter().filter(|_| self.layout.host.is_none());
        let incarnations: Vec<_> = tenures.map(|tenure| tenure.incarnation).collect();
        self.lineups.drain(..self.lineups.len().saturating_sub(KEPT_LINEUPS - 1));
        self.lineups.push(Lineup { hash: short_hash(&incarnations), incarnations });
        self.phase = Phase::Founding { ready_since: Some(now) };
    }

    /// The one that another founder has started with. It may be from before a leave or a restart.
    fn started_lineup(&self) -> Option<usize> {
        self.neighbours().iter().find_map(|seat| {
            let status = &self.remotes[seat].contact.status;
            let hash = status.digest.and(status.lineup)?;
            self.lineups.iter().rposition(|lineup| lineup.hash == hash)
        })
    }

    /// The last peer to be ready waits for its news to reach the others, so that all start together.
    fn agreed_lineup(&self, now: Time) -> Option<usize> {
        let Phase::Founding { ready_since: Some(since) } = self.phase else { return None };
        let ours = self.announced_lineup();
        let agrees = |seat: usize| {
            self.remotes[seat].contact.status.lineup == ours
                && now.since(since) >= self.round_trip(seat) / 2
        };
        self.neighbours().iter().all(agrees).then(|| self.lineups.len() - 1)
    }

    /// Every founder starts with the same processes, or two could confirm different presses for a
    /// seat. Any of them that has gone since is dropped, and its successor joins.
    fn start_with(&mut self, lineup: Lineup, now: Time) {
        self.phase = Phase::Playing;
        for (seat, &founder) in lineup.incarnations.iter().enumerate() {
            let latest = std::mem::replace(&mut self.view.roll.tenures[seat].incarnation, founder);
            if latest != founder {
                self.reset_seat(seat);
                self.suspect(seat, cause_of_change(latest), now);
            }
        }
        self.lineups = vec![lineup];
        let first = self.layout.host.or(self.layout.founders.iter().next());
        self.view.roll.origin = first.and_then(|seat| self.view.roll.tenures[seat].incarnation);
        for seat in self.others().iter() {
            let round_trip = self.round_trip(seat);
            self.remotes[seat].contact.expect(now, round_trip);
        }
        self.timeline.plan_start();
        self.events.push_back(Event::Started);
    }

    /// The hash that this peer sends from when it is ready until it has heard every founder playing.
    #[inline]
    pub(super) fn announced_lineup(&self) -> Option<u32> {
        let is_awaited = |seat: usize| {
            self.remotes[seat].contact.due_at.is_some() && self.view.roll.tenures[seat].epoch == 0
        };
        let is_needed = match self.phase {
            Phase::Founding { ready_since } => ready_since.is_some(),
            _ => self.neighbours().iter().any(is_awaited),
        };
        self.lineups.last().filter(|_| is_needed).map(|lineup| lineup.hash)
    }
}

fn cause_of_change(successor: Option<u64>) -> DropCause {
    successor.map_or(DropCause::Left, |_| DropCause::Restarted)
}

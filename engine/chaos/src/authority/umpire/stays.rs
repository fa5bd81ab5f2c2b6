//! Who is with whom, who has heard whom, and whether each parting had a cause.

use std::time::Duration;

use lagstorm_authority::DropCause;
use lagstorm_core::Time;
use lagstorm_scenario::Situation;

use super::{Life, Seat, Stay, Umpire};
use crate::world::{Label, Stamp};
use crate::{DropReport, JoinReport, Outcome};

/// So many messages can fill what a link may hold.
const BACKLOG_MESSAGES: usize = 64;

/// What one end has read from the other in play.
#[derive(Clone, Copy, Default)]
pub(super) struct Hearing {
    newest: u64,
    /// By the reader's clock.
    at: Option<Time>,
}

impl Hearing {
    /// Only a datagram newer than all before it counts, since any other may rightly be ignored.
    fn note(&mut self, stamp: Stamp, now: Time) -> bool {
        let counts = stamp.is_playing && !stamp.is_handshake && stamp.number > self.newest;
        if counts {
            *self = Self { newest: stamp.number, at: Some(now) };
        }
        counts
    }
}

impl Umpire<'_> {
    pub(crate) fn stamp(&mut self, to: usize, bytes: usize, is_handshake: bool) -> Stamp {
        self.datagrams_sent += 1;
        self.check_budget(to, bytes);
        let own = &self.lives[self.awake];
        let (sender, is_playing) = match own.peer == self.server {
            true => self.seats[to].stay.map_or((usize::MAX, false), |stay| (stay, true)),
            false => (self.awake, own.outcome == Outcome::Running),
        };
        let (number, inputs_through) = (self.datagrams_sent, own.newest_press);
        Stamp { number, sender, inputs_through, is_playing, is_handshake }
    }

    /// The server has read a datagram, and `is_taken` says whether it made use of it.
    pub(crate) fn hear_client(&mut self, label: Label, is_of_play: bool, is_taken: bool) {
        let Some(stamp) = label.stamp().filter(|stamp| !stamp.is_handshake) else { return };
        let (now, client) = (self.own().woke_at, &self.lives[stamp.sender]);
        let seat = &mut self.seats[client.peer];
        seat.caller = is_taken.then_some(stamp.sender).or(seat.caller);
        if let Some(stay) = seat.stay.filter(|&stay| client.stay == Some(stay))
            && matches!(label, Label::Intact { .. })
            && self.stays[stay].hearing.note(stamp, now)
        {
            self.record
                .reach_if(self.moved_after[self.server] > self.awake, Situation::AddressFollowed);
            if is_of_play {
                self.note_arrival(stay, stamp.inputs_through);
            }
        }
    }

    pub(crate) fn hear_server(&mut self, label: Label) {
        let Label::Intact { stamp, .. } = label else { return };
        let own = &mut self.lives[self.awake];
        own.has_been_answered = true;
        if own.stay == Some(stamp.sender) && own.hearing.note(stamp, own.woke_at) {
            self.record
                .reach_if(self.moved_after[own.peer] > self.awake, Situation::AddressFollowed);
        }
    }

    /// The process that is awake has refused a datagram as malformed, as for a baseline that it lacks.
    pub(crate) fn note_malformed(&mut self, label: Label) {
        if let Label::Intact { from, .. } = label {
            self.violate(
                "unreadable",
                format!("could not read a datagram from {}", self.name(from)),
            );
        }
    }

    pub(crate) fn note_rebind(&mut self, peer: usize) {
        self.moved_after[peer] = self.lives.len();
    }

    /// One of the scenario's events begins or ends.
    pub(crate) fn note_event(&mut self, begins: bool) {
        for life in self.latest_lives.iter().flatten() {
            let life = &mut self.lives[*life];
            let is_in_handshake = life.outcome == Outcome::Waiting && life.has_been_answered;
            self.record.reach_if(begins && is_in_handshake, Situation::FaultInHandshake);
            life.script.prompt();
        }
    }

    pub(crate) fn handle_join(&mut self, client: usize, first_frame: u64) {
        let (seat, name) = (&mut self.seats[client], &self.scenario.peers[client].name);
        let (Some(life), None) = (seat.caller, seat.stay) else {
            return self.violate("wrong-join", format!("let {name} join, who had not called"));
        };
        seat.stay = Some(self.stays.len());
        self.stays.push(Stay { server: self.awake, client: life, ..Stay::default() });
        let is_rejoin = self.reports[client].restarts > 0;
        self.record.reached.insert(Situation::Started);
        self.record.reached.insert(if is_rejoin { Situation::Rejoined } else { Situation::Joined });
        // As in rollback mode, those who are there from the start are not listed.
        let has_joined_before = std::mem::replace(&mut self.has_joined[client], true);
        let is_late =
            has_joined_before || is_rejoin || !self.scenario.peers[client].start.is_zero();
        for peer in [client, self.server].into_iter().filter(|_| is_late) {
            self.reports[peer].joins.push(JoinReport { peer: name.clone(), first_frame });
        }
    }

    pub(crate) fn handle_departure(&mut self, client: usize, last_frame: u64, cause: DropCause) {
        let name = self.name(client);
        let Some(index) = self.seats[client].stay.take() else {
            return self.violate("wrong-drop", format!("dropped {name}, who had not joined"));
        };
        let (stay, life) = (&self.stays[index], &self.lives[self.stays[index].client]);
        let has_cause = match cause {
            DropCause::Left => life.outcome == Outcome::Left,
            DropCause::Replaced => life.outcome != Outcome::Running || life.stay != Some(index),
            DropCause::Flooded => stay.announcements.len() >= BACKLOG_MESSAGES,
            _ => self.is_timed_out(stay.hearing, cause),
        };
        if life.outcome == Outcome::Running {
            self.record.observer.note_parting(self.server, client, self.now_micros);
        }
        self.end_stay(index);
        self.note_drop(client, last_frame, cause, has_cause);
    }

    pub(crate) fn handle_disconnection(&mut self, cause: DropCause) {
        let (own, server) = (&self.lives[self.awake], self.server);
        let was_sent_away = own.stay.is_some_and(|stay| self.stays[stay].is_over);
        let has_cause = was_sent_away || self.is_timed_out(own.hearing, cause);
        let (peer, last_frame) = (own.peer, own.frame);
        self.record.reached.insert(Situation::HostLost);
        self.record.observer.note_parting(peer, server, self.now_micros);
        self.note_drop(server, last_frame, cause, has_cause);
        self.leave_play(self.awake, Outcome::Disconnected);
    }

    /// Whether a client has lost a server that has since been restarted, and so is to call again.
    pub(crate) fn is_to_call_again(&self, client: usize) -> bool {
        let life = self.latest_lives[client].map(|life| &self.lives[life]);
        let lost = life.filter(|it| it.outcome == Outcome::Disconnected).and_then(|it| it.stay);
        lost.is_some_and(|stay| Some(self.stays[stay].server) != self.latest_lives[self.server])
    }

    /// The client that is awake calls again. That is a new life, in the same process.
    pub(crate) fn note_new_call(&mut self) {
        let Life { peer, woke_at, knows_moves_before, .. } = *self.own();
        self.start_life(peer, woke_at, false);
        self.own().knows_moves_before = knows_moves_before;
    }

    fn is_timed_out(&self, hearing: Hearing, cause: DropCause) -> bool {
        let own = &self.lives[self.awake];
        let silence = hearing.at.map_or(Duration::MAX, |at| own.woke_at.since(at));
        cause == DropCause::TimedOut && silence >= self.settings(own.peer).disconnect_timeout
    }

    fn note_drop(&mut self, other: usize, last_frame: u64, cause: DropCause, has_cause: bool) {
        let (peer, name) = (self.own().peer, self.name(other));
        self.record.reached.insert(Situation::Drop);
        self.reports[peer].drops.push(DropReport { peer: name.to_owned(), last_frame });
        if !has_cause {
            self.violate("wrong-drop", format!("dropped {name} as {cause:?}, with no such cause"));
        }
    }

    fn end_stay(&mut self, stay: usize) {
        self.note_staleness(stay);
        let stay = &mut self.stays[stay];
        (stay.is_over, stay.stale, stay.requests) = (true, Vec::new(), Default::default());
        if !matches!(self.lives[stay.client].outcome, Outcome::Running | Outcome::Waiting) {
            (stay.snapshots, stay.announcements) = Default::default();
        }
    }

    fn leave_play(&mut self, life: usize, outcome: Outcome) {
        self.end_stall(life);
        (self.lives[life].outcome, self.lives[life].presses) = (outcome, Default::default());
        for stay in self.stays.iter_mut().filter(|stay| stay.client == life) {
            (stay.snapshots, stay.announcements, stay.stale) = Default::default();
        }
    }

    pub(crate) fn end_life(&mut self, peer: usize, outcome: Outcome, now_micros: u64) {
        let Some(life) = self.latest_lives[peer] else { return };
        self.now_micros = now_micros;
        self.leave_play(life, outcome);
        self.record.observer.note_exit(peer, now_micros);
        let clients = if peer == self.server { self.server } else { 0 };
        for client in 0..clients {
            let Seat { stay, .. } = std::mem::take(&mut self.seats[client]);
            stay.into_iter().for_each(|stay| self.end_stay(stay));
        }
    }
}

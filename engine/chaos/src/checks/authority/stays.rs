//! Who is with whom, and whether each joining and parting had a cause.

use lagstorm_authority::DropCause;
use lagstorm_scenario::Situation;

use super::datagrams::{Hearing, Reading};
use super::messages::BACKLOG_MESSAGES;
use super::{Life, Seat, Stay, Umpire};
use crate::report::{DropReport, JoinReport, Outcome};

impl Umpire<'_> {
    pub(crate) fn note_rebind(&mut self, peer: usize) {
        self.moved_after[peer] = self.lives.len();
    }

    /// One of the scenario's events begins or ends.
    pub(crate) fn note_event(&mut self, begins: bool) {
        for life in self.latest_lives.iter().flatten() {
            let life = &mut self.lives[*life];
            let is_in_handshake = life.outcome == Outcome::Waiting && life.has_been_answered;
            self.record.reach_if(begins && is_in_handshake, Situation::FaultInHandshake);
            life.messages.prompt();
        }
    }

    pub(crate) fn handle_join(&mut self, client: usize, first_frame: u64) {
        let (seat, name) = (&mut self.seats[client], &self.scenario.peers[client].name);
        if seat.is_closed {
            return self.violate("wrong-join", format!("let {name} join, who had been expelled"));
        }
        let (Some((life, called_at)), None) = (seat.caller, seat.stay) else {
            return self.violate("wrong-join", format!("let {name} join, who had not called"));
        };
        if seat.last_frame.is_some_and(|last| first_frame <= last + 1) {
            let what = format!("let {name} join again with no frame of absence");
            self.record.violate(self.server, "wrong-join", what);
        }
        seat.stay = Some(self.stays.len());
        seat.sent_at = self.lives[self.awake].woke_at;
        let hearing = Hearing::since(called_at);
        self.stays.push(Stay { server: self.awake, client: life, hearing, ..Stay::default() });
        let is_rejoin = self.reports[client].restarts > 0;
        self.record.reach_if(true, Situation::Started);
        self.record.reach_if(true, if is_rejoin { Situation::Rejoined } else { Situation::Joined });
        // As in rollback mode, those who are there from the start are not listed.
        let has_joined_before = std::mem::replace(&mut self.has_joined[client], true);
        let is_late =
            has_joined_before || is_rejoin || !self.scenario.peers[client].start.is_zero();
        for peer in [client, self.server].into_iter().filter(|_| is_late) {
            self.reports[peer].joins.push(JoinReport { peer: name.clone(), first_frame });
        }
    }

    /// The process that is awake is about to say goodbye.
    pub(crate) fn note_leaving(&mut self) {
        self.own().left_after = Some(self.datagrams_sent);
    }

    pub(crate) fn handle_departure(&mut self, client: usize, last_frame: u64, cause: DropCause) {
        let name = self.name(client);
        let Some(index) = self.seats[client].stay.take() else {
            return self.violate("wrong-drop", format!("dropped {name}, who had not joined"));
        };
        let (stay, life) = (&self.stays[index], &self.lives[self.stays[index].client]);
        // A client that has yet to get a snapshot may begin its handshake again.
        let is_called_again =
            self.latest_lives[client] != Some(stay.client) || life.stay != Some(index);
        let has_cause = match cause {
            DropCause::Left => life.outcome == Outcome::Left,
            DropCause::Replaced => {
                let Reading { at, has_goodbye, number } = self.seats[client].reading;
                let is_silent =
                    self.lives[self.awake].woke_at.since(at) >= self.patience(self.server);
                // The client may have left since it sent the goodbye that begins its handshake again.
                let was_leaving = life.left_after.is_some_and(|sent| number > sent);
                has_goodbye && !was_leaving || is_silent && is_called_again
            }
            DropCause::Expelled => stay.has_lost_its_ticket,
            DropCause::Flooded => stay.announcements.len() >= BACKLOG_MESSAGES,
            _ => self.is_timed_out(stay.hearing, cause),
        };
        if life.outcome == Outcome::Running {
            self.record.observer.note_parting(self.server, client, self.now_micros);
        }
        self.seats[client].last_frame = Some(last_frame);
        self.end_stay(index, Some(cause));
        self.note_drop(client, last_frame, cause, has_cause);
    }

    pub(crate) fn handle_disconnection(&mut self, cause: DropCause) {
        let (own, server) = (&self.lives[self.awake], self.server);
        let was_sent_away = own.stay.is_some_and(|stay| self.stays[stay].farewell == Some(cause));
        let is_orphan = cause == DropCause::ServerRestarted && self.has_lost_its_server(own);
        // One that missed its goodbye can still learn this from the seat's next ticket.
        let is_expelled = cause == DropCause::Expelled
            && own.stay.is_some_and(|stay| self.stays[stay].has_lost_its_ticket);
        let has_cause =
            was_sent_away || is_orphan || is_expelled || self.is_timed_out(own.hearing, cause);
        let (peer, last_frame) = (own.peer, own.frame);
        self.record.reach_if(!is_expelled, Situation::HostLost);
        self.record.observer.note_parting(peer, server, self.now_micros);
        self.note_drop(server, last_frame, cause, has_cause);
        if is_expelled {
            self.end_life(peer, Outcome::Expelled, self.now_micros);
        } else {
            self.leave_play(self.awake, Outcome::Disconnected);
        }
    }

    pub(crate) fn handle_unanswered(&mut self) {
        let own = &self.lives[self.awake];
        if own.outcome != Outcome::Waiting
            || own.woke_at.since(own.started_at) < self.settings(own.peer).disconnect_timeout
        {
            self.violate("wrong-event", "raised `Unanswered` with no cause");
        }
    }

    /// Whether the server runs, at the address that a client's life knows, and is to let it in.
    pub(super) fn can_call(&self, life: usize) -> bool {
        let server = self.latest_lives[self.server].map(|it| self.lives[it].outcome);
        server == Some(Outcome::Running)
            && !self.is_shut_out(self.lives[life].peer)
            && self.moved_after[self.server] <= self.lives[life].knows_moves_before
    }

    /// Whether a client has lost a server that has since been restarted, and so is to call again.
    pub(crate) fn is_to_call_again(&self, client: usize) -> bool {
        let life = self.latest_lives[client].map(|life| &self.lives[life]);
        life.is_some_and(|it| it.outcome == Outcome::Disconnected && self.has_lost_its_server(it))
    }

    /// Whether the server that a client joined has been restarted.
    pub(super) fn has_lost_its_server(&self, life: &Life) -> bool {
        life.stay
            .is_some_and(|stay| Some(self.stays[stay].server) != self.latest_lives[self.server])
    }

    /// The client that is awake calls again. That is a new life, in the same process.
    pub(crate) fn note_new_call(&mut self) {
        let Life { peer, woke_at, knows_moves_before, .. } = *self.own();
        let return_address = std::mem::take(&mut self.own().return_address);
        self.start_life(peer, woke_at, false);
        let own = self.own();
        (own.knows_moves_before, own.return_address) = (knows_moves_before, return_address);
    }

    fn is_timed_out(&self, hearing: Hearing, cause: DropCause) -> bool {
        let own = &self.lives[self.awake];
        let silence = own.woke_at.since(hearing.at);
        cause == DropCause::TimedOut && silence >= self.settings(own.peer).disconnect_timeout
    }

    fn note_drop(&mut self, other: usize, last_frame: u64, cause: DropCause, has_cause: bool) {
        let (peer, name) = (self.own().peer, self.name(other));
        self.record.reach_if(true, Situation::Drop);
        self.reports[peer].drops.push(DropReport { peer: name.to_owned(), last_frame });
        if !has_cause {
            self.violate("wrong-drop", format!("dropped {name} as {cause:?}, with no such cause"));
        }
    }

    fn end_stay(&mut self, stay: usize, farewell: Option<DropCause>) {
        self.note_staleness(stay);
        let stay = &mut self.stays[stay];
        (stay.is_over, stay.stale, stay.requests) = (true, Vec::new(), Default::default());
        (stay.farewell, stay.interest) = (farewell, Vec::new());
        if !matches!(self.lives[stay.client].outcome, Outcome::Running | Outcome::Waiting) {
            (stay.snapshots, stay.announcements) = Default::default();
        }
    }

    fn leave_play(&mut self, life: usize, outcome: Outcome) {
        self.end_stall(life);
        self.lives[life].outcome = outcome;
        for stay in self.stays.iter_mut().filter(|stay| stay.client == life) {
            (stay.snapshots, stay.announcements, stay.stale) = Default::default();
        }
    }

    pub(crate) fn end_life(&mut self, peer: usize, outcome: Outcome, now_micros: u64) {
        let is_in = |&life: &usize| self.lives[life].outcome != Outcome::Expelled;
        let Some(life) = self.latest_lives[peer].filter(is_in) else { return };
        self.now_micros = now_micros;
        self.leave_play(life, outcome);
        self.record.observer.note_exit(peer, now_micros);
        let clients = if peer == self.server { self.server } else { 0 };
        for client in 0..clients {
            let Seat { stay, .. } = std::mem::take(&mut self.seats[client]);
            let farewell = (outcome == Outcome::Left).then_some(DropCause::Left);
            stay.into_iter().for_each(|stay| self.end_stay(stay, farewell));
        }
    }
}

//! The handshake, and datagrams coming in.

use std::time::Duration;

use lagstorm_core::Time;
use lagstorm_core::connection::{Packet, Payload, Rejection, State};

use super::{Client, Stage};
use crate::budget::{Budget, HEADER_BYTES};
use crate::link::Post;
use crate::{Authoritative, ClientEvent, DropCause};

/// The server never asks again, so hellos go on until its first data shows that it has had one. The
/// client's clock is sent as often, as it does not know its budget yet.
const HELLO_INTERVAL: Duration = Duration::from_millis(100);

/// A handshake is given two round trips, within these bounds, before an answer that is meant for
/// another is taken as its failure.
const MIN_GRACE: Duration = Duration::from_secs(1);
const MAX_GRACE: Duration = Duration::from_secs(5);

/// How a handshake stands.
#[derive(Default)]
pub(super) struct Call {
    began_at: Option<Time>,
    answered_at: Option<Time>,
    next_hello: Time,
    must_begin_again: bool,
    is_overdue: bool,
    /// What the handshakes that it has given up took, headers included.
    spent_bytes: u64,
}

impl<G: Authoritative, A: Clone + PartialEq> Client<G, A> {
    /// Takes a datagram. One that is not good is counted in [`stats`](Self::stats).
    pub fn handle_datagram(&mut self, now: Time, from: &A, datagram: &[u8]) {
        if let Err(rejection) = self.receive(now, from, datagram) {
            self.stats.rejected.count(rejection);
        }
    }

    fn receive(&mut self, now: Time, from: &A, datagram: &[u8]) -> Result<(), Rejection> {
        match Packet::parse(datagram).ok_or(Rejection::Malformed)? {
            _ if self.stage == Stage::Over => Err(Rejection::Foreign),
            Packet::Data(data) => match self.link.handle_data(now, from, &data)? {
                Some(payload) => self.handle_snapshot(now, &payload),
                None => Ok(()),
            },
            hello => self.handle_hello(now, &hello),
        }
    }

    fn handle_hello(&mut self, now: Time, hello: &Packet) -> Result<(), Rejection> {
        let connection = &mut self.link.connection;
        let outcome = connection.handle_packet(now, hello).map(drop);
        if let State::Refused(mismatches) = connection.state() {
            self.stage = Stage::Over;
            self.events.push(ClientEvent::Refused { mismatches: mismatches.clone() });
            self.send_hello(now);
        } else if connection.is_established() && self.stage == Stage::Calling {
            let waited = now.since(*self.call.answered_at.get_or_insert(now));
            let grace =
                (connection.stats().rtt.unwrap_or_default() * 2).clamp(MIN_GRACE, MAX_GRACE);
            // The server has restarted or given up, and now answers with another nonce.
            let is_for_another =
                outcome == Err(Rejection::Replayed) && !connection.knows_nonce_of(hello);
            self.call.must_begin_again |= is_for_another && waited > grace;
        }
        outcome
    }

    fn handle_snapshot(&mut self, now: Time, payload: &Payload) -> Result<(), Rejection> {
        let (before, service) = (self.mirror.tick(), self.mirror.service);
        let is_taken = self.mirror.handle(payload, self.schemas.layouts());
        if !is_taken.map_err(|_| Rejection::Malformed)? {
            self.stats.late_snapshots += 1;
            return Ok(());
        }
        self.stats.snapshot_datagrams += 1;
        if self.mirror.tick() > before {
            self.snapshot_at = now;
            self.clock.note_snapshot(now, self.mirror.tick());
        }
        if let (None, Some(service)) = (service, self.mirror.service) {
            let calling = now.since(self.call.began_at.unwrap_or(now));
            self.budget = Budget::new(service.bandwidth_budget, self.rules.tick_rate);
            self.budget.owe(self.bytes_spent_calling(), calling);
            self.stage = Stage::Playing;
            self.events.push(ClientEvent::Joined);
        }
        Ok(())
    }

    fn bytes_spent_calling(&self) -> u64 {
        let sent = self.link_stats();
        self.call.spent_bytes + sent.bytes_sent + sent.packets_sent * HEADER_BYTES as u64
    }

    /// Works on the handshake, and gives whether to send the clock. It never gives up.
    pub(super) fn call(&mut self, now: Time, parting: Option<DropCause>) -> bool {
        let (call, connection) = (&mut self.call, &mut self.link.connection);
        let is_overdue =
            now.since(*call.began_at.get_or_insert(now)) >= self.rules.disconnect_timeout;
        if is_overdue && !std::mem::replace(&mut call.is_overdue, true) {
            self.events.push(ClientEvent::Unanswered);
        }
        let has_failed =
            if connection.is_mutual() { parting.is_some() } else { call.must_begin_again };
        let is_due = !has_failed && connection.is_established() && now >= call.next_hello;
        if has_failed {
            let Call { began_at, is_overdue, .. } = *call;
            let spent_bytes = self.bytes_spent_calling();
            self.reconnect();
            self.call = Call { began_at, is_overdue, spent_bytes, ..Call::default() };
        } else if is_due {
            call.next_hello = now + HELLO_INTERVAL.min(self.rules.disconnect_timeout / 4);
            if !connection.is_mutual() {
                connection.repeat_hello();
            }
        }
        self.send_hello(now);
        is_due
    }

    fn send_hello(&mut self, now: Time) {
        let mut post = Post { now, budget: &mut self.budget, outbox: &mut self.outbox };
        post.hello(&mut self.link.connection, &self.link.address, 0);
    }
}

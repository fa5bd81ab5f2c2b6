//! Datagrams coming in.

use lagstorm_core::Time;
use lagstorm_core::connection::{Budget, Greeting, HelloPacket, Packet, Payload, Rejection};

use super::{Client, Stage};
use crate::{Authoritative, ClientEvent, DropCause};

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
            Packet::Hello(hello) => self.handle_hello(now, from, &hello),
            Packet::Data(data) => {
                let mut plain = std::mem::take(&mut self.plain);
                let payload =
                    self.server.handle_data(now, from, &data, &mut self.process, &mut plain);
                let outcome = match payload {
                    Ok(Some(payload)) => self.handle_snapshot(now, &payload),
                    other => other.map(drop),
                };
                self.plain = plain;
                outcome
            }
        }
    }

    fn handle_hello(&mut self, now: Time, from: &A, hello: &HelloPacket) -> Result<(), Rejection> {
        let (patience, connection) = (self.rules.patience(), &mut self.server.connection);
        let is_free = connection.is_in_doubt(now, patience);
        match connection.handle_hello(now, from, hello, &mut self.process, is_free)? {
            Greeting::Linked if self.stage == Stage::Playing => {
                self.server.close(DropCause::ServerRestarted);
                self.stage = Stage::Over;
                self.events.push(ClientEvent::Dropped { cause: DropCause::ServerRestarted });
                return Ok(());
            }
            Greeting::Refused(_) if self.stage == Stage::Playing && !is_free => {}
            Greeting::Refused(mismatches) => {
                if std::mem::replace(&mut self.stage, Stage::Over) == Stage::Playing {
                    self.events.push(ClientEvent::Dropped { cause: DropCause::ServerRestarted });
                }
                self.events.push(ClientEvent::Refused { mismatches });
            }
            Greeting::Linked | Greeting::Nothing | Greeting::Moved => {}
        }
        self.server.send_hellos(now, None, &mut self.process, &mut self.outbox);
        Ok(())
    }

    fn handle_snapshot(&mut self, now: Time, payload: &Payload) -> Result<(), Rejection> {
        let before = self.mirror.tick();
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
        if let (Stage::Calling(call), Some(service)) = (self.stage, self.mirror.service) {
            let budget = self.server.connection.budget(now);
            let (spent, calling) = (budget.spent(), now.since(call.began_at.unwrap_or(now)));
            *budget = Budget::new(service.bandwidth_budget, self.rules.tick_rate);
            budget.owe(spent, calling);
            self.stage = Stage::Playing;
            self.events.push(ClientEvent::Joined);
        }
        Ok(())
    }
}

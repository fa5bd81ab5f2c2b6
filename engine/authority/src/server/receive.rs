//! Datagrams coming in. The server never dials: it answers hellos, and challenges new addresses.

use std::time::Duration;

use lagstorm_core::connection::{Greeting, HelloPacket, Link, Packet, Rejection};
use lagstorm_core::{PlayerId, Time};

use super::Server;
use super::guest::Guest;
use crate::remote::code_of;
use crate::{Authoritative, DropCause, ServerEvent};

impl<G: Authoritative, A: Clone + PartialEq> Server<G, A> {
    /// Takes a datagram. One that is not good is counted in [`stats`](Self::stats).
    pub fn handle_datagram(&mut self, now: Time, from: &A, datagram: &[u8]) {
        if let Err(rejection) = self.receive(now, from, datagram) {
            self.stats.rejected.count(rejection);
        }
    }

    fn receive(&mut self, now: Time, from: &A, datagram: &[u8]) -> Result<(), Rejection> {
        let packet = Packet::parse(datagram).ok_or(Rejection::Malformed)?;
        let index = packet.claimed_sender().checked_sub(1).ok_or(Rejection::Foreign)?;
        let seat = self.seats.get_mut(index).and_then(Option::as_mut).ok_or(Rejection::Foreign)?;
        let data = match &packet {
            Packet::Data(data) => data,
            Packet::Hello(it) => {
                return self.handle_hello(now, from, PlayerId::new(index as u16), it);
            }
        };
        let payload =
            seat.remote.handle_data(now, from, data, &mut self.process, &mut self.plain)?;
        seat.remote.send_hellos(now, None, &mut self.process, &mut self.outbox);
        let Some((payload, guest)) = payload.zip(seat.guest.as_mut()) else { return Ok(()) };
        let newest_sent = seat.remote.connection.link().map_or(0, Link::newest_sent);
        (guest.handle_inputs(&payload, newest_sent, self.frame + 1, self.rules.tick_rate))
            .map_err(|_| Rejection::Malformed)
    }

    fn handle_hello(
        &mut self,
        now: Time,
        from: &A,
        player: PlayerId,
        hello: &HelloPacket,
    ) -> Result<(), Rejection> {
        // After a pause, the holder's datagrams may be waiting behind this one.
        let listened_until = now.min(self.next_tick());
        let seat = self.seats[player.index()].as_mut().ok_or(Rejection::Foreign)?;
        let remote = &mut seat.remote;
        let is_free = remote.is_silent(listened_until, self.listening_since, self.rules.patience());
        // A goodbye may have come since the last tick.
        let parting = remote.parting(now, self.listening_since, Duration::MAX);
        let greeting =
            remote.connection.handle_hello(now, from, hello, &mut self.process, is_free)?;
        remote.send_hellos(now, None, &mut self.process, &mut self.outbox);
        match greeting {
            Greeting::Linked => {
                remote.connection.close_displaced(code_of(DropCause::Replaced));
                let replaced = seat.guest.replace(Guest::new(self.rules.tick_rate));
                self.see_off(player, replaced, parting.unwrap_or(DropCause::Replaced));
            }
            Greeting::Refused(mismatches) => {
                self.events.push(ServerEvent::Refused { player, mismatches });
            }
            Greeting::Nothing | Greeting::Moved => {}
        }
        Ok(())
    }
}

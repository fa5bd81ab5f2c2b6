//! Datagrams coming in, and the handshakes that lead to a seat.
//!
//! The server only ever answers a hello, one for one, so a replayed one can do nothing but draw an
//! answer of its own size.

use lagstorm_core::connection::{Connection, Packet, Rejection, State};
use lagstorm_core::{PlayerId, Time};

use super::Server;
use super::guest::Guest;
use crate::link::Post;
use crate::settings::{SERVER, peer_of};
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
        let Packet::Data(data) = &packet else {
            return self.handle_hello(now, from, PlayerId::new(index as u16), &packet);
        };
        let guest = seat.guest.as_mut().ok_or(Rejection::Unauthentic)?;
        let Some(payload) = guest.link.handle_data(now, from, data)? else { return Ok(()) };
        (guest.handle_inputs(&payload, self.frame + 1, self.rules.tick_rate))
            .map_err(|_| Rejection::Malformed)
    }

    fn handle_hello(
        &mut self,
        now: Time,
        from: &A,
        player: PlayerId,
        hello: &Packet,
    ) -> Result<(), Rejection> {
        let seat = self.seats[player.index()].as_mut().ok_or(Rejection::Foreign)?;
        seat.budget.fill(now);
        let mut post = Post { now, budget: &mut seat.budget, outbox: &mut self.outbox };
        let seated = seat.guest.as_mut().map(|guest| &mut guest.link.connection);
        if let Some(connection) = seated.filter(|it| it.knows_nonce_of(hello)) {
            connection.handle_packet(now, hello)?;
            post.hello(connection, from, self.terms_bytes);
            return Ok(());
        }
        let was_refused = seat.door.as_ref().is_some_and(|door| *door.state() != State::Connecting);
        let door = match &mut seat.door {
            Some(door) if !was_refused || door.knows_nonce_of(hello) => {
                door.handle_packet(now, hello)?;
                door
            }
            other => {
                self.entropy = self.entropy.wrapping_add(1);
                let (key, terms) = (seat.ticket.key.clone(), self.terms.clone());
                let mut door = Connection::new(SERVER, peer_of(player), key, terms, self.entropy);
                door.handle_packet(now, hello)?;
                other.insert(Box::new(door))
            }
        };
        post.hello(door, from, self.terms_bytes);
        if let (State::Refused(mismatches), false) = (door.state(), was_refused) {
            self.events.push(ServerEvent::Refused { player, mismatches: mismatches.clone() });
        }
        if let Some(connection) = seat.door.take_if(|door| door.is_established()) {
            let guest = Guest::new(*connection, from.clone(), self.rules.tick_rate);
            let replaced = seat.guest.replace(guest);
            self.see_off(player, replaced, DropCause::Replaced);
        }
        Ok(())
    }
}

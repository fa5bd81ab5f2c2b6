//! The loop between a socket and an authoritative server, or its client.

use lagstorm_authority::{Authoritative, Client, Error, Server};
use lagstorm_core::Time;

use super::{Driver, Netcode, Socket};
use crate::Address;

macro_rules! netcode {
    ($($end:ident)*) => {$(
        impl<G: Authoritative> Netcode for $end<G, Address> {
            fn handle_datagram(&mut self, now: Time, from: &Address, datagram: &[u8]) {
                self.handle_datagram(now, from, datagram);
            }

            fn poll_transmit(&mut self, now: Time) -> Option<(&Address, &[u8])> {
                self.poll_transmit(now)
            }

            fn next_tick(&self) -> Time {
                self.next_tick()
            }
        }
    )*};
}

netcode!(Server Client);

impl<S: Socket> Driver<S> {
    /// Receives, runs every tick of `server` that is due on `game`, and sends. After
    /// [`Server::shut_down`], [`send`](Self::send) says the goodbyes.
    pub fn serve<G: Authoritative>(&mut self, server: &mut Server<G, Address>, game: &mut G) {
        let now = self.receive(server);
        while server.next_tick() <= now {
            server.tick(now, game);
        }
        self.send(server);
    }

    /// Receives, runs every tick of `client` that is due, and sends. After [`Client::leave`],
    /// [`send`](Self::send) says the goodbye.
    ///
    /// # Errors
    /// Only those of [`Client::tick`].
    pub fn play<G: Authoritative>(
        &mut self,
        client: &mut Client<G, Address>,
        game: &G,
        mut press: impl FnMut() -> G::Input,
    ) -> Result<(), Error> {
        let now = self.receive(client);
        while client.next_tick() <= now {
            client.tick(now, game, &mut press)?;
        }
        self.send(client);
        Ok(())
    }
}

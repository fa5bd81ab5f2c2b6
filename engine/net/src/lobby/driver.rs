//! The loop between a socket and a lobby.

use std::io;
use std::time::Duration;

use lagstorm_core::Time;

use crate::driver::Port;
use crate::{Lobby, LobbyLimits, Socket};

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

/// A [`Lobby`] on a socket, for a caller that does the waiting.
pub struct LobbyDriver<S> {
    pub(super) port: Port<S>,
    pub(super) lobby: Lobby,
    next_sweep: Time,
}

impl<S: Socket> LobbyDriver<S> {
    /// `entropy` must be random and secret.
    ///
    /// # Errors
    /// If the socket has no address.
    pub fn new(socket: S, limits: LobbyLimits, entropy: u128) -> io::Result<Self> {
        let port = Port::new(socket)?;
        Ok(Self { lobby: Lobby::new(port.now(), limits, entropy), port, next_sweep: Time::ZERO })
    }

    /// Answers what has come, and gives when it next has work if nothing more does.
    pub fn turn(&mut self) -> Time {
        let now = self.port.now();
        self.port.receive(|port, from, datagram| {
            if let Some((to, reply)) = self.lobby.handle_datagram(now, from, datagram) {
                port.send(to, reply);
            }
        });
        if now >= self.next_sweep {
            self.lobby.close_idle_rooms(now);
            self.next_sweep = now + SWEEP_INTERVAL;
        }
        self.next_sweep
    }
}

//! A lobby on a tokio socket.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_core::Time;
use tokio::net::UdpSocket;

use crate::driver::{Port, bind_tokio};
use crate::{AsyncSocket, Lobby, LobbyLimits, LobbyStats, SocketStats, entropy};

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);

/// A [`Lobby`] on a socket.
pub struct LobbyServer<S = UdpSocket> {
    port: Port<S>,
    lobby: Lobby,
    next_sweep: Time,
}

impl LobbyServer {
    /// Listens on `address`. `[::]` takes IPv4 as well.
    ///
    /// # Errors
    /// If the address cannot be bound.
    pub async fn bind(address: SocketAddr, limits: LobbyLimits) -> io::Result<Self> {
        Self::new(bind_tokio([address]).await?, limits, entropy()?)
    }
}

impl<S: AsyncSocket> LobbyServer<S> {
    /// Serves on a socket of the caller's. `entropy` must be random and secret.
    ///
    /// # Errors
    /// If the socket has no address.
    pub fn new(socket: S, limits: LobbyLimits, entropy: u128) -> io::Result<Self> {
        let port = Port::new(socket)?;
        Ok(Self { lobby: Lobby::new(port.now(), limits, entropy), port, next_sweep: Time::ZERO })
    }

    /// Serves until the future is dropped, which loses nothing: it may be run again.
    pub async fn run(&mut self) -> ! {
        loop {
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
            self.port.wait_until(self.next_sweep).await;
        }
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.port.local
    }

    /// What the lobby holds now, and its totals.
    pub fn stats(&self) -> LobbyStats {
        self.lobby.stats()
    }

    /// The socket's totals.
    pub fn socket_stats(&self) -> SocketStats {
        self.port.stats
    }
}

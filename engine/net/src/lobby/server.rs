//! A lobby on a tokio socket.

use std::io;
use std::net::SocketAddr;

use tokio::net::UdpSocket;

use crate::driver::bind_tokio;
use crate::{AsyncSocket, LobbyDriver, LobbyLimits, LobbyStats, SocketStats, entropy};

/// A [`Lobby`](crate::Lobby) on a socket.
pub struct LobbyServer<S = UdpSocket>(LobbyDriver<S>);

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
        LobbyDriver::new(socket, limits, entropy).map(Self)
    }

    /// Serves until the future is dropped, which loses nothing: it may be run again.
    pub async fn run(&mut self) -> ! {
        loop {
            let due = self.0.turn();
            self.0.port.wait_until(due).await;
        }
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.0.port.local
    }

    /// What the lobby holds now, and its totals.
    pub fn stats(&self) -> LobbyStats {
        self.0.lobby.stats()
    }

    /// The socket's totals.
    pub fn socket_stats(&self) -> SocketStats {
        self.0.port.stats
    }
}

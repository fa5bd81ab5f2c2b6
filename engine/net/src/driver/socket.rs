//! What a driver needs of a socket, and the standard library's.

#![allow(clippy::disallowed_types, clippy::disallowed_methods, reason = "this is the I/O")]

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use socket2::{Domain, Type};

use super::Driver;

/// The standard library cannot wait for a datagram to the millisecond, so a wait is a short sleep.
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

/// A UDP socket that never blocks, and the clock that goes with it.
///
/// Implement it to run a [`Driver`] on a simulated network.
pub trait Socket {
    /// Sends a datagram.
    ///
    /// # Errors
    /// If it was not sent.
    fn try_send_to(&self, datagram: &[u8], to: SocketAddr) -> io::Result<usize>;

    /// Takes a datagram, and gives its length and sender.
    ///
    /// # Errors
    /// [`WouldBlock`](io::ErrorKind::WouldBlock) if none is waiting.
    fn try_recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)>;

    /// The address that it is bound to.
    ///
    /// # Errors
    /// If it has none.
    fn local_addr(&self) -> io::Result<SocketAddr>;

    /// Reads a monotonic clock.
    fn now(&self) -> Instant;

    /// This machine's own address on the route to `remote`, for peers behind the same NAT.
    fn address_towards(&self, remote: SocketAddr) -> Option<SocketAddr> {
        let _ = remote;
        None
    }
}

/// It must be non-blocking.
impl Socket for UdpSocket {
    fn try_send_to(&self, datagram: &[u8], to: SocketAddr) -> io::Result<usize> {
        self.send_to(datagram, to)
    }

    fn try_recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.recv_from(buffer)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.local_addr()
    }

    fn now(&self) -> Instant {
        Instant::now()
    }

    fn address_towards(&self, remote: SocketAddr) -> Option<SocketAddr> {
        address_towards(self.local_addr().ok()?, remote)
    }
}

pub(super) fn address_towards(local: SocketAddr, remote: SocketAddr) -> Option<SocketAddr> {
    if !local.ip().is_unspecified() {
        return Some(local);
    }
    // Connecting sends nothing, but picks a route.
    let scout = socket2::Socket::new(Domain::for_address(remote), Type::DGRAM, None).ok()?;
    scout.connect(&remote.into()).ok()?;
    Some(SocketAddr::new(scout.local_addr().ok()?.as_socket()?.ip(), local.port()))
}

fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let open = || {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        if address.is_ipv6() {
            // A system with no dual stack still has IPv6.
            let _ = socket.set_only_v6(false);
        }
        socket.set_broadcast(true)?;
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        Ok(socket.into())
    };
    open().map_err(|error: io::Error| {
        io::Error::new(error.kind(), format!("cannot listen on {address}: {error}"))
    })
}

pub(crate) fn bind_first(addresses: impl IntoIterator<Item = SocketAddr>) -> io::Result<UdpSocket> {
    let mut failure =
        io::Error::new(io::ErrorKind::InvalidInput, "there is no address to listen on");
    for address in addresses {
        match bind(address) {
            Err(error) => failure = error,
            bound => return bound,
        }
    }
    Err(failure)
}

/// Binds the first free address, with buffers for a busy server.
#[cfg(feature = "tokio")]
pub fn bind_roomy(addresses: impl IntoIterator<Item = SocketAddr>) -> io::Result<UdpSocket> {
    /// A system's default holds a few hundred small packets, and macOS's not even one of the largest.
    const BUFFER_BYTES: usize = 4 << 20;

    let socket = bind_first(addresses)?;
    // A system may grant less, or keep its default.
    let _ = socket2::SockRef::from(&socket).set_recv_buffer_size(BUFFER_BYTES);
    let _ = socket2::SockRef::from(&socket).set_send_buffer_size(BUFFER_BYTES);
    Ok(socket)
}

impl Driver {
    /// A driver that needs no runtime, on the first of `addresses` that is free. `[::]` takes IPv4
    /// as well.
    ///
    /// # Errors
    /// If none can be bound.
    pub fn bind(addresses: impl IntoIterator<Item = SocketAddr>) -> io::Result<Self> {
        Self::new(bind_first(addresses)?)
    }

    /// Sleeps until something is due, but for at most a millisecond. A loop that already waits for
    /// the display has no need of it.
    pub fn wait(&self) {
        std::thread::sleep(self.next_wake().since(self.now()).min(LONGEST_SLEEP));
    }
}

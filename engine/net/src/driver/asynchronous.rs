//! The driver under tokio.

use std::io;
use std::net::SocketAddr;
use std::time::Instant;

use lagstorm_core::Time;
use tokio::net::UdpSocket;

use super::socket::{self, Socket};
use super::{Driver, Port};

/// A [`Driver`] on a tokio socket.
pub type TokioDriver = Driver<UdpSocket>;

/// A [`Socket`] that can be waited on under tokio.
pub trait AsyncSocket: Socket {
    /// Waits until a datagram may have come. Dropping the future must lose none.
    fn readable(&self) -> impl Future<Output = io::Result<()>>;
}

impl Socket for UdpSocket {
    fn try_send_to(&self, datagram: &[u8], to: SocketAddr) -> io::Result<usize> {
        self.try_send_to(datagram, to)
    }

    fn try_recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.try_recv_from(buffer)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.local_addr()
    }

    fn now(&self) -> Instant {
        tokio::time::Instant::now().into_std()
    }

    fn address_towards(&self, remote: SocketAddr) -> Option<SocketAddr> {
        socket::address_towards(self.local_addr().ok()?, remote)
    }
}

impl AsyncSocket for UdpSocket {
    fn readable(&self) -> impl Future<Output = io::Result<()>> {
        self.readable()
    }
}

pub(crate) async fn bind_tokio(
    addresses: impl IntoIterator<Item = SocketAddr>,
) -> io::Result<UdpSocket> {
    let socket = UdpSocket::from_std(socket::bind_first(addresses)?)?;
    // Until tokio has seen that it is writable, every send would fail.
    socket.writable().await?;
    Ok(socket)
}

impl<S: AsyncSocket> Port<S> {
    pub(crate) async fn wait_until(&self, due: Time) {
        // A socket that is always readable must not starve other tasks.
        tokio::task::yield_now().await;
        let due = tokio::time::Instant::from_std(self.origin + due.since(Time::ZERO));
        if self.is_failing
            || matches!(tokio::time::timeout_at(due, self.socket.readable()).await, Ok(Err(_)))
        {
            tokio::time::sleep_until(due).await;
        }
    }
}

impl TokioDriver {
    /// A driver for tokio, on the first of `addresses` that is free. `[::]` takes IPv4 as well.
    ///
    /// # Errors
    /// If none can be bound.
    pub async fn bind_tokio(addresses: impl IntoIterator<Item = SocketAddr>) -> io::Result<Self> {
        Self::new(bind_tokio(addresses).await?)
    }
}

impl<S: AsyncSocket> Driver<S> {
    /// Waits until a datagram has come or something is due. Dropping the future loses nothing.
    pub async fn ready(&self) {
        self.port.wait_until(self.next_wake()).await;
    }
}

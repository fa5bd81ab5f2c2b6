//! A socket whose errors are counted instead of raised.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::Instant;

use lagstorm_core::Time;
use serde::Serialize;

use super::Socket;
use crate::address::{canonical, spelt_for};
use crate::wire::MAX_BYTES;

/// A flood must not keep the game from its tick.
const MAX_READS: usize = 1024;

/// A socket's totals. To a session, a datagram that fails is one more lost packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SocketStats {
    /// Datagrams sent.
    pub packets_sent: u64,
    /// Their bytes, without IP and UDP headers.
    pub bytes_sent: u64,
    /// Datagrams received.
    pub packets_received: u64,
    /// Their bytes.
    pub bytes_received: u64,
    /// Sends that found the socket's buffer full.
    pub full_buffers: u64,
    /// Sends that failed otherwise, as when the network is unreachable.
    pub send_errors: u64,
    /// Reads that failed, as when Windows reports an earlier send to a closed port.
    pub receive_errors: u64,
    /// Datagrams dropped for being longer than any of Lagstorm's.
    pub oversized_packets: u64,
}

pub(crate) struct Port<S> {
    pub(super) socket: S,
    pub(super) origin: Instant,
    pub(crate) local: SocketAddr,
    pub(crate) stats: SocketStats,
    /// Its last reads gave nothing but errors, so it would never be waited on.
    pub(super) is_failing: bool,
}

impl<S: Socket> Port<S> {
    pub(crate) fn new(socket: S) -> io::Result<Self> {
        let (local, origin) = (socket.local_addr()?, socket.now());
        Ok(Self { socket, origin, local, stats: SocketStats::default(), is_failing: false })
    }

    pub(crate) fn now(&self) -> Time {
        Time::from(self.socket.now().duration_since(self.origin))
    }

    pub(crate) fn receive(&mut self, mut handle: impl FnMut(&mut Self, SocketAddr, &[u8])) {
        // A datagram that fills this was longer, and has been cut.
        let mut buffer = [0; MAX_BYTES + 1];
        let mut errors = 0;
        for _ in 0..MAX_READS {
            match self.socket.try_recv_from(&mut buffer) {
                Ok((length, _)) if length > MAX_BYTES => self.stats.oversized_packets += 1,
                Ok((length, from)) => {
                    self.stats.packets_received += 1;
                    self.stats.bytes_received += length as u64;
                    handle(self, canonical(from), &buffer[..length]);
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(_) => errors += 1,
            }
        }
        self.stats.receive_errors += errors as u64;
        self.is_failing = errors == MAX_READS;
    }

    pub(crate) fn send(&mut self, to: SocketAddr, datagram: &[u8]) {
        match self.socket.try_send_to(datagram, spelt_for(self.local, to)) {
            Ok(_) => {
                self.stats.packets_sent += 1;
                self.stats.bytes_sent += datagram.len() as u64;
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => self.stats.full_buffers += 1,
            Err(_) => self.stats.send_errors += 1,
        }
    }
}

//! A peer is answered at the address of its newest datagram, so one that moves is followed.

use std::net::SocketAddr;

use crate::world::Stamp;

/// Where one process is to send to one peer.
#[derive(Clone, Copy, Default)]
pub(crate) struct ReturnAddress {
    newest_number: u64,
    /// `None` while a handshake or an overtaken datagram from elsewhere leaves it in doubt.
    address: Option<SocketAddr>,
}

impl ReturnAddress {
    /// The process has taken a datagram of that peer's.
    #[inline]
    pub(crate) fn note(&mut self, stamp: Stamp, source: SocketAddr) {
        if !stamp.is_handshake && stamp.number > self.newest_number {
            *self = Self { newest_number: stamp.number, address: Some(source) };
        } else {
            self.address.take_if(|it| *it != source);
        }
    }

    /// A hello may answer a caller anywhere.
    #[inline]
    pub(crate) fn rules_out(&self, to: SocketAddr, is_handshake: bool) -> bool {
        self.address.is_some_and(|it| it != to) && !is_handshake
    }
}

/// The words of a `wrong-address` violation.
pub(crate) fn breach(peer: &str) -> String {
    format!("sent to an address that {peer} had left, after hearing it at its new one")
}

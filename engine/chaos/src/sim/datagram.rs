//! What the harness knows of a datagram, and no process is told.

use std::net::SocketAddr;

/// A datagram that a process has read.
#[derive(Clone, Copy)]
pub(crate) struct Datagram<'a> {
    pub(crate) label: Label,
    pub(crate) source: SocketAddr,
    pub(crate) payload: &'a [u8],
}

/// What the checks knew when a session's datagram was sent.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stamp {
    /// Counts up from 1 in the order of sending.
    pub(crate) number: u64,
    /// The process; or, from a server, the stay of the client that it is for.
    pub(crate) sender: usize,
    /// The last frame that the sender had an input for.
    pub(crate) inputs_through: u64,
    /// The sender was a member of a match. Until it is, the others get nothing from hearing it.
    pub(crate) is_playing: bool,
    pub(crate) is_handshake: bool,
    /// The peer that it is for, and its length without a relay's header. The endpoint fills these in.
    pub(crate) receiver: u16,
    pub(crate) bytes: u16,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Label {
    /// It is as this peer's session sent it, straight or by way of the lobby.
    Intact { from: usize, stamp: Stamp },
    /// No session sent it: it is a room's, the lobby's or a [`Process`](super::Process)'s.
    #[default]
    Unstamped,
    /// The network damaged it, or a cheater edited it.
    Damaged,
    /// It is a stranger's, or was replayed and had this stamp.
    Injected(Option<Stamp>),
}

impl Label {
    /// `None` unless some session sent these very bytes.
    pub(crate) fn stamp(self) -> Option<Stamp> {
        match self {
            Self::Intact { stamp, .. } => Some(stamp),
            Self::Unstamped | Self::Damaged => None,
            Self::Injected(stamp) => stamp,
        }
    }

    /// How much of a datagram of this length is a relay's header.
    pub(super) fn header_bytes(self, bytes: usize) -> usize {
        self.stamp().map_or(0, |stamp| bytes.saturating_sub(stamp.bytes.into()))
    }
}

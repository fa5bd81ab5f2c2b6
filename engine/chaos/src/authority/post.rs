//! Between a process and its socket.

use std::net::SocketAddr;

use lagstorm_authority::inspect::{GOODBYE_CHANNEL, PLAY_CHANNEL};
use lagstorm_core::connection::{DataPacket, Packet};

use super::umpire::Umpire;
use crate::world::{Sockets, Turn};

/// What a datagram is, by the header that anyone can read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Hello,
    /// A snapshot or inputs.
    Play,
    /// One of several that make up a payload of play.
    PieceOfPlay,
    Goodbye,
    Other,
}

impl Kind {
    pub(super) fn of(datagram: &[u8]) -> Self {
        match DataPacket::parse(datagram).map(|packet| (packet.channel(), packet.is_control())) {
            None if Packet::looks_like_hello(datagram) => Self::Hello,
            Some((PLAY_CHANNEL, false)) => Self::Play,
            Some((PLAY_CHANNEL, true)) => Self::PieceOfPlay,
            Some((GOODBYE_CHANNEL, _)) => Self::Goodbye,
            _ => Self::Other,
        }
    }
}

/// A send that fails is one more lost packet.
pub(super) fn send(umpire: &mut Umpire, turn: &mut Turn, to: SocketAddr, datagram: &[u8]) {
    let Some(receiver) = Sockets::host_of(to) else { return };
    let kind = Kind::of(datagram);
    umpire.check_address(receiver, to, kind == Kind::Hello);
    let stamp = umpire.stamp(receiver, datagram.len(), kind);
    if turn.sockets.send(turn.now_micros, turn.peer, to, datagram, stamp).is_err() {
        umpire.reports[turn.peer].failed_sends += 1;
    }
}

//! Between a process and its socket.

use std::net::SocketAddr;

use lagstorm_authority::inspect::PLAY_CHANNEL;
use lagstorm_core::connection::{DataPacket, Packet};

use super::umpire::Umpire;
use crate::world::{Sockets, Turn};

/// Whether it holds a snapshot or inputs.
pub(super) fn is_of_play(datagram: &[u8]) -> bool {
    DataPacket::parse(datagram).is_some_and(|packet| packet.channel() == PLAY_CHANNEL)
}

/// A send that fails is one more lost packet.
pub(super) fn send(umpire: &mut Umpire, turn: &mut Turn, to: SocketAddr, datagram: &[u8]) {
    let Some(receiver) = Sockets::host_of(to) else { return };
    let is_hello = Packet::looks_like_hello(datagram);
    umpire.check_address(receiver, to, is_hello);
    let stamp = umpire.stamp(receiver, datagram.len(), is_hello);
    if turn.sockets.send(turn.now_micros, turn.peer, to, datagram, stamp).is_err() {
        umpire.reports[turn.peer].failed_sends += 1;
    }
}

//! Between a process and its socket.

use std::net::SocketAddr;

use crate::checks::authority::{Kind, Umpire};
use crate::sim::Turn;

/// A send that fails is one more lost packet.
pub(super) fn send(umpire: &mut Umpire, turn: &mut Turn, to: SocketAddr, datagram: &[u8]) {
    let Some(receiver) = turn.endpoint.peer_at(to) else { return };
    let kind = Kind::of(datagram);
    umpire.check_address(receiver, to, kind == Kind::Hello);
    let stamp = umpire.stamp(receiver, datagram.len(), kind);
    if turn.endpoint.send(to, datagram, stamp).is_err() {
        umpire.reports[turn.peer].failed_sends += 1;
    }
}

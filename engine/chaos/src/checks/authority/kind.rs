//! The kinds of datagram between a server and its clients.

use lagstorm_authority::inspect::{GOODBYE_CHANNEL, PLAY_CHANNEL};
use lagstorm_core::connection::{DataPacket, Packet};

/// What a datagram is, by the header that anyone can read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Hello,
    /// A snapshot or inputs.
    Play,
    /// One of several that make up a payload of play.
    PieceOfPlay,
    Goodbye,
    Other,
}

impl Kind {
    pub(crate) fn of(datagram: &[u8]) -> Self {
        match DataPacket::parse(datagram).map(|packet| (packet.channel(), packet.is_control())) {
            None if Packet::looks_like_hello(datagram) => Self::Hello,
            Some((PLAY_CHANNEL, false)) => Self::Play,
            Some((PLAY_CHANNEL, true)) => Self::PieceOfPlay,
            Some((GOODBYE_CHANNEL, _)) => Self::Goodbye,
            _ => Self::Other,
        }
    }
}

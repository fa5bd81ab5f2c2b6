//! A data packet's header, in the same terms for each wire version.

use std::time::Duration;

use lagstorm_core::connection::{DataPacket, TAG_BYTES};

use super::wire_1;

/// How the datagrams of `lagstorm-net`'s rooms start. They would pass for wire 2's data.
const DISCOVERY_MAGIC: &[u8] = b"\xd7LGN";

const ROLLBACK_CHANNELS: [&str; 8] =
    ["status", "items", "brief", "message", "routed message", "message", "note", "feed"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wire {
    One = 1,
    Two = 2,
}

pub(super) struct Header {
    pub(super) wire: Wire,
    pub(super) sender: usize,
    pub(super) channel: u8,
    /// Its payload is a piece of a longer one, a probe or a goodbye.
    pub(super) is_control: bool,
    pub(super) sequence: u16,
    pub(super) ack: u16,
    pub(super) ack_delay: Option<Duration>,
    pub(super) bytes: usize,
}

#[inline]
pub(crate) fn data_packet(datagram: &[u8]) -> Option<DataPacket<'_>> {
    DataPacket::parse(datagram).filter(|_| !datagram.starts_with(DISCOVERY_MAGIC))
}

impl Header {
    #[inline]
    pub(super) fn parse(datagram: &[u8]) -> Option<Self> {
        let Some(packet) = data_packet(datagram) else { return wire_1::header(datagram) };
        let (ack, ack_delay) = packet.claimed_ack();
        Some(Self {
            wire: Wire::Two,
            sender: packet.claimed_sender(),
            channel: packet.channel(),
            is_control: packet.is_control(),
            sequence: packet.claimed_sequence(),
            ack,
            ack_delay,
            bytes: packet.header_bytes(),
        })
    }

    pub(super) fn tag_bytes(&self) -> usize {
        match self.wire {
            Wire::One => wire_1::TAG_BYTES,
            Wire::Two => TAG_BYTES,
        }
    }

    /// Its type, if it is of a rollback match.
    #[inline]
    pub(super) fn rollback_kind(&self) -> &'static str {
        match self.wire {
            Wire::One => wire_1::ROLLBACK_CHANNELS[usize::from(self.channel)],
            Wire::Two if self.is_control => "control",
            Wire::Two => ROLLBACK_CHANNELS[usize::from(self.channel)],
        }
    }
}

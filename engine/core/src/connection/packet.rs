//! The two packet layouts. `docs/protocol.md` has them as tables.

use serde::{Deserialize, Serialize};

use super::key::TAG_BYTES;
use crate::canonical;

const HELLO_MAGIC: &[u8] = b"\xa0LGST";

const DATA_MARK: u8 = 0xb0;
const DATA_MARK_MASK: u8 = 0xf0;
const LONG_SEQUENCE: u8 = 0x08;
pub(super) const CHANNEL_MASK: u8 = 0x07;

/// The most that a data header and tag take.
pub(super) const MAX_OVERHEAD_BYTES: usize = 14 + TAG_BYTES;

/// The fixed part of a hello. Every wire version must keep this layout, because it is how two
/// versions learn that they differ.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Hello {
    pub(super) version: u16,
    pub(super) sender: u16,
    pub(super) receiver: u16,
    /// Tells the sending process from any other that has had, or will have, its place.
    pub(super) incarnation: u64,
    pub(super) sequence: u64,
    pub(super) nonce: u128,
    /// The receiver's nonce, once the sender has seen it. It proves that this hello is no replay.
    pub(super) echoed_nonce: u128,
    pub(super) sent_at_nanos: u64,
    /// The receiver's last `sent_at_nanos`, plus the time that the sender has held it.
    pub(super) echoed_nanos: u64,
    pub(super) wants_reply: bool,
    /// The sender is already in a match, so it is not a restart that is looking for one.
    pub(super) is_playing: bool,
}

impl Hello {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(HELLO_MAGIC);
        canonical::encode(self, out).expect("plain integers always encode");
    }
}

#[derive(Debug)]
pub(super) struct DataHeader {
    pub(super) channel: u8,
    pub(super) sequence: Sequence,
    /// Low bits of the newest sequence number that the sender has received.
    pub(super) ack: u16,
    /// How long the sender has held that packet, coded by `rtt::encode_hold`.
    pub(super) hold: u8,
    pub(super) sender: u16,
}

#[derive(Debug)]
pub(super) enum Sequence {
    Short(u16),
    /// All 64 bits, for a receiver that may have missed too much to work them out.
    Long(u64),
}

impl DataHeader {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let (flag, sequence) = match self.sequence {
            Sequence::Short(low) => (0, u64::from(low).to_le_bytes()),
            Sequence::Long(whole) => (LONG_SEQUENCE, whole.to_le_bytes()),
        };
        let ack = self.ack.to_le_bytes();
        let mark = DATA_MARK | flag | self.channel;
        out.extend_from_slice(&[mark, sequence[0], sequence[1], ack[0], ack[1], self.hold]);
        if self.sender < 0x80 {
            out.push(self.sender as u8);
        } else {
            out.extend_from_slice(&[self.sender as u8 | 0x80, (self.sender >> 7) as u8]);
        }
        if flag != 0 {
            out.extend_from_slice(&sequence[2..]);
        }
    }
}

/// A datagram whose layout is right, before its tag is checked.
#[derive(Debug)]
pub struct Packet<'a> {
    pub(super) datagram: &'a [u8],
    pub(super) head: Head,
    /// What lies between the head and the tag.
    pub(super) body: &'a [u8],
}

#[derive(Debug)]
pub(super) enum Head {
    Hello(Hello),
    Data(DataHeader),
}

impl<'a> Packet<'a> {
    #[inline]
    pub fn parse(datagram: &'a [u8]) -> Option<Self> {
        if datagram.len() > super::MAX_DATAGRAM_BYTES {
            return None;
        }
        let (bytes, _tag) = datagram.split_last_chunk::<TAG_BYTES>()?;
        if let Some(rest) = bytes.strip_prefix(HELLO_MAGIC) {
            let (hello, body) = canonical::decode_prefix(rest).ok()?;
            return Some(Self { datagram, head: Head::Hello(hello), body });
        }
        let (&[mark, s0, s1, a0, a1, hold, sender], mut body) = bytes.split_first_chunk()?;
        if mark & DATA_MARK_MASK != DATA_MARK {
            return None;
        }
        let mut sender = u16::from(sender);
        if sender >= 0x80 {
            sender = sender & 0x7f | u16::from(*body.split_off_first()?) << 7;
        }
        let sequence = if mark & LONG_SEQUENCE == 0 {
            Sequence::Short(u16::from_le_bytes([s0, s1]))
        } else {
            let mut whole = [s0, s1, 0, 0, 0, 0, 0, 0];
            whole[2..].copy_from_slice(body.split_off(..6)?);
            Sequence::Long(u64::from_le_bytes(whole))
        };
        let ack = u16::from_le_bytes([a0, a1]);
        let header = DataHeader { channel: mark & CHANNEL_MASK, sequence, ack, hold, sender };
        Some(Self { datagram, head: Head::Data(header), body })
    }

    /// Who it says it is from.
    #[inline]
    pub fn claimed_sender(&self) -> usize {
        match &self.head {
            Head::Hello(hello) => hello.sender.into(),
            Head::Data(header) => header.sender.into(),
        }
    }

    /// Whether it is a hello that says that its sender is already in a match.
    #[inline]
    pub fn claims_to_be_playing(&self) -> bool {
        matches!(self.head, Head::Hello(Hello { is_playing: true, .. }))
    }

    /// Which process a hello says it is from. A data packet gives `None`.
    #[inline]
    pub fn claimed_incarnation(&self) -> Option<u64> {
        match &self.head {
            Head::Hello(hello) => Some(hello.incarnation),
            Head::Data(_) => None,
        }
    }
}

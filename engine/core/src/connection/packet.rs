//! The two packet layouts. `docs/protocol.md` has them as tables.

use serde::{Deserialize, Serialize};

use super::key::TAG_BYTES;
use crate::canonical;

const HELLO_MAGIC: &[u8] = b"\xa0LGST";

/// A first byte from 128 to 191 is RTP's (RFC 7983), and Wireshark would take some packets for that.
const DATA_MARK: u8 = 0x70;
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
    #[inline]
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let (flag, sequence) = match self.sequence {
            Sequence::Short(low) => (0, u64::from(low).to_le_bytes()),
            Sequence::Long(whole) => (LONG_SEQUENCE, whole.to_le_bytes()),
        };
        let ack = self.ack.to_le_bytes();
        let mark = DATA_MARK | flag | self.channel;
        let sender = self.sender as u8 & 0x7f | u8::from(self.sender >= 0x80) << 7;
        out.extend_from_slice(&[mark, sequence[0], sequence[1], ack[0], ack[1], self.hold, sender]);
        if self.sender >= 0x80 {
            out.push((self.sender >> 7) as u8);
        }
        if flag != 0 {
            out.extend_from_slice(&sequence[2..]);
        }
    }
}

/// A datagram whose layout is right, before its tag is checked.
#[derive(Debug)]
pub enum Packet<'a> {
    Hello(HelloPacket<'a>),
    Data(DataPacket<'a>),
}

#[derive(Debug)]
pub struct HelloPacket<'a> {
    pub(super) datagram: &'a [u8],
    pub(super) hello: Hello,
    pub(super) terms: &'a [u8],
}

#[derive(Debug)]
pub struct DataPacket<'a> {
    pub(super) datagram: &'a [u8],
    pub(super) header: DataHeader,
    pub(super) payload: &'a [u8],
}

#[inline]
fn untagged(datagram: &[u8]) -> Option<&[u8]> {
    let (bytes, _tag) = datagram.split_last_chunk::<TAG_BYTES>()?;
    (datagram.len() <= super::MAX_DATAGRAM_BYTES).then_some(bytes)
}

impl<'a> DataPacket<'a> {
    #[inline]
    pub fn parse(datagram: &'a [u8]) -> Option<Self> {
        let (&[mark, s0, s1, a0, a1, hold, sender], mut rest) =
            untagged(datagram)?.split_first_chunk()?;
        if mark & DATA_MARK_MASK != DATA_MARK {
            return None;
        }
        let mut sender = u16::from(sender);
        if sender >= 0x80 {
            sender = sender & 0x7f | u16::from(*rest.split_off_first()?) << 7;
        }
        let sequence = if mark & LONG_SEQUENCE == 0 {
            Sequence::Short(u16::from_le_bytes([s0, s1]))
        } else {
            let mut whole = [s0, s1, 0, 0, 0, 0, 0, 0];
            whole[2..].copy_from_slice(rest.split_off(..6)?);
            Sequence::Long(u64::from_le_bytes(whole))
        };
        let ack = u16::from_le_bytes([a0, a1]);
        let header = DataHeader { channel: mark & CHANNEL_MASK, sequence, ack, hold, sender };
        Some(Self { datagram, header, payload: rest })
    }

    /// Who it says it is from.
    #[inline]
    pub fn claimed_sender(&self) -> usize {
        self.header.sender.into()
    }

    #[inline]
    pub fn channel(&self) -> u8 {
        self.header.channel
    }
}

impl<'a> Packet<'a> {
    #[inline]
    pub fn parse(datagram: &'a [u8]) -> Option<Self> {
        let Some(rest) = untagged(datagram)?.strip_prefix(HELLO_MAGIC) else {
            return DataPacket::parse(datagram).map(Self::Data);
        };
        let (hello, terms) = canonical::decode_prefix(rest).ok()?;
        Some(Self::Hello(HelloPacket { datagram, hello, terms }))
    }

    /// Whether a datagram starts as a hello does.
    #[inline]
    pub fn looks_like_hello(datagram: &[u8]) -> bool {
        datagram.starts_with(HELLO_MAGIC)
    }

    #[inline]
    pub(super) fn hello(&self) -> Option<&Hello> {
        if let Self::Hello(packet) = self { Some(&packet.hello) } else { None }
    }

    /// Who it says it is from.
    #[inline]
    pub fn claimed_sender(&self) -> usize {
        match self {
            Self::Hello(packet) => packet.hello.sender.into(),
            Self::Data(packet) => packet.claimed_sender(),
        }
    }

    /// Whether it is a hello that says that its sender is already in a match.
    #[inline]
    pub fn claims_to_be_playing(&self) -> bool {
        self.hello().is_some_and(|hello| hello.is_playing)
    }

    /// Which process a hello says it is from. A data packet gives `None`.
    #[inline]
    pub fn claimed_incarnation(&self) -> Option<u64> {
        self.hello().map(|hello| hello.incarnation)
    }
}

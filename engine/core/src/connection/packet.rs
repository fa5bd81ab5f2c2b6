//! The header of a data packet, which anyone on the path can read. `docs/protocol.md` has its layout.

use std::time::Duration;

use super::cipher::TAG_BYTES;
use super::hello::{self, HelloPacket};
use super::rtt;

/// A first byte from 128 to 191 is RTP's (RFC 7983), and Wireshark would take some packets for that.
const DATA_MARK: u8 = 0xc0;
const CONTROL: u8 = 0x20;
const HAS_FEEDBACK: u8 = 0x10;
const LONG_SEQUENCE: u8 = 0x08;
pub(super) const CHANNEL_MASK: u8 = 0x07;

pub(super) const FEEDBACK_BYTES: usize = 5;
/// A header with no optional part, and the tag.
pub(super) const USUAL_OVERHEAD_BYTES: usize = 8 + TAG_BYTES;
pub(super) const MAX_OVERHEAD_BYTES: usize = USUAL_OVERHEAD_BYTES + 6 + FEEDBACK_BYTES;

#[derive(Clone, Copy, Debug)]
pub(super) struct DataHeader {
    pub(super) channel: u8,
    /// The payload is the link's own: a piece of a longer payload, a probe or a goodbye.
    pub(super) is_control: bool,
    pub(super) sequence: Sequence,
    /// Low bits of the newest sequence number that the sender has received.
    pub(super) ack: u16,
    /// How long the sender has held that packet, coded by `rtt::encode_hold`.
    pub(super) hold: u8,
    pub(super) sender: u16,
    pub(super) feedback: Option<Feedback>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Sequence {
    Short(u16),
    /// All 64 bits, for a receiver that may have missed too much to work them out.
    Long(u64),
}

/// What has reached the sender, so that the other end can find the path's rate and size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Feedback {
    /// Low bits of the sender's clock when the acknowledged packet came.
    pub(super) arrived_at_ms: u16,
    /// Low bits of all that has come, IP and UDP headers included, in units of 8 bytes.
    pub(super) received: u16,
    /// The longest datagram since the last feedback, in units of 8 bytes.
    pub(super) longest: u8,
}

impl DataHeader {
    /// Takes any feedback out of the header that ends at `end`, and says whether there was some.
    pub(super) fn drop_feedback(packet: &mut Vec<u8>, end: usize) -> bool {
        let has_feedback = packet[0] & HAS_FEEDBACK != 0;
        if has_feedback {
            packet[0] &= !HAS_FEEDBACK;
            packet.drain(end - FEEDBACK_BYTES..end);
        }
        has_feedback
    }

    #[inline(always)]
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let (long, sequence) = match self.sequence {
            Sequence::Short(low) => (0, u64::from(low).to_le_bytes()),
            Sequence::Long(whole) => (LONG_SEQUENCE, whole.to_le_bytes()),
        };
        let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
        let flags = flag(self.is_control, CONTROL) | flag(self.feedback.is_some(), HAS_FEEDBACK);
        let (mark, ack) = (DATA_MARK | flags | long | self.channel, self.ack.to_le_bytes());
        let sender = self.sender as u8 & 0x7f | flag(self.sender >= 0x80, 0x80);
        out.extend_from_slice(&[mark, sequence[0], sequence[1], ack[0], ack[1], self.hold, sender]);
        if self.sender >= 0x80 {
            out.push((self.sender >> 7) as u8);
        }
        if long != 0 {
            out.extend_from_slice(&sequence[2..]);
        }
        if let Some(Feedback { arrived_at_ms, received, longest }) = self.feedback {
            let ([a0, a1], [r0, r1]) = (arrived_at_ms.to_le_bytes(), received.to_le_bytes());
            out.extend_from_slice(&[a0, a1, r0, r1, longest]);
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
pub struct DataPacket<'a> {
    pub(super) datagram: &'a [u8],
    pub(super) header: DataHeader,
    header_bytes: usize,
}

impl<'a> DataPacket<'a> {
    #[inline]
    pub fn parse(datagram: &'a [u8]) -> Option<Self> {
        let (untagged, _) = datagram.split_last_chunk::<TAG_BYTES>()?;
        let (&[mark, s0, s1, a0, a1, hold, sender], mut rest) = untagged.split_first_chunk()?;
        if mark & DATA_MARK != DATA_MARK || datagram.len() > super::MAX_DATAGRAM_BYTES {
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
        let mut feedback = None;
        if mark & HAS_FEEDBACK != 0 {
            let &[t0, t1, r0, r1, longest] = rest.split_off(..FEEDBACK_BYTES)?.first_chunk()?;
            let [arrived_at_ms, received] = [[t0, t1], [r0, r1]].map(u16::from_le_bytes);
            feedback = Some(Feedback { arrived_at_ms, received, longest });
        }
        let (channel, is_control) = (mark & CHANNEL_MASK, mark & CONTROL != 0);
        let ack = u16::from_le_bytes([a0, a1]);
        let header = DataHeader { channel, is_control, sequence, ack, hold, sender, feedback };
        Some(Self { datagram, header, header_bytes: untagged.len() - rest.len() })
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

    /// Whether its payload is the link's own: a piece of a longer payload, a probe or a goodbye.
    pub fn is_control(&self) -> bool {
        self.header.is_control
    }

    #[inline]
    pub fn header_bytes(&self) -> usize {
        self.header_bytes
    }

    /// The low bits of its sequence number.
    pub fn claimed_sequence(&self) -> u16 {
        match self.header.sequence {
            Sequence::Short(low) => low,
            Sequence::Long(whole) => whole as u16,
        }
    }

    /// The low bits of the newest sequence number that its sender had, and for how long.
    pub fn claimed_ack(&self) -> (u16, Option<Duration>) {
        (self.header.ack, rtt::decode_hold(self.header.hold))
    }
}

impl<'a> Packet<'a> {
    #[inline]
    pub fn parse(datagram: &'a [u8]) -> Option<Self> {
        match DataPacket::parse(datagram) {
            Some(packet) => Some(Self::Data(packet)),
            None => HelloPacket::parse(datagram).map(Self::Hello),
        }
    }

    /// Whether a datagram starts as a hello does.
    #[inline]
    pub fn looks_like_hello(datagram: &[u8]) -> bool {
        datagram.starts_with(hello::MAGIC)
    }

    /// Who it says it is from.
    #[inline]
    pub fn claimed_sender(&self) -> usize {
        match self {
            Self::Hello(packet) => packet.claimed_sender(),
            Self::Data(packet) => packet.claimed_sender(),
        }
    }
}

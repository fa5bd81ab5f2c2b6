//! As much of wire version 1 as its captures need. It was not encrypted, and no engine speaks it.

use std::time::Duration;

use lagstorm_core::bits::{BitReader, Malformed};
use lagstorm_core::{ChecksumKind, MAX_DATAGRAM_BYTES};

use super::end::Tick;
use super::header::{Header, Wire};

pub(super) const TAG_BYTES: usize = 8;
pub(super) const ROLLBACK_CHANNELS: [&str; 8] =
    ["status", "items", "message", "note", "follow", "feed", "brief", "channel 7"];

const HOLD_MICROS: u64 = 500;
const MAX_SEATS: u64 = 65;
const DROP_CAUSES: u64 = 7;
const MAX_INPUT_BYTES: u64 = 1024;
/// Only a frame's low bits are sent, so any frame far enough from 0 can be read by.
const NEAR_FRAME: u64 = 1 << 20;

pub(super) fn header(datagram: &[u8]) -> Option<Header> {
    let (untagged, _) = datagram.split_last_chunk::<TAG_BYTES>()?;
    let (&[mark, s0, s1, a0, a1, hold, sender], rest) = untagged.split_first_chunk()?;
    let (has_long_sender, has_long_sequence) = (sender >= 0x80, mark & 0x08 != 0);
    let more = rest.get(..usize::from(has_long_sender) + 6 * usize::from(has_long_sequence))?;
    let high = more.first().filter(|_| has_long_sender).map_or(0, |&high| usize::from(high) << 7);
    let held = Duration::from_micros(u64::from(hold) * HOLD_MICROS + HOLD_MICROS / 2);
    (mark & 0xf0 == 0x70 && datagram.len() <= MAX_DATAGRAM_BYTES).then_some(Header {
        wire: Wire::One,
        sender: usize::from(sender & 0x7f) | high,
        channel: mark & 0x07,
        is_control: false,
        sequence: u16::from_le_bytes([s0, s1]),
        ack: u16::from_le_bytes([a0, a1]),
        ack_delay: (hold != u8::MAX).then_some(held),
        bytes: 7 + more.len(),
    })
}

/// `None` unless it is the payload of a member that has started.
pub(super) fn tick(is_brief: bool, payload: &[u8], checksum: ChecksumKind) -> Option<Tick> {
    let mut bits = BitReader::new(payload);
    let anchor = NEAR_FRAME + bits.read(16).ok()?;
    let digest_bits = if checksum == ChecksumKind::Crc32 { 32 } else { 64 };
    let mut reader = Reader { bits, anchor, digest_bits };
    let [count, frame, ack] = if is_brief { reader.brief() } else { reader.status() }.ok()?;
    Some(Tick {
        changes: reader.changes(count).ok()?,
        newest: (anchor + count) as u16,
        count,
        input_delay: (anchor + count).saturating_sub(frame),
        prediction: frame.saturating_sub(ack),
    })
}

struct Reader<'a> {
    bits: BitReader<'a>,
    anchor: u64,
    digest_bits: u32,
}

type Read<T> = Result<T, Malformed>;

impl Reader<'_> {
    /// Gives the count of inputs, the sender's frame, and its ack of the receiver's.
    fn brief(&mut self) -> Read<[u64; 3]> {
        let count = self.bits.read(5)?;
        let frame = self.anchor + count - self.bits.read(3)?;
        let ack = frame - self.bits.read(4)? + self.bits.read(4)?;
        let (_lead, _digest) = (self.bits.read(8)?, self.bits.read(self.digest_bits)?);
        Ok([count, frame, ack])
    }

    /// The same, from the general form.
    fn status(&mut self) -> Read<[u64; 3]> {
        let _lineup = self.option(|at| at.bits.read(32))?;
        let frame = self.frame()?;
        self.digest()?.ok_or(Malformed)?;
        let _view = self.option(|at| at.below(1 << 32).and(at.bits.read(32)))?;
        let _requests = self.option(|at| at.per_seat(Self::frame))?;
        let _commit = self.option(|at| at.frame().and(at.frame()).and(at.per_seat(|_| Ok(0))))?;
        self.option(Self::membership_report)?;
        let (ack, _lead) = (self.frame()?, self.bits.read_signed()?);
        let _has_items = self.bits.read_bool()?;
        Ok([self.bits.read_number()?, frame, ack])
    }

    fn membership_report(&mut self) -> Read<()> {
        let (_version, _is_own) = (self.bits.read_number()?, self.bits.read_bool()?);
        self.per_seat(|_| Ok(0))?;
        self.per_seat(|at| at.below(DROP_CAUSES))?;
        let _promise =
            self.option(|at| at.below(MAX_SEATS).and(at.bits.read(64)).and(at.frame()))?;
        self.digest().map(drop)
    }

    /// Each input is a bit if it is the same as the last, and otherwise a length and a sparse delta.
    fn changes(&mut self, count: u64) -> Read<u64> {
        (0..count).try_fold(0, |changes, _| {
            let delta = self.option(|at| {
                let bytes = at.below(MAX_INPUT_BYTES + 2)?.saturating_sub(1);
                (0..bytes).try_for_each(|_| at.option(|at| at.bits.read(8)).map(drop))
            })?;
            Ok(changes << 1 | u64::from(delta.is_some()))
        })
    }

    fn frame(&mut self) -> Read<u64> {
        self.anchor.checked_add_signed(self.bits.read_signed()?).ok_or(Malformed)
    }

    fn digest(&mut self) -> Read<Option<u64>> {
        self.option(|at| at.frame().and(at.bits.read(at.digest_bits)))
    }

    fn below(&mut self, limit: u64) -> Read<u64> {
        Some(self.bits.read_number()?).filter(|&number| number < limit).ok_or(Malformed)
    }

    fn option<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<Option<T>> {
        self.bits.read_bool()?.then(|| read(self)).transpose()
    }

    /// Skips a list of seats, each with what `read` reads.
    fn per_seat(&mut self, read: impl Fn(&mut Self) -> Read<u64>) -> Read<()> {
        (0..self.below(MAX_SEATS + 1)?)
            .try_for_each(|_| self.below(MAX_SEATS).and(read(self)).map(drop))
    }
}

//! A client's datagram: its clock, what it has decoded, and its last few inputs, newest first.

use lagstorm_core::bits::{BitReader, BitWriter, Malformed};

use super::{MAX_COUNT, read_up_to};
use crate::MAX_INPUT_BYTES;
use crate::scene::{PARTS, View};

/// No further input is begun after this many bits.
const FULL_BITS: usize = 8 * 512;

/// The snapshot datagrams that a client has decoded, by their sequence numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Acks {
    pub(crate) newest: u64,
    /// Bit `n` is set if `newest - n` was decoded.
    held: u32,
}

impl Acks {
    pub(crate) fn add(&mut self, sequence: u64) {
        let shifted = |bits: u32, by: u64| bits.unbounded_shl(by.min(u32::BITS.into()) as u32);
        self.held = shifted(self.held, sequence.saturating_sub(self.newest));
        self.newest = self.newest.max(sequence);
        self.held |= shifted(1, self.newest - sequence);
    }

    /// Puts back the high bits of `newest`, which a datagram leaves out.
    pub(crate) fn expand(self, newest_sent: u64) -> Result<Self, Malformed> {
        let behind = (newest_sent as u32).wrapping_sub(self.newest as u32);
        let newest = newest_sent.checked_sub(behind.into()).filter(|_| behind.cast_signed() >= 0);
        Ok(Self { newest: newest.ok_or(Malformed)?, ..self })
    }

    /// `sequence` is at most `newest`.
    pub(crate) fn has(self, sequence: u64) -> bool {
        let behind = self.newest - sequence;
        behind < u32::BITS.into() && self.held >> behind & 1 == 1
    }
}

pub(crate) struct Header {
    /// When the client's newest tick was due, by its own clock.
    pub(crate) clock_ms: u64,
    pub(crate) acks: Acks,
    /// The tick of the first input.
    pub(crate) tick: u64,
}

impl Header {
    /// Each input is its canonical bytes, and what its player saw if it is aimed.
    pub(crate) fn write<'a>(
        &self,
        inputs: impl Iterator<Item = (&'a [u8], Option<View>)>,
        out: &mut BitWriter,
    ) {
        out.write_number(self.clock_ms);
        out.write_number((self.acks.newest as u32).into());
        let has_gaps = self.acks.held != u32::MAX;
        out.write_bool(has_gaps);
        out.write(self.acks.held.into(), if has_gaps { u32::BITS } else { 0 });
        out.write_number(self.tick);
        let mut later: Option<&[u8]> = None;
        for (bytes, view) in inputs {
            if out.len_bits() > FULL_BITS {
                break;
            }
            out.write_bool(true);
            out.write_bool(later != Some(bytes));
            if later.replace(bytes) != Some(bytes) {
                out.write_number(bytes.len() as u64);
                bytes.iter().for_each(|&byte| out.write(byte.into(), 8));
            }
            out.write_bool(view.is_some());
            if let Some(View { from, to, at }) = view {
                out.write_number(self.tick - to);
                out.write_number(to - from);
                out.write_number(at - from * PARTS);
            }
        }
        out.write_bool(false);
    }

    pub(crate) fn read(reader: &mut BitReader) -> Result<Self, Malformed> {
        let (clock_ms, newest) = (read_up_to(reader, MAX_COUNT)?, reader.read_number()?);
        let held = if reader.read_bool()? { reader.read(u32::BITS)? as u32 } else { u32::MAX };
        Ok(Self { clock_ms, acks: Acks { newest, held }, tick: read_up_to(reader, MAX_COUNT)? })
    }

    /// Gives `take` each input that follows, with its tick.
    pub(crate) fn read_inputs(
        &self,
        reader: &mut BitReader,
        mut take: impl FnMut(u64, &[u8], Option<View>) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        let (mut bytes, mut len, mut ticks) = ([0; MAX_INPUT_BYTES], 0, (1..=self.tick).rev());
        while reader.read_bool()? {
            if reader.read_bool()? {
                len = read_up_to(reader, MAX_INPUT_BYTES as u64)? as usize;
                for byte in &mut bytes[..len] {
                    *byte = reader.read(8)? as u8;
                }
            }
            let view = reader.read_bool()?.then(|| self.read_view(reader)).transpose()?;
            take(ticks.next().ok_or(Malformed)?, &bytes[..len], view)?;
        }
        Ok(())
    }

    /// Steps over them, and gives their count and a bit for each that differs from the one before.
    pub(super) fn skim_inputs(&self, reader: &mut BitReader) -> Result<(u64, u64), Malformed> {
        // Most are as the one after them and not aimed, which is these bits four times over.
        const PLAIN: u64 = 0b001_001_001_001;
        let (mut count, mut changes) = (0, 0);
        loop {
            let mut ahead = reader.clone();
            if ahead.read(12) == Ok(PLAIN) {
                (*reader, count) = (ahead, count + 4);
                continue;
            } else if !reader.read_bool()? {
                return Ok((count.into(), changes));
            }
            if reader.read_bool()? {
                changes |= 1_u64.unbounded_shl(count) >> 1;
                let mut bits = 8 * read_up_to(reader, MAX_INPUT_BYTES as u64)? as u32;
                while bits > 0 {
                    reader.read(bits.min(56))?;
                    bits = bits.saturating_sub(56);
                }
            }
            if reader.read_bool()? {
                self.read_view(reader)?;
            }
            count += 1;
        }
    }

    fn read_view(&self, reader: &mut BitReader) -> Result<View, Malformed> {
        let to = self.tick - read_up_to(reader, self.tick)?;
        let from = to - read_up_to(reader, to)?;
        Ok(View { from, to, at: from * PARTS + reader.read_number()? })
    }
}

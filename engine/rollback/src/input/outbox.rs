//! Local inputs, coded once and kept until every peer has acknowledged them.

use lagstorm_core::bits::BitWriter;

use super::{INPUT_FRAMES, delta};
use crate::ring::Ring;

/// Acknowledged bits are cleared out in batches of this many.
const DISCARD_BITS: u64 = 4096;

/// The most that a frame count takes on the wire.
const COUNT_BITS: usize = 19;

pub(crate) struct Outbox {
    deltas: BitWriter,
    /// Where each frame's delta ends, counting discarded bits too.
    ends: Ring<u64>,
    discarded_bits: u64,
    newest: u64,
    newest_record: Vec<u8>,
}

impl Outbox {
    pub(crate) fn new() -> Self {
        Self {
            deltas: BitWriter::default(),
            ends: Ring::new(INPUT_FRAMES as usize, || 0),
            discarded_bits: 0,
            newest: 0,
            newest_record: Vec::new(),
        }
    }

    pub(crate) fn newest(&self) -> u64 {
        self.newest
    }

    /// Whether a frame can be added without losing one after `acked`.
    pub(crate) fn has_room(&self, acked: u64) -> bool {
        self.newest + 1 - acked < INPUT_FRAMES
    }

    pub(crate) fn push(&mut self, record: &[u8]) {
        delta::write(&self.newest_record, record, &mut self.deltas);
        record.clone_into(&mut self.newest_record);
        self.newest += 1;
        self.ends[self.newest] = self.discarded_bits + self.deltas.len_bits() as u64;
    }

    fn end_of(&self, frame: u64) -> usize {
        (self.ends[frame] - self.discarded_bits) as usize
    }

    pub(crate) fn discard_through(&mut self, acked: u64) {
        if self.ends[acked] - self.discarded_bits >= DISCARD_BITS {
            self.discarded_bits += self.deltas.discard_before(self.end_of(acked)) as u64;
        }
    }

    /// Writes the oldest frames after `after` that keep `out` within `max_bits`, and gives the
    /// last one written.
    pub(crate) fn write(&self, after: u64, max_bits: usize, out: &mut BitWriter) -> u64 {
        let start = self.end_of(after);
        let room = max_bits.saturating_sub(out.len_bits() + COUNT_BITS);
        let fits = |frame: &u64| self.end_of(*frame) - start <= room;
        let last = (after..=self.newest).rev().find(fits).unwrap_or(after);
        out.write_number(last - after);
        out.copy_from(&self.deltas, start, self.end_of(last));
        last
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        self.deltas.len_bits() / 8
    }
}

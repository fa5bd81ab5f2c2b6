//! A stream's records, coded once and kept for as long as some peer may ask for them.

use std::collections::VecDeque;

use lagstorm_core::bits::BitWriter;

use super::{Record, delta};

/// Old frames are cleared out in batches of this many.
const DISCARD_FRAMES: u64 = 256;

pub(crate) struct Log {
    deltas: BitWriter,
    /// Where the delta of each frame from `oldest` on ends, counting discarded bits too.
    ends: VecDeque<u64>,
    discarded_bits: u64,
    oldest: u64,
}

impl Log {
    pub(super) fn starting_after(frame: u64) -> Self {
        Self { deltas: BitWriter::default(), ends: [0].into(), discarded_bits: 0, oldest: frame }
    }

    /// A peer that holds this frame can be sent all that follow.
    pub(crate) fn oldest(&self) -> u64 {
        self.oldest
    }

    pub(crate) fn newest(&self) -> u64 {
        self.oldest + self.ends.len() as u64 - 1
    }

    pub(super) fn push(&mut self, before: &Record, record: &Record) {
        delta::write(before, record, &mut self.deltas);
        self.push_end();
    }

    pub(super) fn push_unchanged(&mut self) {
        self.deltas.write_bool(false);
        self.push_end();
    }

    fn push_end(&mut self) {
        self.ends.push_back(self.discarded_bits + self.deltas.len_bits() as u64);
    }

    fn end_of(&self, frame: u64) -> usize {
        (self.ends[(frame - self.oldest) as usize] - self.discarded_bits) as usize
    }

    pub(crate) fn discard_through(&mut self, frame: u64) {
        let frame = frame.min(self.newest());
        if frame >= self.oldest + DISCARD_FRAMES {
            self.discarded_bits += self.deltas.discard_before(self.end_of(frame)) as u64;
            self.ends.drain(..(frame - self.oldest) as usize);
            self.oldest = frame;
        }
    }

    /// The last frame up to `through` such that the deltas from `after` to it take at most `bits`.
    pub(crate) fn last_fitting(&self, after: u64, through: u64, bits: usize) -> u64 {
        let end = self.end_of(after) + bits;
        if self.end_of(through) <= end {
            return through;
        }
        let end = self.discarded_bits + end as u64;
        self.oldest + self.ends.partition_point(|&other| other <= end) as u64 - 1
    }

    /// Writes how many frames there are from `after` to `last`, and their deltas.
    pub(crate) fn write(&self, after: u64, last: u64, out: &mut BitWriter) {
        out.write_number(last - after);
        out.copy_from(&self.deltas, self.end_of(after), self.end_of(last));
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        self.deltas.len_bits() / 8 + self.ends.len() * size_of::<u64>()
    }
}

//! A stream's records, coded once and kept for as long as some peer may ask for them.

use lagstorm_core::bits::{BitReader, BitWriter, Malformed};

use super::{Record, delta};

/// Old frames are cleared out in batches of this many.
const DISCARD_FRAMES: u64 = 256;

pub(crate) struct Log {
    deltas: BitWriter,
    /// Where the delta of each frame from `oldest` on ends.
    ends: Vec<usize>,
    oldest: u64,
    newest: u64,
    /// It has reached its working size, and taken the spare room that keeps it from growing again.
    has_settled: bool,
}

impl Log {
    pub(super) fn starting_after(frame: u64) -> Self {
        Self {
            deltas: BitWriter::default(),
            ends: vec![0],
            oldest: frame,
            newest: frame,
            has_settled: false,
        }
    }

    /// A peer that holds this frame can be sent all that follow.
    #[inline]
    pub(crate) fn oldest(&self) -> u64 {
        self.oldest
    }

    #[inline]
    pub(crate) fn newest(&self) -> u64 {
        self.newest
    }

    /// The frame nearest to `frame` that deltas can be sent after.
    #[inline]
    pub(crate) fn nearest(&self, frame: u64) -> u64 {
        frame.max(self.oldest).min(self.newest())
    }

    pub(super) fn push(&mut self, before: &Record, record: &Record) {
        delta::write(before, record, &mut self.deltas);
        self.push_end();
    }

    #[inline]
    pub(super) fn push_unchanged(&mut self) {
        self.deltas.write_bool(false);
        self.push_end();
    }

    #[inline]
    fn push_end(&mut self) {
        self.ends.push(self.deltas.len_bits());
        self.newest += 1;
    }

    #[inline]
    fn end_of(&self, frame: u64) -> usize {
        self.ends[(frame - self.oldest) as usize]
    }

    /// Whether there is a batch to clear out, if no frame up to this one is needed.
    #[inline]
    pub(crate) fn has_batch_through(&self, frame: u64) -> bool {
        frame >= self.oldest + DISCARD_FRAMES && self.ends.len() as u64 > DISCARD_FRAMES
    }

    pub(crate) fn discard_through(&mut self, frame: u64) {
        if self.has_batch_through(frame) {
            if !std::mem::replace(&mut self.has_settled, true) {
                self.deltas.reserve(self.deltas.len_bits());
                self.ends.reserve(self.ends.len() / 2);
            }
            let frame = frame.min(self.newest());
            let discarded_bits = self.deltas.discard_before(self.end_of(frame));
            self.ends.drain(..(frame - self.oldest) as usize);
            self.ends.iter_mut().for_each(|end| *end -= discarded_bits);
            self.oldest = frame;
        }
    }

    /// The last frame up to `through` such that the deltas from `after` to it take at most `bits`.
    #[inline]
    pub(crate) fn last_fitting(&self, after: u64, through: u64, bits: usize) -> u64 {
        let end = self.end_of(after) + bits;
        if self.end_of(through) <= end {
            return through;
        }
        self.oldest + self.ends.partition_point(|&other| other <= end) as u64 - 1
    }

    /// Writes how many frames there are from `after` to `last`, and their deltas.
    #[inline]
    pub(crate) fn write(&self, after: u64, last: u64, out: &mut BitWriter) {
        out.write_number(last - after);
        out.copy_from(&self.deltas, self.end_of(after), self.end_of(last));
    }

    /// Appends the deltas from `after` to the newest.
    #[inline]
    pub(crate) fn append_since(&self, after: u64, out: &mut Vec<u8>) {
        self.deltas.append_part_to(out, self.end_of(after), self.deltas.len_bits());
    }

    #[inline]
    pub(crate) fn bits_since(&self, after: u64) -> usize {
        self.deltas.len_bits() - self.end_of(after)
    }

    /// Steps over another peer's deltas for the frames from `after` to the newest here.
    #[inline]
    pub(super) fn skip_held(&self, after: u64, reader: &mut BitReader) -> Result<(), Malformed> {
        // The same records make the same deltas, and comparing them is far quicker than parsing.
        let is_skipped = after >= self.oldest
            && reader.skip_known(&self.deltas, self.end_of(after), self.deltas.len_bits());
        if is_skipped { Ok(()) } else { delta::skip(self.newest() - after, reader) }
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        self.deltas.len_bits() / 8 + self.ends.len() * size_of::<u64>()
    }
}

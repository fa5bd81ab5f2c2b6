//! The inputs and frames of whichever match a session is in or follows.

use lagstorm_core::bits::Malformed;
use lagstorm_core::{ChecksumKind, Input, Snapshot};

use crate::MAX_STATE_BYTES;
use crate::input::{self, Intake, Presses, Record, Stream};
use crate::timeline::{Adoption, Timeline};
use crate::wire::{Reader, Transfer};

/// Inputs are kept this far before the stable frame, for a spectator that has lost its source.
pub(crate) const SPARE_FRAMES: u64 = 512;

/// No follower makes this peer keep more inputs than this. It must stay within a 16-bit anchor.
const MAX_BACKLOG_FRAMES: u64 = 30_000;

/// A peer that is catching up simulates at most this many frames on a tick.
pub(crate) const MAX_STEPS: u64 = 8;

pub(crate) struct Simulation<I, S> {
    pub(crate) timeline: Timeline<I, S>,
    /// By seat.
    pub(crate) streams: Vec<Stream<I>>,
    pub(crate) presses: Presses,
    /// How many frames later a local press now applies.
    pub(crate) input_delay: u32,
    pub(crate) stalled_ticks: u64,
}

impl<I: Input, S: Snapshot> Simulation<I, S> {
    /// Has a seat empty from its newest record up to `frame`.
    pub(crate) fn set_absent_through(&mut self, seat: usize, frame: u64) {
        let (current, players) = (self.timeline.current(), &mut self.timeline.players);
        self.streams[seat].set_absent_through(frame, current, players);
    }

    #[inline]
    pub(crate) fn fill_absences(&mut self) {
        for stream in self.streams.iter_mut().filter(|stream| stream.lacks_absences()) {
            let (confirmed, room) = (self.timeline.confirmed(), self.timeline.input_limit());
            stream.fill(confirmed, room, &mut self.timeline.players);
        }
    }

    /// What may be taken of a seat's inputs, up to `frame`.
    #[inline]
    pub(crate) fn intake(&self, frame: u64, takes_absences: bool) -> Intake {
        Intake { through: self.timeline.input_limit().min(frame), takes_absences }
    }

    /// Reads a seat's records after a frame, and steps over those that it cannot take.
    pub(crate) fn read_section(
        &mut self,
        (seat, after): (usize, u64),
        intake: Intake,
        at: &mut Reader,
    ) -> Result<(), Malformed> {
        let unread =
            self.streams[seat].read(after, intake, &mut at.bits, &mut self.timeline.players)?;
        input::skip(unread, &mut at.bits)
    }

    /// Whether there are old inputs enough to be worth clearing out.
    #[inline]
    pub(crate) fn has_spent_inputs(&self) -> bool {
        let spent = self.timeline.confirmed().saturating_sub(SPARE_FRAMES);
        self.streams.iter().any(|stream| stream.log.has_batch_through(spent))
    }

    pub(crate) fn discard_inputs(&mut self, needed_after: u64) {
        let oldest = self.timeline.confirmed().saturating_sub(MAX_BACKLOG_FRAMES);
        let through = needed_after.max(oldest);
        self.streams.iter_mut().for_each(|stream| stream.log.discard_through(through));
    }

    /// Goes on from another state, with each seat's record in that frame.
    pub(crate) fn jump_to(&mut self, adoption: Adoption<I, S>, records: Vec<Record>) {
        for (stream, record) in self.streams.iter_mut().zip(records) {
            stream.restart(adoption.frame, record, &mut self.timeline.players);
        }
        self.timeline.jump_to(adoption);
    }

    /// Forgets the inputs that came for a match of which no frame was played.
    pub(crate) fn forget_inputs(&mut self) {
        for stream in &mut self.streams {
            stream.restart(0, Record::default(), &mut self.timeline.players);
        }
    }

    /// The newest confirmed state that was saved.
    pub(crate) fn newest_transfer(&self) -> Option<Transfer> {
        let frame = self.timeline.confirmed_save();
        let record = self.timeline.history.get(frame)?;
        let fits = |bytes: &[u8]| bytes.len() <= MAX_STATE_BYTES;
        let bytes = record.state.as_deref().filter(|bytes| fits(bytes));
        let bytes = bytes.map(|bytes| self.timeline.packed(frame, bytes)).filter(|it| fits(it));
        let sum = bytes.as_deref().map(|bytes| ChecksumKind::Sha256.sum(bytes));
        let content = bytes.zip(sum);
        Some(Transfer { frame, checksum: record.checksum?, running: record.running, content })
    }

    /// Each seat's record in the frame of the newest transfer.
    pub(crate) fn newest_records(&self) -> Vec<Record> {
        let (frame, players) = (self.timeline.confirmed_save(), &self.timeline.players);
        self.streams.iter().map(|stream| stream.record_in(frame, players)).collect()
    }
}

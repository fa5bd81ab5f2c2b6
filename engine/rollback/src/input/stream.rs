//! One seat's records: taken from the wire or from local presses, and given to its players' queues.

use std::ops::Range;

use lagstorm_core::bits::{BitReader, Malformed};
use lagstorm_core::{Input, canonical};

use super::log::Log;
use super::{InputQueue, Record, delta};

/// More frames than a datagram has bits.
const MAX_COUNT: u64 = 1 << 14;

/// What may be taken from a packet.
#[derive(Clone, Copy)]
pub(crate) struct Intake {
    /// The newest frame that there is room for.
    pub(crate) through: u64,
    /// A follower is told of absences. A member works them out from the agreement.
    pub(crate) takes_absences: bool,
}

pub(crate) struct Stream<I> {
    pub(crate) players: Range<usize>,
    pub(crate) log: Log,
    record: Record,
    /// The inputs in `record`, each with where its bytes are.
    inputs: Vec<(I, Range<usize>)>,
    next_record: Record,
    next_inputs: Vec<(I, Range<usize>)>,
    /// The seat is empty from the newest record up to here; `u64::MAX` until someone takes it.
    absent_through: u64,
}

impl<I: Input> Stream<I> {
    pub(crate) fn new(players: Range<usize>) -> Self {
        Self {
            players,
            log: Log::starting_after(0),
            record: Record::default(),
            inputs: Vec::new(),
            next_record: Record::default(),
            next_inputs: Vec::new(),
            absent_through: 0,
        }
    }

    pub(crate) fn can_hold(&self, record: &Record) -> bool {
        Self { next_record: record.clone(), ..Self::new(self.players.clone()) }
            .take_next_record()
            .is_ok()
    }

    /// Forgets everything, and goes on from `frame`, whose record is one that it can hold.
    pub(crate) fn restart(
        &mut self,
        frame: u64,
        record: Record,
        all_players: &mut [InputQueue<I>],
    ) {
        self.next_record = record;
        self.take_next_record().expect("callers check the record");
        (self.log, self.absent_through) = (Log::starting_after(frame), 0);
        let mut inputs = self.inputs.iter().map(|(input, _)| input.clone());
        for queue in &mut all_players[self.players.clone()] {
            queue.restart(frame, inputs.next());
        }
    }

    /// The record of a recent frame, which the next frame's delta is against.
    pub(crate) fn record_in(&self, frame: u64, all_players: &[InputQueue<I>]) -> Record {
        let mut record = Record::default();
        for input in all_players[self.players.clone()].iter().filter_map(|it| it.real_input(frame))
        {
            record.is_present = true;
            canonical::pack_input(record.bytes.len(), input, &mut record.bytes)
                .expect("a confirmed input has been sent");
        }
        record
    }

    /// The newest frame that there is a record of; so there is of all before it.
    #[inline]
    pub(crate) fn held(&self) -> u64 {
        self.log.newest()
    }

    /// The newest frame that needs no guess. The host's seat never needs one.
    #[inline]
    pub(crate) fn known(&self) -> u64 {
        if self.players.is_empty() { u64::MAX } else { self.held().max(self.absent_through) }
    }

    /// Has the seat empty from the newest record up to `frame`. `current` is the newest frame
    /// that has been simulated.
    pub(crate) fn set_absent_through(
        &mut self,
        frame: u64,
        current: u64,
        all_players: &mut [InputQueue<I>],
    ) {
        self.absent_through = frame;
        for queue in &mut all_players[self.players.clone()] {
            queue.set_absent_through(frame, current);
        }
    }

    #[inline]
    pub(crate) fn lacks_absences(&self) -> bool {
        self.held() < self.absent_through
    }

    /// Writes down absences. While it is open when they end, that is only up to `confirmed`.
    #[inline(never)]
    pub(crate) fn fill(&mut self, confirmed: u64, room: u64, all_players: &mut [InputQueue<I>]) {
        let through = if self.absent_through == u64::MAX { confirmed } else { room };
        while self.held() < self.absent_through.min(through) && !self.players.is_empty() {
            self.push(&Record::default(), all_players).expect("an absence needs no decoding");
        }
    }

    /// Adds the next frame's record.
    #[inline(always)]
    pub(crate) fn push(
        &mut self,
        record: &Record,
        all_players: &mut [InputQueue<I>],
    ) -> Result<(), Malformed> {
        let has_changed = *record != self.record;
        if has_changed {
            self.next_record.is_present = record.is_present;
            self.next_record.bytes.clone_from(&record.bytes);
        }
        self.accept(has_changed, all_players)
    }

    /// Adds the newest record again.
    #[inline]
    pub(crate) fn repeat(&mut self, all_players: &mut [InputQueue<I>]) {
        self.accept(false, all_players).expect("an unchanged record needs no decoding");
    }

    pub(crate) fn is_present(&self) -> bool {
        self.record.is_present
    }

    /// Reads the frames after `after` and takes the new ones. Gives how many it left unread.
    pub(crate) fn read(
        &mut self,
        after: u64,
        intake: Intake,
        reader: &mut BitReader,
        all_players: &mut [InputQueue<I>],
    ) -> Result<u64, Malformed> {
        let count = Some(reader.read_number()?).filter(|&n| n <= MAX_COUNT).ok_or(Malformed)?;
        self.read_counted((after, count), intake, reader, all_players)
    }

    /// The same, once the number of frames has been read.
    #[inline(always)]
    pub(crate) fn read_counted(
        &mut self,
        (after, count): (u64, u64),
        intake: Intake,
        reader: &mut BitReader,
        all_players: &mut [InputQueue<I>],
    ) -> Result<u64, Malformed> {
        let (held, end) = (self.held(), after.saturating_add(count));
        let last = end.min(intake.through);
        if after > held || last <= held || held < self.absent_through || self.players.is_empty() {
            return Ok(count);
        }
        self.log.skip_held(after, reader)?;
        for frame in held + 1..=last {
            let has_changed = delta::read(&self.record, reader, &mut self.next_record)?;
            let record = if has_changed { &self.next_record } else { &self.record };
            if !record.is_present && !intake.takes_absences {
                return Ok(end - frame);
            }
            self.accept(has_changed, all_players)?;
        }
        Ok(end - last)
    }

    #[inline(always)]
    fn accept(
        &mut self,
        has_changed: bool,
        all_players: &mut [InputQueue<I>],
    ) -> Result<(), Malformed> {
        if has_changed {
            self.log_next_record()?;
        } else {
            self.log.push_unchanged();
        }
        let queues = &mut all_players[self.players.clone()];
        if !self.record.is_present {
            queues.iter_mut().for_each(InputQueue::push_absent);
        }
        for (queue, (input, span)) in queues.iter_mut().zip(&self.inputs) {
            queue.push(input, &self.record.bytes[span.clone()]);
        }
        Ok(())
    }

    #[inline(never)]
    fn log_next_record(&mut self) -> Result<(), Malformed> {
        self.take_next_record()?;
        self.log.push(&self.next_record, &self.record);
        Ok(())
    }

    /// Swaps `next_record` in, unless any of it is bad.
    fn take_next_record(&mut self) -> Result<(), Malformed> {
        self.next_inputs.clear();
        let Record { is_present, bytes } = &self.next_record;
        let mut rest = &bytes[..];
        for _ in self.players.clone().filter(|_| *is_present) {
            let start = bytes.len() - rest.len();
            let input;
            (input, rest) = canonical::unpack_prefix(rest).map_err(|_| Malformed)?;
            self.next_inputs.push((input, start..bytes.len() - rest.len()));
        }
        if !rest.is_empty() {
            return Err(Malformed);
        }
        std::mem::swap(&mut self.inputs, &mut self.next_inputs);
        std::mem::swap(&mut self.record, &mut self.next_record);
        Ok(())
    }
}

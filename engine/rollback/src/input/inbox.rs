//! Turns one peer's deltas back into its players' inputs.

use lagstorm_core::bits::{BitReader, Malformed};
use lagstorm_core::{Input, canonical};

use super::{INPUT_FRAMES, InputQueue, delta};

pub(crate) struct Inbox<I> {
    held: u64,
    record: Vec<u8>,
    /// The inputs in `record`, each with where its bytes end.
    inputs: Vec<(I, usize)>,
    next_record: Vec<u8>,
    next_inputs: Vec<(I, usize)>,
}

impl<I: Input> Inbox<I> {
    pub(crate) fn new() -> Self {
        Self {
            held: 0,
            record: Vec::new(),
            inputs: Vec::new(),
            next_record: Vec::new(),
            next_inputs: Vec::new(),
        }
    }

    /// The newest frame that has arrived; so have all before it.
    pub(crate) fn held(&self) -> u64 {
        self.held
    }

    /// Reads the frames after `after` and gives the new ones, up to `limit`, to the peer's players.
    pub(crate) fn read(
        &mut self,
        after: u64,
        limit: u64,
        reader: &mut BitReader,
        players: &mut [InputQueue<I>],
    ) -> Result<(), Malformed> {
        let count = reader.read_number()?;
        if count > INPUT_FRAMES {
            return Err(Malformed);
        }
        let last = (after + count).min(limit);
        if after > self.held || last <= self.held {
            return Ok(());
        }
        delta::skip(self.held - after, reader)?;
        while self.held < last {
            let has_changed = delta::read(&self.record, reader, &mut self.next_record)?;
            self.accept(has_changed, players)?;
        }
        Ok(())
    }

    fn accept(
        &mut self,
        has_changed: bool,
        players: &mut [InputQueue<I>],
    ) -> Result<(), Malformed> {
        if has_changed {
            self.decode_next(players.len())?;
            std::mem::swap(&mut self.record, &mut self.next_record);
        } else if self.held == 0 {
            self.next_record.clear();
            self.decode_next(players.len())?;
        }
        let mut start = 0;
        for (queue, (input, end)) in players.iter_mut().zip(&self.inputs) {
            queue.push(input.clone(), &self.record[start..*end]);
            start = *end;
        }
        self.held += 1;
        Ok(())
    }

    /// Leaves `inputs` as it was unless the whole record is good.
    fn decode_next(&mut self, players: usize) -> Result<(), Malformed> {
        self.next_inputs.clear();
        let mut rest = &self.next_record[..];
        for _ in 0..players {
            let input;
            (input, rest) = canonical::decode_prefix(rest).map_err(|_| Malformed)?;
            self.next_inputs.push((input, self.next_record.len() - rest.len()));
        }
        if !rest.is_empty() {
            return Err(Malformed);
        }
        std::mem::swap(&mut self.inputs, &mut self.next_inputs);
        Ok(())
    }
}

//! Takes the local players' presses.

use std::ops::Range;

use lagstorm_core::{Input, PlayerId, canonical};

use super::{InputQueue, Outbox};
use crate::{BuildError, Error, MAX_INPUT_BYTES};

pub(crate) struct Presses<I> {
    players: Range<usize>,
    max_bytes_each: usize,
    record: Vec<u8>,
    inputs: Vec<I>,
}

impl<I: Input> Presses<I> {
    pub(crate) fn new(players: Range<usize>, all_players: usize) -> Result<Self, BuildError> {
        let mut presses =
            Self { players, max_bytes_each: usize::MAX, record: Vec::new(), inputs: Vec::new() };
        presses.add(&I::default()).map_err(BuildError::UnsendableInput)?;
        // An enum's largest variant shows in its size in memory. What owns heap data has no largest
        // value, and is checked press by press.
        let in_memory = if std::mem::needs_drop::<I>() { 0 } else { size_of::<I>() };
        let bytes = presses.record.len().max(in_memory);
        presses.max_bytes_each = MAX_INPUT_BYTES / all_players;
        if bytes > presses.max_bytes_each {
            return Err(BuildError::InputsTooLarge { players: all_players, bytes });
        }
        Ok(presses)
    }

    pub(crate) fn players(&self) -> impl Iterator<Item = PlayerId> + use<I> {
        self.players.clone().map(|index| PlayerId::new(index as u16))
    }

    /// Makes one press from each local player the next frame's input. On an error, none is taken.
    pub(crate) fn take(
        &mut self,
        mut press: impl FnMut(PlayerId) -> I,
        outbox: &mut Outbox,
        all_players: &mut [InputQueue<I>],
    ) -> Result<(), Error> {
        self.record.clear();
        self.inputs.clear();
        for player in self.players() {
            self.add(&press(player)).map_err(|reason| Error::UnsendableInput(player, reason))?;
        }
        outbox.push(&self.record);
        let queues = all_players[self.players.clone()].iter_mut();
        queues.zip(self.inputs.drain(..)).for_each(|(queue, input)| queue.push_unguessed(input));
        Ok(())
    }

    /// Keeps the input as the other peers will decode it, so that all simulate the same value.
    fn add(&mut self, input: &I) -> Result<(), String> {
        let start = self.record.len();
        canonical::encode(input, &mut self.record).map_err(|error| error.to_string())?;
        let bytes = &self.record[start..];
        if bytes.len() > self.max_bytes_each {
            let (len, max) = (bytes.len(), self.max_bytes_each);
            return Err(format!("it takes {len} bytes, and each player may use {max}"));
        }
        self.inputs.push(canonical::decode(bytes).map_err(|error| error.to_string())?);
        Ok(())
    }
}

//! Takes the local players' presses, and works out which frames they apply to.

use std::ops::Range;

use lagstorm_core::{Input, PlayerId, canonical};

use super::{InputQueue, Record, Stream};
use crate::{BuildError, Error, MAX_INPUT_BYTES};

pub(crate) struct Presses {
    players: Range<usize>,
    max_bytes_each: usize,
    record: Record,
    neutral: Record,
    /// The frame that the newest press was taken for.
    pressed_for: u64,
}

impl Presses {
    pub(crate) fn new<I: Input>(
        players: Range<usize>,
        all_players: usize,
    ) -> Result<Self, BuildError> {
        let record = Record { is_present: true, bytes: Vec::new() };
        let mut presses = Self {
            players,
            max_bytes_each: usize::MAX,
            neutral: record.clone(),
            record,
            pressed_for: 0,
        };
        presses.put(&I::default(), 0).map_err(BuildError::UnsendableInput)?;
        // An enum's largest variant shows in its size in memory. What owns heap data has no largest
        // value, and is checked press by press.
        let in_memory = if std::mem::needs_drop::<I>() { 0 } else { size_of::<I>() };
        let bytes = presses.record.bytes.len().max(in_memory);
        presses.max_bytes_each = MAX_INPUT_BYTES / all_players;
        if bytes > presses.max_bytes_each {
            return Err(BuildError::InputsTooLarge { players: all_players, bytes });
        }
        presses.neutral.bytes = presses.record.bytes.repeat(presses.players.len());
        Ok(presses)
    }

    pub(crate) fn players(&self) -> impl Iterator<Item = PlayerId> + use<> {
        self.players.clone().map(|index| PlayerId::new(index as u16))
    }

    pub(crate) fn pressed_for(&self) -> u64 {
        self.pressed_for
    }

    /// Makes the frames up to `frame` neutral.
    #[cold]
    pub(crate) fn pad<I: Input>(
        &self,
        frame: u64,
        stream: &mut Stream<I>,
        all_players: &mut [InputQueue<I>],
    ) {
        while stream.held() < frame {
            stream.push(&self.neutral, all_players).expect("the builder tried the neutral input");
        }
    }

    /// Takes each local player's press for `frame`, to apply `delay` frames later. On an error,
    /// none is taken.
    pub(crate) fn take<I: Input>(
        &mut self,
        (frame, delay): (u64, u32),
        mut press: impl FnMut(PlayerId) -> I,
        stream: &mut Stream<I>,
        all_players: &mut [InputQueue<I>],
    ) -> Result<(), Error> {
        let mut end = 0;
        for player in self.players() {
            end = self
                .put(&press(player), end)
                .map_err(|cause| Error::UnsendableInput { player, cause })?;
        }
        self.pressed_for = frame;
        let applies_at = frame + u64::from(delay);
        if !stream.is_present() {
            self.pad(applies_at - 1, stream, all_players);
        }
        while stream.held() + 1 < applies_at {
            stream.repeat(all_players);
        }
        // After the delay is lowered, presses are discarded until they fall on a new frame.
        if stream.held() < applies_at {
            stream.push(&self.record, all_players).expect("each input was decoded");
        }
        Ok(())
    }

    /// Replaces the record from `start` on with an input, and gives where that ends.
    #[inline(always)]
    fn put<I: Input>(&mut self, input: &I, start: usize) -> Result<usize, String> {
        canonical::pack_input(start, input, &mut self.record.bytes)
            .map_err(|error| error.to_string())?;
        let bytes = &self.record.bytes[start..];
        if bytes.len() > self.max_bytes_each {
            let (len, max) = (bytes.len(), self.max_bytes_each);
            return Err(format!("it takes {len} bytes, and each player may use {max}"));
        }
        Ok(self.record.bytes.len())
    }
}

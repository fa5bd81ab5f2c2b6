//! One player's inputs: the real ones, and then the guesses that the simulation used.

use lagstorm_core::{Input, InputStatus, PlayerInput, canonical};

use super::INPUT_FRAMES;
use crate::Predictor;
use crate::ring::Ring;

pub(crate) struct InputQueue<I> {
    /// Real up to `held`, and guessed from there up to `guessed`.
    inputs: Ring<I>,
    held: u64,
    guessed: u64,
    /// Once set, the player is absent after `held`.
    is_cut: bool,
    first_wrong: Option<u64>,
    mispredictions: u64,
    predictor: Box<dyn Predictor<I>>,
    guess_bytes: Vec<u8>,
}

impl<I: Input> InputQueue<I> {
    pub(crate) fn new(predictor: Box<dyn Predictor<I>>) -> Self {
        Self {
            inputs: Ring::new(INPUT_FRAMES as usize, I::default),
            held: 0,
            guessed: 0,
            is_cut: false,
            first_wrong: None,
            mispredictions: 0,
            predictor,
            guess_bytes: Vec::new(),
        }
    }

    /// The newest frame that needs no guess.
    pub(crate) fn known(&self) -> u64 {
        if self.is_cut { u64::MAX } else { self.held }
    }

    pub(crate) fn mispredictions(&self) -> u64 {
        self.mispredictions
    }

    /// Adds the real input of the next frame, whose canonical bytes are `bytes`.
    pub(crate) fn push(&mut self, input: I, bytes: &[u8]) {
        let frame = self.held + 1;
        if frame <= self.guessed && !self.guess_was(frame, bytes) {
            self.mispredictions += 1;
            self.first_wrong.get_or_insert(frame);
        }
        self.predictor.observe(&input);
        self.push_unguessed(input);
    }

    /// Adds the next input of a local player, who is never guessed at.
    pub(crate) fn push_unguessed(&mut self, input: I) {
        self.held += 1;
        self.inputs[self.held] = input;
    }

    /// Compares bytes, because `==` would take `-0.0` for `0.0` and skip a rollback.
    fn guess_was(&mut self, frame: u64, bytes: &[u8]) -> bool {
        self.guess_bytes.clear();
        canonical::encode(&self.inputs[frame], &mut self.guess_bytes).is_ok()
            && self.guess_bytes == bytes
    }

    /// Ends the player's inputs at the newest one held.
    pub(crate) fn cut(&mut self) {
        self.is_cut = true;
        if self.guessed > self.held {
            self.first_wrong.get_or_insert(self.held + 1);
        }
    }

    /// The first frame that was simulated with a wrong guess since this was last called.
    pub(crate) fn take_first_wrong(&mut self) -> Option<u64> {
        self.first_wrong.take()
    }

    /// The input to simulate `frame` with. A guess is remembered, to be checked later.
    pub(crate) fn input_for(&mut self, frame: u64) -> PlayerInput<I> {
        if frame <= self.held {
            return PlayerInput::new(self.inputs[frame].clone(), InputStatus::Confirmed);
        }
        if self.is_cut {
            return PlayerInput::new(I::default(), InputStatus::Absent);
        }
        let guess = self.predictor.predict((frame - self.held) as u32);
        self.inputs[frame].clone_from(&guess);
        self.guessed = self.guessed.max(frame);
        PlayerInput::new(guess, InputStatus::Predicted)
    }
}

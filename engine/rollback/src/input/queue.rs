//! One player's inputs: the real ones, and then the guesses that the simulation used.

use lagstorm_core::{Input, InputStatus, PlayerInput, canonical};

use crate::Predictor;
use crate::ring::Ring;

pub(crate) struct InputQueue<I> {
    /// Real up to `held`, and guessed from there up to `guessed`. `None` is absent.
    inputs: Ring<Option<I>>,
    held: u64,
    guessed: u64,
    /// The player is absent from `held` up to here.
    absent_through: u64,
    first_wrong: Option<u64>,
    mispredictions: u64,
    predictor: Box<dyn Predictor<I>>,
}

impl<I: Input> InputQueue<I> {
    pub(crate) fn new(capacity: u64, predictor: Box<dyn Predictor<I>>) -> Self {
        Self {
            inputs: Ring::new(capacity as usize, || None),
            held: 0,
            guessed: 0,
            absent_through: 0,
            first_wrong: None,
            mispredictions: 0,
            predictor,
        }
    }

    pub(super) fn restart(&mut self, frame: u64, input: Option<I>) {
        self.inputs[frame] = input;
        (self.held, self.guessed, self.absent_through, self.first_wrong) = (frame, 0, 0, None);
    }

    pub(crate) fn mispredictions(&self) -> u64 {
        self.mispredictions
    }

    /// Adds the real input of the next frame, whose canonical bytes are `bytes`.
    #[inline(always)]
    pub(super) fn push(&mut self, input: &I, bytes: &[u8]) {
        self.held += 1;
        if self.held <= self.guessed && !self.guess_was(self.held, bytes) {
            self.mispredictions += 1;
            self.mark_wrong(self.held);
        }
        self.predictor.observe(input);
        self.inputs[self.held] = Some(input.clone());
    }

    pub(super) fn push_absent(&mut self) {
        self.held += 1;
        self.predictor.observe(&I::default());
        self.inputs[self.held] = None;
    }

    /// Compares bytes, because `==` would take `-0.0` for `0.0` and skip a rollback.
    #[inline]
    fn guess_was(&self, frame: u64, bytes: &[u8]) -> bool {
        self.inputs[frame].as_ref().is_some_and(|it| canonical::packs_to(it, bytes))
    }

    /// Frames up to `current` that were simulated on the other assumption become wrong.
    pub(super) fn set_absent_through(&mut self, frame: u64, current: u64) {
        let last_right = frame.min(self.absent_through).max(self.held);
        if frame != self.absent_through && last_right < current {
            self.mark_wrong(last_right + 1);
        }
        (self.absent_through, self.guessed) = (frame, 0);
    }

    fn mark_wrong(&mut self, frame: u64) {
        self.first_wrong = Some(self.first_wrong.map_or(frame, |first| first.min(frame)));
    }

    /// The first frame that was simulated with a wrong guess since this was last called.
    #[inline]
    pub(crate) fn take_first_wrong(&mut self) -> Option<u64> {
        self.first_wrong.take()
    }

    /// The player's input in a recent frame as it was sent, before any validation.
    #[inline]
    pub(crate) fn real_input(&self, frame: u64) -> Option<&I> {
        self.inputs[frame].as_ref().filter(|_| frame <= self.held)
    }

    /// The input to simulate `frame` with. A guess is remembered, to be checked later.
    #[inline]
    pub(crate) fn input_for(&mut self, frame: u64, validate: &impl Fn(&mut I)) -> PlayerInput<I> {
        let (mut input, status) = if frame > self.held.max(self.absent_through) {
            let guess = self.predictor.predict((frame - self.held) as u32);
            self.inputs[frame] = Some(guess.clone());
            self.guessed = self.guessed.max(frame);
            (guess, InputStatus::Predicted)
        } else if let Some(input) = self.real_input(frame) {
            (input.clone(), InputStatus::Confirmed)
        } else {
            return PlayerInput::new(I::default(), InputStatus::Absent);
        };
        validate(&mut input);
        PlayerInput::new(input, status)
    }
}

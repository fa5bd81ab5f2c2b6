//! Guessing what a remote player pressed.

mod markov;

use lagstorm_core::Input;
pub use markov::Markov;

/// Guesses one remote player's inputs. A guess affects only how often the match rolls back, never
/// its outcome, so peers need not use the same predictor.
pub trait Predictor<I>: Send {
    /// Takes the player's real input for the next frame. Every frame comes once, in order.
    fn observe(&mut self, input: &I);

    /// Guesses the input `ahead` frames after the last one observed; `ahead` is at least 1.
    fn predict(&mut self, ahead: u32) -> I;
}

/// Guesses that the player still holds what they last held. This is the default.
#[derive(Clone, Debug, Default)]
pub struct RepeatLast<I>(I);

impl<I: Input> Predictor<I> for RepeatLast<I> {
    fn observe(&mut self, input: &I) {
        self.0.clone_from(input);
    }

    fn predict(&mut self, _ahead: u32) -> I {
        self.0.clone()
    }
}

/// Guesses that the player presses nothing. It suits inputs that are commands, not held buttons.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Neutral;

impl<I: Input> Predictor<I> for Neutral {
    fn observe(&mut self, _input: &I) {}

    fn predict(&mut self, _ahead: u32) -> I {
        I::default()
    }
}

//! An instance of a foreign game as a [`Game`].

use std::marker::PhantomData;

use lagstorm_core::{ConfirmedFrame, Frame, Game, InputStatus, PlayerInput, Step};

use crate::instance::{Inputs, Offer};
use crate::{Dialect, Fault, InputBytes, Instance, LagstormInputStatus, StateBytes};

/// A fault in any of its calls goes to [`Dialect::fail`].
pub struct ForeignGame<D> {
    instance: Box<dyn Instance>,
    inputs: Inputs,
    dialect: PhantomData<D>,
}

impl<D: Dialect> ForeignGame<D> {
    /// Plays on `instance`.
    pub fn new(instance: Box<dyn Instance>) -> Self {
        Self { instance, inputs: Inputs::default(), dialect: PhantomData }
    }

    fn lay_out(&mut self, frame: Frame, inputs: &[PlayerInput<InputBytes<D>>], is_again: bool) {
        let Inputs { statuses, bytes, .. } = &mut self.inputs;
        statuses.clear();
        bytes.clear();
        for input in inputs {
            statuses.push(match input.status() {
                InputStatus::Predicted => LagstormInputStatus::Predicted,
                InputStatus::Absent => LagstormInputStatus::Absent,
                _ => LagstormInputStatus::Confirmed,
            } as u8);
            bytes.extend_from_slice(&input.value().0);
        }
        (self.inputs.frame, self.inputs.is_resimulation) = (frame.get(), is_again);
    }

    fn sure<T>(outcome: Result<T, Fault>) -> T {
        outcome.unwrap_or_else(|fault| D::fail(fault))
    }
}

impl<D: Dialect> Game for ForeignGame<D> {
    type Input = InputBytes<D>;
    type Snapshot = StateBytes<D>;

    fn advance(&mut self, step: &Step<'_, Self::Input>) {
        self.lay_out(step.frame(), step.inputs(), step.is_resimulation());
        Self::sure(self.instance.advance(&self.inputs));
    }

    fn save(&mut self) -> Self::Snapshot {
        let mut state = StateBytes::default();
        self.save_over(&mut state);
        state
    }

    fn save_over(&mut self, old: &mut Self::Snapshot) {
        old.owed = self.instance.save_later().map(Self::sure);
        if old.owed.is_none() {
            Self::sure(self.instance.save(&mut old.bytes));
        }
    }

    fn load(&mut self, snapshot: &Self::Snapshot) {
        // A game may well refuse a state that it did not save, and that must be known at once.
        Self::sure(match &snapshot.owed {
            Some(owed) => self.instance.load_later(&**owed),
            None => self.instance.load(snapshot.get()),
        });
    }

    fn confirm(&mut self, frame: &ConfirmedFrame<'_, Self::Input, Self::Snapshot>) {
        self.lay_out(frame.frame(), frame.inputs(), false);
        Self::sure(self.instance.confirm(&self.inputs));
    }

    fn accept_resync(&mut self, frame: Frame, theirs: &Self::Snapshot) -> bool {
        Self::sure(self.instance.accept(Offer::Resync, frame.get(), theirs.get()))
    }

    fn accept_state(&mut self, frame: Frame, theirs: &Self::Snapshot) -> bool {
        Self::sure(self.instance.accept(Offer::FirstState, frame.get(), theirs.get()))
    }

    fn validate_input(input: &mut Self::Input) {
        Self::sure(D::validate_input(&mut input.0));
    }
}

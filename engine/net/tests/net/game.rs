//! A game whose state depends on every input, and which remembers what it confirmed.

use std::collections::BTreeMap;

use lagstorm_net::Address;
use lagstorm_rollback::{ConfirmedFrame, Game, Step};

pub type Session = lagstorm_rollback::Session<u8, u64, Address>;

#[derive(Default)]
pub struct Mixer {
    state: u64,
    /// States by frame.
    pub confirmed: BTreeMap<u64, u64>,
}

impl Game for Mixer {
    type Input = u8;
    type Snapshot = u64;

    fn advance(&mut self, step: &Step<'_, u8>) {
        for input in step.inputs() {
            self.state = self.state.wrapping_mul(31).wrapping_add((*input.value()).into());
        }
    }

    fn save(&mut self) -> u64 {
        self.state
    }

    fn load(&mut self, snapshot: &u64) {
        self.state = *snapshot;
    }

    fn confirm(&mut self, frame: &ConfirmedFrame<'_, u8, u64>) {
        self.confirmed.extend(frame.snapshot().map(|&state| (frame.frame().get(), state)));
    }
}

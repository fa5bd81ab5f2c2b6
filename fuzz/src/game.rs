//! A game that no input or state can make panic, so that every panic is the engine's.

use std::collections::BTreeMap;

use lagstorm_chaos::{Catalog, GameFactory, GameSetup, Presses};
use lagstorm_core::{Game, InputStatus, PlayerInput, Step};
use lagstorm_scenario::{GameInfo, InputStyle};
use serde::{Deserialize, Serialize};

pub(crate) const NAME: &str = "tally";

pub(crate) type Input = Vec<u8>;

/// All but `mix` is there to give the decoders one of each shape.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) mix: u64,
    pub(crate) ballast: String,
    marks: BTreeMap<u8, Mark>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Mark {
    Blank,
    Pair(i16, Option<char>),
    Trail { steps: Vec<f32>, is_lit: bool },
}

#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) state: State,
    /// The frame in which this machine goes wrong.
    pub(crate) fault: Option<u64>,
}

/// Folds a frame's inputs into all those before.
pub(crate) fn mix(before: u64, inputs: &[PlayerInput<Input>]) -> u64 {
    inputs.iter().fold(before, |mix, input| {
        let end = u8::from(input.status() == InputStatus::Absent);
        (input.value().iter().chain(&[end]))
            .fold(mix, |mix, &byte| (mix ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3) ^ 0x55)
    })
}

impl Game for Tally {
    type Input = Input;
    type Snapshot = State;

    fn advance(&mut self, step: &Step<'_, Input>) {
        let (state, frame) = (&mut self.state, step.frame().get());
        state.mix = mix(state.mix, step.inputs()) ^ u64::from(self.fault == Some(frame));
        let mark = match frame % 3 {
            0 => Mark::Blank,
            1 => Mark::Pair(state.mix as i16, Some('é')),
            _ => Mark::Trail { steps: vec![f32::from(state.mix as u8) / 8.0], is_lit: true },
        };
        state.marks.insert(frame as u8 % 2, mark);
    }

    fn save(&mut self) -> State {
        self.state.clone()
    }

    fn load(&mut self, snapshot: &State) {
        self.state = snapshot.clone();
    }
}

struct Factory;

impl GameFactory for Factory {
    type Game = Tally;

    fn info(&self) -> GameInfo {
        GameInfo::new(NAME)
    }

    fn create(&self, _: &GameSetup) -> Tally {
        Tally::default()
    }

    fn player(&self, _: InputStyle, seed: u64) -> Presses<Input> {
        Box::new(seed.to_le_bytes().into_iter().cycle().map(|byte| vec![byte]))
    }
}

pub(crate) fn catalog() -> Catalog {
    Catalog::default().with_game(Factory)
}

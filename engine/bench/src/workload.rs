//! The game that every engine is timed on. It does next to nothing, so the time is the engine's.

use lagstorm_rollback::{Game, Step};
use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;
use serde::{Deserialize, Serialize};

/// How many ticks a datagram takes, each way.
pub const LATENCY_TICKS: usize = 4;
/// The prediction window.
pub const WINDOW: u32 = 12;
/// How far a sync test rolls back on each frame.
pub const SYNC_TEST_DISTANCE: u32 = 7;
/// The sizes of mesh that are measured.
pub const PLAYER_COUNTS: [usize; 2] = [2, 4];

/// How many frames are timed at once.
pub const FRAMES_PER_ROUND: u64 = 20_000;

/// A press is drawn afresh on one frame in this many.
const REDRAW_ONE_IN: u64 = 8;

/// 16 bytes that depend on every input so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    frame: u64,
    mix: u64,
}

impl State {
    /// All of it, which is the cheapest checksum that it can have.
    pub fn bits(self) -> u128 {
        u128::from(self.frame) << 64 | u128::from(self.mix)
    }
}

/// One peer's copy of the game, which counts what it is asked to do.
#[derive(Debug, Default)]
pub struct Simulation {
    state: State,
    steps: u64,
    pub(crate) rollbacks: u64,
}

impl Simulation {
    /// The current state.
    pub fn state(&self) -> State {
        self.state
    }

    /// How many frames it has simulated, counting each time.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub(crate) fn frame(&self) -> u64 {
        self.state.frame
    }

    /// Simulates one frame.
    #[inline]
    pub fn step(&mut self, inputs: impl Iterator<Item = u32>) {
        let stir = |mix: u64, input: u32| mix.rotate_left(7).wrapping_add(input.into());
        self.state = State { frame: self.state.frame + 1, mix: inputs.fold(self.state.mix, stir) };
        self.steps += 1;
    }

    /// Returns to a saved state.
    #[inline]
    pub fn roll_back(&mut self, state: State) {
        self.state = state;
        self.rollbacks += 1;
    }
}

impl Game for Simulation {
    type Input = u32;
    type Snapshot = State;

    #[inline]
    fn advance(&mut self, step: &Step<'_, u32>) {
        self.step(step.inputs().iter().map(|input| *input.value()));
    }

    #[inline]
    fn save(&mut self) -> State {
        self.state
    }

    #[inline]
    fn load(&mut self, snapshot: &State) {
        self.roll_back(*snapshot);
    }
}

/// A synthetic player. Its presses follow from its number alone.
#[derive(Debug)]
pub struct Player {
    rng: SplitMix64,
    held: u32,
}

impl Player {
    /// The player with this number.
    pub fn new(number: usize) -> Self {
        Self { rng: SplitMix64::seed_from_u64(number as u64), held: 0 }
    }

    /// The next frame's press.
    #[inline]
    pub fn press(&mut self) -> u32 {
        let random = self.rng.next_u64();
        if random.is_multiple_of(REDRAW_ONE_IN) {
            self.held = (random >> 32) as u32;
        }
        self.held
    }
}

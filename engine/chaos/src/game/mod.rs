//! A game by itself: making it and its players, calling into it, and examining its states.

mod arbitrary_player;
mod benchmark;
pub(crate) mod calls;
pub(crate) mod comparison;
pub(crate) mod corruption;
pub(crate) mod factory;
pub(crate) mod panic;
mod probe;
pub(crate) mod scripted;
mod simple_game;
pub(crate) mod soundness;
mod synctest;

pub use arbitrary_player::arbitrary_player;
pub use benchmark::Benchmark;
pub use factory::{Bot, GameFactory, GameSetup, Presses};
pub use panic::Breakdown;
pub use probe::Probe;
pub use simple_game::SimpleGame;
pub use soundness::Unsoundness;
pub use synctest::SyncTest;

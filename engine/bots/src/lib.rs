//! Bots for the arena: one of rules, and a small network that is cloned from replays.
//!
//! A bot is shown only what a player could see, and its presses follow from that and its seed on
//! every platform.
//!
//! ```
//! use lagstorm_bots::{Bot, Model, Sight};
//! use lagstorm_games::arena::Circle;
//!
//! let at = |player, x| Circle { player, position: [x, 2400], radius: 160, ..Circle::default() };
//! let sight = Sight::new(at(0, 1000), [at(1, 4000)], 4800);
//! for mut bot in [Bot::heuristic(7), Bot::cloned(Model::shipped(), 7)] {
//!     assert_eq!(bot.press(&sight).stick, [127, 0]);
//! }
//! ```
//!
//! This crate serves Lagstorm's own, and promises no API.

#![doc(hidden)]
#![forbid(unsafe_code)]

mod action;
mod heuristic;
mod model;
mod network;
mod sight;
pub mod training;
mod vector;

use std::sync::Arc;

use lagstorm_games::arena::Controls;
pub use model::Model;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
pub use sight::Sight;

/// One synthetic player of the arena.
#[derive(Clone, Debug)]
pub struct Bot {
    model: Option<Arc<Model>>,
    rng: Xoshiro256PlusPlus,
}

impl Bot {
    /// It circles the nearest player and shoots, charges one that is no larger, and flees one that is.
    pub fn heuristic(seed: u64) -> Self {
        Self { model: None, rng: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    /// It draws each press from the odds that `model` gives, and has no rules of its own.
    pub fn cloned(model: Arc<Model>, seed: u64) -> Self {
        Self { model: Some(model), ..Self::heuristic(seed) }
    }

    /// Its controls for the next frame.
    pub fn press(&mut self, sight: &Sight) -> Controls {
        let action = match &self.model {
            Some(model) => model.odds(&sight.features()).draw(&mut self.rng),
            None => heuristic::decide(sight, &mut self.rng),
        };
        action.controls()
    }
}

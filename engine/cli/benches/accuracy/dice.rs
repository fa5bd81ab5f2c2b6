//! Seeded choices of settings. The set that thresholds are tuned on shares no seed with the scored one.

use std::ops::Range;

use lagstorm_link::derive_seed;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Set {
    /// It also prints each miss.
    Tuning,
    Scoring,
}

pub(crate) struct Dice {
    set: Set,
    pub(crate) seed: u64,
    random: Xoshiro256PlusPlus,
}

impl Dice {
    pub(crate) fn new(set: Set, subject: &str, index: usize) -> Self {
        let seed = derive_seed(index as u64, &format!("{subject}/{set:?}")) >> 16;
        Self { set, seed, random: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    pub(crate) fn within(&mut self, range: Range<f64>) -> f64 {
        (self.random.random_range(range) * 1e3).round() / 1e3
    }

    pub(crate) fn chance(&mut self, chance: f64) -> bool {
        self.random.random_bool(chance)
    }

    pub(crate) fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.random_range(0..options.len())]
    }

    /// From the first options when tuning, and from the second when scoring.
    pub(crate) fn held_out<T: Copy>(&mut self, tuning: &[T], scoring: &[T]) -> T {
        self.pick(if self.set == Set::Tuning { tuning } else { scoring })
    }
}

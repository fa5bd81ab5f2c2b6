//! Synthetic players. Each is an endless, seeded series of controls that does not look at the game.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Controls;
use crate::synthetic::redrawn;

fn anything(rng: &mut Xoshiro256PlusPlus) -> Controls {
    let (stick, charge) = (rng.random(), rng.random_ratio(1, 4));
    let shot = rng.random_ratio(1, 3).then(|| rng.random());
    Controls { stick, charge, shot, ..Controls::default() }
}

/// New controls on most frames.
pub fn mash(seed: u64) -> impl Iterator<Item = Controls> {
    redrawn(seed, [9, 10], anything)
}

/// New controls about every 8 frames.
pub fn hold(seed: u64) -> impl Iterator<Item = Controls> {
    redrawn(seed, [1, 8], anything)
}

/// Imitates a person at a keyboard: a walk in one of eight directions or a pause, and then a shot or
/// a charge.
pub fn combos(seed: u64) -> impl Iterator<Item = Controls> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let moves = std::iter::repeat_with(move || {
        let stick = [(); 2].map(|()| rng.random_range(-1..=1_i8) * i8::MAX);
        let walk = Controls { stick, ..Controls::default() };
        let attack = match rng.random_ratio(1, 3) {
            true => (Controls { charge: true, ..walk }, rng.random_range(15..=40_u32)),
            false => (Controls { shot: Some(rng.random()), ..walk }, 1),
        };
        [(walk, rng.random_range(10..=40)), attack]
    });
    moves.flatten().flat_map(|(controls, frames)| std::iter::repeat_n(controls, frames as usize))
}

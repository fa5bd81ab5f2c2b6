//! Synthetic players. Each is an endless, seeded series of orders that does not look at the game.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Orders, Stance};
use crate::synthetic::redrawn;

const STANCES: [Stance; 4] = [Stance::Follow, Stance::Follow, Stance::Charge, Stance::Scatter];

/// A raid: a stance, whether the stick points at the target (1), away (-1) or nowhere (0), and for
/// how many frames when it is done to time.
const RAID: [(Stance, i8, u32); 4] = [
    (Stance::Follow, 1, 6),
    (Stance::Charge, 1, 12),
    (Stance::Scatter, 0, 4),
    (Stance::Follow, -1, 8),
];

fn anything(rng: &mut Xoshiro256PlusPlus) -> Orders {
    Orders { stick: rng.random(), stance: STANCES[rng.random_range(0..4_u32) as usize] }
}

/// New orders on most frames.
pub fn mash(seed: u64) -> impl Iterator<Item = Orders> {
    redrawn(seed, [9, 10], anything)
}

/// New orders about every 8 frames, with no pattern to learn.
pub fn hold(seed: u64) -> impl Iterator<Item = Orders> {
    redrawn(seed, [1, 8], anything)
}

/// Imitates a person: a pause of any length, and then a practised raid in one of eight directions,
/// whose steps are sometimes a frame late.
pub fn combos(seed: u64) -> impl Iterator<Item = Orders> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let raids = std::iter::repeat_with(move || {
        let heading = [(); 2].map(|()| rng.random_range(-1..=1_i8) * i8::MAX);
        let pause = (Orders::default(), rng.random_range(5..=30));
        let raid = RAID.map(|(stance, towards, frames)| {
            let orders = Orders { stick: heading.map(|tilt| tilt * towards), stance };
            (orders, frames + u32::from(rng.random_ratio(3, 10)))
        });
        std::iter::once(pause).chain(raid)
    });
    raids.flatten().flat_map(|(orders, frames)| std::iter::repeat_n(orders, frames as usize))
}

//! What the games' synthetic players have in common.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Starts neutral, and then has `draw` give a new input on `numerator` of every `denominator` frames.
pub(crate) fn redrawn<I: Copy + Default>(
    seed: u64,
    [numerator, denominator]: [u32; 2],
    draw: fn(&mut Xoshiro256PlusPlus) -> I,
) -> impl Iterator<Item = I> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    std::iter::successors(Some(I::default()), move |&held| {
        Some(if rng.random_ratio(numerator, denominator) { draw(&mut rng) } else { held })
    })
}

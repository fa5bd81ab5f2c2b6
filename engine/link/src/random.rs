//! Named streams of random numbers that are the same on every platform.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use siphasher::sip::SipHasher13;

use crate::Distribution;

/// The seed of the stream called `name`. Streams with different names are independent, so taking
/// numbers from one leaves the others as they were.
pub fn derive_seed(seed: u64, name: &str) -> u64 {
    SipHasher13::new_with_keys(seed, 0).hash(name.as_bytes())
}

const PARETO_MEAN: f64 = 1.5;
const PARETO_DEVIATION: f64 = 0.866_025_403_784_438_6;

/// Random numbers that follow from a seed and a name.
#[derive(Clone, Debug)]
pub struct Stream(Xoshiro256PlusPlus);

impl Stream {
    /// The stream called `name`.
    pub fn new(seed: u64, name: &str) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(derive_seed(seed, name)))
    }

    /// At least 0 and below 1.
    pub fn fraction(&mut self) -> f64 {
        self.0.random()
    }

    pub(crate) fn happens(&mut self, chance: f64) -> bool {
        chance > 0.0 && self.fraction() < chance
    }

    /// A draw with mean zero, in units of the jitter's amount. It calls `libm` itself because
    /// `rand_distr` switches to the platform's maths if any crate turns on `num-traits/std`.
    pub(crate) fn deviation(&mut self, distribution: Distribution) -> f64 {
        let above_zero = 1.0 - self.fraction();
        match distribution {
            Distribution::Uniform => 2.0 * above_zero - 1.0,
            Distribution::Normal => {
                let angle = std::f64::consts::TAU * self.fraction();
                (libm::sqrt(-2.0 * libm::log(above_zero)) * libm::cos(angle)).clamp(-4.0, 4.0)
            }
            Distribution::Pareto => {
                ((1.0 / libm::cbrt(above_zero) - PARETO_MEAN) / PARETO_DEVIATION).min(50.0)
            }
        }
    }
}

//! The random choices behind one scenario.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use lagstorm_link::derive_seed;
use lagstorm_scenario::Named;
use lagstorm_scenario::draft::Draft;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::play::Capability;

pub(super) type Entries = Vec<(&'static str, Draft)>;

pub(super) fn millis(ms: u64) -> Draft {
    Draft::Time(Duration::from_millis(ms))
}

pub(super) struct Dice {
    random: Xoshiro256PlusPlus,
    switched_on: BTreeSet<Capability>,
}

impl Dice {
    pub(super) fn new(seed: u64, is_allowed: impl Fn(Capability) -> bool) -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(derive_seed(seed, "hunt"));
        let mut dice = Self { random, switched_on: BTreeSet::new() };
        let percent_on = dice.pick(&[20, 35, 50, 50, 75]);
        for &(_, capability) in Capability::ALL {
            let percent = match capability {
                // Without these two, most of the others have little to act on.
                Capability::Latency | Capability::Restart => 85,
                Capability::Messages => 65,
                _ => percent_on,
            };
            let has_a_place = capability != Capability::Nat || is_allowed(Capability::Access);
            if dice.chance(percent) && is_allowed(capability) && has_a_place {
                dice.switched_on.insert(capability);
            }
        }
        dice
    }

    pub(super) fn is_on(&self, capability: Capability) -> bool {
        self.switched_on.contains(&capability)
    }

    pub(super) fn chance(&mut self, percent: u64) -> bool {
        self.within(1..=100) <= percent
    }

    /// Whether to use `capability` here.
    pub(super) fn uses(&mut self, capability: Capability, percent: u64) -> bool {
        self.is_on(capability) && self.chance(percent)
    }

    pub(super) fn within(&mut self, range: RangeInclusive<u64>) -> u64 {
        self.random.random_range(range)
    }

    pub(super) fn index(&mut self, length: usize) -> usize {
        self.within(0..=length as u64 - 1) as usize
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.index(choices.len())].clone()
    }

    pub(super) fn pick_named<T: Named>(&mut self) -> Draft {
        Draft::named(self.pick(T::ALL).1)
    }

    /// Each choice comes with its weight.
    pub(super) fn weighted<T: Clone>(&mut self, choices: &[(u64, T)]) -> T {
        let mut point = self.within(1..=choices.iter().map(|(weight, _)| weight).sum());
        let mut holds_the_point = |weight: u64| {
            point = point.saturating_sub(weight);
            point == 0
        };
        let chosen = choices.iter().find(|(weight, _)| holds_the_point(*weight));
        chosen.expect("the point is within the total").1.clone()
    }

    /// One of `scales`, or anything down to half of it.
    pub(super) fn about(&mut self, scales: &[u64]) -> u64 {
        let scale = self.pick(scales);
        self.within(scale.div_ceil(2)..=scale)
    }
}

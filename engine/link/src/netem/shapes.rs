//! The distributions of netem, which are tables of 4,096 quantiles.

use std::f64::consts::SQRT_2;
use std::sync::LazyLock;

const QUANTILES: u64 = 4096;
/// The tables hold nothing further from zero.
const REACH: f64 = 4.0;

/// `Pareto` is narrower than [`Distribution::Pareto`](crate::Distribution), and has less of a tail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Uniform,
    Normal,
    Pareto,
    /// Each quantile is one part normal to three parts Pareto.
    ParetoNormal,
}

impl Shape {
    /// How many times the amount it can fall below zero, at most.
    pub(super) fn reach_below(self) -> u32 {
        match self {
            Self::Uniform | Self::Pareto => 1,
            Self::ParetoNormal => 2,
            Self::Normal => 4,
        }
    }

    /// The deviation that a 32-bit draw gives. As in the kernel, it comes from a remainder, which
    /// keeps little of any correlation between draws.
    pub(super) fn deviation_nanos(self, draw: u64, amount_nanos: u64) -> i64 {
        let index = draw % QUANTILES;
        let scaled = |quantile: f64| (quantile * amount_nanos as f64) as i64;
        match self {
            Self::Uniform => (draw % (2 * amount_nanos).max(1)) as i64 - amount_nanos as i64,
            Self::Normal => scaled(normal(index)),
            Self::Pareto => scaled(pareto(index)),
            Self::ParetoNormal => scaled((normal(index) + 3.0 * pareto(index)) / 4.0),
        }
    }
}

fn pareto(index: u64) -> f64 {
    let share_above = 1.0 - index as f64 / QUANTILES as f64;
    ((1.0 / libm::cbrt(share_above) - 1.5) * 4.0 / 3.0).min(REACH)
}

fn normal(index: u64) -> f64 {
    static TABLE: LazyLock<Vec<f64>> = LazyLock::new(|| {
        (0..QUANTILES).map(|index| normal_quantile(index as f64 / QUANTILES as f64)).collect()
    });
    TABLE[index as usize]
}

/// By bisection.
fn normal_quantile(share_below: f64) -> f64 {
    let (mut low, mut high) = (-REACH, REACH);
    for _ in 0..24 {
        let middle = (low + high) / 2.0;
        if libm::erfc(-middle / SQRT_2) / 2.0 < share_below {
            low = middle;
        } else {
            high = middle;
        }
    }
    low
}

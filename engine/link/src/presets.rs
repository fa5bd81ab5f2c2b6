//! Named kinds of connection. The figures are illustrative, not measurements.

use std::time::Duration;

use crate::{Conditions, Distribution};

#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub struct Preset {
    ping_ms: u64,
    jitter_micros: u64,
    distribution: Distribution,
    loss: f64,
    kbit_per_second: u64,
    queue_ms: u64,
}

const fn preset(
    ping_ms: u64,
    (jitter_micros, distribution): (u64, Distribution),
    loss: f64,
    (kbit_per_second, queue_ms): (u64, u64),
) -> Preset {
    Preset { ping_ms, jitter_micros, distribution, loss, kbit_per_second, queue_ms }
}

impl Preset {
    pub const NAMED: &'static [(&'static str, Self)] = &[
        ("lan", preset(1, (100, Distribution::Uniform), 0.0, (1_000_000, 10))),
        ("broadband", preset(30, (2_000, Distribution::Normal), 0.001, (20_000, 50))),
        ("wifi", preset(40, (8_000, Distribution::Pareto), 0.01, (20_000, 100))),
        ("lte", preset(70, (12_000, Distribution::Pareto), 0.005, (10_000, 200))),
        ("3g", preset(200, (30_000, Distribution::Pareto), 0.02, (750, 500))),
        ("starlink", preset(50, (8_000, Distribution::Normal), 0.01, (10_000, 100))),
        ("satellite", preset(600, (15_000, Distribution::Normal), 0.01, (3_000, 500))),
    ];

    /// Of each direction.
    pub fn conditions(self) -> Conditions {
        let mut conditions = Conditions {
            delay: Duration::from_millis(self.ping_ms) / 2,
            loss: self.loss,
            bits_per_second: Some(self.kbit_per_second * 1000),
            queue: Duration::from_millis(self.queue_ms),
            ..Conditions::default()
        };
        conditions.jitter.amount = Duration::from_micros(self.jitter_micros);
        conditions.jitter.distribution = self.distribution;
        conditions
    }
}

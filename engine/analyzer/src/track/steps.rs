//! How much longer each packet took than the one before, which is what jitter is fitted to.

use std::f64::consts::FRAC_1_SQRT_2;

use crate::stats::{Histogram, MILLI};

/// Fewer round trips or legs than this say little of their spread.
const LEAST_STEPS: u64 = 8;
/// Jitter this wide would break up a stream, so such uneven gaps are the sender's own.
const MAX_SPREAD_BY_PACE: f64 = 150.0 * MILLI as f64;

/// The differences between successive values.
#[derive(Clone, Default)]
struct Differences {
    last: Option<i64>,
    steps: Histogram,
}

impl Differences {
    fn add(&mut self, value: i64) {
        self.last.replace(value).into_iter().for_each(|last| self.steps.add(value - last));
    }

    fn get(&self) -> Option<&Histogram> {
        Some(&self.steps).filter(|steps| steps.count() >= LEAST_STEPS)
    }
}

/// In microseconds.
#[derive(Clone, Default)]
pub(super) struct Steps {
    /// By the sender's clock, or failing that by its usual pace.
    steps: Histogram,
    /// How often a packet that was late for the pace was followed by an early one, or the reverse.
    swings: u64,
    was_late: bool,
    legs: Differences,
    round_trips: Differences,
}

fn spread(steps: &Histogram) -> f64 {
    steps.quantile(0.97) - steps.quantile(0.03)
}

impl Steps {
    #[inline]
    pub(super) fn add(&mut self, step: i64, leg: Option<i64>) {
        self.steps.add(step);
        leg.into_iter().for_each(|leg| self.legs.add(leg));
    }

    pub(super) fn add_without_clock(&mut self, step: i64, leg: Option<i64>, told: Option<i64>) {
        self.add(step, leg);
        self.swings += u64::from(std::mem::replace(&mut self.was_late, step > 0) != (step > 0));
        // A round trip has the jitter of two directions.
        told.into_iter().for_each(|it| self.round_trips.add((it as f64 * FRAC_1_SQRT_2) as i64));
    }

    /// Each measure has the network's jitter and more, so the steadiest is nearest to it.
    pub(super) fn of_the_network(&self, has_clock: bool) -> Option<Histogram> {
        if has_clock {
            // A clock is far the best measure, unless it is coarse or read at odd moments.
            let legs = self.legs.get().filter(|legs| 4.0 * spread(legs) < spread(&self.steps));
            return Some(legs.unwrap_or(&self.steps).clone());
        }
        // Jitter makes up for a late packet with an early one, and a change of pace does not.
        let is_jitter = |steps: &&Histogram| {
            let is_drift = 8 * self.swings < steps.count() && spread(steps) > MILLI as f64;
            !is_drift && spread(steps) <= MAX_SPREAD_BY_PACE
        };
        let all = [self.legs.get(), self.round_trips.get(), Some(&self.steps).filter(is_jitter)];
        all.into_iter().flatten().min_by(|a, b| spread(a).total_cmp(&spread(b))).cloned()
    }
}

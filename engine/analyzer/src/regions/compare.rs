//! Confidence intervals over players, and Welch's test of each pair of regions with Holm's correction.

use lagstorm_scenario::{Named, named_enum};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::stats::rounded;

/// About how often any two of a set of identical regions are called different.
const FALSE_ALARMS: f64 = 0.01;
/// With fewer players, the test's assumptions are too far from true.
const LEAST_PLAYERS: usize = 5;
/// A difference under this, in any measure's unit, is rounding.
const LEAST_DIFFERENCE: f64 = 0.01;

named_enum! {
    /// What regions are compared by.
    Measure, "measure" {
        /// A player's median round trip, less any waiting for a tick.
        RoundTrip = "rtt_ms",
        /// Its mean jitter.
        Jitter = "jitter_ms",
        /// Its loss.
        Loss = "loss_percent",
    }
}

/// A mean over players.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean.
    pub mean: f64,
    /// Half the width of its 95% confidence interval. One player gives none.
    pub margin: Option<f64>,
}

/// One measure of two regions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The one with the lower mean.
    pub better: String,
    /// The other.
    pub worse: String,
    /// What is compared.
    pub measure: Measure,
    /// By how much.
    pub by: Estimate,
    /// The chance of so large a difference between identical regions, corrected for how many were tested.
    pub p_value: f64,
    /// Whether that is under 1%.
    pub is_significant: bool,
}

/// A mean, the square of its standard error, and its degrees of freedom.
#[derive(Clone, Copy)]
struct Sample {
    mean: f64,
    variance: f64,
    freedom: f64,
}

impl Sample {
    fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Self { mean, variance: squares / (count - 1.0) / count, freedom: count - 1.0 }
    }

    fn less(self, other: Self) -> Self {
        // Players who are all alike still differ by rounding.
        let [ours, theirs] = [self, other].map(|it| it.variance.max(1e-6));
        let freedom = (ours + theirs).powi(2)
            / (ours.powi(2) / self.freedom + theirs.powi(2) / other.freedom);
        Self { mean: self.mean - other.mean, variance: ours + theirs, freedom }
    }

    fn estimate(self) -> Estimate {
        Estimate {
            mean: rounded(self.mean, 3),
            margin: margin(self.variance, self.freedom).map(|it| rounded(it, 3)),
        }
    }

    fn p_value(self) -> f64 {
        let t = self.mean.abs() / self.variance.sqrt();
        StudentsT::new(0.0, 1.0, self.freedom).map_or(1.0, |student| 2.0 * student.sf(t))
    }
}

/// Half the width of a 95% interval.
pub(super) fn margin(variance: f64, freedom: f64) -> Option<f64> {
    Some(StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.975) * variance.sqrt())
}

impl Estimate {
    pub(super) fn of(values: &[f64]) -> Option<Self> {
        (!values.is_empty()).then(|| Sample::of(values).estimate())
    }
}

pub(super) fn differences(regions: &[(&str, [Vec<f64>; 3])]) -> Vec<Difference> {
    let mut all = Vec::new();
    for (index, &(_, measure)) in Measure::ALL.iter().enumerate() {
        let tested = regions.iter().filter(|(_, values)| values[index].len() >= LEAST_PLAYERS);
        let mut samples: Vec<(&str, Sample)> =
            tested.map(|(name, values)| (*name, Sample::of(&values[index]))).collect();
        samples.sort_by(|a, b| a.1.mean.total_cmp(&b.1.mean));
        for (place, &(better, low)) in samples.iter().enumerate() {
            all.extend(samples[place + 1..].iter().map(|&(worse, high)| {
                let (better, worse, by) = (better.to_owned(), worse.to_owned(), high.less(low));
                Difference {
                    better,
                    worse,
                    measure,
                    by: by.estimate(),
                    p_value: by.p_value(),
                    is_significant: false,
                }
            }));
        }
    }
    all.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
    let (count, mut highest) = (all.len(), 0.0_f64);
    for (rank, difference) in all.iter_mut().enumerate() {
        highest = highest.max(difference.p_value * (count - rank) as f64).min(1.0);
        difference.p_value = rounded(highest, 6);
        difference.is_significant =
            highest < FALSE_ALARMS && difference.by.mean >= LEAST_DIFFERENCE;
    }
    all
}

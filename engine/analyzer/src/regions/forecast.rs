//! Where a region's round trips are heading, by a trend that must first predict time that it has not seen.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::compare::margin;
use crate::stats::{Mean, rounded};

/// The time is cut into this many periods, and at least so many of them must have players.
const PERIODS: usize = 24;
const LEAST_PERIODS: usize = 8;
/// A shorter time says nothing of a trend.
const LEAST_SECONDS: f64 = 20.0;

/// A region's mean round trip, some time after it was last seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Forecast {
    /// How long after: a quarter of the time that it was seen for.
    pub ahead_s: f64,
    /// What it would be then.
    pub rtt_ms: f64,
    /// Half the width of a 95% interval for that.
    pub margin_ms: f64,
    /// The trend that gives it. If the test finds none, the forecast is the mean.
    pub ms_per_hour: Option<f64>,
    /// How far off a trend from the first three quarters was in the last, on average.
    pub held_out_error_ms: f64,
    /// How far off their mean was.
    pub flat_error_ms: f64,
}

/// By least squares.
struct Line {
    centre: (f64, f64),
    slope: f64,
    /// Of the times about their mean.
    squares: f64,
    count: f64,
}

impl Line {
    fn through(points: &[(f64, f64)]) -> Self {
        let count = points.len() as f64;
        let centre = points
            .iter()
            .fold((0.0, 0.0), |sum, point| (sum.0 + point.0 / count, sum.1 + point.1 / count));
        let squares: f64 = points.iter().map(|(x, _)| (x - centre.0).powi(2)).sum();
        let slope =
            points.iter().map(|(x, y)| (x - centre.0) * (y - centre.1)).sum::<f64>() / squares;
        Self { centre, slope, squares, count }
    }

    fn flat(&self) -> Self {
        Self { slope: 0.0, squares: f64::INFINITY, ..*self }
    }

    fn at(&self, x: f64) -> f64 {
        self.centre.1 + self.slope * (x - self.centre.0)
    }

    fn mean_error(&self, points: &[(f64, f64)]) -> f64 {
        Mean::of(points.iter().map(|&(x, y)| (y - self.at(x)).abs())).unwrap_or(0.0)
    }

    fn variance(&self, points: &[(f64, f64)]) -> f64 {
        points.iter().map(|&(x, y)| (y - self.at(x)).powi(2)).sum::<f64>() / (self.count - 2.0)
    }
}

impl Forecast {
    /// Takes each player's round trips over time.
    pub(super) fn of(players: &[&[(f64, f64)]]) -> Option<Self> {
        let times = || players.iter().copied().flatten().map(|(at, _)| *at);
        let (first, last) = (times().reduce(f64::min)?, times().reduce(f64::max)?);
        let span = Some(last - first).filter(|&span| span >= LEAST_SECONDS)?;
        let mut periods: BTreeMap<usize, [Mean; 2]> = BTreeMap::new();
        for points in players {
            let mut own: BTreeMap<usize, [Mean; 2]> = BTreeMap::new();
            for &(at, rtt) in *points {
                let [time, value] = own
                    .entry((((at - first) / span * PERIODS as f64) as usize).min(PERIODS - 1))
                    .or_default();
                time.add(at - first);
                value.add(rtt);
            }
            for (index, means) in own {
                periods
                    .entry(index)
                    .or_default()
                    .iter_mut()
                    .zip(means)
                    .for_each(|(all, own)| all.add(own.get().unwrap_or(0.0)));
            }
        }
        let points: Vec<(f64, f64)> =
            periods.values().filter_map(|[time, value]| time.get().zip(value.get())).collect();
        let (seen, held_out) =
            (points.len() >= LEAST_PERIODS).then(|| points.split_at(points.len() * 3 / 4))?;
        let (early, whole) = (Line::through(seen), Line::through(&points));
        let (held_out_error, flat_error) =
            (early.mean_error(held_out), early.flat().mean_error(held_out));
        let is_clear =
            early.slope.abs() > margin(early.variance(seen) / early.squares, early.count - 2.0)?;
        let has_trend = is_clear && held_out_error < 0.8 * flat_error;
        let (line, then) = (if has_trend { whole } else { whole.flat() }, span * 1.25);
        let variance = line.variance(&points)
            * (1.0 + 1.0 / line.count + (then - line.centre.0).powi(2) / line.squares);
        Some(Self {
            ahead_s: rounded(span / 4.0, 1),
            rtt_ms: rounded(line.at(then).max(0.0), 3),
            margin_ms: rounded(margin(variance, line.count - 2.0)?, 3),
            ms_per_hour: has_trend.then(|| rounded(line.slope * 3600.0, 3)),
            held_out_error_ms: rounded(held_out_error, 3),
            flat_error_ms: rounded(flat_error, 3),
        })
    }
}

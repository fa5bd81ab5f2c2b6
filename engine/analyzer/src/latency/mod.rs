//! Latency: round trips, jitter, and spikes with their causes.

mod causes;
mod detector;
mod episode;
mod legs;
mod transit;

pub(crate) use causes::explain;
pub(crate) use detector::{Arrival, Detector};
pub(crate) use episode::{Incident, Shape};
use lagstorm_scenario::named_enum;
pub(crate) use legs::Legs;
use serde::{Deserialize, Serialize};
pub(crate) use transit::Transit;

use crate::stats::{Histogram, millis};

named_enum! {
    /// The probable cause of a [`Spike`].
    Cause, "cause" {
        /// More was sent than the path could take, and a queue grew.
        QueueBuildUp = "queue_build_up",
        /// Several packets in a row were lost.
        LossBurst = "loss_burst",
        /// The delay stepped to another level, and stayed there.
        RouteChange = "route_change",
        /// It is one of several like it, at a steady period.
        PeriodicInterference = "periodic_interference",
        /// The sender sent nothing.
        SenderStall = "sender_stall",
        /// The evidence points to none of these.
        Unknown = "unknown",
    }
}

/// A time when what a receiver knew was much older than usual, or when the delay changed for good.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spike {
    /// When it began, from the start of the capture.
    pub at_s: f64,
    /// How long it lasted.
    pub duration_ms: f64,
    /// The most delay or silence beyond the usual. It is below zero for a shorter route.
    pub extra_ms: f64,
    /// The packets lost in it.
    pub lost: u64,
    /// Its probable cause.
    pub cause: Cause,
    /// What points to that, in words.
    pub evidence: String,
}

/// A flow's round trips.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RoundTrips {
    /// How many were timed.
    pub samples: u64,
    /// The shortest.
    pub min_ms: f64,
    /// The mean.
    pub mean_ms: f64,
    /// The median.
    pub p50_ms: f64,
    /// The 95th percentile.
    pub p95_ms: f64,
    /// The 99th.
    pub p99_ms: f64,
    /// The longest.
    pub max_ms: f64,
    /// Only one end answers, so these are from where the capture was taken to that end and back.
    pub is_partial: bool,
    /// About how much of each is an end's waiting for its next tick, rather than the network.
    pub waiting_ms: f64,
}

impl RoundTrips {
    pub(crate) fn of(times: &Histogram, is_partial: bool, waiting_micros: f64) -> Option<Self> {
        let [min_ms, p50_ms, p95_ms, p99_ms, max_ms] =
            [0.0, 0.5, 0.95, 0.99, 1.0].map(|share| millis(times.quantile(share)));
        let (samples, mean_ms, waiting_ms) =
            (times.count(), millis(times.mean()), millis(waiting_micros).min(p50_ms));
        (samples > 0).then_some(Self {
            samples,
            min_ms,
            mean_ms,
            p50_ms,
            p95_ms,
            p99_ms,
            max_ms,
            is_partial,
            waiting_ms,
        })
    }
}

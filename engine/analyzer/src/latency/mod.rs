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
    /// The least and the most of the median that can be the network's, where acks wait for a timer so
    /// slow that `waiting_ms` is only a rough guess, as with KCP's default of 100 ms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network_ms: Option<[f64; 2]>,
}

impl RoundTrips {
    /// The waits are in microseconds: the likely one, and the longest for a flush.
    pub(crate) fn of(
        times: &Histogram,
        is_partial: bool,
        [waiting, for_a_flush]: [f64; 2],
    ) -> Option<Self> {
        let [min_ms, p50_ms, p95_ms, p99_ms, max_ms] =
            [0.0, 0.5, 0.95, 0.99, 1.0].map(|share| millis(times.quantile(share)));
        let (samples, mean_ms, waiting_ms) =
            (times.count(), millis(times.mean()), millis(waiting).min(p50_ms));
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
            network_ms: (for_a_flush > 0.0)
                .then(|| [(p50_ms - millis(for_a_flush)).max(0.0).floor(), p50_ms.ceil()]),
        })
    }
}

//! Loss: what never came, in what pattern, and what the game did about it.

mod holes;
mod runs;
mod sequence;
mod strays;
mod updates;

use lagstorm_scenario::named_enum;
pub(crate) use runs::Runs;
pub(crate) use sequence::{Place, Sequence, Sighting};
use serde::{Deserialize, Serialize};
pub(crate) use updates::Updates;

named_enum! {
    /// How losses fall.
    LossPattern, "loss pattern" {
        /// There are too few to tell.
        Rare = "rare",
        /// Each by itself.
        Random = "random",
        /// In runs, more than chance would have it, or mostly in spikes.
        Bursty = "bursty",
        /// At a steady period.
        Periodic = "periodic",
    }
}

/// How a stream's packets were lost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Loss {
    /// The share of those sent, from 0 to 1.
    pub rate: f64,
    /// Runs of lost packets, lone ones included.
    pub bursts: u64,
    /// The packets in one, on average.
    pub mean_burst: f64,
    /// And at most.
    pub longest_burst: u64,
    /// How they fall.
    pub pattern: LossPattern,
    /// In packets, if they are periodic.
    pub period: Option<f64>,
    /// The share of updates that would be lost if each went in 1, 2, 3 and so on up to 8 packets in a row.
    pub left_by_copies: Vec<f64>,
    /// The fewest such copies that would get 99.9% through, unless that is over 64.
    pub copies_needed: Option<u32>,
}

/// What became of a stream's numbered inputs or reliable messages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recovery {
    /// How many the sender had.
    pub updates: u64,
    /// How often each was seen, on average.
    pub copies: f64,
    /// Those that were first seen in a later packet, which repeated them.
    pub by_redundancy: u64,
    /// Those that were missing until they were sent again.
    pub by_resending: u64,
    /// How long those were missing, on average.
    pub mean_resend_ms: Option<f64>,
    /// Those that never came.
    pub never_came: u64,
}

/// The waits between packets that had something new for the receiver.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gaps {
    /// The median.
    pub p50_ms: f64,
    /// The 99th percentile.
    pub p99_ms: f64,
    /// The longest.
    pub max_ms: f64,
    /// How many were over 100 ms.
    pub over_100_ms: u64,
}

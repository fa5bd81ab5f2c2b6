//! The other libraries that Lagstorm is measured beside. Only this crate depends on them.

pub mod arena;
pub mod fortress;
pub mod fortress_node;
pub mod ggrs;
pub mod rivalry;
pub mod scenarios;
pub mod turmoil;

use lagstorm_bench::Work;
use serde::{Deserialize, Serialize};

/// The engines, in the order of every list of their figures.
pub const ENGINES: [&str; 3] = ["ggrs 0.13", "fortress-rollback 0.13", "Lagstorm"];

/// The others compare checksums on one frame in this many. Lagstorm compares every frame.
const DESYNC_INTERVAL: u32 = 60;

/// Engines can start a frame or two apart, so their counts may differ by this share.
const TOLERANCE: f64 = 0.002;

/// Whether the engines rolled back as often as each other, and as far.
pub fn is_equal_work(works: &[Work]) -> bool {
    let is_near = |a: f64, b: f64| (a - b).abs() <= TOLERANCE * b;
    works
        .iter()
        .all(|it| is_near(it.rollbacks, works[0].rollbacks) && is_near(it.steps, works[0].steps))
}

/// What the `heap` program counts.
#[derive(Serialize, Deserialize)]
pub struct Heap {
    /// Each engine's, per peer and frame with two players.
    pub allocations: [f64; 3],
    /// The most that a run of the harness has on the heap at once.
    pub peak_bytes_in_1_hour: u64,
    /// The same, in a match ten times as long.
    pub peak_bytes_in_10_hours: u64,
}

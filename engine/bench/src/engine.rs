//! What Lagstorm's own part of a frame costs.

use serde::Serialize;

use crate::timing::{best_times, nanos_each};
use crate::workload::{FRAMES_PER_ROUND as FRAMES, PLAYER_COUNTS, SYNC_TEST_DISTANCE};
use crate::{Lagstorm, Mesh, sync_test};

/// The workload's figures for one size of mesh.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct EngineCost {
    /// How many peers, each with one player.
    pub players: usize,
    /// The best round's time.
    pub ns_per_peer_frame: f64,
    /// What a peer sends to all the others, with IP and UDP headers.
    pub wire_bytes_per_peer_frame: f64,
    /// How often a peer loads a state.
    pub rollbacks_per_peer_frame: f64,
}

/// The workload's figure for a sync test of two players.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SyncTestCost {
    /// How far it rolls back on each frame.
    pub distance: u32,
    /// The best round's time.
    pub ns_per_frame: f64,
}

/// Plays the workload with each size of mesh, and as a sync test.
pub fn measure_engine() -> ([EngineCost; PLAYER_COUNTS.len()], SyncTestCost) {
    let [mut small, mut large] = PLAYER_COUNTS.map(Mesh::<Lagstorm>::start);
    let (works, mut test) = ([small.play(FRAMES), large.play(FRAMES)], sync_test());
    let [best @ .., of_test] =
        best_times([&mut || _ = small.play(FRAMES), &mut || _ = large.play(FRAMES), &mut || {
            _ = test(FRAMES)
        }]);
    let meshes = std::array::from_fn(|at| EngineCost {
        players: PLAYER_COUNTS[at],
        ns_per_peer_frame: nanos_each(best[at], FRAMES * PLAYER_COUNTS[at] as u64),
        wire_bytes_per_peer_frame: works[at].wire_bytes,
        rollbacks_per_peer_frame: works[at].rollbacks,
    });
    (
        meshes,
        SyncTestCost { distance: SYNC_TEST_DISTANCE, ns_per_frame: nanos_each(of_test, FRAMES) },
    )
}

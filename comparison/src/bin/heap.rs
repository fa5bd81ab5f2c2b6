//! Counts allocations and peak memory for the table, and prints them as JSON. It is a program of its
//! own because a counting allocator would slow the libraries that allocate.

use std::time::Duration;

use allocation_counter::measure;
use lagstorm_bench::workload::FRAMES_PER_ROUND;
use lagstorm_bench::{Lagstorm, Mesh, Netcode};
use lagstorm_comparison::fortress::Fortress;
use lagstorm_comparison::ggrs::Ggrs;
use lagstorm_comparison::{Heap, scenarios};

fn allocations<N: Netcode>() -> f64 {
    let mut mesh = Mesh::<N>::start(2);
    measure(|| _ = mesh.play(FRAMES_PER_ROUND)).count_total as f64 / (2 * FRAMES_PER_ROUND) as f64
}

fn peak_bytes(hours: u64) -> u64 {
    let catalog = lagstorm::reference_games();
    let scenario = scenarios::resized(&catalog, 2, Duration::from_secs(hours * 3600));
    measure(|| _ = scenarios::run(&catalog, &scenario)).bytes_max
}

fn main() -> serde_json::Result<()> {
    let heap = Heap {
        allocations: [allocations::<Ggrs>(), allocations::<Fortress>(), allocations::<Lagstorm>()],
        peak_bytes_in_1_hour: peak_bytes(1),
        peak_bytes_in_10_hours: peak_bytes(10),
    };
    serde_json::to_writer(std::io::stdout(), &heap)
}

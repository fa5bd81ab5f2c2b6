//! The three engines on one workload.

use std::time::Duration;

use lagstorm_bench::timing::{best_times, nanos_each, time};
use lagstorm_bench::workload::{FRAMES_PER_ROUND as FRAMES, PLAYER_COUNTS, SYNC_TEST_DISTANCE};
use lagstorm_bench::{Lagstorm, Mesh, sync_test};
use lagstorm_comparison::fortress::{self, Fortress};
use lagstorm_comparison::ggrs::{self, Ggrs};
use lagstorm_comparison::{ENGINES, Heap, is_equal_work};

use crate::table::Bound::{AtLeast, AtMost};
use crate::table::{Score, Table};

/// Five seconds: a whole number of each engine's periodic reports.
const PACED_FRAMES: u32 = 300;
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

type Meshes = (Mesh<Ggrs>, Mesh<Fortress>, Mesh<Lagstorm>);

fn start(players: usize) -> Meshes {
    (Mesh::start(players), Mesh::start(players), Mesh::start(players))
}

pub(crate) fn table(heap: &Heap) -> Table {
    let mut table = Table::new("Per peer and frame", &ENGINES);
    for players in PLAYER_COUNTS {
        add_mesh(&mut table, players);
    }
    let allocations = Score::new(heap.allocations[2], "").required(AtMost(0.0));
    table.add("Allocations, 2 players", heap.allocations.map(|it| format!("{it:.1}")), allocations);

    let bytes @ [ggrs, fortress, ours] = paced_wire_bytes();
    let share =
        Score::new(ours / ggrs.min(fortress), "x").required(AtMost(0.5)).aim(AtMost(1.0 / 3.0));
    table.add("Wire bytes, 2 players", bytes.map(|it| format!("{it:.1}")), share);
    add_sync_test(&mut table);
    table
}

fn add_times(table: &mut Table, name: &str, nanos: [f64; 3], [required, aim]: [f64; 2]) {
    let speed = Score::new(nanos[0].min(nanos[1]) / nanos[2], "x");
    let speed = speed.required(AtLeast(required)).aim(AtLeast(aim));
    table.add(name, nanos.map(|it| format!("{it:.0} ns")), speed);
}

fn add_mesh(table: &mut Table, players: usize) {
    let (mut ggrs, mut fortress, mut ours) = start(players);
    let works = [ggrs.play(FRAMES), fortress.play(FRAMES), ours.play(FRAMES)];
    assert!(is_equal_work(&works), "the engines did different work: {works:?}");
    let best =
        best_times([&mut || _ = ggrs.play(FRAMES), &mut || _ = fortress.play(FRAMES), &mut || {
            _ = ours.play(FRAMES)
        }]);
    let nanos = best.map(|best| nanos_each(best, FRAMES * players as u64));
    add_times(table, &format!("Time, {players} players"), nanos, [5.0, 10.0]);
    let rollbacks = works.map(|work| format!("{:.4}", work.rollbacks));
    let ratio = Score::new(works[2].rollbacks / works[0].rollbacks, "x");
    table.add(&format!("Rollbacks, {players} players"), rollbacks, ratio);
}

/// The others send reports by the wall clock, so their traffic is true only at 60 frames a second.
#[expect(clippy::disallowed_methods, reason = "the point is to let real time pass")]
fn paced_wire_bytes() -> [f64; 3] {
    let (mut ggrs, mut fortress, mut ours) = start(2);
    let (mut means, mut elapsed) = ([0.0; 3], Duration::ZERO);
    for frame in 1..=PACED_FRAMES {
        let rest = (FRAME * frame).saturating_sub(elapsed);
        elapsed += time(|| {
            std::thread::sleep(rest);
            for (mean, work) in means.iter_mut().zip([ggrs.play(1), fortress.play(1), ours.play(1)])
            {
                *mean += work.wire_bytes / f64::from(PACED_FRAMES);
            }
        });
    }
    means
}

fn add_sync_test(table: &mut Table) {
    let (mut ggrs, mut fortress, mut ours) =
        (ggrs::sync_test(), fortress::sync_test(), sync_test());
    let best = best_times([&mut || _ = ggrs(FRAMES), &mut || _ = fortress(FRAMES), &mut || {
        _ = ours(FRAMES)
    }]);
    let name = format!("Sync test, distance {SYNC_TEST_DISTANCE}");
    add_times(table, &name, best.map(|best| nanos_each(best, FRAMES)), [2.0, 4.0]);
}

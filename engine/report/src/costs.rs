//! What `lagstorm bench` measured.

use std::time::Duration;

use anstyle::Style;
use lagstorm_bench::{EngineCost, GameCost, SyncTestCost};
use lagstorm_chaos::Benchmark;
use lagstorm_rollback::MAX_PREDICTION;
use lagstorm_scenario::Named;

use crate::style::{BAD, FAINT, STRONG, counted, printable};
use crate::table::{self, Cell};

/// The default prediction window.
const SHOWN_DEPTH: u32 = 8;

/// A time with three significant digits, or in whole nanoseconds.
pub fn short_time(nanos: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    // So that nothing is rounded up to 1000 of a unit.
    let Some((size, unit)) = units.into_iter().find(|(size, _)| nanos >= size * 0.9995) else {
        return format!("{nanos:.0} ns");
    };
    let value = nanos / size;
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {unit}")
}

fn plain<const N: usize>(cells: [String; N]) -> [Cell; N] {
    cells.map(|text| (Style::new(), text))
}

/// The engine's figures on its own workload.
pub fn engine_costs(meshes: &[EngineCost], sync_test: SyncTestCost) -> String {
    let heading = ["Engine, per peer and frame", "time", "wire bytes", "rollbacks"];
    let mut rows = vec![heading.map(|text| (STRONG, text.to_owned()))];
    rows.extend(meshes.iter().map(|mesh| {
        plain([
            format!("  {}", counted(mesh.players, "player")),
            short_time(mesh.ns_per_peer_frame),
            format!("{:.1}", mesh.wire_bytes_per_peer_frame),
            format!("{:.3}", mesh.rollbacks_per_peer_frame),
        ])
    }));
    let name = format!("  sync test, distance {}", sync_test.distance);
    rows.push(plain([name, short_time(sync_test.ns_per_frame), String::new(), String::new()]));
    table::render(&rows, 1..4) + "\n"
}

/// A game's costs, and how deep a rollback they allow within `budget`.
pub fn game_costs(benchmark: &Benchmark, cost: &GameCost, budget: Duration) -> String {
    let (game, players) = (printable(&benchmark.game), counted(benchmark.players, "player"));
    let (bytes, frames) = (counted(cost.state_bytes, "byte"), counted(cost.frames, "frame"));
    let rows = [
        ("step".to_owned(), cost.step_ns),
        ("save".to_owned(), cost.save_ns),
        ("load".to_owned(), cost.load_ns),
        (format!("checksum ({})", benchmark.checksum.name()), cost.checksum_ns),
        (format!("rollback of {SHOWN_DEPTH} frames"), cost.rollback_ns(SHOWN_DEPTH)),
    ];
    let rows = rows.map(|(what, nanos)| plain([format!("  {what}"), short_time(nanos)]));
    let shown_budget = short_time(budget.as_nanos() as f64);
    let verdict = match cost.deepest_rollback(budget) {
        0 => format!("{BAD}No rollback fits in {shown_budget}.{BAD:#}"),
        MAX_PREDICTION => format!(
            "Even the deepest rollback, of {MAX_PREDICTION} frames, fits in {shown_budget}."
        ),
        depth => format!(
            "The deepest rollback that fits in {shown_budget} is {}.",
            counted(depth as usize, "frame")
        ),
    };
    format!(
        "{STRONG}{game}, {players}{STRONG:#} {FAINT}(up to {bytes} of state; mean of {frames}){FAINT:#}\n{}\n{verdict}\n",
        table::render(&rows, 1..2),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_have_three_digits_in_the_unit_that_suits() {
        let times = [0.2, 999.4, 999.6, 9_996.0, 16_666_666.0, 123_456_789.0, 2.5e12];
        let shown = ["0 ns", "999 ns", "1.00 µs", "10.0 µs", "16.7 ms", "123 ms", "2500 s"];
        assert_eq!(times.map(short_time), shown);
    }
}

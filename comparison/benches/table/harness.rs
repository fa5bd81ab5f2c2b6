//! The harness beside a bare `turmoil::Sim`, and how it scales.

use std::num::NonZeroUsize;
use std::time::Duration;

use lagstorm_bench::timing::{best_times, nanos_each, time};
use lagstorm_chaos::{Catalog, Shard, run_campaign};
use lagstorm_comparison::turmoil::exchange_datagrams;
use lagstorm_comparison::{Heap, scenarios};
use lagstorm_scenario::Mode;

use crate::table::Bound::{AtLeast, AtMost};
use crate::table::{Score, Table};

/// A large match takes seconds.
const LARGE_ROUNDS: usize = 3;

pub(crate) fn table(heap: &Heap) -> Table {
    let catalog = lagstorm::reference_games();
    let mut table = Table::new("The harness", &["Baseline", "Measured"]);
    add_speed(&mut table, &catalog);
    add_jobs(&mut table, &catalog);
    add_sizes(&mut table, &catalog, Mode::Rollback, [4, 64], 1.3);
    add_sizes(&mut table, &catalog, Mode::Authority, [10, 1000], 2.0);
    let peaks = [heap.peak_bytes_in_1_hour, heap.peak_bytes_in_10_hours];
    let growth = Score::new(peaks[1] as f64 / peaks[0] as f64, "x").required(AtMost(1.1));
    table.add("Peak heap: 1 hour, 10 hours", peaks.map(|it| format!("{} KiB", it / 1024)), growth);
    table
}

fn times_real_time(simulated: Duration, taken: Duration) -> String {
    format!("{:.0}x real time", simulated.div_duration_f64(taken))
}

fn add_speed(table: &mut Table, catalog: &Catalog) {
    let scenario = scenarios::bad_connection(catalog);
    let best @ [turmoil, ours] = best_times([
        &mut || _ = exchange_datagrams(scenario.duration).expect("nothing goes wrong in it"),
        &mut || _ = scenarios::run(catalog, &scenario),
    ]);
    let speed =
        Score::new(turmoil.div_duration_f64(ours), "x").required(AtLeast(10.0)).aim(AtLeast(25.0));
    let figures = best.map(|taken| times_real_time(scenario.duration, taken));
    table.add("Speed: turmoil::Sim, bad-connection", figures, speed);
}

fn add_jobs(table: &mut Table, catalog: &Catalog) {
    let scenarios = [scenarios::bad_connection(catalog)];
    let run_on = |jobs: usize| {
        let jobs = NonZeroUsize::new(jobs).expect("it is 1 or 2");
        let verdicts = run_campaign(
            catalog,
            &scenarios,
            Shard::WHOLE,
            jobs,
            |_| {},
            |_, run| Ok(run.report.passed),
        );
        assert!(!verdicts.expect("threads can be started").contains(&false));
    };
    let best @ [one, two] = best_times([&mut || run_on(1), &mut || run_on(2)]);
    let simulated = scenarios[0].duration * scenarios[0].seeds as u32;
    let gain = Score::new(one.div_duration_f64(two), "x").required(AtLeast(1.8));
    table.add("Jobs: 1, 2", best.map(|taken| times_real_time(simulated, taken)), gain);
}

/// What a packet costs in a large match, against in a small one.
fn add_sizes(table: &mut Table, catalog: &Catalog, mode: Mode, sizes: [usize; 2], most: f64) {
    let matches = sizes.map(|peers| scenarios::crowded(catalog, mode, peers));
    let mut nanos = [f64::MAX; 2];
    for (size, scenario) in matches.iter().enumerate().cycle().take(2 * LARGE_ROUNDS) {
        let mut links = Vec::new();
        let taken = time(|| links = scenarios::run(catalog, scenario).links);
        nanos[size] = nanos[size].min(nanos_each(taken, links.iter().map(|it| it.packets).sum()));
    }
    let growth = Score::new(nanos[1] / nanos[0], "x").required(AtMost(most));
    let peers = if mode == Mode::Authority { "clients" } else { "peers" };
    let row = format!("Per packet: {} {peers}, {}", sizes[0], sizes[1]);
    table.add(&row, nanos.map(|it| format!("{it:.0} ns")), growth);
}

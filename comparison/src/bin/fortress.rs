//! With no arguments, prints fortress-rollback's stalls and bandwidth beside Lagstorm's. With any,
//! it is the whole `lagstorm` command line, for the brawler over fortress-rollback.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use lagstorm_comparison::rivalry::{self, Figures};
use lagstorm_scenario::Scenario;

const SEEDS: u64 = 5;

/// Relative to this crate.
const SCENARIOS: [&str; 12] = [
    "../scenarios/rollback/bad-connection.yaml",
    "../scenarios/rollback/clock-drift.yaml",
    "../scenarios/rollback/first-input-mispredicted.yaml",
    "../scenarios/rollback/four-peers-no-stall.yaml",
    "../scenarios/rollback/slow-handshake.yaml",
    "../scenarios/rollback/spike-fills-window.yaml",
    "../scenarios/rollback/stalled-mesh-wakes.yaml",
    "../scenarios/rollback/three-peers-heavy-loss.yaml",
    "../scenarios/links/mixed-lobby.yaml",
    "../scenarios/links/narrow-pipe.yaml",
    "scenarios/eight-peers.yaml",
    "scenarios/flipped-bits.yaml",
];

/// How many runs failed a check, and which checks they failed first.
fn failures(figures: &Figures) -> String {
    let firsts = figures.runs.iter().filter_map(|run| run.violations.first());
    let kinds: BTreeSet<String> = firsts.clone().map(|it| format!(" `{}`", it.kind)).collect();
    format!("{}{}", firsts.count(), String::from_iter(kinds))
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let catalogs = [rivalry::lagstorm(), rivalry::fortress()];
    if std::env::args_os().len() > 1 {
        return Ok(lagstorm::main(&catalogs[1]));
    }
    println!("Lagstorm / fortress-rollback, over {SEEDS} seeds\n");
    println!("| Scenario | Stalled ticks, % | Frames | kbit/s on a link | Failed runs |");
    println!("|---|---|---|---|---|");
    for name in SCENARIOS {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        let yaml = std::fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let scenario = Scenario::parse(&path, &yaml, catalogs[0].games())?;
        let both = catalogs.each_ref().map(|catalog| Figures::of(catalog, &scenario, SEEDS));
        let cell = |show: fn(&Figures) -> String| both.each_ref().map(show).join(" / ");
        let cells = [
            cell(|it| format!("{:.1}", it.stalled_percent)),
            cell(|it| format!("{:.0}", it.frames)),
            cell(|it| format!("{:.0}", it.kilobits_per_second)),
            cell(failures),
        ];
        println!("| `{}` | {} |", scenario.name, cells.join(" | "));
    }
    Ok(ExitCode::SUCCESS)
}

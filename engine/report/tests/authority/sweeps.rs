//! What a sweep finds, when each run's figures follow from its settings by a simple rule.

use std::num::NonZeroUsize;

use lagstorm_chaos::RunReport;
use lagstorm_chaos::sweep::{AuthorityLimits, Axis, Held, Limits, Sweep, SweepReport};
use lagstorm_report::{sweep_csv, sweep_markdown, sweep_page, sweep_results};
use lagstorm_scenario::{GameInfo, Scenario, Template};
use lagstorm_snapshots::assert_snapshot;
use serde_json::{Value, json};

use crate::made_up::{TICKS, served};
use crate::{plain, written};

/// A client is corrected as often as it loses a packet, and underruns unless its delay spans two
/// snapshots. If it loses all, it never plays.
fn play(scenario: &Scenario, seed: u64) -> RunReport {
    let (mut run, loss) = (served(&scenario.name, seed, 2), scenario.conditions(2, 1).loss);
    let session = scenario.peers[1].session;
    let is_enough =
        session.interpolation_delay.as_millis() * u128::from(session.snapshot_rate) >= 2000;
    let client = run.peers[1].client.as_mut().unwrap();
    client.corrected_ticks = (loss * TICKS as f64) as u64;
    client.underrun_ticks = if is_enough { 100 } else { 101 };
    if loss == 1.0 {
        (run.peers[1].ticks, run.peers[1].client) = (0, Some(Default::default()));
    }
    run
}

fn sweep(axes: &[(&str, &[&str])], held: Held) -> SweepReport {
    let axes: Vec<Axis> = (axes.iter())
        .map(|(key, values)| serde_json::from_value(json!({"key": key, "values": values})).unwrap())
        .collect();
    let lists: Vec<_> = axes.iter().map(|axis| (&*axis.key, &*axis.values)).collect();
    let mut template = Template::parse("base".as_ref(), b"mode: authority", &[]).unwrap();
    let scenarios = template.varied("--vary", &lists, &[GameInfo::new("a").with_authority()]);
    let values = axes[0]
        .values
        .iter()
        .flat_map(|down| axes[1].values.iter().map(|across| vec![down.clone(), across.clone()]));
    let cells: Vec<_> = values.zip(scenarios.unwrap()).collect();
    let limits = Limits::Authority(AuthorityLimits { max_corrected: 0.05, max_underrun: 0.1 });
    let cells = Sweep { play: &play, limits, held }.run(&cells, NonZeroUsize::MIN, || {}).unwrap();
    SweepReport::new("base", limits, axes, cells)
}

fn advised(report: &SweepReport) -> Value {
    report.cells.iter().map(|cell| json!(cell.advice)["interpolation_delay_ms"].clone()).collect()
}

#[test]
fn the_advice_is_the_shortest_delay_that_is_playable() {
    let report =
        sweep(&[("snapshot_rate", &["3", "4", "30"]), ("loss", &["5%", "6%"])], Held::default());
    assert_eq!(advised(&report), json!([null, null, 500.0, null, 75.0, null]));
    let csv = written(|out| sweep_csv(&report, out));
    let views = [plain(&sweep_results(&report)), sweep_markdown(&report), csv];
    assert_snapshot("sweep-of-authority", &views.join("\n"));
    let page = sweep_page(&report, &[]);
    assert!(page.contains("Playable in 1 of 6") && page.contains("<td>75 ms</td>"));
}

#[test]
fn a_delay_that_is_varied_is_held_and_a_client_must_get_in() {
    let held = Held { delay: true, ..Held::default() };
    let report =
        sweep(&[("interpolation_delay", &["90ms", "130ms"]), ("loss", &["0%", "100%"])], held);
    assert_eq!(advised(&report), json!([null, null, 130.0, null]));
    assert_eq!(report.cells[3].outcome.reason.as_deref(), Some("p2 never got into the game"));
}

#[test]
fn a_stored_sweep_reads_back_and_is_whole_only_in_its_own_mode() {
    let report =
        sweep(&[("max_rewind", &["0", "1s"]), ("bandwidth_budget", &["8kbit"])], Held::default());
    let read = |stored: &Value| serde_json::from_value::<SweepReport>(stored.clone()).unwrap();
    let mut stored = json!(report);
    assert!(read(&stored) == report && report.is_whole());
    stored["cells"][0]["advice"] = json!({"input_delay": 1, "max_prediction": 8, "stall": 0.0});
    assert!(!read(&stored).is_whole());
}

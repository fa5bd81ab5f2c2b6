//! What a command's runs gave.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use anstyle::Style;
use lagstorm_chaos::{Outcome, PeerReport, RunReport};
use lagstorm_scenario::{Named, Role, Situation};

use crate::style::{BAD, FAINT, GOOD, STRONG, shortened};
use crate::table::{self, Cell};
use crate::{counted, printable};

const MAX_NAME_WIDTH: usize = 34;
const MAX_DETAILED_FAILURES: usize = 3;
const MAX_SHOWN_VIOLATIONS: usize = 5;
const MAX_SHOWN_STORIES: usize = 8;
const MAX_STORY_STEPS: usize = 6;

/// One row for each scenario's runs. Each figure is the worst of any peer or link in any of them.
pub fn results_table<'a>(scenarios: impl Iterator<Item = &'a [RunReport]>) -> String {
    let headings =
        ["", "scenario", "passed", "frames", "rollbacks", "deepest", "stalled", "kbit/s", "notes"];
    let mut rows = vec![headings.map(|heading| (FAINT, heading.to_owned()))];
    rows.extend(scenarios.map(row));
    table::render(&rows, 2..8)
}

fn row(runs: &[RunReport]) -> [Cell; 9] {
    let plain = |text: String| (Style::new(), text);
    let peers = || runs.iter().flat_map(|run| &run.peers);
    let most = |figure: fn(&PeerReport) -> u64| peers().map(figure).max().unwrap_or(0).to_string();
    let passed = runs.iter().filter(|run| run.passed).count();
    let bits = runs.iter().flat_map(|run| &run.links).map(|link| link.bits_per_second).max();
    [
        if passed == runs.len() { (GOOD, "ok".to_owned()) } else { (BAD, "FAIL".to_owned()) },
        plain(shortened(runs.first().map_or("", |run| &run.scenario), MAX_NAME_WIDTH)),
        plain(format!("{passed}/{}", runs.len())),
        plain(runs.iter().map(fewest_frames).min().unwrap_or(0).to_string()),
        plain(most(|peer| peer.rollbacks)),
        plain(most(|peer| peer.max_rollback)),
        plain(format!("{:.1}%", peers().map(PeerReport::stall_share).fold(0.0, f64::max) * 100.0)),
        plain(format!("{:.1}", bits.unwrap_or(0) as f64 / 1000.0)),
        plain(notes(runs)),
    ]
}

/// Those who crashed or left count only if all did.
fn fewest_frames(run: &RunReport) -> u64 {
    let least = run.peers.iter().map(|peer| (has_gone(peer), peer.confirmed_frame)).min();
    least.map_or(0, |(_, frame)| frame)
}

fn has_gone(peer: &PeerReport) -> bool {
    matches!(peer.outcome, Outcome::Crashed | Outcome::Left)
}

/// What a run can pass with, but that the figures would hide.
fn notes(runs: &[RunReport]) -> String {
    let peers = || runs.iter().flat_map(|run| &run.peers);
    let reached = |situation| runs.iter().any(|run| run.has_reached(situation));
    let never_started = runs.iter().any(|run| run.peers.iter().all(|peer| peer.ticks == 0));
    let notes = [
        ("never started", never_started),
        ("left waiting", !never_started && peers().any(|peer| peer.outcome == Outcome::Waiting)),
        ("nobody left", runs.iter().any(|run| run.peers.iter().all(has_gone))),
        ("host", peers().any(|peer| peer.role == Role::Host)),
        ("spectator", peers().any(|peer| peer.role == Role::Spectator)),
        ("drop", reached(Situation::Drop)),
        ("split", reached(Situation::Split)),
        ("restart", !reached(Situation::Rejoined) && peers().any(|peer| peer.restarts > 0)),
        ("join", reached(Situation::Joined)),
        ("rejoin", reached(Situation::Rejoined)),
        ("desync", runs.iter().any(|run| !run.desyncs.is_empty())),
        ("resync", reached(Situation::Resynced)),
    ];
    notes.iter().filter(|(_, is_so)| *is_so).map(|(note, _)| *note).collect::<Vec<_>>().join(", ")
}

/// A paragraph for each of one scenario's first failed runs, and then a line for each of the rest.
/// Dumps are under `out`, and `command` gives what repeats a seed.
pub fn failures(runs: &[RunReport], out: &Path, command: impl Fn(u64) -> String) -> Vec<String> {
    let failed: Vec<&RunReport> = runs.iter().filter(|run| !run.passed).collect();
    let (detailed, rest) = failed.split_at(failed.len().min(MAX_DETAILED_FAILURES));
    let mut paragraphs: Vec<String> =
        detailed.iter().map(|run| failure(run, out, &command(run.seed))).collect();
    if let Some(first) = rest.first() {
        let (name, more) = (printable(&first.scenario), counted(rest.len(), "more seed"));
        let mut text = format!("{BAD}FAIL{BAD:#} {STRONG}{name}, {more}{STRONG:#}\n");
        for run in rest {
            let kind = run.violations.first().map_or("", |violation| &violation.kind);
            let _ = writeln!(text, "  {}  {FAINT}# {kind}{FAINT:#}", printable(&command(run.seed)));
        }
        paragraphs.push(text);
    }
    paragraphs
}

fn failure(run: &RunReport, out: &Path, command: &str) -> String {
    let mut text = format!(
        "{BAD}FAIL{BAD:#} {STRONG}{}, seed {}{STRONG:#}\n",
        printable(&run.scenario),
        run.seed
    );
    for violation in run.violations.iter().take(MAX_SHOWN_VIOLATIONS) {
        let _ = writeln!(text, "  {}: {}", violation.kind, printable(&violation.message));
    }
    if let Some(more @ 1..) = run.violations.len().checked_sub(MAX_SHOWN_VIOLATIONS) {
        let _ = writeln!(text, "  and {} in the report", counted(more, "more violation"));
    }
    for line in run.peers.iter().filter_map(story).take(MAX_SHOWN_STORIES) {
        let _ = writeln!(text, "  {FAINT}{}{FAINT:#}", printable(&line));
    }
    if let Some(dump) = run.desyncs.iter().find_map(|desync| desync.dump.as_ref()) {
        let _ = writeln!(
            text,
            "  {FAINT}dump:{FAINT:#} {}",
            printable(&out.join(dump).to_string_lossy())
        );
    }
    let _ = writeln!(text, "  {FAINT}repeat it:{FAINT:#} {}", printable(command));
    text
}

/// A peer's drops, joins and resyncs by frame, and how it ended; `None` if it only played.
fn story(peer: &PeerReport) -> Option<String> {
    let drops = peer.drops.iter().map(|it| (it.last_frame, format!("dropped {} after", it.peer)));
    let joins = peer.joins.iter().map(|it| match it.peer == peer.name {
        true => (it.first_frame, "joined at".to_owned()),
        false => (it.first_frame, format!("let {} in at", it.peer)),
    });
    let resyncs = peer.resyncs.iter().map(|it| (it.frame, format!("took {}'s state at", it.from)));
    let mut dated: Vec<(u64, String)> = drops.chain(joins).chain(resyncs).collect();
    dated.sort_by_key(|(frame, _)| *frame);
    let shown = dated.iter().take(MAX_STORY_STEPS);
    let mut steps: Vec<String> =
        shown.map(|(frame, what)| format!("{what} frame {frame}")).collect();
    steps.extend((dated.len() > MAX_STORY_STEPS).then(|| "...".to_owned()));
    steps.extend(match peer.outcome {
        Outcome::Waiting => Some("was left waiting".to_owned()),
        Outcome::Hung => Some("hung".to_owned()),
        Outcome::Crashed => Some("crashed".to_owned()),
        Outcome::Left => Some("left".to_owned()),
        _ => None,
    });
    let role = match peer.role {
        Role::Player => String::new(),
        role => format!(" ({})", role.name()),
    };
    (!steps.is_empty()).then(|| format!("{}{role} {}", peer.name, steps.join(", ")))
}

/// How much was simulated in how long.
pub fn speed(simulated: Duration, elapsed: Duration) -> String {
    let [simulated, elapsed] = [simulated, elapsed].map(|time| time.as_secs_f64());
    let speed = simulated / elapsed.max(1e-6);
    format!("Simulated {simulated:.0} s in {elapsed:.2} s ({speed:.0} times real time).")
}

/// The closing lines: what was done, where the report is, and the counts.
pub fn summary(effort: &str, report: &Path, runs: u64, failed: u64) -> String {
    let style = if failed == 0 { GOOD } else { BAD };
    let (report, passed) = (printable(&report.to_string_lossy()), runs.saturating_sub(failed));
    format!("{effort} Report: {report}\n{style}{passed} passed, {failed} failed{style:#}\n")
}

//! What a command's runs gave.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use anstyle::Style;
use lagstorm_chaos::{Outcome, PeerReport, RunReport};
use lagstorm_scenario::{Mode, Named, Role};

use crate::digest::Standing;
use crate::fields::indented;
use crate::figures::{by_mode, headings};
use crate::style::{BAD, CAUTION, FAINT, GOOD, STRONG, shortened};
use crate::table::{self, Cell};
use crate::{Counts, Digest, Group, counted, printable, warnings};

const MAX_NAME_WIDTH: usize = 34;
const MAX_SHOWN_VIOLATIONS: usize = 5;
const MAX_SHOWN_STORIES: usize = 8;
const MAX_STORY_STEPS: usize = 6;

/// The table, the warnings and each failure. Dumps are under `out`.
pub fn results(digest: &Digest, out: &Path) -> String {
    let mut sections = vec![results_table(&digest.groups)];
    sections.extend(
        warnings::paragraph(&warnings::of_runs(digest)).map(|it| it.trim_end().to_owned() + "\n"),
    );
    sections.extend(digest.groups.iter().flat_map(|group| failures(group, out)));
    sections.join("\n") + "\n"
}

/// One row for each scenario's runs, in a table for each mode. Each figure is the worst of any peer
/// or link in any of them.
pub fn results_table(groups: &[Group]) -> String {
    let table = |(mode, groups): (Mode, Vec<&Group>)| {
        let figures = headings(mode);
        let headings = ["", "scenario", "passed"].iter().chain(figures).chain(&["notes"]);
        let mut rows = vec![headings.map(|&heading| (FAINT, heading.to_owned())).collect()];
        rows.extend(groups.into_iter().map(row));
        table::render(&rows, 2..3 + figures.len())
    };
    by_mode(&Vec::from_iter(groups)).into_iter().map(table).collect::<Vec<_>>().join("\n")
}

fn row(group: &Group) -> Vec<Cell> {
    let (runs, standing) = (&group.overview, group.overview.standing());
    let style = match standing {
        Standing::Failed => BAD,
        Standing::KnownFailure => CAUTION,
        Standing::Passed => GOOD,
    };
    let first = [short_name(group.name()), runs.passed_of_all()];
    let rest = first.into_iter().chain(runs.figures()).chain([runs.notes()]);
    [(style, standing.word().to_owned())]
        .into_iter()
        .chain(rest.map(|text| (Style::new(), text)))
        .collect()
}

/// A matrix's values tell its rows apart, so they are kept, and their keys go if they must.
fn short_name(name: &str) -> String {
    let Some((scenario, settings)) = name.strip_suffix(']').and_then(|it| it.rsplit_once(" ["))
    else {
        return shortened(name, MAX_NAME_WIDTH);
    };
    let values = settings.split(", ").map(|it| it.split_once('=').map_or(it, |(_, value)| value));
    let settings = match name.chars().count() > 2 * MAX_NAME_WIDTH {
        true => values.collect::<Vec<_>>().join(", "),
        false => settings.to_owned(),
    };
    format!(
        "{} [{}]",
        shortened(scenario, MAX_NAME_WIDTH),
        shortened(&settings, 2 * MAX_NAME_WIDTH)
    )
}

/// A paragraph for each of one scenario's first failed runs, and then a line for each of the rest.
/// Dumps are under `out`.
fn failures(group: &Group, out: &Path) -> Vec<String> {
    let command = |seed| group.command_for(seed);
    let (detailed, rest) = (&group.first_failures, &group.other_failures);
    let mut paragraphs: Vec<String> = detailed.iter().map(|run| failure(group, run, out)).collect();
    if !rest.is_empty() {
        let (name, more) = (printable(group.name()), counted(rest.len(), "more seed"));
        let mut text = format!("{BAD}FAIL{BAD:#} {STRONG}{name}, {more}{STRONG:#}\n");
        for (seed, kind) in rest {
            let _ = writeln!(text, "  {}  {FAINT}# {kind}{FAINT:#}", printable(&command(*seed)));
        }
        paragraphs.push(text);
    }
    paragraphs.extend(group.first_known_failure.iter().find_map(|run| known_failure(group, run)));
    paragraphs
}

/// Why it fails is shown, in case that is no longer the ticket's bug.
fn known_failure(group: &Group, run: &RunReport) -> Option<String> {
    let (ticket, first) = run.known_failure.as_ref().zip(run.violations.first())?;
    let [name, ticket, message] = [group.name(), ticket, &first.message].map(printable);
    Some(format!("{CAUTION}known{CAUTION:#} {name}, as {ticket}\n  {}: {message}\n", first.kind))
}

fn failure(group: &Group, run: &RunReport, out: &Path) -> String {
    let mut text = format!(
        "{BAD}FAIL{BAD:#} {STRONG}{}, seed {}{STRONG:#}\n",
        printable(group.name()),
        run.seed
    );
    for violation in run.violations.iter().take(MAX_SHOWN_VIOLATIONS) {
        let _ = writeln!(text, "  {}: {}", violation.kind, printable(&violation.message));
    }
    if let Some(more @ 1..) = run.violations.len().checked_sub(MAX_SHOWN_VIOLATIONS) {
        let _ = writeln!(text, "  and {} in the report", counted(more, "more violation"));
    }
    text.extend(run.snapshot_diff.iter().map(|diff| indented(&coloured_diff(diff))));
    // Among thousands of clients, the server would never be reached.
    let (clients, others): (Vec<_>, Vec<_>) = run.peers.iter().partition(|it| it.client.is_some());
    let stories = others.into_iter().chain(clients).filter_map(|peer| Some((peer, story(peer)?)));
    for (peer, story) in stories.take(MAX_SHOWN_STORIES) {
        let line = match peer.role {
            Role::Player => format!("{} {story}", peer.name),
            role => format!("{} ({}) {story}", peer.name, role.name()),
        };
        let _ = writeln!(text, "  {FAINT}{}{FAINT:#}", printable(&line));
    }
    if let Some(dump) = run.first_dump() {
        let _ = writeln!(
            text,
            "  {FAINT}dump:{FAINT:#} {}",
            printable(&out.join(dump).to_string_lossy())
        );
    }
    let _ =
        writeln!(text, "  {FAINT}repeat it:{FAINT:#} {}", printable(&group.command_for(run.seed)));
    text
}

/// A peer's drops, joins and resyncs by frame, and how it ended; `None` if it only played.
pub(crate) fn story(peer: &PeerReport) -> Option<String> {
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
        Outcome::Disconnected => Some("lost its server".to_owned()),
        Outcome::Hung => Some("hung".to_owned()),
        Outcome::Crashed => Some("crashed".to_owned()),
        Outcome::Left => Some("left".to_owned()),
        Outcome::Expelled => Some("expelled".to_owned()),
        _ => None,
    });
    (!steps.is_empty()).then(|| steps.join(", "))
}

/// A unified diff, in red and green.
pub fn coloured_diff(diff: &str) -> String {
    let line = |line: &str| {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => FAINT,
        };
        format!("{style}{}{style:#}\n", printable(line))
    };
    diff.lines().map(line).collect()
}

/// How much was simulated in how long.
pub fn speed(simulated: Duration, elapsed: Duration) -> String {
    let [simulated, elapsed] = [simulated, elapsed].map(|time| time.as_secs_f64());
    let speed = simulated / elapsed.max(1e-6);
    let decimals = if speed < 10.0 { 2 } else { 0 };
    format!("Simulated {simulated:.0} s in {elapsed:.2} s ({speed:.decimals$} times real time).")
}

/// The closing lines: what was done, where the report is if it could be written, and the counts.
pub fn summary(effort: &str, report: Option<&Path>, counts: Counts) -> String {
    let style = if counts.failed == 0 { GOOD } else { BAD };
    let first = format!("{effort} {}", report_line(report));
    format!("{}{style}{counts}{style:#}\n", first.trim_start())
}

/// Where the report is, if it could be written.
pub fn report_line(report: Option<&Path>) -> String {
    let path = report.map(|path| printable(&path.to_string_lossy()));
    path.map_or("No report was written.\n".to_owned(), |path| format!("Report: {path}\n"))
}

//! A report, replay or dump in brief, by peer and by link.

use std::collections::{BTreeMap, BTreeSet};

use anstyle::Style;
use lagstorm_chaos::playback::{
    Adoption, DesyncIncident, Incident, LinkTotals, PeerSummary, PeerTotals, ReplaySummary,
    ReportSummary, ScenarioSummary,
};
use lagstorm_chaos::{DelayReport, share};
use lagstorm_rollback::replay::{LinkTelemetry, Telemetry};
use lagstorm_rollback::{Dump, Frame, PeerState, Value};

use crate::clients::{self, Client, Table};
use crate::fields::{field_table, indented, notes};
use crate::replays::rollback;
use crate::style::{BAD, FAINT, GOOD, STRONG, or_dash, percent, shortened, whole};
use crate::{counted, printable, table, warning};

const MAX_CELL_WIDTH: usize = 40;
const MAX_LISTED: usize = 5;

/// A blank line and then a table, unless it has no rows.
fn rows<const N: usize>(
    headings: [&str; N],
    numbers: std::ops::Range<usize>,
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut cells = vec![headings.map(|heading| (FAINT, heading.to_owned()))];
    cells.extend(rows.map(|row| row.map(|text| (Style::new(), shortened(&text, MAX_CELL_WIDTH)))));
    if cells.len() > 1 {
        format!("\n{}", indented(&table::render(&cells, numbers)))
    } else {
        String::new()
    }
}

fn client_rows(Table { headings, rows, caption }: Table) -> String {
    let heading = |text: &&str| (FAINT, (*text).to_owned());
    let mut cells: Vec<Vec<_>> = vec![["client"].iter().chain(&headings).map(heading).collect()];
    cells.extend(rows.into_iter().map(|row| {
        [row.name].into_iter().chain(row.figures).map(|text| (Style::new(), text)).collect()
    }));
    let caption = caption.map(|caption| caption + "\n").unwrap_or_default();
    format!("\n{}", indented(&(caption + &table::render(&cells, 1..headings.len() + 1))))
}

/// The first few of `items`, and how many more there are.
fn listed(items: impl ExactSizeIterator<Item = impl ToString>, separator: &str) -> String {
    let more = items.len().checked_sub(MAX_LISTED).filter(|&more| more > 0);
    let shown = items.take(MAX_LISTED).map(|item| printable(&item.to_string()));
    shown.chain(more.map(|more| format!("and {more} more"))).collect::<Vec<_>>().join(separator)
}

/// Each scenario's peers and links.
pub fn report_summary(report: &ReportSummary) -> String {
    if report.scenarios.is_empty() {
        return "A report of no runs.\n".to_owned();
    }
    report.scenarios.iter().map(scenario).collect::<Vec<_>>().join("\n")
}

fn scenario(summary: &ScenarioSummary) -> String {
    let (name, failed) = (printable(&summary.scenario), summary.failures.len());
    let (style, runs) = (if failed == 0 { GOOD } else { BAD }, summary.runs);
    let passed = runs - failed - summary.known_failures.len();
    let mut text = format!("{STRONG}{name}{STRONG:#}: {style}{passed} of {runs} passed{style:#}\n");
    let failures = summary.failures.iter().map(|(seed, why)| format!("seed {seed}, {why}"));
    text += &indented(&listed(failures, "\n"));
    let known =
        summary.known_failures.iter().map(|(seed, ticket)| format!("seed {seed} ({ticket})"));
    text += &line("Known failures", known, "; ");
    text.extend(summary.warnings.iter().map(|it| indented(&warning(it))));
    text += &incidents(summary);
    let clients = Client::all_of_summary(summary);
    if !clients.is_empty() {
        return text
            + &client_rows(clients::play(&clients))
            + &client_rows(clients::links(&clients));
    }
    let peer_headings = [
        "peer",
        "role",
        "frames",
        "rollbacks",
        "deepest",
        "wrong guesses",
        "stalled",
        "longest ms",
        "dropped",
    ];
    let link_headings =
        ["from", "to", "packets", "lost", "duplicated", "reordered", "min/mean/max ms", "kbit/s"];
    text + &rows(peer_headings, 2..8, summary.peers.iter().map(peer_totals))
        + &rows(link_headings, 2..8, summary.links.iter().map(link_totals))
}

/// A line that lists `items`, unless there are none.
fn line(label: &str, items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    if items.len() == 0 {
        String::new()
    } else {
        format!("  {label}: {}\n", listed(items, separator))
    }
}

fn incidents(summary: &ScenarioSummary) -> String {
    let at = |seed: u64, frame: u64| match summary.runs {
        1 => format!("frame {frame}"),
        _ => format!("frame {frame} of seed {seed}"),
    };
    let desync = |desync: &DesyncIncident| {
        let mut text = at(desync.seed, desync.frame);
        if !desync.peers.is_empty() {
            text += &format!(" in {}", desync.peers.join(", "));
        }
        text
    };
    let each = |label: &str, when: &str, incidents: &BTreeSet<Incident>| {
        let describe = |it: &Incident| {
            let from = it.from.as_ref().map(|from| format!(" from {from}")).unwrap_or_default();
            format!("{}{from} {when} {}", it.peer, at(it.seed, it.frame))
        };
        line(label, incidents.iter().map(describe), "; ")
    };
    let restarts: Vec<String> = (summary.peers.iter().filter(|peer| peer.restarts > 0))
        .map(|peer| format!("{} {}", peer.name, counted(peer.restarts as usize, "time")))
        .collect();
    let incidents = &summary.incidents;
    line("Desyncs", incidents.desyncs.iter().map(desync), "; ")
        + &each("Resyncs", "at", &incidents.resyncs)
        + &each("Drops", "after", &incidents.drops)
        + &line("Restarts", restarts.into_iter(), "; ")
        + &each("Joins", "at", &incidents.joins)
}

pub(crate) fn adoptions(label: &str, adopted: &[Adoption]) -> String {
    line(label, adopted.iter().map(|at| format!("frame {} from {}", at.frame, at.from)), ", ")
}

fn peer_totals(peer: &PeerTotals) -> [String; 9] {
    [
        peer.name.clone(),
        peer.role.clone(),
        peer.confirmed_frame.to_string(),
        peer.rollbacks.to_string(),
        or_dash(peer.max_rollback, |frames| frames.to_string()),
        peer.mispredictions.to_string(),
        or_dash(share(peer.stalled_ticks, peer.ticks), percent),
        or_dash(peer.max_stall_ms, whole),
        listed(peer.dropped.iter(), ", "),
    ]
}

fn link_totals(link: &LinkTotals) -> [String; 8] {
    let DelayReport { min, mean, max, .. } = link.delay_ms;
    [
        link.from.clone(),
        link.to.clone(),
        link.packets.to_string(),
        or_dash(share(link.lost, link.packets), percent),
        link.duplicated.to_string(),
        link.reordered.to_string(),
        [min, mean, max].map(|ms| or_dash(ms, whole)).join("/"),
        format!("{:.1}", link.bits_per_second as f64 / 1000.0),
    ]
}

fn setup(setup: &BTreeMap<String, Value>) -> String {
    let entries = setup.iter().map(|(name, value)| shortened(&format!("{name} {value}"), 80));
    if setup.is_empty() { String::new() } else { format!("  Setup: {}\n", listed(entries, ", ")) }
}

fn telemetry(recorder: &str, telemetry: Option<&Telemetry>) -> String {
    let Some(telemetry) = telemetry else { return String::new() };
    let link = |link: &LinkTelemetry| {
        [
            recorder.to_owned(),
            link.name.clone(),
            format!("{:.1}", link.rtt_ms),
            format!("{:.1}", link.jitter_ms),
            format!("{:.1}%", link.loss * 100.0),
            link.packets_sent.to_string(),
            link.bytes_sent.to_string(),
        ]
    };
    let headings = ["from", "to", "ping ms", "jitter ms", "loss", "packets", "bytes"];
    format!(
        "\n  By frame {}, {} had {} (the deepest {}), {} and {}.\n{}",
        telemetry.frame,
        printable(recorder),
        counted(telemetry.rollbacks as usize, "rollback"),
        telemetry.max_rollback,
        counted(telemetry.mispredictions as usize, "misprediction"),
        counted(telemetry.stalled_ticks as usize, "stalled tick"),
        rows(headings, 2..7, telemetry.links.iter().map(link))
    )
}

/// A replay's settings and extent, each peer's part, and the recorder's links.
pub fn replay_summary(replay: &ReplaySummary) -> String {
    let (header, first, last) = (&replay.settings, replay.first_frame, replay.last_frame);
    let recorder = header.name_of(header.recorded_by);
    let seconds =
        last.get().saturating_sub(first.get()) as f64 / f64::from(header.tick_rate.max(1));
    let [game, name, build, platform, checksum] =
        [&header.game, recorder, &header.build, &header.platform, &header.checksum].map(printable);
    let mut text = format!(
        "{STRONG}Replay of {game}{STRONG:#}, recorded by {name} with build \"{build}\" on {platform}\n\
         {}  Frames {first} to {last} ({seconds:.1} s at {} a second), with {}\n",
        setup(&header.setup),
        header.tick_rate,
        counted(replay.keyframes, "keyframe"),
    );
    if let Some((frame, last)) = &replay.last_checksum {
        let every = match header.save_interval {
            1 => "frame".to_owned(),
            frames => format!("{frames} frames"),
        };
        text += &format!(
            "  Checksums: {checksum} every {every}; the last is {last} at frame {frame}\n"
        );
    }
    text += &adoptions("Adopted states", &replay.adopted);
    let frames = |frames: &[Frame]| listed(frames.iter(), ", ");
    let peer = |peer: &PeerSummary| {
        [
            peer.entry.name.clone(),
            peer.entry.role.clone(),
            peer.entry.players.to_string(),
            peer.frames.to_string(),
            peer.input_changes.to_string(),
            frames(&peer.joined),
            frames(&peer.dropped),
        ]
    };
    let headings =
        ["peer", "role", "players", "frames", "input changes", "joined at", "absent from"];
    text + &rows(headings, 2..5, replay.peers.iter().map(peer))
        + &telemetry(recorder, replay.telemetry.as_ref())
}

/// A dump's frame and fields, its two sides, and the writer's rollbacks and links.
pub fn dump_summary(dump: &Dump) -> String {
    let [writer, other] = dump.peers.each_ref().map(|peer| peer.name.as_str());
    let mut text = format!(
        "{STRONG}Desync in {} at frame {}{}{STRONG:#}, as {} saw it\n{}",
        printable(&dump.game),
        dump.frame,
        if dump.frame_is_exact { "" } else { " or before" },
        printable(writer),
        setup(&dump.setup),
    );
    if let Some(agreed) = &dump.last_agreed {
        text += &format!("  Last agreed: frame {}\n", agreed.frame);
    }
    let since = listed(dump.rollbacks.iter().copied().map(rollback), ", ");
    text += &format!("  Rollbacks since: {}\n", if since.is_empty() { "none" } else { &since });
    text += &notes(&dump.notes);
    if !dump.diff.is_empty() {
        text += &format!("\n{}", field_table(["field", writer, other], &dump.diff));
    }
    let side = |peer: &PeerState| {
        let known = |text: &Option<String>| text.clone().unwrap_or_else(|| "unknown".to_owned());
        [peer.name.clone(), peer.build.clone(), known(&peer.platform), known(&peer.checksum)]
    };
    text + &rows(["peer", "build", "platform", "checksum"], 0..0, dump.peers.iter().map(side))
        + &telemetry(writer, dump.telemetry.as_ref())
}

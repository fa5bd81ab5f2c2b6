//! One run on the page.

use lagstorm_chaos::{PeerReport, RunReport};
use lagstorm_scenario::{Mode, Named};
use maud::{Markup, html};

use super::{chart, clients, command, desync, lines, links};
use crate::results::story;
use crate::style::{or_dash, percent};
use crate::{Group, counted, printable};

const MAX_VIOLATIONS: usize = 20;

pub(super) fn run(group: &Group, run: &RunReport) -> Markup {
    let told = group.story_of(run.seed);
    let dumps = run.desyncs.iter().filter_map(|desync| desync.dump.as_ref());
    let files: Vec<&String> = dumps.take(1).chain(run.files.values()).collect();
    html! {
        @if let Some(ticket) = &run.known_failure { p.caution { "Known failure: " (printable(ticket)) } }
        @if !run.violations.is_empty() {
            ul.violations {
                @for it in run.violations.iter().take(MAX_VIOLATIONS) {
                    li { b.bad { (printable(&it.kind)) } " " (printable(&it.message)) }
                }
                @if let Some(more @ 1..) = run.violations.len().checked_sub(MAX_VIOLATIONS) {
                    li.faint { "and " (counted(more, "more violation")) " in report.json" }
                }
            }
        }
        (command(&group.command_for(run.seed)))
        @if !files.is_empty() { p.files { @for file in files { (file_link(file)) " " } } }
        @if let Some(diff) = &run.snapshot_diff { (snapshot_diff(diff)) }
        @if let Some(yaml) = &group.about.yaml { h4 { "Scenario" } pre { (lines(yaml)) } }
        @if let Some(told) = told {
            @if let Some(states) = &told.desync { (desync::side_by_side(states)) }
            h4 { "Over time" }
            (chart::chart(&told.timeline, run.mode()))
            @if run.mode() == Mode::Authority {
                (clients::clients(run))
            } @else {
                h4 { "Peers" }
                (peers(&run.peers))
                h4 { "Links" }
                (links::links(run))
            }
        } @else {
            p.faint { "This page has no room for its charts. Run it by itself to see them." }
        }
    }
}

/// The path may come from a shard's report, so it is made unable to mean anything but a file here.
fn file_link(path: &str) -> Markup {
    let encode = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let href = format!("./{}", path.bytes().map(encode).collect::<String>());
    html! { a href=(href) { (printable(path.rsplit('/').next().unwrap_or(path))) } }
}

fn snapshot_diff(diff: &str) -> Markup {
    html! {
        h4 { "Change from the snapshot" }
        pre {
            @for line in diff.lines().map(printable) {
                @match line.chars().next() {
                    Some('+') => ins { (line) },
                    Some('-') => del { (line) },
                    _ => (line),
                }
                "\n"
            }
        }
    }
}

fn peers(peers: &[PeerReport]) -> Markup {
    let headings = [
        "frames",
        "rollbacks",
        "deepest",
        "wrong guesses",
        "stalled",
        "longest stall",
        "others waited",
    ];
    html! {
        div.scroll { table {
            tr { th.text { "peer" } th.text { "role" } @for it in headings { th { (it) } } th {} }
            @for peer in peers {
                tr {
                    th.text { (printable(&peer.name)) }
                    td.text { (peer.role.name()) }
                    td { (peer.confirmed_frame) }
                    td { (peer.rollbacks) }
                    td { (or_dash(peer.deepest_rollback(), |frames| frames.to_string())) }
                    td { (peer.mispredictions) }
                    td { (or_dash(peer.stall_share(), percent)) }
                    td { (or_dash(peer.longest_stall_ms(), |ms| format!("{ms:.0} ms"))) }
                    td { (peer.ticks_waited_for(peers)) " ticks" }
                    td."text"."faint" { (printable(&story(peer).unwrap_or_default())) }
                }
            }
        } }
    }
}

//! A run's outcome as the text that a snapshot pins.

use std::fmt::Write;

use lagstorm_chaos::{PeerReport, Run};
use lagstorm_scenario::Mode;

use crate::printable;
use crate::results::story;
use crate::story::SideBySide;

/// The verdict, what each peer went through, and each desync's fields. It has no fingerprint, checksum
/// or count of bytes, as those change for no reason that a reviewer cares about.
pub fn pinned_outcome(Run { report: run, dumps, .. }: &Run) -> String {
    let verdict = match &run.known_failure {
        Some(ticket) if run.excused => format!("known failure ({ticket})"),
        _ if run.passed => "passed".to_owned(),
        _ => "failed".to_owned(),
    };
    let mut lines = vec![format!("{}, seed {}: {verdict}", run.scenario, run.seed)];
    for violation in &run.violations {
        let is_about_bytes = violation.message.contains("kbit a second");
        let message = if is_about_bytes { "too much traffic" } else { &violation.message };
        lines.push(format!("violation {}: {message}", violation.kind));
    }
    lines.push(format!("reached: {}", run.reached.join(", ")));
    let mode = run.mode();
    for peer in &run.peers {
        let mut facts = vec![format!("confirmed frame {}", peer.confirmed_frame)];
        let stalls = format!("stalled on {} ticks", peer.stalled_ticks);
        if let Some(client) = peer.client {
            facts.push(format!("was corrected on {} ticks", client.corrected_ticks));
            facts.push(format!("ran out of snapshots on {} ticks", client.underrun_ticks));
            facts.push(stalls);
        } else if mode == Mode::Rollback {
            let PeerReport { rollbacks, max_rollback, .. } = peer;
            facts.push(format!("rolled back {rollbacks} times, by {max_rollback} at most"));
            facts.push(stalls);
        }
        lines.extend(
            facts.into_iter().chain(story(peer)).map(|fact| format!("{} {fact}", peer.name)),
        );
    }
    for (desync, dumps) in run.desyncs.iter().zip(dumps) {
        lines.push(format!("desync at frame {}, in {}", desync.frame, desync.peers.join(", ")));
        let Some(states) = dumps.first().map(SideBySide::of) else { continue };
        let [here, there] = &states.peers;
        for row in &states.differing {
            let [ours, theirs] = &row.values;
            lines.push(format!("  {} is {ours} on {here} and {theirs} on {there}", row.path));
        }
        lines.extend(states.notes.iter().map(|note| format!("  {note}")));
    }
    lines.iter().fold(String::new(), |mut text, line| {
        let _ = writeln!(text, "{}", printable(line).trim_end());
        text
    })
}

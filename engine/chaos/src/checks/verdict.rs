//! From what the referee saw to the run's report.

use std::collections::BTreeMap;

use lagstorm_core::{Difference, Value};
use lagstorm_rollback::Dump;
use lagstorm_scenario::{Action, Scenario};

use super::Referee;
use crate::{DesyncReport, LinkReport, NodeStats, PeerReport, Run, RunReport, Violation};

const MAX_SHOWN_VALUE_CHARS: usize = 60;

/// The first difference in words, starting with a colon; empty if there is none.
pub(super) fn describe(diff: &[Difference], here: &str, there: &str) -> String {
    let Some(Difference { path, local, remote, .. }) = diff.first() else { return String::new() };
    let shown = |value: &Option<Value>| {
        let text = value.as_ref().map_or("missing".to_owned(), Value::to_string);
        match text.char_indices().nth(MAX_SHOWN_VALUE_CHARS) {
            Some((end, _)) => format!("{}...", &text[..end]),
            None => text,
        }
    };
    let others = match diff.len() - 1 {
        0 => String::new(),
        1 => " (and 1 more field)".to_owned(),
        more => format!(" (and {more} more fields)"),
    };
    let path = if path.is_empty() { "the state" } else { path };
    format!(": {path} is {} {here} and {} {there}{others}", shown(local), shown(remote))
}

fn desync_violation(desync: &DesyncReport, dump: Option<&Dump>) -> Violation {
    let detail = dump.map_or(String::new(), |dump| {
        let [here, there] = dump.peers.each_ref().map(|peer| format!("on {}", peer.name));
        describe(&dump.diff, &here, &there)
    });
    let who = match &desync.peers[..] {
        [first, others @ ..] if others.len() > 3 => format!("{first} and {} others", others.len()),
        few => few.join(", "),
    };
    let message = format!("{who} went wrong at frame {}{detail}", desync.frame);
    Violation { kind: "desync".to_owned(), message }
}

impl Referee {
    pub(crate) fn verdict(mut self, scenario: &Scenario, seed: u64, links: Vec<LinkReport>) -> Run {
        let (desyncs, dumps): (Vec<_>, Vec<_>) = self.take_desyncs().into_iter().unzip();
        let mut violations = Vec::new();
        if let Some(first) = desyncs.first().filter(|_| !scenario.expect.desync) {
            violations.push(desync_violation(first, dumps[0].first()));
        }
        let found = std::mem::take(&mut self.violations).into_iter();
        let unexplained = found.filter(|(peer, violation)| {
            violation.kind != "wrong-state" || !self.is_explained(*peer, scenario, &desyncs)
        });
        violations.extend(unexplained.map(|(_, violation)| violation));

        let mut report = RunReport {
            scenario: scenario.name.clone(),
            seed,
            passed: false,
            fingerprint: self.fingerprint.to_hex(),
            violations,
            desyncs,
            reached: self.reached.iter().copied().collect(),
            peers: (0..self.peers.len()).map(|peer| self.peer_report(peer)).collect(),
            links,
            files: BTreeMap::new(),
        };
        // A run that was cut short misses its expectations for that reason alone.
        if !self.is_aborted {
            let unmet = self.unmet(&scenario.expect, &report);
            report.violations.extend(unmet);
        }
        report.passed = report.violations.is_empty();
        Run { report, dumps }
    }

    /// Whether a peer's leaving its reference is the same finding as a desync that was raised.
    ///
    /// A nondeterministic game differs from its reference as well as between peers. But a reference
    /// follows `corrupt_state`, so a desync expected of that excuses nothing.
    fn is_explained(&self, peer: usize, scenario: &Scenario, desyncs: &[DesyncReport]) -> bool {
        let Some(first) = desyncs.first() else { return false };
        if scenario.expect.desync {
            !scenario.events.iter().any(|event| matches!(event.action, Action::CorruptState(_)))
        } else {
            self.agreement.wrong_from(peer).is_some_and(|frame| frame >= first.frame)
        }
    }

    fn peer_report(&self, peer: usize) -> PeerReport {
        let figures = match self.at_duration.get(peer) {
            Some(at_duration) => at_duration.report.clone(),
            None => self.progress[peer].report(self.name(peer), 0, NodeStats::default()),
        };
        let dropped =
            (0..self.peers.len()).filter(|&other| self.membership.has_dropped(peer, other));
        PeerReport {
            final_frame: self.finals.get(&peer).map_or(0, |(frame, _)| *frame),
            final_checksum: self.finals.get(&peer).map(|(_, checksum)| checksum.to_string()),
            dropped: dropped.map(|other| self.name(other).to_owned()).collect(),
            ..figures
        }
    }
}

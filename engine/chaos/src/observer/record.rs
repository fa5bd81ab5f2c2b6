//! What is written down of a run in either mode: violations, situations, figures and a fingerprint.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::time::Duration;

use lagstorm_link::Passage;
use lagstorm_scenario::{Named, Scenario, Situation};

use crate::observer::Observer;
use crate::observer::expectations::{self, Standings};
use crate::report::cause::{self, Cause};
use crate::report::{Run, RunReport, Violation};
use crate::sim::{Fingerprint, Notice};

#[derive(Default)]
pub(crate) struct Record {
    names: Vec<String>,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) observer: Observer,
    /// The scenario's `duration` is up.
    pub(crate) is_overtime: bool,
    /// For so long after `duration`, datagrams still come that the faulty links had held up.
    pub(crate) stragglers: Duration,
    pub(crate) is_aborted: bool,
    pub(crate) reached: BTreeSet<Situation>,
    /// The game's own, and whether each has been reached.
    marks: Vec<(String, bool)>,
    /// What had been reached at the first violation.
    reached_before_failure: Option<Vec<String>>,
    /// Each with its peer.
    pub(crate) violations: Vec<(usize, Violation)>,
}

/// The kind, cause and words of what cut a run short.
pub(crate) type Abort = (&'static str, Cause, String);

impl Run {
    /// A run with no figures, for one whose process never lived to give any.
    #[cfg(unix)]
    pub(crate) fn unplayed(scenario: &Scenario, seed: u64) -> Self {
        let record = Record { is_aborted: true, ..Record::new(scenario, &[]) };
        let peers = scenario.peers.iter().map(crate::report::PeerReport::new).collect();
        let report = RunReport { peers, ..record.blank_report(scenario, seed) };
        record.into_run(report)
    }
}

impl Record {
    pub(crate) fn new(scenario: &Scenario, marks: &[String]) -> Self {
        Self {
            names: (0..scenario.machines())
                .map(|it| scenario.machine_name(it).to_owned())
                .collect(),
            marks: marks.iter().map(|name| (name.clone(), false)).collect(),
            observer: Observer::new(scenario),
            ..Self::default()
        }
    }

    pub(crate) fn name(&self, machine: usize) -> &str {
        &self.names[machine]
    }

    #[inline]
    pub(crate) fn take(&mut self, notice: Notice) {
        match notice {
            Notice::Sent { ends, at_micros, bytes } => {
                self.observer.note_sent(ends, at_micros, bytes)
            }
            Notice::Decided { ends: [from, _], passage: Passage { sent_micros, bytes, fate } } => {
                self.observer.note_fate(from, sent_micros, bytes, fate);
            }
            Notice::Overflowed(_) => self.reach_if(true, Situation::SocketBufferFull),
            Notice::Moved(_) => {}
            Notice::Reached(situation) => self.reach_if(true, situation),
            Notice::WrongLink(machine, what) => self.violate(machine, "wrong-link", what),
            Notice::Healed { stragglers } => {
                (self.is_overtime, self.stragglers) = (true, stragglers)
            }
        }
    }

    /// Takes the fingerprint of all that crossed the network.
    pub(crate) fn note_traffic(&mut self, traffic: &Fingerprint) {
        self.fingerprint.add([], traffic.to_hex().as_bytes());
    }

    /// Records that `peer` did `what`, unless it has a violation of this kind already.
    pub(crate) fn violate(&mut self, peer: usize, kind: &str, what: impl Display) {
        let what = what.to_string();
        self.violate_because(peer, kind, cause::of_message(&what), what);
    }

    pub(crate) fn violate_because(
        &mut self,
        peer: usize,
        kind: &str,
        cause: Cause,
        what: impl Display,
    ) {
        if self.reached_before_failure.is_none() {
            self.reached_before_failure = Some(self.names_reached());
        }
        if !self.violations.iter().any(|(who, earlier)| *who == peer && earlier.kind == kind) {
            let message = format!("{} {what}", self.names[peer]);
            self.violations.push((peer, Violation { kind: kind.to_owned(), message, cause }));
        }
    }

    /// Ends the run early because of `peer`, which was at `frame`.
    pub(crate) fn abort(&mut self, peer: usize, frame: u64, (kind, cause, what): Abort) {
        self.violate_because(peer, kind, cause, format_args!("at frame {frame} {what}"));
        self.is_aborted = true;
    }

    /// Situations count until `duration`, like the other figures. Those of membership and desyncs
    /// count after too, and are put straight in `reached`.
    #[inline]
    pub(crate) fn reach_if(&mut self, condition: bool, situation: Situation) {
        if condition && !self.is_overtime {
            self.reached.insert(situation);
        }
    }

    pub(crate) fn reach_mark_if(&mut self, condition: bool, mark: &str) {
        let declared = self.marks.iter_mut().find(|(name, _)| name == mark);
        let Some((_, is_reached)) = declared else {
            panic!("the mark `{mark}` is not declared with `GameInfo::mark`");
        };
        *is_reached |= condition && !self.is_overtime;
    }

    fn names_reached(&self) -> Vec<String> {
        let marks = self.marks.iter().filter(|(_, is_reached)| *is_reached);
        let situations = self.reached.iter().map(|situation| situation.name().to_owned());
        situations.chain(marks.map(|(name, _)| name.clone())).collect()
    }

    /// A report with no violation, desync, peer or link yet.
    pub(crate) fn blank_report(&self, scenario: &Scenario, seed: u64) -> RunReport {
        RunReport {
            scenario: scenario.name.clone(),
            seed,
            passed: false,
            excused: false,
            known_failure: None,
            fingerprint: self.fingerprint.to_hex(),
            violations: Vec::new(),
            warnings: Vec::new(),
            desyncs: Vec::new(),
            reached: self.names_reached(),
            peers: Vec::new(),
            links: Vec::new(),
            files: BTreeMap::new(),
            snapshot_diff: None,
        }
    }

    /// Adds the expectations that `report` misses, and gives the verdict.
    pub(crate) fn close(
        self,
        scenario: &Scenario,
        mut report: RunReport,
        end: &dyn Standings,
    ) -> Run {
        for (index, peer) in report.peers.iter_mut().enumerate() {
            peer.max_input_delay = self.observer.longest_input_delay(index);
        }
        // A run that was cut short misses its expectations and events for that reason alone.
        if !self.is_aborted {
            report.violations.extend(self.observer.never_played(scenario, end));
            let unmet = expectations::unmet(scenario, &report, end);
            report.violations.extend(unmet);
            report.violations.extend(self.observer.unmet(scenario));
        }
        self.into_run(report)
    }

    fn into_run(self, mut report: RunReport) -> Run {
        let idle_events: Option<Vec<_>> =
            (!self.is_aborted).then(|| self.observer.idle_events().collect());
        report.passed = report.violations.is_empty();
        let reached_before_failure =
            self.reached_before_failure.unwrap_or_else(|| report.reached.clone());
        Run {
            report,
            dumps: Vec::new(),
            timeline: self.observer.timeline,
            reached_before_failure,
            examination: None,
            idle_events,
            was_ended_by_damage: false,
        }
    }
}

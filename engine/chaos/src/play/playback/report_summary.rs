//! A saved report in brief: each scenario's peers and links, over all its seeds.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize};

use super::{DesyncIncident, Incident, Incidents, for_each_run};
use crate::report::{ClientReport, DelayReport, highest};

/// What a summary needs of a `report.json`. Other keys are ignored. Both formats read alike:
/// the first has 0 for a figure with no samples, and has a known failure as passed.
#[derive(Debug, Default)]
pub struct SavedReport {
    scenarios: Vec<ScenarioSummary>,
    last_seed: u64,
}

impl<'de> Deserialize<'de> for SavedReport {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let mut report = Self::default();
        for_each_run(json, |run| report.add(run))?;
        Ok(report)
    }
}

impl SavedReport {
    /// The newest version of the format.
    pub const FORMAT: u32 = crate::report::FORMAT;
}

#[derive(Debug, Deserialize)]
struct SavedRun {
    scenario: String,
    seed: u64,
    passed: bool,
    #[serde(default)]
    excused: bool,
    known_failure: Option<String>,
    #[serde(default)]
    warnings: Vec<String>,
    #[serde(default)]
    violations: Vec<SavedViolation>,
    #[serde(default)]
    desyncs: Vec<DesyncIncident>,
    #[serde(default)]
    peers: Vec<PeerTotals>,
    #[serde(default)]
    links: Vec<LinkTotals>,
}

#[derive(Debug, Deserialize)]
struct SavedViolation {
    kind: String,
    message: String,
}

/// A report in brief.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ReportSummary {
    /// Each scenario, in the report's order.
    pub scenarios: Vec<ScenarioSummary>,
}

/// One scenario's runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ScenarioSummary {
    /// Its name.
    pub scenario: String,
    /// How many runs.
    pub runs: usize,
    /// Each seed that failed, with its first violation.
    pub failures: BTreeMap<u64, String>,
    /// Each seed whose failure was a known one, with its ticket.
    pub known_failures: BTreeMap<u64, String>,
    /// Those of any run.
    pub warnings: BTreeSet<String>,
    /// Its desyncs, resyncs, drops and joins.
    #[serde(flatten)]
    pub incidents: Incidents,
    /// Each peer.
    pub peers: Vec<PeerTotals>,
    /// Each link direction that carried a packet.
    pub links: Vec<LinkTotals>,
}

/// One peer, over a scenario's runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PeerTotals {
    /// Its name.
    pub name: String,
    /// What it does in the match.
    pub role: String,
    /// The sum.
    pub restarts: u64,
    /// The lowest of any run.
    pub confirmed_frame: u64,
    /// The sum.
    pub rollbacks: u64,
    /// The deepest of any run.
    pub max_rollback: Option<u64>,
    /// The sum.
    pub mispredictions: u64,
    /// The sum.
    pub ticks: u64,
    /// The sum.
    pub stalled_ticks: u64,
    /// The longest of any run.
    pub max_stall_ms: Option<f64>,
    /// The peers that it dropped in any run.
    pub dropped: BTreeSet<String>,
    /// If it is a server's client: sums of counts, and otherwise the mean or the worst of all runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<ClientReport>,
    #[serde(skip_serializing)]
    pub(super) resyncs: Vec<Incident>,
    #[serde(skip_serializing)]
    pub(super) drops: Vec<Incident>,
    #[serde(skip_serializing)]
    pub(super) joins: Vec<Incident>,
}

/// One link direction, over a scenario's runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LinkTotals {
    /// The sender.
    pub from: String,
    /// The receiver.
    pub to: String,
    /// The sum.
    pub packets: u64,
    /// The sum.
    pub bytes: u64,
    /// The sum.
    pub lost: u64,
    /// The sum.
    pub duplicated: u64,
    /// The sum.
    pub reordered: u64,
    /// Over the packets that arrived in all runs.
    pub delay_ms: DelayReport,
    /// The highest of any run.
    pub bits_per_second: u64,
}

fn add_up<const N: usize>(pairs: [(&mut u64, u64); N]) {
    pairs.into_iter().for_each(|(total, more)| *total = total.saturating_add(more));
}

/// Of two means, each over so many things.
fn joint_mean(means: [Option<f64>; 2], counts: [u64; 2]) -> Option<f64> {
    let [Some(ours), Some(theirs)] = means else { return means[0].or(means[1]) };
    let [before, now] = counts.map(|count| count as f64);
    Some((ours * before + theirs * now) / (before + now).max(1.0))
}

fn joint_delays([ours, theirs]: [DelayReport; 2], counts: [u64; 2]) -> DelayReport {
    DelayReport {
        min: ours.min.into_iter().chain(theirs.min).reduce(f64::min),
        mean: joint_mean([ours.mean, theirs.mean], counts),
        max: highest([ours.max, theirs.max]),
    }
}

/// A client has an input for each of its `ticks`, or nearly.
fn add_client(total: &mut ClientReport, run: ClientReport, ticks: [u64; 2]) {
    let corrections = [total.corrected_ticks, run.corrected_ticks];
    total.mean_correction = joint_mean([total.mean_correction, run.mean_correction], corrections);
    total.max_correction = highest([total.max_correction, run.max_correction]);
    total.max_staleness_ms = highest([total.max_staleness_ms, run.max_staleness_ms]);
    total.input_latency_ms = joint_delays([total.input_latency_ms, run.input_latency_ms], ticks);
    let (ours, theirs) = (&mut total.snapshot_bytes, run.snapshot_bytes);
    ours.mean = joint_mean([ours.mean, theirs.mean], [total.snapshots, run.snapshots]);
    ours.max = ours.max.max(theirs.max);
    add_up([
        (&mut total.corrected_ticks, run.corrected_ticks),
        (&mut total.underrun_ticks, run.underrun_ticks),
        (&mut total.late_inputs, run.late_inputs),
        (&mut total.snapshots, run.snapshots),
    ]);
}

impl PeerTotals {
    fn forget_unsampled(&mut self) {
        let has_ticks = self.ticks > 0;
        self.max_rollback.take_if(|_| !has_ticks);
        self.max_stall_ms.take_if(|_| !has_ticks);
        let Some(client) = &mut self.client else { return };
        client.mean_correction.take_if(|_| client.corrected_ticks == 0);
        client.max_correction.take_if(|_| !has_ticks);
        client.max_staleness_ms.take_if(|ms| !has_ticks && *ms == 0.0);
        if client.input_latency_ms.max == Some(0.0) {
            client.input_latency_ms = Default::default();
        }
        if client.snapshots == 0 {
            client.snapshot_bytes = Default::default();
        }
    }

    fn add(&mut self, run: Self) {
        if let Some((ours, theirs)) = self.client.as_mut().zip(run.client) {
            add_client(ours, theirs, [self.ticks, run.ticks]);
        }
        self.confirmed_frame = self.confirmed_frame.min(run.confirmed_frame);
        self.max_rollback = self.max_rollback.max(run.max_rollback);
        self.max_stall_ms = highest([self.max_stall_ms, run.max_stall_ms]);
        add_up([
            (&mut self.restarts, run.restarts),
            (&mut self.rollbacks, run.rollbacks),
            (&mut self.mispredictions, run.mispredictions),
            (&mut self.ticks, run.ticks),
            (&mut self.stalled_ticks, run.stalled_ticks),
        ]);
        self.dropped.extend(run.dropped);
    }
}

impl LinkTotals {
    fn arrivals(&self) -> u64 {
        self.packets.saturating_sub(self.lost)
    }

    fn forget_unsampled(&mut self) {
        if self.arrivals() == 0 {
            self.delay_ms = DelayReport::default();
        }
    }

    fn add(&mut self, run: Self) {
        let arrivals = [self.arrivals(), run.arrivals()];
        self.delay_ms = joint_delays([self.delay_ms, run.delay_ms], arrivals);
        self.bits_per_second = self.bits_per_second.max(run.bits_per_second);
        add_up([
            (&mut self.packets, run.packets),
            (&mut self.bytes, run.bytes),
            (&mut self.lost, run.lost),
            (&mut self.duplicated, run.duplicated),
            (&mut self.reordered, run.reordered),
        ]);
    }
}

/// Adds each of a run's rows to the total with the same key, or starts one.
fn merge<T, K: Ord>(totals: &mut Vec<T>, rows: Vec<T>, key: fn(&T) -> K, add: fn(&mut T, T)) {
    let places: BTreeMap<K, usize> = totals.iter().map(key).zip(0..).collect();
    for row in rows {
        match places.get(&key(&row)) {
            Some(&place) => add(&mut totals[place], row),
            None => totals.push(row),
        }
    }
}

fn has_clients(peers: &[PeerTotals]) -> bool {
    peers.iter().any(|peer| peer.client.is_some())
}

impl ReportSummary {
    /// The summary of `report`.
    pub fn of(report: SavedReport) -> Self {
        Self { scenarios: report.scenarios }
    }
}

impl SavedReport {
    fn add(&mut self, mut run: SavedRun) {
        let Self { scenarios, last_seed } = self;
        // Two files can give one name to different scenarios; the seeds then start again.
        let is_same = |last: &ScenarioSummary| {
            last.scenario == run.scenario
                && run.seed > *last_seed
                && has_clients(&last.peers) == has_clients(&run.peers)
        };
        if !scenarios.last().is_some_and(is_same) {
            scenarios.push(ScenarioSummary { scenario: run.scenario, ..Default::default() });
        }
        let Some(summary) = scenarios.last_mut() else { return };
        (summary.runs, *last_seed) = (summary.runs + 1, run.seed);
        summary.warnings.extend(run.warnings);
        if let Some(ticket) = run.known_failure.filter(|_| run.excused || run.passed) {
            summary.known_failures.insert(run.seed, ticket);
        } else if !run.passed {
            let first = run.violations.first().map(|v| format!("{}: {}", v.kind, v.message));
            summary.failures.insert(run.seed, first.unwrap_or_default());
        }
        summary.incidents.add(run.seed, run.desyncs, &mut run.peers);
        run.links.retain(|link| link.packets > 0);
        run.peers.iter_mut().for_each(PeerTotals::forget_unsampled);
        run.links.iter_mut().for_each(LinkTotals::forget_unsampled);
        merge(&mut summary.peers, run.peers, |peer| peer.name.clone(), PeerTotals::add);
        let ends = |link: &LinkTotals| (link.from.clone(), link.to.clone());
        merge(&mut summary.links, run.links, ends, LinkTotals::add);
    }
}

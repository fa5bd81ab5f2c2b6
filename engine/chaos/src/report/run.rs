//! What a run found. It holds no wall-clock value, so equal runs give equal reports.

use std::collections::BTreeMap;

use lagstorm_link::Totals;
use lagstorm_rollback::Dump;
use lagstorm_scenario::{Mode, Named, Situation};
use serde::{Deserialize, Serialize};

use crate::report::{ClientReport, PeerReport, Timeline, cause};

pub(crate) const FORMAT: u32 = 2;

/// Every run of one command. `docs/reports.md` describes its JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub format: u32,
    /// Whether no run failed, known failures apart.
    pub passed: bool,
    /// The runs.
    pub runs: Vec<RunReport>,
}

impl Report {
    /// The report of these runs.
    pub fn new(runs: Vec<RunReport>) -> Self {
        Self { format: FORMAT, passed: !runs.iter().any(RunReport::has_failed), runs }
    }
}

/// What one scenario gave with one seed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// The verdict and the figures.
    pub report: RunReport,
    /// For each of the report's desyncs, in the same order: its dumps, the one from a peer that
    /// went wrong first.
    pub dumps: Vec<Vec<Dump>>,
    /// Its figures over time.
    #[doc(hidden)]
    pub timeline: Timeline,
    /// The situations that no fix to what failed can take away, since they came first.
    pub(crate) reached_before_failure: Vec<String>,
    /// The evidence of an `unsound-state` or `unsound-input`.
    #[doc(hidden)]
    pub examination: Option<Dump>,
    /// The positions of the events that touched no packet; `None` if the run was cut short.
    pub(crate) idle_events: Option<Vec<usize>>,
    /// The game broke down on a state that `corrupt_state` had a part in.
    pub(crate) was_ended_by_damage: bool,
}

/// One run's verdict and figures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunReport {
    /// The scenario's name.
    pub scenario: String,
    /// The seed.
    pub seed: u64,
    /// Whether there is no violation.
    pub passed: bool,
    /// Whether it failed just as its `known_failure` says, which fails no command.
    #[serde(default)]
    pub excused: bool,
    /// The scenario's `known_failure`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_failure: Option<String>,
    /// A hash of every packet, delivery time and confirmed checksum.
    pub fingerprint: String,
    /// The checks and expectations that failed.
    pub violations: Vec<Violation>,
    /// Each setting, rule or event that had no effect or far from its apparent one, with its place.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The desyncs that were raised, by frame.
    pub desyncs: Vec<DesyncReport>,
    /// The names of the situations that the run met, and then of the game's marks.
    pub reached: Vec<String>,
    /// Each peer's figures.
    pub peers: Vec<PeerReport>,
    /// Each link direction's figures.
    pub links: Vec<LinkReport>,
    /// The files kept for this run, by kind. Whoever writes them fills this in.
    pub files: BTreeMap<String, String>,
    /// How it differs from its snapshot, as a unified diff. Whoever compares them fills this in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot_diff: Option<String>,
}

impl RunReport {
    /// Fails it, for one more reason.
    #[doc(hidden)]
    pub fn fail(&mut self, violation: Violation) {
        self.violations.push(violation);
        (self.passed, self.excused) = (false, false);
    }

    /// Whether it has a violation that no known failure excuses.
    pub fn has_failed(&self) -> bool {
        !self.passed && !self.excused
    }

    /// The path of the dump that best shows what went wrong: an unsound state's, or the first desync's.
    #[doc(hidden)]
    pub fn first_dump(&self) -> Option<&String> {
        self.files.get("dump").or_else(|| self.desyncs.iter().find_map(|it| it.dump.as_ref()))
    }

    /// The figures of its clients, which only a run in authority mode has.
    pub fn clients(&self) -> impl Iterator<Item = (&PeerReport, &ClientReport)> + Clone {
        self.peers.iter().filter_map(|peer| Some((peer, peer.client.as_ref()?)))
    }

    /// The kind of netcode that was run.
    pub fn mode(&self) -> Mode {
        if self.clients().next().is_some() { Mode::Authority } else { Mode::Rollback }
    }

    /// Whether the run met `situation`.
    pub fn has_reached(&self, situation: Situation) -> bool {
        self.reached.iter().any(|name| name == situation.name())
    }
}

/// A check or expectation that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Violation {
    /// Which, such as `desync` or `expect.max_stall`.
    pub kind: String,
    /// What happened.
    pub message: String,
    /// What it has in common with other runs' violations from the same bug.
    #[serde(skip)]
    pub(crate) cause: cause::Cause,
}

impl Violation {
    #[doc(hidden)]
    pub fn new(kind: &str, message: String) -> Self {
        Self { kind: kind.to_owned(), cause: cause::Cause::default(), message }
    }

    /// Whether a check found it, rather than an expectation.
    pub(crate) fn is_of_a_check(&self) -> bool {
        !self.kind.starts_with("expect.")
    }

    /// Of the expectation with this key. `way` tells apart the ways to miss it, if it has several.
    pub(crate) fn unmet(key: &str, way: &str, message: String) -> Self {
        Self { kind: format!("expect.{key}"), cause: way.to_owned().into(), message }
    }
}

/// The peers that first disagreed at one frame.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DesyncReport {
    /// The first frame that differs.
    pub frame: u64,
    /// Those of them whose state was wrong.
    pub peers: Vec<String>,
    /// The fields that differ, as JSON Pointers.
    pub fields: Vec<String>,
    /// The path of the first dump. Whoever writes it fills this in.
    pub dump: Option<String>,
}

/// One link direction's figures, for the packets sent before `duration`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinkReport {
    /// The sender.
    pub from: String,
    /// The receiver.
    pub to: String,
    /// Packets sent.
    pub packets: u64,
    /// Their UDP payload.
    pub bytes: u64,
    /// Packets lost, to any cause on the link.
    pub lost: u64,
    /// Runs of consecutive lost packets.
    pub loss_bursts: u64,
    /// Packets that arrived twice.
    pub duplicated: u64,
    /// Packets that were held back, or that overtook another through jitter.
    pub reordered: u64,
    /// Packets that had a bit flipped.
    pub corrupted: u64,
    /// The delay of the packets that arrived.
    pub delay_ms: DelayReport,
    /// The mean rate sent, IP and UDP headers included.
    pub bits_per_second: u64,
}

/// Delays in milliseconds; all `None` if there was nothing to measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct DelayReport {
    /// The shortest.
    pub min: Option<f64>,
    /// The mean.
    pub mean: Option<f64>,
    /// The longest.
    pub max: Option<f64>,
}

impl DelayReport {
    /// Of so many samples, with this least, mean and most.
    pub(crate) fn of_micros(samples: u64, micros: [u64; 3]) -> Self {
        let [min, mean, max] = micros.map(|micros| (samples > 0).then(|| millis(micros)));
        Self { min, mean, max }
    }
}

/// The share of `whole` that `part` is, from 0 to 1; `None` of nothing.
#[doc(hidden)]
pub fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// The highest of the figures that have samples.
#[doc(hidden)]
pub fn highest(figures: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    figures.into_iter().flatten().reduce(f64::max)
}

pub(crate) fn millis(micros: u64) -> f64 {
    micros as f64 / 1000.0
}

pub(crate) fn bits_per_second(wire_bytes: u64, micros: u64) -> u64 {
    (u128::from(wire_bytes) * 8_000_000).div_ceil(micros.into()) as u64
}

impl LinkReport {
    pub(crate) fn new(from: &str, to: &str, totals: &Totals, duration_micros: u64) -> Self {
        let wire_bytes = totals.bytes + totals.packets * lagstorm_link::HEADER_BYTES as u64;
        Self {
            from: from.to_owned(),
            to: to.to_owned(),
            packets: totals.packets,
            bytes: totals.bytes,
            lost: totals.lost,
            loss_bursts: totals.loss_bursts,
            duplicated: totals.duplicated,
            reordered: totals.reordered,
            corrupted: totals.corrupted,
            delay_ms: DelayReport::of_micros(
                totals.packets - totals.lost,
                [totals.min_delay_micros, totals.mean_delay_micros(), totals.max_delay_micros],
            ),
            bits_per_second: bits_per_second(wire_bytes, duration_micros),
        }
    }
}

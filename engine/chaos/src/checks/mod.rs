//! The checks. They watch what passes between each node and its machine, and trust no node.

mod agreement;
mod bounds;
mod expectations;
mod membership;
mod progress;
mod reference;
mod settling;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};

use agreement::Agreement;
use lagstorm_core::{Checksum, Time};
use lagstorm_scenario::{Peer, Scenario, Situation};
use membership::Membership;
use progress::Progress;
pub(crate) use reference::{References, comparable_bytes};
use settling::AtDuration;
use xxhash_rust::xxh3::Xxh3Default;

use crate::Violation;

/// A running hash of everything that makes two runs the same run.
#[derive(Default)]
pub(crate) struct Fingerprint(Xxh3Default);

impl Fingerprint {
    pub(crate) fn add<const N: usize>(&mut self, numbers: [u64; N], bytes: &[u8]) {
        self.0.update(numbers.map(u64::to_le_bytes).as_flattened());
        self.0.update(bytes);
    }

    fn to_hex(&self) -> String {
        format!("{:032x}", self.0.digest128())
    }
}

/// Holds what is known of a run, and the violations found so far. Each check adds its methods in a
/// file of its own.
pub(crate) struct Referee {
    peers: Vec<Peer>,
    pub(crate) progress: Vec<Progress>,
    pub(crate) membership: Membership,
    agreement: Agreement,
    pub(crate) fingerprint: Fingerprint,
    /// Empty until the scenario's `duration`.
    at_duration: Vec<AtDuration>,
    /// Each running peer's final frame and its checksum; empty unless the run has settled.
    finals: BTreeMap<usize, (u64, Checksum)>,
    /// The peer whose code is running, to name in a panic.
    awake: usize,
    is_aborted: bool,
    reached: BTreeSet<Situation>,
    violations: Vec<(usize, Violation)>,
}

impl Referee {
    pub(crate) fn new(scenario: &Scenario) -> Self {
        let count = scenario.peers.len();
        Self {
            peers: scenario.peers.clone(),
            progress: vec![Progress::default(); count],
            membership: Membership::new(count),
            agreement: Agreement::new(count),
            fingerprint: Fingerprint::default(),
            at_duration: Vec::new(),
            finals: BTreeMap::new(),
            awake: 0,
            is_aborted: false,
            reached: BTreeSet::new(),
            violations: Vec::new(),
        }
    }

    fn name(&self, peer: usize) -> &str {
        &self.peers[peer].name
    }

    /// Records that `peer` did `what`, unless it has a violation of this kind already.
    fn violate(&mut self, peer: usize, kind: &str, what: impl std::fmt::Display) {
        if !self.violations.iter().any(|(who, earlier)| *who == peer && earlier.kind == kind) {
            let message = format!("{} {what}", self.name(peer));
            self.violations.push((peer, Violation { kind: kind.to_owned(), message }));
        }
    }

    /// Situations count until `duration`, like the other figures. Drops and desyncs count after too.
    pub(crate) fn reach_if(&mut self, condition: bool, situation: Situation) {
        if condition && self.at_duration.is_empty() {
            self.reached.insert(situation);
        }
    }

    /// Ends the run early because of the peer that is awake.
    pub(crate) fn abort(&mut self, kind: &str, what: &str) {
        let frame = self.progress[self.awake].position;
        self.violate(self.awake, kind, format_args!("at frame {frame} {what}"));
        self.is_aborted = true;
    }

    pub(crate) fn begin_wake(&mut self, peer: usize) {
        self.awake = peer;
        self.progress[peer].wake = progress::Wake::default();
    }

    pub(crate) fn end_wake(&mut self, peer: usize) {
        let wake = self.progress[peer].wake;
        self.reach_if(wake.stalled, Situation::WindowFull);
        self.reach_if(wake.rolled_back, Situation::Rollback);
        self.reach_if(wake.rolled_back && wake.new_frames == 0, Situation::RollbackWhileStalled);
        self.reach_if(wake.new_frames > 1, Situation::CatchUp);
        self.check_window(peer);
    }

    pub(crate) fn handle_advance(
        &mut self,
        peer: usize,
        frame: u64,
        now_micros: u64,
        local_now: Time,
    ) {
        let confirmed = self.progress[peer].confirmed;
        if frame <= confirmed {
            let what = format_args!("simulated frame {frame} again after confirming {confirmed}");
            self.violate(peer, "confirmed-changed", what);
        }
        if let Some(depth) = self.progress[peer].advance(frame, now_micros, local_now) {
            let window = self.peers[peer].session.max_prediction;
            self.reach_if(depth == u64::from(window), Situation::DeepestRollback);
            self.reach_if(frame == 1, Situation::FirstFrameRollback);
        }
    }

    /// Gives `false` if this is not the frame that comes next.
    pub(crate) fn handle_confirm(&mut self, peer: usize, frame: u64, checksum: Checksum) -> bool {
        self.fingerprint.add([peer as u64, frame], checksum.as_bytes());
        let confirmed = self.progress[peer].confirmed;
        if frame != confirmed + 1 {
            let what = format_args!("confirmed frame {frame} after frame {confirmed}");
            self.violate(peer, "confirmed-changed", what);
            return false;
        }
        self.progress[peer].confirmed = frame;
        if let Some(at_duration) = self.at_duration.get_mut(peer) {
            at_duration.later_checksums.push(checksum);
        }
        true
    }
}

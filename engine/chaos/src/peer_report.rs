//! What a run found of one peer.

use lagstorm_core::RejectedPackets;
use lagstorm_scenario::{Peer, Role};
use serde::{Deserialize, Serialize};

use crate::{DelayReport, NodeStats};

/// One peer's figures, over all its processes, and up to the scenario's `duration` unless they say
/// otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PeerReport {
    /// Its name.
    pub name: String,
    /// What it does in the match.
    pub role: Role,
    /// What had become of its last process when the run ended.
    pub outcome: Outcome,
    /// Its processes after the first.
    pub restarts: u64,
    /// Its newest confirmed frame.
    pub confirmed_frame: u64,
    /// The frame that everyone in its match confirmed after `duration`; 0 if there is none.
    pub final_frame: u64,
    /// That frame's checksum, in hex.
    pub final_checksum: Option<String>,
    /// Times that it went back to an earlier state.
    pub rollbacks: u64,
    /// The most frames that it simulated again at once.
    pub max_rollback: u64,
    /// Remote inputs that differed from the guess in use when they arrived.
    pub mispredictions: u64,
    /// Its ticks in the match, stalled or not.
    pub ticks: u64,
    /// Those spent waiting for remote input.
    pub stalled_ticks: u64,
    /// Its longest wait.
    pub max_stall_ms: f64,
    /// Datagrams that it dropped.
    pub rejected_packets: RejectedPackets,
    /// Datagrams that its full socket buffer dropped.
    pub overflowed_packets: u64,
    /// Datagrams that its socket would not send.
    pub failed_sends: u64,
    /// The peers that it dropped, at any time.
    pub dropped: Vec<String>,
    /// Each of those drops, by frame.
    pub drops: Vec<DropReport>,
    /// The joins that it saw at any time, its own included, by frame.
    pub joins: Vec<JoinReport>,
    /// The states that it adopted after desyncs, at any time.
    pub resyncs: Vec<ResyncReport>,
    /// What its player felt, if it is a server's client.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<ClientReport>,
}

/// The figures that only a client has, in authority mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ClientReport {
    /// Its ticks on which its prediction was moved beyond tolerance.
    pub corrected_ticks: u64,
    /// How far those corrections moved it on average, in the game's units.
    pub mean_correction: f64,
    /// The furthest that one did.
    pub max_correction: f64,
    /// Its ticks with no snapshot to interpolate towards.
    pub underrun_ticks: u64,
    /// The longest that a changed entity went without an update.
    pub max_staleness_ms: f64,
    /// The time from a press to the server's applying it.
    pub input_latency_ms: DelayReport,
    /// The server's ticks that had no input from it.
    pub late_inputs: u64,
    /// The snapshots sent to it.
    pub snapshots: u64,
    /// Their UDP payload.
    pub snapshot_bytes: SizeReport,
}

/// Sizes in bytes; both 0 if there was nothing to measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SizeReport {
    /// The mean.
    pub mean: f64,
    /// The largest.
    pub max: u64,
}

/// What has become of a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It plays in a match, or watches one.
    Running,
    /// It never got into a match.
    Waiting,
    /// It was frozen at `duration`, and all the others had dropped it.
    Hung,
    /// It was a client, and lost its server.
    Disconnected,
    /// It vanished.
    Crashed,
    /// It said goodbye.
    Left,
}

/// One peer's dropping of another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DropReport {
    /// The one that was dropped.
    pub peer: String,
    /// The last frame that has its inputs.
    pub last_frame: u64,
}

/// A player's or host's joining of a match under way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JoinReport {
    /// The one that joined.
    pub peer: String,
    /// Its first frame.
    pub first_frame: u64,
}

/// A state adopted after a desync.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ResyncReport {
    /// Whose it was.
    pub from: String,
    /// Its frame.
    pub frame: u64,
}

impl PeerReport {
    pub(crate) fn new(peer: &Peer) -> Self {
        Self {
            name: peer.name.clone(),
            role: peer.role,
            outcome: Outcome::Waiting,
            restarts: 0,
            confirmed_frame: 0,
            final_frame: 0,
            final_checksum: None,
            rollbacks: 0,
            max_rollback: 0,
            mispredictions: 0,
            ticks: 0,
            stalled_ticks: 0,
            max_stall_ms: 0.0,
            rejected_packets: RejectedPackets::default(),
            overflowed_packets: 0,
            failed_sends: 0,
            dropped: Vec::new(),
            drops: Vec::new(),
            joins: Vec::new(),
            resyncs: Vec::new(),
            client: None,
        }
    }

    pub(crate) fn add_node(&mut self, NodeStats { mispredictions, rejected, .. }: NodeStats) {
        self.mispredictions += mispredictions;
        self.rejected_packets.malformed += rejected.malformed;
        self.rejected_packets.foreign += rejected.foreign;
        self.rejected_packets.unauthentic += rejected.unauthentic;
        self.rejected_packets.replayed += rejected.replayed;
    }

    /// The share of its ticks that were stalled, from 0 to 1.
    pub fn stall_share(&self) -> f64 {
        self.share_of_ticks(self.stalled_ticks)
    }

    /// The share on which it was corrected; 0 unless it is a client.
    pub fn corrected_share(&self) -> f64 {
        self.share_of_ticks(self.client.map_or(0, |client| client.corrected_ticks))
    }

    /// The share with nothing to interpolate towards; 0 unless it is a client.
    pub fn underrun_share(&self) -> f64 {
        self.share_of_ticks(self.client.map_or(0, |client| client.underrun_ticks))
    }

    fn share_of_ticks(&self, ticks: u64) -> f64 {
        ticks as f64 / self.ticks.max(1) as f64
    }
}

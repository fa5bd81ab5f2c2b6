//! What a run found of one peer.

use std::collections::BTreeMap;

use lagstorm_core::RejectedPackets;
use lagstorm_scenario::{Peer, Role};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::report::{DelayReport, share};

/// One peer's figures, over all its processes, and up to the scenario's `duration` unless they say
/// otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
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
    #[serde(skip_serializing, deserialize_with = "zero_if_null")]
    pub max_rollback: u64,
    /// Remote inputs that differed from the guess in use when they arrived.
    pub mispredictions: u64,
    /// Its ticks in the match, stalled or not.
    pub ticks: u64,
    /// Those spent waiting for remote input.
    pub stalled_ticks: u64,
    /// Its stalled ticks in rollback mode, by the name of the peer that each was down to.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub waited_for: BTreeMap<String, u64>,
    /// Its longest wait.
    #[serde(skip_serializing, deserialize_with = "zero_if_null")]
    pub max_stall_ms: f64,
    /// The longest input delay that it played with, in frames, if it is a rollback player that played.
    #[serde(default)]
    pub max_input_delay: Option<u32>,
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

/// The worst of no ticks is `null`, so that a peer that never played does not look the best.
impl Serialize for PeerReport {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Stored<'a> {
            #[serde(flatten, serialize_with = "PeerReport::serialize")]
            rest: &'a PeerReport,
            max_rollback: Option<u64>,
            max_stall_ms: Option<f64>,
        }
        let (max_rollback, max_stall_ms) = (self.deepest_rollback(), self.longest_stall_ms());
        Stored { rest: self, max_rollback, max_stall_ms }.serialize(out)
    }
}

impl<'de> Deserialize<'de> for PeerReport {
    fn deserialize<D: Deserializer<'de>>(stored: D) -> Result<Self, D::Error> {
        Self::deserialize(stored)
    }
}

fn zero_if_null<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    stored: D,
) -> Result<T, D::Error> {
    Option::deserialize(stored).map(Option::unwrap_or_default)
}

/// The figures that only a client has, in authority mode. One with no samples is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ClientReport {
    /// Its ticks on which its prediction was moved beyond tolerance.
    pub corrected_ticks: u64,
    /// How far those corrections moved it on average, in the game's units.
    pub mean_correction: Option<f64>,
    /// The furthest that one did.
    pub max_correction: Option<f64>,
    /// Its ticks with no snapshot to interpolate towards.
    pub underrun_ticks: u64,
    /// The longest that a changed entity went without an update.
    pub max_staleness_ms: Option<f64>,
    /// The time from a press to the server's applying it.
    pub input_latency_ms: DelayReport,
    /// The server's ticks that had no input from it.
    pub late_inputs: u64,
    /// The snapshots sent to it.
    pub snapshots: u64,
    /// Their UDP payload.
    pub snapshot_bytes: SizeReport,
}

/// Sizes in bytes; both `None` if there was nothing to measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SizeReport {
    /// The mean.
    pub mean: Option<f64>,
    /// The largest.
    pub max: Option<u64>,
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
    /// The others, or its server, put it out.
    Expelled,
}

impl Outcome {
    pub(crate) fn of_exit(has_said_goodbye: bool) -> Self {
        if has_said_goodbye { Self::Left } else { Self::Crashed }
    }

    /// Whether the process ended its part in the match with a goodbye.
    pub(crate) fn said_goodbye(self) -> bool {
        matches!(self, Self::Left | Self::Expelled)
    }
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
            waited_for: BTreeMap::new(),
            max_stall_ms: 0.0,
            max_input_delay: None,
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

    /// The ticks that `peers` spent waiting for this one.
    pub fn ticks_waited_for(&self, peers: &[Self]) -> u64 {
        peers.iter().filter_map(|peer| peer.waited_for.get(&self.name)).sum()
    }

    pub(crate) fn add_node(&mut self, NodeStats { mispredictions, rejected, .. }: NodeStats) {
        self.mispredictions += mispredictions;
        self.rejected_packets.malformed += rejected.malformed;
        self.rejected_packets.foreign += rejected.foreign;
        self.rejected_packets.unauthentic += rejected.unauthentic;
        self.rejected_packets.replayed += rejected.replayed;
    }

    /// `max_rollback`, if it had a tick.
    #[doc(hidden)]
    pub fn deepest_rollback(&self) -> Option<u64> {
        (self.ticks > 0).then_some(self.max_rollback)
    }

    /// `max_stall_ms`, if it had a tick.
    #[doc(hidden)]
    pub fn longest_stall_ms(&self) -> Option<f64> {
        (self.ticks > 0).then_some(self.max_stall_ms)
    }

    /// The share of its ticks that were stalled, from 0 to 1; `None` if it had none.
    pub fn stall_share(&self) -> Option<f64> {
        share(self.stalled_ticks, self.ticks)
    }

    /// The share on which it was corrected; `None` too unless it is a client.
    pub fn corrected_share(&self) -> Option<f64> {
        share(self.client?.corrected_ticks, self.ticks)
    }

    /// The share with nothing to interpolate towards; `None` too unless it is a client.
    pub fn underrun_share(&self) -> Option<f64> {
        share(self.client?.underrun_ticks, self.ticks)
    }
}

/// What only a [`Node`](crate::Node) can count. The harness measures everything else itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeStats {
    /// Remote inputs that differed from the guess in use when they arrived.
    pub mispredictions: u64,
    /// Datagrams that it dropped.
    pub rejected: RejectedPackets,
    /// The bytes that it now holds in buffers that can grow.
    pub buffered_bytes: usize,
}

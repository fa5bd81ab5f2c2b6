//! What `match` has to say at the end.

use std::collections::BTreeMap;

use lagstorm_net::SocketStats;
use lagstorm_rollback::RejectedPackets;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    /// It reached `--frames`.
    Finished,
    /// By Ctrl-C.
    #[default]
    Stopped,
    /// It could not go on.
    Failed,
}

/// The JSON document.
#[derive(Default, Serialize)]
pub(super) struct Outcome {
    pub(super) passed: bool,
    pub(super) ending: Ending,
    pub(super) error: Option<String>,
    pub(super) game: String,
    /// The public part of the room code.
    pub(super) room: String,
    pub(super) slot: Option<String>,
    pub(super) confirmed_frame: u64,
    pub(super) final_frame: Option<u64>,
    pub(super) final_checksum: Option<String>,
    pub(super) members: Vec<String>,
    pub(super) drops: Vec<Change>,
    pub(super) joins: Vec<Change>,
    pub(super) desyncs: Vec<Desync>,
    pub(super) rollbacks: u64,
    pub(super) max_rollback: u64,
    pub(super) mispredictions: u64,
    pub(super) stalled_ticks: u64,
    pub(super) rejected_packets: RejectedPackets,
    pub(super) links: BTreeMap<String, Link>,
    pub(super) socket: SocketStats,
    pub(super) replay: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Change {
    pub(super) peer: String,
    pub(super) frame: u64,
}

#[derive(Serialize)]
pub(super) struct Desync {
    pub(super) peer: String,
    pub(super) frame: u64,
    pub(super) fields: Vec<String>,
    pub(super) dump: String,
}

/// A link as it was when its peer was last heard.
#[derive(Serialize)]
pub(super) struct Link {
    pub(super) path: String,
    pub(super) rtt_ms: f64,
    pub(super) jitter_ms: f64,
    pub(super) loss: f32,
}

//! What `match` has to say at the end.

use std::collections::{BTreeMap, BTreeSet};

use lagstorm_net::SocketStats;
use lagstorm_rollback::RejectedPackets;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    /// It reached `--frames`, or watched until the match was gone.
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
    /// The peers that have had another state, whether or not a dump came of it.
    #[serde(skip)]
    pub(super) differing: BTreeSet<String>,
    pub(super) rollbacks: u64,
    pub(super) max_rollback: u64,
    pub(super) mispredictions: u64,
    pub(super) stalled_ticks: u64,
    pub(super) rejected_packets: RejectedPackets,
    pub(super) links: BTreeMap<String, Link>,
    pub(super) socket: SocketStats,
    pub(super) replay: Option<String>,
}

impl Outcome {
    /// Why it fails, if it was stopped too soon.
    pub(super) fn explain_stop(&self) -> Option<String> {
        if self.ending != Ending::Stopped || self.final_checksum.is_some() {
            return None;
        }
        if self.slot.is_none() {
            return Some("stopped before it had a slot".to_owned());
        }
        let when = match self.replay {
            Some(_) => format!("at frame {}", self.confirmed_frame),
            None => "before the match started".to_owned(),
        };
        Some(format!("stopped {when}, short of --frames {}", self.final_frame?))
    }

    /// The last line, where there is no error.
    pub(super) fn summary(&self, may_have_healed: bool) -> String {
        let end = self.final_frame.zip(self.final_checksum.as_ref());
        let here = match end {
            Some((frame, checksum)) => format!("Frame {frame} has checksum {checksum}"),
            None => format!("Left at frame {}", self.confirmed_frame),
        };
        if !self.differing.is_empty() {
            let others = Vec::from_iter(self.differing.iter().map(String::as_str)).join(", ");
            let verb = if may_have_healed { "differed" } else { "differ" };
            format!("The peers {verb}: this one desynced from {others}. {here} here.")
        } else if end.is_some() {
            format!("{here}, with {}.", self.members.join(", "))
        } else {
            format!("{here}.")
        }
    }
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

//! The session's own reliable messages, which can be as large as a state.

use lagstorm_core::connection::Reliable;
use lagstorm_core::{Checksum, ChecksumKind, PeerId, Snapshot, canonical};
use serde::{Deserialize, Serialize};

use super::MAX_FRAME;
use crate::MAX_STATE_BYTES;
use crate::desync::{self, Evidence};
use crate::input::Record;
use crate::membership::{View, ViewId};
use crate::timeline::Adoption;

/// More than an honest peer is ever owed: a state for a dump, and one for a resync.
const MAX_BACKLOG_BYTES: usize = 3 * MAX_STATE_BYTES;

/// Those with a `request` answer the [`Follow`](super::Follow) or `WantState` of that number.
#[derive(Serialize, Deserialize)]
pub(crate) enum ControlMessage {
    Evidence(Evidence),
    /// A state to follow from, with each seat's record in that frame.
    Start {
        request: u64,
        state: Transfer,
        view: ViewId,
        records: Vec<Record>,
    },
    /// "You have a seat."
    Admission {
        request: u64,
        view: View,
    },
    /// From a host to a founder: view 0.
    Welcome(View),
    /// "Send me your state, at this frame or later."
    WantState {
        request: u64,
        not_before: u64,
    },
    Resync {
        request: u64,
        state: Transfer,
    },
}

impl ControlMessage {
    pub(crate) fn send(&self, lane: &mut Reliable) {
        if lane.unacknowledged_bytes() <= MAX_BACKLOG_BYTES {
            let mut bytes = Vec::new();
            super::encode(self, &mut bytes);
            lane.send(&bytes);
        }
    }

    /// One that cannot be read was abandoned part-way by its sender.
    pub(crate) fn poll(lane: &mut Reliable) -> Option<Self> {
        std::iter::from_fn(|| lane.poll_message()).find_map(|bytes| canonical::decode(&bytes).ok())
    }
}

/// A confirmed state on its way to another peer.
#[derive(Serialize, Deserialize)]
pub(crate) struct Transfer {
    pub(crate) frame: u64,
    pub(crate) checksum: Checksum,
    pub(crate) running: u64,
    /// Its packed bytes and their SHA-256, unless it is too large to send.
    pub(crate) content: Option<(Vec<u8>, Checksum)>,
}

impl Transfer {
    /// The state, if it arrived whole and decodes to what was encoded.
    pub(crate) fn open<I, S: Snapshot>(self, from: PeerId) -> Result<Adoption<I, S>, String> {
        let (bytes, sum) = self.content.ok_or("it is over the 16 MiB that can be sent")?;
        if ChecksumKind::Sha256.sum(&bytes) != sum || self.frame > MAX_FRAME {
            return Err("it was damaged on the way".to_owned());
        }
        let snapshot = canonical::unpack_exactly(&bytes)
            .map_err(|error| format!("it cannot be read back: {error}"))?;
        let (checksum, running) = (Some(self.checksum), self.running);
        let record = desync::Record { checksum, running, state: Some(bytes), inputs: Vec::new() };
        Ok(Adoption { from, frame: self.frame, snapshot, record })
    }
}

//! The lines of a replay file.

use std::collections::BTreeMap;

use lagstorm_core::{ChecksumKind, Frame, PeerId, PlayerId, Value};
use serde::{Deserialize, Serialize};

use super::bytes::{Base64, Hex};
use crate::desync::dump::{Identity, platform};

pub(super) const FORMAT: u32 = 1;

/// A replay's first line: the match's settings, and who recorded it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "replay")]
#[non_exhaustive]
pub struct Header {
    /// The version of the format.
    pub format: u32,
    /// The game's name.
    pub game: String,
    /// The game's build id.
    pub build: String,
    /// The setup data that the peers agreed on.
    pub setup: BTreeMap<String, Value>,
    /// Every peer, in order.
    pub roster: Vec<RosterEntry>,
    /// The frames in a second.
    pub tick_rate: u32,
    /// How states are summed, unless the game has a checksum of its own: `crc32` or `sha256`.
    pub checksum: String,
    /// Only the frames that are multiples of this have a checksum.
    pub save_interval: u32,
    /// The peer that recorded it.
    pub recorded_by: PeerId,
    /// That peer's processor and operating system.
    pub platform: String,
}

/// One peer in a [`Header`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RosterEntry {
    /// Its name.
    pub name: String,
    /// `player`, `host` or `spectator`.
    pub role: String,
    /// How many players it has.
    pub players: usize,
}

impl Header {
    pub(crate) fn new(
        identity: &Identity,
        roster: Vec<RosterEntry>,
        recorded_by: PeerId,
        tick_rate: u32,
        checksum: ChecksumKind,
        save_interval: u32,
    ) -> Self {
        Self {
            format: FORMAT,
            game: identity.game.clone(),
            build: identity.build.clone(),
            setup: identity.setup.clone(),
            roster,
            tick_rate,
            checksum: checksum.to_string(),
            save_interval,
            recorded_by,
            platform: platform(),
        }
    }
}

/// One confirmed frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FrameRecord {
    pub(super) frame: Frame,
    /// `None` for an absent player.
    pub(super) inputs: Vec<Option<Hex>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) joined: Vec<PlayerId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) dropped: Vec<PlayerId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) checksum: Option<Hex>,
}

/// A whole state. Unless it was adopted, it is that of the frame on the line before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Keyframe {
    #[serde(rename = "keyframe")]
    pub(super) frame: Frame,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) adopted_from: Option<PeerId>,
    /// For people, and for builds whose snapshot type has changed. A large state has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) state: Option<Value>,
    pub(super) bytes: Base64,
}

/// The last line of a replay that was not cut off.
#[derive(Serialize, Deserialize)]
pub(super) struct End {
    pub(super) end: Frame,
}

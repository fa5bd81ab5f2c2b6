//! The lines of a replay file.

use std::collections::BTreeMap;

use lagstorm_core::{
    ChecksumKind, Frame, Input, InputStatus, PeerId, PlayerId, PlayerInput, Snapshot, Value,
    canonical,
};
use serde::{Deserialize, Serialize};

use crate::bytes::{Base64, Hex};
use crate::{ReadError, Telemetry};

pub(crate) const FORMAT: u32 = 2;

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

impl RosterEntry {
    #[doc(hidden)]
    pub fn new(name: String, role: String, players: usize) -> Self {
        Self { name, role, players }
    }
}

/// This build's processor and operating system.
#[doc(hidden)]
pub fn platform() -> String {
    format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS)
}

impl Header {
    #[doc(hidden)]
    pub fn new(
        [game, build]: [&str; 2],
        setup: BTreeMap<String, Value>,
        (roster, recorded_by): (Vec<RosterEntry>, PeerId),
        (tick_rate, checksum, save_interval): (u32, ChecksumKind, u32),
    ) -> Self {
        Self {
            format: FORMAT,
            game: game.to_owned(),
            build: build.to_owned(),
            setup,
            roster,
            tick_rate,
            checksum: checksum.to_string(),
            save_interval,
            recorded_by,
            platform: platform(),
        }
    }

    /// That of a server's replay. It is the last of the `peers`, and the others have a player each.
    #[doc(hidden)]
    pub fn of_server(
        game_and_build: [&str; 2],
        setup: BTreeMap<String, Value>,
        peers: &[&str],
        (tick_rate, checksum): (u32, ChecksumKind),
    ) -> Self {
        let server = peers.len() - 1;
        let roster = peers.iter().enumerate().map(|(index, &name)| RosterEntry {
            name: name.to_owned(),
            role: if index == server { "host" } else { "player" }.to_owned(),
            players: usize::from(index != server),
        });
        let roster = (roster.collect(), PeerId::new(server as u16));
        Self::new(game_and_build, setup, roster, (tick_rate, checksum, 1))
    }

    /// How many players the match has.
    pub fn players(&self) -> usize {
        self.roster.iter().map(|peer| peer.players).fold(0, usize::saturating_add)
    }

    /// A peer's name; empty if the roster has no such peer.
    pub fn name_of(&self, peer: PeerId) -> &str {
        self.roster.get(peer.index()).map_or("", |peer| &peer.name)
    }
}

/// Any line after the settings.
#[doc(hidden)]
pub enum Line {
    Record(Record),
    Telemetry(Telemetry),
    End,
    /// A later build may add kinds of line that playing does not need.
    Unknown,
}

/// A line's first key.
pub(crate) fn kind_of(json: &str) -> &str {
    json.split('"').nth(1).unwrap_or_default()
}

impl Line {
    pub(crate) fn parse(json: &str) -> Option<Self> {
        Some(match kind_of(json) {
            "frame" => Self::Record(Record::Frame(serde_json::from_str(json).ok()?)),
            "keyframe" => Self::Record(Record::Keyframe(serde_json::from_str(json).ok()?)),
            "telemetry" => {
                Self::Telemetry(serde_json::from_str::<TelemetryLine>(json).ok()?.telemetry)
            }
            "end" => Self::End,
            _ => Self::Unknown,
        })
    }

    /// Whether it has an input for each player, if it is a frame.
    pub(crate) fn fits(&self, header: &Header) -> bool {
        !matches!(self, Self::Record(Record::Frame(it)) if it.inputs.len() != header.players())
    }

    pub(crate) fn record(&self) -> Option<&Record> {
        if let Self::Record(record) = self { Some(record) } else { None }
    }

    pub(crate) fn into_record(self) -> Option<Record> {
        if let Self::Record(record) = self { Some(record) } else { None }
    }
}

/// A line of a replay that says what was played.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Record {
    /// A confirmed frame.
    Frame(RecordedFrame),
    /// A whole state.
    Keyframe(Box<Keyframe>),
}

impl Record {
    /// The frame that the match is at after it.
    pub fn frame(&self) -> Frame {
        match self {
            Self::Frame(recorded) => recorded.frame,
            Self::Keyframe(keyframe) => keyframe.frame,
        }
    }
}

/// One confirmed frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RecordedFrame {
    /// Its number.
    pub frame: Frame,
    pub(crate) inputs: Vec<Option<Hex>>,
    /// The players that are in the match, and were not in the recorded frame before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub joined: Vec<PlayerId>,
    /// The players that are absent, and were not in the recorded frame before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<PlayerId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) checksum: Option<Hex>,
}

impl RecordedFrame {
    /// Every player's input, ready for a [`Step`](lagstorm_core::Step).
    ///
    /// # Errors
    /// If they are not inputs of this type.
    pub fn inputs<I: Input>(&self) -> Result<Vec<PlayerInput<I>>, ReadError> {
        let status =
            |bytes: Option<_>| bytes.map_or(InputStatus::Absent, |_| InputStatus::Confirmed);
        (self.input_bytes())
            .map(|bytes| decode_input(self.frame, bytes.unwrap_or_default(), status(bytes)))
            .collect()
    }

    /// The canonical bytes of every player's input; `None` for one that is absent.
    pub fn input_bytes(&self) -> impl Iterator<Item = Option<&[u8]>> {
        self.inputs.iter().map(|input| input.as_ref().map(|bytes| &bytes.0[..]))
    }

    /// Whether both have a checksum, and those differ.
    #[doc(hidden)]
    pub fn has_another_checksum_than(&self, other: &Self) -> bool {
        self.checksum
            .as_ref()
            .zip(other.checksum.as_ref())
            .is_some_and(|(ours, theirs)| ours != theirs)
    }

    /// Its state's checksum in hex, if that was saved.
    pub fn checksum(&self) -> Option<String> {
        self.checksum.as_ref().map(|checksum| hex::encode(&checksum.0))
    }
}

/// A whole state. Unless it was adopted, it is that of the frame on the line before.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Keyframe {
    /// Its frame.
    #[serde(rename = "keyframe")]
    pub frame: Frame,
    /// The peer that it came from, if it does not follow from the lines before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adopted_from: Option<PeerId>,
    /// The state field by field, for people and for other builds. One over 64 KiB has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Value>,
    pub(crate) bytes: Base64,
}

impl Keyframe {
    /// The state's canonical bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes.0
    }

    /// The state, ready for [`Game::load`](lagstorm_core::Game::load).
    ///
    /// # Errors
    /// If it is not a state of this type.
    pub fn snapshot<S: Snapshot>(&self) -> Result<S, ReadError> {
        decode_state(self.frame, self.bytes())
    }

    /// The state with each number's exact type, if `S` is the type that it was written from.
    #[doc(hidden)]
    pub fn exact_state<S: Snapshot>(&self) -> Option<Value> {
        let is_as_shown = |exact: &Value| {
            self.state.as_ref().is_none_or(|shown| {
                exact.as_read().is_some_and(|read| read.to_string() == shown.to_string())
            })
        };
        Value::from_canonical::<S>(self.bytes()).ok().filter(is_as_shown)
    }
}

/// The recorder's totals, after the frame that they name.
#[derive(Serialize, Deserialize)]
pub(crate) struct TelemetryLine {
    pub(crate) telemetry: Telemetry,
}

/// The last line of a replay that was not cut off.
#[derive(Serialize)]
pub(crate) struct End {
    pub(crate) end: Frame,
}

#[doc(hidden)]
pub fn decode_state<S: Snapshot>(frame: Frame, bytes: &[u8]) -> Result<S, ReadError> {
    // Another build's type may read the bytes, and yet write them differently.
    let state = canonical::unpack_exactly(bytes).or_else(|_| canonical::unpack(bytes));
    state.map_err(|error| ReadError::unfit("the state", frame, &error))
}

#[doc(hidden)]
pub fn decode_input<I: Input>(
    frame: Frame,
    bytes: &[u8],
    status: InputStatus,
) -> Result<PlayerInput<I>, ReadError> {
    let value =
        if status == InputStatus::Absent { Ok(I::default()) } else { canonical::unpack(bytes) };
    let value = value.map_err(|error| ReadError::unfit("an input", frame, &error))?;
    Ok(PlayerInput::new(value, status))
}

//! The evidence of one desync, as a versioned JSON document.

use std::collections::BTreeMap;

use lagstorm_core::{
    Checksum, Difference, Frame, Input, InputStatus, PlayerId, PlayerInput, Snapshot, Value, diff,
};
use lagstorm_replay::{ReadError, Telemetry, check_format, platform};
use serde::{Deserialize, Serialize};

use super::played::Played;

const FORMAT: u32 = 2;

/// The most fields that a dump lists.
pub const MAX_DIFFERENCES: usize = 1000;

/// A larger state is compared but not shown: as JSON it would be dozens of times this size.
pub const MAX_SHOWN_STATE_BYTES: usize = 1 << 20;

/// Where two simulations of one match first differed. `docs/desync-dumps.md` describes its JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename = "dump")]
#[non_exhaustive]
pub struct Dump {
    /// The version of this format.
    pub format: u32,
    /// The game's name.
    pub game: String,
    /// The setup data that the peers agreed on.
    pub setup: BTreeMap<String, Value>,
    /// The first frame whose state differs.
    pub frame: Frame,
    /// If false, `frame` differs or follows one that does, but may not be the first.
    pub frame_is_exact: bool,
    /// The fields that differ in that frame, up to 1,000 of them.
    pub diff: Vec<Difference>,
    /// What the dump lacks, and why.
    pub notes: Vec<String>,
    /// The two sides: first the one that wrote the dump (`local` in the diff), then the other.
    pub peers: [PeerState; 2],
    /// The newest state that both sides are known to have had.
    pub last_agreed: Option<AgreedState>,
    /// The confirmed inputs since then.
    pub inputs: Vec<FrameInputs>,
    /// The local side's rollbacks since then.
    pub rollbacks: Vec<Rollback>,
    /// The local side's totals and links, when the dump was made.
    pub telemetry: Option<Telemetry>,
    /// What the local side's game was asked to do around that frame, to be repeated elsewhere.
    pub played: Option<Played>,
}

/// One side of a [`Dump`], at its frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PeerState {
    /// The peer's name.
    pub name: String,
    /// The game's build id.
    pub build: String,
    /// Its processor and operating system, if known.
    pub platform: Option<String>,
    /// The state's checksum in hex, if known.
    pub checksum: Option<String>,
    /// The state, if known.
    pub state: Option<Value>,
}

/// A state that both sides of a [`Dump`] had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AgreedState {
    /// Its frame.
    pub frame: Frame,
    /// Its checksum in hex.
    pub checksum: String,
    /// The state, if it was still kept.
    pub state: Option<Value>,
}

/// Every player's input for one frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FrameInputs {
    /// The frame.
    pub frame: Frame,
    /// The inputs, in player order.
    pub players: Vec<Value>,
    /// The players that were not in the match.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<PlayerId>,
}

/// One return to an earlier state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rollback {
    /// The newest frame that had been simulated.
    pub from_frame: Frame,
    /// The frame whose state was loaded.
    pub to_frame: Frame,
}

impl Rollback {
    /// A return from the newest simulated frame to an earlier one.
    #[doc(hidden)]
    pub fn new(from_frame: u64, to_frame: u64) -> Self {
        Self { from_frame: Frame::new(from_frame), to_frame: Frame::new(to_frame) }
    }
}

impl FrameInputs {
    /// The inputs of `frame`, in player order.
    #[doc(hidden)]
    pub fn new<I: Input>(frame: u64, inputs: &[PlayerInput<I>]) -> Self {
        let value = |input: &PlayerInput<I>| Value::of(input.value()).unwrap_or(Value::Null);
        let absent = (0..).zip(inputs).filter(|(_, input)| input.status() == InputStatus::Absent);
        Self {
            frame: Frame::new(frame),
            players: inputs.iter().map(value).collect(),
            absent: absent.map(|(player, _)| PlayerId::new(player)).collect(),
        }
    }
}

impl AgreedState {
    /// The state of `frame`, from its canonical bytes if they were kept.
    #[doc(hidden)]
    pub fn new<S: Snapshot>(frame: u64, checksum: Checksum, state: Option<&[u8]>) -> Self {
        Self {
            frame: Frame::new(frame),
            checksum: checksum.to_string(),
            state: state
                .filter(|bytes| bytes.len() <= MAX_SHOWN_STATE_BYTES)
                .and_then(|bytes| Value::from_canonical::<S>(bytes).ok()),
        }
    }
}

/// What every dump of one session starts with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Identity {
    pub(crate) game: String,
    pub(crate) build: String,
    pub(crate) setup: BTreeMap<String, Value>,
    pub(crate) local_name: String,
}

impl Dump {
    pub(crate) fn new(identity: &Identity, remote_name: &str, frame: u64) -> Self {
        let side = |name: &str, platform: Option<String>| PeerState {
            name: name.to_owned(),
            build: identity.build.clone(),
            platform,
            checksum: None,
            state: None,
        };
        Self {
            format: FORMAT,
            game: identity.game.clone(),
            setup: identity.setup.clone(),
            frame: Frame::new(frame),
            frame_is_exact: true,
            diff: Vec::new(),
            notes: Vec::new(),
            peers: [side(&identity.local_name, Some(platform())), side(remote_name, None)],
            last_agreed: None,
            inputs: Vec::new(),
            rollbacks: Vec::new(),
            telemetry: None,
            played: None,
        }
    }

    /// An empty dump of `frame`, for another netcode to fill in. `names` are those of the side that
    /// writes it and then the other.
    pub fn between(game: &str, build: &str, names: [&str; 2], frame: Frame) -> Self {
        let [game, build, local_name] = [game, build, names[0]].map(str::to_owned);
        Self::new(
            &Identity { game, build, local_name, ..Identity::default() },
            names[1],
            frame.get(),
        )
    }

    /// Reads what [`to_json`](Self::to_json) wrote.
    ///
    /// # Errors
    /// If it is not a dump, or is one of a newer format.
    pub fn from_json(json: &[u8]) -> Result<Self, ReadError> {
        let json = check_format(json, "dump", FORMAT)?;
        serde_json::from_slice(json).map_err(|error| ReadError::invalid("dump", error))
    }

    /// Fills in both states and their diff from canonical bytes, or notes why it cannot.
    pub fn compare<S: Snapshot>(&mut self, states: [Option<&[u8]>; 2]) {
        for (peer, bytes) in self.peers.iter_mut().zip(states) {
            match bytes.map(Value::from_canonical::<S>) {
                Some(Ok(state)) => peer.state = Some(state),
                Some(Err(error)) => self
                    .notes
                    .push(format!("The state of {} cannot be read back: {error}.", peer.name)),
                None => {}
            }
        }
        if let [Some(local), Some(remote)] = states {
            self.find_differences(local, remote);
        }
        if states.iter().flatten().any(|bytes| bytes.len() > MAX_SHOWN_STATE_BYTES) {
            self.peers.iter_mut().for_each(|peer| peer.state = None);
            self.notes.push("The states are over 1 MiB, so they are left out.".to_owned());
        }
    }

    fn find_differences(&mut self, local_bytes: &[u8], remote_bytes: &[u8]) {
        if let [Some(local), Some(remote)] = self.peers.each_ref().map(|peer| peer.state.as_ref()) {
            self.diff = diff(local, remote, MAX_DIFFERENCES + 1);
        }
        if self.diff.len() > MAX_DIFFERENCES {
            self.notes.push("Over 1,000 fields differ; the first are listed.".to_owned());
            self.diff.truncate(MAX_DIFFERENCES);
        } else if local_bytes == remote_bytes {
            self.notes.push("No field differs, so the game's own checksum is at fault.".to_owned());
        } else if self.diff.is_empty() {
            let same = local_bytes.iter().zip(remote_bytes).take_while(|(a, b)| a == b).count();
            self.notes.push(format!("The canonical bytes first differ at offset {same}."));
        }
    }

    /// The paths of the fields that differ.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.diff.iter().map(|difference| difference.path.as_str())
    }

    /// The dump as indented JSON, ending in a newline.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key in a dump is a string") + "\n"
    }
}

//! What a scenario expects of its runs.

use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::json::{millis, optional_millis};
use crate::{Datum, Named, PeerRef};

/// What must hold for a run to pass. `docs/scenarios.md` defines each.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Expectations {
    /// Whether a desync is detected.
    pub desync: ExpectedDesync,
    /// Exactly these are dropped by another.
    pub disconnected: Option<Vec<PeerRef>>,
    /// Exactly these meet a mismatch at the handshake.
    pub refused: Vec<PeerRef>,
    /// Who may be running at the end without having played.
    pub never_played: NeverPlayed,
    /// Exactly these end in the match of the first.
    pub playing: Option<Vec<PeerRef>>,
    /// Everyone still running has confirmed this frame at the end.
    pub min_frames: Option<u64>,
    /// No rollback is deeper.
    pub max_rollback: Option<u64>,
    /// No peer stalls on a larger share of its ticks.
    pub max_stall: Option<f64>,
    /// No stall is longer.
    #[serde(rename = "max_stall_duration_ms", serialize_with = "optional_millis")]
    pub max_stall_duration: Option<Duration>,
    /// No link direction averages more, headers included.
    pub max_bandwidth_bits_per_second: Option<u64>,
    /// No client is corrected on a larger share of its ticks.
    pub max_corrected: Option<f64>,
    /// No client has nothing to interpolate towards on a larger share of its ticks.
    pub max_underrun: Option<f64>,
    /// No changed entity goes longer without an update.
    #[serde(rename = "max_staleness_ms", serialize_with = "optional_millis")]
    pub max_staleness: Option<Duration>,
    /// No player's input delay is longer, in frames.
    pub max_input_delay: Option<u64>,
    /// No press takes longer to be applied by the server.
    #[serde(rename = "max_input_latency_ms", serialize_with = "optional_millis")]
    pub max_input_latency: Option<Duration>,
    /// Playing the run again gives the same run.
    pub repeatable: bool,
    /// The run meets all of these: names of [`Situation`](crate::Situation)s, and the game's marks.
    pub reached: Vec<String>,
    /// After each fault, every player is playing smoothly again this soon.
    #[serde(rename = "recovers_within_ms", serialize_with = "optional_millis")]
    pub recovers_within: Option<Duration>,
    /// What holds of the game's own state.
    pub state: Vec<StateAssertion>,
    /// What holds in parts of the run.
    pub during: Vec<Window>,
}

/// Expectations of one part of a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Window {
    /// When it opens.
    #[serde(rename = "from_ms", serialize_with = "millis")]
    pub from: Duration,
    /// When it closes.
    #[serde(rename = "to_ms", serialize_with = "millis")]
    pub to: Duration,
    /// What holds in between. Only the limits and `state` can be set.
    pub expect: Expectations,
}

/// What one field of the game's confirmed states must be. Every comparison that is given applies.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StateAssertion {
    /// A JSON Pointer, in which `*` stands for each item.
    pub path: String,
    /// In which states.
    pub when: When,
    /// It is this.
    pub equals: Option<Datum>,
    /// It is not this.
    pub not_equals: Option<Datum>,
    /// It is a number that is no less.
    pub at_least: Option<f64>,
    /// It is a number that is no more.
    pub at_most: Option<f64>,
}

/// The states that a [`StateAssertion`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum When {
    /// Every one.
    Always,
    /// At least one.
    Sometimes,
    /// The last.
    End,
    /// That of this frame.
    Frame(u64),
}

impl Named for When {
    const WHAT: &'static str = "`when`";
    const ALL: &'static [(&'static str, Self)] =
        &[("always", Self::Always), ("sometimes", Self::Sometimes), ("end", Self::End)];

    fn name(self) -> &'static str {
        Self::ALL.iter().find(|(_, when)| *when == self).map_or("frame", |(name, _)| name)
    }
}

/// Whether a run is to detect a desync. It serialises as `false`, `true` or `allowed`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExpectedDesync {
    /// One fails the run.
    #[default]
    No,
    /// The lack of one fails the run.
    Yes,
    /// One may follow from `corrupt_state`, and need not.
    Allowed,
}

impl Serialize for ExpectedDesync {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Allowed => out.serialize_str("allowed"),
            _ => out.serialize_bool(*self == Self::Yes),
        }
    }
}

/// Whose process may run at `duration` without having confirmed a frame in a match. It serialises
/// as a list of names, or as `allowed`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NeverPlayed {
    /// Anyone's.
    Allowed,
    /// These peers', and no others'.
    #[serde(untagged)]
    Exactly(Vec<PeerRef>),
}

impl Default for NeverPlayed {
    fn default() -> Self {
        Self::Exactly(Vec::new())
    }
}

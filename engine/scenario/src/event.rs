//! What happens during a run.

use std::ops::Range;
use std::time::Duration;

use serde::Serialize;

use crate::json::{millis, optional_millis};
use crate::{
    Cheat, InputDelay, LineRef, LineSettings, LinkRule, LinkSettings, Links, Location, PeerRef,
};

/// Something that happens during a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// When.
    #[serde(rename = "at_ms", serialize_with = "millis")]
    pub at: Duration,
    /// How long a lasting action lasts, if not until the end.
    #[serde(rename = "for_ms", serialize_with = "optional_millis")]
    pub lasts: Option<Duration>,
    /// The time from the start of one repeat to that of the next.
    #[serde(rename = "every_ms", serialize_with = "optional_millis")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every: Option<Duration>,
    /// No repeat begins from then on.
    #[serde(rename = "until_ms", serialize_with = "optional_millis")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Duration>,
    /// How long its link settings take to move from their present values.
    #[serde(rename = "ramp_ms", serialize_with = "optional_millis")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ramp: Option<Duration>,
    /// What it stands for, in the author's words. It changes nothing in the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// What.
    #[serde(flatten)]
    pub action: Action,
    /// If it has ranges, the fields above are their lower ends, and this has the upper.
    #[serde(rename = "up_to", skip_serializing_if = "Option::is_none")]
    pub upper: Option<Box<Event>>,
    /// Its position in the file. The repeats of one event share it.
    #[serde(skip)]
    pub position: usize,
    /// Where it is written.
    #[serde(skip)]
    pub location: Location,
}

impl Event {
    /// What messages call it.
    pub fn name(&self) -> String {
        if self.at.is_zero() {
            "the event at 0s".to_owned()
        } else {
            format!("the event at {:?}", self.at)
        }
    }

    /// While it is in force, in a run of this `duration`.
    pub fn span(&self, duration: Duration) -> Range<Duration> {
        self.at..self.lasts.map_or(duration, |lasts| duration.min(self.at + lasts))
    }
}

/// What an [`Event`] does.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "events are few, and a box would be in the API")]
pub enum Action {
    /// Changes some links' settings.
    Network(LinkRule),
    /// Lets nothing through some links. A `partition` is one of these.
    Cut(Links),
    /// Changes an access line's settings.
    Line {
        /// Which.
        access: LineRef,
        /// What changes on it.
        settings: Box<LineSettings>,
    },
    /// Lets nothing through an access line.
    CutLine(LineRef),
    /// Has other programs send over an access line.
    Traffic {
        /// Which.
        access: LineRef,
        /// Up, and down.
        #[serde(rename = "bits_per_second")]
        rates: [u64; 2],
    },
    /// Stops a process, but not its clock or socket buffer.
    Freeze(PeerRef),
    /// Lets a process wake only so often.
    Slow {
        /// Which.
        peer: PeerRef,
        /// Its wakes in a second.
        tick_rate: u32,
    },
    /// Changes one number in a peer's state.
    CorruptState(PeerRef),
    /// Makes a peer's sends fail.
    SocketErrors(PeerRef),
    /// Ends a process without a word.
    Crash(PeerRef),
    /// Ends a process once it has said goodbye.
    Leave(PeerRef),
    /// Starts a new process, with no memory of the last.
    Restart(PeerRef),
    /// Has the others put a player out, and keep its seat closed while the event lasts.
    Expel(PeerRef),
    /// Gives a peer a new address.
    Rebind(PeerRef),
    /// Changes a setting in play.
    Session {
        /// Whose; every player's, if not given.
        peer: Option<PeerRef>,
        /// The new input delay.
        input_delay: InputDelay,
    },
    /// Delivers a peer's old datagrams to it again.
    ReplayPackets {
        /// Which.
        peer: PeerRef,
        /// How long after its first arrival each comes again.
        #[serde(rename = "age_ms", serialize_with = "millis")]
        age: Duration,
    },
    /// Has a stranger send a peer random datagrams.
    Junk(PeerRef),
    /// Has a peer cheat.
    Cheat {
        /// Which.
        peer: PeerRef,
        /// How.
        kind: Cheat,
    },
}

impl Action {
    /// The key that a file says it with.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Network(_) | Self::Line { .. } => "network",
            Self::Cut(Links::Across(_)) => "partition",
            Self::Cut(_) | Self::CutLine(_) => "cut",
            Self::Traffic { .. } => "traffic",
            Self::Freeze(_) => "freeze",
            Self::Slow { .. } => "slow",
            Self::CorruptState(_) => "corrupt_state",
            Self::SocketErrors(_) => "socket_errors",
            Self::Crash(_) => "crash",
            Self::Leave(_) => "leave",
            Self::Restart(_) => "restart",
            Self::Expel(_) => "expel",
            Self::Rebind(_) => "rebind",
            Self::Session { .. } => "session",
            Self::ReplayPackets { .. } => "replay_packets",
            Self::Junk(_) => "junk",
            Self::Cheat { .. } => "cheat",
        }
    }

    /// The links between machines that it changes, if it changes any.
    pub fn links(&self) -> Option<&Links> {
        match self {
            Self::Network(rule) => Some(&rule.links),
            Self::Cut(links) => Some(links),
            _ => None,
        }
    }

    /// The access line that it changes, if it changes one.
    pub fn line(&self) -> Option<&LineRef> {
        match self {
            Self::Line { access, .. } | Self::CutLine(access) | Self::Traffic { access, .. } => {
                Some(access)
            }
            _ => None,
        }
    }

    /// Whether it changes links or an access line.
    pub fn is_on_the_network(&self) -> bool {
        self.links().is_some() || self.line().is_some()
    }

    pub(crate) fn settings_mut(&mut self) -> impl Iterator<Item = &mut LinkSettings> {
        let (of_links, of_line) = match self {
            Self::Network(rule) => (Some(&mut rule.settings), None),
            Self::Line { settings, .. } => (None, Some(settings.all_mut())),
            _ => (None, None),
        };
        of_links.into_iter().chain(of_line.into_iter().flatten())
    }
}

//! A scenario with its defaults, names and units resolved.

use std::path::Path;
use std::time::Duration;

use lagstorm_link::Conditions;
use serde::Serialize;

use crate::json::millis;
use crate::{
    Action, ChecksumKind, Connect, Error, Event, Expectations, GameInfo, GameOptions, Inputs,
    LOBBY, Line, LineRef, LinkRule, LinkSettings, Location, Mode, OnDesync, PredictorKind, Role,
    Side, Template, Warnings,
};

/// A match to simulate, the network that it is played on, and what is expected of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scenario {
    /// The version of the format.
    pub format: u32,
    /// What reports call it.
    pub name: String,
    /// Free text.
    pub description: String,
    /// Words to select it by, in lower case and with `-` between parts.
    pub tags: Vec<String>,
    /// The ticket of a bug that makes it fail. Its failure is excused, and its passing is not.
    pub known_failure: Option<String>,
    /// The kinds of violation that the known failure excuses. With none, it excuses any one kind.
    pub known_failure_kinds: Vec<String>,
    /// Whether each run's outcome is compared with a stored one.
    pub snapshot: bool,
    /// Where it says so.
    #[doc(hidden)]
    #[serde(skip)]
    pub snapshot_location: Location,
    /// The kind of netcode.
    pub mode: Mode,
    /// The game's name.
    pub game: String,
    /// What is passed to the game.
    pub game_options: GameOptions,
    /// Simulated time, handshake included.
    #[serde(rename = "duration_ms", serialize_with = "millis")]
    pub duration: Duration,
    /// Frames per second.
    pub tick_rate: u32,
    /// Whether every process sends reliable messages of the harness's own, which must arrive.
    pub messages: bool,
    /// The first seed.
    pub seed: u64,
    /// How many consecutive seeds to run.
    pub seeds: u64,
    /// The machines. In authority mode they are the clients, and then the server.
    pub peers: Vec<Peer>,
    /// How the peers find each other.
    #[doc(hidden)]
    pub connect: Connect,
    /// The access lines: those with names of their own, and then those that are written in peers.
    #[doc(hidden)]
    #[serde(rename = "access")]
    pub lines: Vec<Line>,
    /// The settings of every link.
    #[doc(hidden)]
    pub network: LinkSettings,
    /// Overrides; later ones win.
    #[doc(hidden)]
    pub links: Vec<LinkRule>,
    /// What happens on the way, in the file's order.
    #[doc(hidden)]
    pub events: Vec<Event>,
    /// What must hold, beyond the checks that always run.
    #[doc(hidden)]
    pub expect: Expectations,
    /// What can be seen to have no effect without running it.
    #[doc(hidden)]
    pub warnings: Warnings,
}

impl Scenario {
    /// Reads a scenario for one of `games`, the first of which is the default. `file` gives the
    /// default name, is named in errors, and is where the files that it names are looked for. They
    /// must lie under its folder or the working directory; [`Template::open_allowing`] adds others.
    ///
    /// # Errors
    /// The first thing wrong with it. A file with a `matrix` needs a [`Template`].
    pub fn parse(file: &Path, source: &[u8], games: &[GameInfo]) -> Result<Self, Error> {
        Template::parse(file, source, &[])?.scenario(games)
    }

    /// The conditions from one peer to another, by position, before any event.
    pub fn conditions(&self, from: usize, to: usize) -> Conditions {
        let mut conditions = Conditions::default();
        self.network.apply_to(&mut conditions);
        for rule in self.links.iter().filter(|rule| rule.links.contains(from, to)) {
            rule.settings.apply_to(&mut conditions);
        }
        conditions
    }

    /// Whether it has the same machines, and the same lines and links between them before any event.
    pub(crate) fn plays_as(&self, other: &Self) -> bool {
        let is_alike = |from, to| self.conditions(from, to) == other.conditions(from, to);
        let peers = 0..self.machines();
        // Every link has one of these at an end.
        let mut hubs = self.server().map_or(peers.clone(), |server| server..server + 1);
        let lines = |it: &Self| -> Vec<_> {
            let sides = |line: &Line| [Side::Up, Side::Down].map(|it| line.settings.conditions(it));
            it.lines.iter().map(|line| (sides(line), line.nat, line.nat_timeout)).collect()
        };
        self.peers == other.peers
            && lines(self) == lines(other)
            && hubs.all(|hub| {
                peers.clone().all(|peer| peer == hub || is_alike(hub, peer) && is_alike(peer, hub))
            })
    }

    /// The server's position among the peers, in authority mode. It is the last.
    pub fn server(&self) -> Option<usize> {
        (self.mode == Mode::Authority).then(|| self.peers.len() - 1)
    }

    /// The lobby's position among the machines, if there is one. It comes after the peers.
    #[doc(hidden)]
    pub fn lobby(&self) -> Option<usize> {
        (self.connect == Connect::Lobby).then_some(self.peers.len())
    }

    /// How many machines there are: the peers, and any lobby.
    #[doc(hidden)]
    pub fn machines(&self) -> usize {
        self.peers.len() + usize::from(self.connect == Connect::Lobby)
    }

    /// The name of a peer or the lobby, by position.
    #[doc(hidden)]
    pub fn machine_name(&self, machine: usize) -> &str {
        self.peers.get(machine).map_or(LOBBY, |peer| &peer.name)
    }

    /// The position of a machine's access line, if it has one.
    #[doc(hidden)]
    pub fn line_of(&self, machine: usize) -> Option<usize> {
        Some(self.peers.get(machine)?.access.as_ref()?.index)
    }

    /// The lines that a datagram from one machine to another goes up and then down.
    #[doc(hidden)]
    pub fn lines_between(&self, from: usize, to: usize) -> [Option<usize>; 2] {
        let lines @ [up, down] = [from, to].map(|machine| self.line_of(machine));
        if up == down { [None; 2] } else { lines }
    }

    /// Whether two machines' NATs let no packet pass straight between them.
    pub(crate) fn are_walled(&self, a: usize, b: usize) -> bool {
        let [Some(a), Some(b)] = self.lines_between(a, b) else { return false };
        self.lines[a].nat.is_walled_from(self.lines[b].nat)
    }

    /// The players on all peers.
    pub fn players(&self) -> usize {
        self.peers.iter().map(|peer| peer.players).sum()
    }

    /// Whether it has a `corrupt_state` event.
    #[doc(hidden)]
    pub fn corrupts_a_state(&self) -> bool {
        self.events.iter().any(|event| matches!(event.action, Action::CorruptState(_)))
    }
}

/// One machine.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Peer {
    /// Its name.
    pub name: String,
    /// What it does in the match.
    pub role: Role,
    /// How many players it has; none, for a host or spectator.
    pub players: usize,
    /// Its slot is empty at the start: the match does not wait for it, and it joins as a newcomer.
    #[serde(rename = "open")]
    pub is_open: bool,
    /// How they play.
    #[doc(hidden)]
    pub inputs: Inputs,
    /// When its process starts.
    #[serde(rename = "start_ms", serialize_with = "millis")]
    pub start: Duration,
    /// How fast its clock runs, in parts per million over true time.
    pub clock_drift_ppm: f64,
    /// The line that it reaches the backbone by, if it is not on the backbone itself.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<LineRef>,
    /// Its netcode's settings.
    pub session: SessionSettings,
}

impl Peer {
    /// Whether it is a player or the host.
    pub fn is_member(&self) -> bool {
        self.role != Role::Spectator
    }

    /// Whether the match waits for it to start.
    pub fn is_founder(&self) -> bool {
        self.is_member() && !self.is_open
    }
}

/// A peer, or the lobby, named elsewhere in the scenario. It serialises as its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct PeerRef {
    /// Its position among the machines.
    #[serde(skip)]
    pub index: usize,
    /// Its name.
    pub name: String,
}

/// One peer's netcode settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SessionSettings {
    /// Frames between a press and its effect.
    pub input_delay: InputDelay,
    /// The deepest rollback; 0 is lockstep.
    pub max_prediction: u32,
    /// How remote inputs are guessed.
    pub predictor: PredictorKind,
    /// How states are summed.
    pub checksum: ChecksumKind,
    /// How long a peer may be silent before it is dropped.
    #[serde(rename = "disconnect_timeout_ms", serialize_with = "millis")]
    pub disconnect_timeout: Duration,
    /// What is done about a desync.
    pub on_desync: OnDesync,
    /// Only frames that are multiples of this are saved and summed.
    pub save_interval: u32,
    /// How many frames a spectator stays behind.
    pub spectator_delay: u32,
    /// Snapshots that a client is sent in a second, if the tick rate is no lower.
    pub snapshot_rate: u32,
    /// How far in the past a client shows what it does not predict.
    #[serde(rename = "interpolation_delay_ms", serialize_with = "millis")]
    pub interpolation_delay: Duration,
    /// The most that a client is sent, IP and UDP headers included.
    pub bandwidth_budget_bits_per_second: Option<u64>,
    /// How far into the past the server looks to judge a client's input; 0 is not at all.
    #[serde(rename = "max_rewind_ms", serialize_with = "millis")]
    pub max_rewind: Duration,
}

/// The frames between a press and its effect. It serialises as a number, or as `auto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum InputDelay {
    /// The netcode chooses it from what it measures.
    Auto,
    /// This many.
    #[serde(untagged)]
    Frames(u32),
}

impl InputDelay {
    pub(crate) const DEFAULT_FRAMES: u32 = 2;

    /// The delay that a process starts with.
    pub fn at_first(self) -> u32 {
        match self {
            Self::Auto => Self::DEFAULT_FRAMES,
            Self::Frames(frames) => frames,
        }
    }
}

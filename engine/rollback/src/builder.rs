//! A session's settings and roster.

use std::time::Duration;

use lagstorm_core::connection::{Connection, MAX_TERMS_BYTES, Terms};
use lagstorm_core::{ChecksumKind, Input, Key, PeerId, Snapshot, Value};
use serde::Serialize;

use crate::desync::dump::Identity;
use crate::input::{InputQueue, Presses};
use crate::link::Link;
use crate::replay::{Header, Recorder, RosterEntry};
use crate::session::Settings;
use crate::witness::Witness;
use crate::{BuildError, Neutral, Predictor, RepeatLast, Session};

/// The most players in a match.
pub const MAX_PLAYERS: usize = 64;
/// The widest prediction window, in frames.
pub const MAX_PREDICTION: u32 = 120;
/// The longest input delay, in frames.
pub const MAX_INPUT_DELAY: u32 = 120;
/// The most ticks in a second.
pub const MAX_TICK_RATE: u32 = 1000;
/// The most bytes that all players' inputs for one frame may take. Each player has an equal share.
pub const MAX_INPUT_BYTES: usize = 1024;

/// One entry in the roster. `A` is the caller's address type.
#[derive(Clone, Debug)]
pub struct Peer<A> {
    address: Option<A>,
    players: usize,
    name: Option<String>,
    key: Option<Key>,
}

impl<A> Peer<A> {
    /// This machine, with one player.
    pub fn local() -> Self {
        Self { address: None, players: 1, name: None, key: None }
    }

    /// Another machine, with one player.
    pub fn remote(address: A) -> Self {
        Self { address: Some(address), ..Self::local() }
    }

    /// Sets how many players it has.
    #[must_use]
    pub fn players(self, players: usize) -> Self {
        Self { players, ..self }
    }

    /// Names it in dumps. The default is `peer 0`, `peer 1` and so on.
    #[must_use]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Gives the link to this remote peer a key of its own, so that other members of the match
    /// cannot forge its packets. Both ends must give the same one.
    #[must_use]
    pub fn key(self, key: Key) -> Self {
        Self { key: Some(key), ..self }
    }
}

/// Builds a [`Session`].
///
/// Peers must agree on the game, build id, setup data, roster, tick rate and checksum; the
/// handshake names any that differ. The other settings are each peer's own.
#[must_use]
pub struct SessionBuilder<I, A> {
    identity: Identity,
    setup_error: Option<BuildError>,
    key: Key,
    roster: Vec<Peer<A>>,
    settings: Settings,
    records_replay: bool,
    predictor: Box<dyn Fn() -> Box<dyn Predictor<I>>>,
}

impl<I: Input, A: PartialEq> SessionBuilder<I, A> {
    /// Starts a session of `game`, whose members share `key`.
    pub fn new(game: impl Into<String>, key: Key) -> Self {
        Self {
            identity: Identity { game: game.into(), ..Identity::default() },
            setup_error: None,
            key,
            roster: Vec::new(),
            settings: Settings {
                tick_rate: 60,
                input_delay: 2,
                max_prediction: 8,
                checksum: ChecksumKind::Crc32,
                disconnect_timeout: Duration::from_secs(5),
            },
            records_replay: false,
            predictor: Box::new(|| Box::new(RepeatLast::default())),
        }
    }

    /// Adds peers to the roster. Every peer must list them in the same order, which also numbers
    /// the peers and their players from 0.
    pub fn peers(mut self, peers: impl IntoIterator<Item = Peer<A>>) -> Self {
        self.roster.extend(peers);
        self
    }

    /// Sets the game's build id. Give builds that may play each other the same one.
    pub fn build_id(mut self, build: impl Into<String>) -> Self {
        self.identity.build = build.into();
        self
    }

    /// Adds something that the starting state depends on, such as a seed, map or characters.
    pub fn setup(mut self, name: impl Into<String>, value: &(impl Serialize + ?Sized)) -> Self {
        let name = name.into();
        match Value::of(value) {
            Ok(value) => drop(self.identity.setup.insert(name, value)),
            Err(error) => {
                self.setup_error = Some(BuildError::UnsendableSetup(format!("{name}: {error}")));
            }
        }
        self
    }

    /// Sets the frames per second. The default is 60.
    pub fn tick_rate(mut self, ticks_per_second: u32) -> Self {
        self.settings.tick_rate = ticks_per_second;
        self
    }

    /// Sets how many frames later a local press applies. The default is 2.
    pub fn input_delay(mut self, frames: u32) -> Self {
        self.settings.input_delay = frames;
        self
    }

    /// Sets how far the simulation may run past the remote inputs, and so the deepest rollback.
    /// The default is 8, and 0 is lockstep.
    pub fn max_prediction(mut self, frames: u32) -> Self {
        self.settings.max_prediction = frames;
        self
    }

    /// Sets how confirmed states are summed. The default is CRC-32.
    pub fn checksum(mut self, kind: ChecksumKind) -> Self {
        self.settings.checksum = kind;
        self
    }

    /// Sets how long a peer may be silent in a match before it is dropped. The default is 5 s.
    pub fn disconnect_timeout(mut self, timeout: Duration) -> Self {
        self.settings.disconnect_timeout = timeout;
        self
    }

    /// Sets what makes each remote player's predictor, as in `.predictor(Markov::default)`.
    pub fn predictor<P: Predictor<I> + 'static>(mut self, make: impl Fn() -> P + 'static) -> Self {
        self.predictor = Box::new(move || Box::new(make()));
        self
    }

    /// Records the match, for [`Session::poll_replay`] to give out.
    pub fn record_replay(mut self) -> Self {
        self.records_replay = true;
        self
    }

    /// Builds the session.
    ///
    /// `entropy` must be random and new for each session. The handshake's nonces come from it, and
    /// they are what keeps a recording of one match from being played into another.
    ///
    /// # Errors
    /// If a setting is outside its limits, or the roster, input type or setup data cannot work.
    pub fn build<S: Snapshot>(self, entropy: u128) -> Result<Session<I, S, A>, BuildError> {
        let local = self.check_roster()?;
        self.check_settings()?;
        let terms = self.terms()?;
        let all_players: usize = self.roster.iter().map(|peer| peer.players).sum();
        let witness = Witness::new(self.records_replay.then(|| self.recorder(local)));
        let Self { mut identity, key, roster, settings, predictor, .. } = self;

        let (mut links, mut queues, mut local_players) = (Vec::new(), Vec::new(), 0..0);
        for (index, peer) in (0..).zip(roster) {
            let id = PeerId::new(index);
            let name = peer.name.unwrap_or_else(|| format!("peer {id}"));
            let players = queues.len()..queues.len() + peer.players;
            if let Some(address) = peer.address {
                queues.extend(players.clone().map(|_| InputQueue::new(predictor())));
                let key = peer.key.unwrap_or_else(|| key.clone());
                let connection = Connection::new(local, id, key, terms.clone(), entropy);
                links.push(Link::new(id, name, address, players, connection));
            } else {
                queues.extend(players.clone().map(|_| InputQueue::new(Box::new(Neutral))));
                (identity.local_name, local_players) = (name, players);
            }
        }
        let presses = Presses::new(local_players, all_players)?;
        Ok(Session::new(settings, identity, local, presses, links, queues, witness))
    }

    fn recorder(&self, local: PeerId) -> Recorder {
        let roster = self.roster.iter().enumerate().map(|(id, peer)| RosterEntry {
            name: peer.name.clone().unwrap_or_else(|| format!("peer {id}")),
            role: "player".to_owned(),
            players: peer.players,
        });
        let (Settings { tick_rate, checksum, .. }, save_interval) = (&self.settings, 1);
        let (identity, roster) = (&self.identity, roster.collect());
        Recorder::new(&Header::new(identity, roster, local, *tick_rate, *checksum, save_interval))
    }

    fn check_roster(&self) -> Result<PeerId, BuildError> {
        let max = MAX_PLAYERS as u64;
        for peer in &self.roster {
            BuildError::check("a peer's number of players", peer.players as u64, 1, max)?;
        }
        let players = self.roster.iter().map(|peer| peer.players as u64).sum();
        BuildError::check("the number of players", players, 2, max)?;

        let mut locals = Vec::new();
        for (index, peer) in self.roster.iter().enumerate() {
            let earlier = &self.roster[..index];
            if peer.address.is_none() {
                locals.push(PeerId::new(index as u16));
            } else if let Some(other) = earlier.iter().position(|p| p.address == peer.address) {
                return Err(BuildError::SharedAddress(other, index));
            }
        }
        match locals[..] {
            [local] => Ok(local),
            _ => Err(BuildError::LocalPeers(locals.len())),
        }
    }

    fn check_settings(&self) -> Result<(), BuildError> {
        let Settings { tick_rate, input_delay, max_prediction, .. } = self.settings;
        BuildError::check("tick_rate", tick_rate.into(), 1, MAX_TICK_RATE.into())?;
        BuildError::check("input_delay", input_delay.into(), 0, MAX_INPUT_DELAY.into())?;
        BuildError::check("max_prediction", max_prediction.into(), 0, MAX_PREDICTION.into())?;
        let timeout_ms = self.settings.disconnect_timeout.as_millis().min(u64::MAX.into()) as u64;
        BuildError::check("disconnect_timeout in ms", timeout_ms, 1, u64::MAX)
    }

    fn terms(&self) -> Result<Terms, BuildError> {
        if let Some(error) = &self.setup_error {
            return Err(error.clone());
        }
        let mut terms = Terms::default();
        terms.set("mode", "rollback");
        terms.set("game", &self.identity.game);
        terms.set("build", &self.identity.build);
        terms.set("tick_rate", self.settings.tick_rate);
        terms.set("checksum", self.settings.checksum);
        let players: Vec<usize> = self.roster.iter().map(|peer| peer.players).collect();
        terms.set("roster", format_args!("{players:?}"));
        for (name, value) in &self.identity.setup {
            terms.set(&format!("setup.{name}"), value);
        }
        match terms.to_bytes().len() {
            0..=MAX_TERMS_BYTES => Ok(terms),
            bytes => Err(BuildError::UnsendableSetup(format!(
                "its names and values take {bytes} of the handshake's {MAX_TERMS_BYTES} bytes; \
                 group some into one struct"
            ))),
        }
    }
}

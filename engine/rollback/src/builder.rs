//! Builds a session from its settings and roster.

use std::collections::VecDeque;
use std::time::Duration;

use lagstorm_core::bits::BitWriter;
use lagstorm_core::connection::{Budget, Connection, MAX_TERMS_BYTES, Process, Terms};
use lagstorm_core::{ChecksumKind, Input, Key, PeerId, Snapshot, Value};
use lagstorm_replay::{Header, Recorder, RosterEntry};
use serde::Serialize;

use crate::context::{Config, Context};
use crate::desync::dump::Identity;
use crate::input::{InputQueue, Presses, Stream};
use crate::pacing::Schedule;
use crate::peers::Peers;
use crate::roster::{self, Layout};
use crate::session::Validator;
use crate::settings::Settings;
use crate::simulation::Simulation;
use crate::timeline::Timeline;
use crate::wire::Format;
use crate::witness::Witness;
use crate::{BuildError, Neutral, OnDesync, Peer, Predictor, RepeatLast, Session};

/// Builds a [`Session`].
///
/// Peers must agree on the game, build id, setup data, roster, tick rate, checksum, save interval
/// and desync policy; the handshake names any that differ. The other settings are each peer's own.
///
/// A restarted process, a newcomer or a late spectator is built like any other peer. Its session
/// finds that the match is under way, and joins it.
#[must_use]
pub struct SessionBuilder<I, A> {
    identity: Identity,
    setup_error: Option<BuildError>,
    key: Key,
    roster: Vec<Peer<A>>,
    settings: Settings,
    match_number: u32,
    records_replay: bool,
    logs_keys: bool,
    validator: Validator<I>,
    predictor: Box<dyn Fn() -> Box<dyn Predictor<I>>>,
}

impl<I: Input, A: Clone + PartialEq> SessionBuilder<I, A> {
    /// Starts a session of `game`, whose members share `key`.
    pub fn new(game: impl Into<String>, key: Key) -> Self {
        Self {
            identity: Identity { game: game.into(), ..Identity::default() },
            setup_error: None,
            key,
            roster: Vec::new(),
            settings: Settings::default(),
            match_number: 0,
            records_replay: false,
            logs_keys: false,
            validator: None,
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

    /// Has the input delay follow the measured round trip and jitter, starting from
    /// [`input_delay`](Self::input_delay).
    pub fn auto_input_delay(mut self) -> Self {
        self.settings.is_delay_automatic = true;
        self
    }

    /// Sets how many frames a spectator stays behind the newest that it has. The default is 6.
    pub fn spectator_delay(mut self, frames: u32) -> Self {
        self.settings.spectator_delay = frames;
        self
    }

    /// Saves and checksums only every so many frames, for states that cost more to save than to
    /// simulate. A rollback goes back to a saved frame, so it is up to `frames - 1` deeper. The
    /// default is 1.
    pub fn save_interval(mut self, frames: u32) -> Self {
        self.settings.save_interval = frames;
        self
    }

    /// Sets what follows a desync. The default is to report it and play on.
    pub fn on_desync(mut self, policy: OnDesync) -> Self {
        self.settings.on_desync = policy;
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

    /// Makes this a later match between the same peers, with the same key. The first is number 0.
    /// Sessions with different numbers never meet, so one that is built early cannot join the last match.
    pub fn rematch(mut self, number: u32) -> Self {
        self.match_number = number;
        self
    }

    /// Sets what every input goes through before a request has it, as in
    /// `.validate_input(MyGame::validate_input)`. It is for a loop that calls [`Session::poll_request`];
    /// [`Session::drive`] calls the game's own.
    pub fn validate_input(mut self, validate: impl Fn(&mut I) + Send + 'static) -> Self {
        self.validator = Some(Box::new(validate));
        self
    }

    /// Keeps the links' keys, for [`Session::poll_key_log`] to give out. Whoever has them can read a
    /// capture of this peer's traffic, and forge more of it while the match lasts.
    pub fn log_keys(mut self) -> Self {
        self.logs_keys = true;
        self
    }

    /// Builds the session.
    ///
    /// `entropy` must be random and new for each session. The process's identity and the keys
    /// of its links come from it, so whoever knows it can speak as this peer.
    ///
    /// # Errors
    /// If a setting is outside its limits, or the roster, key, input type or setup data cannot work.
    pub fn build<S: Snapshot>(self, entropy: u128) -> Result<Session<I, S, A>, BuildError> {
        let layout = Layout::of(&self.roster)?;
        self.settings.check()?;
        let (local, local_id) = (layout.local, layout.ids[layout.local]);
        let mut process = Process::new(
            PeerId::new(local as u16),
            self.terms()?,
            self.settings.tick_rate,
            entropy,
        );
        if self.logs_keys {
            process.log_keys();
        }
        let peers = Peers::new(process, self.connections(&layout)?);
        let simulation = self.simulation(&layout)?;
        let witness = Witness::new(self.records_replay.then(|| self.recorder(local_id)));
        let Self { mut identity, roster, settings, validator, .. } = self;
        let names: Vec<_> =
            layout.ids.iter().map(|&id| roster[id.index()].name_or_default(id)).collect();
        identity.local_name.clone_from(&names[local]);
        let (silences, format) =
            (settings.silences(), Format::new(layout.seats, settings.checksum));
        let cx = Context {
            schedule: Schedule::new(settings.tick_rate),
            config: Config { settings, silences, format, identity, layout, names },
            peers,
            simulation,
            ticks: 0,
            events: VecDeque::new(),
            requests: 0,
            bits: BitWriter::default(),
            spare_requests: Vec::new(),
        };
        Ok(Session::new(cx, validator, witness))
    }

    /// By slot. A spectator has none for spectators.
    fn connections(&self, layout: &Layout) -> Result<Vec<Connection<A>>, BuildError> {
        let is_spectator = layout.is_spectator(layout.local);
        if !(is_spectator || self.key.can_take_a_seat()) {
            return Err(BuildError::SpectatorKey);
        }
        let slots = if is_spectator { layout.seats } else { layout.ids.len() };
        let connection = |slot: usize| {
            let peer = &self.roster[layout.ids[slot].index()];
            let shared = if is_spectator || layout.is_spectator(slot) {
                self.key.spectators_part()
            } else {
                self.key.clone()
            };
            let key = peer.key.as_ref().unwrap_or(&shared).for_match(self.match_number);
            let budget = Budget::new(None, self.settings.tick_rate);
            Connection::new(PeerId::new(slot as u16), key, peer.address.clone(), budget)
        };
        Ok((0..slots).map(connection).collect())
    }

    fn simulation<S: Snapshot>(&self, layout: &Layout) -> Result<Simulation<I, S>, BuildError> {
        let is_spectator = layout.is_spectator(layout.local);
        let capacity = self.settings.input_frames(is_spectator);
        let (mut streams, mut queues) = (Vec::new(), Vec::new());
        for (seat, id) in layout.ids[..layout.seats].iter().enumerate() {
            let (players, is_guessed) =
                (self.roster[id.index()].player_count(), seat != layout.local && !is_spectator);
            streams.push(Stream::new(queues.len()..queues.len() + players));
            let predictor = || if is_guessed { (self.predictor)() } else { Box::new(Neutral) };
            queues.extend((0..players).map(|_| InputQueue::new(capacity, predictor())));
        }
        let local_players = streams.get(layout.local).map_or(0..0, |own| own.players.clone());
        Ok(Simulation {
            presses: Presses::new::<I>(local_players, queues.len())?,
            timeline: Timeline::new(queues, capacity, &self.settings),
            streams,
            input_delay: self.settings.input_delay,
            stalled_ticks: 0,
        })
    }

    fn recorder(&self, local: PeerId) -> Recorder {
        let roster = (0..).zip(&self.roster).map(|(id, peer)| {
            let name = peer.name_or_default(PeerId::new(id));
            RosterEntry::new(name, peer.role.to_string(), peer.player_count())
        });
        let Settings { tick_rate, checksum, save_interval, .. } = self.settings;
        let Identity { game, build, setup, .. } = &self.identity;
        let (roster, settings) = ((roster.collect(), local), (tick_rate, checksum, save_interval));
        Recorder::new(&Header::new([game, build], setup.clone(), roster, settings))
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
        terms.set("save_interval", self.settings.save_interval);
        terms.set("on_desync", self.settings.on_desync);
        terms.set("roster", roster::describe(&self.roster));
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

//! The end that predicts its own avatar, and draws the rest a little in the past.

mod call;
mod clock;
mod mirror;
mod prediction;
mod receive;
mod techniques;
mod tick;
mod track;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use call::Call;
use clock::Clock;
use lagstorm_core::bits::BitWriter;
use lagstorm_core::connection::{Connection, Process};
use lagstorm_core::{Frame, Key, LinkStats, PlayerId, RejectedPackets, Time};
pub use mirror::Mirror;
use prediction::Prediction;
pub use techniques::Techniques;
pub use tick::Tick;

use crate::capture::Schemas;
use crate::event::Events;
use crate::outbox::Outbox;
use crate::remote::Remote;
use crate::scene::{PARTS, Scene, View, parts};
use crate::settings::{SERVER, peer_of};
use crate::{
    Authoritative, BuildError, ClientEvent, DropCause, EntityId, Error, MAX_EXTRAPOLATION,
    MAX_PLAYERS, Match,
};

/// Plays on a server whose address is of type `A`. On each turn of your loop:
///
/// 1. Give each datagram to [`handle_datagram`](Self::handle_datagram).
/// 2. While [`next_tick`](Self::next_tick) is not after now, call [`tick`](Self::tick).
/// 3. Send all that [`poll_transmit`](Self::poll_transmit) gives.
/// 4. Read all that [`poll_event`](Self::poll_event) gives.
/// 5. Draw [`drawn_avatar`](Self::drawn_avatar), [`scene`](Self::scene) and [`globals`](Self::globals).
pub struct Client<G: Authoritative, A> {
    rules: Match,
    process: Process,
    schemas: Schemas<G>,
    key: Key,
    tolerance: f64,
    smoothing: Duration,
    techniques: Techniques,
    stage: Stage,
    server: Remote<A>,
    listening_since: Time,
    clock: Clock,
    mirror: Mirror,
    snapshot_at: Time,
    prediction: Prediction<G>,
    reconciled_tick: u64,
    has_pressed: bool,
    /// When the last scene was drawn, and from what. The lock only lets drawing share the client.
    drawn: Mutex<Option<(Time, View)>>,
    bits: BitWriter,
    /// The last datagram, decrypted.
    plain: Vec<u8>,
    outbox: Outbox<A>,
    events: Events<ClientEvent>,
    stats: ClientStats,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// Until the first snapshot.
    Calling(Call),
    Playing,
    Over,
}

/// A client's totals, and how full its buffers are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ClientStats {
    /// Times that a snapshot moved the predicted avatar by more than the tolerance.
    pub corrections: u64,
    /// How far the last of them moved it.
    pub last_correction: f64,
    /// Ticks that it did not predict, being over [`MAX_PREDICTION`](crate::MAX_PREDICTION) ahead of
    /// its snapshots.
    pub unpredicted_ticks: u64,
    /// Ticks with no snapshot to interpolate towards.
    pub underruns: u64,
    /// Times that it skipped ticks to catch up with the server.
    pub clock_jumps: u64,
    /// Datagrams of snapshots that it decoded.
    pub snapshot_datagrams: u64,
    /// Those that it ignored, since a newer snapshot had come.
    pub late_snapshots: u64,
    /// Inputs whose result the server has not shown yet.
    pub pending_inputs: usize,
    /// Snapshots that are yet to be drawn.
    pub buffered_snapshots: usize,
    /// Datagrams that it dropped.
    pub rejected: RejectedPackets,
}

impl<G: Authoritative, A: Clone + PartialEq> Client<G, A> {
    /// A client that calls `server` until it answers, as the player whose ticket has this key.
    ///
    /// `entropy` must be random, and new for each client: its links' keys come from it.
    ///
    /// # Errors
    /// If a setting is outside its limits, or a declared field cannot be coded.
    pub fn new(
        rules: Match,
        server: A,
        player: PlayerId,
        key: Key,
        entropy: u128,
    ) -> Result<Self, BuildError> {
        BuildError::check("the player", player.index() as u64, 0, MAX_PLAYERS as u64 - 1)?;
        let schemas = Schemas::<G>::new()?;
        Ok(Self {
            process: rules.process(peer_of(player), schemas.layouts(), entropy)?,
            server: Remote::new(Connection::new(SERVER, key.clone(), Some(server), call::budget())),
            key,
            tolerance: 2.0 * schemas.entity.layout().position_step(),
            smoothing: Duration::from_millis(150),
            techniques: Techniques::default(),
            stage: Stage::Calling(Call::default()),
            listening_since: Time::ZERO,
            clock: Clock::new(rules.tick_rate),
            mirror: Mirror::new(parts(Duration::from_millis(100), rules.tick_rate)),
            snapshot_at: Time::ZERO,
            prediction: Prediction::new(rules.tick_rate),
            reconciled_tick: 0,
            has_pressed: false,
            drawn: Mutex::default(),
            bits: BitWriter::default(),
            plain: Vec::new(),
            outbox: Outbox::new(),
            events: Events::new(),
            stats: ClientStats::default(),
            schemas,
            rules,
        })
    }

    /// How far a snapshot may move the avatar, in the game's units, before that counts as a
    /// correction; two of its position's steps by default. The server's word is taken either way.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// How long the drawn avatar takes to glide to where it was corrected to; 150 ms by default.
    #[must_use]
    pub fn smoothing(self, smoothing: Duration) -> Self {
        Self { smoothing, ..self }
    }

    /// How long an entity runs on with no update, before it returns to its last true position;
    /// 100 ms by default, and at most [`MAX_EXTRAPOLATION`].
    #[must_use]
    pub fn extrapolation(mut self, extrapolation: Duration) -> Self {
        self.mirror.reach = parts(extrapolation.min(MAX_EXTRAPOLATION), self.rules.tick_rate);
        self
    }

    /// Turns ways of hiding latency on or off, at any time.
    pub fn set_techniques(&mut self, techniques: Techniques) {
        self.techniques = techniques;
    }

    /// Says goodbye if it has not, forgets the match, and calls the server again.
    pub fn reconnect(&mut self) {
        *self.server.connection.budget(self.clock.due) = call::budget();
        self.start_over(self.clock.due);
        self.stage = Stage::Calling(Call::default());
        let rate = self.rules.tick_rate;
        (self.mirror, self.prediction) = (Mirror::new(self.mirror.reach), Prediction::new(rate));
        (self.reconciled_tick, self.has_pressed, self.drawn) = (0, false, Mutex::default());
        self.clock.forget_server();
    }

    /// Says goodbye. Send what [`poll_transmit`](Self::poll_transmit) then gives.
    pub fn leave(&mut self) {
        if std::mem::replace(&mut self.stage, Stage::Over) != Stage::Over {
            self.server.say_goodbye(self.clock.due, DropCause::Left, &mut self.outbox);
        }
    }

    /// Sends the server a message, which arrives once and in order while the connection lasts.
    ///
    /// # Errors
    /// If it is too large, the client has not joined, or too many are waiting.
    pub fn send_message(&mut self, message: &[u8]) -> Result<(), Error> {
        match self.stage {
            Stage::Playing => self.server.queue_message(message),
            _ => Err(Error::NotConnected),
        }
    }

    /// The next datagram to send, and where to.
    pub fn poll_transmit(&mut self, now: Time) -> Option<(&A, &[u8])> {
        // Datagrams are paced as they are made, so each one that is waiting may go.
        let _ = now;
        self.outbox.poll()
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self) -> Option<ClientEvent> {
        self.events.poll()
    }

    /// The next line of the key log, with its line feed, if [`Match::log_keys`] asked for one.
    pub fn poll_key_log(&mut self) -> Option<String> {
        self.process.poll_key_log()
    }

    /// The player's avatar as predicted: the one to base logic on.
    pub fn avatar(&self) -> Option<(EntityId, &G::Entity)> {
        self.prediction.id.map(EntityId::new).zip(self.prediction.avatar.as_ref())
    }

    /// The avatar to draw. After a correction it starts from where it was, and glides to where it is.
    pub fn drawn_avatar(&self, now: Time) -> Option<G::Entity> {
        self.prediction.drawn(&self.schemas.entity, (now, self.smoothing))
    }

    /// The other entities, to draw now. The next aimed input is judged against this very scene.
    pub fn scene(&self, now: Time) -> Scene<'_, G::Entity> {
        let at = match self.techniques.interpolation {
            true => self.clock.moment(now),
            false => self.mirror.tick() * PARTS,
        };
        *self.drawn() = self.mirror.view(at).map(|view| (now, view));
        Scene { schema: &self.schemas.entity, source: &self.mirror, at }
    }

    /// An entity as the server last said it was, the avatar included.
    pub fn latest(&self, id: EntityId) -> Option<G::Entity> {
        self.mirror.get(id.get()).map(|row| self.schemas.entity.restore(row))
    }

    /// The globals as the server last said they were.
    pub fn globals(&self) -> Option<G::Globals> {
        self.mirror.globals().map(|row| self.schemas.globals.restore(row))
    }

    /// The frame of the newest snapshot.
    pub fn confirmed_frame(&self) -> Frame {
        Frame::new(self.mirror.tick())
    }

    /// The condition of its link.
    pub fn link_stats(&self) -> LinkStats {
        self.server.stats()
    }

    /// Its totals.
    pub fn stats(&self) -> ClientStats {
        let buffered_snapshots = self.mirror.depth(self.clock.moment(Time::ZERO));
        ClientStats { pending_inputs: self.prediction.pending(), buffered_snapshots, ..self.stats }
    }

    /// What it holds in buffers that can grow. Adding it up takes a while.
    pub fn buffered_bytes(&self) -> usize {
        self.server.connection.buffered_bytes() + self.mirror.bytes() + self.prediction.bytes()
    }

    /// # Panics
    /// If it is in a state that no input should lead to.
    #[doc(hidden)]
    pub fn check_invariants(&self) {
        self.server.connection.check_invariants();
        let has_snapshot = self.mirror.service.is_some();
        match self.stage {
            Stage::Calling(_) => assert!(!has_snapshot, "it has a snapshot and has not joined"),
            Stage::Playing => assert!(has_snapshot, "it has joined with no snapshot"),
            Stage::Over => {}
        }
    }

    #[doc(hidden)]
    pub fn mirror(&self) -> &Mirror {
        &self.mirror
    }

    fn drawn(&self) -> MutexGuard<'_, Option<(Time, View)>> {
        self.drawn.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<G: Authoritative, A: Clone + PartialEq> std::fmt::Debug for Client<G, A> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client")
            .field("confirmed_frame", &self.confirmed_frame())
            .finish_non_exhaustive()
    }
}

//! What both ends are built from, and the limits on it.

use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_core::connection::{MAX_TERMS_BYTES, Process, Terms};
use lagstorm_core::{PeerId, PlayerId, Value};
use serde::Serialize;

use crate::BuildError;
use crate::capture::Layouts;

/// The most players on one server.
pub const MAX_PLAYERS: usize = 4096;
/// The most ticks in a second.
pub const MAX_TICK_RATE: u32 = 1000;
/// The most canonical bytes in one input.
pub const MAX_INPUT_BYTES: usize = 256;
/// The most bytes in a message.
pub const MAX_MESSAGE_BYTES: usize = 64 << 10;
/// The narrowest budget, in bits a second.
pub const MIN_BANDWIDTH_BUDGET: u64 = 8000;
/// The longest interpolation delay.
pub const MAX_INTERPOLATION_DELAY: Duration = Duration::from_secs(1);
/// The longest that a client can extrapolate for.
pub const MAX_EXTRAPOLATION: Duration = Duration::from_millis(250);
/// The furthest that lag compensation can look back.
pub const MAX_REWIND: Duration = Duration::from_secs(2);

/// The furthest that a client predicts past its newest snapshot.
pub const MAX_PREDICTION: Duration = Duration::from_secs(10);

/// An end that has been silent for both of these may be gone.
const PATIENCE: Duration = Duration::from_secs(1);
const PATIENCE_TICKS: u32 = 4;

/// The most that inputs are held back to ride out jitter and loss. Each is sent for as long.
pub(crate) const MAX_INPUT_BUFFER: Duration = Duration::from_millis(200);

/// A loop that is further behind than this has been frozen, and does not make up the time.
pub(crate) const MAX_CATCH_UP: Duration = Duration::from_secs(1);

pub(crate) const SERVER: PeerId = PeerId::new(0);

pub(crate) fn peer_of(player: PlayerId) -> PeerId {
    PeerId::new(player.index() as u16 + 1)
}

/// `duration`, in ticks.
pub(crate) fn ticks(duration: Duration, tick_rate: u32) -> f64 {
    duration.as_nanos() as f64 * f64::from(tick_rate) / 1e9
}

/// What the server has chosen for one client, and tells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Service {
    pub(crate) snapshot_rate: u32,
    pub(crate) interpolation_delay: Duration,
    pub(crate) bandwidth_budget: Option<u64>,
}

/// What a server and its clients are both built from. All but the timeout and the key log must be
/// equal, or the handshake is refused.
#[derive(Clone, Debug)]
pub struct Match {
    game: String,
    build_id: String,
    setup: BTreeMap<String, Result<String, String>>,
    pub(crate) tick_rate: u32,
    pub(crate) disconnect_timeout: Duration,
    logs_keys: bool,
}

impl Match {
    /// A match of the game with this name.
    pub fn new(game: impl Into<String>) -> Self {
        Self {
            game: game.into(),
            build_id: String::new(),
            setup: BTreeMap::new(),
            tick_rate: 60,
            disconnect_timeout: Duration::from_secs(5),
            logs_keys: false,
        }
    }

    /// The game's build, such as a commit hash.
    #[must_use]
    pub fn build_id(self, build_id: impl Into<String>) -> Self {
        Self { build_id: build_id.into(), ..self }
    }

    /// One piece of what the game is made from, such as its map.
    #[must_use]
    pub fn setup(mut self, name: impl Into<String>, value: &(impl Serialize + ?Sized)) -> Self {
        let (name, text) = (name.into(), Value::of(value).map(|value| value.to_string()));
        self.setup.insert(name.clone(), text.map_err(|error| format!("{name}: {error}")));
        self
    }

    /// Ticks in a second; 60 by default.
    #[must_use]
    pub fn tick_rate(self, tick_rate: u32) -> Self {
        Self { tick_rate, ..self }
    }

    /// How long the other end may be silent; 5 s by default.
    #[must_use]
    pub fn disconnect_timeout(self, disconnect_timeout: Duration) -> Self {
        Self { disconnect_timeout, ..self }
    }

    /// Keeps the keys of each link for `poll_key_log`, so that a capture can be read. Whoever has the
    /// log can read and forge this end's traffic.
    #[must_use]
    pub fn log_keys(self) -> Self {
        Self { logs_keys: true, ..self }
    }

    /// The silence after which another process may take the other end's place.
    pub(crate) fn patience(&self) -> Duration {
        let ticks = Duration::from_secs(PATIENCE_TICKS.into()) / self.tick_rate;
        PATIENCE.max(ticks).min(self.disconnect_timeout)
    }

    pub(crate) fn process(
        &self,
        slot: PeerId,
        layouts: Layouts,
        entropy: u128,
    ) -> Result<Process, BuildError> {
        let mut process = Process::new(slot, self.terms(layouts)?, self.tick_rate, entropy);
        if self.logs_keys {
            process.log_keys();
        }
        Ok(process)
    }

    fn terms(&self, layouts: Layouts) -> Result<Terms, BuildError> {
        BuildError::check("tick_rate", self.tick_rate.into(), 1, MAX_TICK_RATE.into())?;
        let timeout_ms = self.disconnect_timeout.as_millis().min(u64::MAX.into()) as u64;
        BuildError::check("disconnect_timeout in ms", timeout_ms, 1, u64::MAX)?;
        let mut terms = Terms::default();
        terms.set("mode", "authority");
        terms.set("game", &self.game);
        terms.set("build", &self.build_id);
        terms.set("tick_rate", self.tick_rate);
        terms.set("fields", layouts.entity.describe() + &layouts.globals.describe());
        for (name, text) in &self.setup {
            terms.set(&format!("setup.{name}"), text.clone().map_err(BuildError::UnsendableSetup)?);
        }
        match terms.to_bytes().len() {
            ..=MAX_TERMS_BYTES => Ok(terms),
            _ => Err(BuildError::UnsendableSetup("there is too much for a handshake".to_owned())),
        }
    }
}

//! Makes a catalog's game as a replay or dump says that it was made, and plays the file on it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;

use lagstorm_core::{Frame, Game, Step, Value};
use lagstorm_replay::{
    Keyframe, Outline, ReadError, RecordedFrame, ReplayFile, StateAt, Verification,
};
use lagstorm_rollback::replay::AsPlayed;
use lagstorm_rollback::{Dump, FrameInputs, MAX_PLAYERS};
use lagstorm_scenario::{GameInfo, GameOptions, Mode};

use crate::game::{GameFactory, GameSetup, calls, panic};
use crate::play::Catalog;

/// One of a catalog's games, set up as a replay or dump says.
pub struct Resimulator<'a> {
    factory: &'a dyn Resimulate,
    info: &'a GameInfo,
    recipe: Recipe<'a>,
}

/// Why a [`Resimulator`] stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlayError {
    /// The file cannot be played with this game.
    Unplayable(ReadError),
    /// The game panicked or crashed in or after this frame, as the message says.
    BrokeDown(Frame, String),
}

impl fmt::Display for PlayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unplayable(error) => error.fmt(f),
            Self::BrokeDown(_, message) => f.write_str(message),
        }
    }
}

impl std::error::Error for PlayError {}

impl From<ReadError> for PlayError {
    fn from(error: ReadError) -> Self {
        Self::Unplayable(error)
    }
}

pub(crate) struct Recipe<'a> {
    players: usize,
    options: GameOptions,
    recorded: &'a BTreeMap<String, Value>,
    games_made: Cell<u64>,
    newest_frame: Cell<Frame>,
}

impl Catalog {
    /// The game that a replay was recorded from.
    ///
    /// # Errors
    /// A message, if this catalog has no such game, or the game no such option.
    #[doc(hidden)]
    pub fn game_of_replay<'a>(&'a self, replay: &'a Outline) -> Result<Resimulator<'a>, String> {
        let header = replay.header();
        self.resimulator(&header.game, header.players(), &header.setup)
    }

    /// The game that a dump came from.
    ///
    /// # Errors
    /// A message, if this catalog has no such game, or the game no such option.
    #[doc(hidden)]
    pub fn game_of_dump<'a>(&'a self, dump: &'a Dump) -> Result<Resimulator<'a>, String> {
        let players = dump.played.as_ref().map_or(0, |played| played.players());
        self.resimulator(&dump.game, players, &dump.setup)
    }

    fn resimulator<'a>(
        &'a self,
        game: &str,
        players: usize,
        recorded: &'a BTreeMap<String, Value>,
    ) -> Result<Resimulator<'a>, String> {
        let info = GameInfo::find(self.games(), game)?;
        let most = match info.supports(Mode::Authority) {
            true => *info.player_range().end(),
            false => MAX_PLAYERS,
        };
        if players > most {
            return Err(format!("a match has at most {most} players, not {players}"));
        }
        let (options, games_made, newest_frame) = Default::default();
        let recipe = Recipe { players, options, recorded, games_made, newest_frame };
        let mut game = Resimulator { factory: self.resimulate(info.name())?, info, recipe };
        if let Some(Value::Object(options)) = recorded.get("options") {
            for (key, value) in options {
                // Anything else is the game's own setup data, for `GameFactory::recreate`.
                if let Value::Text(value) = value {
                    game.set_option(key, value)?;
                }
            }
        }
        Ok(game)
    }
}

impl Resimulator<'_> {
    /// Sets one of the game's options, in place of the recorded value.
    ///
    /// # Errors
    /// A message that names the nearest valid key or value.
    pub fn set_option(&mut self, key: &str, value: &str) -> Result<(), String> {
        self.recipe.options.set(self.info, key, value)
    }

    /// This build of the game's id.
    pub fn build_id(&self) -> &str {
        self.factory.build()
    }

    /// See [`ReplayFile::verify`].
    ///
    /// # Errors
    /// If the replay does not fit the game, or the game panics.
    pub fn verify(&self, replay: &ReplayFile) -> Result<Verification, PlayError> {
        self.guarded(|| self.factory.verify(&self.recipe, replay))
    }

    /// See [`ReplayFile::state_at`].
    ///
    /// # Errors
    /// If the replay lacks that frame or does not fit the game, or the game panics.
    pub fn state_at(&self, replay: &ReplayFile, frame: Frame) -> Result<StateAt, PlayError> {
        self.guarded(|| self.factory.state_at(&self.recipe, replay, frame))
    }

    /// See [`Dump::replay_as_played`].
    ///
    /// # Errors
    /// If the dump cannot be repeated on the game, or the game panics.
    pub fn as_played(&self, dump: &Dump) -> Result<AsPlayed, PlayError> {
        self.guarded(|| self.factory.as_played(&self.recipe, dump))
    }

    pub(super) fn inputs(&self, recorded: &RecordedFrame) -> Result<FrameInputs, PlayError> {
        self.guarded(|| self.factory.inputs(recorded))
    }

    pub(super) fn exact_state(&self, keyframe: &Keyframe) -> Option<Value> {
        self.guarded(|| Ok(self.factory.exact_state(keyframe))).ok()?
    }

    fn guarded<T>(&self, work: impl FnOnce() -> Result<T, ReadError>) -> Result<T, PlayError> {
        let placed = |breakdown: panic::Breakdown| {
            let frame = self.recipe.newest_frame.get();
            PlayError::BrokeDown(frame, breakdown.at_frame(frame))
        };
        panic::catch(work).map_err(placed)?.map_err(PlayError::Unplayable)
    }
}

/// A [`GameFactory`], with its game's types hidden.
pub(crate) trait Resimulate {
    fn build(&self) -> &str;
    fn verify(&self, recipe: &Recipe, replay: &ReplayFile) -> Result<Verification, ReadError>;
    fn state_at(
        &self,
        recipe: &Recipe,
        replay: &ReplayFile,
        at: Frame,
    ) -> Result<StateAt, ReadError>;
    fn as_played(&self, recipe: &Recipe, dump: &Dump) -> Result<AsPlayed, ReadError>;
    fn inputs(&self, recorded: &RecordedFrame) -> Result<FrameInputs, ReadError>;
    fn exact_state(&self, keyframe: &Keyframe) -> Option<Value>;
}

impl<F: GameFactory> Resimulate for F {
    fn build(&self) -> &str {
        self.build_id()
    }

    fn verify(&self, recipe: &Recipe, replay: &ReplayFile) -> Result<Verification, ReadError> {
        replay.verify(&mut recipe.make(self))
    }

    fn state_at(
        &self,
        recipe: &Recipe,
        replay: &ReplayFile,
        at: Frame,
    ) -> Result<StateAt, ReadError> {
        replay.state_at(|| recipe.make(self), at)
    }

    fn as_played(&self, recipe: &Recipe, dump: &Dump) -> Result<AsPlayed, ReadError> {
        dump.replay_as_played(|| recipe.make(self))
    }

    fn inputs(&self, recorded: &RecordedFrame) -> Result<FrameInputs, ReadError> {
        Ok(FrameInputs::new(recorded.frame.get(), &recorded.inputs::<<F::Game as Game>::Input>()?))
    }

    fn exact_state(&self, keyframe: &Keyframe) -> Option<Value> {
        keyframe.exact_state::<<F::Game as Game>::Snapshot>()
    }
}

impl Recipe<'_> {
    /// Each instance is on a machine of its own.
    fn make<F: GameFactory>(&self, factory: &F) -> Watched<'_, F::Game> {
        let seed = match self.recorded.get("seed") {
            Some(&Value::Integer(seed)) => seed as u64,
            _ => 0,
        };
        let machine_seed = self.games_made.replace(self.games_made.get() + 1);
        let setup = GameSetup { players: self.players, options: &self.options, seed, machine_seed };
        Watched { game: factory.recreate(&setup, self.recorded), newest_frame: &self.newest_frame }
    }
}

/// Notes each frame as it is begun, so that a panic can be placed.
struct Watched<'a, G> {
    game: G,
    newest_frame: &'a Cell<Frame>,
}

impl<G: Game> Game for Watched<'_, G> {
    type Input = G::Input;
    type Snapshot = G::Snapshot;

    fn advance(&mut self, step: &Step<'_, G::Input>) {
        self.newest_frame.set(step.frame());
        calls::advance(&mut self.game, step);
    }

    fn save(&mut self) -> G::Snapshot {
        self.game.save()
    }

    fn save_over(&mut self, old: &mut G::Snapshot) {
        self.game.save_over(old);
    }

    fn load(&mut self, snapshot: &G::Snapshot) {
        self.game.load(snapshot);
    }

    fn accept_state(&mut self, frame: Frame, theirs: &G::Snapshot) -> bool {
        self.game.accept_state(frame, theirs)
    }

    fn validate_input(input: &mut G::Input) {
        G::validate_input(input);
    }

    fn checksum(snapshot: &G::Snapshot) -> Option<u64> {
        G::checksum(snapshot)
    }
}

//! How the harness makes a game and its synthetic players.

use std::collections::BTreeMap;

use lagstorm_core::{Game, Value};
use lagstorm_link::derive_seed;
use lagstorm_scenario::{GameInfo, GameOptions, InputStyle};

use crate::Probe;

/// One player's presses, one for each frame. If they end, the player lets go of everything.
pub type Presses<I> = Box<dyn Iterator<Item = I>>;

/// Makes instances of one game, and synthetic players for it.
pub trait GameFactory: Send + Sync + 'static {
    /// The game.
    type Game: Game + 'static;

    /// Its name and options.
    fn info(&self) -> GameInfo;

    /// Its build id, for handshakes and dumps.
    fn build_id(&self) -> &str {
        ""
    }

    /// An instance at the start of a match. A run makes several, which must share nothing.
    fn create(&self, setup: &GameSetup) -> Self::Game;

    /// An instance as a recorded match began. `setup` has the recorded `seed` and `options`;
    /// override this if your sessions have other setup data, such as a map.
    fn recreate(&self, setup: &GameSetup, recorded: &BTreeMap<String, Value>) -> Self::Game {
        let _ = recorded;
        self.create(setup)
    }

    /// A player whose presses follow from `seed` alone. The harness plays `Idle` itself.
    fn player(&self, style: InputStyle, seed: u64) -> Presses<<Self::Game as Game>::Input>;

    /// Tells `probe` what must always be true of a state, and what should sometimes be. It is given
    /// each saved state that a peer confirms, unless `corrupt_state` has had a part in it.
    fn probe(&self, state: &<Self::Game as Game>::Snapshot, probe: &mut Probe<'_>) {
        let _ = (state, probe);
    }
}

/// What one instance of a game starts from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GameSetup<'a> {
    /// How many players the match has.
    pub players: usize,
    /// The scenario's `game_options`.
    pub options: &'a GameOptions,
    /// The same on every peer: seed the game's own randomness with it.
    pub seed: u64,
    /// Different on every peer. It stands in for what differs between real machines, so a
    /// deterministic game's state never depends on it.
    pub machine_seed: u64,
}

pub(crate) fn game_seed(run_seed: u64) -> u64 {
    derive_seed(run_seed, "game")
}

/// Makes the games and players of one run.
pub(crate) struct Maker<'a, F> {
    pub(crate) factory: &'a F,
    pub(crate) players: usize,
    pub(crate) options: &'a GameOptions,
    pub(crate) run_seed: u64,
}

impl<F: GameFactory> Maker<'_, F> {
    pub(crate) fn game(&self, machine: &str) -> F::Game {
        self.factory.create(&GameSetup {
            players: self.players,
            options: self.options,
            seed: game_seed(self.run_seed),
            machine_seed: derive_seed(self.run_seed, &format!("machine/{machine}")),
        })
    }

    /// The players of a match whose peers are `p1`, `p2` and so on.
    pub(crate) fn one_player_each(
        &self,
        style: InputStyle,
    ) -> Vec<Presses<<F::Game as Game>::Input>> {
        (1..=self.players).map(|n| self.player(style, &format!("p{n}"), 0)).collect()
    }

    /// The `index`th player of a peer.
    pub(crate) fn player(
        &self,
        style: InputStyle,
        peer: &str,
        index: usize,
    ) -> Presses<<F::Game as Game>::Input> {
        let seed = derive_seed(self.run_seed, &format!("inputs/{index}/{peer}"));
        match style {
            InputStyle::Idle => Box::new(std::iter::empty()),
            _ => self.factory.player(style, seed),
        }
    }
}

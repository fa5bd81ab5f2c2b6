//! How the harness makes a game and its synthetic players.

use std::collections::BTreeMap;

use lagstorm_core::{Game, InputStatus, PlayerId, PlayerInput, Value};
use lagstorm_link::derive_seed;
use lagstorm_scenario::{GameInfo, GameOptions, InputStyle, Scenario};

use crate::game::calls::{self, Call};
use crate::game::{Probe, scripted};
use crate::report::Violation;

/// One player's presses, one for each frame. If they end, the player lets go of everything.
pub type Presses<I> = Box<dyn Iterator<Item = I>>;

/// A player that looks before it presses. It is shown its own peer's game as it stands, guesses
/// included, and told which player it is.
pub type Bot<G> = Box<dyn FnMut(&G, PlayerId) -> <G as Game>::Input>;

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

    /// A bot, to play in place of [`player`](Self::player). Its presses must follow from `seed` and
    /// from what it sees.
    fn bot(&self, style: InputStyle, seed: u64) -> Option<Bot<Self::Game>> {
        let _ = (style, seed);
        None
    }

    /// A bot that [`info`](Self::info) declares, for a scenario that names it. A `model` has passed that
    /// bot's check.
    fn named_bot(&self, name: &str, model: Option<&[u8]>, seed: u64) -> Option<Bot<Self::Game>> {
        let _ = (name, model, seed);
        None
    }

    /// Tells `probe` what must always be true of a state, and what should sometimes be. It is given
    /// each saved state that a peer confirms, unless `corrupt_state` has had a part in it.
    fn probe(&self, state: &<Self::Game as Game>::Snapshot, probe: &mut Probe<'_>) {
        let _ = (state, probe);
    }

    /// Calls `play`, in which a game in another process may put off its calls, and calls it again to
    /// place any fault that one of those had. Gives the violation, for if the second play has none.
    #[doc(hidden)]
    fn batch_calls(&self, play: &mut dyn FnMut()) -> Option<Violation> {
        play();
        None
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

/// What makes one player's presses.
pub(crate) enum Player<G: Game> {
    Blind(Presses<G::Input>),
    Sighted(Bot<G>),
}

impl<G: Game> Player<G> {
    pub(crate) fn press(&mut self, game: &G, id: PlayerId) -> G::Input {
        match self {
            Self::Blind(presses) => presses.next().unwrap_or_default(),
            Self::Sighted(bot) => calls::make(Call::Bot, || bot(game, id)),
        }
    }
}

/// Makes the games and players of one run.
pub(crate) struct Maker<'a, F> {
    pub(crate) factory: &'a F,
    pub(crate) players: usize,
    pub(crate) options: &'a GameOptions,
    pub(crate) run_seed: u64,
    pub(crate) game_seed: u64,
}

impl<'a, F: GameFactory> Maker<'a, F> {
    pub(crate) fn new(
        factory: &'a F,
        players: usize,
        options: &'a GameOptions,
        run_seed: u64,
    ) -> Self {
        Self { factory, players, options, run_seed, game_seed: game_seed(run_seed) }
    }

    pub(crate) fn for_run(factory: &'a F, scenario: &'a Scenario, run_seed: u64) -> Self {
        let maker = Self::new(factory, scenario.players(), &scenario.game_options, run_seed);
        Self { game_seed: scripted::recorded_seed(scenario).unwrap_or(maker.game_seed), ..maker }
    }

    pub(crate) fn game(&self, machine: &str) -> F::Game {
        let setup = GameSetup {
            players: self.players,
            options: self.options,
            seed: self.game_seed,
            machine_seed: derive_seed(self.run_seed, &format!("machine/{machine}")),
        };
        calls::make(Call::Create, || self.factory.create(&setup))
    }

    /// Gives each frame's inputs, in a match whose peers are `p1`, `p2` and so on.
    pub(crate) fn one_player_each(
        &self,
        style: InputStyle,
    ) -> impl FnMut(&F::Game) -> Vec<PlayerInput<<F::Game as Game>::Input>> + use<F> {
        let mut players: Vec<_> =
            (1..=self.players).map(|n| self.player_or_bot(style, &format!("p{n}"), 0)).collect();
        move |game| {
            let press = |(player, id): (&mut Player<F::Game>, u16)| {
                let input = calls::validated::<F::Game>(player.press(game, PlayerId::new(id)));
                PlayerInput::new(input, InputStatus::Confirmed)
            };
            players.iter_mut().zip(0..).map(press).collect()
        }
    }

    /// The `index`th player of a peer, which is the game's bot if it has one.
    pub(crate) fn player_or_bot(
        &self,
        style: InputStyle,
        peer: &str,
        index: usize,
    ) -> Player<F::Game> {
        let seed = self.input_seed(peer, index);
        let bot = (style != InputStyle::Idle).then(|| self.factory.bot(style, seed)).flatten();
        bot.map_or_else(|| Player::Blind(self.player(style, peer, index)), Player::Sighted)
    }

    /// The `index`th player of a peer.
    pub(crate) fn player(
        &self,
        style: InputStyle,
        peer: &str,
        index: usize,
    ) -> Presses<<F::Game as Game>::Input> {
        match style {
            InputStyle::Idle => Box::new(std::iter::empty()),
            _ => self.factory.player(style, self.input_seed(peer, index)),
        }
    }

    pub(crate) fn input_seed(&self, peer: &str, index: usize) -> u64 {
        derive_seed(self.run_seed, &format!("inputs/{index}/{peer}"))
    }
}

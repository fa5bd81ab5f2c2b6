//! A game made ready for the harness from a name and a few closures.

use arbitrary::Arbitrary;
use lagstorm_core::{Game, PlayerId};
use lagstorm_scenario::{GameInfo, InputStyle};

use crate::game::{Bot, GameFactory, GameSetup, Presses, Probe, arbitrary_player};

type Create<G> = Box<dyn Fn(&GameSetup) -> G + Send + Sync>;
type MakeBot<G> = Box<dyn Fn(InputStyle, u64) -> Bot<G> + Send + Sync>;
type Inspect<S> = Box<dyn Fn(&S, &mut Probe) + Send + Sync>;

enum Players<G: Game> {
    Arbitrary(fn(InputStyle, u64) -> Presses<G::Input>),
    Bots(MakeBot<G>),
}

/// A [`GameFactory`] that needs only a name and a constructor.
///
/// ```
/// use lagstorm_chaos::{Catalog, SimpleGame, SyncTest};
/// use lagstorm_core::{PlainGame, Step};
///
/// #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// struct Race(Vec<u32>);
///
/// impl PlainGame for Race {
///     type Input = u8;
///
///     fn advance(&mut self, step: &Step<'_, u8>) {
///         for (distance, input) in self.0.iter_mut().zip(step.inputs()) {
///             *distance += u32::from(*input.value());
///         }
///     }
/// }
///
/// let race = SimpleGame::new("race", |setup| Race(vec![0; setup.players]));
/// let catalog = Catalog::default().with_game(race);
/// assert_eq!(catalog.sync_test(&SyncTest::new(&catalog.games()[0])), Ok(None));
/// ```
pub struct SimpleGame<G: Game> {
    info: GameInfo,
    build_id: String,
    create: Create<G>,
    players: Players<G>,
    probe: Option<Inspect<G::Snapshot>>,
}

impl<G: Game + 'static> SimpleGame<G> {
    /// A game whose synthetic players press [arbitrary inputs](arbitrary_player()). `create` makes an
    /// instance at the start of a match; a run makes several, which must share nothing.
    pub fn new(name: &str, create: impl Fn(&GameSetup) -> G + Send + Sync + 'static) -> Self
    where
        G::Input: for<'a> Arbitrary<'a>,
    {
        Self::of(name, Box::new(create), Players::Arbitrary(arbitrary_player))
    }

    /// A game that is played by its own [`Bot`], so that its input need not be `Arbitrary`.
    /// `make_bot` is given a style of play, other than `Idle`, and a seed for each player.
    pub fn played_by<B: FnMut(&G, PlayerId) -> G::Input + 'static>(
        name: &str,
        create: impl Fn(&GameSetup) -> G + Send + Sync + 'static,
        make_bot: impl Fn(InputStyle, u64) -> B + Send + Sync + 'static,
    ) -> Self {
        let bots = Players::Bots(Box::new(move |style, seed| Box::new(make_bot(style, seed))));
        Self::of(name, Box::new(create), bots)
    }

    fn of(name: &str, create: Create<G>, players: Players<G>) -> Self {
        Self { info: GameInfo::new(name), build_id: String::new(), create, players, probe: None }
    }

    /// Declares its options, its marks and how many can play, as in `|info| info.players(2..=4)`.
    #[must_use]
    pub fn with_info(self, declare: impl FnOnce(GameInfo) -> GameInfo) -> Self {
        Self { info: declare(self.info), ..self }
    }

    /// Sets its build id, for handshakes, dumps and replays.
    #[must_use]
    pub fn with_build_id(self, build_id: impl Into<String>) -> Self {
        Self { build_id: build_id.into(), ..self }
    }

    /// Sets its [`GameFactory::probe`], which states its invariants and notes its marks.
    #[must_use]
    pub fn with_probe(
        self,
        probe: impl Fn(&G::Snapshot, &mut Probe) + Send + Sync + 'static,
    ) -> Self {
        Self { probe: Some(Box::new(probe)), ..self }
    }
}

impl<G: Game + 'static> GameFactory for SimpleGame<G> {
    type Game = G;

    fn info(&self) -> GameInfo {
        self.info.clone()
    }

    fn build_id(&self) -> &str {
        &self.build_id
    }

    fn create(&self, setup: &GameSetup) -> G {
        (self.create)(setup)
    }

    fn player(&self, style: InputStyle, seed: u64) -> Presses<G::Input> {
        match self.players {
            Players::Arbitrary(make) => make(style, seed),
            Players::Bots(_) => Box::new(std::iter::empty()),
        }
    }

    fn bot(&self, style: InputStyle, seed: u64) -> Option<Bot<G>> {
        match &self.players {
            Players::Arbitrary(_) => None,
            Players::Bots(make) => Some(make(style, seed)),
        }
    }

    fn probe(&self, state: &G::Snapshot, probe: &mut Probe<'_>) {
        if let Some(inspect) = &self.probe {
            inspect(state, probe);
        }
    }
}

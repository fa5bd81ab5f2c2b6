//! The games that can be played, and the netcode that each is played over.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use lagstorm_authority::Authoritative;
use lagstorm_bench::GameCost;
use lagstorm_core::{Game, PeerId};
use lagstorm_rollback::Dump;
use lagstorm_scenario::{GameInfo, Mode, Scenario};

use crate::game::corruption::Plan;
use crate::game::soundness::{self, Unsoundness};
use crate::game::{Benchmark, GameFactory, SyncTest, scripted};
#[cfg(unix)]
use crate::play::isolation::{self, Limits, Workers};
use crate::play::live::{LivePeer, LiveSetup, StartLive};
use crate::play::playback::Resimulate;
use crate::play::process_cast::{self, StartProcess};
use crate::play::run::Watchers;
use crate::play::{
    Capabilities, Node, NodeError, NodeSetup, ProcessSetup, ReplayChunk, RollbackNode, authority,
    rollback_cast, run,
};
use crate::report::Run;
use crate::sim::{Process, ProcessError, Tap};

/// The games that scenarios can name. The first added is the default.
#[derive(Default)]
pub struct Catalog {
    games: Vec<GameInfo>,
    entries: Vec<(Netcode, Capabilities)>,
    examinations: Mutex<BTreeMap<Subject, Arc<OnceLock<Option<Unsoundness>>>>>,
    #[cfg(unix)]
    workers: Option<Workers>,
}

/// A game's name, its number of players and its options. Each is examined once.
type Subject = (String, usize, Vec<(String, String)>);

#[derive(Clone)]
enum Netcode {
    OfAGame(Arc<dyn Entry>),
    Processes(Arc<StartProcess>),
}

/// A game and its netcode, with their types hidden.
trait Entry: StartLive + Send + Sync {
    fn examine(&self, scenario: &Scenario) -> Option<Unsoundness>;
    fn run(&self, run: (&Scenario, u64), watchers: Watchers, found: Option<&Unsoundness>) -> Run;
    fn sync_test(&self, test: &SyncTest) -> Result<Option<Dump>, Box<Unsoundness>>;
    fn benchmark(&self, benchmark: &Benchmark) -> Result<GameCost, String>;
    fn resimulate(&self) -> &dyn Resimulate;
    fn build_id(&self) -> &str;
}

pub(crate) type StartNode<G> =
    Box<dyn Fn(&NodeSetup) -> Result<Box<dyn Node<G>>, NodeError> + Send + Sync>;

/// Plays a scenario in authority mode, for a game that can be.
pub(crate) type Serve<F> = Option<fn(&F, &Scenario, u64, Watchers, Plan) -> Run>;

impl<F: GameFactory> Entry for (F, StartNode<F::Game>, Serve<F>) {
    fn examine(&self, scenario: &Scenario) -> Option<Unsoundness> {
        soundness::examine_first(&self.0, scenario)
    }

    fn run(&self, run: (&Scenario, u64), watchers: Watchers, found: Option<&Unsoundness>) -> Run {
        let (written, seed) = run;
        let play = |scenario: &Scenario, watchers: Watchers, plan| match scenario.mode {
            Mode::Authority => {
                let serve = self.2.expect("the scenario was read against this catalog");
                serve(&self.0, scenario, seed, watchers, plan)
            }
            _ => run::with_calls_batched(
                &|play| self.0.batch_calls(play),
                (scenario, watchers),
                &|watchers| rollback_cast::play(&self.0, &self.1, scenario, seed, watchers, plan),
            ),
        };
        run::run(run, watchers, &play, |run| soundness::judge(&self.0, written, found, run))
    }

    fn sync_test(&self, test: &SyncTest) -> Result<Option<Dump>, Box<Unsoundness>> {
        test.run(&self.0)
    }

    fn benchmark(&self, benchmark: &Benchmark) -> Result<GameCost, String> {
        benchmark.run(&self.0)
    }

    fn resimulate(&self) -> &dyn Resimulate {
        &self.0
    }

    fn build_id(&self) -> &str {
        self.0.build_id()
    }
}

impl Catalog {
    /// Adds a game, played over Lagstorm's rollback sessions.
    #[must_use]
    pub fn with_game<F: GameFactory>(self, factory: F) -> Self {
        self.with_netcode(factory, RollbackNode::start)
    }

    /// Adds a game that can be played in both modes: over rollback sessions, and on a server.
    #[must_use]
    pub fn with_authoritative_game<F: GameFactory<Game: Authoritative>>(self, factory: F) -> Self {
        self.with(factory, RollbackNode::start, Some(authority::play))
    }

    /// Adds a game, played over the nodes that `start` makes.
    #[must_use]
    pub fn with_netcode<F: GameFactory, N: Node<F::Game> + 'static>(
        self,
        factory: F,
        start: impl Fn(&NodeSetup) -> Result<N, NodeError> + Send + Sync + 'static,
    ) -> Self {
        self.with(factory, start, None)
    }

    /// Adds netcode of any kind, as the processes that `start` makes. It needs no game of Lagstorm's.
    #[must_use]
    pub fn with_processes<P: Process + 'static>(
        mut self,
        info: GameInfo,
        capabilities: Capabilities,
        start: impl Fn(&ProcessSetup) -> Result<P, ProcessError> + Send + Sync + 'static,
    ) -> Self {
        use crate::play::Capability::{CorruptState, Expel, Lan, Lobby, Session};
        let start: Arc<StartProcess> = Arc::new(move |setup| Ok(Box::new(start(setup)?)));
        self.games.push(info.as_processes(capabilities.mode));
        let capabilities = capabilities.without([CorruptState, Expel, Session, Lobby, Lan]);
        self.entries.push((Netcode::Processes(start), capabilities));
        self
    }

    /// Has hunts of the netcode that [`with_netcode`](Self::with_netcode) has just added draw only these.
    ///
    /// # Panics
    /// If nothing has been added, or the last was added with its capabilities.
    #[must_use]
    pub fn capable_of(mut self, capabilities: Capabilities) -> Self {
        let Some((Netcode::OfAGame(_), own)) = self.entries.last_mut() else {
            panic!("`capable_of` comes after `with_netcode`");
        };
        *own = capabilities;
        self
    }

    fn with<F: GameFactory, N: Node<F::Game> + 'static>(
        mut self,
        factory: F,
        start: impl Fn(&NodeSetup) -> Result<N, NodeError> + Send + Sync + 'static,
        serve: Serve<F>,
    ) -> Self {
        let start: StartNode<F::Game> = Box::new(move |setup| Ok(Box::new(start(setup)?)));
        let checks = scripted::checks::<<F::Game as Game>::Input>();
        let info = factory.info().checking_inputs(checks);
        self.games.push(if serve.is_some() { info.with_authority() } else { info });
        self.entries
            .push((Netcode::OfAGame(Arc::new((factory, start, serve))), Capabilities::all()));
        self
    }

    /// What scenarios are read against.
    pub fn games(&self) -> &[GameInfo] {
        &self.games
    }

    fn position(&self, game: &str) -> usize {
        let index = self.games.iter().position(|info| info.name() == game);
        index.expect("the game's name came from this catalog")
    }

    fn entry(&self, game: &str) -> Result<&dyn Entry, String> {
        match &self.entries[self.position(game)].0 {
            Netcode::OfAGame(entry) => Ok(&**entry),
            Netcode::Processes(_) => {
                Err(format!("`{game}` is only processes, which have no game to play by itself"))
            }
        }
    }

    pub(crate) fn capabilities(&self, game: &str) -> &Capabilities {
        &self.entries[self.position(game)].1
    }

    /// # Panics
    /// If the game is not in this catalog.
    #[doc(hidden)]
    pub fn build_id(&self, game: &str) -> &str {
        self.entry(game).map_or("", Entry::build_id)
    }

    pub(crate) fn resimulate(&self, game: &str) -> Result<&dyn Resimulate, String> {
        self.entry(game).map(Entry::resimulate)
    }

    /// Runs a scenario with one seed. A panic in the game or node fails the run, and so does a state
    /// that an examination before the game's first run finds unsound.
    ///
    /// # Panics
    /// If the scenario was read against games that are not in this catalog.
    pub fn run(&self, scenario: &Scenario, seed: u64) -> Run {
        self.run_with_progress(scenario, seed, &|_| {})
    }

    /// Runs it just as [`run`](Self::run) does, and gives `record` each process's replay as it grows.
    ///
    /// # Panics
    /// If the scenario was read against games that are not in this catalog.
    pub fn record(&self, scenario: &Scenario, seed: u64, record: impl Fn(ReplayChunk<'_>)) -> Run {
        self.record_with_tap(scenario, seed, &record, None)
    }

    /// As [`record`](Self::record) does, and gives `tap` each datagram that leaves or arrives,
    /// and the keys to read them with.
    #[doc(hidden)]
    pub fn record_with_tap(
        &self,
        scenario: &Scenario,
        seed: u64,
        record: &dyn Fn(ReplayChunk<'_>),
        tap: Option<Tap>,
    ) -> Run {
        let watchers = Watchers { recorder: Some(record), tap, ..Watchers::NONE };
        self.play(scenario, seed, watchers)
    }

    pub(crate) fn run_with_progress(
        &self,
        scenario: &Scenario,
        seed: u64,
        progress: &dyn Fn(Duration),
    ) -> Run {
        self.play(scenario, seed, Watchers { progress, ..Watchers::NONE })
    }

    fn play(&self, scenario: &Scenario, seed: u64, watchers: Watchers) -> Run {
        let examination =
            soundness::is_examined_first(scenario).then(|| self.examination(scenario));
        let found =
            examination.as_ref().and_then(|it| it.get_or_init(|| self.examine(scenario)).as_ref());
        #[cfg(unix)]
        if let Some(workers) = &self.workers
            && let Some(run) = workers.run(&self.games, (scenario, seed), watchers, found)
        {
            return run;
        }
        self.run_here(scenario, seed, watchers, found)
    }

    fn examination(&self, scenario: &Scenario) -> Arc<OnceLock<Option<Unsoundness>>> {
        let options = scenario.game_options.iter().map(|(key, value)| (key.into(), value.into()));
        let subject = (scenario.game.clone(), scenario.players(), options.collect());
        let mut all = self.examinations.lock().expect("nothing panics while it holds them");
        all.entry(subject).or_default().clone()
    }

    fn examine(&self, scenario: &Scenario) -> Option<Unsoundness> {
        #[cfg(unix)]
        if let Some(found) = self.workers.as_ref().and_then(|it| it.examine(&self.games, scenario))
        {
            return found;
        }
        self.examine_here(scenario)
    }

    pub(crate) fn examine_here(&self, scenario: &Scenario) -> Option<Unsoundness> {
        self.entry(&scenario.game).ok()?.examine(scenario)
    }

    pub(crate) fn run_here(
        &self,
        scenario: &Scenario,
        seed: u64,
        watchers: Watchers,
        found: Option<&Unsoundness>,
    ) -> Run {
        let position = self.position(&scenario.game);
        match &self.entries[position].0 {
            Netcode::OfAGame(entry) => entry.run((scenario, seed), watchers, found),
            Netcode::Processes(start) => {
                let netcode = (&**start, self.games[position].marks());
                let play = |it: &Scenario, watchers: Watchers, _| {
                    process_cast::play(netcode, it, seed, watchers)
                };
                run::run((scenario, seed), watchers, &play, |_| {})
            }
        }
    }

    /// The same games, with each run played in a worker process. That is this program again, which
    /// must call [`serve_if_asked`](Self::serve_if_asked) with the same catalog.
    #[cfg(unix)]
    #[doc(hidden)]
    #[must_use]
    pub fn isolated(&self, limits: Limits) -> Self {
        let (games, entries) = (self.games.clone(), self.entries.clone());
        Self { games, entries, workers: Some(Workers::new(limits)), ..Self::default() }
    }

    /// If this process is a worker of an [`isolated`](Self::isolated) catalog, it serves and never
    /// returns.
    #[cfg(unix)]
    #[doc(hidden)]
    pub fn serve_if_asked(&self) {
        isolation::serve_if_asked(self);
    }

    /// The peer in `slot` of a match on real sockets, which is played over Lagstorm's rollback
    /// sessions whatever the game's netcode. `entropy` must be random.
    ///
    /// # Errors
    /// If the session cannot be built, or the game panics.
    ///
    /// # Panics
    /// If the setup's game is not in this catalog.
    #[doc(hidden)]
    pub fn live_peer(
        &self,
        setup: &LiveSetup,
        slot: PeerId,
        entropy: u128,
    ) -> Result<Box<dyn LivePeer>, String> {
        self.entry(&setup.game)?.start_live(setup, slot, entropy).map_err(|error| error.to_string())
    }

    /// Runs a sync test, and gives a dump of the first difference that it finds.
    ///
    /// # Errors
    /// If the test could not go on, as when the game panics.
    ///
    /// # Panics
    /// If the test's game is not in this catalog.
    pub fn sync_test(&self, test: &SyncTest) -> Result<Option<Dump>, String> {
        self.entry(&test.game)?;
        self.sync_test_in_full(test).map_err(|failure| failure.message)
    }

    /// As [`sync_test`](Self::sync_test), with the dump of a state that is unsound.
    #[doc(hidden)]
    pub fn sync_test_in_full(&self, test: &SyncTest) -> Result<Option<Dump>, Box<Unsoundness>> {
        self.entry(&test.game).expect("only a game has a sync test").sync_test(test)
    }

    /// Times a game's steps, saves, loads and checksums.
    ///
    /// # Errors
    /// If the game panics, or its state cannot be serialised.
    ///
    /// # Panics
    /// If the benchmark's game is not in this catalog.
    #[doc(hidden)]
    pub fn benchmark(&self, benchmark: &Benchmark) -> Result<GameCost, String> {
        self.entry(&benchmark.game)?.benchmark(benchmark)
    }
}

use lagstorm_chaos::{Benchmark, Catalog, GameFactory, Run, RunReport, SimpleGame, SyncTest};
use lagstorm_core::{Game, Snapshot, Step};
use lagstorm_scenario::{ChecksumKind, InputStyle, Scenario};
use serde::{Deserialize, Serialize};

pub(crate) const PLAIN: &str = "{duration: 3s, inputs: mash, network: {ping: 100ms}}";

/// The newcomer comes late enough to be sent a state.
pub(crate) const LATE_JOIN: &str =
    "{duration: 17s, inputs: mash, peers: [p1, p2, {open: true, start: 15s}]}";

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Holder<T> {
    pub(crate) score: u32,
    pub(crate) held: T,
}

/// A game in few words: a state, and what a frame with the first player's press does to it.
pub(crate) struct Sketch<S> {
    state: S,
    advance: fn(&mut S, u64, u8),
    load: fn(&mut S, &S),
}

impl<S: Snapshot + Clone> Game for Sketch<S> {
    type Input = u8;
    type Snapshot = S;

    fn advance(&mut self, step: &Step<'_, u8>) {
        (self.advance)(&mut self.state, step.frame().get(), *step.inputs()[0].value());
    }

    fn save(&mut self) -> S {
        self.state.clone()
    }

    fn load(&mut self, snapshot: &S) {
        (self.load)(&mut self.state, snapshot);
    }
}

pub(crate) fn sketch<S: Snapshot + Clone + Default>(advance: fn(&mut S, u64, u8)) -> Catalog {
    sketch_loaded_by(S::clone_from, advance)
}

pub(crate) fn sketch_loaded_by<S: Snapshot + Clone + Default>(
    load: fn(&mut S, &S),
    advance: fn(&mut S, u64, u8),
) -> Catalog {
    catalog(SimpleGame::new("sketch", move |_| Sketch { state: S::default(), advance, load }))
}

pub(crate) fn catalog(game: impl GameFactory) -> Catalog {
    Catalog::default().with_game(game)
}

pub(crate) fn run(catalog: &Catalog, yaml: &str) -> RunReport {
    run_in_full(catalog, yaml).report
}

pub(crate) fn run_in_full(catalog: &Catalog, yaml: &str) -> Run {
    let scenario = Scenario::parse("test.yaml".as_ref(), yaml.as_bytes(), catalog.games());
    catalog.run(&scenario.unwrap(), 0)
}

pub(crate) fn sync_test(catalog: &Catalog) -> SyncTest {
    let mut test = SyncTest::new(&catalog.games()[0]);
    (test.frames, test.inputs) = (300, InputStyle::Mash);
    test
}

fn benchmark(catalog: &Catalog) -> Result<(), String> {
    let SyncTest { game, options, players, inputs, seed, .. } = sync_test(catalog);
    let checksum = ChecksumKind::Crc32;
    catalog.benchmark(&Benchmark { game, options, players, inputs, checksum, seed }).map(drop)
}

/// A run of `yaml`, a sync test and a benchmark must each fail with a message that has these parts.
#[track_caller]
pub(crate) fn assert_unsound(catalog: &Catalog, yaml: &str, kind: &str, parts: &[&str]) {
    let report = run(catalog, yaml);
    assert!(!report.passed && report.violations[0].kind == kind, "{:#?}", report.violations);
    assert!(report.violations.iter().all(|it| it.kind != "panic"), "{:#?}", report.violations);
    for message in [
        report.violations[0].message.clone(),
        catalog.sync_test(&sync_test(catalog)).unwrap_err(),
        benchmark(catalog).unwrap_err(),
    ] {
        println!("{message}");
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[track_caller]
pub(crate) fn assert_sound(catalog: &Catalog) {
    for yaml in [PLAIN, LATE_JOIN, "{duration: 1s, inputs: idle}"] {
        assert_eq!(run(catalog, yaml).violations, []);
    }
    assert_eq!(catalog.sync_test(&sync_test(catalog)), Ok(None));
    assert_eq!(benchmark(catalog), Ok(()));
}

//! A game that gives its own checksum is compared by that alone.

use lagstorm_chaos::{Catalog, GameFactory, GameSetup, Presses, SyncTest};
use lagstorm_core::{Game, Step};
use lagstorm_scenario::{GameInfo, InputStyle, Scenario};

use crate::game::{MixerFactory, violations};

/// Its snapshot is a sum of the inputs, and a number that differs by machine and is not rewound.
struct Sparkly {
    sum: u64,
    sparks: u64,
}

impl Game for Sparkly {
    type Input = u8;
    type Snapshot = (u64, u64);

    fn advance(&mut self, step: &Step<'_, u8>) {
        self.sum += step.inputs().iter().map(|input| u64::from(*input.value())).sum::<u64>();
        self.sparks = self.sparks.wrapping_add(1);
    }

    fn save(&mut self) -> (u64, u64) {
        (self.sum, self.sparks)
    }

    fn load(&mut self, snapshot: &(u64, u64)) {
        self.sum = snapshot.0;
    }

    fn checksum(snapshot: &(u64, u64)) -> Option<u64> {
        Some(snapshot.0)
    }
}

struct SparklyFactory;

impl GameFactory for SparklyFactory {
    type Game = Sparkly;

    fn info(&self) -> GameInfo {
        GameInfo::new("sparkly")
    }

    fn create(&self, setup: &GameSetup) -> Sparkly {
        Sparkly { sum: 0, sparks: setup.machine_seed }
    }

    fn player(&self, style: InputStyle, seed: u64) -> Presses<u8> {
        MixerFactory.player(style, seed)
    }
}

#[test]
fn what_it_leaves_out_may_differ_and_what_it_covers_may_not() {
    let catalog = Catalog::default().with_game(SparklyFactory);
    let run = |more: &str| {
        let yaml = format!("duration: 3s\nnetwork: {{ping: 150ms}}\n{more}");
        let scenario = Scenario::parse("a".as_ref(), yaml.as_bytes(), catalog.games()).unwrap();
        catalog.run(&scenario, 0).report
    };
    assert_eq!(violations(&run("")), [""; 0]);
    assert_eq!(catalog.sync_test(&SyncTest::new(&catalog.games()[0])), Ok(None));

    let corrupted = run("events: [{at: 1s, corrupt_state: p2}]\nexpect: {desync: true}");
    assert_eq!(violations(&corrupted), [""; 0]);
    assert_eq!(corrupted.desyncs[0].fields[0], "/0");
}

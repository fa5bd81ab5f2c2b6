use lagstorm_chaos::{Catalog, GameFactory, GameSetup, Presses, Run, RunReport};
use lagstorm_core::{Game, InputStatus, Step};
use lagstorm_scenario::{GameInfo, InputStyle, Scenario};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    /// Overwritten on every frame, so a change to it does not last.
    pub last_input: u8,
    pub mix: u32,
}

#[derive(Default)]
pub struct Mixer {
    state: State,
    panics_at: Option<u64>,
}

impl Game for Mixer {
    type Input = u8;
    type Snapshot = State;

    fn advance(&mut self, step: &Step<'_, u8>) {
        assert!(Some(step.frame().get()) != self.panics_at, "the boss has no health bar");
        for input in step.inputs() {
            let absent = u32::from(input.status() == InputStatus::Absent) << 8;
            self.state.last_input = *input.value();
            self.state.mix = self.state.mix.wrapping_mul(31) ^ absent ^ u32::from(*input.value());
        }
    }

    fn save(&mut self) -> State {
        self.state.clone()
    }

    fn load(&mut self, snapshot: &State) {
        self.state = snapshot.clone();
    }
}

pub struct MixerFactory;

impl GameFactory for MixerFactory {
    type Game = Mixer;

    fn info(&self) -> GameInfo {
        GameInfo::new("mixer").choice("panics", ["sometimes"])
    }

    fn create(&self, setup: &GameSetup) -> Mixer {
        let panics = setup.options.get("panics").is_some() && setup.seed.is_multiple_of(3);
        Mixer { state: State::default(), panics_at: panics.then_some(40) }
    }

    fn player(&self, style: InputStyle, seed: u64) -> Presses<u8> {
        let held = if style == InputStyle::Mash { 1 } else { 3 };
        Box::new((0..).map(move |n: u64| ((n / held).wrapping_mul(seed | 1) >> 56) as u8))
    }
}

pub fn catalog() -> Catalog {
    Catalog::default().with_game(MixerFactory)
}

pub fn scenario(yaml: &str) -> Scenario {
    Scenario::parse("test.yaml".as_ref(), yaml.as_bytes(), catalog().games()).unwrap()
}

pub fn run_with_dumps(yaml: &str) -> Run {
    let scenario = scenario(yaml);
    catalog().run(&scenario, scenario.seed)
}

pub fn run(yaml: &str) -> RunReport {
    run_with_dumps(yaml).report
}

#[track_caller]
pub fn passing(yaml: &str) -> RunReport {
    let report = run(yaml);
    assert_eq!(report.violations, []);
    report
}

/// Each violation as `kind: message`.
pub fn violations(report: &RunReport) -> Vec<String> {
    assert_eq!(report.passed, report.violations.is_empty());
    report.violations.iter().map(|v| format!("{}: {}", v.kind, v.message)).collect()
}

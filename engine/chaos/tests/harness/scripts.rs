//! Inputs from a script or a replay.

use std::cell::RefCell;

use lagstorm_chaos::{Catalog, GameFactory, GameSetup, Presses};
use lagstorm_core::{PlainGame, Step};
use lagstorm_scenario::{GameInfo, InputStyle, Scenario};
use serde::{Deserialize, Serialize};

use crate::game::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Pad {
    stick: [i8; 2],
    jumps: bool,
    aim: f32,
    tool: Tool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Tool {
    #[default]
    Hands,
    Sword,
    Potion(u8),
}

/// Its state is the first player's last input.
#[derive(Clone, Serialize, Deserialize)]
struct Echo(Pad);

impl PlainGame for Echo {
    type Input = Pad;

    fn advance(&mut self, step: &Step<'_, Pad>) {
        self.0 = step.inputs()[0].value().clone();
    }
}

struct EchoFactory;

impl GameFactory for EchoFactory {
    type Game = Echo;

    fn info(&self) -> GameInfo {
        GameInfo::new("echo")
    }

    fn create(&self, _: &GameSetup) -> Echo {
        Echo(Pad::default())
    }

    fn player(&self, _: InputStyle, _: u64) -> Presses<Pad> {
        Box::new(std::iter::empty())
    }
}

fn echo(yaml: &str) -> Result<Vec<String>, String> {
    let catalog = Catalog::default().with_game(EchoFactory);
    let scenario = Scenario::parse("echo.yaml".as_ref(), yaml.as_bytes(), catalog.games());
    Ok(violations(&catalog.run(&scenario.map_err(|error| error.to_string())?, 0).report))
}

#[test]
fn a_script_gives_only_the_fields_that_it_presses_and_can_repeat() {
    let yaml = "
        duration: 1s
        inputs:
          repeat: true
          script:
            - {press: {stick: [-1, 1], Jumps: yes}, for: 2 frames}
            - {press: {aim: 0.1, tool: Sword}}
            - {press: {tool: {Potion: 3}}}
            - {}
        expect:
          state:
            - {path: /, frame: 4, equals: {stick: [-1, 1], jumps: true, aim: 0, tool: Hands}}
            - {path: /, frame: 5, equals: {stick: [0, 0], jumps: false, aim: 0.1, tool: Sword}}
            - {path: tool.Potion, frame: 6, equals: 3}
            - {path: /tool, frame: 7, equals: Hands}
            - {path: 'stick[0]', frame: 8, equals: -1}";
    assert_eq!(echo(yaml), Ok(vec![]));
    assert_eq!(echo(&yaml.replace("repeat: true", "repeat: false")).unwrap().len(), 1);
}

#[test]
fn a_press_that_is_not_the_games_input_is_refused_at_its_place() {
    for (press, cause) in [
        ("{jmups: true}", "unknown field `jmups`; did you mean `jumps`?"),
        ("{tool: Axe}", "unknown variant `Axe`, expected one of `Hands`, `Sword`, `Potion`"),
        ("{stick: [300, 0]}", "invalid value: integer `300`, expected i8"),
        ("left", "expected struct Pad; the game's neutral input is {"),
    ] {
        let refusal = echo(&format!("inputs:\n  script:\n    - press: {press}")).unwrap_err();
        assert!(
            refusal.starts_with("echo.yaml:3:14: press: ") && refusal.contains(cause),
            "{refusal}"
        );
    }
}

fn replay_of(scenario: &Scenario, seed: u64) -> Vec<u8> {
    let replay = RefCell::new(Vec::new());
    catalog().record(scenario, seed, |chunk| {
        replay.borrow_mut().extend(chunk.bytes.iter().filter(|_| chunk.peer == 0));
    });
    replay.into_inner()
}

fn game_seed(scenario: &Scenario, seed: u64) -> lagstorm_core::Value {
    let replay = lagstorm_rollback::replay::Replay::read(&replay_of(scenario, seed)[..]).unwrap();
    replay.header().setup["seed"].clone()
}

#[test]
fn a_replays_inputs_play_the_same_match_over_another_network() {
    let recorded = scenario("{duration: 3s, inputs: mash, seed: 4}");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("match.jsonl"), replay_of(&recorded, 4)).unwrap();
    let mix_at_150 = |yaml: &str| {
        let yaml = format!(
            "{yaml}\nduration: 4s\nexpect: {{state: [{{path: /mix, frame: 150, equals: 0}}]}}"
        );
        let file = folder.path().join("again.yaml");
        let scenario = Scenario::parse(&file, yaml.as_bytes(), catalog().games()).unwrap();
        violations(&catalog().run(&scenario, scenario.seed).report)
    };
    let original = mix_at_150("inputs: mash\nseed: 4");
    assert!(original[0].starts_with("expect.state: /mix was "));
    assert_eq!(
        mix_at_150("inputs: {replay: match.jsonl}\nnetwork: {ping: 150ms, loss: 5%}"),
        original
    );
    assert_ne!(mix_at_150("inputs: {replay: match.jsonl, player: 2}"), original);

    let file = folder.path().join("again.yaml");
    let again =
        Scenario::parse(&file, b"{duration: 1s, inputs: {replay: match.jsonl}}", catalog().games());
    assert_eq!(game_seed(&again.unwrap(), 9), game_seed(&recorded, 4));
    assert_ne!(game_seed(&recorded, 9), game_seed(&recorded, 4));

    let other = Catalog::default().with_game(EchoFactory);
    let refusal = Scenario::parse(&file, b"inputs: {replay: match.jsonl}", other.games());
    assert_eq!(refusal.unwrap_err().message, "replay: it is a replay of `mixer`, not of `echo`");
}

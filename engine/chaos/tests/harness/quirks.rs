//! A game with invariants and marks of its own, and one oddity at a time.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use lagstorm_chaos::{Catalog, GameFactory, GameSetup, Presses, Probe, RunReport};
use lagstorm_core::{InputStatus, PlainGame, Step};
use lagstorm_scenario::{GameInfo, InputStyle, Scenario};
use serde::{Deserialize, Serialize};

use crate::game::{MixerFactory, violations};

#[derive(Clone, PartialEq)]
pub enum Quirk {
    Players(RangeInclusive<usize>),
    BreaksTwoRules,
    BreaksOnReturn,
    UnseededPlayers,
    UndeclaredMark,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    frames: u64,
    mix: u32,
    absent: u64,
    returns: u32,
}

impl PlainGame for Tally {
    type Input = u8;

    fn advance(&mut self, step: &Step<'_, u8>) {
        let before = std::mem::take(&mut self.absent);
        for (player, input) in step.inputs().iter().enumerate() {
            self.absent |= u64::from(input.status() == InputStatus::Absent) << player;
            self.mix = self.mix.wrapping_mul(31).wrapping_add(u32::from(*input.value()) + 1);
        }
        self.returns += (before & !self.absent).count_ones();
        self.frames += 1;
    }
}

struct TallyFactory {
    quirk: Quirk,
    players_made: AtomicU64,
}

impl GameFactory for TallyFactory {
    type Game = Tally;

    fn info(&self) -> GameInfo {
        let info = GameInfo::new("tally").mark("someone-absent").mark("an-hour-in");
        if let Quirk::Players(range) = &self.quirk { info.players(range.clone()) } else { info }
    }

    fn create(&self, _: &GameSetup) -> Tally {
        Tally::default()
    }

    fn player(&self, style: InputStyle, seed: u64) -> Presses<u8> {
        let made = self.players_made.fetch_add(1, Relaxed) + 1;
        let noise = if self.quirk == Quirk::UnseededPlayers { made } else { 0 };
        MixerFactory.player(style, seed ^ noise.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    fn probe(&self, state: &Tally, probe: &mut Probe) {
        probe.always("it counts its frames", state.frames == probe.frame().get());
        if matches!(self.quirk, Quirk::BreaksTwoRules | Quirk::BreaksOnReturn) {
            probe.always("nobody comes back", state.returns == 0);
        }
        if self.quirk == Quirk::BreaksTwoRules {
            probe.always("the mix is no multiple of 900", !state.mix.is_multiple_of(900));
        }
        probe.sometimes("someone-absent", state.absent != 0);
        probe.sometimes("an-hour-in", state.frames > 216_000);
        if self.quirk == Quirk::UndeclaredMark {
            probe.sometimes("boss", false);
        }
    }
}

pub fn quirky(quirk: Quirk) -> Catalog {
    Catalog::default().with_game(TallyFactory { quirk, players_made: AtomicU64::new(0) })
}

pub fn read(catalog: &Catalog, yaml: &str) -> Result<Scenario, String> {
    Scenario::parse("test.yaml".as_ref(), yaml.as_bytes(), catalog.games()).map_err(|it| it.message)
}

fn run(quirk: Quirk, yaml: &str) -> RunReport {
    let catalog = quirky(quirk);
    catalog.run(&read(&catalog, yaml).unwrap(), 0).report
}

const ANY: Quirk = Quirk::Players(1..=64);

#[test]
fn a_broken_rule_fails_the_run_and_names_its_first_frame() {
    let yaml = "{duration: 3s, events: [{at: 1s, leave: p2}, {at: 2s, restart: p2}]}";
    let report = run(Quirk::BreaksOnReturn, yaml);
    let frame = report.peers[0].joins[0].first_frame;
    let expected =
        format!("invariant: p1 confirmed frame {frame}, which breaks the rule: nobody comes back");
    assert!(violations(&report).contains(&expected), "{:?}", report.violations);
}

#[test]
fn a_corrupted_state_is_held_to_no_rule() {
    let report =
        run(ANY, "{duration: 2s, events: [{at: 1s, corrupt_state: p2}], expect: {desync: yes}}");
    assert_eq!(report.desyncs[0].fields, ["/frames"]);
    assert_eq!(report.violations, []);
}

#[test]
fn marks_are_reported_and_can_be_expected() {
    let yaml = "{duration: 2s, events: [{at: 1s, leave: p2}], expect: {reached: [An_Hour_In, someone-absent]}}";
    let report = run(ANY, yaml);
    assert_eq!(report.reached.last().unwrap(), "someone-absent");
    assert_eq!(violations(&report), ["expect.reached: the run never reached an-hour-in"]);
    let refusal = read(&quirky(ANY), "expect: {reached: [somone-absent]}").unwrap_err();
    assert!(refusal.ends_with("did you mean `someone-absent`?"), "{refusal}");
}

#[test]
fn a_mark_must_be_declared() {
    let found = violations(&run(Quirk::UndeclaredMark, "duration: 1s"));
    assert!(found[0].contains("the mark `boss` is not declared"), "{found:?}");
}

#[test]
fn a_scenario_must_have_as_many_players_as_its_game_takes() {
    let refusal = read(&quirky(Quirk::Players(2..=2)), "peers: 3").unwrap_err();
    assert_eq!(refusal, "peers: the number of players in `tally` is 2, not 3");
    let refusal = read(&quirky(Quirk::Players(3..=4)), "seed: 1").unwrap_err();
    assert!(refusal.ends_with("is 3 to 4, not 2"), "{refusal}");
}

#[test]
fn only_a_run_that_differs_when_played_again_is_not_repeatable() {
    let yaml = "{duration: 1s, expect: {repeatable: true}}";
    assert!(run(ANY, yaml).passed && run(Quirk::UnseededPlayers, "duration: 1s").passed);
    assert_eq!(run(Quirk::UnseededPlayers, yaml).violations[0].kind, "expect.repeatable");
}

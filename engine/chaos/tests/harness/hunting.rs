//! What hunts draw, reach and find.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use lagstorm_chaos::Capability;
use lagstorm_chaos::hunt::{Hunt, Ledger, Quarry, Watcher};
use lagstorm_chaos::{Catalog, Shard};
use lagstorm_scenario::{Action, Mode, Named, Scenario, Situation};

use crate::game::*;
use crate::quirks::{Quirk, quirky};

struct Patient;

impl Watcher for Patient {
    fn hunted(&self, _: &Ledger) {}
    fn shrunk(&self, _: usize, _: usize) {}

    fn has_hunted_enough(&self) -> bool {
        false
    }

    fn has_shrunk_enough(&self) -> bool {
        false
    }
}

fn quarry(catalog: &Catalog, without: &[Capability]) -> Quarry {
    let (game, without) = (catalog.games()[0].name().to_owned(), without.iter().copied().collect());
    Quarry { mode: Mode::Rollback, game, game_options: BTreeMap::new(), without }
}

fn drawn(catalog: &Catalog, without: &[Capability], seeds: u64) -> Vec<Scenario> {
    let quarry = quarry(catalog, without);
    let hunt = Hunt::new(catalog, &quarry).unwrap();
    (0..seeds).map(|seed| hunt.draw(seed)).collect()
}

fn hunt(catalog: &Catalog, seeds: u64) -> Ledger {
    let (quarry, jobs) = (quarry(catalog, &[]), NonZeroUsize::new(2).unwrap());
    Hunt::new(catalog, &quarry).unwrap().run((0, seeds), Shard::WHOLE, jobs, &Patient).unwrap()
}

/// What a written scenario says when it has a capability, and never otherwise.
fn sign(capability: Capability) -> String {
    match capability {
        Capability::Latency => "ping: ",
        Capability::Loss => " loss: ",
        Capability::Bottleneck => "queue: ",
        Capability::UnevenLinks => "\nlinks:",
        Capability::Host => "role: host",
        Capability::Spectator => "role: spectator",
        Capability::Newcomer => "open: true",
        Capability::LocalPlayers => "players: ",
        Capability::LateStart => "{name: p1, start: ",
        Capability::UnevenSettings => "{name: p1, session: ",
        Capability::SparseSaving => "save_interval: ",
        Capability::Resync => "on_desync: resync",
        Capability::AutoDelay => "input_delay: auto",
        Capability::Network => ", network: ",
        Capability::Session => "s, session: {peer",
        Capability::Access => "\naccess:",
        Capability::Lobby => "connect: lobby",
        Capability::Lan => "connect: lan",
        Capability::Repeat => "every: ",
        other => return format!("{}: ", other.name().replace('-', "_")),
    }
    .to_owned()
}

#[test]
fn each_capability_is_in_some_runs_and_not_in_others_and_can_be_left_out() {
    let texts = |without: &[Capability], seeds| -> Vec<String> {
        drawn(&catalog(), without, seeds).iter().map(Scenario::to_yaml).collect()
    };
    let all = texts(&[], 500);
    for &(name, capability) in Capability::ALL {
        let count =
            |texts: &[String]| texts.iter().filter(|it| it.contains(&sign(capability))).count();
        assert!((5..480).contains(&count(&all)), "{name} is in {} of 500", count(&all));
        assert_eq!(count(&texts(&[capability], 100)), 0, "{name}");
    }
}

#[test]
fn drawn_scenarios_are_valid_and_read_back_as_themselves() {
    for drawn in drawn(&catalog(), &[], 2000) {
        assert_eq!(scenario(&drawn.to_yaml()), drawn);
    }
}

#[test]
fn a_hunt_keeps_to_the_games_number_of_players() {
    for players in [1..=1, 2..=2, 3..=5] {
        let catalog = quirky(Quirk::Players(players.clone()));
        let seen: BTreeSet<usize> =
            drawn(&catalog, &[], 300).iter().map(Scenario::players).collect();
        assert_eq!(seen, players.collect());
    }
}

#[test]
fn every_check_holds_and_every_situation_is_reached() {
    let ledger = hunt(&catalog(), 400);
    assert_eq!(ledger.findings(), []);
    assert!(ledger.runs == 400 && (8..40).contains(&ledger.run_twice), "{ledger:?}");
    for (name, _) in Situation::ALL.iter().filter(|(_, it)| it.occurs_in(Mode::Rollback)) {
        assert!(ledger.reached.contains_key(*name), "{name} was never reached");
    }
}

#[test]
fn faults_are_aimed_at_the_moment_that_a_crashed_peer_is_dropped() {
    let (mut crashes, mut followed) = (0, 0);
    // Latency and a slow founder stretch the moment, which lasts two round trips.
    let without = [Capability::Latency, Capability::Slow, Capability::Restart];
    for scenario in drawn(&catalog(), &without, 2000) {
        let timeout = scenario.peers[0].session.disconnect_timeout;
        for crash in scenario.events.iter().filter(|it| matches!(it.action, Action::Crash(_))) {
            let due = crash.at + timeout;
            let is_aimed = |at| (due..due + std::time::Duration::from_millis(70)).contains(&at);
            crashes += 1;
            followed += usize::from(scenario.events.iter().any(|event| is_aimed(event.at)));
        }
    }
    // Events spread evenly would hit so short a moment after about one crash in twenty-five.
    assert!(followed * 8 > crashes, "{followed} of {crashes}");
}

#[test]
fn two_bugs_are_two_findings_however_many_runs_meet_them() {
    let findings = hunt(&quirky(Quirk::BreaksTwoRules), 30).findings();
    let mut causes: Vec<&str> = findings.iter().map(|finding| &*finding.symptom.cause).collect();
    causes.sort_unstable();
    assert_eq!(causes, ["nobody comes back", "the mix is no multiple of 900"]);
    assert!(findings[0].runs > 3 && findings[0].runs >= findings[1].runs);
}

#[test]
fn runs_that_are_played_twice_catch_what_all_peers_get_wrong_alike() {
    let findings = hunt(&quirky(Quirk::UnseededPlayers), 60).findings();
    let [finding] = &findings[..] else { panic!("{findings:?}") };
    let shrunk = finding.shrunk.as_ref().unwrap();
    assert_eq!((&*shrunk.symptom.kind, shrunk.repeatable), ("expect.repeatable", false));
    assert!(shrunk.yaml.contains("repeatable: true"), "{}", shrunk.yaml);
}

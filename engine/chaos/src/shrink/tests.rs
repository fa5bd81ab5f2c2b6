//! The edits that are made, and taken, in authority mode.

use lagstorm_scenario::draft::Draft;
use lagstorm_scenario::{GameInfo, Scenario};

use super::edits::{self, Pass};
use super::fairness::{expectations_behind, is_fair};

fn games() -> [GameInfo; 1] {
    [GameInfo::new("served").with_authority()]
}

fn scenario(yaml: &str) -> Scenario {
    let yaml = format!("mode: authority\n{yaml}");
    Scenario::parse("a".as_ref(), yaml.as_bytes(), &games()).expect("it is valid")
}

/// The scenarios that a pass would go on to run.
fn tried(best: &Scenario, pass: Pass, missed: Option<&str>) -> Vec<Scenario> {
    let draft = Draft::of(best);
    let edited = pass(best, &draft).into_iter().flat_map(|it| it.apply(&draft).read("a", &games()));
    edited.filter(|it| is_fair(best, it, missed)).collect()
}

#[test]
fn a_client_goes_with_its_events_and_the_server_stays_with_its_own() {
    let with = |peers: &str, events: &str| {
        let server = "{name: server, start: 1s}";
        scenario(&format!(
            "peers: [{peers}, {server}]\nevents: [{{at: 2s, crash: server}}{events}]"
        ))
    };
    let cut = ", {at: 3s, cut: {between: [p2, server]}}";
    assert_eq!(
        tried(&with("p1, p2", cut), edits::fewer_peers, None),
        [with("p1", ""), with("p2", cut)]
    );
    assert_eq!(tried(&with("p1", ""), edits::fewer_peers, None), []);
}

#[test]
fn a_lone_client_does_not_become_the_default_two() {
    let tried = tried(&scenario("peers: [p1, {name: server, start: 1s}]"), edits::fewer_keys, None);
    assert!(tried.contains(&scenario("peers: 1")));
    assert!(tried.iter().all(|it| it.players() == 1));
}

#[test]
fn a_limit_is_not_missed_by_changing_what_a_client_is_sent_or_cutting_the_run_short() {
    let best = scenario("session: {interpolation_delay: 300ms, bandwidth_budget: 64kbit}");
    for missed in ["max_underrun", "max_staleness", "max_bandwidth"] {
        let tried = tried(&best, edits::fewer_keys, Some(missed));
        assert!(!tried.is_empty(), "{missed}");
        assert!(tried.iter().all(|it| it.peers[0].session == best.peers[0].session), "{missed}");
    }
    assert!(tried(&best, edits::fewer_keys, None).contains(&scenario("")));
    let can_end_sooner = |missed| !tried(&best, edits::earlier_ends, Some(missed)).is_empty();
    assert_eq!(
        ["max_corrected", "max_underrun", "max_staleness"].map(can_end_sooner),
        [false, false, true]
    );
}

#[test]
fn only_the_limit_that_was_missed_is_kept() {
    let all = scenario("expect: {max_corrected: 1%, max_underrun: 2%, max_staleness: 3s}").expect;
    for (key, limit) in [("max_corrected", "1%"), ("max_underrun", "2%"), ("max_staleness", "3s")] {
        let alone = scenario(&format!("expect: {{{key}: {limit}, never_played: allowed}}")).expect;
        assert_eq!(expectations_behind(Some(key), &all), alone);
    }
}

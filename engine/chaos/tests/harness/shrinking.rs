//! What failing scenarios shrink to.

use std::cell::Cell;

use lagstorm_chaos::Catalog;
use lagstorm_chaos::shrink::shrink;

use crate::game::*;
use crate::quirks::{Quirk, quirky, read};

const CLUTTERED: &str = "
duration: 21.3s
inputs: hold
peers:
  - {name: ann, clock_drift: 310ppm, players: 2}
  - {name: bob, start: 730ms, session: {input_delay: 5}}
  - {name: cy}
  - {name: sam, role: spectator}
session: {disconnect_timeout: 1873ms, predictor: markov}
network: {ping: 37ms, jitter: 3ms, loss: 1.3%}
links: [{between: [ann, cy], duplicate: 7%}]
events:
  - {at: 2113ms, for: 50ms, partition: [[ann, sam], [bob, cy]]}
  - {at: 4s, for: 1s, junk: cy}
  - {at: 5s, rebind: sam}
";

/// The shrunk scenario's lines from `duration` on, once it is known to fail in the same way alone.
fn shrunk(catalog: &Catalog, more: &str) -> String {
    let original = read(catalog, &format!("{CLUTTERED}{more}")).unwrap();
    let shrunk = shrink(catalog, &original, &|_| false).unwrap();
    let again = read(catalog, &shrunk.yaml).unwrap();
    let [before, after] = [&original, &again].map(|it| catalog.run(it, it.seed).report.violations);
    assert_eq!((&after[0].kind, &after[0].message), (&before[0].kind, &shrunk.symptom.message));
    assert!(after.iter().all(|it| it.kind != "expect.reached"), "{after:?}");
    shrunk.yaml[shrunk.yaml.find("\nduration").unwrap() + 1..].to_owned()
}

const RETURN: &str = "  - {at: 11731ms, crash: bob}\n  - {at: 14277ms, restart: bob}\n";

#[test]
fn only_what_the_failure_needs_is_left_and_it_comes_early() {
    let yaml = shrunk(&quirky(Quirk::BreaksOnReturn), RETURN);
    let scenario = read(&quirky(Quirk::BreaksOnReturn), &yaml).unwrap();
    assert_eq!((scenario.peers.len(), scenario.events.len()), (2, 2), "{yaml}");
    assert!(scenario.duration.as_secs() == 1 && !yaml.contains("network"), "{yaml}");
    assert!(scenario.expect.reached.contains(&"window-full".to_owned()), "{yaml}");
}

#[test]
fn once_the_bug_is_fixed_it_passes_until_it_misses_its_situation() {
    let yaml = shrunk(&quirky(Quirk::BreaksOnReturn), RETURN);
    let fixed = quirky(Quirk::Players(1..=64));
    let mut scenario = read(&fixed, &yaml).unwrap();
    assert_eq!(fixed.run(&scenario, scenario.seed).report.violations, []);
    scenario.events.clear();
    assert_eq!(fixed.run(&scenario, scenario.seed).report.violations[0].kind, "expect.reached");
}

#[test]
fn the_expectation_that_fails_is_kept_as_it_is_and_the_others_go() {
    let more = "  - {at: 9321ms, for: 987ms, freeze: cy}\nexpect: {max_stall_duration: 333ms, playing: [ann, bob, cy, sam]}";
    let yaml = shrunk(&catalog(), more);
    assert!(yaml.contains("max_stall_duration: 333ms") && !yaml.contains("playing"), "{yaml}");
    assert_eq!(scenario(&yaml).events.len(), 1, "{yaml}");
}

#[test]
fn too_few_frames_are_not_had_by_cutting_the_run_short() {
    let yaml =
        shrunk(&catalog(), "  - {at: 9s, for: 1.5s, freeze: cy}\nexpect: {min_frames: 1200}");
    assert!(yaml.starts_with("duration: 21.3s\n"), "{yaml}");
    assert!(scenario(&yaml).events.iter().all(|event| event.lasts.is_some()), "{yaml}");
}

#[test]
fn an_unexpected_drop_does_not_become_a_missing_one_nor_a_situation_to_reach() {
    let more =
        "  - {at: 6s, crash: cy}\n  - {at: 7s, for: 3s, freeze: bob}\nexpect: {disconnected: [cy]}";
    let yaml = shrunk(&catalog(), more);
    let (report, expect) = (run(&yaml), scenario(&yaml).expect);
    assert!(report.reached.contains(&"drop".to_owned()), "{yaml}");
    assert!(!expect.reached.is_empty() && !expect.reached.contains(&"drop".to_owned()), "{yaml}");
}

#[test]
fn a_match_that_loses_a_peer_does_not_become_one_that_is_never_played() {
    let yaml =
        shrunk(&catalog(), "  - {at: 6s, crash: bob}\nexpect: {playing: [ann, bob, cy, sam]}");
    assert!(run(&yaml).peers[0].confirmed_frame > 0, "{yaml}");
}

#[test]
fn a_peer_that_goes_is_taken_out_of_the_expected_lists() {
    let more = "  - {at: 6s, leave: cy}\n  - {at: 7s, leave: bob}\nexpect: {disconnected: [cy]}";
    let scenario = scenario(&shrunk(&catalog(), more));
    assert_eq!(scenario.peers.len(), 2);
    assert!(scenario.expect.disconnected.is_some());
}

#[test]
fn a_run_that_passes_is_not_shrunk_and_one_that_is_stopped_still_fails() {
    let catalog = quirky(Quirk::BreaksOnReturn);
    assert_eq!(shrink(&catalog, &read(&catalog, "duration: 1s").unwrap(), &|_| false), None);
    let (original, asked) =
        (read(&catalog, &format!("{CLUTTERED}{RETURN}")).unwrap(), Cell::new(0));
    let stopped = shrink(&catalog, &original, &|_| asked.replace(asked.get() + 1) >= 3).unwrap();
    let scenario = read(&catalog, &stopped.yaml).unwrap();
    assert_eq!(scenario.peers.len(), 4);
    assert_eq!(catalog.run(&scenario, scenario.seed).report.violations[0].kind, "invariant");
}

#[test]
fn a_peer_that_never_plays_is_not_had_by_cutting_the_run_short() {
    let yaml = shrunk(&catalog(), "  - {at: 0s, cut: {peer: sam}}");
    assert!(yaml.starts_with("duration: 21.3s\n") && !yaml.contains("never_played"), "{yaml}");
    assert!(shrunk(&quirky(Quirk::BreaksOnReturn), RETURN).contains("never_played: allowed"));
}

//! fortress-rollback under the harness's checks, on equal terms with Lagstorm.

#![allow(clippy::unwrap_used)]

use lagstorm_chaos::RunReport;
use lagstorm_comparison::rivalry::{self, Figures};
use lagstorm_scenario::Scenario;

fn scenario(yaml: &str) -> Scenario {
    Scenario::parse("test.yaml".as_ref(), yaml.as_bytes(), rivalry::lagstorm().games()).unwrap()
}

fn over_fortress(yaml: &str) -> RunReport {
    rivalry::fortress().run(&scenario(yaml), 0).report
}

#[test]
fn both_pass_the_checks_and_guess_equally_far() {
    let lossy = scenario("{duration: 6s, inputs: mash, network: {ping: 400ms, loss: 5%}}");
    for catalog in [rivalry::lagstorm(), rivalry::fortress()] {
        let figures = Figures::of(&catalog, &lossy, 1);
        assert_eq!(figures.runs[0].violations, []);
        assert!(figures.runs[0].peers.iter().all(|peer| peer.max_rollback == 8), "{figures:?}");
        assert!(figures.stalled_percent > 5.0 && figures.frames > 100.0, "{figures:?}");
        // The headers alone of a datagram on every other tick.
        assert!(figures.kilobits_per_second > 6.7, "{figures:?}");
    }
}

#[test]
fn a_seed_gives_the_same_run() {
    let yaml = "{duration: 3s, peers: [p1, {players: 2}, p3], network: {ping: 80ms, jitter: 20ms}}";
    let run = over_fortress(yaml);
    assert!(run.passed && run.peers[0].rollbacks > 0, "{run:?}");
    assert_eq!(over_fortress(yaml), run);
}

#[test]
fn it_notices_a_desync_and_drops_a_crashed_peer() {
    let corrupted = "{duration: 4s, events: [{at: 1s, corrupt_state: p2}], expect: {desync: true}}";
    assert_eq!(over_fortress(corrupted).violations, []);
    let crashed = "{duration: 4s, session: {disconnect_timeout: 1s}, events: [{at: 1s, crash: p2}],
                    expect: {disconnected: [p2]}}";
    assert_eq!(over_fortress(crashed).violations, []);
}

#[test]
fn what_the_node_lacks_is_refused_by_name() {
    let message = &over_fortress("peers: [p1, p2, {role: spectator}]").violations[0].message;
    assert!(message.ends_with("node has no hosts or spectators"), "{message}");
}

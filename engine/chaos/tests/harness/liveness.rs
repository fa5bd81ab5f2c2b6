//! Peers on good links must play while faults last elsewhere, and a stall names its culprit.

use lagstorm_chaos::{Host, Outcome};

use crate::game::*;
use crate::puppet::*;

/// Nobody plays from the second second until the faults end, which settling alone would pass.
fn hang(puppet: &mut Puppet, _: &mut Host<'_, Mixer>) {
    puppet.plays = !(200..1500).contains(&puppet.beat);
    puppet.presses = puppet.plays;
}

fn kinds_when_hanging(yaml: &str) -> Vec<String> {
    let found = puppets_for("15s", yaml, "", hang);
    found.iter().map(|it| it.split(" had").next().unwrap().to_owned()).collect()
}

#[test]
fn a_livelock_that_healing_cures_is_no_progress() {
    for yaml in ["peers: 2", "peers: 3\nevents: [{at: 1s, cut: {between: [p1, p3]}}]"] {
        let found = kinds_when_hanging(yaml);
        let expected = "no-progress: p1 confirmed no frame after frame 199, in ";
        assert!(found.first().is_some_and(|it| it.starts_with(expected)), "{found:?}");
    }
}

#[test]
fn only_a_peer_that_comes_and_goes_excuses_the_others() {
    let excused = ["network: {loss: 60%}", "events: [{at: 1s, slow: {peer: p2, tick_rate: 5}}]"];
    for yaml in excused {
        let found = kinds_when_hanging(yaml);
        assert!(!found.iter().any(|it| it.starts_with("no-progress: p1")), "{found:?}");
    }
    let bridged = "peers: 3\nlinks: [{between: [p1, p3], loss: 60%}]";
    assert!(kinds_when_hanging(bridged)[0].starts_with("no-progress: p1"));
}

#[test]
fn founders_on_good_links_must_start() {
    let found = puppets_for("15s", "expect: {never_played: allowed}", "", |puppet, _| {
        (puppet.plays, puppet.presses) = (puppet.beat > 1500, puppet.beat > 1500);
    });
    assert!(found[0].starts_with("no-progress: p1 did not start the match"), "{found:?}");
}

#[test]
fn a_frozen_peer_that_was_dropped_wakes_at_the_end_and_changes_no_figure() {
    let yaml = "duration: 10s\npeers: 3\nevents: [{at: 1s, freeze: p3}]";
    let report = run(&format!("{yaml}\nexpect: {{disconnected: [p3], playing: [p1, p2]}}"));
    assert_eq!(violations(&report), [""; 0]);
    assert_eq!((report.peers[2].outcome, report.peers[2].dropped.len()), (Outcome::Hung, 0));

    // A node that never comes to notice its drop is caught only because it is woken.
    let found = puppets("events: [{at: 1s, freeze: p2}]", "", |puppet, host| {
        if puppet.is_at(0, 200) {
            puppet.drop_peer(host, 1);
        }
    });
    assert!(found.first().is_some_and(|it| it.contains(": p2 ")), "{found:?}");
}

#[test]
fn a_stall_names_the_peer_that_the_others_waited_for() {
    let causes = [
        "peers: 4\nevents: [{at: 2s, for: 2s, freeze: p3}]",
        "peers: 4\nevents: [{at: 2s, slow: {peer: p3, tick_rate: 2}}]",
        "peers: 4\nlinks: [{peer: p3, ping: 600ms}]",
        "peers: [p1, p2, p3, {role: host}]\nevents: [{at: 2s, for: 2s, freeze: p3}]",
        "peers: [p1, p2, {name: p3, role: host}]\nevents: [{at: 2s, for: 2s, freeze: p3}]",
    ];
    let limits = "{max_stall: 1%, max_stall_duration: 10ms, during: [{from: 2s, max_stall: 1%}]}";
    for cause in causes {
        let found = violations(&run(&format!("duration: 6s\n{cause}\nexpect: {limits}")));
        assert_eq!(found.len(), 3, "{found:?}");
        assert!(found.iter().all(|it| it.ends_with("were spent waiting for p3")), "{found:?}");
    }
}

//! `never-played`, and what excuses it.

use crate::game::*;

const CUT_OFF: &str = "duration: 3s\npeers: [p1, p2, {name: sam, role: spectator}]\n\
                       links: [{peer: sam, loss: 100%}]";

#[track_caller]
fn assert_fails_only_with(yaml: &str, start: &str) {
    let found = violations(&run(yaml));
    assert!(found.len() == 1 && found[0].starts_with(start), "{found:?}");
}

#[test]
fn a_peer_that_never_plays_fails_the_run_unless_that_is_expected() {
    assert_fails_only_with("{duration: 2s, network: {loss: 100%}}", "never-played: p1, p2 had ");
    assert_fails_only_with(CUT_OFF, "never-played: sam had confirmed no frame in a match by 3s");
    let expecting = |list: &str| format!("{CUT_OFF}\nexpect: {{never_played: {list}}}");
    passing(&expecting("[sam]"));
    passing(&expecting("allowed"));
    assert_fails_only_with(&expecting("[sam, p2]"), "expect.never_played: p2 played");
}

#[test]
fn it_is_the_process_that_runs_at_the_end_that_has_to_play() {
    let yaml = |restart: &str| {
        format!("duration: 5s\npeers: 3\nevents: [{{at: 1s, leave: p3}}, {restart}]")
    };
    passing(&yaml("{at: 2s, restart: p3}"));
    assert_fails_only_with(&yaml("{at: 4.99s, restart: p3}"), "never-played: p3 had ");
    passing(&format!("{CUT_OFF}\nevents: [{{at: 1s, crash: sam}}]"));
}

#[test]
fn a_run_that_all_quit_before_it_began_fails() {
    let yaml = "{duration: 2s, events: [{at: 1ms, crash: p1}, {at: 1ms, crash: p2}]}";
    assert_fails_only_with(yaml, "never-played: p1, p2 had ");
}

#[test]
fn a_refusal_between_founders_excuses_those_who_wait_for_them() {
    let peers = "[{name: hub, role: host}, ann, {name: bo, session: {checksum: sha256}}]";
    // Players that do not hear their host soon call each other, and ann would then refuse bo too.
    let events = "[{at: 300ms, crash: bo}]";
    passing(&format!(
        "duration: 2s\npeers: {peers}\nevents: {events}\nexpect: {{refused: [hub, bo]}}"
    ));
}

//! Each `expect` key passes and fails on the same run.

use crate::game::*;

#[test]
fn each_key_can_pass_and_can_fail() {
    let spike =
        "inputs: mash\nnetwork: {ping: 100ms}\nevents: [{at: 2s, for: 1s, network: {loss: 100%}}]";
    let split = "session: {disconnect_timeout: 1s}\nevents: [{at: 1s, partition: [[p1], [p2]]}]";
    let corrupt = "events: [{at: 1s, corrupt_state: p1}]";
    let mismatched = "peers: [{}, {session: {checksum: sha256}}]";
    let cases = [
        (corrupt, "desync: true", "desync: false", "desync: p1 went wrong at frame "),
        (spike, "desync: false", "desync: true", "expect.desync: no desync was detected"),
        (
            split,
            "disconnected: [p2, p1]",
            "disconnected: [p1]",
            "expect.disconnected: dropped by another peer: [p1, p2], expected [p1]",
        ),
        (spike, "disconnected: []", "disconnected: [p2]", "expect.disconnected: "),
        (
            split,
            "playing: [p2]",
            "playing: [p2, p1]",
            "expect.playing: in p2's match at the end: [p2], expected [p1, p2]",
        ),
        (spike, "playing: [p1, p2]", "playing: [p1]", "expect.playing: "),
        (
            mismatched,
            "refused: [p1, p2]",
            "",
            "expect.refused: met a mismatch at the handshake: [p1, p2], expected []; p1 refused p2: checksum is crc32 here and sha256 there",
        ),
        (mismatched, "refused: [p1, p2]", "refused: [p1, p2], playing: [p1]", "expect.playing: "),
        (spike, "refused: []", "refused: [p1]", "expect.refused: "),
        (spike, "min_frames: 210", "min_frames: 250", "expect.min_frames: "),
        (
            spike,
            "max_rollback: 8",
            "max_rollback: 7",
            "expect.max_rollback: p1 rolled back 8 frames",
        ),
        (spike, "max_stall: 22%", "max_stall: 15%", "expect.max_stall: "),
        (
            spike,
            "max_stall_duration: 1s",
            "max_stall_duration: 800ms",
            "expect.max_stall_duration: ",
        ),
        (spike, "max_bandwidth: 40kbit", "max_bandwidth: 25kbit", "expect.max_bandwidth: "),
        (
            spike,
            "reached: [window-full, deepest-rollback]",
            "reached: [rollback, drop]",
            "expect.reached: the run never reached drop",
        ),
    ];
    for (setting, met, unmet, expected) in cases {
        let outcome =
            |expect| violations(&run(&format!("duration: 5s\n{setting}\nexpect: {{{expect}}}")));
        assert_eq!(outcome(met), [""; 0], "{met}");
        let found = outcome(unmet);
        assert!(found.len() == 1 && found[0].starts_with(expected), "{unmet}: {found:?}");
    }
}

#[test]
fn bounds_are_inclusive() {
    let setting = "duration: 5s\nnetwork: {ping: 100ms}";
    let least = passing(setting).peers.iter().map(|peer| peer.confirmed_frame).min().unwrap();
    assert!(run(&format!("{setting}\nexpect: {{min_frames: {least}, max_stall: 0}}")).passed);
    assert!(!run(&format!("{setting}\nexpect: {{min_frames: {}}}", least + 1)).passed);
}

#[test]
fn min_frames_spares_a_frozen_peer_unless_all_are() {
    let yaml = |frozen: &[&str]| {
        let events: Vec<_> =
            frozen.iter().map(|peer| format!("{{at: 1s, freeze: {peer}}}")).collect();
        format!("duration: 10s\nevents: [{}]\nexpect: {{min_frames: 200}}", events.join(", "))
    };
    assert!(run(&yaml(&["p2"])).passed);
    assert!(!run(&yaml(&["p1", "p2"])).passed);
}

#[test]
fn min_frames_spares_a_frozen_peer_only_its_freeze_and_a_waiting_one_nothing() {
    let cut_off = "duration: 5s\npeers: [p1, p2, {name: sam, role: spectator}]\n\
                   links: [{peer: sam, loss: 100%}]\nexpect: {min_frames: 200, never_played: allowed}";
    let missed = "expect.min_frames: sam had confirmed frame 0, expected at least 200";
    assert_eq!(violations(&run(cut_off)), [missed]);
    let frozen = run(&format!("{cut_off}\nevents: [{{at: 4s, freeze: sam}}]"));
    assert_eq!(violations(&frozen), [format!("{missed}, less 60 while it was frozen")]);
}

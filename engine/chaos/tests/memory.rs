//! Memory does not grow with a run's duration. It is a test binary of its own for its allocator.

#![allow(clippy::unwrap_used)]

#[allow(dead_code, unreachable_pub)]
#[path = "harness/game.rs"]
mod game;

fn peak_bytes(yaml: &str) -> u64 {
    allocation_counter::measure(|| drop(game::passing(yaml))).bytes_max
}

fn assert_levels_off(setting: &str, durations: [&str; 2]) {
    let [short, long] = durations.map(|time| peak_bytes(&format!("duration: {time}\n{setting}")));
    assert!(short > 0, "the run was on a thread that is not counted");
    assert!(long <= short + short / 10, "{setting}: {short} bytes, then {long}");
}

#[test]
fn a_longer_run_peaks_no_higher() {
    for setting in [
        "network: {ping: 150ms, jitter: 25ms, loss: 5%, reorder: 5%}",
        "events: [{at: 5s, corrupt_state: p1}]\nexpect: {desync: true}",
        "events: [{at: 5s, freeze: p1}]",
        "events: [{at: 5s, junk: p1}, {at: 5s, replay_packets: {peer: p2, age: 10s}}]",
    ] {
        assert_levels_off(setting, ["1m", "20m"]);
    }
    // Where a state can be adopted, the harness remembers 16,384 frames.
    assert_levels_off(
        "peers: [p1, p2, {role: spectator}, {role: spectator}]\nsession: {on_desync: resync}
events: [{at: 5s, crash: p2}, {at: 9s, restart: p2}, {at: 20s, freeze: p4}]",
        ["10m", "20m"],
    );
}

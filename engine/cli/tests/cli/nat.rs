//! Matches through the kernel's own NAT, in the namespaces that `tests/nat.sh` builds.

use crate::processes::{FRAMES, Process, assert_paths, play_with_a_restart};
use crate::sandbox::Sandbox;

fn meet_at_a_lobby(machines: [&str; 2], path: &str) {
    let sandbox = Sandbox::with(&[]);
    let mut lobby = Process::start_in(Some("internet"), &sandbox, "lobby --listen 203.0.113.1:0");
    let way = format!("--lobby {}", lobby.word_after("Listening on "));
    assert_paths(&play_with_a_restart(&sandbox, &way, &machines.map(Some)), path);
    lobby.press_ctrl_c();
    // The whole match is two datagrams a frame. Even a direct one starts on the relay.
    let relayed = lobby.pass()["lobby"]["relayed_packets"].as_u64().unwrap();
    assert_eq!(relayed > FRAMES, path == "relayed", "{relayed} packets were relayed");
}

#[test]
#[ignore = "run it with `just nat`"]
fn players_punch_through_nats_that_keep_their_ports() {
    meet_at_a_lobby(["easy-a-1", "easy-b-1"], "direct");
}

#[test]
#[ignore = "run it with `just nat`"]
fn players_behind_nats_that_change_their_ports_are_relayed() {
    meet_at_a_lobby(["hard-a-1", "hard-b-1"], "relayed");
}

#[test]
#[ignore = "run it with `just nat`"]
fn players_behind_one_nat_use_their_own_network() {
    meet_at_a_lobby(["hard-a-1", "hard-a-2"], "direct");
}

#[test]
#[ignore = "run it with `just nat`"]
fn players_on_one_network_meet_by_broadcast() {
    let machines = ["easy-a-1", "easy-a-1", "easy-a-2"].map(Some);
    assert_paths(&play_with_a_restart(&Sandbox::with(&[]), "--lan", &machines), "direct");
}

//! Roles, open slots, and the events that start, end and change processes.

#![allow(clippy::unwrap_used)]

use lagstorm_scenario::{Error, GameInfo, InputDelay, OnDesync, Role, Scenario};
use serde_json::json;

fn parse(yaml: &str) -> Result<Scenario, Error> {
    Scenario::parse("a".as_ref(), yaml.as_bytes(), &[GameInfo::new("brawler")])
}

#[test]
fn only_players_have_players_and_only_founders_are_waited_for() {
    let scenario =
        parse("peers: [{role: Host}, {players: 2}, {open: yes}, {role: spectator}]").unwrap();
    let peers = scenario.peers.iter().map(|peer| (peer.role, peer.players, peer.is_founder()));
    let expected = [
        (Role::Host, 0, true),
        (Role::Player, 2, true),
        (Role::Player, 1, false),
        (Role::Spectator, 0, false),
    ];
    assert!(peers.eq(expected));
}

#[test]
fn a_peer_overrides_the_new_settings_key_by_key() {
    let scenario = parse(
        "session: {input_delay: AUTO, on_desync: resync, save_interval: 10 frames}
peers: [a, {role: spectator, session: {spectator_delay: 600}}]",
    );
    let session = scenario.unwrap().peers[1].session;
    assert_eq!((session.input_delay, session.on_desync), (InputDelay::Auto, OnDesync::Resync));
    assert_eq!((session.save_interval, session.spectator_delay), (10, 600));
}

#[test]
fn events_resolve_in_the_files_order_whatever_their_times() {
    let scenario = parse(
        "events:
  - {at: 2s, restart: p1}
  - {at: 1s, leave: p1}
  - {at: 3s, for: 1s, session: {input_delay: auto}}
  - {at: 3s, session: {peer: p2, input_delay: 0}}
  - {at: 4s, replay-packets: {peer: p2, age: 1.5s}}",
    );
    assert_eq!(
        serde_json::to_value(scenario.unwrap().events).unwrap(),
        json!([
            {"at_ms": 2000.0, "for_ms": null, "restart": "p1"},
            {"at_ms": 1000.0, "for_ms": null, "leave": "p1"},
            {"at_ms": 3000.0, "for_ms": 1000.0, "session": {"peer": null, "input_delay": "auto"}},
            {"at_ms": 3000.0, "for_ms": null, "session": {"peer": "p2", "input_delay": 0}},
            {"at_ms": 4000.0, "for_ms": null, "replay_packets": {"peer": "p2", "age_ms": 1500.0}},
        ])
    );
}

#[test]
fn events_at_one_moment_happen_in_the_files_order() {
    assert!(parse("events: [{at: 1s, crash: p1}, {at: 1s, restart: p1}]").is_ok());
    let error = parse("events:\n- {at: 1s, restart: p1}\n- {at: 1s, crash: p1}").unwrap_err();
    assert_eq!(error.place.unwrap().line, 2);
}

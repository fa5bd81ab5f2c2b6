//! A scenario that is written out reads back as itself.

#![allow(clippy::unwrap_used)]

use lagstorm_scenario::{GameInfo, Scenario};
use proptest::prelude::*;

fn parse(yaml: &str) -> Scenario {
    let games = [GameInfo::new("brawler").choice("bug", ["map order"]).mark("Double KO")];
    Scenario::parse("test.yaml".as_ref(), yaml.as_bytes(), &games).unwrap()
}

const EVERY_KEY: &str = r#"format: 1
name: every-key
description: "One line.\nAnother: \"quoted\", and é."
tags:
  - smoke
  - two-words
known_failure: {ticket: GAME-12, fails: [desync, "expect.max_stall"]}
snapshot: true
game: brawler
game_options: {bug: "map order"}
duration: 90.5s
tick_rate: 30
seed: 18446744073709551615
seeds: 3
inputs: hold
peers:
  - {name: ann, players: 2, inputs: mash, start: 1.5ms, clock_drift: -200.5ppm}
  - {name: "no", open: true, inputs: {script: [{press: {x: 1}, for: 3frames}, {for: 1frames}], repeat: true}, session: {input_delay: auto, predictor: markov}}
  - {name: relay, role: host}
  - {name: "sam, jr", role: spectator, session: {spectator_delay: 0}}
session: {max_prediction: 0, checksum: sha256, disconnect_timeout: 700ms, on_desync: resync, save_interval: 4}
network: {ping: 151ms, jitter: 25ms, loss: 0.07%, reorder: 5%, rate: 256.5kbit, queue: 1s, mtu: 600}
links:
  - {from: ann, to: "no", delay: 120ms, jitter: {amount: 5ms, distribution: pareto, reorders: true}}
  - {between: [ann, relay], burst_loss: {rate: 5%, length: 2.5}, loss_pattern: "..x"}
  - {peer: relay, reorder: {rate: 1%, by: 90ms}, duplicate: 100%, corrupt: 1%, rate: unlimited, mtu: unlimited}
  - {delay: 50000s}
  - {to: ann, netem: "delay 75ms 25ms loss 2%"}
events:
  - {at: 0s, for: 2s, to: ann, network: {loss: 29%}}
  - {at: 1s, partition: [[ann, relay], ["no"]]}
  - {at: 2s, for: 0s, cut: {from: ann}}
  - {at: 3s, freeze: ann}
  - {at: 3s, slow: {peer: ann, tick_rate: 5}}
  - {at: 3s, socket_errors: ann}
  - {at: 4s, corrupt_state: ann}
  - {at: 5s, crash: ann}
  - {at: 6s, restart: ann}
  - {at: 7s, leave: relay}
  - {at: 8s, rebind: ann}
  - {at: 9s, session: {peer: ann, input_delay: 6}}
  - {at: 9s, session: {input_delay: auto}}
  - {at: 10s, replay_packets: {peer: ann, age: 2s}}
  - {at: 11s, junk: ann}
expect: {desync: allowed, disconnected: [], refused: [ann], never_played: [ann], playing: [ann], min_frames: 9, max_rollback: 8, max_stall: 2%, max_stall_duration: 250ms, max_bandwidth: 64kbit, max_input_delay: 4, repeatable: true, reached: [drop, "Double KO"], recovers_within: 2s, state: [{path: "/a/*/b", when: end, at_least: -1.5}], during: [{from: 1s, to: 2s, max_stall: 1%, state: [{path: "/a", frame: 9, equals: [1, 2]}]}]}
"#;

#[test]
fn every_key_is_written_as_it_would_be_typed() {
    assert_eq!(parse(EVERY_KEY).to_yaml(), EVERY_KEY);
}

#[test]
fn defaults_are_left_out_and_shared_settings_are_said_once() {
    let own = "{session: {input_delay: 0}, inputs: mash}";
    let scenario =
        parse(&format!("{{peers: [{own}, {own}], tick_rate: 60, expect: {{desync: no}}}}"));
    let yaml = "format: 1\nname: test\ngame: brawler\nduration: 30s\nseed: 0\ninputs: mash\n\
                peers: 2\nsession: {input_delay: 0}\n";
    assert_eq!(scenario.to_yaml(), yaml);
}

proptest! {
    #[test]
    fn any_text_and_any_share_come_back(text in any::<String>(), share in 0.0..100.0_f64) {
        let mut scenario = parse(&format!("network: {{loss: {share}%}}"));
        scenario.description = format!("{text}\u{0}\u{85}\u{2028}\u{feff}.");
        prop_assert_eq!(parse(&scenario.to_yaml()), scenario);
    }
}

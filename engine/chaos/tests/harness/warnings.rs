//! What only a run shows to have had no effect.

use crate::game::*;

#[test]
fn an_event_or_rule_that_met_no_packet_is_named_with_its_line() {
    let report = passing(
        "duration: 4s
peers: [p1, p2, {name: sam, role: spectator, start: 3s}, {name: gone, open: true, start: 1s}]
network: {ping: 20ms, duplicate: 0.0001%, loss: 5%}
links: [{from: gone, ping: 90ms}, {from: p1, ping: 30ms}]
events:
  - {at: 1s, for: 1s, cut: {from: sam}}
  - {at: 1s, for: 100ms, cut: {from: p1}}
  - {at: 0s, freeze: gone}",
    );
    let expected = [
        "test.yaml:3: `duplicate` is so small a share that it hit no packet",
        "test.yaml:4: this entry of `links` touched no packet",
        "test.yaml:6: the event at 1s touched no packet",
    ];
    assert_eq!(report.warnings, expected);
}

#[test]
fn a_lines_share_that_hit_no_packet_is_named() {
    let report =
        passing("duration: 4s\npeers: [{access: {up: {loss: 0.0001%}, down: {loss: 9%}}}, p2]");
    assert_eq!(report.warnings, ["test.yaml:2: `loss` is so small a share that it hit no packet"]);
}

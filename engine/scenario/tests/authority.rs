//! `mode: authority`: clients, their server, and the keys that only they have.

#![allow(clippy::unwrap_used)]

use std::time::Duration;

use lagstorm_scenario::{Error, GameInfo, Mode, Role, Scenario, Template};

fn games() -> [GameInfo; 3] {
    let served = |name| GameInfo::new(name).with_authority();
    [GameInfo::new("brawler"), served("crowd"), served("arena")]
}

fn read(yaml: &str, games: &[GameInfo]) -> Result<Scenario, Error> {
    Scenario::parse("a".as_ref(), yaml.as_bytes(), games)
}

#[track_caller]
fn parse(yaml: &str) -> Scenario {
    read(&format!("mode: authority\n{yaml}"), &games()).unwrap()
}

#[track_caller]
fn refusal(yaml: &str) -> String {
    read(&format!("mode: authority\n{yaml}"), &games()).unwrap_err().to_string()
}

fn names(scenario: &Scenario) -> Vec<&str> {
    scenario.peers.iter().map(|peer| &*peer.name).collect()
}

#[test]
fn a_server_is_added_after_the_clients() {
    let scenario = parse("session: {disconnect_timeout: 9s}");
    assert_eq!((names(&scenario), scenario.server()), (vec!["p1", "p2", "server"], Some(2)));
    let server = &scenario.peers[2];
    assert_eq!((server.role, server.players), (Role::Host, 0));
    assert_eq!(server.session.disconnect_timeout, Duration::from_secs(9));
    assert_eq!(names(&parse("peers: 1")), ["p1", "server"]);
    assert_eq!(read("peers: [a, server]", &games()).unwrap().server(), None);
}

#[test]
fn a_listed_server_goes_last_and_takes_no_number() {
    for entry in ["name: Server", "role: host", "name: server, role: host"] {
        let scenario = parse(&format!("peers: [{{}}, {{{entry}, start: 1s}}, {{open: true}}]"));
        assert_eq!(scenario, parse("peers: [p1, p2, {name: server, start: 1s}]"));
        assert_eq!(names(&scenario), ["p1", "p2", "server"]);
        assert_eq!(scenario.peers[2].start, Duration::from_secs(1));
    }
    assert_eq!(parse("peers: [server, p1, p2]"), parse(""));
}

#[test]
fn a_client_overrides_the_settings_key_by_key() {
    let scenario = parse(
        "session: {bandwidth_budget: 8kbit, max_rewind: 0}
peers: [a, {session: {snapshot_rate: 60 Hz, interpolation_delay: 1s, bandwidth_budget: none}}]",
    );
    let settings = |peer: usize| {
        let it = scenario.peers[peer].session;
        let times = [it.interpolation_delay, it.max_rewind].map(|time| time.as_millis());
        (it.snapshot_rate, it.bandwidth_budget_bits_per_second, times)
    };
    assert_eq!([settings(0), settings(1)], [(20, Some(8000), [100, 0]), (60, None, [1000, 0])]);
}

#[test]
fn the_game_is_one_that_has_a_server() {
    let [brawler, crowd, _] = games();
    assert_eq!(parse("").game, "arena");
    assert_eq!(read("mode: authority", &[brawler.clone(), crowd]).unwrap().game, "crowd");
    assert_eq!(
        refusal("game: brawler"),
        "a:2:7: `brawler` cannot be played in authority mode; `crowd`, `arena` can"
    );
    assert_eq!(
        read("mode: authority", &[brawler]).unwrap_err().to_string(),
        "a:1:7: no registered game can be played in authority mode"
    );
    assert!(!GameInfo::new("horde").players(65..=4096).supports(Mode::Rollback));
}

#[test]
fn what_a_server_cannot_have_is_refused_in_its_place() {
    const UNLINKED: &str = "clients have no links to each other";
    for (yaml, column, cause) in [
        ("peers: 0", 8, "outside the limits of 1 to 4096"),
        ("peers: 4097", 8, "outside the limits of 1 to 4096"),
        ("peers: [server]", 8, "at least one client"),
        ("peers: [a, A]", 12, "two peers are named `A`"),
        ("peers: [a, server, {role: host}]", 20, "two peers are named `server`"),
        ("peers: [a, {name: b, role: host}]", 19, "the host is named `server`"),
        ("peers: [a, {name: server, role: player}]", 33, "`server` is the host"),
        ("peers: [a, {name: server, inputs: mash}]", 27, "takes no `inputs`"),
        ("peers: [a, {role: spectator}]", 19, "no spectators"),
        ("peers: [{players: 2}]", 19, "a client has one player"),
        ("links: [{from: p1, to: p2, loss: 1%}]", 24, UNLINKED),
        ("events: [{at: 0, between: [p1, p2], network: {}}]", 27, UNLINKED),
        ("events: [{at: 0, cut: {between: [p1, p2]}}]", 33, UNLINKED),
        ("events: [{at: 0, partition: [[p1], [p2]]}]", 29, UNLINKED),
        ("events: [{at: 0, session: {max_rewind: 0}}]", 28, "cannot change in play"),
        ("session: {snapshot_rate: 0}", 26, "outside the limits of 1 to 1000"),
        ("session: {interpolation_delay: 1001ms}", 32, "over the limit of 1s"),
        ("session: {max_rewind: 3s}", 23, "over the limit of 2s"),
        ("session: {bandwidth_budget: 7.9kbit}", 29, "at least 8kbit"),
        ("expect: {reached: [rollback]}", 20, "never happens in authority mode"),
    ] {
        let refusal = refusal(yaml);
        let is_placed = refusal.starts_with(&format!("a:2:{column}: "));
        assert!(is_placed && refusal.contains(cause), "{yaml} gave {refusal}");
    }
}

#[test]
fn rollback_refuses_what_needs_a_server() {
    for (yaml, ending) in [
        ("session: {snapshot_rate: 20}", "`snapshot_rate` needs `mode: authority`"),
        ("peers: [a, {session: {max_rewind: 0}}]", "`max_rewind` needs `mode: authority`"),
        ("matrix: {bandwidth_budget: [1Mbit]}", "needs `mode: authority`"),
        ("expect: {max_corrected: 1%}", "`max_corrected` needs `mode: authority`"),
        ("expect: {during: [{max_staleness: 1s}]}", "`max_staleness` needs `mode: authority`"),
        ("expect: {reached: [underrun]}", "`underrun` never happens in rollback mode"),
        ("peers: 65", "outside the limits of 2 to 64"),
    ] {
        let template = Template::parse("a".as_ref(), yaml.as_bytes(), &[]).unwrap();
        let message = template.scenarios(&games()).unwrap_err().message;
        assert!(message.ends_with(ending), "{yaml} gave {message}");
    }
}

#[test]
fn every_key_is_written_as_it_would_be_typed() {
    let yaml = "format: 1
name: a
mode: authority
game: arena
duration: 30s
seed: 0
inputs: hold
peers:
  - {name: ann, inputs: mash, session: {snapshot_rate: 5, bandwidth_budget: unlimited}}
  - {name: bob}
  - {name: server, start: 1s, clock_drift: 200ppm}
session: {interpolation_delay: 0s, bandwidth_budget: 64.5kbit, max_rewind: 2s}
links:
  - {from: server, to: ann, delay: 120ms}
  - {between: [ann, bob, server], loss: 1%}
events:
  - {at: 2s, partition: [[ann], [bob, server]]}
  - {at: 3s, crash: server}
expect: {disconnected: [server], max_corrected: 1%, max_underrun: 5%, max_staleness: 2s, reached: [drop, rewound], during: [{from: 1s, to: 2s, max_underrun: 0%}]}
";
    assert_eq!(read(yaml, &games()).unwrap().to_yaml(), yaml);
    assert!(parse("peers: 1").to_yaml().ends_with("\npeers: 1\n"));
}

#[test]
fn the_longest_list_can_have_a_rule_for_each_client() {
    let each = |line: fn(usize) -> String| (1..=4096).map(line).collect::<String>();
    let peers = format!("peers:\n{}", each(|n| format!("- {{name: c{n}, start: {n}ms}}\n")));
    let links = each(|n| format!("- {{peer: c{n}, ping: {n}ms}}\n"));
    let scenario = parse(&format!("{peers}links:\n{links}"));
    assert_eq!(scenario.conditions(4096, 4095).delay, Duration::from_millis(2048));
    assert_eq!(read(&scenario.to_yaml(), &games()).unwrap(), scenario);
    assert!(refusal(&format!("{peers}- more")).ends_with("over the limit of 4,096 clients"));
}

#[test]
fn a_matrix_is_judged_by_the_links_that_exist() {
    let scenarios = |yaml: &str| {
        let yaml = format!("mode: authority\npeers: 4096\n{yaml}");
        Template::parse("a".as_ref(), yaml.as_bytes(), &[]).unwrap().scenarios(&games())
    };
    let varied = scenarios("matrix: {snapshot_rate: [10, 30]}").unwrap();
    assert_eq!(varied[1].peers[0].session.snapshot_rate, 30);
    let overridden = scenarios("links: [{peer: server, ping: 0}]\nmatrix: {ping: [1ms, 2ms]}");
    assert!(overridden.unwrap_err().message.contains("make no difference"));
}

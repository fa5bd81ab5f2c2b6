use lagstorm_link::{Fate, Link, derive_seed};
use lagstorm_net::proxy::Way::{self, ToClient, ToPeer, ToServer};
use lagstorm_net::proxy::{Network, Verdict};
use lagstorm_scenario::{GameInfo, Scenario};

use super::{Cast, ScenarioNetwork, unapplied};

fn games() -> [GameInfo; 2] {
    [GameInfo::new("first"), GameInfo::new("second").with_authority()]
}

fn scenario(yaml: &str) -> Scenario {
    Scenario::parse("test.yaml".as_ref(), yaml.as_bytes(), &games()).unwrap()
}

/// Takes a packet all the way, with no other on its lines.
fn send(network: &mut ScenarioNetwork, at_micros: u64, seat: usize, way: Way) -> Fate {
    let mut verdict = network.send(at_micros, seat, way, 10);
    loop {
        match verdict {
            Verdict::Final(fate) => return fate,
            Verdict::Pending(_, journey) => verdict = network.resume(journey),
        }
    }
}

#[test]
fn lines_add_to_the_path_and_ramps_move_it() {
    let scenario = scenario(
        "peers: [{access: {ping: 20ms}}, {name: server, access: {down: {delay: 5ms}}}]\n\
         events: [{at: 1s, ramp: 2s, network: {delay: 200ms}}, {at: 4s, for: 1s, cut: {access: p1}}]",
    );
    let cast = Cast::of(&scenario);
    let network = &mut ScenarioNetwork::new(&cast, 0);
    let delays = [0, 1990, 3000, 4500].map(|at| delay(network, at, 0, ToServer));
    assert_eq!(delays, [Some(15), Some(115), Some(215), None]);
    assert_eq!(delay(network, 6000, 0, ToClient), Some(210));
    assert_eq!(network.totals()[0].2.lost, 1);
}

/// In milliseconds, as is `at`; `None` if the packet is lost.
fn delay(network: &mut ScenarioNetwork, at: u64, seat: usize, way: Way) -> Option<u64> {
    match send(network, at * 1000, seat, way) {
        Fate::Arrives(arrival) => Some(arrival.at_micros / 1000 - at),
        Fate::Lost(_) => None,
    }
}

#[test]
fn the_server_is_so_named_or_the_host_or_the_last_player() {
    for (peers, expected) in [
        ("2", "p2: p1 p1#2 p1#3"),
        ("3", "p3: p1 p2 p1#2"),
        ("[a, b, {name: c, role: spectator}]", "b: a c a#2"),
        ("[{name: a, role: host}, b, c]", "a: b c b#2"),
        ("[a, Server, {name: c, role: host}]", "Server: a c a#2"),
    ] {
        let scenario = scenario(&format!("peers: {peers}"));
        let cast = Cast::of(&scenario);
        let clients = [0, 1, 2].map(|seat| cast.client_name(seat)).join(" ");
        assert_eq!(format!("{}: {clients}", cast.server_name().unwrap()), expected);
    }
}

#[test]
fn the_first_clients_have_a_runs_links_and_later_ones_their_own_luck() {
    let scenario = scenario("network: {delay: 30ms, jitter: 20ms, loss: 10%, corrupt: 10%}");
    let cast = Cast::of(&scenario);
    let mut network = ScenarioNetwork::new(&cast, 7);
    let mut fates = |seat, way| Vec::from_iter((0..200).map(|n| send(&mut network, n, seat, way)));
    for (way, sender, receiver) in [(ToServer, "link/p1", "p2"), (ToClient, "link/p2", "p1")] {
        let seed = derive_seed(derive_seed(7, sender), receiver);
        let mut link = Link::new(seed, scenario.conditions(0, 1));
        let [first, second, third] = [0, 1, 2].map(|seat| fates(seat, way));
        assert_eq!(first, Vec::from_iter((0..200).map(|n| link.send(n, 10))));
        assert!(first != second && second != third && third != first);
    }
}

#[test]
fn overlapping_events_are_undone_independently_and_outlast_the_duration() {
    let scenario = scenario(
        "duration: 10s
network: {delay: 10ms}
links: [{from: p2, to: p1, delay: 11ms}]
events:
  - {at: 2s, for: 2s, network: {delay: 30ms}, from: p1}
  - {at: 1s, for: 2s, network: {delay: 20ms}}
  - {at: 5s, for: 1s, cut: {from: p2, to: p1}}
  - {at: 6s, for: 1s, partition: [[p1], [p2]]}
  - {at: 7s, for: 0s, cut: {peer: p1}}
  - {at: 8s, network: {delay: 40ms}}
  - {at: 9s, for: 3s, network: {delay: 50ms}}",
    );
    let cast = Cast::of(&scenario);
    let mut network = ScenarioNetwork::new(&cast, 0);
    let timeline = [
        (999, [Some(10), Some(11)]),
        (1000, [Some(20), Some(20)]),
        (2000, [Some(30), Some(20)]),
        (3000, [Some(30), Some(11)]),
        (4000, [Some(10), Some(11)]),
        (5000, [Some(10), None]),
        (6999, [None, None]),
        (7000, [Some(10), Some(11)]),
        (11_000, [Some(50), Some(50)]),
        (99_000, [Some(40), Some(40)]),
    ];
    // A client that comes at each moment meets the same as the first.
    for (index, (at, expected)) in timeline.into_iter().enumerate() {
        for seat in [0, index + 1] {
            let found = [ToServer, ToClient].map(|way| delay(&mut network, at, seat, way));
            assert_eq!(found, expected, "seat {seat} at {at} ms");
        }
    }
}

#[test]
fn a_peers_settings_go_to_every_client_that_plays_it() {
    let scenario = scenario("peers: [ann, bob, server]\nlinks: [{peer: bob, delay: 5ms}]");
    let cast = Cast::of(&scenario);
    let mut network = ScenarioNetwork::new(&cast, 0);
    let delays = [0, 1, 2, 3].map(|seat| delay(&mut network, 0, seat, ToClient).unwrap());
    assert_eq!(delays, [0, 5, 0, 5]);
}

#[test]
fn an_authority_scenario_is_played_as_it_stands() {
    let scenario = scenario("mode: authority\nlinks: [{from: server, to: p2, delay: 5ms}]");
    let cast = Cast::of(&scenario);
    assert_eq!(cast.describe(), "the server is server; clients, in turn, are p1, p2, p1#2, ...");
    assert_eq!(unapplied::warnings(&cast, &games()), [""; 0]);
    let mut network = ScenarioNetwork::new(&cast, 0);
    let delays = [0, 1]
        .map(|seat| [ToServer, ToClient].map(|way| delay(&mut network, 0, seat, way).unwrap()));
    assert_eq!(delays, [[0, 0], [0, 5]]);
}

#[test]
fn what_cannot_be_applied_is_named_once() {
    let warnings = |yaml| unapplied::warnings(&Cast::of(&scenario(yaml)), &games());
    let applied = "{seed: 3, duration: 9s, peers: 3, events: [{at: 1s, cut: {peer: p1}}]}";
    assert_eq!(warnings(applied), [""; 0]);
    let found = warnings(
        "game: second
peers: [{start: 1s}, {start: 2s}, {clock_drift: 5ppm}]
expect: {max_stall: 1%}
events:
  - {at: 3s, for: 1s, freeze: p1}
  - {at: 5s, for: 1s, freeze: p2}
  - {at: 6s, crash: p2}
  - {at: 7s, cut: {between: [p1, p2]}}",
    );
    let [events, keys, links] = &found[..] else { panic!("{found:?}") };
    assert!(events.ends_with("events: `crash`, `freeze`"), "{events}");
    assert!(keys.ends_with("keys: `game`, `start`, `clock_drift`, `expect`"), "{keys}");
    assert!(links.contains("the server, which is `p3`"), "{links}");
}

#[test]
fn peers_have_a_runs_links_and_those_beyond_the_scenarios_their_own_luck() {
    let scenario =
        scenario("peers: 3\nnetwork: {loss: 30%}\nlinks: [{from: p3, to: p1, delay: 5ms}]");
    let cast = Cast::of_peers(&scenario, 5);
    let mut network = ScenarioNetwork::new(&cast, 7);
    let mut fates =
        |from, to| Vec::from_iter((0..99).map(|n| send(&mut network, n, from, ToPeer(to))));
    let mut link =
        Link::new(derive_seed(derive_seed(7, "link/p3"), "p1"), scenario.conditions(2, 0));
    let [original, copy] = [fates(2, 0), fates(2, 3)];
    assert_eq!(original, Vec::from_iter((0..99).map(|n| link.send(n, 10))));
    assert!(copy != original && fates(0, 4) != fates(3, 1));
    assert!(copy.iter().filter_map(|fate| fate.arrival()).all(|it| it.at_micros >= 5000));
    assert_eq!(cast.ends(2, ToPeer(3)), ["p3", "p1#2"]);

    assert_eq!(unapplied::warnings(&cast, &games()), [""; 0]);
    let warnings = unapplied::warnings(&Cast::of_peers(&scenario, 2), &games());
    assert!(warnings[0].ends_with("peers that have no --peer"), "{warnings:?}");
}

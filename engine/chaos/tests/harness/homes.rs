//! Access lines, NATs, rooms, and events that repeat or ramp, held to their settings.

use lagstorm_chaos::shrink::shrink;
use lagstorm_chaos::{LinkReport, RunReport};
use lagstorm_scenario::Situation;

use crate::game::*;

fn link<'a>(run: &'a RunReport, from: &str, to: &str) -> &'a LinkReport {
    run.links.iter().find(|it| it.from == from && it.to == to).unwrap()
}

fn delays(link: &LinkReport) -> [f64; 2] {
    [link.delay_ms.min, link.delay_ms.max].map(Option::unwrap)
}

#[test]
fn delays_add_up_and_peers_on_one_line_do_not_cross_it() {
    let run = passing(
        "duration: 3s\nnetwork: {ping: 20ms}\naccess: {house: {ping: 30ms, up: {delay: 25ms}}}\n\
         peers: [{name: a, access: house}, {name: b, access: house}, {name: c, access: {ping: 80ms}}, d]",
    );
    let expected =
        [("a", "b", 10.0), ("a", "c", 75.0), ("c", "a", 65.0), ("d", "b", 25.0), ("c", "d", 50.0)];
    for (from, to, ms) in expected {
        assert_eq!(delays(link(&run, from, to)), [ms; 2], "{from} to {to}");
    }
}

#[test]
fn losses_on_each_leg_are_counted_from_end_to_end() {
    let run = passing(
        "duration: 100s\nnetwork: {loss: 10%, duplicate: 10%}\n\
         peers: [{access: {up: {loss: 10%}}}, {access: {down: {loss: 10%}}}]",
    );
    let share = |link: &LinkReport, count: u64| count as f64 / link.packets as f64;
    let [there, back] = [link(&run, "p1", "p2"), link(&run, "p2", "p1")];
    assert!((share(there, there.lost) - 0.271).abs() < 0.02, "{there:?}");
    assert!((share(back, back.lost) - 0.1).abs() < 0.02, "{back:?}");
    assert!((share(there, there.duplicated) - 0.073).abs() < 0.02, "{there:?}");
}

#[test]
fn all_on_a_line_share_its_rate_and_queue() {
    let yaml = |second: &str, events: &str| {
        format!(
            "duration: 10s\naccess: {{house: {{up: {{rate: 1Mbit, queue: 300ms}}}}}}\nevents: [{events}]\n\
             peers: [{{access: house}}, {{access: {second}}}, p3]"
        )
    };
    let worst = |run: &RunReport| ["p1", "p2"].map(|from| delays(link(run, from, "p3"))[1]);
    let upload = |rate| format!("{{at: 2s, for: 5s, traffic: {{access: p1, up: {rate}}}}}");
    assert!(
        worst(&passing(&yaml("house", &upload("500kbit"))))
            .iter()
            .all(|ms| (5.0..40.0).contains(ms))
    );
    let full = passing(&yaml("house", &upload("2Mbit")));
    assert!(worst(&full).iter().all(|ms| (280.0..315.0).contains(ms)), "{:?}", worst(&full));
    assert!(
        full.has_reached(Situation::LinkQueueFull) && delays(link(&full, "p3", "p1"))[1] == 0.0
    );
    // Two uploads that would each fit add up.
    let both = [upload("700kbit"), upload("700kbit")].join(", ");
    let [shared, own] = worst(&passing(&yaml("{up: {rate: 1Mbit}}", &both)));
    assert!(shared > 280.0 && own < 10.0, "{shared} {own}");
}

#[test]
fn a_game_loses_as_large_a_share_as_the_traffic_beside_it() {
    // The game adds about 30 kbit.
    for (line, traffic, share) in [
        ("rate: 1Mbit, queue: 50ms", "1100kbit", 0.115),
        ("rate: 20Mbit", "30Mbit", 0.333),
        ("rate: 256kbit, queue: 30ms", "64kbit", 0.0),
    ] {
        let run = passing(&format!(
            "duration: 40s\npeers: [{{access: {{up: {{{line}}}}}}}, p2]\n\
             events: [{{at: 0, traffic: {{access: p1, up: {traffic}}}}}]"
        ));
        let LinkReport { lost, packets, .. } = *link(&run, "p1", "p2");
        assert!((lost as f64 / packets as f64 - share).abs() < 0.04, "{line}: {lost} of {packets}");
    }
}

#[test]
fn a_ramp_starts_from_the_numbers_of_a_netem() {
    let run = passing(
        "duration: 10s\nnetwork: {netem: loss gemodel 10% 40%}\n\
         events: [{at: 0, ramp: 10s, network: {loss: 20%}}]",
    );
    let LinkReport { lost, packets, .. } = *link(&run, "p1", "p2");
    assert!((lost as f64 / packets as f64 - 0.2).abs() < 0.05, "{lost} of {packets}");
}

#[test]
fn a_lan_that_a_nat_divides_is_not_blamed_on_the_netcode() {
    passing(
        "duration: 3s\nconnect: lan\npeers: [{access: {nat: full-cone}}, p2]\n\
         expect: {never_played: [p1, p2]}",
    );
}

#[test]
fn a_ramp_is_a_straight_line_from_the_present_value() {
    let run = run_with_dumps(
        "duration: 15s\nsession: {max_prediction: 60}\nnetwork: {delay: 20ms}\n\
         events: [{at: 1s, network: {delay: 100ms}}, {at: 2s, ramp: 10s, for: 12s, network: {delay: 300ms}}]",
    );
    assert_eq!(run.report.violations, []);
    let samples = &run.timeline.tracks[0].samples;
    for (seconds, ms) in [
        (0.55, 20.0),
        (1.55, 100.0),
        (4.55, 151.0),
        (7.05, 201.0),
        (11.05, 281.0),
        (13.05, 300.0),
        (14.85, 100.0),
    ] {
        let found = samples[(seconds * 1e6) as usize / run.timeline.step_micros as usize]
            .delay_ms()
            .unwrap();
        assert!((found - ms).abs() < 1.5, "{found} ms at {seconds} s");
    }
}

#[test]
fn each_repeat_draws_its_own_values_from_the_seed() {
    let yaml = "duration: 20s\nevents: [{at: 1s..2s, every: 2s..3s, until: 15s, for: 100ms..400ms, cut: {peer: p2}}]";
    let marks = |seed| catalog().run(&scenario(yaml), seed).timeline.marks;
    let (first, second) = (marks(1), marks(2));
    assert!(first == marks(1) && first != second);
    assert!((1_000_000..=2_000_000).contains(&first[0].at_micros));
    assert!((12_000_000..15_000_000).contains(&first.last().unwrap().at_micros));
    for [earlier, later] in first.array_windows() {
        assert!((2_000_000..=3_000_000).contains(&(later.at_micros - earlier.at_micros)));
        assert!((100_000..=400_000).contains(&later.for_micros.unwrap()));
        assert_ne!(earlier.for_micros, later.for_micros);
    }
    let with_another = scenario(&yaml.replace("events: [", "events: [{at: 0s..1s, junk: p1}, "));
    assert_eq!(catalog().run(&with_another, 1).timeline.marks[1..], first);
}

/// The pairs are those of `just nat`, and the rest follow from the same rules.
#[test]
fn pairs_punch_through_or_are_relayed_as_behind_linuxs_nats() {
    let cases = [
        ("{nat: port-restricted}", "{nat: port-restricted}", Some(Situation::Punched)),
        ("{nat: symmetric}", "{nat: symmetric}", Some(Situation::Relayed)),
        ("house", "house", None),
        ("{nat: symmetric}", "{nat: port-restricted}", Some(Situation::Relayed)),
        ("{nat: symmetric}", "{nat: full-cone}", Some(Situation::Punched)),
        ("{nat: symmetric}", "{}", Some(Situation::Punched)),
    ];
    for (first, second, expected) in cases {
        let run = passing(&format!(
            "duration: 6s\nconnect: lobby\nnetwork: {{ping: 40ms}}\naccess: {{house: {{nat: symmetric}}}}\n\
             peers: [{{access: {first}}}, {{access: {second}}}]\nexpect: {{min_frames: 240}}"
        ));
        let reached =
            [Situation::Punched, Situation::Relayed].map(|it| run.has_reached(it).then_some(it));
        assert_eq!(
            Vec::from_iter(reached.into_iter().flatten()),
            Vec::from_iter(expected),
            "{first} {second}"
        );
        assert_eq!(link(&run, "p1", "lobby").packets > 200, expected == Some(Situation::Relayed));
    }
}

#[test]
fn without_a_lobby_symmetric_nats_keep_peers_apart() {
    let yaml = |nat| {
        format!("duration: 3s\npeers: [{{access: {{nat: {nat}}}}}, {{access: {{nat: {nat}}}}}]")
    };
    passing(&yaml("port-restricted"));
    assert_eq!(run(&yaml("symmetric")).violations[0].kind, "never-played");
}

#[test]
fn a_relayed_pair_needs_its_lobby_and_follows_new_mappings() {
    let yaml = |events: &str, disconnected: &str| {
        format!(
            "duration: 15s\nconnect: lobby\nevents: [{events}]\nexpect: {{disconnected: [{disconnected}]}}\n\
             peers: [{{access: {{nat: symmetric}}}}, {{access: {{nat: symmetric, nat_timeout: 1s}}}}]"
        )
    };
    passing(&yaml("{at: 3s, crash: lobby}", "p1, p2"));
    passing(&yaml("{at: 3s, crash: lobby}, {at: 4s, restart: lobby}, {at: 8s, rebind: p1}", ""));
    passing(&yaml("{at: 3s, for: 2s, freeze: p2}", ""));
}

#[test]
fn peers_of_every_role_meet_on_a_lan_and_one_returns() {
    let run = passing(
        "duration: 12s\nconnect: lan\npeers: [{name: s, role: spectator}, {name: h, role: host}, a, b]\n\
         events: [{at: 4s, crash: b}, {at: 5s, restart: b}]\nexpect: {playing: [s, h, a, b], reached: [rejoined]}",
    );
    assert!(run.links.iter().all(|it| it.to != "lobby"));
}

#[test]
fn a_repeating_fault_shrinks_to_the_one_repeat_that_matters() {
    let failing = scenario(
        "duration: 40s\naccess: {house: {ping: 20ms, nat: full-cone}}\npeers: [{access: house}, p2]\n\
         events: [{at: 2s, every: 4s..6s, for: 1s..2s, cut: {access: house}}]\nexpect: {max_stall_duration: 700ms}",
    );
    let shrunk = scenario(&shrink(&catalog(), &failing, &|_| false).unwrap().yaml);
    assert!(matches!(&shrunk.events[..], [only] if only.is_plain()), "{}", shrunk.to_yaml());
    assert!(!shrunk.to_yaml().contains("nat"), "{}", shrunk.to_yaml());
}

//! Scenarios as people type them. The wording of refusals is pinned by the command line's snapshots.

#![allow(clippy::unwrap_used)]

use std::time::Duration;

use lagstorm_link::Distribution;
use lagstorm_scenario::{
    Action, Error, GameInfo, InputDelay, InputStyle, Inputs, PredictorKind, Scenario,
};
use proptest::prelude::*;

fn parse_bytes(bytes: &[u8]) -> Result<Scenario, Error> {
    let games = [GameInfo::new("brawler").choice("bug", ["map-order"]).integer("units", 1..=5000)];
    Scenario::parse("dir/test.yaml".as_ref(), bytes, &games)
}

#[track_caller]
fn parse(yaml: &str) -> Scenario {
    parse_bytes(yaml.as_bytes()).unwrap()
}

#[track_caller]
fn refusal(yaml: &str) -> String {
    parse_bytes(yaml.as_bytes()).unwrap_err().to_string()
}

fn ms(ms: u64) -> Duration {
    Duration::from_millis(ms)
}

#[test]
fn defaults_are_those_of_the_reference() {
    let spelt_out = "
        format: 1
        name: test
        mode: rollback
        game: brawler
        game_options: {}
        duration: 30s
        tick_rate: 60
        seed: 0
        seeds: 1
        inputs: combos
        peers: [{name: p1, role: player, players: 1, open: false, start: 0, clock_drift: 0}, p2]
        session: {input_delay: 2, max_prediction: 8, predictor: repeat_last, checksum: crc32,
                  disconnect_timeout: 5s, on_desync: report, save_interval: 1, spectator_delay: 6}
        network:
        links: []
        events:
        expect: {desync: false}";
    assert_eq!(parse("seed: 0"), parse(spelt_out));
}

#[test]
fn spellings_of_one_value_are_equal() {
    let groups: [&[&str]; 9] = [
        &[
            "delay: 75ms",
            "ping: 150ms",
            "ping: 150 ms",
            "ping: 0.15s",
            "PING: 150MS",
            "ping: '.15 s'",
        ],
        &["delay: 75ms", "ping: 0,15s", "ping: 150\u{a0}ms", "ping: 150000us", "ping: 0,150 s"],
        &["queue: 90s", "queue: 1m30s", "queue: 1 min 30 sec", "queue: 1.5m", "queue: 0.025h"],
        &["loss: 2.5%", "loss: 2,5%", "loss: 2.5 %", "loss: \"2,5 %\""],
        &[
            "jitter: 25ms",
            "jitter: +/-25ms",
            "jitter: ±25ms",
            "jitter: ± 25 ms",
            "jitter: {amount: 25ms}",
        ],
        &["rate: 1Mbit", "rate: 1 Mbps", "rate: 1000kbit", "rate: 1 MBIT/S", "rate: 1000 kb/s"],
        &["loss: 0", "loss: 0%", "loss: 0.0"],
        &["loss_pattern: \"...x\"", "Loss-Pattern: ...X", "loss pattern: …x"],
        &["mtu: 1200", "mtu: 1_200", "mtu: 1,200", "mtu: 1200 bytes", "mtu: '1200'"],
    ];
    for group in groups {
        let expected = parse(&format!("network: {{{}}}", group[0]));
        assert_ne!(expected, parse("network: {}"));
        for spelling in group {
            assert_eq!(parse(&format!("network:\n  {spelling}")), expected, "{spelling}");
            assert_eq!(parse(&format!("network: {{{spelling}}}")), expected, "{spelling}");
        }
    }
}

#[test]
fn values_mean_what_they_say() {
    let scenario = parse(
        "peers: [{name: Ann, players: 2, inputs: MASH, start: 1s, clock-drift: -0.5%,
                  session: {predictor: Repeat-Last}}, bo]
session: {checksum: SHA-256, predictor: markov, input_delay: 3 frames}
game_options: {BUG: Map_Order}
network:
  jitter: {amount: 5ms, distribution: Pareto, reorders: yes}
  burst_loss: {rate: 5%, length: 2.5}
  reorder: {rate: 30%, by: 120ms}
  rate: 256kbit
  duplicate: 2%
  corrupt: 1%
expect: {playing: ann, max_bandwidth: 64kbit}",
    );
    let (ann, bo) = (&scenario.peers[0], &scenario.peers[1]);
    assert_eq!(
        (ann.players, &ann.inputs, ann.start),
        (2, &Inputs::Style(InputStyle::Mash), ms(1000))
    );
    assert_eq!((ann.clock_drift_ppm, ann.session.input_delay), (-5000.0, InputDelay::Frames(3)));
    assert_eq!(ann.session.predictor, PredictorKind::RepeatLast);
    assert_eq!(bo.session.predictor, PredictorKind::Markov);
    assert_eq!(scenario.game_options.get("bug"), Some("map-order"));
    let link = scenario.conditions(0, 1);
    assert_eq!((link.jitter.distribution, link.jitter.reorders), (Distribution::Pareto, true));
    assert_eq!((link.burst_loss.rate, link.burst_loss.length), (0.05, 2.5));
    assert_eq!((link.reorder.rate, link.reorder.by), (0.3, ms(120)));
    assert_eq!((link.bits_per_second, link.duplicate, link.corrupt), (Some(256_000), 0.02, 0.01));
    assert_eq!(scenario.expect.playing.unwrap()[0].name, "Ann");
    assert_eq!(scenario.expect.max_bandwidth_bits_per_second, Some(64_000));
}

#[test]
fn an_integer_option_is_read_within_its_limits() {
    let options = |yaml| parse(yaml).game_options;
    assert_eq!(options("game_options:\n  Units: 5,000").integer("units"), Some(5000));
    assert_eq!(options("game_options: {}").integer("units"), None);
    let refused = refusal("game_options: {units: 5001}");
    assert!(refused.ends_with(":1:23: units: `5001` is outside the limits of 1 to 5000"));
    assert!(refusal("game_options: {units: many}").contains("expected a whole number"));
}

#[test]
fn every_encoding_and_line_end_reads_alike() {
    let text = "description: naïve 😀\nnetwork:\n  jitter: ±25ms\n";
    let expected = parse(text);
    for text in [
        text.to_owned(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace(' ', "\u{a0}"),
    ] {
        let marked = format!("\u{feff}{text}");
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(parse_bytes(bytes).unwrap(), expected);
        }
        assert!(parse_bytes(&little[2..]).unwrap_err().to_string().ends_with("save it as UTF-8"));
    }
}

#[test]
fn later_links_override_key_by_key() {
    let scenario = parse(
        "peers: 3
network: {ping: 100ms, loss: 2%, duplicate: 1%}
links:
  - {peer: p3, preset: 3g, loss: 0}
  - {between: [p1, p2], loss: 5%}
  - {from: p1, to: p2, delay: 120ms}
  - {to: p3, rate: unlimited}",
    );
    let link = |from, to| {
        let c = scenario.conditions(from, to);
        (c.delay.as_millis(), c.loss, c.duplicate, c.bits_per_second)
    };
    assert_eq!(link(0, 1), (120, 0.05, 0.01, None));
    assert_eq!(link(1, 0), (50, 0.05, 0.01, None));
    assert_eq!(link(2, 0), (100, 0.0, 0.01, Some(750_000)));
    assert_eq!(link(1, 2), (100, 0.0, 0.01, None));
}

#[test]
fn anchors_and_merge_keys_work() {
    let merged = parse(
        "x-base: &base {ping: 100ms, loss: 2%}
network: &all {<<: [{loss: 3%}, *base], corrupt: 1%}
links: [{<<: *all, from: p1, delay: 9ms}]",
    );
    let plain = parse(
        "network: {ping: 100ms, loss: 3%, corrupt: 1%}
links: [{from: p1, delay: 9ms, loss: 3%, corrupt: 1%}]",
    );
    assert_eq!(merged, plain);
}

#[test]
fn a_partition_cuts_only_between_its_groups() {
    let scenario = parse("peers: 4\nevents: [{at: 0, partition: [[p1, p2], [p3]]}]");
    let Action::Cut(links) = &scenario.events[0].action else { panic!() };
    let pairs = (0..4).flat_map(|from| (0..4).map(move |to| (from, to)));
    let cut: Vec<_> = pairs.filter(|&(from, to)| links.contains(from, to)).collect();
    assert_eq!(cut, [(0, 2), (1, 2), (2, 0), (2, 1)]);
}

#[test]
fn a_name_stays_the_text_that_was_typed() {
    for name in ["007", "no", "1e3", "<script>"] {
        assert_eq!(parse(&format!("name: {name}")).name, name);
    }
}

#[test]
fn columns_count_characters() {
    assert!(refusal("\u{feff}name: é\r\npeers: [é, é]").starts_with("dir/test.yaml:2:12: "));
}

#[test]
fn limits_are_exact() {
    let events = |count| format!("events:\n{}", "- {at: 1s, freeze: p1}\n".repeat(count));
    assert_eq!(parse(&events(10_000)).events.len(), 10_000);
    assert!(refusal(&events(10_001)).contains(":10002:3: events: this is over the limit"));

    let padded = |size: usize| format!("seed: 1\n#{}", "x".repeat(size - 9));
    assert_eq!(parse(&padded(1 << 20)).seed, 1);
    assert!(refusal(&padded((1 << 20) + 1)).contains("1 MiB"));

    assert_eq!(parse("duration: 24h").duration.as_secs(), 86_400);
    assert!(refusal("duration: 24h1ms").contains("24 h"));
    assert_eq!(parse("peers: 64").players(), 64);
    assert!(refusal("peers: 65").contains("64"));
    assert!(refusal("peers: [{players: 60}, {players: 5}]").contains("64"));
}

#[test]
fn alias_bombs_and_deep_nesting_are_refused() {
    let level =
        |n: usize, width| format!("x-{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(width));
    let chain = |width| (1..40).fold("x-0: &a0 x\n".to_owned(), |yaml, n| yaml + &level(n, width));
    assert!(refusal(&chain(9)).contains("aliases expand past"));
    assert!(refusal(&chain(1)).contains("nests deeper"));
    assert!(
        refusal(&format!("links: {}{}", "[".repeat(99), "]".repeat(99))).contains("nests deeper")
    );
    assert!(refusal("links: &a [*a]").contains("alias"));
}

#[test]
fn resolved_json_has_units_in_its_keys() {
    let scenario =
        parse("events: [{at: 1.5s, for: 2s, from: p2, network: {ping: 3ms, mtu: none}}]");
    assert_eq!(
        serde_json::to_value(&scenario.events[0]).unwrap(),
        serde_json::json!({"at_ms": 1500.0, "for_ms": 2000.0, "network": {
            "links": {"directed": {"from": "p2", "to": null}},
            "settings": {"delay_ms": 1.5, "mtu": null},
        }})
    );
}

const RICH: &str = "name: é\npeers: [{name: a, clock_drift: 2ppm}, b]
network: &n {ping: 1m3s, loss: 2,5%, rate: 1 Mbps, mtu: 1,200, burst_loss: {rate: 5%, length: 4}}
events:\n  - {at: 1s, for: 2s, peer: a, network: {<<: *n}}\n  - at: 0\n    partition: [[a], [b]]\n";

proptest! {
    #[test]
    fn damaged_files_never_panic(
        edits in prop::collection::vec(
            (any::<prop::sample::Index>(), prop::sample::select(&b"{}[],:&*-#'\"\n\t 09.%\xc3\0<|>?!"[..])),
            1..4,
        ),
    ) {
        for rotation in (0..RICH.len()).step_by(7) {
            let mut bytes = RICH.as_bytes().to_vec();
            for (place, byte) in &edits {
                bytes[(place.index(RICH.len()) + rotation) % RICH.len()] = *byte;
            }
            if let Err(error) = parse_bytes(&bytes) {
                let place = error.place.unwrap();
                prop_assert!(place.text.get(place.span).is_some());
            }
        }
    }
}

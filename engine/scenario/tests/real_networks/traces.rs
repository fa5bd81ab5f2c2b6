//! How a trace is named, combined with other settings, and written back.

use std::time::Duration;

use lagstorm_link::{Conditions, Fate, Link};
use lagstorm_scenario::{LinkChanges, Scenario, Schedule};
use proptest::prelude::*;

use crate::rig::{assert_starts, figures, network_json, parse_beside, send, under_events};

const FILES: &[(&str, &[u8])] = &[
    ("rtt.csv", b"time,rtt\n0,20\n1,\n2,\n3,100\n"),
    ("cell.down", b"50\n100\n"),
    ("numbers.txt", b"50\n100\n"),
    ("back.down", b"50\n 40\n"),
];

fn parse(yaml: &str) -> Result<Scenario, String> {
    parse_beside(FILES, yaml)
}

fn conditions(yaml: &str) -> Conditions {
    under_events(&parse(yaml).unwrap())
}

/// Of a packet at the start of each of four seconds; 0 if it is lost.
fn delays_ms(yaml: &str) -> Vec<u64> {
    send(conditions(yaml), 4, 1_000_000).0.iter().map(|it| it.unwrap_or(0) / 1000).collect()
}

#[test]
fn round_trips_replace_what_is_outside_and_add_to_what_is_beside() {
    for yaml in [
        "network: {trace: rtt.csv}",
        "network: {trace: rtt.csv, preset: satellite}",
        "{network: {ping: 1s, jitter: 1s, loss: 100%}, links: [{trace: rtt.csv}]}",
        "{network: {netem: delay 1s 1s loss 100%}, links: [{trace: rtt.csv}]}",
    ] {
        assert_eq!(delays_ms(yaml), [10, 0, 0, 50], "{yaml}");
    }
    assert_eq!(delays_ms("network: {trace: rtt.csv, ping: 60ms}"), [40, 0, 0, 80]);
    assert_eq!(delays_ms("network: {trace: rtt.csv, netem: delay 30ms}"), [40, 0, 0, 80]);
    assert_eq!(delays_ms("network: {trace: rtt.csv, loss: 100%}"), [0; 4]);
}

#[test]
fn an_inner_key_replaces_its_own_part_of_a_trace() {
    let under = |trace: &str, keys: &str| {
        delays_ms(&format!(
            "{{network: {{trace: {trace}}}, events: [{{at: 0, network: {{{keys}}}}}]}}"
        ))
    };
    assert_eq!(under("rtt.csv", "ping: 400ms"), [200, 0, 0, 200]);
    assert_eq!(under("rtt.csv", "loss: 0"), [10, 10, 10, 50]);
    assert_eq!(under("cell.down", "ping: 20ms"), [60, 10, 10, 10]);
    assert_eq!(under("cell.down", "ping: 20ms, rate: unlimited"), [10; 4]);
    assert_eq!(under("cell.down", "trace: rtt.csv"), [60, 0, 0, 50]);
}

#[test]
fn deliveries_queue_without_limit_unless_a_queue_is_given() {
    let lost = |yaml: &str| send(conditions(yaml), 1000, 0).1.lost;
    assert_eq!(lost("network: {trace: cell.down}"), 0);
    assert_eq!(lost("network: {trace: cell.down, preset: lte, loss: 0}"), 0);
    // Four moments of 1,500 bytes pass 69 packets of 86.
    assert_eq!(lost("network: {trace: cell.down, queue: 200ms}"), 931);
    assert_eq!(lost("{network: {queue: 200ms}, links: [{trace: cell.down}]}"), 931);
}

#[test]
fn an_event_plays_its_trace_from_the_first_line() {
    let mut link = Link::new(1, conditions("events: [{at: 5s, network: {trace: rtt.csv}}]"));
    assert!(matches!(link.send(5_000_000, 9), Fate::Arrives(it) if it.at_micros == 5_010_000));
    assert!(matches!(link.send(6_000_000, 9), Fate::Lost(_)));
}

#[test]
fn a_scenario_reads_back_beside_its_attachments() {
    let scenario = parse(
        "{network: {trace: {file: rtt.csv, column: 2, interval: 2s}, preset: lte},
          events: [{at: 5s, network: {trace: cell.down, queue: 1s}}]}",
    );
    let (scenario, mut copies) = (scenario.unwrap(), Vec::new());
    let attachments = scenario.attachments();
    copies.extend(attachments.iter().map(|file| (file.name(), file.bytes())));
    assert_eq!(copies.len(), 2);
    assert_eq!(parse_beside(&copies, &scenario.to_yaml()).unwrap(), scenario);
}

#[test]
fn bare_rising_numbers_are_deliveries_only_where_that_is_clear() {
    let trace = |typed: &str| {
        parse(&format!("network: {{trace: {typed}}}")).map(|it| network_json(&it)["trace"].clone())
    };
    assert_eq!(trace("cell.down").unwrap()["mean_bits_per_second"], 240_000);
    assert_eq!(trace("{file: numbers.txt, format: csv}").unwrap()["mean_round_trip_ms"], 75.0);
    assert_starts(trace("numbers.txt"), "test.yaml:1:18: trace: numbers.txt: these could be");
    assert_starts(
        trace("{file: back.down, format: mahimahi}"),
        "back.down:2:1: the time goes back",
    );
    assert_starts(trace("back.down"), "back.down:2:1: the time goes back");
    assert_starts(trace("gone.csv"), "test.yaml:1:18: trace: gone.csv cannot be read");
    assert_starts(trace("{file: rtt.csv, interval: 0}"), "test.yaml:1:44: interval: the time");
}

#[test]
fn limits_are_refused() {
    let too_large = "test.yaml:1:25: file: t.txt is larger than the limit of 16 MiB";
    assert_starts(figures(vec![b'1'; (16 << 20) + 1], ""), too_large);
    assert_starts(figures(vec![b'1'; 300_000], ""), "t.txt:1:1: a line is over the limit");
    let rule = |ms| format!("- trace: {{file: rtt.csv, interval: {ms}ms}}\n");
    let many = format!("links:\n{}", (1..=257).map(rule).collect::<String>());
    assert_starts(parse(&many), "test.yaml:258:10: trace: this is over the limit of 256 traces");
}

/// Bytes of no kind, and pieces of each format in any order.
fn any_trace() -> impl Strategy<Value = Vec<u8>> {
    let table =
        "([0-9]{1,3}|[0-9]{19}|[,;\t \n\n\n]|[,\n]|[-.:\"#<é]|e99|time|rtt|ms|sep=|PM){0,40}";
    let ping = "(PING a\n|(\\[[0-9e.]{1,5}\\] )?seq=[0-9]{1,5}( ttl=1)?( time=[0-9.]{1,7} ms)?\n|\
                [0-9]{1,20} a, [0-9]{1,2} b, 1%, [0-9]{1,20}ms\n|a: t<[0-9]ms\n|é\\.\n){0,8}";
    let text = prop_oneof![table, ping, "([0-9]{1,10}\n){1,4}"].prop_map(String::into_bytes);
    prop_oneof![1 => proptest::collection::vec(any::<u8>(), 0..200), 5 => text]
}

proptest! {
    #[test]
    fn any_file_is_refused_or_carries_packets(bytes in any_trace()) {
        for keys in ["", "format: ping", "format: csv", "column: 2", "format: mahimahi"] {
            let yaml = format!("network: {{trace: {{file: t, {keys}}}}}");
            match parse_beside(&[("t", &bytes)], &yaml) {
                Ok(scenario) => drop(send(scenario.conditions(0, 1), 20, 400_000)),
                Err(refusal) => prop_assert!(refusal.starts_with("t:") || refusal.starts_with("test.yaml:1:")),
            }
        }
    }
}

#[test]
fn a_ramp_starts_from_the_delay_that_a_trace_has_then() {
    let yaml = "network: {trace: rtt.csv}\nevents: [{at: 3s, ramp: 10s, network: {delay: 150ms, loss: 0}}]";
    let scenario = parse(yaml).unwrap();
    let mut schedule = Schedule::new(&scenario, 0);
    let leg = schedule.add((0, 0), (1, 0)).next_leg();
    schedule.catch_up(&mut LinkChanges::of(&scenario, |_| true), Duration::from_secs(3));
    for (seconds, ms) in [(3, 50), (8, 100), (13, 150)] {
        let arrival = schedule.send(leg, seconds * 1_000_000, 10).arrival().unwrap();
        assert_eq!(arrival.at_micros / 1000 - seconds * 1000, ms);
    }
}

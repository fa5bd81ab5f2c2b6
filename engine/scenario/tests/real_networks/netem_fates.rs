//! What netem's words do to packets, against figures worked out from their definitions.

use lagstorm_link::{Conditions, Totals};

use crate::rig::{parse, send, under_events};

const PACKETS: u64 = 50_000;
const TICK_MICROS: u64 = 16_667;

fn conditions(yaml: &str) -> Conditions {
    under_events(&parse(yaml).unwrap())
}

fn netem(options: &str) -> Conditions {
    conditions(&format!("network: {{netem: {options}}}"))
}

fn totals(options: &str) -> Totals {
    send(netem(options), PACKETS, TICK_MICROS).1
}

fn share(count: u64) -> f64 {
    count as f64 / PACKETS as f64
}

#[track_caller]
fn assert_near(measured: f64, expected: f64, tolerance: f64) {
    assert!((measured / expected - 1.0).abs() <= tolerance, "{measured} is not near {expected}");
}

#[test]
fn the_delay_is_one_way_and_its_jitter_reorders_unless_there_is_a_rate() {
    let plain = totals("delay 75ms 25ms loss 2%");
    assert_near(plain.mean_delay_micros() as f64, 75_000.0, 0.005);
    assert_near(plain.min_delay_micros as f64, 50_000.0, 0.001);
    assert_near(plain.max_delay_micros as f64, 100_000.0, 0.001);
    assert_near(share(plain.lost), 0.02, 0.1);
    assert!(share(plain.reordered) > 0.2);
    assert_eq!(totals("delay 75ms 25ms rate 1gbit").reordered, 0);
}

/// The figures are those of the tables that come with tc.
#[test]
fn distributions_have_the_mean_and_spread_of_their_tables() {
    for (name, mean, deviation, least) in [
        ("normal", 0.0, 1.0, -4.0),
        ("pareto", -0.033, 0.820, -0.667),
        ("paretonormal", -0.025, 0.834, -1.5),
    ] {
        let options = format!("delay 100ms 10ms distribution {name}");
        let (delays, _) = send(netem(&options), PACKETS, TICK_MICROS);
        let draws: Vec<f64> = delays.iter().flatten().map(|&it| it as f64 / 1e4 - 10.0).collect();
        let squares = draws.iter().map(|draw| (draw - mean).powi(2)).sum::<f64>();
        assert!((draws.iter().sum::<f64>() / PACKETS as f64 - mean).abs() < 0.012, "{name}");
        assert_near((squares / PACKETS as f64).sqrt(), deviation, 0.02);
        assert_near(draws.iter().copied().fold(0.0, f64::min), least, 0.005);
        assert!(draws.iter().all(|&draw| draw <= 4.0));
    }
}

#[test]
fn a_correlation_pulls_draws_towards_a_half() {
    assert!(share(totals("loss 2% 25%").lost) < 0.0005);
    assert_near(share(totals("loss 50% 25%").lost), 0.5, 0.02);
    assert!(share(totals("duplicate 90% 50%").duplicated) > 0.99);
    assert!(share(totals("corrupt 10% 50%").lost) < 0.01);
}

#[test]
fn loss_models_have_their_rates_and_bursts() {
    for (model, rate, burst) in [
        ("state 10%", 0.1, 1.0 / 0.9),
        ("state 5% 20%", 0.2, 5.0),
        ("state 5% 20% 30% 60%", 2.0 / 11.0, 2.0),
        ("state 0% 100% 0% 100% 25%", 0.2, 1.0),
        ("gemodel 10%", 0.1, 1.0 / 0.9),
        ("gemodel 5% 20%", 0.2, 5.0),
        ("gemodel 5% 20% 50%", 0.1, 1.0 / 0.6),
        ("gemodel 0% 100% 100% 10%", 0.1, 1.0 / 0.9),
    ] {
        let totals = totals(&format!("loss {model}"));
        assert_near(share(totals.lost), rate, 0.06);
        assert_near(totals.lost as f64 / totals.loss_bursts as f64, burst, 0.05);
    }
}

#[test]
fn a_loss_takes_only_one_of_two_copies() {
    let totals = totals("loss 50% duplicate 40%");
    assert_near(share(totals.lost), 0.5 * 0.6, 0.03);
    assert_near(share(totals.duplicated), 0.4 * 0.5 * 0.5, 0.05);
}

#[test]
fn a_corrupt_packet_fails_its_checksum_after_taking_its_turn() {
    let plain = totals("corrupt 10%");
    assert_near(share(plain.lost), 0.1, 0.05);
    assert_eq!(plain.corrupted, 0);
    let copied = totals("corrupt 30% duplicate 100%");
    assert_near(share(copied.lost), 0.3 * 0.3, 0.05);
    assert_near(share(copied.duplicated), 0.7 * 0.7, 0.02);
    let (delays, _) = send(netem("corrupt 50% rate 80kbit"), 40, 0);
    assert!(delays.contains(&None));
    assert!(delays.iter().zip(1..).all(|(delay, turn)| delay.is_none_or(|it| it == turn * 10_000)));
}

#[test]
fn slots_keep_the_order_that_jitter_gave() {
    let plain = totals("delay 100ms 60ms");
    for slot in ["1ms", "1ms packets 1", "5ms 15ms", "200ms"] {
        let slotted = totals(&format!("delay 100ms 60ms slot {slot}"));
        assert_near(slotted.reordered as f64, plain.reordered as f64, 0.05);
    }
    let brief = totals("delay 100ms 60ms slot 1ms");
    assert_near(brief.mean_delay_micros() as f64, 101_000.0, 0.01);
    let (delays, _) = send(netem("delay 100ms 60ms slot 10ms packets 1"), 500, 0);
    assert!(delays.iter().flatten().max() > Some(&5_000_000));
}

#[test]
fn reordered_packets_are_sent_at_once() {
    let (delays, totals) = send(netem("delay 50ms reorder 100% gap 3"), 6, 1000);
    assert_eq!(delays, [50_000, 50_000, 0, 50_000, 50_000, 0].map(Some));
    assert_eq!(totals.reordered, 4);
    let (delays, _) = send(netem("delay 50ms reorder 25%"), PACKETS, TICK_MICROS);
    assert_near(share(delays.iter().filter(|&&it| it == Some(0)).count() as u64), 0.25, 0.03);
}

#[test]
fn a_rate_counts_frames_with_their_overhead_and_cells() {
    for (rate, micros) in
        [("80kbit", 10_000), ("10kbps", 10_000), ("80kbit -14", 8_600), ("80kbit 0 48 5", 15_900)]
    {
        let (delays, _) = send(netem(&format!("delay 5ms rate {rate}")), 2, 0);
        assert_eq!(delays, [Some(5000 + micros), Some(5000 + 2 * micros)], "{rate}");
    }
}

#[test]
fn the_limit_counts_every_packet_on_its_way() {
    assert_eq!(send(netem("delay 1s"), 1500, 1).1.lost, 500);
    assert_eq!(send(netem("delay 1s limit 10 duplicate 100%"), 10, 1).1.lost, 5);
    let (_, overloaded) = send(netem("rate 80kbit limit 50"), PACKETS, 2_500);
    assert_near(share(overloaded.lost), 0.75, 0.002);
    assert_eq!(overloaded.max_delay_micros, 500_000);
}

#[test]
fn slots_send_packets_in_bunches() {
    let (delays, _) = send(netem("slot 10ms"), 5, 3000);
    assert_eq!(delays, [10_000, 7_000, 4_000, 1_000, 10_000].map(Some));
    for limit in ["packets 2", "bytes 150"] {
        let (delays, _) = send(netem(&format!("slot 10ms {limit}")), 5, 0);
        assert_eq!(delays, [10_000, 10_000, 20_000, 20_000, 30_000].map(Some));
    }
    let varied = totals("slot 2ms 8ms");
    assert_near(varied.mean_delay_micros() as f64, 5_000.0, 0.01);
    assert_near(varied.max_delay_micros as f64, 8_000.0, 0.001);
}

#[test]
fn a_seed_gives_other_fates() {
    let fates = |options| send(netem(options), 100, 1).0;
    assert!(fates("loss 50% seed 1") == fates("loss 50% seed 1"));
    assert!(fates("loss 50% seed 1") != fates("loss 50% seed 2"));
}

#[test]
fn keys_beside_it_and_inside_it_override_it() {
    let netem = "netem: delay 75ms 25ms loss 50% reorder 50% rate 8kbit duplicate 50% corrupt 50%";
    let keys =
        "ping: 20ms, jitter: 0, loss: 0, reorder: 0, rate: unlimited, duplicate: 0, corrupt: 0";
    for yaml in [
        format!("network: {{{netem}, {keys}}}"),
        format!("{{network: {{{netem}}}, events: [{{at: 0, network: {{{keys}}}}}]}}"),
    ] {
        let (delays, totals) = send(conditions(&yaml), 100, TICK_MICROS);
        assert_eq!(delays, [Some(10_000); 100]);
        assert_eq!(totals.duplicated + totals.lost, 0);
    }
    let short_queue = conditions("network: {netem: rate 80kbit, queue: 30ms}");
    assert_eq!(send(short_queue, 100, 0).1.max_delay_micros, 40_000);
}

#[test]
fn it_overrides_only_what_it_names() {
    for yaml in [
        "{network: {ping: 60ms, loss: 100%}, links: [{netem: loss 10%}]}",
        "{network: {netem: delay 30ms loss 100%}, links: [{netem: loss 10%}]}",
        "network: {preset: satellite, netem: delay 30ms loss 10% rate 1tbit}",
    ] {
        let (_, totals) = send(conditions(yaml), PACKETS, TICK_MICROS);
        assert_near(share(totals.lost), 0.1, 0.05);
        assert_eq!((totals.min_delay_micros / 10, totals.max_delay_micros / 10), (3000, 3000));
    }
}

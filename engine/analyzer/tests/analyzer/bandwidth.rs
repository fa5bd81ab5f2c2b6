use lagstorm_analyzer::Technique::{self, *};
use lagstorm_analyzer::{Analyzer, Report};
use rand::RngExt;

use crate::rig::*;

const TYPED: &[&str] = &[SEQUENCE, "type: {at: 2, as: u8, names: {1: state}}\n"];

/// 2,000 packets of one type, so many ms apart.
fn sent(spacing_ms: u64, mut body: impl FnMut(u16) -> Vec<u8>) -> Vec<Packet> {
    Vec::from_iter((0..2000_u16).map(|tick| {
        Packet::up(
            u64::from(tick) * spacing_ms,
            [&tick.to_be_bytes()[..], &[1], &body(tick)].concat(),
        )
    }))
}

fn saving(report: &Report, technique: Technique) -> f64 {
    report
        .bandwidth
        .suggestions
        .iter()
        .find(|it| it.technique == technique)
        .map_or(0.0, |it| it.saved_share)
}

#[test]
fn bytes_are_counted_by_type_and_by_layer() {
    let mut packets = sent(50, |tick| [&[7; 8][..], &[tick as u8, (tick / 2) as u8]].concat());
    packets.extend((0..10).map(|index| Packet::down(index * 1000, [0, index as u8, 9])));
    packets.push(Packet {
        src: "[::1]:1".parse().unwrap(),
        dst: "[::1]:2".parse().unwrap(),
        ..Packet::up(0, [0])
    });
    let bandwidth = analyze(TYPED, &packets).bandwidth;
    let (all, state) = (bandwidth.bytes, &bandwidth.types[0]);
    assert_eq!(
        [all.packets, all.network_header_bytes, all.protocol_header_bytes, all.payload_bytes],
        [2011, 2010 * 28 + 48, 6030, 20_001]
    );
    assert_eq!(
        (state.name.as_str(), state.bytes.total(), bandwidth.types[1].name.as_str()),
        ("state", 82_000, "type 9")
    );
    assert_eq!(state.constant_share, Some(0.8));
    assert_near(state.repeated_share.unwrap(), 0.85, 0.001);
}

#[test]
fn a_delta_is_against_what_could_have_been_acknowledged() {
    // One byte in 100 differs from the last packet, and two from the one 100 ms before.
    let mut body = vec![0; 100];
    let report = analyze(
        TYPED,
        &sent(50, |tick| {
            body[usize::from(tick) % 2 * 64] = tick as u8;
            body.clone()
        }),
    );
    assert_near(saving(&report, Delta), (100.0 - 9.0) / 131.0, 0.01);
    assert_near(saving(&report, Reprioritise), (98.0 * 0.95 - 1.0) / 131.0, 0.02);
    assert_eq!(
        (report.bandwidth.suggestions[0].tried_packets, saving(&report, Quantise)),
        (2000, 0.0)
    );
    assert!(report.bandwidth.suggestions.is_sorted_by_key(|it| std::cmp::Reverse(it.saved_bytes)));
}

#[test]
fn floats_are_found_in_either_order_and_at_any_offset() {
    for to_bytes in [f32::to_le_bytes, f32::to_be_bytes] {
        let floats = |tick: u16| {
            [3.1, -7.7, 0.9]
                .into_iter()
                .flat_map(move |speed: f32| to_bytes(100.0 + speed * f32::from(tick % 100) / 9.7))
        };
        let report = analyze(
            TYPED,
            &sent(50, |tick| {
                [tick as u8]
                    .into_iter()
                    .chain(floats(tick))
                    .chain(u32::from(tick).to_le_bytes())
                    .collect()
            }),
        );
        assert_near(saving(&report, Quantise), 6.0 / 48.0, 0.001);
        let detail = &report
            .bandwidth
            .suggestions
            .iter()
            .find(|it| it.technique == Quantise)
            .unwrap()
            .detail;
        assert!(
            detail.contains("up to 3 a packet") && detail.contains("error was 0.002"),
            "{detail}"
        );
    }
}

#[test]
fn only_what_was_sent_together_is_coalesced() {
    let mut random = random(1);
    let mut packets = sent(1, |_| random.random::<[u8; 19]>().to_vec());
    packets.iter_mut().for_each(|it| it.at = ms(it.at.as_millis() as u64 / 4 * 50));
    let report = analyze(TYPED, &packets);
    assert_near(saving(&report, Coalesce), 0.75 * 26.0 / 50.0, 0.001);
    assert!(report.bandwidth.types[0].looks_random && report.bandwidth.suggestions.len() == 1);

    let bunched = play(|tick| tick.leaves_ms = tick.at_ms.next_multiple_of(100));
    assert_eq!(
        saving(&analyze(ALL, &bunched), Coalesce),
        0.0,
        "their clock says that they were sent apart"
    );
}

#[test]
fn packets_that_say_little_can_be_sent_less_often() {
    let unchanged = analyze(TYPED, &sent(50, |tick| vec![(tick / 100) as u8; 20]));
    assert_near(saving(&unchanged, SendLessOften), 0.8, 0.01);
    let body = |tick: u16| [&[5; 20][..], &tick.to_be_bytes()].concat();
    assert_near(saving(&analyze(TYPED, &sent(10, body)), SendLessOften), 2.0 / 3.0, 0.01);
    assert_eq!(
        saving(
            &analyze(&[TYPED, &["input: {at: 3, length: 1}"]].concat(), &sent(10, body)),
            SendLessOften
        ),
        0.0
    );
}

#[test]
fn a_large_capture_is_sampled_fairly() {
    let mut random = random(2);
    // The first half would save nearly all, and the second nothing.
    let packets = Vec::from_iter((0..40_000).map(|index| {
        Packet::up(
            index * 50,
            Vec::from_iter((0..200).map(|_| if index < 20_000 { 0 } else { random.random() })),
        )
    }));
    let report = report_of(Analyzer::default(), &packets);
    assert_near(saving(&report, Delta), 0.42, 0.08);
    assert!(
        report.bandwidth.suggestions[0].tried_packets < 20_000
            && report.bandwidth.types[0].protocol.is_none()
    );
}

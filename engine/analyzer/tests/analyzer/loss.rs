use std::sync::Arc;

use lagstorm_analyzer::{Cause, LossPattern, Report, Unknown};
use lagstorm_link::{BurstLoss, Conditions, Reorder};

use crate::rig::*;

fn over(change: impl Fn(&mut Conditions)) -> Report {
    analyze(ALL, &Game { seconds: 120, ..Game::default() }.play(|tick| change(&mut tick.link)))
}

/// Lost, copies, late and sessions.
fn counts(packets: &[Packet]) -> [u64; 4] {
    let report = analyze(&[SEQUENCE], packets);
    let stream = up(&report);
    assert!(report.cheats.is_empty());
    [stream.lost.unwrap(), stream.duplicates.unwrap(), stream.reordered.unwrap(), stream.sessions]
}

#[test]
fn patterns_are_told_apart() {
    let loss = |change: &dyn Fn(&mut Conditions)| up(&over(change)).loss.clone().unwrap();
    let random = loss(&|link| link.loss = 0.15);
    assert_eq!((random.pattern, random.copies_needed), (LossPattern::Random, Some(4)));
    assert_near(random.rate, 0.15, 0.01);
    assert_near(random.left_by_copies[1], 0.15 * 0.15, 0.004);

    let bursty = loss(&|link| link.burst_loss = BurstLoss::new(0.1, 4.0));
    assert_eq!(bursty.pattern, LossPattern::Bursty);
    assert_near(bursty.mean_burst, 4.0, 0.5);

    let marks: Arc<[bool]> = "....xx..x.".chars().map(|mark| mark == 'x').collect();
    let periodic = loss(&|link| link.loss_pattern = marks.clone());
    assert_eq!(
        (periodic.pattern, periodic.period, periodic.copies_needed),
        (LossPattern::Periodic, Some(10.0), Some(3))
    );
    assert_eq!(loss(&|link| link.loss = 0.0005).pattern, LossPattern::Rare);
}

#[test]
fn an_outage_is_beyond_any_redundancy() {
    let report = analyze(ALL, &play(|tick| tick.link.is_cut = tick.is_up_in(5000..20_000)));
    let (stream, loss) = (up(&report), up(&report).loss.as_ref().unwrap());
    assert_eq!(
        (loss.longest_burst, loss.copies_needed, loss.pattern, stream.sessions),
        (750, None, LossPattern::Bursty, 1)
    );
    let gaps = stream.gaps.as_ref().unwrap();
    assert_eq!((gaps.max_ms, gaps.over_100_ms), (15_020.0, 1));
    assert_near(gaps.p50_ms, 20.0, 0.1);
}

#[test]
fn reordering_and_copies_are_no_loss() {
    let report = over(|link| (link.reorder, link.duplicate) = (Reorder::new(0.1, ms(50)), 0.05));
    let stream = up(&report);
    assert_eq!((stream.lost, stream.packets - stream.duplicates.unwrap()), (Some(0), 6000));
    assert_near(stream.reordered.unwrap() as f64, 600.0, 60.0);
}

#[test]
fn sequence_numbers_are_followed_through_every_oddity() {
    assert_eq!(counts(&numbered([65_534, 65_535, 1, 0, 0, 3])), [1, 1, 1, 1]);
    assert_eq!(counts(&numbered([11, 10, 12, 13])), [0, 0, 1, 1], "the first is overtaken");
    assert_eq!(
        counts(&numbered((0..50).chain([50 ^ 0x4000]).chain(51..99))),
        [1, 0, 0, 1],
        "a damaged number"
    );
    assert_eq!(
        counts(&numbered((0..600).chain([600 ^ 512]).chain(601..699))),
        [1, 0, 0, 1],
        "one that looks old"
    );
    assert_eq!(counts(&numbered((0..50).chain(550..600))), [500, 0, 0, 1], "a sudden dropout");
    assert_eq!(counts(&numbered((0..50).chain([550, 550, 553, 554]))), [502, 1, 0, 1]);
    assert_eq!(counts(&numbered((0..50).chain([70]))), [20, 0, 0, 1], "one at the very end");
    assert_eq!(
        counts(&numbered((0..50).chain(20_000..20_050))),
        [0, 0, 0, 2],
        "a restart further on"
    );
    assert_eq!(
        counts(&numbered((0..500).chain((0..10).chain(12..200)))),
        [2, 0, 0, 2],
        "a restart from 0"
    );
    assert_eq!(counts(&numbered((0..9000).filter(|number| number % 3 != 1))), [3000, 0, 0, 1]);
}

#[test]
fn a_break_between_matches_is_neither_loss_nor_a_spike() {
    for next in [500, 0, 600] {
        let mut packets = numbered((0..500).chain(next..next + 500));
        packets[500..].iter_mut().for_each(|packet| packet.at += ms(60_000));
        assert_eq!(counts(&packets), [0, 0, 0, 2], "{next}");
        let report = analyze(&[SEQUENCE], &packets);
        assert_eq!((up(&report).spike_count, up(&report).gaps.as_ref().unwrap().max_ms), (0, 20.0));
    }
}

#[test]
fn a_session_field_parts_two_connections_at_once() {
    let numbers = (0..20).map(|number| (7, number)).chain([(9, 0), (7, 20), (9, 1), (9, 3)]);
    let packets = Vec::from_iter(
        (0..)
            .zip(numbers)
            .map(|(index, (session, number))| Packet::up(index * 20, [0, number, session])),
    );
    let report = analyze(&[SEQUENCE, "session: {at: 2, as: u8}"], &packets);
    assert_eq!(
        (up(&report).sessions, up(&report).lost, up(&report).duplicates),
        (2, Some(1), Some(0))
    );
}

#[test]
fn acks_show_a_gap_to_be_the_captures_own() {
    for is_at_server in [false, true] {
        for (from_ms, only_up) in [(10_000, false), (10_010, false), (10_000, true)] {
            let mut packets = Game { is_at_server, ..Game::default() }.play(|_| {});
            packets.retain(|it| !it.is_in(from_ms..from_ms + 1000) || only_up && !it.is_up());
            let report = analyze(&[ALL, &["update: {at: 0, as: u16}"]].concat(), &packets);
            let each = report
                .streams
                .iter()
                .map(|it| (it.lost, it.spike_count, it.recovery.as_ref().unwrap().never_came));
            assert_eq!(
                Vec::from_iter(each),
                [(Some(0), 0, 0); 2],
                "{is_at_server} {from_ms} {only_up}"
            );
            assert_eq!(up(&report).missed_by_capture, 50);
            assert!(report.warnings[0].contains("acknowledged but not captured"));
        }
    }
    let report =
        analyze(ALL, &play(|tick| tick.link.is_cut = (10_000..11_000).contains(&tick.at_ms)));
    assert_eq!(
        (up(&report).lost, causes(up(&report)), report.warnings.len()),
        (Some(50), vec![Cause::LossBurst], 0)
    );
}

#[test]
fn a_silence_of_every_flow_is_not_blamed_on_their_paths() {
    let of_flows = |count: u16| {
        let flow = |port| {
            numbered(0..1000)
                .into_iter()
                .map(move |it| Packet { src: (client().ip(), port).into(), ..it })
        };
        let report = analyze(
            &[SEQUENCE],
            &Vec::from_iter((1..=count).flat_map(flow).filter(|it| !it.is_in(5000..6000))),
        );
        (causes(&report.streams[0]), report.warnings.len())
    };
    assert_eq!(
        [of_flows(2), of_flows(5)],
        [(vec![Cause::LossBurst], 0), (vec![Cause::Unknown], 1)]
    );
}

#[test]
fn redundancy_is_credited_with_what_it_saved() {
    let mut packets =
        numbered((0..1000).filter(|number| !matches!(number % 100, 10 | 20 | 21 | 30..=34)));
    let at = packets[500].at;
    packets[500].at = at + ms(30);
    let report = analyze(&[SEQUENCE, "update: {at: 0, as: u16, copies: 3}"], &packets);
    let recovery = up(&report).recovery.as_ref().unwrap();
    assert_eq!((recovery.by_redundancy, recovery.by_resending, recovery.never_came), (51, 0, 30));
    assert_near(recovery.copies, 2.75, 0.02);
}

#[test]
fn resending_is_credited_with_what_it_saved() {
    let updates = [0, 1, 3, 4, 2, 5, 5, 7, 900, 8, 20_000, 20_001, 20_002, 20_003, 20_004_u16];
    let packet = |(index, update): (u16, u16)| {
        Packet::up(u64::from(index) * 20, [index, update].map(u16::to_be_bytes).concat())
    };
    let packets = Vec::from_iter((0..).zip(updates).map(packet));
    let report = analyze(&[SEQUENCE, "update: {at: 2, as: u16}"], &packets);
    let recovery = up(&report).recovery.as_ref().unwrap();
    assert_eq!(
        (recovery.by_resending, recovery.mean_resend_ms, recovery.never_came),
        (1, Some(40.0), 1)
    );

    let report = analyze(&["update: {at: 2, as: u16}"], &packets);
    assert_eq!(
        (up(&report).lost, up(&report).duplicates, up(&report).reordered),
        (Some(2), Some(1), None)
    );
    assert!(!up(&report).unknown.contains(&Unknown::Loss));
}

#[test]
fn an_overtaken_update_was_not_resent() {
    let report = analyze(&[SEQUENCE, "update: {at: 0, as: u16}"], &numbered([0, 2, 1, 3]));
    let recovery = up(&report).recovery.as_ref().unwrap();
    assert_eq!((recovery.by_resending, recovery.never_came, recovery.copies), (0, 0, 1.0));
}

#[test]
fn packets_that_overtake_on_a_quicker_route_are_not_lost() {
    for (by_ms, fields) in [(210, ALL), (1010, ALL), (510, &[SEQUENCE, CLOCK])] {
        let packets = play(|tick| {
            tick.link.jitter.reorders = true;
            tick.link.delay += ms(if tick.is_up_in(0..10_000) { by_ms } else { 0 });
        });
        let report = analyze(fields, &packets);
        let stream = up(&report);
        assert_eq!(
            (stream.lost, stream.duplicates, stream.missed_by_capture),
            (Some(0), Some(0), 0)
        );
        assert_near(stream.reordered.unwrap() as f64, by_ms as f64 / 20.0, 1.0);
        assert_eq!(causes(stream), [Cause::RouteChange], "{by_ms}");
    }
}

#[test]
fn a_short_counter_goes_round_in_an_outage() {
    for lost in [100, 150, 256 + 44] {
        let packets = play(|tick| tick.link.is_cut = tick.is_up_in(10_000..10_000 + 20 * lost));
        let report = analyze(&["sequence: {at: 1, as: u8}"], &packets);
        let stream = up(&report);
        assert_eq!(
            (stream.lost, stream.sessions, causes(stream)),
            (Some(lost), 1, vec![Cause::LossBurst])
        );
    }
}

#[test]
fn a_number_damaged_into_the_near_future_is_no_stall() {
    let report = analyze(&[SEQUENCE], &numbered((0..100).chain([107]).chain(101..200)));
    assert_eq!((up(&report).lost, up(&report).spike_count), (Some(1), 0));
}

#[test]
fn a_restart_of_a_quick_sender_loses_nothing() {
    let mut packets = numbered((0..5000).chain(0..900));
    packets.iter_mut().for_each(|packet| packet.at /= 20);
    assert_eq!(counts(&packets), [0, 0, 0, 2]);
}

#[test]
fn a_packet_that_is_acknowledged_after_later_ones_were_captured_was_not_lost() {
    let mut packets = Game { is_at_server: true, ..Game::default() }.play(|_| {});
    packets.retain(|it| it.is_up() || !it.is_in(10_000..10_020));
    let report = analyze(ALL, &packets);
    assert_eq!((down(&report).lost, down(&report).missed_by_capture), (Some(0), 1));
}

use lagstorm_analyzer::Cause::*;
use lagstorm_analyzer::{Analyzer, Counter, Datagram, Message, Named, Unknown as Cannot};
use lagstorm_link::Distribution;

use crate::rig::*;

fn slower_up(millis: std::ops::Range<u64>, by: u64) -> impl Fn(&mut Tick) {
    move |tick| tick.link.delay += ms(if tick.is_up_in(millis.clone()) { by } else { 0 })
}

#[test]
fn a_round_trip_is_the_same_wherever_the_capture_is_taken() {
    for is_at_server in [false, true] {
        let report = analyze(ALL, &Game { is_at_server, ..Game::default() }.play(|_| {}));
        let rtt = report.flows[0].rtt.as_ref().unwrap();
        assert_eq!(
            (rtt.min_ms, rtt.p50_ms, rtt.max_ms, rtt.waiting_ms, rtt.is_partial),
            (60.0, 60.0, 60.0, 0.0, false)
        );
        assert_eq!(down(&report).unknown.contains(&Cannot::LossBeyondCapture), is_at_server);
        assert!(up(&report).unknown.is_empty() && up(&report).spikes.is_empty());
    }
}

#[test]
fn percentiles_follow_the_delay() {
    // A tenth of the time it is 15 ms longer each way.
    let report = analyze(
        ALL,
        &play(|tick| tick.link.delay += ms(if tick.at_ms % 10_000 >= 9000 { 15 } else { 0 })),
    );
    let rtt = report.flows[0].rtt.as_ref().unwrap();
    assert_near(rtt.p50_ms, 60.0, 0.1);
    assert_near(rtt.p95_ms, 90.0, 1.5);
    assert_near(rtt.mean_ms, 63.0, 0.3);
}

#[test]
fn the_wait_for_a_tick_is_told_apart() {
    let packets = Game { polls: true, ..Game::default() }
        .play(|tick| tick.link.jitter = jitter(10, Distribution::Uniform));
    for fields in [ALL, &[SEQUENCE, ACK], &[SEQUENCE, CLOCK, ECHO], &[CLOCK, ECHO]] {
        let rtt = analyze(fields, &packets).flows.remove(0).rtt.unwrap();
        assert_near(rtt.waiting_ms, 20.0, 0.5);
        assert_near(rtt.mean_ms - rtt.waiting_ms, 60.0, 6.0);
    }
}

#[test]
fn one_end_that_answers_gives_a_partial_round_trip() {
    let pings = (0..20).flat_map(|index| {
        let stamp = (index as u32 * 1000).to_be_bytes();
        [
            Packet::up(index * 1000, [&[1][..], &stamp].concat()),
            Packet::down(index * 1000 + 45, [&[2][..], &stamp].concat()),
        ]
    });
    let fields = [
        "type: {at: 0, as: u8}\ntimestamp: {at: 1, as: u32, unit: ms, in: 1}\necho: {at: 1, as: u32, in: 2}",
    ];
    let rtt = analyze(&fields, &Vec::from_iter(pings)).flows.remove(0).rtt.unwrap();
    assert_eq!((rtt.samples, rtt.p50_ms, rtt.is_partial), (20, 45.0, true));
}

#[test]
fn jitter_is_that_of_rfc_3550() {
    let packets = play(|tick| tick.link.jitter = jitter(8, Distribution::Uniform));
    let transit = |it: &Packet| {
        it.at.as_secs_f64() * 1e3
            - f64::from(u32::from_be_bytes(it.payload[6..10].try_into().unwrap()))
    };
    let transits = Vec::from_iter(packets.iter().filter(|it| it.is_up()).map(transit));
    let jitters = transits.windows(2).scan(0.0, |jitter: &mut f64, pair| {
        *jitter += ((pair[1] - pair[0]).abs() - *jitter) / 16.0;
        Some(*jitter)
    });
    let report = analyze(ALL, &packets);
    assert_near(up(&report).max_jitter_ms.unwrap(), jitters.fold(0.0, f64::max), 0.002);
    assert_near(up(&report).mean_jitter_ms.unwrap(), 16.0 / 3.0, 0.4);
}

#[test]
fn a_clock_that_is_set_or_damaged_is_no_jitter_and_no_spike() {
    let change = |tick: &mut Tick| {
        tick.clock_ms += if tick.at_ms == 5000 || tick.at_ms >= 15_000 { 3_600_000 } else { 0 }
    };
    let report = analyze(&[SEQUENCE, CLOCK], &play(change));
    assert_eq!((up(&report).max_jitter_ms, up(&report).spike_count), (Some(0.0), 0));
}

#[test]
fn each_cause_is_told_by_legs_or_by_a_clock_from_anywhere() {
    let change = |tick: &mut Tick| {
        tick.link.jitter = jitter(3, Distribution::Normal);
        tick.link.bits_per_second = tick.is_up_in(3000..7000).then_some(20_000);
        tick.link.is_cut = tick.is_up_in(10_000..10_400);
        slower_up(13_000..15_000, 120)(tick);
        tick.is_skipped = tick.is_up_in(18_000..18_500);
        slower_up(21_000..27_000, if tick.at_ms % 1500 < 100 { 150 } else { 0 })(tick);
    };
    for (fields, is_at_server) in [(ALL, false), (ALL, true), (&[SEQUENCE, CLOCK][..], true)] {
        let report = analyze(fields, &Game { is_at_server, ..Game::default() }.play(change));
        let expected =
            [&[QueueBuildUp, LossBurst, RouteChange, SenderStall][..], &[PeriodicInterference; 4]]
                .concat();
        assert_eq!(causes(up(&report)), expected, "{fields:?}");
        let spikes = &up(&report).spikes;
        for (spike, (at_s, extra_ms)) in spikes.iter().zip([
            (3.2, 220.0),
            (10.0, 400.0),
            (13.0, 120.0),
            (18.0, 500.0),
            (21.0, 150.0),
        ]) {
            assert_near(spike.at_s, at_s, 0.15);
            assert_near(spike.extra_ms, extra_ms, 15.0);
        }
        assert_eq!((spikes[1].lost, down(&report).spike_count), (20, 0));
        assert!(spikes[4].evidence.contains("one of 4 that came every 1.50 s"), "{spikes:?}");
    }
}

#[test]
fn a_queue_says_whether_the_stream_itself_filled_it() {
    let mut packets = play(|tick| {
        tick.link.delay += ms(tick.at_ms.saturating_sub(10_000) % 20_000 / 10)
            .min(ms(if tick.is_up_in(0..13_000) { 300 } else { 0 }))
    });
    assert!(up(&analyze(ALL, &packets)).spikes[0].evidence.contains("no more than usual"));
    packets
        .iter_mut()
        .filter(|it| it.is_in(10_000..14_000))
        .for_each(|it| it.payload.resize(96, 0));
    let report = analyze(ALL, &packets);
    assert!(up(&report).spikes[0].evidence.contains("times its usual"), "{:?}", up(&report).spikes);
}

#[test]
fn a_queue_that_fills_at_once_is_known_by_its_drops_or_its_draining() {
    let drops = play(|tick| {
        slower_up(5000..10_000, 200)(tick);
        tick.link.loss = if tick.is_up_in(5000..10_000) { 0.3 } else { 0.0 };
    });
    let drains = play(|tick| slower_up(5000..8000, 8000_u64.saturating_sub(tick.at_ms) / 10)(tick));
    for packets in [drops, drains] {
        assert_eq!(causes(up(&analyze(ALL, &packets))), [QueueBuildUp]);
    }
}

#[test]
fn a_route_that_lasts_becomes_the_usual_and_its_end_is_no_second_spike() {
    let report = analyze(
        ALL,
        &play(|tick| {
            slower_up(5000..20_000, 100)(tick);
            tick.link.is_cut = tick.is_up_in(12_000..12_300);
        }),
    );
    assert_eq!(causes(up(&report)), [RouteChange, LossBurst]);
    assert_near(up(&report).spikes[0].duration_ms, 15_000.0, 250.0);

    let report = analyze(ALL, &play(slower_up(0..10_000, 100)));
    let [spike] = &up(&report).spikes[..] else { panic!("{report:?}") };
    assert_eq!((spike.cause, spike.extra_ms.round()), (RouteChange, -100.0));
    assert!(spike.evidence.contains("down by 100 ms"));
}

#[test]
fn a_queue_that_never_drains_becomes_the_usual() {
    let change = |tick: &mut Tick| {
        slower_up(2000..60_000, (tick.at_ms.saturating_sub(2000) / 10).min(200))(tick);
        tick.is_skipped = tick.is_up_in(40_000..40_300);
    };
    assert_eq!(
        causes(up(&analyze(ALL, &Game { seconds: 45, ..Game::default() }.play(change)))),
        [QueueBuildUp, SenderStall]
    );
}

#[test]
fn a_lone_hold_gets_no_cause_and_jitter_is_not_periodic() {
    let report = analyze(ALL, &play(slower_up(5000..5100, 300)));
    assert_eq!(causes(up(&report)), [Unknown]);
    assert_eq!(causes(up(&analyze(ALL, &play(slower_up(5000..5500, 200))))), [Unknown]);
    for seed in 0..10 {
        let packets = Game { seed, seconds: 60, ..Game::default() }
            .play(|tick| tick.link.jitter = jitter(20, Distribution::Pareto));
        let found = causes(up(&analyze(ALL, &packets)));
        let explained = found.iter().filter(|&&cause| cause != Unknown).count();
        assert!(20 * explained < found.len() && !found.contains(&PeriodicInterference), "{seed}");
    }
}

#[test]
fn periodic_outages_are_found_despite_a_missed_beat() {
    let packets = play(|tick| {
        tick.link.is_cut = tick.is_up && tick.at_ms % 3000 >= 2800 && tick.at_ms / 3000 != 1
    });
    let report = analyze(ALL, &packets);
    assert_eq!(causes(up(&report)), [PeriodicInterference; 8]);
    assert!(up(&report).spikes[0].evidence.contains("lost packets"));
}

#[test]
fn with_less_to_go_by_it_says_less() {
    let packets = play(|tick| {
        tick.link.is_cut = tick.is_up_in(5000..5400);
        tick.is_skipped = tick.is_up_in(10_000..10_400);
        slower_up(15_000..15_020, 400)(tick);
    });
    let report = analyze(&[SEQUENCE], &packets);
    assert_eq!(causes(up(&report)), [LossBurst, SenderStall, Unknown]);
    assert_eq!(
        up(&report).unknown,
        [Cannot::RoundTrips, Cannot::Clock, Cannot::Delay, Cannot::Input]
    );

    let report = report_of(Analyzer::default(), &packets);
    assert!(report.streams.is_empty() && report.flows[0].rtt.is_none());
    assert_eq!(
        (causes(up(&report)), up(&report).lost, up(&report).max_jitter_ms),
        (vec![Unknown; 3], None, None)
    );
    assert!(up(&report).spikes[0].evidence.contains("loss and a pause look alike"));
    assert!(up(&report).unknown.iter().all(|unknown| unknown.explanation().contains(": ")));
}

#[test]
fn with_one_direction_captured_its_clock_still_shows_the_delay() {
    let mut packets = play(slower_up(5000..7000, 100));
    packets.retain(Packet::is_up);
    assert_eq!(causes(up(&analyze(ALL, &packets))), [RouteChange]);
}

#[test]
fn a_sender_with_no_steady_pace_has_no_stalls() {
    let report =
        analyze(ALL, &play(|tick| tick.is_skipped = tick.is_up && tick.at_ms % 700 >= 400));
    assert!(up(&report).spike_count == 0 && up(&report).unknown.contains(&Cannot::Stalls));
}

#[test]
fn a_drifting_clock_is_not_taken_for_a_queue() {
    let report = analyze(&[SEQUENCE, CLOCK], &play(|tick| tick.clock_ms -= tick.at_ms / 20));
    assert!(up(&report).spikes.is_empty() && up(&report).unknown.contains(&Cannot::Delay));
}

#[test]
fn a_game_can_push_its_own_round_trips() {
    let mut analyzer = Analyzer::default();
    for index in 0..1000 {
        let mut message = Message::default();
        message.sequence = Some(Counter::new(index, 32));
        message.round_trip = Some(ms(if (300..400).contains(&index) { 180 } else { 80 }));
        analyzer.push_message(
            &Datagram::new(ms(index * 20), client(), server(), &[]).with_length(30),
            &message,
        );
    }
    let report = analyzer.report();
    assert_near(report.flows[0].rtt.as_ref().unwrap().p50_ms, 80.0, 0.1);
    assert_eq!((causes(up(&report)), report.udp_payload_bytes), (vec![RouteChange], 30_000));
    assert_eq!(report.flows[0].protocol.as_deref(), Some("telemetry"));
}

#[test]
fn the_series_add_up_and_show_the_fault() {
    let packets = Game { seconds: 200, ..Game::default() }.play(|tick| {
        slower_up(100_000..102_000, 100)(tick);
        tick.link.is_cut = tick.is_up_in(50_000..50_200);
    });
    let report = analyze(ALL, &packets);
    for (series, count) in
        [(&report.series, packets.len() as u64), (&up(&report).series, up(&report).packets)]
    {
        assert_eq!(
            series
                .iter()
                .map(|point| (point.packets, point.lost))
                .reduce(|a, b| (a.0 + b.0, a.1 + b.1)),
            Some((count, 10))
        );
        let at = |seconds: f64| series.iter().rfind(|point| point.at_s <= seconds).unwrap();
        assert_eq!(
            (at(20.0).rtt_ms, at(101.0).max_rtt_ms, at(50.21).longest_gap_ms),
            (Some(60.0), Some(160.0), 220.0)
        );
    }
    assert_eq!((report.series[0].duration_s, up(&report).series[0].duration_s), (0.25, 0.5));
}

#[test]
fn progress_tells_of_each_thing_once() {
    let packets = play(|tick| {
        tick.link.is_cut = tick.is_up_in(3000..3400);
        tick.clock_ms += if tick.is_up { tick.at_ms / 10 } else { 0 };
    });
    let (mut analyzer, mut all) = (defined(ALL), Vec::new());
    for second in packets.chunks(100) {
        push(&mut analyzer, second);
        all.push(analyzer.poll_progress());
    }
    let counts = all
        .iter()
        .map(|it| [it.new_datagrams, it.lost, it.spikes.len() as u64, it.cheats.len() as u64]);
    let totals = counts.reduce(|a, b| [0, 1, 2, 3].map(|index| a[index] + b[index]));
    assert_eq!(totals, Some([packets.len() as u64, 20, 1, 1]));
    assert_eq!((all[3].spikes[0].2.cause, all[1].rtt_ms, all[1].flows), (LossBurst, Some(60.0), 1));
    assert_eq!(analyzer.report().streams.len(), 2);
}

#[test]
fn a_queue_that_only_drains_is_no_change_of_route() {
    let packets = play(|tick| {
        tick.link.delay +=
            ms(if tick.is_up { 20_000_u64.saturating_sub(tick.at_ms) / 25 } else { 0 })
    });
    for fields in [ALL, &[SEQUENCE, CLOCK]] {
        let report = analyze(fields, &packets);
        assert_eq!((causes(up(&report)), report.cheats.len()), (vec![], 0));
    }
}

#[test]
fn answers_to_a_new_session_are_timed_from_its_packets() {
    let mut packets = play(|_| {});
    // The server's numbers start again further back, with no pause.
    for packet in packets.iter_mut() {
        let at = if packet.is_up() { 2 } else { 0 };
        let number = u16::from_be_bytes([packet.payload[at], packet.payload[at + 1]]);
        let again = if (100..30_000).contains(&number) { number.wrapping_sub(400) } else { number };
        packet.payload[at..at + 2].copy_from_slice(&again.to_be_bytes());
    }
    let report = analyze(ALL, &packets);
    let rtt = report.flows[0].rtt.as_ref().unwrap();
    assert_eq!((down(&report).sessions, down(&report).lost), (2, Some(0)));
    assert_eq!((rtt.min_ms, rtt.max_ms, up(&report).spike_count), (60.0, 60.0, 0));
}

#[test]
fn whatever_cannot_be_known_has_its_own_reason() {
    let reasons = Cannot::ALL.iter().map(|(_, unknown)| unknown.explanation().split_once(": "));
    let reasons = std::collections::BTreeSet::from_iter(reasons.flatten());
    assert_eq!(reasons.len(), Cannot::ALL.len());
}

#[test]
fn a_shorter_route_in_the_last_moments_is_not_believed() {
    let causes_until = |millis| causes(up(&analyze(ALL, &play(slower_up(0..millis, 100)))));
    assert_eq!([causes_until(25_000), causes_until(28_000)], [vec![RouteChange], vec![]]);
}

#[test]
fn one_damaged_ack_is_no_spike() {
    let mut packets = play(|_| {});
    let packet = packets.iter_mut().find(|it| it.is_up() && it.at > ms(10_000)).unwrap();
    packet.payload[3] -= 16;
    assert_eq!(up(&analyze(ALL, &packets)).spike_count, 0);
}

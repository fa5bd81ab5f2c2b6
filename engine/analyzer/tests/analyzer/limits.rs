use std::net::SocketAddr;

use lagstorm_analyzer::{Analyzer, Counter, Datagram, Message};

use crate::rig::*;

fn push_numbered(analyzer: &mut Analyzer, flow: u32, at_ms: u64, number: u64) {
    let mut message = Message::default();
    message.sequence = Some(Counter::new(number, 16));
    analyzer.push_message(
        &Datagram::new(ms(at_ms), SocketAddr::from((flow.to_be_bytes(), 1)), server(), &[]),
        &message,
    );
}

#[test]
fn memory_does_not_grow_with_the_length_of_a_capture() {
    let minute = Game { seconds: 60, ..Game::default() }.play(|tick| {
        (tick.link.loss, tick.link.jitter) = (0.1, jitter(40, lagstorm_link::Distribution::Pareto));
    });
    let peak = |minutes: u32| {
        let mut analyzer = defined(ALL);
        let push = || {
            for (index, it) in
                (0..minutes).flat_map(|index| minute.iter().map(move |it| (index, it)))
            {
                analyzer.push(&Datagram::new(
                    it.at + ms(61_000) * index,
                    it.src,
                    it.dst,
                    &it.payload,
                ));
            }
        };
        let bytes = allocation_counter::measure(push).bytes_max;
        assert!(up(&analyzer.report()).spike_count > 20 * u64::from(minutes));
        bytes
    };
    let [short, long] = [40, 120].map(peak);
    assert!(long < short + short / 5 && long < 12 << 20, "{short} and then {long}");
}

#[test]
fn idle_streams_make_way_and_keep_their_results() {
    let mut analyzer = Analyzer::default();
    for number in (0..600).filter(|number| number % 50 < 40) {
        push_numbered(&mut analyzer, 0, number * 20, number);
    }
    (1..16_390).for_each(|flow| push_numbered(&mut analyzer, flow, 12_000, 0));
    (0..100_000).for_each(|number| push_numbered(&mut analyzer, 2, 60_000 + number, number + 1));
    push_numbered(&mut analyzer, 99_999, 160_000, 0);
    let report = analyzer.report();
    assert_eq!((report.streams.len(), report.flows.len()), (16_385, 16_391));
    let first = &report.streams[0];
    assert_eq!((first.lost, first.spike_count, first.spikes.len()), (Some(110), 11, 8));
    assert_eq!(
        report.warnings,
        ["there are too many streams to follow, so some flows are only counted"]
    );
}

#[test]
fn beyond_the_most_flows_the_totals_are_still_right() {
    let mut analyzer = Analyzer::default();
    for flow in 0..200_003_u32 {
        analyzer.push(&Datagram::new(ms(0), (flow.to_be_bytes(), 1).into(), server(), &[0; 100]));
    }
    let report = analyzer.report();
    assert_eq!(
        (report.flows.len(), report.udp_payload_bytes, report.series[0].packets),
        (200_000, 20_000_300, 200_000)
    );
    assert_eq!(
        report.warnings,
        ["there are over 200,000 flows, so 3 datagrams are only in the totals"]
    );
}

#[test]
fn only_the_first_streams_have_a_series() {
    let mut analyzer = Analyzer::default();
    (0..300).for_each(|flow| {
        (0..40).for_each(|number| push_numbered(&mut analyzer, flow, number * 20, number))
    });
    assert_eq!(
        analyzer.report().streams.iter().filter(|stream| !stream.series.is_empty()).count(),
        256
    );
}

use std::net::SocketAddr;
use std::ops::Range;
use std::time::Duration;

use lagstorm_analyzer::{Analyzer, Counter, Datagram, Measure, Message, Regions, Report};
use rand::RngExt;

use crate::rig::*;

/// Each player is a range, a number in it, a server, a start in hours, and a round trip.
fn telemetry(players: impl IntoIterator<Item = (u8, u8, u8, f64, f64)>) -> Report {
    let mut analyzer = Analyzer::default().with_server(":7777".parse().unwrap());
    for (range, number, server, hours, rtt_ms) in players {
        let ends: [SocketAddr; 2] =
            [([10, range, 0, number], 5000).into(), ([192, 0, 2, server], 7777).into()];
        for index in 0..12 {
            let mut message = Message::default();
            (message.sequence, message.round_trip) =
                (Some(Counter::new(index, 16)), Some(Duration::from_secs_f64(rtt_ms / 1e3)));
            analyzer.push_message(
                &Datagram::new(
                    Duration::from_secs_f64(hours * 3600.0) + ms(index * 20),
                    ends[0],
                    ends[1],
                    &[],
                ),
                &message,
            );
        }
    }
    analyzer.report()
}

fn by_range(report: &Report) -> Regions {
    let range = |regions: Regions, name: u8| {
        regions.with_range(&format!("r{name}"), format!("10.{name}.0.0/16").parse().unwrap())
    };
    let mut regions = (0..4).fold(Regions::default(), range);
    regions.add(None, report);
    regions
}

fn spread(range: u8, seed: u64, rtts: Range<f64>) -> impl Iterator<Item = (u8, u8, u8, f64, f64)> {
    let mut random = random(seed);
    (0..40).map(move |number| (range, number, 1, 0.0, random.random_range(rtts.clone())))
}

#[test]
fn intervals_and_tests_are_the_textbook_ones() {
    let players = |range, rtts: [f64; 5]| {
        (0..).zip(rtts).map(move |(number, rtt)| (range, number, 1, 0.0, rtt))
    };
    let all = players(0, [10.0, 20.0, 30.0, 40.0, 50.0])
        .chain(players(1, [40.0, 50.0, 60.0, 70.0, 80.0]))
        .chain([(2, 0, 1, 0.0, 500.0)]);
    let comparison = by_range(&telemetry(all)).compare(1);
    let [five, one] = [0, 2].map(|index| comparison.regions[index].rtt_ms.unwrap());
    // Student's t is 2.776 with 4 degrees of freedom and 2.306 with 8, where 3 has a p of 0.01707.
    assert_eq!((five.mean, five.margin, one.margin), (30.0, Some(19.632), None));
    let [rtt, loss] = &comparison.differences[..] else { panic!("{comparison:?}") };
    assert_eq!(
        (rtt.worse.as_str(), rtt.by.mean, rtt.by.margin, rtt.is_significant),
        ("r1", 30.0, Some(23.06), false)
    );
    assert_near(rtt.p_value, 2.0 * 0.01707, 0.0001);
    assert_eq!((loss.measure, loss.p_value), (Measure::Loss, 1.0));
}

#[test]
fn a_real_difference_is_found_and_chance_is_not() {
    for seed in 0..20 {
        let all = spread(0, seed, 20.0..80.0)
            .chain(spread(1, seed + 100, 20.0..80.0))
            .chain(spread(2, seed + 200, 50.0..110.0));
        let differences = by_range(&telemetry(all)).compare(1).differences;
        let real = Vec::from_iter(
            differences.iter().filter(|it| it.is_significant).map(|it| it.worse.as_str()),
        );
        assert_eq!(real, ["r2", "r2"], "{seed}");
    }
}

#[test]
fn a_player_counts_once_and_the_narrowest_label_wins() {
    let mut regions = Regions::default()
        .with_range("wide", "10.0.0.0/15".parse().unwrap())
        .with_range("narrow", "10.1.0.7".parse().unwrap());
    let report = telemetry([
        (0, 1, 1, 0.0, 10.0),
        (0, 1, 2, 0.0, 30.0),
        (1, 7, 1, 0.0, 50.0),
        (5, 1, 1, 0.0, 70.0),
    ]);
    assert_eq!((regions.add(None, &report), regions.add(Some("rest"), &report)), (3, 4));
    let comparison = regions.compare(1);
    let found = Vec::from_iter(
        comparison.regions.iter().map(|it| (it.name.as_str(), it.players, it.rtt_ms.unwrap().mean)),
    );
    assert_eq!(
        (found, comparison.unlabelled_flows),
        (vec![("narrow", 1, 50.0), ("rest", 1, 70.0), ("wide", 1, 20.0)], 1)
    );
}

#[test]
fn the_best_two_servers_need_not_include_the_best_one() {
    let paths = [
        (0, 1, 10.0),
        (0, 2, 40.0),
        (0, 3, 100.0),
        (1, 1, 100.0),
        (1, 2, 40.0),
        (1, 3, 10.0),
        (2, 4, 5.0),
    ];
    let players = paths.into_iter().flat_map(|(range, server, rtt)| {
        (0..if range == 2 { 1 } else { 3 }).map(move |number| (range, number, server, 0.0, rtt))
    });
    let mut regions =
        by_range(&Analyzer::default().report()).with_server("middle", "192.0.2.2".parse().unwrap());
    regions.add(None, &telemetry(players.clone().filter(|it| it.0 < 2)));
    let placements = regions.compare(4).placements;
    let found = Vec::from_iter(placements.iter().map(|it| (it.servers.join(" "), it.rtt_ms)));
    assert_eq!(found, [("middle".to_owned(), 40.0), ("192.0.2.1 192.0.2.3".to_owned(), 10.0)]);
    assert_eq!(placements[1].assignments["r1"], "192.0.2.3");

    let comparison = by_range(&telemetry(players)).compare(1);
    assert_eq!(
        (comparison.paths.len(), &comparison.placements[0].unserved[..]),
        (7, &["r2".to_owned()][..])
    );
}

#[test]
fn a_trend_is_forecast_only_if_it_held_on_later_time() {
    let forecast = |rtt: &dyn Fn(f64) -> f64| {
        let mut random = random(4);
        let players = (0..=240).map(|number| {
            (
                0,
                number,
                1,
                f64::from(number) / 10.0,
                rtt(f64::from(number) / 10.0) + random.random_range(-5.0..5.0),
            )
        });
        by_range(&telemetry(players)).compare(1).regions.remove(0).forecast.unwrap()
    };
    let rising = forecast(&|hours| 50.0 + 2.0 * hours);
    assert_near(rising.ms_per_hour.unwrap(), 2.0, 0.1);
    assert_near(rising.ahead_s, 6.0 * 3600.0, 1.0);
    assert_near(rising.rtt_ms, 110.0, rising.margin_ms);
    assert!(
        rising.held_out_error_ms < 2.0 && rising.flat_error_ms > 20.0 && rising.margin_ms < 4.0
    );
    assert_eq!(forecast(&|_| 50.0).ms_per_hour, None);
    assert_eq!(
        forecast(&|hours| if hours < 18.0 { 50.0 + 2.0 * hours } else { 60.0 }).ms_per_hour,
        None
    );
    assert_eq!(by_range(&telemetry(spread(0, 1, 20.0..80.0))).compare(1).regions[0].forecast, None);
}

#[test]
fn a_servers_capture_gives_only_the_loss_that_it_can_see() {
    let packets = Game { is_at_server: true, ..Game::default() }.play(|tick| tick.link.loss = 0.1);
    let mut regions = Regions::default();
    regions.add(Some("both"), &analyze(ALL, &packets));
    let comparison = regions.compare(1);
    assert_eq!(
        (comparison.regions[0].players, comparison.paths.len()),
        (2, 0),
        "no server is known"
    );
    assert_near(comparison.regions[0].loss_percent.unwrap().mean, 10.0, 2.0);
}

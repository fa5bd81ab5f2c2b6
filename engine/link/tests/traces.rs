//! What a link does with a recording.

#![allow(clippy::unwrap_used)]

use std::sync::Arc;
use std::time::Duration;

use lagstorm_link::trace::{Deliveries, Playing, Probe, RoundTrips};
use lagstorm_link::{Conditions, Fate, Link, Loss};

/// Each lasts a second, and zero stands for a lost one.
fn probed(round_trips_ms: &[u32], start: Duration) -> Conditions {
    let probe = |&ms: &u32| Probe {
        lasts_micros: 1_000_000,
        round_trip_micros: (ms > 0).then_some(ms * 1000),
        loss: None,
    };
    let probes: Vec<Probe> = round_trips_ms.iter().map(probe).collect();
    let playing = Playing::new(&Arc::new(RoundTrips::new(&probes).unwrap()), start);
    let mut conditions = Conditions::default();
    (conditions.traced_delay, conditions.traced_loss) = (Some(playing.clone()), Some(playing));
    conditions
}

fn delivering(opportunities_ms: &[u32]) -> Link {
    let deliveries = Arc::new(Deliveries::new(opportunities_ms.into()).unwrap());
    let mut conditions = Conditions::default();
    conditions.traced_rate = Some(Playing::new(&deliveries, Duration::ZERO));
    conditions.traced_queue = Some(Duration::from_millis(200));
    Link::new(1, conditions)
}

fn arrival_ms(link: &mut Link, sent_ms: u64, payload_bytes: usize) -> Option<u64> {
    match link.send(sent_ms * 1000, payload_bytes) {
        Fate::Arrives(arrival) => Some(arrival.at_micros / 1000),
        Fate::Lost(_) => None,
    }
}

#[test]
fn half_of_each_round_trip_plays_in_a_loop_from_its_start() {
    let mut link = Link::new(1, probed(&[20, 100, 60], Duration::from_secs(10)));
    let delays = [10_000, 10_999, 11_000, 12_500, 13_000, 14_200]
        .map(|sent| arrival_ms(&mut link, sent, 72).unwrap() - sent);
    assert_eq!(delays, [10, 10, 50, 30, 10, 50]);
    assert_eq!(link.conditions().least_delay(), Duration::from_millis(10));
}

#[test]
fn spikes_keep_their_height_the_order_and_the_mean() {
    let mut link = Link::new(1, probed(&[40, 1640, 40, 840], Duration::ZERO));
    let arrivals: Vec<_> = (0..40_000).map(|ms| arrival_ms(&mut link, ms, 72).unwrap()).collect();
    assert!(arrivals.is_sorted());
    let totals = link.totals();
    assert_eq!((totals.min_delay_micros, totals.max_delay_micros), (20_000, 820_000));
    assert!(totals.mean_delay_micros().abs_diff(320_000) < 3_200, "{totals:?}");
}

#[test]
fn an_echo_is_lost_as_often_as_a_probe_was() {
    let mut round_trips_ms = [2; 50];
    for lost in [0, 7, 9, 20, 21, 22, 24, 40] {
        round_trips_ms[lost] = 0;
    }
    let [mut out, mut back] =
        [1, 2].map(|seed| Link::new(seed, probed(&round_trips_ms, Duration::ZERO)));
    let is_lost = |&tick: &u64| {
        arrival_ms(&mut out, tick * 5, 72).and_then(|at| arrival_ms(&mut back, at, 72)).is_none()
    };
    let lost = (0..100_000).filter(is_lost).count();
    assert!(lost.abs_diff(16_000) < 400, "{lost}");
}

#[test]
fn lost_probes_in_a_row_are_an_outage_and_a_lone_one_is_not() {
    let lost_in = |round_trips_ms: &[u32], second: u64| {
        let mut link = Link::new(1, probed(round_trips_ms, Duration::ZERO));
        (0..1000).filter(|ms| arrival_ms(&mut link, second * 1000 + ms, 72).is_none()).count()
    };
    assert_eq!([0, 1, 2, 3].map(|second| lost_in(&[20, 0, 0, 20], second)), [0, 1000, 1000, 0]);
    let lone = [20, 20, 20, 20, 0, 20, 20, 20, 20, 20];
    assert!([0, 4, 8].iter().all(|&second| (35..80).contains(&lost_in(&lone, second))));
    assert_eq!(lost_in(&lone, 9), 0);
}

#[test]
fn small_packets_share_an_opportunity_and_large_ones_take_several() {
    let mut link = delivering(&[10, 10, 40]);
    let burst = [472; 7].map(|bytes| arrival_ms(&mut link, 0, bytes).unwrap());
    assert_eq!(burst, [10, 10, 10, 10, 10, 10, 40]);
    assert_eq!(arrival_ms(&mut link, 40, 72), Some(40));
    // What was left at 40 ms and all of 50 ms went unused.
    assert_eq!(arrival_ms(&mut link, 51, 2972), Some(90));
}

#[test]
fn a_varying_bottleneck_passes_its_rate_and_queues_no_longer_than_set() {
    let mut link = delivering(&[5, 10, 100]);
    let fates: Vec<Fate> = (0..100_000).map(|ms| link.send(ms * 1000, 72)).collect();
    let totals = link.totals();
    assert!((totals.packets - totals.lost).abs_diff(45_000) < 100, "{totals:?}");
    assert_eq!(totals.max_delay_micros, 200_000);
    assert!(fates.contains(&Fate::Lost(Loss::QueueFull)));
}

#[test]
fn a_new_recording_does_not_inherit_the_old_one_s_place() {
    let mut link = delivering(&[1]);
    assert_eq!(arrival_ms(&mut link, 5_000, 72), Some(5_000));
    link.set_conditions(delivering(&[100]).conditions().clone());
    assert_eq!(arrival_ms(&mut link, 5_001, 72), Some(5_100));
}

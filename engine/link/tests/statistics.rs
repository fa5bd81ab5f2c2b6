//! What a link does, measured against its settings.

use std::time::Duration;

use lagstorm_link::{
    BurstLoss, Conditions, Distribution, Fate, Jitter, Link, Loss, Reorder, Totals,
};

const PACKETS: u64 = 200_000;
const TICK_MICROS: u64 = 16_667;

fn ms(ms: u64) -> Duration {
    Duration::from_millis(ms)
}

fn link(set: impl FnOnce(&mut Conditions)) -> Link {
    let mut conditions = Conditions::default();
    set(&mut conditions);
    Link::new(1, conditions)
}

/// Sends 72-byte payloads, which are 100 bytes on the wire.
fn send(mut link: Link, gap_micros: u64) -> (Vec<Fate>, Totals) {
    ((0..PACKETS).map(|n| link.send(n * gap_micros, 72)).collect(), link.totals())
}

fn arrival_times(fates: &[Fate]) -> Vec<u64> {
    let time = |fate: &Fate| if let Fate::Arrives(a) = fate { Some(a.at_micros) } else { None };
    fates.iter().filter_map(time).collect()
}

#[track_caller]
fn assert_near(measured: f64, expected: f64, tolerance: f64) {
    assert!((measured / expected - 1.0).abs() <= tolerance, "{measured} is not near {expected}");
}

fn share(count: u64) -> f64 {
    count as f64 / PACKETS as f64
}

#[test]
fn the_default_link_is_perfect() {
    let (_, totals) = send(link(|_| {}), TICK_MICROS);
    assert_eq!((totals.packets, totals.bytes), (PACKETS, 72 * PACKETS));
    assert_eq!(totals.lost + totals.duplicated + totals.reordered + totals.corrupted, 0);
    assert_eq!(totals.max_delay_micros, 0);
}

#[test]
fn shares_come_out_as_set() {
    let faulty = link(|c| {
        (c.duplicate, c.corrupt) = (0.02, 0.1);
        c.reorder = Reorder::new(0.05, ms(40));
    });
    let (fates, totals) = send(faulty, TICK_MICROS);
    assert_near(share(totals.duplicated), 0.02, 0.05);
    assert_near(share(totals.corrupted), 0.1, 0.03);
    assert_near(share(totals.reordered), 0.05, 0.03);
    assert_eq!(totals.max_delay_micros, 40_000);
    let overtaken = arrival_times(&fates).windows(2).filter(|pair| pair[0] > pair[1]).count();
    assert_near(share(overtaken as u64), 0.05 * 0.95, 0.03);
    let bits =
        fates.iter().filter_map(|f| if let Fate::Arrives(a) = f { a.flipped_bit } else { None });
    assert_eq!((bits.clone().min(), bits.max()), (Some(0), Some(72 * 8 - 1)));
}

#[test]
fn independent_loss_comes_singly() {
    let (_, totals) = send(link(|c| c.loss = 0.05), TICK_MICROS);
    assert_near(share(totals.lost), 0.05, 0.03);
    assert_near(totals.lost as f64 / totals.loss_bursts as f64, 1.0 / 0.95, 0.01);
}

#[test]
fn burst_loss_has_its_rate_and_length() {
    for (rate, length) in [(0.05, 4.0), (0.3, 1.0), (0.6, 10.0)] {
        let (_, totals) = send(link(|c| c.burst_loss = BurstLoss::new(rate, length)), TICK_MICROS);
        assert_near(share(totals.lost), rate, 0.07);
        assert_near(totals.lost as f64 / totals.loss_bursts as f64, length, 0.05);
    }
    assert_eq!(send(link(|c| c.burst_loss = BurstLoss::new(1.0, 4.0)), 1).1.lost, PACKETS);
}

#[test]
fn a_loss_pattern_repeats() {
    let (fates, _) = send(link(|c| c.loss_pattern = [false, false, true].into()), TICK_MICROS);
    assert!(fates.iter().enumerate().all(|(n, f)| matches!(f, Fate::Lost(_)) == (n % 3 == 2)));
}

#[test]
fn each_distribution_has_its_mean_and_spread() {
    for (distribution, deviation_ms, tolerance) in [
        (Distribution::Uniform, 20.0 / 3.0_f64.sqrt(), 0.01),
        (Distribution::Normal, 20.0, 0.01),
        // Its variance lies far out in the tail, where it is clipped and seldom sampled.
        (Distribution::Pareto, 20.0, 0.1),
    ] {
        let jittery = link(|c| {
            (c.delay, c.jitter) = (ms(100), Jitter::uniform(ms(20)));
            (c.jitter.distribution, c.jitter.reorders) = (distribution, true);
        });
        let least = jittery.conditions().least_delay().as_micros() as u64;
        let (fates, totals) = send(jittery, 0);
        let squares = arrival_times(&fates).into_iter().map(|at| (at as f64 / 1e3 - 100.0).powi(2));
        assert_near((squares.sum::<f64>() / PACKETS as f64).sqrt(), deviation_ms, tolerance);
        assert_near(totals.mean_delay_micros() as f64, 100_000.0, 0.002);
        assert!(totals.min_delay_micros >= least);
    }
}

#[test]
fn jitter_keeps_order_unless_told_not_to() {
    let jittery = |reorders| {
        link(|c| {
            (c.delay, c.jitter) = (ms(75), Jitter::uniform(ms(25)));
            c.jitter.reorders = reorders;
        })
    };
    let (fates, totals) = send(jittery(false), TICK_MICROS);
    assert!(arrival_times(&fates).is_sorted());
    assert_eq!(totals.reordered, 0);
    assert_near(totals.min_delay_micros as f64, 50_000.0, 0.001);
    assert_near(totals.max_delay_micros as f64, 100_000.0, 0.001);

    let (fates, totals) = send(jittery(true), TICK_MICROS);
    assert!(!arrival_times(&fates).is_sorted());
    assert!(share(totals.reordered) > 0.2);
}

#[test]
fn jitter_never_makes_the_delay_negative() {
    let (_, totals) =
        send(link(|c| (c.delay, c.jitter) = (ms(5), Jitter::uniform(ms(50)))), 100_000);
    assert_eq!(totals.min_delay_micros, 0);
    assert!(totals.max_delay_micros <= 55_000);
}

#[test]
fn a_bottleneck_passes_its_rate_and_queues_no_longer_than_set() {
    let narrow = || link(|c| (c.bits_per_second, c.queue) = (Some(80_000), ms(200)));
    let (fates, overloaded) = send(narrow(), 2_500);
    assert_near(share(overloaded.lost), 0.75, 0.001);
    assert_eq!(overloaded.max_delay_micros, 210_000);
    assert!(fates.contains(&Fate::Lost(Loss::QueueFull)));

    let (_, within_rate) = send(narrow(), 10_000);
    assert_eq!((within_rate.lost, within_rate.max_delay_micros), (0, 10_000));
}

#[test]
fn the_mtu_counts_headers() {
    let mut link = link(|c| c.mtu = Some(100));
    assert!(matches!(link.send(0, 72), Fate::Arrives(_)));
    assert_eq!(link.send(0, 73), Fate::Lost(Loss::TooLarge));
}

#[test]
fn adding_one_fault_leaves_the_others_alone() {
    let with_loss = |loss| {
        send(
            link(|c| (c.loss, c.duplicate, c.jitter) = (loss, 0.3, Jitter::uniform(ms(5)))),
            20_000,
        )
    };
    let ((clean, _), (lossy, totals)) = (with_loss(0.0), with_loss(0.2));
    assert_eq!(clean.iter().zip(&lossy).filter(|(a, b)| a != b).count() as u64, totals.lost);
}

#[test]
fn seeds_decide_fates() {
    let fates = |seed| {
        let conditions = link(|c| c.loss = 0.5).conditions().clone();
        send(Link::new(seed, conditions), TICK_MICROS).0
    };
    assert!(fates(1) == fates(1) && fates(1) != fates(2));
}

#[test]
fn only_packets_that_were_overtaken_count_as_reordered() {
    let (_, totals) = send(link(|c| c.reorder = Reorder::new(0.5, ms(5))), TICK_MICROS);
    assert_eq!(totals.reordered, 0);
    let (_, totals) = send(link(|c| c.reorder = Reorder::new(1.0, ms(40))), TICK_MICROS);
    assert_eq!(totals.reordered, 0);

    let jittery = link(|c| {
        (c.delay, c.jitter, c.reorder) =
            (ms(75), Jitter::uniform(ms(60)), Reorder::new(0.2, ms(9)));
        c.jitter.reorders = true;
    });
    let (fates, totals) = send(jittery, TICK_MICROS);
    let mut earliest_later = u64::MAX;
    let overtaken = arrival_times(&fates).into_iter().rev().filter(|&at| {
        earliest_later = earliest_later.min(at);
        earliest_later < at
    });
    assert_eq!(totals.reordered, overtaken.count() as u64);
}

//! Whether regions that differ are told apart, and those that do not are not.

use std::io;
use std::net::{IpAddr, SocketAddr};

use lagstorm_analyzer::{Analyzer, Measure, Regions, Report};

use crate::dice::{Dice, Set};
use crate::rig::{self, Vantage, score};

/// Each capture is of this many players, and a region is this many captures.
const CLIENTS: usize = 10;
const CAPTURES: usize = 10;
const POOL: usize = 200;
const TRIALS: usize = 400;
const EXTRA_PING_MS: f64 = 20.0;
const EXTRA_LOSS_PERCENT: f64 = 1.5;
/// The test allows itself 1%, and chance adds to that in so few trials.
const MOST_FALSE: f64 = 0.025;
const LEAST_FOUND: f64 = 0.95;

/// Players differ far more from each other than their packets do, which is what fools a test over packets.
fn capture(set: Set, index: usize, is_worse: bool) -> Report {
    let mut dice = Dice::new(set, "regions", index);
    let [ping, loss] =
        [EXTRA_PING_MS, EXTRA_LOSS_PERCENT].map(|extra| if is_worse { extra } else { 0.0 });
    let link = |number: usize| {
        let [far, jitter, lossy] = [(); 3].map(|()| dice.within(0.0..1.0).powi(2));
        format!(
            "{{peer: p{number}, ping: {:.1}ms, jitter: {:.1}ms, loss: {:.2}%}}",
            25.0 + ping + 70.0 * far,
            1.0 + 8.0 * jitter,
            loss + 3.0 * lossy
        )
    };
    let links = Vec::from_iter((1..=CLIENTS).map(link)).join(", ");
    let scenario = rig::scenario(&format!(
        "{{mode: authority, duration: 10s, peers: {CLIENTS}, links: [{links}]}}"
    ));
    let (_, mut traffic) = rig::capture(&scenario, dice.seed, Vantage::LastPeer);
    let own = |address: &mut SocketAddr| {
        if rig::peer_at(*address) < CLIENTS {
            address.set_ip(IpAddr::from([
                10,
                (index >> 8) as u8,
                index as u8,
                rig::peer_at(*address) as u8,
            ]));
        }
    };
    traffic.packets.iter_mut().flat_map(|packet| [&mut packet.from, &mut packet.to]).for_each(own);
    rig::analyze(&traffic, Analyzer::default())
}

pub(crate) fn measure(set: Set) -> io::Result<Vec<String>> {
    let reports = rig::in_parallel(POOL + POOL / 4, |index| capture(set, index, index >= POOL));
    let (mut dice, mut false_alarms, mut found) = (Dice::new(set, "trials", 0), 0, [0; 2]);
    for _ in 0..TRIALS {
        let mut order = Vec::from_iter(
            reports
                .iter()
                .enumerate()
                .map(|(index, report)| (index >= POOL, dice.within(0.0..1e6), report)),
        );
        order.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut regions = Regions::default();
        for (index, (.., report)) in order[..5 * CAPTURES].iter().enumerate() {
            regions.add(Some(&format!("alike {}", index / CAPTURES)), report);
        }
        false_alarms +=
            usize::from(regions.compare(1).differences.iter().any(|it| it.is_significant));
        for (.., report) in &order[POOL..POOL + CAPTURES] {
            regions.add(Some("worse"), report);
        }
        let differences = regions.compare(1).differences;
        for (found, measure) in found.iter_mut().zip([Measure::RoundTrip, Measure::Loss]) {
            *found += differences
                .iter()
                .filter(|it| it.is_significant && it.worse == "worse" && it.measure == measure)
                .count();
        }
    }
    let (players, [rtt, loss]) = (CLIENTS * CAPTURES, found.map(|found| score(found, 5 * TRIALS)));
    println!(
        "Regions of {players} synthetic players, drawn {TRIALS} times from {}",
        CLIENTS * reports.len()
    );
    println!("  five alike: any difference is claimed in {}", score(false_alarms, TRIALS));
    println!(
        "  a sixth with {EXTRA_PING_MS} ms and {EXTRA_LOSS_PERCENT} points more: found of the round trip in {rtt} of pairs, and of loss in {loss}"
    );
    let misses = [
        (
            false_alarms as f64 > MOST_FALSE * TRIALS as f64,
            "identical regions are called different too often",
        ),
        (
            found.iter().any(|&found| (found as f64) < LEAST_FOUND * (5 * TRIALS) as f64),
            "real differences are missed too often",
        ),
    ];
    Ok(misses
        .into_iter()
        .filter(|(is_missed, _)| *is_missed)
        .map(|(_, miss)| miss.to_owned())
        .collect())
}

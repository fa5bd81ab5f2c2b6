//! Sends packets over a fitted scenario's links, and says where they fare otherwise than the captured ones.

use std::time::Duration;

use lagstorm_link::Totals;
use lagstorm_scenario::{LinkChanges, Scenario, Schedule};

use super::cast::{Cast, Seen};
use crate::Cause;
use crate::stats::{Histogram, MILLI, SECOND};

/// Over all links. A longer scenario gets its packets further apart.
const MAX_PACKETS: f64 = 2e6;
const LEAST_SPACING: f64 = MILLI as f64;

/// What became of one direction's packets, in microseconds.
#[derive(Default)]
struct Trial {
    totals: Totals,
    delays: Histogram,
    /// The mean of how much longer or shorter each took than the one before.
    jitter: f64,
    /// The oldest that the receiver's newest packet got, less the sender's spacing.
    stalest: f64,
}

impl Trial {
    fn of(scenario: &Scenario, [from, to]: [usize; 2], spacing: f64) -> Self {
        let mut schedule = Schedule::new(scenario, scenario.seed);
        let place = schedule.add((from, 0), (to, 0)).next_leg();
        let mut changes = LinkChanges::of(scenario, |action| {
            action.links().is_some_and(|it| it.contains(from, to))
        });
        let (mut trial, mut last) = (Self::default(), None);
        let times = (0..).map(|index| Duration::from_micros((f64::from(index) * spacing) as u64));
        for now in times.take_while(|&now| now <= scenario.duration) {
            schedule.catch_up(&mut changes, now);
            let sent = now.as_micros() as i64;
            let Some(arrival) = schedule.send(place, sent as u64, 0).arrival() else {
                continue;
            };
            let (at, delay) = (arrival.at_micros as i64, arrival.at_micros as i64 - sent);
            let (sent_before, delay_before) = last.replace((sent, delay)).unwrap_or((0, delay));
            trial.delays.add(delay);
            trial.jitter += (delay - delay_before).abs() as f64;
            trial.stalest = trial.stalest.max((at - sent_before) as f64 - spacing);
        }
        trial.jitter /= trial.delays.count().max(1) as f64;
        Self { totals: schedule.link(place).totals(), ..trial }
    }
}

/// Each in words. `ping` is the one that the user gave.
pub(super) fn differences(scenario: &Scenario, cast: &Cast, ping: Option<Duration>) -> Vec<String> {
    let least = scenario.duration.as_secs_f64() * SECOND as f64 * cast.seen.len() as f64;
    let least = (2.0 * least / MAX_PACKETS).max(LEAST_SPACING);
    let mut differences = Vec::new();
    for (index, seen) in cast.seen.iter().enumerate() {
        let [from, to] = [seen.from, seen.to].map(|peer| &cast.names[peer]);
        // A server comes first in the cast, and may not in the scenario.
        let [a, b] = [from, to].map(|name| {
            scenario.peers.iter().position(|peer| peer.name == *name).unwrap_or_default()
        });
        let spacing = seen.profile.spacing.max(least);
        let trial = Trial::of(scenario, [a, b], spacing);
        let mut say = |between: String, (what, ours, theirs): (&str, String, String)| {
            differences.push(format!("{between}, {what} is {ours} here and {theirs}"));
        };
        for difference in of_a_direction(seen, &trial) {
            say(format!("from {from} to {to}"), difference);
        }
        if !cast.seen[..index].iter().any(|it| (it.from, it.to) == (seen.to, seen.from)) {
            let back = Trial::of(scenario, [b, a], spacing);
            let ours = (trial.delays.quantile(0.5) + back.delays.quantile(0.5)) / MILLI as f64;
            for difference in of_a_round_trip(seen, ours, ping) {
                say(format!("between {from} and {to}"), difference);
            }
        }
    }
    differences
}

/// What differs, the scenario's figure, and the other with where it is from.
type Difference = (&'static str, String, String);

fn of_a_round_trip(seen: &Seen, ours: f64, ping: Option<Duration>) -> Vec<Difference> {
    let measured = seen.rtt.map(|it| (it.p50_ms - it.waiting_ms, it.waiting_ms, "in the capture"));
    let given = ping.map(|ping| (ping.as_secs_f64() * 1e3, 0.0, "as given"));
    let differs = |&(theirs, waiting, _): &(f64, f64, &str)| {
        (ours - theirs).abs() > 0.15 * theirs + waiting / 2.0 + 3.0
    };
    let describe = |(theirs, _, source)| {
        ("the median round trip", format!("{ours:.0} ms"), format!("{theirs:.0} ms {source}"))
    };
    measured.into_iter().chain(given).filter(differs).map(describe).collect()
}

fn of_a_direction(seen: &Seen, trial: &Trial) -> Vec<Difference> {
    let (stream, profile, totals) = (seen.stream, seen.profile, trial.totals);
    let mut differences = Vec::new();
    // At its sender, a direction shows nothing of the network.
    if seen.is_at_sender() {
        return differences;
    }
    if let Some(loss) = &stream.loss {
        let arrived = totals.packets - totals.lost;
        let burst = loss.mean_burst.min(8.0);
        for (what, count, of, theirs, clumping) in [
            ("loss", totals.lost, totals.packets, loss.rate, (2.0 * burst - 1.0).max(1.0)),
            ("duplication", totals.duplicated, arrived, profile.duplicated, 1.0),
            ("reordering", totals.reordered, arrived, profile.reordered, 1.0),
        ] {
            let ours = count as f64 / of.max(1) as f64;
            let by_chance = 3.0 * (ours.min(theirs) * clumping / of.max(1) as f64).sqrt();
            if (ours - theirs).abs() > 0.2 * ours.max(theirs) + by_chance + 0.005 {
                let [ours, theirs] = [ours, theirs].map(|it| format!("{:.1}%", it * 100.0));
                differences.push((what, ours, format!("{theirs} in the capture")));
            }
        }
    }
    let mut compare = |what, ours: f64, theirs: f64, differs: bool| {
        let texts = (what, format!("{ours:.0} ms"), format!("{theirs:.0} ms in the capture"));
        differences.extend(differs.then_some(texts));
    };
    // A sender's stalls are no link's doing.
    let spikes = stream.spikes.iter().filter(|spike| spike.cause != Cause::SenderStall);
    let worst = spikes.map(|spike| spike.extra_ms).fold(0.0, f64::max);
    let ours = (trial.stalest - trial.delays.quantile(0.5)) / MILLI as f64;
    compare("the worst spike", ours, worst, worst > 2.5 * ours + 50.0);
    if let Some(theirs) = stream.mean_jitter_ms {
        let ours = trial.jitter / MILLI as f64;
        compare("jitter", ours, theirs, (ours - theirs).abs() > 0.5 * ours.max(theirs) + 2.0);
    }
    differences
}

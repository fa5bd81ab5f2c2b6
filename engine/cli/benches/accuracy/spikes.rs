//! Whether each labelled fault is found as a spike, with the cause that its label gives.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io;

use lagstorm_analyzer::{Analyzer, Cause, Named, Spike};
use lagstorm_scenario::Event;

use crate::dice::{Dice, Set};
use crate::rig::{self, Vantage, score};

const RUNS: usize = 400;
const TARGET: f64 = 0.95;
/// A spike is a fault's if it begins from the first of these before it to the second after its end.
const MARGINS_SECONDS: (f64, f64) = (0.3, 0.4);
const CAUSES: [Cause; 5] = [
    Cause::QueueBuildUp,
    Cause::LossBurst,
    Cause::RouteChange,
    Cause::PeriodicInterference,
    Cause::SenderStall,
];

/// A minute of p1's packets meeting one kind of fault in each 14 s.
fn yaml(dice: &mut Dice) -> String {
    let (is_served, ping) = (dice.chance(0.5), dice.within(20.0..160.0));
    let tick_rate = dice.held_out(&[60, 50], &[60, 30, 64]);
    let jitter = dice.held_out(
        &["0", "5ms", "{amount: 8ms, distribution: pareto}", "{amount: 3ms, distribution: normal}"],
        &[
            "1ms",
            "10ms",
            "{amount: 6ms, distribution: pareto}",
            "{amount: 12ms, distribution: pareto}",
            "{amount: 6ms, distribution: normal}",
        ],
    );
    let (loss, mode) = (
        dice.held_out(&[0.0, 1.0], &[0.1, 0.5, 2.0]),
        if is_served { "mode: authority\npeers: 1" } else { "" },
    );
    let mut yaml = format!(
        "{mode}\nduration: 60s\ntick_rate: {tick_rate}\nnetwork: {{ping: {ping}ms, jitter: {jitter}, loss: {loss}%}}\nevents:\n"
    );
    for slot in 0..4 {
        let (at, cause) =
            (3.0 + 14.0 * f64::from(slot) + dice.within(0.0..2.0), dice.pick(&CAUSES));
        let links = dice.pick(&["from: p1", "peer: p1"]);
        let mut add = |at: f64, lasts: f64, action: &str| {
            let _ = writeln!(
                yaml,
                "  - {{at: {at:.3}s, for: {lasts:.3}s, {action}, label: {}}}",
                cause.name()
            );
        };
        let slower = |extra: f64| format!("{links}, network: {{delay: {}ms}}", ping / 2.0 + extra);
        match cause {
            Cause::QueueBuildUp => {
                // A packet has about 55 bytes with its headers, so the link takes only this share.
                let rate = dice.within(0.5..0.85) * 0.52 * f64::from(tick_rate);
                let queue = dice.within(120.0..600.0);
                add(
                    at,
                    dice.within(2.0..7.0),
                    &format!("from: p1, network: {{rate: {rate}kbit, queue: {queue}ms}}"),
                );
            }
            Cause::LossBurst => add(at, dice.within(0.2..1.5), &format!("cut: {{{links}}}")),
            Cause::RouteChange => add(at, dice.within(1.5..9.0), &slower(dice.within(60.0..250.0))),
            Cause::SenderStall => add(at, dice.within(0.2..1.5), "freeze: p1"),
            _ => {
                let (period, lasts) = (dice.within(0.8..2.0), dice.within(0.15..0.3));
                let action = if dice.chance(0.5) {
                    slower(dice.within(90.0..250.0))
                } else {
                    format!("cut: {{{links}}}")
                };
                (0..(10.0 / period) as u32)
                    .for_each(|beat| add(at + f64::from(beat) * period, lasts, &action));
            }
        }
    }
    yaml
}

struct Outcome {
    /// Each fault's true cause, and that of the largest spike that it has.
    faults: Vec<(Cause, Option<Cause>)>,
    /// The spikes with a cause that belong to no fault.
    false_spikes: usize,
}

fn run(set: Set, index: usize) -> Outcome {
    let mut dice = Dice::new(set, "spikes", index);
    let (yaml, vantage) = (yaml(&mut dice), dice.pick(&[Vantage::Everywhere, Vantage::LastPeer]));
    let scenario = rig::scenario(&yaml);
    let report = rig::analyze(&rig::capture(&scenario, dice.seed, vantage).1, Analyzer::default());
    let streams = report.streams.iter().filter(|stream| rig::peer_at(stream.src) == 0);
    let spikes: Vec<&Spike> = streams.flat_map(|stream| &stream.spikes).collect();
    let is_of = |event: &Event, spike: &Spike| {
        let since = report.start_s.unwrap_or(0.0) + spike.at_s - event.at.as_secs_f64();
        (-MARGINS_SECONDS.0..event.lasts.unwrap_or_default().as_secs_f64() + MARGINS_SECONDS.1)
            .contains(&since)
    };
    let fault = |event: &Event| {
        let truth =
            Cause::from_name(event.label.as_deref().unwrap_or_default()).expect("each is labelled");
        let size = |spike: &&&Spike| (spike.extra_ms.abs() * spike.duration_ms) as u64;
        let found = spikes.iter().filter(|spike| is_of(event, spike)).max_by_key(size);
        if set == Set::Tuning && found.is_none_or(|spike| spike.cause != truth) {
            println!(
                "run {index}, {vantage:?}, {:?}, {:?} for {:?}: {}\n    {found:?}",
                yaml.lines().find(|it| it.starts_with("net")),
                event.at,
                event.lasts,
                event.describe()
            );
        }
        (truth, found.map(|spike| spike.cause))
    };
    let is_false = |spike: &&&Spike| {
        spike.cause != Cause::Unknown && !scenario.events.iter().any(|event| is_of(event, spike))
    };
    spikes
        .iter()
        .filter(is_false)
        .filter(|_| set == Set::Tuning)
        .for_each(|spike| println!("run {index}, false: {spike:?}"));
    Outcome {
        faults: scenario.events.iter().map(fault).collect(),
        false_spikes: spikes.iter().filter(is_false).count(),
    }
}

pub(crate) fn measure(set: Set) -> io::Result<Vec<String>> {
    let outcomes = rig::in_parallel(RUNS, |index| run(set, index));
    let mut tallies: BTreeMap<Cause, [usize; 3]> = BTreeMap::new();
    for &(truth, found) in outcomes.iter().flat_map(|outcome| &outcome.faults) {
        let counts = [true, found.is_some(), found == Some(truth)];
        tallies
            .entry(truth)
            .or_default()
            .iter_mut()
            .zip(counts)
            .for_each(|(tally, counts)| *tally += usize::from(counts));
    }
    println!("Spikes, in {RUNS} synthetic minutes");
    let mut misses = Vec::new();
    for (cause, &[all, found, right]) in &tallies {
        println!(
            "  {:22} found {}, with the right cause {}",
            cause.name(),
            score(found, all),
            score(right, all)
        );
        misses.extend(
            ((right as f64) < TARGET * all as f64)
                .then(|| format!("{} is right for {}", cause.name(), score(right, all))),
        );
    }
    let [all, right] = [0, 2].map(|index| tallies.values().map(|tally| tally[index]).sum());
    let false_spikes: usize = outcomes.iter().map(|outcome| outcome.false_spikes).sum();
    println!(
        "  all: {}; and {false_spikes} spikes were given a cause where there was no fault",
        score(right, all)
    );
    Ok(misses)
}

//! Whether a scenario that is fitted to a run's capture has that run's rollbacks and stalls.

use std::io;

use lagstorm_analyzer::{Analyzer, Fit};
use lagstorm_chaos::RunReport;

use crate::dice::{Dice, Set};
use crate::rig::{self, CATALOG, Vantage, score};

const RUNS: usize = 60;
/// A prediction is the mean of this many runs of the fitted scenario.
const SEEDS: u64 = 8;
const TOLERANCE: f64 = 0.1;
/// A run that stalled on a smaller share of its ticks is judged as if it had this share.
const FEW_STALLS: f64 = 0.01;

fn yaml(dice: &mut Dice, index: usize) -> String {
    let (ping, jitter) = (dice.within(70.0..260.0), dice.within(3.0..30.0));
    let distribution = dice.pick(&["uniform", "normal", "pareto"]);
    let (rate, length, lasts) =
        (dice.within(1.0..8.0), dice.within(2.0..9.0), dice.within(3.0..20.0));
    let (loss, more) = match index % 6 {
        0 => (format!("loss: {rate}%"), String::new()),
        1 => (format!("burst_loss: {{rate: {rate}%, length: {length}}}"), String::new()),
        2 => (format!("loss: 1%, burst_loss: {{rate: {rate}%, length: {length}}}"), String::new()),
        3 => (
            format!("reorder: {rate}%"),
            format!("links: [{{from: p1, delay: {}ms}}]", ping / 2.0 + dice.within(30.0..90.0)),
        ),
        4 => (
            "loss: 1%".to_owned(),
            format!(
                "events: [{{at: 40s, for: {lasts}s, network: {{ping: {}ms}}}}, {{at: 100s, for: {length}s, from: p2, network: {{rate: 18kbit, queue: 400ms}}}}]",
                ping + 200.0
            ),
        ),
        _ => (
            "loss: 0.5%".to_owned(),
            format!(
                "events: [{{at: 30s, for: {}s, cut: {{peer: p1}}}}, {{at: 90s, for: {}s, freeze: p2}}]",
                rate / 2.0,
                length / 3.0
            ),
        ),
    };
    let (peers, inputs) =
        (dice.held_out(&[2, 2, 3], &[2, 2, 3, 4]), dice.pick(&["combos", "hold", "mash"]));
    let (delay, window) =
        (dice.held_out(&[0, 1, 2, 3], &[0, 2, 4]), dice.held_out(&[6, 8, 10], &[7, 8, 12]));
    format!(
        "duration: 5m\npeers: {peers}\ninputs: {inputs}\nsession: {{input_delay: {delay}, max_prediction: {window}}}\n\
         network: {{ping: {ping}ms, jitter: {{amount: {jitter}ms, distribution: {distribution}}}, {loss}}}\n{more}"
    )
}

/// Its rollbacks, and the share of its ticks that were stalled.
fn figures(run: &RunReport) -> [f64; 2] {
    let sum =
        |of: fn(&lagstorm_chaos::PeerReport) -> u64| run.peers.iter().map(of).sum::<u64>() as f64;
    [sum(|peer| peer.rollbacks), sum(|peer| peer.stalled_ticks) / sum(|peer| peer.ticks)]
}

/// For each figure: how far off the fitted scenario is, and how far off the true one is on other seeds.
fn run(set: Set, index: usize) -> [[f64; 2]; 2] {
    let mut dice = Dice::new(set, "fitted", index);
    let yaml = yaml(&mut dice, index);
    let truth = rig::scenario(&yaml);
    let (captured, traffic) = rig::capture(&truth, dice.seed, Vantage::Everywhere);
    let fitted = Fit::new("fitted")
        .to(&rig::analyze(&traffic, Analyzer::default()), CATALOG.games())
        .expect("it is long enough");
    let real = figures(&captured);
    let errors = [rig::scenario(&fitted.scenario.to_yaml()), truth].map(|scenario| {
        let runs =
            Vec::from_iter((0..SEEDS).map(|seed| figures(&CATALOG.run(&scenario, seed).report)));
        [0, 1].map(|figure| {
            (runs.iter().map(|run| run[figure]).sum::<f64>() / SEEDS as f64 - real[figure])
                / real[figure].max(FEW_STALLS)
        })
    });
    if set == Set::Tuning && errors[0].iter().any(|error| error.abs() > TOLERANCE) {
        let fitted =
            Vec::from_iter(fitted.scenario.to_yaml().lines().skip(5).take(14).map(str::to_owned))
                .join("\n");
        println!("run {index}: {real:.3?}, off by {errors:.2?}\n{yaml}\n--\n{fitted}\n");
    }
    [0, 1].map(|figure| errors.map(|of_scenario| of_scenario[figure]))
}

pub(crate) fn measure(set: Set) -> io::Result<Vec<String>> {
    let all = rig::in_parallel(RUNS, |index| run(set, index));
    println!("Fits, to {RUNS} synthetic captures of 5 minutes");
    let mut misses = Vec::new();
    for (figure, name) in ["rollbacks", "stalls"].into_iter().enumerate() {
        let [fitted, truth] = [0, 1].map(|which| {
            let mut errors = Vec::from_iter(all.iter().map(|errors| errors[figure][which].abs()));
            errors.sort_by(f64::total_cmp);
            let (mean, within) = (
                errors.iter().sum::<f64>() / RUNS as f64,
                errors.partition_point(|&error| error <= TOLERANCE),
            );
            (
                mean,
                format!(
                    "off by {:.1}% on average and {:.1}% at worst; within 10% in {}",
                    mean * 100.0,
                    errors[RUNS - 1] * 100.0,
                    score(within, RUNS)
                ),
            )
        });
        println!(
            "  {name}, fitted scenario: {}\n  {name}, true scenario on other seeds: {}",
            fitted.1, truth.1
        );
        misses.extend((fitted.0 > TOLERANCE).then(|| format!("{name} are {}", fitted.1)));
    }
    Ok(misses)
}

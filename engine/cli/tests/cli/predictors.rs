//! How the predictors compare on each kind of synthetic play.

use crate::sandbox::Sandbox;

/// Mispredictions as a share of repeat-last's, over 20 matches of a minute.
fn against_repeat_last(predictor: &str, inputs: &str) -> f64 {
    let mispredictions = |predictor: &str| {
        let yaml = format!(
            "{{duration: 1m, seeds: 20, inputs: {inputs}, session: {{predictor: {predictor}}},
              network: {{ping: 150ms}}}}"
        );
        let report = Sandbox::with(&[("a.yaml", &yaml)]).lagstorm("run a.yaml --json").json();
        assert_eq!(report["passed"], true);
        let peers =
            report["runs"].as_array().unwrap().iter().flat_map(|r| r["peers"].as_array().unwrap());
        peers.map(|peer| peer["mispredictions"].as_f64().unwrap()).sum::<f64>()
    };
    mispredictions(predictor) / mispredictions("repeat_last")
}

#[test]
fn markov_learns_combos() {
    let share = against_repeat_last("markov", "combos");
    assert!(share <= 0.75, "{share}");
}

#[test]
fn markov_finds_no_habits_where_there_are_none() {
    let share = against_repeat_last("markov", "hold");
    assert!(share <= 1.05, "{share}");
}

#[test]
fn neutral_misses_held_buttons() {
    assert!(against_repeat_last("neutral", "hold") > 5.0);
}

//! What a hunt hands over. It holds no wall-clock value, so equal hunts give equal reports.

use serde::{Deserialize, Serialize};

use super::{Hunt, Ledger, Quarry, Symptom};
use crate::shrink::Size;

/// One hunt. `docs/hunting.md` describes its JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HuntReport {
    /// Always `hunt`.
    pub kind: String,
    /// The version of this format.
    pub format: u32,
    /// Whether no run failed.
    pub passed: bool,
    /// Whether it was stopped before its seeds or its time ran out.
    pub interrupted: bool,
    /// What was hunted.
    #[serde(flatten)]
    pub quarry: Quarry,
    /// The first seed.
    pub seed: u64,
    /// How many runs.
    pub runs: u64,
    /// Those that failed.
    pub failed_runs: u64,
    /// Those that were played twice.
    pub run_twice: u64,
    /// Their durations, added up.
    pub simulated_seconds: u64,
    /// One for each cause.
    pub failures: Vec<Failure>,
    /// Every situation of its mode, and then each of the game's marks.
    pub coverage: Vec<Coverage>,
    /// Those that no run reached.
    pub never_reached: Vec<String>,
}

/// The runs that failed from one cause, and the smallest scenario found for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The seed of the run that was shrunk.
    pub seed: u64,
    /// How the shrunk scenario fails.
    #[serde(flatten)]
    pub symptom: Symptom,
    /// How many runs.
    pub runs: u64,
    /// The lowest few of their seeds.
    pub seeds: Vec<u64>,
    /// Whether the run was the same each time that it was played.
    pub repeatable: bool,
    /// The path of the shrunk scenario.
    pub scenario: String,
    /// Its size.
    pub size: Size,
    /// The path of the scenario that it was shrunk from.
    pub original: String,
    /// That one's size.
    pub original_size: Size,
    /// The path of the shrunk scenario's first dump, if that shows the failure.
    pub dump: Option<String>,
}

/// How often a situation was reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// Its name.
    pub situation: String,
    /// In how many runs.
    pub runs: u64,
}

impl HuntReport {
    /// The newest version of the format.
    pub const FORMAT: u32 = 1;

    /// The report of a hunt that began at `seed`.
    pub fn new(
        hunt: &Hunt,
        seed: u64,
        ledger: &Ledger,
        failures: Vec<Failure>,
        interrupted: bool,
    ) -> Self {
        let covered = |name: &str| Coverage {
            situation: name.to_owned(),
            runs: ledger.reached.get(name).copied().unwrap_or(0),
        };
        let coverage: Vec<Coverage> =
            hunt.game().situations(hunt.quarry().mode).map(covered).collect();
        let unreached = coverage.iter().filter(|it| it.runs == 0);
        Self {
            kind: "hunt".to_owned(),
            format: Self::FORMAT,
            passed: failures.is_empty(),
            interrupted,
            quarry: hunt.quarry().clone(),
            seed,
            runs: ledger.runs,
            failed_runs: ledger.failed_runs(),
            run_twice: ledger.run_twice,
            simulated_seconds: ledger.simulated_seconds,
            failures,
            never_reached: unreached.map(|it| it.situation.clone()).collect(),
            coverage,
        }
    }
}

//! Where a game stays playable, and the settings that keep it so.

mod authority;
mod rollback;

use std::io;
use std::num::NonZeroUsize;

pub use authority::{AuthorityAdvice, AuthorityFigures, AuthorityLimits};
use lagstorm_scenario::Scenario;
pub use rollback::{RollbackAdvice, RollbackFigures, RollbackLimits};
use serde::{Deserialize, Serialize};

use crate::observer::NEVER_PLAYED;
use crate::play::campaign::in_parallel;
use crate::report::{RunReport, Violation};

/// One sweep. `docs/reports.md` describes its JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweepReport {
    /// Always `sweep`.
    pub kind: String,
    /// The version of this format.
    pub format: u32,
    /// Whether no check failed. A cell that is only unplayable fails nothing.
    pub passed: bool,
    /// The scenario's name.
    pub scenario: String,
    /// What counted as playable, and what could be advised.
    #[serde(flatten)]
    pub limits: Limits,
    /// One or two.
    pub axes: Vec<Axis>,
    /// Each combination of their values, with the last axis changing fastest.
    pub cells: Vec<Cell>,
}

/// What counts as playable, and what can be advised.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "mode", rename_all = "snake_case")]
pub enum Limits {
    /// In rollback mode.
    Rollback(RollbackLimits),
    /// In authority mode.
    Authority(AuthorityLimits),
}

/// A setting, and the values that it takes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Axis {
    /// As it was typed.
    pub key: String,
    /// As a scenario would say them.
    pub values: Vec<String>,
}

/// One combination of values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// One for each axis.
    pub values: Vec<String>,
    /// With the scenario's own settings.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The settings that make it playable with the least delay.
    pub advice: Option<Advice>,
    /// The first run that failed a check, with any of the settings that were tried.
    pub failure: Option<CellFailure>,
    /// Those of its runs with the scenario's own settings.
    #[serde(default)]
    pub warnings: Vec<String>,
}

/// How a scenario went, over all its seeds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Whether every run passed, within the limits.
    pub playable: bool,
    /// Why it is not.
    pub reason: Option<String>,
    /// The worst of any peer, with any seed.
    #[serde(flatten)]
    pub figures: Figures,
}

/// What a cell is judged by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Figures {
    /// In rollback mode.
    Rollback(RollbackFigures),
    /// In authority mode.
    Authority(AuthorityFigures),
}

/// Settings that were run, and were playable with every seed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Advice {
    /// In rollback mode.
    Rollback(RollbackAdvice),
    /// In authority mode.
    Authority(AuthorityAdvice),
}

/// A run that failed a check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellFailure {
    /// Its first such violation.
    #[serde(flatten)]
    pub violation: Violation,
    /// Its scenario, with its seed.
    pub yaml: String,
}

/// The settings that a sweep varies itself, and so leaves out of its search.
#[derive(Clone, Copy, Debug, Default)]
pub struct Held {
    /// `input_delay`, or in authority mode `interpolation_delay`.
    pub delay: bool,
    /// `max_prediction`.
    pub window: bool,
}

/// The runs that a sweep makes.
pub struct Sweep<'a> {
    /// Runs a scenario with one seed.
    pub play: &'a (dyn Fn(&Scenario, u64) -> RunReport + Sync),
    /// What counts as playable.
    pub limits: Limits,
    /// What is not searched.
    pub held: Held,
}

/// What one mode counts as playable, and how it looks for settings.
trait Rules {
    type Figures: Default + Into<Figures>;

    fn add(worst: &mut Self::Figures, run: &RunReport);

    /// Why a run that passed is not playable.
    fn fault_of(&self, run: &RunReport) -> Option<String>;

    /// `attempt` gives a scenario's figures, if it is playable.
    fn advise(
        &self,
        scenario: &Scenario,
        held: Held,
        attempt: impl FnMut(&Scenario) -> Option<Self::Figures>,
    ) -> Option<Advice>;
}

impl SweepReport {
    /// The newest version of the format.
    pub const FORMAT: u32 = 2;

    /// The report of these cells.
    pub fn new(scenario: &str, limits: Limits, axes: Vec<Axis>, cells: Vec<Cell>) -> Self {
        let (kind, scenario) = ("sweep".to_owned(), scenario.to_owned());
        let passed = cells.iter().all(|cell| cell.failure.is_none());
        Self { kind, format: Self::FORMAT, passed, scenario, limits, axes, cells }
    }

    /// Whether its cells fill its axes and are of its mode, as one that was edited might not.
    pub fn is_whole(&self) -> bool {
        let cells = self.axes.iter().map(|axis| axis.values.len()).fold(1, usize::saturating_mul);
        let is_of_its_mode = |cell: &Cell| {
            matches!(
                (self.limits, cell.outcome.figures, cell.advice),
                (Limits::Rollback(_), Figures::Rollback(_), None | Some(Advice::Rollback(_)))
                    | (
                        Limits::Authority(_),
                        Figures::Authority(_),
                        None | Some(Advice::Authority(_))
                    )
            )
        };
        matches!(self.axes.len(), 1 | 2)
            && cells > 0
            && cells == self.cells.len()
            && self.cells.iter().all(|cell| cell.values.len() == self.axes.len())
            && self.cells.iter().all(is_of_its_mode)
    }
}

impl Sweep<'_> {
    /// Judges each scenario, which comes with its values. `progress` is called after each.
    ///
    /// # Errors
    /// If the threads cannot be started.
    pub fn run(
        &self,
        cells: &[(Vec<String>, Scenario)],
        jobs: NonZeroUsize,
        progress: impl Fn() + Sync,
    ) -> io::Result<Vec<Cell>> {
        in_parallel(
            jobs,
            cells.len() as u64,
            || false,
            |index| {
                let (values, scenario) = &cells[index as usize];
                let cell = match &self.limits {
                    Limits::Rollback(rules) => self.cell(rules, values, scenario),
                    Limits::Authority(rules) => self.cell(rules, values, scenario),
                };
                progress();
                Ok(Some(cell))
            },
        )
    }

    fn cell(&self, rules: &impl Rules, values: &[String], scenario: &Scenario) -> Cell {
        let mut failure = None;
        let (figures, reason, warnings) = self.judge(rules, scenario, &mut failure);
        let advice = rules.advise(scenario, self.held, |tried| {
            let (figures, reason, _) = self.judge(rules, tried, &mut failure);
            reason.is_none().then_some(figures)
        });
        let outcome = Outcome { playable: reason.is_none(), reason, figures: figures.into() };
        Cell { values: values.to_vec(), outcome, advice, failure, warnings }
    }

    /// Gives the figures of all its seeds, the first reason why it is not playable, and the warnings.
    fn judge<R: Rules>(
        &self,
        rules: &R,
        scenario: &Scenario,
        failure: &mut Option<CellFailure>,
    ) -> (R::Figures, Option<String>, Vec<String>) {
        let (mut figures, mut reason, mut warnings) = (R::Figures::default(), None, Vec::new());
        for seed in (0..scenario.seeds).map(|offset| scenario.seed.wrapping_add(offset)) {
            let run = (self.play)(scenario, seed);
            R::add(&mut figures, &run);
            let violation = run.violations.first().map(|it| format!("{}: {}", it.kind, it.message));
            reason = reason.or(violation).or_else(|| rules.fault_of(&run));
            for warning in run.warnings {
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
            // A network too bad to play on makes its cell unplayable, and is no bug.
            let is_a_bug = |it: &Violation| it.is_of_a_check() && it.kind != NEVER_PLAYED;
            let check = run.violations.into_iter().find(is_a_bug);
            if let Some(violation) = check.filter(|_| failure.is_none()) {
                let mut failed = scenario.clone();
                (failed.seed, failed.seeds) = (seed, 1);
                *failure = Some(CellFailure { violation, yaml: failed.to_yaml() });
            }
        }
        (figures, reason, warnings)
    }
}

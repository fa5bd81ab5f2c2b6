//! Where a game stays playable, and the settings that keep it so.

use std::io;
use std::num::NonZeroUsize;

use lagstorm_scenario::{InputDelay, Scenario};
use serde::{Deserialize, Serialize};

use crate::campaign::in_parallel;
use crate::{Catalog, PeerReport, RunReport, Violation};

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
pub struct Limits {
    /// The largest share of any peer's ticks that may be stalled.
    pub max_stall: f64,
    /// The longest input delay to advise.
    pub max_input_delay: u32,
    /// The widest prediction window to advise.
    pub max_window: u32,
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
    /// The shortest input delay that makes it playable, and then the narrowest window.
    pub advice: Option<Advice>,
    /// The first run that failed a check, with any of the settings that were tried.
    pub failure: Option<CellFailure>,
}

/// The worst of any peer, with any seed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Whether every run passed, within the limit on stalls.
    pub playable: bool,
    /// Why it is not.
    pub reason: Option<String>,
    /// The share of ticks that were stalled.
    pub stall: f64,
    /// The longest stall.
    pub max_stall_ms: f64,
    /// The deepest rollback.
    pub max_rollback: u64,
}

/// Settings that were run, and were playable with every seed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    /// In frames.
    pub input_delay: u32,
    /// The prediction window, in frames.
    pub max_prediction: u32,
    /// The share of ticks that were stalled with them.
    pub stall: f64,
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
    /// `input_delay`.
    pub delay: bool,
    /// `max_prediction`.
    pub window: bool,
}

/// The runs that a sweep makes.
pub struct Sweep<'a> {
    /// The games.
    pub catalog: &'a Catalog,
    /// What counts as playable.
    pub limits: Limits,
    /// What is not searched.
    pub held: Held,
}

impl SweepReport {
    /// The newest version of the format.
    pub const FORMAT: u32 = 1;

    /// The report of these cells.
    pub fn new(scenario: &str, limits: Limits, axes: Vec<Axis>, cells: Vec<Cell>) -> Self {
        let (kind, scenario) = ("sweep".to_owned(), scenario.to_owned());
        let passed = cells.iter().all(|cell| cell.failure.is_none());
        Self { kind, format: Self::FORMAT, passed, scenario, limits, axes, cells }
    }

    /// Whether its cells fill its axes, as one that was edited might not.
    pub fn is_whole(&self) -> bool {
        let cells = self.axes.iter().map(|axis| axis.values.len()).fold(1, usize::saturating_mul);
        matches!(self.axes.len(), 1 | 2)
            && cells > 0
            && cells == self.cells.len()
            && self.cells.iter().all(|cell| cell.values.len() == self.axes.len())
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
                let mut failure = None;
                let outcome = self.judge(scenario, &mut failure);
                let advice = self.advise(scenario, &mut failure);
                progress();
                Ok(Some(Cell { values: values.clone(), outcome, advice, failure }))
            },
        )
    }

    fn judge(&self, scenario: &Scenario, failure: &mut Option<CellFailure>) -> Outcome {
        let mut outcome = Outcome::default();
        for seed in (0..scenario.seeds).map(|offset| scenario.seed.wrapping_add(offset)) {
            let run = self.catalog.run(scenario, seed).report;
            for peer in &run.peers {
                outcome.stall = outcome.stall.max(peer.stall_share());
                outcome.max_stall_ms = outcome.max_stall_ms.max(peer.max_stall_ms);
                outcome.max_rollback = outcome.max_rollback.max(peer.max_rollback);
            }
            outcome.reason = outcome.reason.or_else(|| self.fault_of(&run));
            let check = run.violations.into_iter().find(|it| !it.kind.starts_with("expect."));
            if let Some(violation) = check.filter(|_| failure.is_none()) {
                let mut failed = scenario.clone();
                (failed.seed, failed.seeds) = (seed, 1);
                *failure = Some(CellFailure { violation, yaml: failed.to_yaml() });
            }
        }
        outcome.playable = outcome.reason.is_none();
        outcome
    }

    fn fault_of(&self, run: &RunReport) -> Option<String> {
        let stall = run.peers.iter().map(PeerReport::stall_share).fold(0.0, f64::max);
        if let Some(Violation { kind, message, .. }) = run.violations.first() {
            Some(format!("{kind}: {message}"))
        } else if run.peers.iter().all(|peer| peer.confirmed_frame == 0) {
            Some("the match never started".to_owned())
        } else {
            (stall > self.limits.max_stall).then(|| "it stalls too much".to_owned())
        }
    }

    /// Loss makes a longer delay worse now and then, so each is tried in turn, not by halving.
    fn advise(&self, scenario: &Scenario, failure: &mut Option<CellFailure>) -> Option<Advice> {
        let mut attempt = |delay: Option<u32>, window: Option<u32>| {
            let mut tried = scenario.clone();
            for session in tried.peers.iter_mut().map(|peer| &mut peer.session) {
                session.input_delay = delay.map_or(session.input_delay, InputDelay::Frames);
                session.max_prediction = window.unwrap_or(session.max_prediction);
            }
            let (Outcome { playable, stall, .. }, session) =
                (self.judge(&tried, failure), tried.peers[0].session);
            let (input_delay, max_prediction) =
                (session.input_delay.at_first(), session.max_prediction);
            playable.then_some(Advice { input_delay, max_prediction, stall })
        };
        let choices = |is_held: bool, most: u32| -> Vec<Option<u32>> {
            if is_held { vec![None] } else { (0..=most).map(Some).collect() }
        };
        let mut windows = choices(self.held.window, self.limits.max_window);
        let widest = windows.pop()?;
        let (delay, mut best) = (choices(self.held.delay, self.limits.max_input_delay).into_iter())
            .find_map(|delay| Some((delay, attempt(delay, widest)?)))?;
        while let Some(narrower) = windows.pop().and_then(|window| attempt(delay, window)) {
            best = narrower;
        }
        Some(best)
    }
}

//! What a hunt has found. Ledgers add up to the same whatever the order, so neither threads nor
//! shards change the result.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use lagstorm_scenario::Scenario;
use serde::{Deserialize, Serialize};

use crate::report::RunReport;
use crate::report::cause::Symptom;
use crate::shrink::Shrunk;

const MAX_LISTED_SEEDS: usize = 20;

/// The totals of some runs, and their failures by cause.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ledger {
    /// How many runs.
    pub runs: u64,
    /// Those that were played twice.
    pub run_twice: u64,
    /// Their durations, added up.
    pub simulated_seconds: u64,
    /// How many reached each situation.
    pub reached: BTreeMap<String, u64>,
    /// By what they were before they were shrunk.
    pub causes: BTreeMap<String, Finding>,
}

/// The runs that failed from one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// How many.
    pub runs: u64,
    /// The one that stands for them.
    pub seed: u64,
    /// The lowest few of them all.
    pub seeds: BTreeSet<u64>,
    /// How it failed.
    pub symptom: Symptom,
    /// What it shrank to, once it has.
    pub shrunk: Option<Shrunk>,
}

impl Finding {
    /// `None` if the run passed.
    pub fn of_run(run: &RunReport) -> Option<Self> {
        Some(Self {
            runs: 1,
            seed: run.seed,
            seeds: [run.seed].into(),
            symptom: Symptom::of(run)?,
            shrunk: None,
        })
    }

    fn final_symptom(&self) -> &Symptom {
        self.shrunk.as_ref().map_or(&self.symptom, |shrunk| &shrunk.symptom)
    }

    /// Of the shrunk scenario, in lines.
    fn length(&self) -> usize {
        self.shrunk.as_ref().map_or(usize::MAX, |shrunk| shrunk.yaml.lines().count())
    }

    /// The one of least `cost` stands for both, but a desync comes first, as it has a dump.
    fn absorb(&mut self, other: Self, cost: fn(&Self) -> usize) {
        let runs = self.runs.saturating_add(other.runs);
        let seeds = self.seeds.union(&other.seeds).take(MAX_LISTED_SEEDS).copied().collect();
        let rank = |it: &Self| (it.symptom.kind != "desync", cost(it), it.seed);
        if rank(&other) < rank(self) {
            *self = other;
        }
        (self.runs, self.seeds) = (runs, seeds);
    }
}

impl Ledger {
    pub(super) fn of_run(scenario: &Scenario, run: RunReport) -> Self {
        let causes = Finding::of_run(&run).map(|finding| (finding.symptom.key(), finding));
        Self {
            runs: 1,
            run_twice: scenario.expect.repeatable.into(),
            simulated_seconds: scenario.duration.as_secs(),
            reached: run.reached.into_iter().map(|name| (name, 1)).collect(),
            causes: causes.into_iter().collect(),
        }
    }

    /// Adds the ledger of other runs.
    pub fn add(&mut self, other: Self) {
        let add = |total: &mut u64, more: u64| *total = total.saturating_add(more);
        add(&mut self.runs, other.runs);
        add(&mut self.run_twice, other.run_twice);
        add(&mut self.simulated_seconds, other.simulated_seconds);
        for (name, runs) in other.reached {
            add(self.reached.entry(name).or_default(), runs);
        }
        for (cause, finding) in other.causes {
            match self.causes.get_mut(&cause) {
                // Only the seed may decide, since one shard shrinks what another does not.
                Some(kept) => kept.absorb(finding, |_| 0),
                None => drop(self.causes.insert(cause, finding)),
            }
        }
    }

    /// How many runs failed.
    pub fn failed_runs(&self) -> u64 {
        self.causes.values().map(|finding| finding.runs).fold(0, u64::saturating_add)
    }

    /// The findings by what they shrank to, the commonest first. One bug shows in many ways in
    /// large scenarios, and in few in small ones.
    pub fn findings(&self) -> Vec<Finding> {
        let mut by_spread: Vec<&Finding> = self.causes.values().collect();
        by_spread.sort_by_key(|finding| finding.final_symptom().fields.len());
        let mut groups: Vec<(&Symptom, Finding)> = Vec::new();
        for finding in by_spread {
            let symptom = finding.final_symptom();
            match groups.iter_mut().find(|(first, _)| first.accounts_for(symptom)) {
                Some((_, kept)) => kept.absorb(finding.clone(), Finding::length),
                None => groups.push((symptom, finding.clone())),
            }
        }
        let mut findings: Vec<Finding> = groups.into_iter().map(|(_, finding)| finding).collect();
        findings.sort_by_key(|finding| (Reverse(finding.runs), finding.seed));
        findings
    }
}

//! What one command did, as the page, JUnit, Markdown and CSV views take it.

use std::fmt;

use lagstorm_chaos::hunt::HuntReport;
use lagstorm_chaos::{Outcome, PeerReport, RunReport};
use lagstorm_scenario::Mode;
use serde::{Deserialize, Serialize};

use crate::{Story, counted};

/// What one command did.
pub struct Digest<'a> {
    /// The command, as in `run`.
    pub command: &'a str,
    /// Its scenarios. For a hunt, they are the shrunk failures.
    pub groups: Vec<Group<'a>>,
    /// If it was a hunt.
    pub hunt: Option<&'a HuntReport>,
}

/// One scenario's runs.
pub struct Group<'a> {
    /// What is said of the scenario.
    pub about: &'a About,
    /// The command line that runs it, without a seed.
    pub command: String,
    /// At least one.
    pub runs: &'a [RunReport],
    /// Those that are shown in full, by seed.
    pub stories: Vec<(u64, &'a Story)>,
}

/// What a report says of a scenario, apart from its runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    /// What views call it, if another scenario has its name.
    pub label: Option<String>,
    /// Free text.
    pub description: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// Its text, where that is news to the reader.
    pub yaml: Option<String>,
}

/// How many runs ended in each way.
#[derive(Clone, Copy)]
pub struct Counts {
    /// With no violation.
    pub passed: u64,
    /// With one that nothing excuses.
    pub failed: u64,
    /// As their `known_failure` says.
    pub known: u64,
}

impl Counts {
    /// Those of a hunt.
    pub fn of_hunt(hunt: &HuntReport) -> Self {
        Self {
            passed: hunt.runs.saturating_sub(hunt.failed_runs),
            failed: hunt.failed_runs,
            known: 0,
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} passed, {} failed", self.passed, self.failed)?;
        match self.known {
            0 => Ok(()),
            known => write!(out, ", {}", counted(known as usize, "known failure")),
        }
    }
}

/// How a run, or all of a scenario's, ended. The worse come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    Failed,
    KnownFailure,
    Passed,
}

impl Standing {
    pub(crate) fn of(runs: &[RunReport]) -> Self {
        let of_one = |run: &RunReport| match (run.passed, run.excused) {
            (true, _) => Self::Passed,
            (false, true) => Self::KnownFailure,
            (false, false) => Self::Failed,
        };
        runs.iter().map(of_one).min().unwrap_or(Self::Passed)
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Failed => "FAIL",
            Self::KnownFailure => "known",
            Self::Passed => "ok",
        }
    }
}

impl Digest<'_> {
    pub(crate) fn runs(&self) -> impl Iterator<Item = &RunReport> {
        self.groups.iter().flat_map(|group| group.runs)
    }

    /// How many runs ended in each way.
    pub fn counts(&self) -> Counts {
        let count =
            |is_so: fn(&RunReport) -> bool| self.runs().filter(|it| is_so(it)).count() as u64;
        self.hunt.map(Counts::of_hunt).unwrap_or_else(|| Counts {
            passed: count(|run| run.passed),
            failed: count(RunReport::has_failed),
            known: count(|run| run.excused),
        })
    }

    pub(crate) fn title(&self) -> String {
        match self.hunt {
            Some(hunt) => format!("lagstorm hunt: {}", hunt.quarry.game),
            None => format!("lagstorm {}", self.command),
        }
    }

    pub(crate) fn groups_that(&self, standing: Standing) -> Vec<&Group<'_>> {
        self.groups.iter().filter(|group| Standing::of(group.runs) == standing).collect()
    }
}

impl Group<'_> {
    pub(crate) fn name(&self) -> &str {
        self.about.label.as_ref().or(self.runs.first().map(|run| &run.scenario)).map_or("", |it| it)
    }

    pub(crate) fn mode(&self) -> Mode {
        self.runs.first().map_or(Mode::Rollback, RunReport::mode)
    }

    /// The command line that repeats one run.
    pub(crate) fn command_for(&self, seed: u64) -> String {
        format!("{} --seed {seed} --seeds 1", self.command)
    }

    pub(crate) fn story_of(&self, run: &RunReport) -> Option<&Story> {
        self.stories.iter().find(|(seed, _)| *seed == run.seed).map(|(_, story)| *story)
    }
}

pub(crate) fn passed_of_all(runs: &[RunReport]) -> String {
    format!("{}/{}", runs.iter().filter(|run| run.passed).count(), runs.len())
}

pub(crate) fn has_gone(peer: &PeerReport) -> bool {
    matches!(peer.outcome, Outcome::Crashed | Outcome::Left | Outcome::Expelled)
}

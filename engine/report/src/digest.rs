//! What one command did, as the page, JUnit, Markdown and CSV views take it.

use std::{fmt, io};

use lagstorm_chaos::hunt::HuntReport;
use lagstorm_chaos::{Outcome, PeerReport, RunReport};
use serde::{Deserialize, Serialize};

use crate::overview::Overview;
use crate::{Spool, Story, Stub, counted};

/// So many of a scenario's failures are told in detail.
const MAX_DETAILED_FAILURES: usize = 3;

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
    pub(crate) about: &'a About,
    /// The command line that runs it, without a seed.
    command: String,
    pub(crate) spool: &'a Spool,
    /// At least one.
    pub(crate) stubs: &'a [Stub],
    pub(crate) overview: Overview,
    /// Those that are shown in full.
    pub(crate) told: Vec<(RunReport, &'a Story)>,
    pub(crate) first_failures: Vec<RunReport>,
    /// The seed of each of the rest, and its first violation's kind.
    pub(crate) other_failures: Vec<(u64, String)>,
    pub(crate) first_known_failure: Option<RunReport>,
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
#[derive(Clone, Copy, Default)]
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
    pub(crate) fn of(run: &RunReport) -> Self {
        match (run.passed, run.excused) {
            (true, _) => Self::Passed,
            (false, true) => Self::KnownFailure,
            (false, false) => Self::Failed,
        }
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
    /// How many runs ended in each way.
    pub fn counts(&self) -> Counts {
        let sum = |of: fn(Counts) -> u64| self.groups.iter().map(|it| of(it.overview.counts)).sum();
        self.hunt.map(Counts::of_hunt).unwrap_or_else(|| Counts {
            passed: sum(|it| it.passed),
            failed: sum(|it| it.failed),
            known: sum(|it| it.known),
        })
    }

    pub(crate) fn title(&self) -> String {
        match self.hunt {
            Some(hunt) => format!("lagstorm hunt: {}", hunt.quarry.game),
            None => format!("lagstorm {}", self.command),
        }
    }

    pub(crate) fn groups_that(&self, standing: Standing) -> Vec<&Group<'_>> {
        self.groups.iter().filter(|group| group.overview.standing() == standing).collect()
    }
}

impl<'a> Group<'a> {
    /// `command` runs the scenario, and has no seed. `stories` are by seed.
    ///
    /// # Errors
    /// If the runs cannot be read back.
    ///
    /// # Panics
    /// If there is no run.
    pub fn new(
        (about, command): (&'a About, String),
        (spool, stubs): (&'a Spool, &'a [Stub]),
        stories: &[(u64, &'a Story)],
    ) -> io::Result<Self> {
        let mut group = Self {
            about,
            command,
            spool,
            stubs,
            overview: Overview::of(&spool.read(&stubs[0])?),
            told: Vec::new(),
            first_failures: Vec::new(),
            other_failures: Vec::new(),
            first_known_failure: None,
        };
        for (position, stub) in stubs.iter().enumerate() {
            let run = spool.read(stub)?;
            if position > 0 {
                group.overview.add(&run);
            }
            let story = stories.iter().find(|(seed, _)| *seed == run.seed);
            group.told.extend(story.map(|&(_, story)| (run.clone(), story)));
            match stub.standing {
                Standing::Failed if group.first_failures.len() < MAX_DETAILED_FAILURES => {
                    group.first_failures.push(run);
                }
                Standing::Failed => {
                    let kind = run.violations.into_iter().next().map(|it| it.kind);
                    group.other_failures.push((run.seed, kind.unwrap_or_default()));
                }
                Standing::KnownFailure => _ = group.first_known_failure.get_or_insert(run),
                Standing::Passed => {}
            }
        }
        Ok(group)
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = io::Result<RunReport>> {
        self.stubs.iter().map(|stub| self.spool.read(stub))
    }

    pub(crate) fn name(&self) -> &str {
        self.about.label.as_ref().unwrap_or(&self.overview.scenario)
    }

    /// The command line that repeats one run.
    pub(crate) fn command_for(&self, seed: u64) -> String {
        format!("{} --seed {seed} --seeds 1", self.command)
    }

    pub(crate) fn story_of(&self, seed: u64) -> Option<&Story> {
        self.told.iter().find(|(run, _)| run.seed == seed).map(|(_, story)| *story)
    }
}

pub(crate) fn has_gone(peer: &PeerReport) -> bool {
    matches!(peer.outcome, Outcome::Crashed | Outcome::Left | Outcome::Expelled)
}

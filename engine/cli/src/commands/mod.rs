//! One file for each command, and how any of them ends.

mod check;
mod run;
mod synctest;

use std::io;

pub(crate) use check::check;
use lagstorm_report::{counted, error, scenario_error};
pub(crate) use run::run;
use serde::Serialize;
pub(crate) use synctest::synctest;

use crate::terminal::Terminal;

/// The version of the JSON documents that the commands print, apart from reports and dumps.
const FORMAT: u32 = 1;

pub(crate) enum Verdict {
    Passed,
    Failed,
}

impl Verdict {
    fn of(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

/// Why a command could not do its job.
pub(crate) enum Refusal {
    Scenarios(Vec<lagstorm_scenario::Error>),
    Other(String),
}

impl From<Vec<lagstorm_scenario::Error>> for Refusal {
    fn from(errors: Vec<lagstorm_scenario::Error>) -> Self {
        Self::Scenarios(errors)
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Other(error.to_string())
    }
}

#[derive(Serialize)]
struct RefusalDocument {
    format: u32,
    passed: bool,
    errors: Vec<ErrorEntry>,
}

#[derive(Default, Serialize)]
struct ErrorEntry {
    file: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    message: String,
}

impl Refusal {
    pub(crate) fn show(&self, terminal: Terminal) {
        let errors = match self {
            Self::Other(message) => {
                terminal.warn(&error(message));
                vec![ErrorEntry { message: message.clone(), ..ErrorEntry::default() }]
            }
            Self::Scenarios(errors) => {
                terminal.warn(&errors.iter().map(scenario_error).collect::<Vec<_>>().join("\n"));
                if errors.len() > 1 {
                    terminal.warn(&format!("\n{} refused.\n", counted(errors.len(), "file")));
                }
                let entry = |error: &lagstorm_scenario::Error| ErrorEntry {
                    file: Some(error.file.to_string_lossy().into_owned()),
                    line: error.place.as_ref().map(|place| place.line),
                    column: error.place.as_ref().map(|place| place.column),
                    message: error.message.clone(),
                };
                errors.iter().map(entry).collect()
            }
        };
        // The exit status and standard error have said it already.
        let _ = terminal.document(&RefusalDocument { format: FORMAT, passed: false, errors });
    }
}

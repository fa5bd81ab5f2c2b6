//! Bad input, as text and as JSON.

use std::io;
use std::path::PathBuf;

use lagstorm_report::{counted, error, scenario_error};
use serde::Serialize;

use super::FORMAT;
use crate::terminal::Terminal;

/// Why a command could not do its job.
pub(crate) enum Refusal {
    Scenarios(Vec<lagstorm_scenario::Error>),
    File(PathBuf, String),
    Other(String),
    /// A failure was found and printed, but not all of its files could be written.
    Unwritten(String),
}

impl From<Vec<lagstorm_scenario::Error>> for Refusal {
    fn from(errors: Vec<lagstorm_scenario::Error>) -> Self {
        Self::Scenarios(errors)
    }
}

impl From<lagstorm_scenario::Error> for Refusal {
    fn from(error: lagstorm_scenario::Error) -> Self {
        Self::Scenarios(vec![error])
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
    pub(crate) fn to_text(&self) -> String {
        match self {
            Self::Other(message) | Self::Unwritten(message) => error(message),
            Self::File(path, message) => error(&format!("{}: {message}", path.display())),
            Self::Scenarios(errors) => {
                let mut texts: Vec<String> = errors.iter().map(scenario_error).collect();
                let refused = format!("{} refused.\n", counted(errors.len(), "file"));
                texts.extend((errors.len() > 1).then_some(refused));
                texts.join("\n")
            }
        }
    }

    pub(crate) fn show(&self, terminal: Terminal) {
        terminal.warn(&self.to_text());
        let errors = match self {
            // The one JSON document is the failure's.
            Self::Unwritten(_) => return,
            Self::Other(message) => {
                vec![ErrorEntry { message: message.clone(), ..ErrorEntry::default() }]
            }
            Self::File(path, message) => {
                let file = Some(path.to_string_lossy().into_owned());
                vec![ErrorEntry { file, message: message.clone(), ..ErrorEntry::default() }]
            }
            Self::Scenarios(errors) => {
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

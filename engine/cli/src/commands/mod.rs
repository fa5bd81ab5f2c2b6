//! One file for each command, and how any of them ends.

mod analyze;
mod bench;
mod check;
mod diff;
mod editors;
mod fit;
mod hunt;
mod inspect;
mod live_match;
mod loadtest;
mod lobby;
mod merge;
mod new;
mod proxy;
mod regions;
mod replay;
mod review;
mod run;
mod serve;
mod shrink;
mod sweep;
mod synctest;
mod train;

use std::io;
use std::path::{Path, PathBuf};

pub(crate) use analyze::analyze;
pub(crate) use bench::bench;
pub(crate) use check::check;
pub(crate) use diff::diff;
pub(crate) use editors::{completions, schema};
pub(crate) use fit::fit;
pub(crate) use hunt::hunt;
pub(crate) use inspect::inspect;
use lagstorm_report::{counted, error, flaw, scenario_error, warning};
use lagstorm_rollback::Frame;
use lagstorm_rollback::replay::{Ending, Replay};
pub(crate) use live_match::live_match;
pub(crate) use loadtest::loadtest;
pub(crate) use lobby::lobby;
pub(crate) use merge::merge;
pub(crate) use new::new;
pub(crate) use proxy::proxy;
pub(crate) use regions::regions;
pub(crate) use replay::replay;
pub(crate) use review::review;
pub(crate) use run::run;
use serde::Serialize;
pub(crate) use serve::serve;
pub(crate) use shrink::shrink;
pub(crate) use sweep::sweep;
pub(crate) use synctest::synctest;
pub(crate) use train::train;

use crate::terminal::Terminal;

/// The version of the JSON documents that the commands print, apart from reports and dumps.
pub(crate) const FORMAT: u32 = 1;

/// A document that says what it is.
#[derive(Serialize)]
struct Labelled<T> {
    kind: &'static str,
    format: u32,
    #[serde(flatten)]
    content: T,
}

impl<T> Labelled<T> {
    fn new(kind: &'static str, content: T) -> Self {
        Self { kind, format: FORMAT, content }
    }
}

/// The same, for one that has a version of its own.
#[derive(Serialize)]
struct Kinded<T> {
    kind: &'static str,
    #[serde(flatten)]
    content: T,
}

/// The document of a command that failed before it had a result.
fn failure(frame: Frame, error: String) -> impl Serialize {
    #[derive(Serialize)]
    struct Failure {
        passed: bool,
        frame: Frame,
        error: String,
    }
    Labelled::new("failure", Failure { passed: false, frame, error })
}

/// The frame at which a replay was edited, and a message that says so.
fn edit(replay: &Replay) -> Option<(Frame, String)> {
    let Ending::Edited { frame, .. } = replay.ending() else { return None };
    Some((*frame, flaw(replay)?))
}

/// Says so if a replay is cut off or edited, and gives whether it is unedited.
fn warn_of_flaw(replay: &Replay, path: &Path, terminal: Terminal) -> bool {
    let is_unedited = edit(replay).is_none();
    if let Some(flaw) = flaw(replay) {
        let show = if is_unedited { warning } else { error };
        terminal.warn(&show(&format!("{}: {flaw}", path.display())));
    }
    is_unedited
}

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
    File(PathBuf, String),
    Other(String),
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
            Self::Other(message) => error(message),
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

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
mod refusal;
mod regions;
mod replay;
mod review;
mod run;
mod serve;
mod shrink;
mod sweep;
mod synctest;
mod train;

use std::path::Path;

pub(crate) use analyze::analyze;
pub(crate) use bench::bench;
pub(crate) use check::check;
pub(crate) use diff::diff;
pub(crate) use editors::{completions, schema};
pub(crate) use fit::fit;
pub(crate) use hunt::hunt;
pub(crate) use inspect::inspect;
use lagstorm_replay::{Ending, Outline};
use lagstorm_report::{error, flaw, warning};
use lagstorm_rollback::Frame;
pub(crate) use live_match::live_match;
pub(crate) use loadtest::loadtest;
pub(crate) use lobby::lobby;
pub(crate) use merge::{check_out_is_no_shard, merge};
pub(crate) use new::new;
pub(crate) use proxy::proxy;
pub(crate) use refusal::Refusal;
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

use crate::out_dir::OutDir;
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
fn edit(replay: &Outline) -> Option<(Frame, String)> {
    let Ending::Edited { frame, .. } = replay.ending() else { return None };
    Some((*frame, flaw(replay)?))
}

/// Says so if a replay is cut off or edited, and gives whether it is unedited.
fn warn_of_flaw(replay: &Outline, path: &Path, terminal: Terminal) -> bool {
    let is_unedited = edit(replay).is_none();
    if let Some(flaw) = flaw(replay) {
        let show = if is_unedited { warning } else { error };
        terminal.warn(&show(&format!("{}: {flaw}", path.display())));
    }
    is_unedited
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Passed,
    Failed,
    /// It was cut short, and had found nothing by then.
    Interrupted,
}

impl Verdict {
    fn of(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }

    /// To find nothing in part of the work is no pass.
    fn unless_cut_short(self, was_cut_short: bool) -> Self {
        if self == Self::Passed && was_cut_short { Self::Interrupted } else { self }
    }

    /// Ends a command that writes views, and prints its `document`. A file that could not be
    /// written refuses the command, but does not hide a failure that it found.
    fn conclude(
        self,
        document: &impl Serialize,
        out_dir: &OutDir,
        terminal: Terminal,
    ) -> Result<Self, Refusal> {
        let error = out_dir.deferred_error().map(str::to_owned);
        if let Some(error) = error.clone().filter(|_| self != Self::Failed) {
            return Err(Refusal::Other(error));
        }
        terminal.document(document)?;
        error.map_or(Ok(self), |error| Err(Refusal::Unwritten(error)))
    }
}

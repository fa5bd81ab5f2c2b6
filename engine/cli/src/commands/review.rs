//! `lagstorm review`.

use std::fs;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use lagstorm_chaos::Catalog;
use lagstorm_report::{coloured_diff, printable};
use serde::Serialize;

use super::{Labelled, Refusal, Verdict};
use crate::args::authoring::ReviewArgs;
use crate::orphans;
use crate::out_dir::{OutDir, cannot_write};
use crate::pinned::{self, PENDING_SUFFIX};
use crate::saved::refusal;
use crate::terminal::Terminal;

#[derive(Default, Serialize)]
struct Decisions {
    accepted: Vec<String>,
    rejected: Vec<String>,
    skipped: Vec<String>,
    orphans: Vec<String>,
}

#[derive(Clone, Copy)]
enum Decision {
    Accept,
    Reject,
    Skip,
}

/// It fails while any change is left undecided.
pub(crate) fn review(
    catalog: &Catalog,
    args: &ReviewArgs,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let mut decisions = Decisions::default();
    let folder = args.snapshots.clone().or_else(pinned::nearest_folder);
    let files = folder.as_deref().map_or(Ok(Vec::new()), files_in)?;
    for pending in files.iter().filter(|path| path.to_string_lossy().ends_with(PENDING_SUFFIX)) {
        let stored = pinned::stored_path(pending);
        let (name, old) = (stored.to_string_lossy().into_owned(), pinned::read(&stored)?);
        let new = pinned::read(pending)?.unwrap_or_default();
        let (state, diff) =
            (if old.is_some() { "changed" } else { "new" }, pinned::diff(old.as_deref(), &new));
        terminal.say(&format!("{} ({state})\n{}\n", printable(&name), coloured_diff(&diff)))?;
        let decision = match (args.accept, args.reject) {
            (true, _) => Decision::Accept,
            (_, true) => Decision::Reject,
            _ => ask(terminal)?,
        };
        let list = match decision {
            Decision::Accept => accept(&stored, &new).map(|()| &mut decisions.accepted)?,
            Decision::Reject => &mut decisions.rejected,
            Decision::Skip => &mut decisions.skipped,
        };
        list.push(name);
        if !matches!(decision, Decision::Skip) {
            fs::remove_file(pending).map_err(|error| cannot_write(pending, &error))?;
        }
    }
    for orphan in orphans::among(&files, &args.reading.allow_read, catalog.games()) {
        let name = orphan.to_string_lossy().into_owned();
        terminal.say(&format!(
            "{} (orphan): no scenario pins it, so it can be deleted\n",
            printable(&name)
        ))?;
        decisions.orphans.push(name);
    }
    let Decisions { accepted, rejected, skipped, .. } = &decisions;
    terminal.say(&match [accepted, rejected, skipped].map(Vec::len) {
        [0, 0, 0] => {
            "No snapshot is waiting for review. A run leaves those that have changed.\n".to_owned()
        }
        [accepted, rejected, skipped] => {
            format!("{accepted} accepted, {rejected} rejected, {skipped} left for later.\n")
        }
    })?;
    terminal.document(&Labelled::new("review", &decisions))?;
    Ok(Verdict::of(skipped.is_empty()))
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Refusal> {
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut paths: Vec<PathBuf> =
        entries.map_err(|error| refusal(folder, format!("cannot read it: {error}")))?;
    paths.sort();
    Ok(paths)
}

/// With nobody to answer, nothing is decided.
fn ask(terminal: Terminal) -> io::Result<Decision> {
    loop {
        terminal.warn("Accept, reject or skip? [a/r/s] ");
        let Some(answer) = io::stdin().lock().lines().next().transpose()? else {
            terminal.warn("\n");
            return Ok(Decision::Skip);
        };
        match answer.trim().to_lowercase().as_str() {
            "a" | "accept" | "y" | "yes" => return Ok(Decision::Accept),
            "r" | "reject" | "n" | "no" => return Ok(Decision::Reject),
            "s" | "skip" => return Ok(Decision::Skip),
            _ => {}
        }
    }
}

/// A test's pending snapshot names its line of source, which insta does not store.
fn accept(stored: &Path, pending: &str) -> io::Result<()> {
    let (header, body) = pending.split_at(pending.find("\n---\n").unwrap_or(0));
    let header: Vec<&str> =
        header.lines().filter(|line| !line.starts_with("assertion_line:")).collect();
    let name = stored.file_name().unwrap_or_default().to_string_lossy();
    let folder = stored.parent().unwrap_or(".".as_ref());
    OutDir::open(folder)?.write_bytes(&name, (header.join("\n") + body).as_bytes()).map(drop)
}

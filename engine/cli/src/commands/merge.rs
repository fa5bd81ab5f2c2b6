//! `lagstorm merge`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use lagstorm_chaos::hunt::{Hunt, HuntReport, Ledger};
use lagstorm_chaos::{Catalog, RunReport};
use lagstorm_report::{Runs, Spool, counted, warning};

use super::hunt::{self, Outcome};
use super::{Refusal, Verdict, run};
use crate::campaign::Contents;
use crate::drafts::abandon_on_interrupt;
use crate::out_dir::{OutDir, kept_folder};
use crate::saved::refusal;
use crate::shards::{self, SavedShard, Terms};
use crate::terminal::Terminal;

/// It comes before `--out` is cleared.
pub(crate) fn check_out_is_no_shard(shards: &[PathBuf], out: &Path) -> Result<(), Refusal> {
    // An empty path is the current folder.
    let real = |folder: &Path| folder.join(".").canonicalize().ok();
    let is_out =
        |shard: &PathBuf| real(shards::folder_of(shard)).is_some_and(|it| Some(it) == real(out));
    if shards.iter().any(is_out) {
        return Err(refusal(out, "--out is one of the shards, whose report would be lost"));
    }
    Ok(())
}

pub(crate) fn merge(
    catalog: &Catalog,
    folders: &[PathBuf],
    out_dir: &OutDir,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let shards = shards::open_all(folders)?;
    abandon_on_interrupt(terminal)?;
    let effort = format!("Merged {}.", counted(shards.len(), "shard"));
    match shards[0].stamp.terms.command() {
        "hunt" => merge_hunts(catalog, &shards, &effort, out_dir, terminal),
        _ => merge_runs(&shards, &effort, out_dir, terminal),
    }
}

fn merge_hunts(
    catalog: &Catalog,
    shards: &[SavedShard],
    effort: &str,
    out_dir: &OutDir,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (first, _): (HuntReport, Ledger) = shards[0].read(HuntReport::FORMAT)?;
    let hunt = Hunt::new(catalog, &first.quarry).map_err(|cause| shards[0].refusal(cause))?;
    // The shrunk scenarios are played again here.
    let ours = Terms::new("hunt", catalog, [&*first.quarry.game].into_iter());
    shards[0].stamp.terms.check_against(&ours).map_err(|cause| shards[0].refusal(cause))?;
    let is_counted = shards[0].stamp.terms.seeds().is_some();
    let mut outcome =
        Outcome { seed: first.seed, ledger: Ledger::default(), interrupted: false, is_counted };
    for shard in shards {
        let (report, ledger): (HuntReport, Ledger) = shard.read(HuntReport::FORMAT)?;
        check_totals(shard, &report, &ledger)?;
        if report.interrupted {
            let (part, runs) = (shard.stamp.part, counted(report.runs as usize, "run"));
            terminal.warn(&warning(&format!("shard {part} was interrupted after {runs}")));
        }
        outcome.interrupted |= report.interrupted;
        outcome.ledger.add(ledger);
    }
    hunt::publish(catalog, &hunt, outcome, None, effort, out_dir, terminal)
}

fn check_totals(shard: &SavedShard, report: &HuntReport, ledger: &Ledger) -> Result<(), Refusal> {
    if (ledger.runs, ledger.failed_runs()) != (report.runs, report.failed_runs) {
        return Err(shard.refusal("its `shard` does not add up to its totals"));
    }
    match shard.stamp.terms.seeds().filter(|_| !report.interrupted) {
        Some(in_all) => check_share(shard, report.runs, in_all),
        None => Ok(()),
    }
}

fn check_share(shard: &SavedShard, runs: u64, in_all: u64) -> Result<(), Refusal> {
    let share = shard.stamp.part.share_of(in_all);
    if runs != share {
        return Err(shard.refusal(format!("it has {}, not {share}", counted(runs as usize, "run"))));
    }
    Ok(())
}

fn merge_runs(
    shards: &[SavedShard],
    effort: &str,
    out_dir: &OutDir,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (mut parts, mut kept) = (Vec::new(), Vec::new());
    let (spool, mut whole) = (Spool::default(), Contents::default());
    for shard in shards {
        let (mut stubs, mut folders) = (Vec::new(), Vec::new());
        let contents: Contents = shard.read_runs(|run| {
            folders.extend(kept_files(shard, &run).transpose());
            stubs.push(spool.add(&run));
            Ok(())
        })?;
        if whole.scenarios.is_empty() {
            whole.scenarios = contents.scenarios;
        }
        whole.stories.merge(contents.stories);
        let in_all = whole.scenarios.iter().map(|it| it.runs).fold(0, u64::saturating_add);
        check_share(shard, stubs.len() as u64, in_all)?;
        kept.extend(folders.into_iter().collect::<Result<Vec<_>, _>>()?);
        parts.push(stubs.into_iter());
        check_sizes(shard, &contents.file_sizes)?;
    }
    for (folder, files) in &kept {
        let copy = |()| files.iter().try_for_each(|file| out_dir.copy_into(folder, file));
        out_dir.defer(out_dir.remove_evidence(folder).and_then(copy));
    }
    // Each shard has every Nth run, so they take turns.
    let stubs = (0..shards.len()).cycle().map_while(|shard| parts[shard].next()).collect();
    whole.stories.settle();
    run::publish(&Runs { spool, stubs }, &whole, None, effort, out_dir, terminal)
}

/// Finds a file that was lost or cut short on the way here.
fn check_sizes(shard: &SavedShard, sizes: &BTreeMap<String, u64>) -> Result<(), Refusal> {
    sizes.iter().try_for_each(|(name, &written)| {
        let path = shard.folder.join(name);
        match path.metadata().map(|it| it.len()) {
            Ok(size) if size == written => Ok(()),
            Ok(size) => Err(refusal(&path, format!("it has {size} bytes, but had {written}"))),
            Err(error) => Err(refusal(&path, format!("cannot read it: {error}"))),
        }
    })
}

/// A kept run's folder, and the files in it.
fn kept_files(
    shard: &SavedShard,
    run: &RunReport,
) -> Result<Option<(String, Vec<PathBuf>)>, Refusal> {
    let Some(copy) = run.files.get("scenario") else { return Ok(None) };
    let folder = kept_folder(copy)
        .ok_or_else(|| shard.refusal(format!("`{copy}` is not in a run's folder")))?;
    let path = shard.folder.join(folder);
    let files = fs::read_dir(&path).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut files: Vec<PathBuf> =
        files.map_err(|error| refusal(&path, format!("cannot read it: {error}")))?;
    files.retain(|file| file.symlink_metadata().is_ok_and(|it| it.is_file()));
    let named = run.files.values().chain(run.desyncs.iter().flat_map(|desync| &desync.dump));
    match named.map(|name| shard.folder.join(name)).find(|file| !files.contains(file)) {
        Some(file) => Err(refusal(&file, "the shard's report names it, but it is not there")),
        None => Ok(Some((folder.to_owned(), files))),
    }
}

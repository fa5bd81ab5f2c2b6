//! `lagstorm merge`.

use std::fs;
use std::path::{Path, PathBuf};

use lagstorm_chaos::hunt::{Hunt, HuntReport, Ledger};
use lagstorm_chaos::playback::SavedReport;
use lagstorm_chaos::{Catalog, Report, RunReport};
use lagstorm_report::{counted, warning};

use super::hunt::{self, Outcome};
use super::run::{self, Listed};
use super::{Refusal, Verdict};
use crate::out_dir::{OutDir, kept_folder};
use crate::saved::refusal;
use crate::shards::{self, SavedShard};
use crate::terminal::Terminal;

pub(crate) fn merge(
    catalog: &Catalog,
    folders: &[PathBuf],
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let shards = shards::open_all(folders)?;
    // An empty path is the current folder.
    let real = |folder: &Path| folder.join(".").canonicalize().ok();
    if shards.iter().any(|shard| real(&shard.folder) == real(out)) {
        return Err(refusal(out, "--out is one of the shards, whose report would be lost"));
    }
    let effort = format!("Merged {}.", counted(shards.len(), "shard"));
    match shards[0].stamp.terms.command() {
        "hunt" => merge_hunts(catalog, &shards, &effort, out, terminal),
        _ => merge_runs(&shards, &effort, out, terminal),
    }
}

fn merge_hunts(
    catalog: &Catalog,
    shards: &[SavedShard],
    effort: &str,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (first, _): (HuntReport, Ledger) = shards[0].read(HuntReport::FORMAT)?;
    let hunt = Hunt::new(catalog, &first.quarry).map_err(|cause| shards[0].refusal(cause))?;
    let mut outcome = Outcome { seed: first.seed, ledger: Ledger::default(), interrupted: false };
    for shard in shards {
        let (report, ledger): (HuntReport, Ledger) = shard.read(HuntReport::FORMAT)?;
        if report.interrupted {
            let (part, runs) = (shard.stamp.part, counted(report.runs as usize, "run"));
            terminal.warn(&warning(&format!("shard {part} was interrupted after {runs}")));
        }
        outcome.interrupted |= report.interrupted;
        outcome.ledger.add(ledger);
    }
    hunt::publish(catalog, &hunt, outcome, None, effort, &OutDir::open(out)?, terminal)
}

fn merge_runs(
    shards: &[SavedShard],
    effort: &str,
    out: &Path,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (mut parts, mut listed) = (Vec::new(), Vec::new());
    for shard in shards {
        let (report, content): (Report, Vec<Listed>) = shard.read(SavedReport::FORMAT)?;
        if listed.is_empty() {
            listed = content;
        }
        let in_all = listed.iter().map(|it| it.runs).fold(0, u64::saturating_add);
        let (has, should_have) = (report.runs.len(), shard.stamp.part.share_of(in_all));
        if has as u64 != should_have {
            return Err(shard.refusal(format!("it has {}, not {should_have}", counted(has, "run"))));
        }
        let files: Result<Vec<_>, _> =
            report.runs.iter().map(|run| kept_files(shard, run)).collect();
        parts.push((report.runs.into_iter(), files?));
    }
    let out_dir = OutDir::open(out)?;
    for (folder, files) in parts.iter().flat_map(|(_, kept)| kept).flatten() {
        out_dir.remove_evidence(folder)?;
        files.iter().try_for_each(|file| out_dir.copy_into(folder, file))?;
    }
    // Each shard has every Nth run, so they take turns.
    let runs = (0..shards.len()).cycle().map_while(|shard| parts[shard].0.next()).collect();
    run::publish(&Report::new(runs), &listed, None, effort, &out_dir, terminal)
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

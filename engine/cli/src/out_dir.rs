//! The `--out` folder. A file appears there whole or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use lagstorm_scenario::Scenario;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::drafts::Draft;
use crate::terminal::write_json;

pub(crate) const REPORT: &str = "report.json";
pub(crate) const PAGE: &str = "index.html";
pub(crate) const SUMMARY: &str = "summary.md";
pub(crate) const JUNIT: &str = "junit.xml";
pub(crate) const RUNS_SHEET: &str = "runs.csv";
pub(crate) const SWEEP_SHEET: &str = "sweep.csv";
pub(crate) const TELEMETRY: &str = "telemetry.csv";
pub(crate) const CAPTURE: &str = "traffic.pcapng";
const RUNS_FOLDER: &str = "runs";
const SEED_MARK: &str = "-seed-";
pub(crate) const SCENARIO_COPY: &str = "scenario.yaml";
pub(crate) const DUMP_PREFIX: &str = "desync-";
pub(crate) const REPLAY_PREFIX: &str = "replay-";
pub(crate) const REPLAY_SUFFIX: &str = ".jsonl";

const MAX_SLUG_BYTES: usize = 100;

pub(crate) fn run_folder(slug: &str, seed: u64) -> String {
    format!("{RUNS_FOLDER}/{slug}{SEED_MARK}{seed}")
}

/// Whether an earlier command kept this file, in any `--out`.
pub(crate) fn is_scenario_copy(path: &Path) -> bool {
    let names: Vec<_> = path.iter().rev().take(3).map(|name| name.to_string_lossy()).collect();
    matches!(&names[..], [file, run, runs]
        if file == SCENARIO_COPY && run.contains(SEED_MARK) && runs == RUNS_FOLDER)
}

/// The folder of a scenario's copy that a report names, if that is where one would be kept.
pub(crate) fn kept_folder(copy: &str) -> Option<&str> {
    let is_plain = Path::new(copy).components().all(|part| matches!(part, Component::Normal(_)));
    let is_kept =
        is_plain && is_scenario_copy(copy.as_ref()) && Path::new(copy).iter().count() == 3;
    copy.rsplit_once('/').filter(|_| is_kept).map(|(folder, _)| folder)
}

pub(crate) struct OutDir<'a> {
    root: &'a Path,
    first_error: OnceLock<String>,
}

pub(crate) fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write to {}: {error}", path.display()))
}

impl<'a> OutDir<'a> {
    /// Makes the folder and tries it, so that no work is done that could not be saved.
    pub(crate) fn open(root: &'a Path) -> io::Result<Self> {
        if root.is_file() {
            return Err(cannot_write(root, &io::ErrorKind::NotADirectory.into()));
        }
        (fs::create_dir_all(root).and_then(|()| tempfile::tempfile_in(root)))
            .map_err(|error| cannot_write(root, &error))?;
        Ok(Self { root, first_error: OnceLock::new() })
    }

    pub(crate) fn root(&self) -> &Path {
        self.root
    }

    /// Sets a failure to write aside, so that what the command finds can still be printed.
    pub(crate) fn defer<T>(&self, written: io::Result<T>) -> Option<T> {
        written.inspect_err(|error| _ = self.first_error.set(error.to_string())).ok()
    }

    /// The first failure that was set aside.
    pub(crate) fn deferred_error(&self) -> Option<&str> {
        self.first_error.get().map(String::as_str)
    }

    /// Beside a newer copy of the scenario, an older run's dumps, replays and capture would be
    /// false evidence.
    pub(crate) fn remove_evidence(&self, folder: &str) -> io::Result<()> {
        for entry in fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten() {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            let is_named = |prefix, suffix| name.starts_with(prefix) && name.ends_with(suffix);
            if is_named(DUMP_PREFIX, ".json")
                || is_named(REPLAY_PREFIX, REPLAY_SUFFIX)
                || name == CAPTURE
            {
                fs::remove_file(&path).map_err(|error| cannot_write(&path, &error))?;
            }
        }
        Ok(())
    }

    /// Each file in `folder` by its relative path, with its length.
    pub(crate) fn file_sizes(&self, folder: &str) -> impl Iterator<Item = (String, u64)> {
        fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten().filter_map(
            move |entry| {
                let size = entry.metadata().ok().filter(|it| it.is_file())?.len();
                Some((format!("{folder}/{}", entry.file_name().to_str()?), size))
            },
        )
    }

    pub(crate) fn write_bytes(&self, relative: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        self.write(relative, |file| file.write_all(bytes))
    }

    /// `source` says `scenario`, whose attachments go beside it.
    pub(crate) fn write_scenario(
        &self,
        relative: &str,
        source: &[u8],
        scenario: &Scenario,
    ) -> io::Result<PathBuf> {
        for attachment in scenario.attachments() {
            let beside = Path::new(relative).with_file_name(attachment.name());
            self.write_bytes(&beside.to_string_lossy(), attachment.bytes())?;
        }
        self.write_bytes(relative, source)
    }

    pub(crate) fn copy_into(&self, folder: &str, file: &Path) -> io::Result<()> {
        let relative = format!("{folder}/{}", file.file_name().unwrap_or_default().display());
        self.write(&relative, |copy| io::copy(&mut File::open(file)?, copy).map(drop)).map(drop)
    }

    pub(crate) fn write_json(
        &self,
        relative: &str,
        document: &impl Serialize,
    ) -> io::Result<PathBuf> {
        self.write(relative, |file| write_json(file, document))
    }

    fn write(
        &self,
        relative: &str,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<PathBuf> {
        let mut draft = self.draft(relative)?;
        draft.append(fill)?;
        draft.finish()
    }

    /// An empty file that takes its name only when it is finished.
    pub(crate) fn draft(&self, relative: &str) -> io::Result<Draft> {
        Draft::new(self.root.join(relative))
    }
}

/// Turns users' names into parts of file names that are safe, and distinct even where case is not.
#[derive(Default)]
pub(crate) struct Slugs(BTreeSet<String>);

impl Slugs {
    pub(crate) fn claim(&mut self, name: &str) -> String {
        let is_unsafe = |c: char| !c.is_alphanumeric() && c != '-';
        let name = name.to_lowercase();
        let words: Vec<&str> = name.split(is_unsafe).filter(|word| !word.is_empty()).collect();
        let mut slug = words.join("_").trim_start_matches('-').to_owned();
        if slug.is_empty() {
            slug.push('_');
        }
        // Long names, such as a matrix's, may differ only in what is cut off.
        if slug.len() > MAX_SLUG_BYTES {
            let mark = format!("_{:08x}", xxh3_64(slug.as_bytes()) as u32);
            slug.truncate(slug.floor_char_boundary(MAX_SLUG_BYTES - mark.len()));
            slug += &mark;
        }
        let mut candidates =
            std::iter::once(slug.clone()).chain((2..).map(|n| format!("{slug}.{n}")));
        candidates
            .find(|candidate| self.0.insert(candidate.clone()))
            .expect("the candidates never end")
    }
}

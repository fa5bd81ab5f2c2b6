//! `snapshot: true`: each run's outcome against the one that is stored, in insta's file format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use lagstorm_chaos::{Run, Violation};
use lagstorm_report::pinned_outcome;
use lagstorm_scenario::{Error, Location, Scenario};
use similar::TextDiff;

use crate::out_dir::{OutDir, Slugs, cannot_write};
use crate::shell;
use crate::sources::Source;

const DEFAULT_FOLDER: &str = "snapshots";
const PREFIX: &str = "scenario-";
const SUFFIX: &str = ".snap";
pub(crate) const PENDING_SUFFIX: &str = ".snap.new";

/// The version of the text that a snapshot holds.
const FORMAT: u32 = 1;
const MAX_SEEDS: u64 = 1000;

/// One scenario's snapshots.
struct Pin {
    folder: PathBuf,
    stem: String,
    source: String,
    location: Location,
    /// The file's own seeds. Others, given on the command line, have no snapshot.
    first_seed: u64,
    seeds: u64,
}

pub(crate) struct Pins {
    /// By the scenario's position.
    pins: BTreeMap<usize, Pin>,
    given_folder: Option<PathBuf>,
}

impl Pins {
    pub(crate) fn new(
        folder: Option<&Path>,
        sources: &[Source],
        scenarios: &[Scenario],
    ) -> Result<Self, Error> {
        let mut pins = BTreeMap::<usize, Pin>::new();
        let listed = sources.iter().zip(scenarios).enumerate();
        for (index, (source, scenario)) in listed.filter(|(_, (_, it))| it.snapshot) {
            let stem = stem_of(scenario);
            if let Some(other) = pins.values().find(|pin| pin.stem == stem) {
                let cause = format!(
                    "its snapshots would have the file names of those of {}; give it another `name`",
                    other.source
                );
                return Err(Error::about(&source.path, cause));
            } else if scenario.seeds > MAX_SEEDS {
                return Err(Error::about(&source.path, "`snapshot` takes at most 1,000 seeds"));
            }
            let first = file_name(&stem, scenario.seed);
            let folder = folder.map_or_else(|| usual_folder(&source.path, &first), Path::to_owned);
            let source = source.path.to_string_lossy().into_owned();
            pins.insert(
                index,
                Pin {
                    folder,
                    stem,
                    source,
                    location: scenario.snapshot_location.clone(),
                    first_seed: scenario.seed,
                    seeds: scenario.seeds,
                },
            );
        }
        Ok(Self { pins, given_folder: folder.map(Path::to_owned) })
    }

    /// The `--snapshots` flag's.
    pub(crate) fn given_folder(&self) -> Option<&Path> {
        self.given_folder.as_deref()
    }

    /// Fails a run that is not as its snapshot says, and leaves the new one to be reviewed.
    pub(crate) fn compare(&self, scenario: usize, run: &mut Run) -> io::Result<()> {
        let seed = run.report.seed;
        let Some(pin) = self.pins.get(&scenario) else { return Ok(()) };
        if seed.wrapping_sub(pin.first_seed) >= pin.seeds {
            let message = "no snapshot was compared, as only the file's own seeds are pinned";
            run.report.warnings.push(pin.location.warning(message).to_string());
            return Ok(());
        }
        let pending = file_name(&pin.stem, seed) + ".new";
        let pending_path = pin.folder.join(&pending);
        let (stored, outcome) = (read(&stored_path(&pending_path))?, pinned_outcome(run));
        if stored.as_deref().map(body) == Some(outcome.trim()) {
            return match fs::remove_file(&pending_path) {
                Err(error) if pending_path.exists() => Err(cannot_write(&pending_path, &error)),
                _ => Ok(()),
            };
        }
        let source = serde_json::to_string(&pin.source)?;
        let text = format!("---\nsource: {source}\ninfo:\n  format: {FORMAT}\n---\n{outcome}");
        let what =
            if stored.is_some() { "differs from its snapshot" } else { "has no snapshot yet" };
        let flag = match pin.folder == Path::new(DEFAULT_FOLDER) {
            true => String::new(),
            false => format!(" --snapshots {}", shell::quoted(&pin.folder.to_string_lossy())),
        };
        let message =
            format!("it {what}; `review{flag}` accepts or rejects {}", pending_path.display());
        run.report.fail(Violation::new("snapshot", message));
        run.report.snapshot_diff = Some(diff(stored.as_deref(), &text));
        OutDir::open(&pin.folder)?.write_bytes(&pending, text.as_bytes()).map(drop)
    }
}

fn stem_of(scenario: &Scenario) -> String {
    format!("{PREFIX}{}", Slugs::default().claim(&scenario.name))
}

fn file_name(stem: &str, seed: u64) -> String {
    format!("{stem}-seed-{seed}{SUFFIX}")
}

/// The names of the snapshots that `scenario` is compared with.
pub(crate) fn file_names(scenario: &Scenario) -> impl Iterator<Item = String> {
    let (stem, seeds) = (stem_of(scenario), if scenario.snapshot { scenario.seeds } else { 0 });
    (0..seeds.min(MAX_SEEDS))
        .map(move |offset| file_name(&stem, scenario.seed.wrapping_add(offset)))
}

/// The scenario file that a snapshot's header names; `None` if it is no scenario's snapshot.
pub(crate) fn source_of(snapshot: &Path) -> Option<PathBuf> {
    let name = snapshot.file_name()?.to_str()?;
    let text =
        (name.starts_with(PREFIX) && name.ends_with(SUFFIX)).then(|| read(snapshot))?.ok()??;
    let quoted = text.lines().find_map(|line| line.strip_prefix("source: "))?;
    serde_json::from_str(quoted).ok()
}

/// `snapshots` here, unless `snapshot` is only in one above the scenario's `file`. So a suite passes
/// from any folder.
fn usual_folder(file: &Path, snapshot: &str) -> PathBuf {
    let file = file.canonicalize().unwrap_or_default();
    let places = ["".as_ref()].into_iter().chain(file.ancestors().skip(1));
    let mut folders = places.map(|place: &Path| place.join(DEFAULT_FOLDER));
    folders.find(|folder| folder.join(snapshot).is_file()).unwrap_or(DEFAULT_FOLDER.into())
}

/// `snapshots`, here or in the nearest folder above that has one.
pub(crate) fn nearest_folder() -> Option<PathBuf> {
    let depth = std::env::current_dir().ok()?.components().count();
    let mut folders = (0..depth).map(|up| Path::new(&"../".repeat(up)).join(DEFAULT_FOLDER));
    folders.find(|folder| folder.is_dir())
}

pub(crate) fn stored_path(pending: &Path) -> PathBuf {
    pending.with_extension("")
}

/// `None` if there is no such file.
pub(crate) fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => {
            Err(io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display())))
        }
    }
}

/// A snapshot without its header.
fn body(file: &str) -> &str {
    let file = file.trim_start_matches('\u{feff}');
    let body = file.strip_prefix("---").and_then(|rest| rest.split_once("\n---\n"));
    body.map_or(file, |(_, body)| body).trim()
}

pub(crate) fn diff(stored: Option<&str>, pending: &str) -> String {
    let [old, new] =
        [stored, Some(pending)].map(|it| it.map_or(String::new(), |it| format!("{}\n", body(it))));
    TextDiff::from_lines(&old, &new).unified_diff().context_radius(2).to_string()
}

//! Finds and reads scenario files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use lagstorm_scenario::{Error, GameInfo, Scenario};
use walkdir::{DirEntry, WalkDir};

use crate::out_dir::is_scenario_copy;

/// A scenario's file, as it was read.
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) bytes: Vec<u8>,
}

/// Reads every scenario in `paths`, or gives what is wrong with each one that cannot be read.
pub(crate) fn load(
    paths: &[PathBuf],
    games: &[GameInfo],
) -> Result<(Vec<Source>, Vec<Scenario>), Vec<Error>> {
    let (mut loaded, mut errors, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for found in paths.iter().flat_map(|path| files_in(path)) {
        let is_repeat = |path: &PathBuf| path.canonicalize().is_ok_and(|real| !seen.insert(real));
        if found.as_ref().is_ok_and(is_repeat) {
            continue;
        }
        match found.and_then(|path| read(path, games)) {
            Ok(scenario) => loaded.push(scenario),
            Err(error) => errors.push(error),
        }
    }
    if errors.is_empty() { Ok(loaded.into_iter().unzip()) } else { Err(errors) }
}

pub(crate) fn read(path: PathBuf, games: &[GameInfo]) -> Result<(Source, Scenario), Error> {
    let bytes = Scenario::read_source(&path)?;
    let scenario = Scenario::parse(&path, &bytes, games)?;
    Ok((Source { path, bytes }, scenario))
}

fn files_in(path: &Path) -> Vec<Result<PathBuf, Error>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_searched = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !(is_hidden || is_scenario_copy(entry.path()))
    };
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
    let found: Vec<_> = (walk.into_iter().filter_entry(is_searched))
        .filter_map(|entry| match entry {
            Ok(entry) => (entry.file_type().is_file() && is_yaml(entry.path()))
                .then(|| Ok(entry.into_path())),
            // A link back to a folder above holds nothing new.
            Err(error) => error.io_error().map(|cause| {
                Err(Error::about(
                    error.path().unwrap_or(path),
                    format_args!("cannot be read: {cause}"),
                ))
            }),
        })
        .collect();
    if found.is_empty() {
        vec![Err(Error::about(path, "holds no .yaml or .yml file"))]
    } else {
        found
    }
}

fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
}

//! Snapshots that no scenario is compared with any more.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lagstorm_scenario::{GameInfo, Template};

use crate::{pinned, sources};

/// Those of `files` whose scenario is gone, renamed or unpinned, or has other seeds.
pub(crate) fn among<'a>(
    files: &'a [PathBuf],
    allowed: &[PathBuf],
    games: &[GameInfo],
) -> Vec<&'a PathBuf> {
    let mut pinned_by = BTreeMap::new();
    let is_an_orphan = |snapshot: &&PathBuf| {
        let Some(source) = pinned::source_of(snapshot) else { return false };
        let place = place_of(&source, snapshot);
        let names = pinned_by
            .entry(place)
            .or_insert_with_key(|place| names_pinned_in(place, allowed, games));
        let name = snapshot.file_name().unwrap_or_default().to_string_lossy();
        names.as_ref().is_some_and(|names| !names.contains(&*name))
    };
    files.iter().filter(is_an_orphan).collect()
}

/// The scenario's file; or if that has gone, the top folder of its path, in case it was only moved.
/// The path is from where it was run, which is usually here or beside the folder of snapshots.
fn place_of(source: &Path, snapshot: &Path) -> PathBuf {
    let bases = [Path::new(""), snapshot.ancestors().nth(2).unwrap_or("".as_ref())];
    let top =
        source.ancestors().filter(|it| source.is_relative() && it.file_name().is_some()).last();
    let mut places =
        [source].into_iter().chain(top).flat_map(|path| bases.map(|base| base.join(path)));
    places.find(|place| place.exists()).unwrap_or_else(|| source.to_owned())
}

/// `None` if a file there cannot be read, and so may pin anything.
fn names_pinned_in(
    place: &Path,
    allowed: &[PathBuf],
    games: &[GameInfo],
) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for file in sources::files_in(place).into_iter().flatten().filter(|file| file.exists()) {
        let scenarios =
            Template::open_allowing(&file, allowed).and_then(|it| it.scenarios(games)).ok()?;
        names.extend(scenarios.iter().flat_map(pinned::file_names));
    }
    Some(names)
}

//! Finds and reads scenario files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use lagstorm_scenario::{Error, GameInfo, Readable, Scenario, Template, find_name};
use walkdir::{DirEntry, WalkDir};

use crate::args::authoring::SelectionArgs;
use crate::commands::Refusal;
use crate::out_dir::is_scenario_copy;

/// Where a scenario came from.
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    /// A file that says it, with only its attachments beside it.
    pub(crate) bytes: Vec<u8>,
    /// Whether a `matrix` gives its file more scenarios.
    pub(crate) has_others: bool,
    /// The folders that must be allowed, to read the file by itself.
    pub(crate) allow_read: Vec<String>,
}

/// Each scenario, and in the same order where it came from.
type Loaded = (Vec<Source>, Vec<Scenario>);

/// Reads every scenario in `paths`, or gives what is wrong with each file that cannot be read.
/// They may name files under `allowed`, and under any folder among `paths`.
pub(crate) fn load(
    paths: &[PathBuf],
    allowed: &[PathBuf],
    games: &[GameInfo],
) -> Result<Loaded, Vec<Error>> {
    Ok(load_with(paths, allowed, games, with_source)?.into_iter().unzip())
}

/// A file that has been opened, and the folders that it was allowed.
pub(crate) struct Opened<'a> {
    path: &'a Path,
    template: Template,
    folders: &'a [PathBuf],
}

fn with_source(
    Opened { path, template, folders }: &Opened,
    scenario: Scenario,
) -> (Source, Scenario) {
    let needed = if template.needs_allowing() { folders } else { &[][..] };
    let source = Source {
        path: path.to_path_buf(),
        bytes: template.portable_source(&scenario),
        has_others: template.has_several(),
        allow_read: needed.iter().map(|it| it.to_string_lossy().into_owned()).collect(),
    };
    (source, scenario)
}

/// As [`load`], but it gives what `keep` makes of each scenario, as a `matrix` can have too many to hold.
fn load_with<T>(
    paths: &[PathBuf],
    allowed: &[PathBuf],
    games: &[GameInfo],
    keep: impl Fn(&Opened, Scenario) -> T,
) -> Result<Vec<T>, Vec<Error>> {
    let folders = Vec::from_iter(paths.iter().filter(|it| it.is_dir()).chain(allowed).cloned());
    let readable = Readable::new(folders.iter().map(PathBuf::as_path));
    // A link in a searched folder could lead to any file, which a refusal would then quote.
    let confined = |path: PathBuf| match paths.contains(&path) {
        true => Ok(path),
        false => readable.resolve(&path).map_err(|cause| Error::about(&path, cause)).map(|_| path),
    };
    let (mut loaded, mut errors, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for found in paths.iter().flat_map(|path| files_in(path)) {
        let is_repeat = |path: &PathBuf| path.canonicalize().is_ok_and(|real| !seen.insert(real));
        if found.as_ref().is_ok_and(is_repeat) {
            continue;
        }
        let read = |path: PathBuf| {
            let template = Template::open_allowing(&path, &folders)?;
            let opened = Opened { path: &path, template, folders: &folders };
            opened.template.map_scenarios(games, |scenario| keep(&opened, scenario))
        };
        match found.and_then(confined).and_then(read) {
            Ok(scenarios) => loaded.extend(scenarios),
            Err(error) => errors.push(error),
        }
    }
    if errors.is_empty() { Ok(loaded) } else { Err(errors) }
}

impl SelectionArgs {
    /// Those in `paths` that are selected. To select none is refused, as it would pass unnoticed.
    pub(crate) fn load(&self, paths: &[PathBuf], games: &[GameInfo]) -> Result<Loaded, Refusal> {
        Ok(self.load_with(paths, games, with_source)?.into_iter().unzip())
    }

    /// What `keep` makes of each of those.
    pub(crate) fn load_with<T>(
        &self,
        paths: &[PathBuf],
        games: &[GameInfo],
        keep: impl Fn(&Opened, Scenario) -> T,
    ) -> Result<Vec<T>, Refusal> {
        let entry =
            |opened: &Opened, it: Scenario| (it.name.clone(), it.tags.clone(), keep(opened, it));
        let all = load_with(paths, &self.reading.allow_read, games, entry)?;
        let known: BTreeSet<&str> =
            all.iter().flat_map(|(_, tags, _)| tags).map(|it| &**it).collect();
        let tag = |typed: &String| {
            let index = find_name("tag", typed, known.iter().copied())?;
            Ok(known.iter().nth(index).map(|&tag| tag.to_owned()).unwrap_or_default())
        };
        let tags = |typed: &[String]| {
            typed.iter().map(tag).collect::<Result<Vec<String>, _>>().map_err(Refusal::Other)
        };
        let (wanted, skipped) = (tags(&self.tag)?, tags(&self.skip_tag)?);
        let names = || all.iter().map(|(name, ..)| name.as_str());
        let name = match &self.name {
            Some(typed) if names().all(|name| name != typed) => {
                Some(all[find_name("scenario", typed, names()).map_err(Refusal::Other)?].0.clone())
            }
            typed => typed.clone(),
        };
        let is_selected = |(own_name, own_tags, _): &(String, Vec<String>, T)| {
            let has_any = |tags: &[String]| tags.iter().any(|tag| own_tags.contains(tag));
            (wanted.is_empty() || has_any(&wanted))
                && !has_any(&skipped)
                && name.as_ref().is_none_or(|name| name == own_name)
        };
        match Vec::from_iter(all.into_iter().filter(is_selected).map(|(.., kept)| kept)) {
            selected if selected.is_empty() => {
                Err(Refusal::Other("--tag, --skip-tag and --name leave no scenario".to_owned()))
            }
            selected => Ok(selected),
        }
    }
}

pub(crate) fn files_in(path: &Path) -> Vec<Result<PathBuf, Error>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        // A file such as `_base.yaml` is there to be extended.
        let is_a_base = name.starts_with(b"_") && entry.file_type().is_file();
        entry.depth() == 0
            || !(name.starts_with(b".") || is_a_base || is_scenario_copy(entry.path()))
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

pub(crate) fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("yaml") || end.eq_ignore_ascii_case("yml"))
}

//! Makes the copy of the workspace that has the bugs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Canary, Result, workspace};

/// The environment variable that gives the position of the canary to switch on.
pub const SWITCH: &str = "LAGSTORM_CANARY";

/// Folders that no build needs.
const LEFT_OUT: [&str; 5] = [".git", "target", "reports", "node_modules", "corpus"];

/// Each file that the canaries change, by its path from the workspace, with its new text.
///
/// # Errors
/// If a canary no longer fits its file, or two overlap.
pub fn edited_files(canaries: &[Canary]) -> Result<BTreeMap<PathBuf, String>> {
    let mut files: BTreeMap<PathBuf, String> = BTreeMap::new();
    let mut edit = |path: PathBuf, change: &dyn Fn(&str) -> Result<String>| -> Result<()> {
        let read = || {
            fs::read_to_string(workspace().join(&path))
                .map_err(|error| format!("{}: {error}", path.display()))
        };
        let text = files.remove(&path).map_or_else(read, Ok)?;
        files.insert(path, change(&text)?);
        Ok(())
    };
    let switch = format!(
        "\nfn planted_canary() -> Option<usize> {{\n    \
         static PLANTED: std::sync::LazyLock<Option<usize>> =\n        \
         std::sync::LazyLock::new(|| std::env::var(\"{SWITCH}\").ok()?.parse().ok());\n    \
         *PLANTED\n}}\n"
    );
    let edits = (canaries.iter().enumerate())
        .flat_map(|(position, canary)| canary.edits().map(move |it| (position, &canary.name, it)));
    for (position, name, [file, find, with]) in edits {
        let planted =
            with.replace("BUG", &format!("(crate::planted_canary() == Some({position}))"));
        edit(Path::new("engine").join(file), &|text| match text.matches(find.as_str()).count() {
            1 if with.contains("BUG") => Ok(text.replacen(find, &planted, 1)),
            1 => Err(format!("the canary `{name}` has no `BUG` to switch it on").into()),
            count => {
                Err(format!("{file} has the text of the canary `{name}` {count} times, not once")
                    .into())
            }
        })?;
        let package = file.split('/').next().unwrap_or(file);
        edit(Path::new("engine").join(package).join("src/lib.rs"), &|text| {
            Ok(text.strip_suffix(&switch).unwrap_or(text).to_owned() + &switch)
        })?;
    }
    Ok(files)
}

/// Brings the copy at `copy` up to date. Files that are right already are left, so that cargo
/// rebuilds no more than it must.
///
/// # Errors
/// As for [`edited_files`], or if a file cannot be copied.
pub fn make_copy(canaries: &[Canary], copy: &Path) -> Result<()> {
    let mut edited = edited_files(canaries)?;
    let is_needed = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !LEFT_OUT.iter().any(|name| entry.file_name() == *name)
                && !entry.path().starts_with(copy)
    };
    for entry in
        walkdir::WalkDir::new(copy).into_iter().flatten().filter(|it| it.file_type().is_file())
    {
        if !workspace().join(entry.path().strip_prefix(copy)?).is_file() {
            fs::remove_file(entry.path())?;
        }
    }
    for entry in walkdir::WalkDir::new(workspace()).into_iter().filter_entry(is_needed) {
        let entry = entry?;
        let path = entry.path().strip_prefix(workspace())?;
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy.join(path))?;
        } else if entry.file_type().is_file() {
            let bytes = edited
                .remove(path)
                .map_or_else(|| fs::read(entry.path()), |text| Ok(text.into()))?;
            if fs::read(copy.join(path)).ok().as_ref() != Some(&bytes) {
                fs::write(copy.join(path), bytes)?;
            }
        }
    }
    Ok(())
}

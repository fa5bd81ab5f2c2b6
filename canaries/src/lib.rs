//! Canaries: plausible bugs in the engines, each of which a hunt must catch by the check that is
//! meant for it.
//!
//! A canary is an edit, listed in `canaries/bugs`. All are made at once in a copy of the workspace,
//! each behind a switch, so one build serves them all and the published code has none.

#![forbid(unsafe_code)]

mod plant;

use std::error::Error;
use std::fs;
use std::path::Path;

pub use plant::{SWITCH, edited_files, make_copy};
use serde::Deserialize;

/// Any failure, with words for a person.
pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// One planted bug.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Canary {
    /// What selects it on the command line.
    pub name: String,
    /// What it gets wrong, in a few words.
    pub bug: String,
    /// The mode that is hunted.
    pub mode: String,
    /// The kind that a run's first violation must have.
    pub caught_by: String,
    /// From `engine/`.
    pub file: String,
    /// Text that the file has just once.
    pub find: String,
    /// What takes its place. `BUG` in it is true while this canary is switched on.
    pub with: String,
    /// Further edits, where the engine has a second defence that would hide the bug.
    #[serde(default)]
    pub also: Vec<Edit>,
}

/// One more replacement that a [`Canary`] makes. The fields mean what the canary's own do.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    file: String,
    find: String,
    with: String,
}

impl Canary {
    /// The file, the text to find and the text to put there, of each edit.
    fn edits(&self) -> impl Iterator<Item = [&String; 3]> {
        let further = self.also.iter().map(|it| [&it.file, &it.find, &it.with]);
        std::iter::once([&self.file, &self.find, &self.with]).chain(further)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    canary: Vec<Canary>,
}

/// The root of the workspace that this was built in.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is in a workspace")
}

/// Every canary, by file and then in each file's order.
///
/// # Errors
/// If a list cannot be read.
pub fn canaries() -> Result<Vec<Canary>> {
    let mut canaries = Vec::new();
    for entry in
        walkdir::WalkDir::new(workspace().join("canaries/bugs")).min_depth(1).sort_by_file_name()
    {
        let path = entry?.into_path();
        let list: List = toml::from_str(&fs::read_to_string(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        canaries.extend(list.canary);
    }
    Ok(canaries)
}

//! The folders from which a scenario may name files. Reports are often published, so a scenario
//! must not be able to draw on whatever its reader can open.

use std::path::{Path, PathBuf};

/// Some folders and the working directory, with links resolved.
#[derive(Clone, Debug, Default)]
pub struct Readable(Vec<PathBuf>);

impl Readable {
    /// A folder that does not exist allows nothing.
    pub fn new<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Self {
        let all = folders.into_iter().chain([Path::new(".")]);
        Self(all.filter_map(|folder| folder.canonicalize().ok()).collect())
    }

    /// The path with its links resolved, if that lies in one of the folders.
    ///
    /// # Errors
    /// A message that names the path, and tells nothing of what is there.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, String> {
        // A missing file is judged by its folder, so that a refusal does not tell what exists.
        let real = path.canonicalize();
        let nearest =
            || Path::new(".").join(path).ancestors().find_map(|it| it.canonicalize().ok());
        let place = real.as_ref().ok().cloned().or_else(nearest).unwrap_or_default();
        if !self.0.iter().any(|folder| place.starts_with(folder)) {
            return Err(format!(
                "{} leads outside the working directory and the scenario's folder; move the file, or \
                 add `--allow-read DIR`",
                path.display()
            ));
        }
        real.map_err(|error| format!("{} cannot be read: {error}", path.display()))
    }
}

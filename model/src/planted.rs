//! The bugs of `model/bugs.toml`. They are planted as canaries are, in a copy of the workspace.

use std::path::{Path, PathBuf};
use std::process::Command;

use lagstorm_canaries::{Canary, Result, SWITCH, make_copy, workspace};
use serde::Deserialize;

/// The line that `model-check` begins a counterexample with is this, the property, and its length.
pub const FAILURE: &str = "FAILED";

/// Each bug's `mode` is the model that must catch it, and `caught_by` is the property.
///
/// # Errors
/// If the list cannot be read.
pub fn planted_bugs() -> Result<Vec<Canary>> {
    #[derive(Deserialize)]
    struct List {
        bug: Vec<Canary>,
    }
    Ok(toml::from_str::<List>(include_str!("../bugs.toml"))?.bug)
}

/// `model-check`, built with every bug in it.
pub struct PlantedChecker(PathBuf);

impl PlantedChecker {
    /// # Errors
    /// If a bug no longer fits its file, or the copy does not build.
    pub fn build(bugs: &[Canary]) -> Result<Self> {
        let folder = workspace().join("target/model-bugs");
        let (copy, target) = (folder.join("source"), folder.join("target"));
        make_copy(bugs, &copy)?;
        let status = Command::new(env!("CARGO"))
            .args(["build", "--locked", "--quiet", "--profile", "model-check"])
            .args(["--package", env!("CARGO_PKG_NAME"), "--target-dir"])
            .arg(&target)
            .env("RUSTFLAGS", "--cap-lints allow")
            .current_dir(copy)
            .status()?;
        let program =
            Path::new("model-check/model-check").with_extension(std::env::consts::EXE_EXTENSION);
        status
            .success()
            .then(|| Self(target.join(program)))
            .ok_or_else(|| "the copy with the bugs does not build".into())
    }

    /// Runs a model with one bug switched on. Gives the property that failed, and in how many steps.
    ///
    /// # Errors
    /// If the program cannot be run.
    pub fn catch(&self, position: usize, model: &str) -> Result<Option<(String, usize)>> {
        let output = Command::new(&self.0).arg(model).env(SWITCH, position.to_string()).output()?;
        Ok(String::from_utf8(output.stdout)?.lines().find_map(|line| {
            let mut words = line.strip_prefix(FAILURE)?.split_whitespace();
            Some((words.next()?.to_owned(), words.find_map(|word| word.parse().ok())?))
        }))
    }
}

/// The position of the bug that is switched on.
#[allow(dead_code, reason = "only planted bugs call it")]
pub(crate) fn planted_canary() -> Option<usize> {
    static PLANTED: std::sync::LazyLock<Option<usize>> =
        std::sync::LazyLock::new(|| std::env::var(SWITCH).ok()?.parse().ok());
    *PLANTED
}

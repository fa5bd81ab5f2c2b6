//! `lagstorm schema` and `lagstorm completions`: what editors and shells need to help.

use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::Shell;
use lagstorm_chaos::Catalog;

use super::{Refusal, Verdict};
use crate::args::Args;
use crate::terminal::Terminal;

/// It is JSON, with or without `--json`.
pub(crate) fn schema(catalog: &Catalog) -> Result<Verdict, Refusal> {
    Terminal { is_json: false }.say(&lagstorm_scenario::schema(catalog.games()))?;
    Ok(Verdict::Passed)
}

pub(crate) fn completions(shell: Shell, terminal: Terminal) -> Result<Verdict, Refusal> {
    // A game's own binary has a name of its own.
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = program.file_stem().map_or("lagstorm".into(), |stem| stem.to_string_lossy());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), name, &mut script);
    let script = String::from_utf8_lossy(&script);
    match terminal.is_json {
        true => terminal.document(&super::Labelled::new(
            "completions",
            serde_json::json!({"script": script}),
        ))?,
        false => terminal.say(&script)?,
    }
    Ok(Verdict::Passed)
}

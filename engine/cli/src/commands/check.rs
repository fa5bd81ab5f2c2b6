//! `lagstorm check`.

use std::path::PathBuf;

use lagstorm_chaos::Catalog;
use lagstorm_report::counted;
use lagstorm_scenario::Scenario;
use serde::Serialize;

use super::{FORMAT, Refusal, Verdict};
use crate::args::authoring::SelectionArgs;
use crate::terminal::Terminal;

#[derive(Serialize)]
struct Document {
    format: u32,
    scenarios: Vec<Scenario>,
}

pub(crate) fn check(
    catalog: &Catalog,
    paths: &[PathBuf],
    selection: &SelectionArgs,
    terminal: Terminal,
) -> Result<Verdict, Refusal> {
    let (_, scenarios) = selection.load(paths, catalog.games())?;
    if !terminal.is_json {
        terminal.say(&format!("{} valid.\n", counted(scenarios.len(), "scenario")))?;
    }
    terminal.document(&Document { format: FORMAT, scenarios })?;
    Ok(Verdict::Passed)
}

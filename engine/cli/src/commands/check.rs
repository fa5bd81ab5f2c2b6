//! `lagstorm check`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use lagstorm_chaos::Catalog;
use lagstorm_report::{counted, warning};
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
    // The combinations of a `matrix` have most of their warnings in common.
    let (warnings, mut seen) =
        (scenarios.iter().flat_map(|it| it.warnings.to_texts()), BTreeSet::new());
    terminal.say(&String::from_iter(
        warnings.filter(|it| seen.insert(it.clone())).map(|it| warning(&it)),
    ))?;
    if !terminal.is_json {
        terminal.say(&format!("{} valid.\n", counted(scenarios.len(), "scenario")))?;
    }
    terminal.document(&Document { format: FORMAT, scenarios })?;
    Ok(Verdict::Passed)
}

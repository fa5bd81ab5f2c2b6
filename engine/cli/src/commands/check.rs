//! `lagstorm check`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use lagstorm_chaos::Catalog;
use lagstorm_report::{counted, warning};
use lagstorm_scenario::Scenario;
use serde::Serialize;

use super::{FORMAT, Refusal, Verdict};
use crate::args::authoring::SelectionArgs;
use crate::sources::Opened;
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
    let keep = |_: &Opened, it: Scenario| (it.warnings.to_texts(), terminal.is_json.then_some(it));
    let (warnings, scenarios): (Vec<_>, Vec<_>) =
        selection.load_with(paths, catalog.games(), keep)?.into_iter().unzip();
    // The combinations of a `matrix` have most of their warnings in common.
    let (warnings, mut seen) = (warnings.into_iter().flatten(), BTreeSet::new());
    terminal.say(&String::from_iter(
        warnings.filter(|it| seen.insert(it.clone())).map(|it| warning(&it)),
    ))?;
    if !terminal.is_json {
        terminal.say(&format!("{} valid.\n", counted(scenarios.len(), "scenario")))?;
    }
    terminal.document(&Document {
        format: FORMAT,
        scenarios: scenarios.into_iter().flatten().collect(),
    })?;
    Ok(Verdict::Passed)
}

//! The warnings of a whole command, each once, as every view lists them.

use std::collections::BTreeMap;

use lagstorm_chaos::sweep::SweepReport;

use crate::{Digest, counted, warning};

const MAX_LISTED: usize = 200;

pub(crate) fn of_runs(digest: &Digest) -> Vec<String> {
    let mut listed = Listed::default();
    for group in &digest.groups {
        listed.add(group.runs.iter().map(|run| &run.warnings[..]), "run");
    }
    listed.finish()
}

pub(crate) fn of_sweep(report: &SweepReport) -> Vec<String> {
    let mut listed = Listed::default();
    listed.add(report.cells.iter().map(|cell| &cell.warnings[..]), "condition");
    listed.finish()
}

/// For the terminal; `None` if there are none.
pub(crate) fn paragraph(warnings: &[String]) -> Option<String> {
    (!warnings.is_empty()).then(|| String::from_iter(warnings.iter().map(|it| warning(it))) + "\n")
}

/// Each text, with its place in the order that they came in.
#[derive(Default)]
struct Listed(BTreeMap<String, usize>);

impl Listed {
    /// Takes the warnings of each of one scenario's runs, or whatever `noun` says that they are.
    fn add<'a>(&mut self, each: impl ExactSizeIterator<Item = &'a [String]> + Clone, noun: &str) {
        let mut counts = BTreeMap::<&str, usize>::new();
        each.clone().flatten().for_each(|text| *counts.entry(text).or_default() += 1);
        let all = each.len();
        for text in each.flatten() {
            let text = match counts.remove(&**text) {
                Some(count) if count == all => text.clone(),
                Some(count) => format!("{text} (in {count} of {})", counted(all, noun)),
                None => continue,
            };
            let place = self.0.len();
            self.0.entry(text).or_insert(place);
        }
    }

    fn finish(self) -> Vec<String> {
        let mut placed = Vec::from_iter(self.0);
        placed.sort_by_key(|(_, place)| *place);
        let more = placed.len().checked_sub(MAX_LISTED).filter(|&more| more > 0);
        let more = more.map(|more| format!("and {} in report.json", counted(more, "more warning")));
        placed.into_iter().take(MAX_LISTED).map(|(text, _)| text).chain(more).collect()
    }
}

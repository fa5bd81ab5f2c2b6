//! The warnings of a whole command, each once, as every view lists them.

use std::collections::BTreeMap;

use lagstorm_chaos::sweep::SweepReport;

use crate::{Digest, counted, warning};

const MAX_LISTED: usize = 200;

pub(crate) fn of_runs(digest: &Digest) -> Vec<String> {
    let mut listed = Listed::default();
    for group in &digest.groups {
        listed.add(&group.overview.warnings, "run");
    }
    listed.finish()
}

pub(crate) fn of_sweep(report: &SweepReport) -> Vec<String> {
    let (mut listed, mut tally) = (Listed::default(), Tally::default());
    report.cells.iter().for_each(|cell| tally.add(&cell.warnings));
    listed.add(&tally, "condition");
    listed.finish()
}

/// For the terminal; `None` if there are none.
pub(crate) fn paragraph(warnings: &[String]) -> Option<String> {
    (!warnings.is_empty()).then(|| String::from_iter(warnings.iter().map(|it| warning(it))) + "\n")
}

/// The warnings of one scenario's runs.
#[derive(Default)]
pub(crate) struct Tally {
    runs: usize,
    /// For each text: its place in the order that they came in, and how many runs have it.
    texts: BTreeMap<String, (usize, usize)>,
}

impl Tally {
    pub(crate) fn add(&mut self, of_a_run: &[String]) {
        self.runs += 1;
        for text in of_a_run {
            let place = self.texts.len();
            self.texts.entry(text.clone()).or_insert((place, 0)).1 += 1;
        }
    }
}

/// Each text, with its place in the order that they came in.
#[derive(Default)]
struct Listed(BTreeMap<String, usize>);

impl Listed {
    /// `noun` is what the tally's runs are called.
    fn add(&mut self, tally: &Tally, noun: &str) {
        let mut in_order = Vec::from_iter(&tally.texts);
        in_order.sort_by_key(|(_, (place, _))| *place);
        for (text, &(_, count)) in in_order {
            let text = match count == tally.runs {
                true => text.clone(),
                false => format!("{text} (in {count} of {})", counted(tally.runs, noun)),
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

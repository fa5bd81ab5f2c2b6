//! Views of what the traffic analyzer found.

mod regions;
mod sheets;
mod summary;

use std::fmt::Write;

use anstyle::Style;
use lagstorm_analyzer::{Finding, Named, Progress, Spike};
pub use regions::regions_summary;
pub use sheets::{ANALYSIS_SHEETS, REGION_SHEETS, Sheet};
pub use summary::analysis_summary;

use crate::printable;
use crate::style::{BAD, CAUTION, FAINT, STRONG};
use crate::table::{self, Cell};

/// What stands for a figure that cannot be known.
const UNKNOWN: &str = "-";

fn words(name: impl Named) -> String {
    name.name().replace("build_up", "build-up").replace('_', " ")
}

fn tenths(number: Option<f64>) -> String {
    number.map_or(UNKNOWN.to_owned(), |number| format!("{number:.1}"))
}

fn heading(out: &mut String, text: &str) {
    let _ = writeln!(out, "\n{STRONG}{text}{STRONG:#}");
}

/// The first `texts` columns are set to the left, and the rest to the right.
fn add_table(
    out: &mut String,
    headings: &[&str],
    texts: usize,
    rows: impl Iterator<Item = Vec<String>>,
) {
    let styled =
        |style: Style, row: Vec<String>| Vec::from_iter(row.into_iter().map(|text| (style, text)));
    let mut all: Vec<Vec<Cell>> =
        vec![styled(FAINT, headings.iter().map(|&it| it.to_owned()).collect())];
    all.extend(rows.map(|row| styled(Style::new(), row)));
    out.extend(
        table::render(&all, texts..headings.len()).lines().map(|line| format!("  {line}\n")),
    );
}

fn add_rest(out: &mut String, count: usize, shown: usize) {
    if count > shown {
        let _ = writeln!(out, "  {FAINT}and {} more{FAINT:#}", count - shown);
    }
}

fn spike_lines(stream: &str, spike: &Spike) -> String {
    let Spike { at_s, extra_ms, duration_ms, evidence, .. } = spike;
    format!(
        "  {at_s:.2} s, {stream}: {CAUTION}{}{CAUTION:#}, {extra_ms:+.0} ms for {:.2} s\n    {}\n",
        words(spike.cause),
        duration_ms / 1e3,
        printable(evidence)
    )
}

fn cheat_lines(sender: &str, finding: &Finding) -> String {
    let Finding { at_s, confidence, evidence, .. } = finding;
    format!(
        "  {sender}: {BAD}{}{BAD:#}, from {at_s:.1} s, confidence {confidence:.2}\n    {}\n",
        words(finding.cheat),
        printable(evidence)
    )
}

/// A line for a moment of a live stream, and more for its largest spikes and any new cheat.
pub fn progress_lines(progress: &Progress) -> String {
    let Progress { at_s, packets, flows, new_datagrams, lost, .. } = progress;
    let mut out = format!(
        "{at_s:.1} s: {packets} packets in {flows} flows; {new_datagrams} new, {lost} lost"
    );
    if let Some((mean, max)) = progress.rtt_ms.zip(progress.max_rtt_ms) {
        let _ = write!(out, ", round trip {mean:.0} ms and at most {max:.0}");
    }
    out.push('\n');
    let mut spikes = Vec::from_iter(&progress.spikes);
    spikes.sort_by(|a, b| b.2.extra_ms.total_cmp(&a.2.extra_ms));
    out.extend(
        spikes
            .iter()
            .take(3)
            .map(|(src, dst, spike)| spike_lines(&format!("{src} > {dst}"), spike)),
    );
    add_rest(&mut out, spikes.len(), 3);
    out.extend(
        progress.cheats.iter().map(|finding| cheat_lines(&finding.src.to_string(), finding)),
    );
    out
}

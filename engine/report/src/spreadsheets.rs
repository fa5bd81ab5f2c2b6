//! Figures as CSV.

use std::io::{self, Write};

use lagstorm_chaos::sweep::SweepReport;
use lagstorm_chaos::{RunReport, Timeline};
use lagstorm_scenario::Named;

use crate::{Digest, Story, printable};

/// A spreadsheet would take text that starts with one of these for a formula, even after spaces.
const FORMULA_MARKS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

fn text(text: &str) -> String {
    let mark = if text.trim_start().starts_with(FORMULA_MARKS) { "'" } else { "" };
    // Where `;` parts the cells, what follows one would begin a cell of its own.
    let guard = |text: String, it: &char| text.replace(&format!(";{it}"), &format!(";'{it}"));
    FORMULA_MARKS.iter().fold(format!("{mark}{}", printable(text)), guard)
}

fn write(
    out: impl Write,
    headings: impl IntoIterator<Item = impl AsRef<[u8]>>,
    mut rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(headings)?;
    rows.try_for_each(|row| csv.write_record(row))?;
    csv.flush()
}

/// Writes `runs.csv`: a row for each peer of each run.
///
/// # Errors
/// If `out` fails.
pub fn runs_csv(digest: &Digest, out: impl Write) -> io::Result<()> {
    let headings = "scenario,seed,passed,violation,peer,role,confirmed_frame,rollbacks,max_rollback,\
                    mispredictions,ticks,stalled_ticks,max_stall_ms,packets,lost,bits_per_second";
    write(out, headings.split(','), digest.runs().flat_map(peer_rows))
}

fn peer_rows(run: &RunReport) -> impl Iterator<Item = Vec<String>> {
    run.peers.iter().map(|peer| {
        let kind = run.violations.first().map_or("", |violation| &violation.kind);
        let mut row =
            vec![text(&run.scenario), run.seed.to_string(), run.passed.to_string(), text(kind)];
        row.extend([text(&peer.name), peer.role.name().to_owned()]);
        let counts = [
            peer.confirmed_frame,
            peer.rollbacks,
            peer.max_rollback,
            peer.mispredictions,
            peer.ticks,
            peer.stalled_ticks,
        ];
        row.extend(counts.iter().map(u64::to_string).chain([peer.max_stall_ms.to_string()]));
        let sent = run.links.iter().filter(|link| link.from == peer.name);
        let totals = sent.fold([0u64; 3], |[packets, lost, bits], it| {
            [
                packets.saturating_add(it.packets),
                lost.saturating_add(it.lost),
                bits.saturating_add(it.bits_per_second),
            ]
        });
        row.extend(totals.iter().map(u64::to_string));
        row
    })
}

impl Digest<'_> {
    /// The runs that are shown in full.
    pub fn stories(&self) -> impl Iterator<Item = (&RunReport, &Story)> {
        self.groups
            .iter()
            .flat_map(|group| group.runs.iter().filter_map(|run| Some((run, group.story_of(run)?))))
    }
}

/// Writes `telemetry.csv`: a row for each peer in each step of time.
///
/// # Errors
/// If `out` fails.
pub fn telemetry_csv<'a>(
    runs: impl Iterator<Item = (&'a RunReport, &'a Story)>,
    out: impl Write,
) -> io::Result<()> {
    let headings = "scenario,seed,peer,from_s,to_s,packets,lost,mean_delay_ms,max_delay_ms,\
                    kbit_per_second,ticks,stalled_ticks,rollbacks,max_rollback";
    write(out, headings.split(','), runs.flat_map(|(run, story)| sample_rows(run, &story.timeline)))
}

fn sample_rows(run: &RunReport, timeline: &Timeline) -> impl Iterator<Item = Vec<String>> {
    timeline.tracks.iter().flat_map(move |track| {
        track.samples.iter().enumerate().map(move |(step, it)| {
            let mut row = vec![text(&run.scenario), run.seed.to_string(), text(&track.peer)];
            row.extend(timeline.span_micros(step).map(|micros| (micros as f64 / 1e6).to_string()));
            row.extend([it.packets, it.lost].map(|count| count.to_string()));
            let delays =
                [it.delay_ms(), it.delay_ms().map(|_| it.max_delay_micros as f64 / 1000.0)];
            row.extend(delays.map(|ms| ms.map_or(String::new(), |ms| format!("{ms:.3}"))));
            row.push(format!("{:.1}", timeline.kbit_per_second(step, it)));
            row.extend(
                [it.ticks, it.stalled_ticks, it.rollbacks, it.max_rollback]
                    .map(|count| count.to_string()),
            );
            row
        })
    })
}

/// Writes `sweep.csv`: a row for each cell.
///
/// # Errors
/// If `out` fails.
pub fn sweep_csv(report: &SweepReport, out: impl Write) -> io::Result<()> {
    let own = "playable,stall,max_stall_ms,max_rollback,advised_input_delay,advised_max_prediction,reason";
    let headings =
        report.axes.iter().map(|axis| text(&axis.key)).chain(own.split(',').map(str::to_owned));
    let rows = report.cells.iter().map(|cell| {
        let (it, mut row): (_, Vec<String>) =
            (&cell.outcome, cell.values.iter().map(|it| text(it)).collect());
        row.extend([
            it.playable.to_string(),
            format!("{:.4}", it.stall),
            it.max_stall_ms.to_string(),
            it.max_rollback.to_string(),
        ]);
        row.extend(
            cell.advice
                .map(|it| [it.input_delay, it.max_prediction].map(|n| n.to_string()))
                .unwrap_or_default(),
        );
        row.push(text(it.reason.as_deref().unwrap_or_default()));
        row
    });
    write(out, headings, rows)
}

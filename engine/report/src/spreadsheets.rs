//! Figures as CSV.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use lagstorm_chaos::sweep::{Advice, Figures, Limits, SweepReport};
use lagstorm_chaos::{ClientReport, ClientSample, RunReport, Timeline};
use lagstorm_scenario::{Mode, Named};

use crate::{Digest, Group, Story, printable};

/// A spreadsheet would take text that starts with one of these for a formula, even after spaces.
const FORMULA_MARKS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub(crate) fn text(text: &str) -> String {
    let mark = if text.trim_start().starts_with(FORMULA_MARKS) { "'" } else { "" };
    // Where `;` parts the cells, what follows one would begin a cell of its own.
    let guard = |text: String, it: &char| text.replace(&format!(";{it}"), &format!(";'{it}"));
    let present = FORMULA_MARKS.iter().filter(|&&it| text.contains(';') && text.contains(it));
    present.fold(format!("{mark}{}", printable(text)), guard)
}

pub(crate) fn write(
    out: impl Write,
    headings: impl IntoIterator<Item = impl AsRef<[u8]>>,
    mut rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(headings)?;
    rows.try_for_each(|row| csv.write_record(row))?;
    csv.flush()
}

/// Some columns, and the mode that has them, if not both do.
type Columns = (Option<Mode>, &'static str);

/// A file has a mode's columns only if it has runs in that mode.
struct Layout<const N: usize>([Option<Columns>; N]);

impl<const N: usize> Layout<N> {
    fn new(all: [Columns; N], modes: impl Iterator<Item = Mode>) -> Self {
        let mut modes = BTreeSet::from_iter(modes);
        modes.extend(modes.is_empty().then_some(Mode::Rollback));
        Self(all.map(|it| it.0.is_none_or(|mode| modes.contains(&mode)).then_some(it)))
    }

    fn headings(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flatten().flat_map(|(_, names)| names.split(','))
    }

    /// Columns of another mode than the row's are left blank, as are those with no cells.
    fn row(&self, mode: Mode, cells: [Vec<String>; N]) -> Vec<String> {
        let mut row = Vec::new();
        for (columns, cells) in self.0.iter().zip(cells) {
            let Some((only_in, names)) = columns else { continue };
            let end = row.len() + names.split(',').count();
            row.extend(cells.into_iter().filter(|_| only_in.is_none_or(|it| it == mode)));
            row.resize(end, String::new());
        }
        row
    }
}

fn cells(numbers: &[&dyn ToString]) -> Vec<String> {
    numbers.iter().map(|number| number.to_string()).collect()
}

/// A figure with no samples is an empty cell.
fn blank_or(figure: Option<impl ToString>) -> String {
    figure.map_or(String::new(), |figure| figure.to_string())
}

const PEER_COLUMNS: [Columns; 6] = [
    (None, "scenario,seed,passed,violation,peer,role,confirmed_frame"),
    (Some(Mode::Rollback), "rollbacks,max_rollback,mispredictions"),
    (None, "ticks,stalled_ticks,max_stall_ms,packets,lost,bits_per_second"),
    (
        Some(Mode::Authority),
        "corrected_ticks,mean_correction,max_correction,underrun_ticks,max_staleness_ms,\
         mean_input_latency_ms,max_input_latency_ms,late_inputs,snapshots,mean_snapshot_bytes,\
         max_snapshot_bytes",
    ),
    (Some(Mode::Rollback), "max_input_delay"),
    (None, "excused,warnings"),
];

/// Writes `runs.csv`: a row for each peer of each run.
///
/// # Errors
/// If `out` fails.
pub fn runs_csv(digest: &Digest, out: impl Write) -> io::Result<()> {
    let layout = Layout::new(PEER_COLUMNS, digest.groups.iter().map(|it| it.overview.mode));
    let (runs, mut read) = (digest.groups.iter().flat_map(Group::runs), Ok(()));
    let runs = runs.map_while(|run| run.map_err(|error| read = Err(error)).ok());
    write(out, layout.headings(), runs.flat_map(|run| Vec::from_iter(peer_rows(&run, &layout))))?;
    read
}

fn peer_rows(run: &RunReport, layout: &Layout<6>) -> impl Iterator<Item = Vec<String>> {
    let mut sent: BTreeMap<&str, [u64; 3]> = BTreeMap::new();
    for link in &run.links {
        let totals = sent.entry(&link.from).or_default().iter_mut();
        let figures = [link.packets, link.lost, link.bits_per_second];
        totals.zip(figures).for_each(|(total, more)| *total = total.saturating_add(more));
    }
    let (mode, kind) = (run.mode(), run.violations.first().map_or("", |it| &it.kind));
    let warnings = text(&run.warnings.join(" | "));
    run.peers.iter().map(move |peer| {
        let [scenario, kind, name] = [&run.scenario, kind, &peer.name].map(text);
        let (role, frame) = (peer.role.name(), peer.confirmed_frame);
        let [packets, lost, bits] = sent.get(&*peer.name).copied().unwrap_or_default();
        let (deepest, longest) =
            (blank_or(peer.deepest_rollback()), blank_or(peer.longest_stall_ms()));
        let parts = [
            cells(&[&scenario, &run.seed, &run.passed, &kind, &name, &role, &frame]),
            cells(&[&peer.rollbacks, &deepest, &peer.mispredictions]),
            cells(&[&peer.ticks, &peer.stalled_ticks, &longest, &packets, &lost, &bits]),
            peer.client.as_ref().map(client_cells).unwrap_or_default(),
            vec![blank_or(peer.max_input_delay)],
            cells(&[&run.excused, &warnings]),
        ];
        layout.row(mode, parts)
    })
}

fn client_cells(it: &ClientReport) -> Vec<String> {
    cells(&[
        &it.corrected_ticks,
        &blank_or(it.mean_correction),
        &blank_or(it.max_correction),
        &it.underrun_ticks,
        &blank_or(it.max_staleness_ms),
        &blank_or(it.input_latency_ms.mean),
        &blank_or(it.input_latency_ms.max),
        &it.late_inputs,
        &it.snapshots,
        &blank_or(it.snapshot_bytes.mean),
        &blank_or(it.snapshot_bytes.max),
    ])
}

impl Digest<'_> {
    /// The runs that are shown in full.
    pub fn stories(&self) -> impl Iterator<Item = (&RunReport, &Story)> {
        self.groups.iter().flat_map(|group| &group.told).map(|(run, story)| (run, *story))
    }
}

const STEP_COLUMNS: [Columns; 3] = [
    (
        None,
        "scenario,seed,peer,from_s,to_s,packets,lost,mean_delay_ms,max_delay_ms,kbit_per_second,\
         ticks,stalled_ticks",
    ),
    (Some(Mode::Rollback), "rollbacks,max_rollback"),
    (
        Some(Mode::Authority),
        "corrected_ticks,underrun_ticks,max_staleness_ms,mean_input_latency_ms,late_inputs,\
         snapshot_bytes",
    ),
];

/// Writes `telemetry.csv`: a row for each peer in each step of time.
///
/// # Errors
/// If `out` fails.
pub fn telemetry_csv<'a>(
    runs: impl Iterator<Item = (&'a RunReport, &'a Story)>,
    out: impl Write,
) -> io::Result<()> {
    let runs: Vec<_> = runs.collect();
    let layout = Layout::new(STEP_COLUMNS, runs.iter().map(|(run, _)| run.mode()));
    let rows = runs.iter().flat_map(|(run, story)| sample_rows(run, &story.timeline, &layout));
    write(out, layout.headings(), rows)
}

fn sample_rows(
    run: &RunReport,
    timeline: &Timeline,
    layout: &Layout<3>,
) -> impl Iterator<Item = Vec<String>> {
    let mode = run.mode();
    let ms = |ms: Option<f64>| ms.map_or(String::new(), |ms| format!("{ms:.3}"));
    let client = move |it: &ClientSample| {
        let latency = ms(it.input_latency_ms());
        cells(&[
            &it.corrected_ticks,
            &it.underrun_ticks,
            &it.max_staleness_ms,
            &latency,
            &it.late_inputs,
            &it.snapshot_bytes,
        ])
    };
    timeline.tracks.iter().flat_map(move |track| {
        track.samples.iter().enumerate().map(move |(step, it)| {
            let mut row = vec![text(&run.scenario), run.seed.to_string(), text(&track.peer)];
            row.extend(timeline.span_micros(step).map(|micros| (micros as f64 / 1e6).to_string()));
            row.extend(cells(&[&it.packets, &it.lost]));
            row.extend(
                [it.delay_ms(), it.delay_ms().map(|_| it.max_delay_micros as f64 / 1000.0)].map(ms),
            );
            row.push(format!("{:.1}", timeline.kbit_per_second(step, it)));
            row.extend(cells(&[&it.ticks, &it.stalled_ticks]));
            let client = track.client_samples.get(step).map(client).unwrap_or_default();
            layout.row(mode, [row, cells(&[&it.rollbacks, &it.max_rollback]), client])
        })
    })
}

/// Writes `sweep.csv`: a row for each cell.
///
/// # Errors
/// If `out` fails.
pub fn sweep_csv(report: &SweepReport, out: impl Write) -> io::Result<()> {
    let own = match report.limits {
        Limits::Rollback(_) => {
            "playable,stall,max_stall_ms,max_rollback,advised_input_delay,advised_max_prediction"
        }
        Limits::Authority(_) => {
            "playable,corrected,underrun,max_staleness_ms,input_latency_ms,advised_interpolation_delay_ms"
        }
    };
    let headings = report.axes.iter().map(|axis| text(&axis.key));
    let headings = headings.chain(own.split(',').chain(["reason", "warnings"]).map(str::to_owned));
    let share = |share: Option<f64>| blank_or(share.map(|share| format!("{share:.4}")));
    let rows = report.cells.iter().map(|cell| {
        let mut row: Vec<String> = cell.values.iter().map(|it| text(it)).collect();
        row.push(cell.outcome.playable.to_string());
        row.extend(match cell.outcome.figures {
            Figures::Rollback(it) => {
                vec![share(it.stall), blank_or(it.max_stall_ms), blank_or(it.max_rollback)]
            }
            Figures::Authority(it) => vec![
                share(it.corrected),
                share(it.underrun),
                blank_or(it.max_staleness_ms),
                blank_or(it.input_latency_ms),
            ],
        });
        row.extend(match cell.advice {
            Some(Advice::Rollback(it)) => cells(&[&it.input_delay, &it.max_prediction]),
            Some(Advice::Authority(it)) => cells(&[&it.interpolation_delay_ms]),
            None => Vec::new(),
        });
        row.resize(report.axes.len() + own.split(',').count(), String::new());
        row.push(text(cell.outcome.reason.as_deref().unwrap_or_default()));
        row.push(text(&cell.warnings.join(" | ")));
        row
    });
    write(out, headings, rows)
}

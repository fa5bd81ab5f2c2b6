//! A sweep as grids, which the terminal, Markdown and the page each draw in their own way.

use anstyle::Style;
use lagstorm_chaos::sweep::{Advice, AuthorityAdvice, Cell, Figures, Limits, Outcome, SweepReport};

use crate::style::{BAD, FAINT, GOOD, STRONG, or_dash, percent, shortened};
use crate::{printable, table, warnings};

/// A row for each value of the first setting, and a column for each of the second.
pub(crate) struct Grid {
    pub(crate) title: &'static str,
    pub(crate) legend: String,
    /// What follows a cell that is not good, where colour may not show.
    pub(crate) bad_mark: &'static str,
    /// The corner, and then each column's.
    pub(crate) headings: Vec<String>,
    pub(crate) rows: Vec<(String, Vec<Spot>)>,
}

pub(crate) struct Spot {
    pub(crate) text: String,
    pub(crate) is_good: bool,
    /// How bad it is among the good cells, or among the others, from 0 to 1.
    pub(crate) heat: f64,
    pub(crate) detail: String,
}

pub(crate) fn place(report: &SweepReport, cell: &Cell) -> String {
    let settings =
        report.axes.iter().zip(&cell.values).map(|(axis, it)| format!("{}={it}", axis.key));
    settings.collect::<Vec<_>>().join(", ")
}

/// Each cell in which a check failed, and how.
pub(crate) fn failures(report: &SweepReport) -> impl Iterator<Item = (String, String)> {
    report.cells.iter().filter_map(|cell| {
        let violation = &cell.failure.as_ref()?.violation;
        Some((place(report, cell), format!("{}: {}", violation.kind, violation.message)))
    })
}

/// Where it is playable as it is, and the settings to choose.
pub(crate) fn grids(report: &SweepReport) -> [Grid; 2] {
    let limit = |share: f64| (share * 1e8).round() / 1e6;
    let (corners, [as_it_is, to_choose]) = match report.limits {
        Limits::Rollback(it) => (
            ["stalled", "delay/window"],
            [
                format!(
                    "The share of ticks stalled. An x is not playable: over {}%, or a run failed.",
                    limit(it.max_stall)
                ),
                format!(
                    "input_delay/max_prediction: the shortest delay that is playable, up to {}, \
                     and then the narrowest window, up to {}.",
                    it.max_input_delay, it.max_window
                ),
            ],
        ),
        Limits::Authority(it) => (
            ["corrected/underrun", "delay"],
            [
                format!(
                    "The shares of ticks corrected/underrun. An x is not playable: over {}%/{}%, \
                     or a run failed.",
                    limit(it.max_corrected),
                    limit(it.max_underrun)
                ),
                format!(
                    "interpolation_delay: the shortest that is playable, in steps of {}ms up to {}ms.",
                    AuthorityAdvice::STEP_MS,
                    AuthorityAdvice::MAX_MS
                ),
            ],
        ),
    };
    [
        grid(report, ["With the scenario's settings", corners[0], " x"], as_it_is, outcome),
        grid(report, ["Settings to choose", corners[1], ""], to_choose, advice),
    ]
}

fn outcome(report: &SweepReport, cell: &Cell) -> Spot {
    let Outcome { playable, ref reason, figures } = cell.outcome;
    let heat = |share: Option<f64>, limit: f64| {
        share.unwrap_or(1.0) / if playable { limit.max(1e-9) } else { 0.5 }
    };
    let (text, heat) = match (figures, report.limits) {
        (Figures::Rollback(it), Limits::Rollback(most)) => {
            (or_dash(it.stall, percent), heat(it.stall, most.max_stall))
        }
        (Figures::Authority(it), Limits::Authority(most)) => (
            format!("{}/{}", or_dash(it.corrected, percent), or_dash(it.underrun, percent)),
            heat(it.corrected, most.max_corrected).max(heat(it.underrun, most.max_underrun)),
        ),
        _ => Default::default(),
    };
    let detail = format!("{}: {}", place(report, cell), reason.as_deref().unwrap_or("playable"));
    Spot { text, is_good: playable, heat, detail }
}

fn advice(report: &SweepReport, cell: &Cell) -> Spot {
    let (text, heat) = match (cell.advice, report.limits) {
        (Some(Advice::Rollback(it)), Limits::Rollback(most)) => (
            format!("{}/{}", it.input_delay, it.max_prediction),
            f64::from(it.input_delay) / f64::from(most.max_input_delay.max(1)),
        ),
        (Some(Advice::Authority(AuthorityAdvice { interpolation_delay_ms: ms, .. })), _) => {
            (format!("{ms}ms"), ms / AuthorityAdvice::MAX_MS as f64)
        }
        _ => ("none".to_owned(), 0.5),
    };
    Spot { text, is_good: cell.advice.is_some(), heat, detail: place(report, cell) }
}

fn grid(
    report: &SweepReport,
    [title, figure, bad_mark]: [&'static str; 3],
    legend: String,
    spot: fn(&SweepReport, &Cell) -> Spot,
) -> Grid {
    let down = &report.axes[0];
    let headings = match report.axes.get(1) {
        Some(across) => [&[format!("{} \\ {}", down.key, across.key)], &across.values[..]].concat(),
        None => vec![down.key.clone(), figure.to_owned()],
    };
    let rows = down.values.iter().zip(report.cells.chunks(headings.len() - 1));
    let rows = rows
        .map(|(value, cells)| (value.clone(), cells.iter().map(|it| spot(report, it)).collect()));
    Grid { title, legend, bad_mark, rows: rows.collect(), headings }
}

/// Both grids, and then any check that failed.
pub fn sweep_results(report: &SweepReport) -> String {
    const MAX_SHOWN_FAILURES: usize = 5;
    let mut text = String::new();
    for Grid { title, legend, bad_mark, headings, rows } in grids(report) {
        let heading = |text: &String| (FAINT, shortened(text, 40));
        let cell = |spot: &Spot| -> (Style, String) {
            let mark = if spot.is_good { &" ".repeat(bad_mark.len()) } else { bad_mark };
            (if spot.is_good { GOOD } else { BAD }, format!("{}{mark}", spot.text))
        };
        let mut cells: Vec<Vec<_>> = vec![headings.iter().map(heading).collect()];
        cells.extend(rows.iter().map(|(value, spots)| {
            [heading(value)].into_iter().chain(spots.iter().map(cell)).collect()
        }));
        let table = table::render(&cells, 0..headings.len());
        text += &format!("{STRONG}{title}{STRONG:#}\n{legend}\n\n{table}\n");
    }
    text.extend(warnings::paragraph(&warnings::of_sweep(report)));
    for (place, violation) in failures(report).take(MAX_SHOWN_FAILURES) {
        text += &format!(
            "{BAD}FAIL{BAD:#} {STRONG}{}{STRONG:#}\n  {}\n",
            printable(&place),
            printable(&violation)
        );
    }
    text
}

//! A table of round trips, as a script or a spreadsheet saves it.

mod headers;
mod layout;
mod numbers;
mod rows;
mod times;

use lagstorm_link::trace::Probe;

use self::layout::Layout;
use self::numbers::{Cell, Notation};
use self::rows::{Row, SAMPLE_ROWS};
use super::{DEFAULT_INTERVAL_MICROS, Fault, MAX_PROBES, TOO_MANY_PROBES, round_trip_micros};
use crate::error::{Problem, quoted};

/// What stands in place of a lost probe's round trip, in lower case.
const LOST: &[&str] = &[
    "",
    "-",
    "--",
    "–",
    "—",
    "*",
    "-1",
    "-1.0",
    "nan",
    "inf",
    "na",
    "n/a",
    "#n/a",
    "#nv",
    "null",
    "none",
    "lost",
    "loss",
    "timeout",
    "timedout",
    "timed out",
    "request timed out.",
];
const MAX_LINE_BYTES: usize = 65_536;

fn is_lost(cell: &str) -> bool {
    LOST.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

fn says_unanswered(status: &str) -> bool {
    let status = status.to_lowercase();
    ["timeout", "timedout", "timed out", "unreachable", "lost", "fail", "error", "expired"]
        .iter()
        .any(|word| status.contains(word))
}

pub(super) fn probes(
    text: &str,
    column: Option<&str>,
    interval_micros: Option<u64>,
) -> Result<Vec<Probe>, Fault> {
    if let Some(line) = text.lines().find(|line| line.len() > MAX_LINE_BYTES) {
        return Err(super::problem_at(text, line, "this line is over the limit of 64 KiB").into());
    }
    let separator = rows::separator(text);
    let text = &if separator == b' ' { text.replace('\t', " ") } else { text.to_owned() };
    let sample: Vec<Row> = rows::rows(text, separator).take(SAMPLE_ROWS).collect();
    let layout = Layout::of(&sample, column, separator)?;
    let (time_cells, cells) =
        Table { text, separator, layout: &layout, sample: &sample }.cells()?;

    let notation = Notation::of(&cells, separator)?;
    let unit = layout.unit(layout.round_trip).unwrap_or(1e3);
    let read = |cell: &Cell| round_trip(&cell.text, notation, unit).map_err(|it| cell.problem(it));
    let round_trips = cells.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let timing = match (layout.time, interval_micros) {
        (Some(time), None) => times::in_order(&time_cells, layout.unit(time), separator)?,
        (_, micros) => {
            (0..cells.len()).map(|row| (row, micros.unwrap_or(DEFAULT_INTERVAL_MICROS))).collect()
        }
    };
    let probe = |(row, lasts_micros)| Probe {
        lasts_micros,
        round_trip_micros: round_trips[row],
        loss: None,
    };
    Ok(timing.into_iter().map(probe).collect())
}

fn round_trip(text: &str, notation: Notation, column_unit: f64) -> Result<Option<u32>, String> {
    let (share, number) = text.strip_prefix('<').map_or((1.0, text), |bound| (0.5, bound.trim()));
    match notation.read(number) {
        _ if is_lost(text) => Ok(None),
        Some((-1.0, _)) => Ok(None),
        Some((number, unit)) => {
            round_trip_micros(share * number * unit.unwrap_or(column_unit) / 1e3, text).map(Some)
        }
        None => Err(format!(
            "expected a round trip such as `23.5`, or a blank for a lost probe, not {}",
            quoted(text)
        )),
    }
}

struct Table<'a> {
    text: &'a str,
    separator: u8,
    layout: &'a Layout,
    sample: &'a [Row],
}

impl Table<'_> {
    /// The times, if it has any, and the round trips.
    fn cells(&self) -> Result<(Vec<Cell>, Vec<Cell>), Problem> {
        let (above, figures) = self.sample.split_at(self.layout.first_row);
        // A lone column's blank cell is a blank line, unless every line has one before it.
        let is_lone_column = figures.iter().all(|row| row.cells.len() <= 1);
        let after_a_row = &figures[usize::from(above.is_empty())..];
        let spacing = after_a_row.iter().map(|row| row.blank_lines_before).min().unwrap_or(0);
        let (mut times, mut round_trips, mut blanks) = (Vec::new(), Vec::new(), 0);
        let mut footer: Option<Row> = None;
        for row in rows::rows(self.text, self.separator).skip(above.len()) {
            if is_lone_column && !round_trips.is_empty() {
                blanks += row.blank_lines_before.saturating_sub(spacing);
                blanks += usize::from(row.cells.is_empty());
            }
            let is_repeat = above.iter().any(|it| it.cells == row.cells);
            if row.cells.is_empty() || row.is_comment() && !is_lost(row.cell(0)) || is_repeat {
                continue;
            } else if self.is_footer(&row) {
                footer = footer.or(Some(row));
                continue;
            } else if let Some(footer) = footer {
                return Err(footer.problem("this row has no time, but rows of figures follow it"));
            } else if round_trips.len() + blanks >= MAX_PROBES {
                return Err(row.problem(TOO_MANY_PROBES));
            }
            self.check_shape(&row)?;
            let cell = |index| Cell {
                text: row.cell(index).to_owned(),
                span: row.span_of(index, self.text),
            };
            let blank = |_| Cell { text: String::new(), span: row.span.clone() };
            round_trips.extend((0..std::mem::take(&mut blanks)).map(blank));
            // An unanswered probe may have a round trip of 0.
            let status = self.layout.status.map(|status| row.cell(status));
            round_trips.push(match status.is_some_and(says_unanswered) {
                true => blank(0),
                false => cell(self.layout.round_trip),
            });
            times.extend(self.layout.time.map(cell));
        }
        Ok((times, round_trips))
    }

    /// Such as a row of averages, or a note.
    fn is_footer(&self, row: &Row) -> bool {
        let starts_with_digit = |cell: &str| {
            cell.trim_start_matches(['-', '+', '.', ',', '\''])
                .starts_with(|c: char| c.is_ascii_digit())
        };
        self.layout.time.is_some_and(|time| {
            !starts_with_digit(row.cell(time))
                && super::clock::seconds_of_day(row.cell(time)).is_none()
        })
    }

    fn check_shape(&self, row: &Row) -> Result<(), Problem> {
        let (columns, source) = (self.layout.header.len(), self.text.get(row.span.clone()));
        if source.is_some_and(|source| {
            source.trim_end().contains('\n') && source.matches('"').count() % 2 == 1
        }) {
            Err(row.problem("a quote in this row is never closed"))
        } else if self.separator == b',' && columns > 0 && row.cells.len() > columns {
            Err(row.problem(format!(
                "this row has more than the header's {columns} cells; is a decimal comma unquoted?"
            )))
        } else {
            Ok(())
        }
    }
}

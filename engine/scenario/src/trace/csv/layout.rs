//! Where a table's figures begin, and which columns hold its times and its round trips.

use super::numbers::is_number;
use super::rows::Row;
use super::{headers, is_lost};
use crate::trace::{Fault, clock};

pub(super) struct Layout {
    /// The index of the first row of figures.
    pub(super) first_row: usize,
    /// Empty if there is none.
    pub(super) header: Vec<String>,
    pub(super) time: Option<usize>,
    pub(super) round_trip: usize,
    /// A column that says whether each probe was answered.
    pub(super) status: Option<usize>,
}

impl Layout {
    pub(super) fn of(sample: &[Row], column: Option<&str>, separator: u8) -> Result<Self, Fault> {
        let first_row = first_row(sample).ok_or_else(|| {
            Fault::Setting("no row near its top has a number, so it is not a trace".to_owned())
        })?;
        let (above, rows) = sample.split_at(first_row);
        let figures = rows.iter().filter(|row| !row.is_comment());
        let mut header = header(above, &rows[0]);
        let has_date = clock::is_date(rows[0].cell(0)) && rows[0].cell(1).contains(':');
        if has_date && separator == b' ' && header.len() + 1 == rows[0].cells.len() {
            header.insert(0, "date".to_owned());
        }
        let width = match header.len() {
            0 => figures.clone().map(|row| row.cells.len()).max().unwrap_or(0),
            width => width,
        };
        let is_used = |&index: &usize| figures.clone().any(|row| !row.cell(index).is_empty());
        let first = if has_date { 1 } else { (0..width).find(is_used).unwrap_or(0) };
        let round_trip = match column {
            None if header.is_empty() && separator == b',' && could_be_decimals(rows) => {
                Err(format!(
                    "`{}` could be a time and a round trip, or one number; add a header",
                    rows[0].cells.join(",")
                ))
            }
            Some(typed) => headers::named_column(typed, &header, width),
            None => headers::likely_column(&header, first, width),
        };
        let round_trip = round_trip.map_err(Fault::Setting)?;

        let name = header.get(first).map(String::as_str);
        let has_times = figures.clone().any(|row| is_time(row.cell(first)));
        let only_counts = name.is_some_and(headers::is_counter) && is_number(rows[0].cell(first));
        let first = Some(first).filter(|&first| first != round_trip && has_times && !only_counts);
        let named =
            (0..header.len()).find(|&it| it != round_trip && headers::is_the_time(&header[it]));
        let time = first.filter(|_| name.is_some_and(headers::mentions_time)).or(named).or(first);
        let status = header.iter().position(|name| headers::is_the_status(name));
        Ok(Self { first_row, header, time, round_trip, status })
    }

    /// The microseconds in the unit that a column's header names.
    pub(super) fn unit(&self, column: usize) -> Option<f64> {
        headers::unit(self.header.get(column)?)
    }
}

fn is_time(cell: &str) -> bool {
    is_number(cell) || clock::is_date(cell) || clock::seconds_of_day(cell).is_some()
}

/// Times would be in order.
fn could_be_decimals(rows: &[Row]) -> bool {
    let whole_part = |row: &Row| match &row.cells[..] {
        [whole, fraction] => fraction.parse::<u64>().and(whole.parse::<u64>()).ok(),
        _ => None,
    };
    let wholes: Option<Vec<u64>> =
        rows.iter().filter(|row| row.cells.len() > 1).map(whole_part).collect();
    wholes.is_some_and(|wholes| !wholes.is_sorted() && !wholes.iter().rev().is_sorted())
}

fn first_row(sample: &[Row]) -> Option<usize> {
    let rows: Vec<(usize, &Row)> = sample
        .iter()
        .enumerate()
        .filter(|(_, it)| !it.cells.is_empty() && !it.is_comment())
        .collect();
    let row = |at: usize| rows[at].1;
    let has_figures = |at: usize| row(at).cells.iter().any(|cell| is_time(cell));
    let first_cell = |at: usize| row(at).cells.iter().find(|it| !it.is_empty()).map_or("", |it| it);
    // A title may have a date or a number, but then a header follows it.
    let is_marked_lost = |at: usize| row(at).cells.iter().any(|it| !it.is_empty() && is_lost(it));
    let goes_on = |at: usize| {
        let is_lost_probe = |&next: &usize| {
            row(at).cells.len() > 1 && (row(next).cells.len() == 1 || is_marked_lost(next))
        };
        (at + 1..rows.len())
            .find(|next| has_figures(*next) || !is_lost_probe(next))
            .is_none_or(has_figures)
    };
    let starts_with_time = |&at: &usize| {
        is_time(first_cell(at))
            && (goes_on(at) || row(at).cells.iter().all(|it| is_number(it) || it.is_empty()))
    };
    let mut found = ((0..rows.len()).find(starts_with_time))
        .or_else(|| (0..rows.len()).find(|&at| has_figures(at) && goes_on(at)))?;
    // A row with a faulty time, or a lone column's lost probe, is not a header.
    let width = row(found).cells.len();
    let label = first_cell(found);
    let is_figures = |at: usize| match row(at).cells.len() {
        1 if width == 1 => is_lost(first_cell(at)),
        _ if first_cell(at) == label => true,
        cells => cells == width && has_figures(at) && at > 0 && row(at - 1).cells.len() >= width,
    };
    while found > 0 && is_figures(found - 1) {
        found -= 1;
    }
    Some(rows[found].0)
}

/// The row above the figures, with any row of units under it.
fn header(above: &[Row], figures: &Row) -> Vec<String> {
    let fits = |row: &&Row| !row.is_comment() || row.cells.len() == figures.cells.len();
    let rows = above.iter().rev().filter(|row| !row.cells.is_empty()).filter(fits);
    let mut rows = rows.filter(|row| !row.cell(0).starts_with("sep="));
    let names: Vec<String> = match (rows.next(), rows.next()) {
        (Some(units), Some(names)) if units.cells.iter().all(|it| headers::is_only_a_unit(it)) => {
            let with_unit = |(index, name)| format!("{name} {}", units.cell(index));
            names.cells.iter().enumerate().map(with_unit).collect()
        }
        // A lone cell over several is a title.
        (Some(names), _) if names.cells.len() > 1 || figures.cells.len() == 1 => {
            names.cells.clone()
        }
        _ => Vec::new(),
    };
    names.iter().map(|name| name.trim_start_matches('#').trim().to_owned()).collect()
}

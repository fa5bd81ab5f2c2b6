//! Where a table begins, and which columns hold its times and its round trips.

use crate::table::clock::Moment;
use crate::table::figures::{is_lost, is_number};
use crate::table::names::is_among;
use crate::table::{Meaning, Name, Table};

const COUNTERS: &str = " n no nr id index row seq icmpseq sequence sample probe ping";

/// A line's number and its text.
pub(super) type Line = (u64, String);

fn is_figure(cell: &str) -> bool {
    is_number(cell) || Moment::parse(cell).is_some()
}

fn is_marked_lost(cell: &str) -> bool {
    !cell.is_empty() && is_lost(cell)
}

/// The line as a row with nothing but figures, lost probes and a date.
fn as_figures(line: &str) -> Option<Table> {
    let is_date = |cell: &str| cell.split(['-', '/', '.']).filter(|it| is_number(it)).count() == 3;
    Table::splits_of(line).find(|row| {
        let has_a_probe = row.cells.iter().any(|it| is_number(it) || is_marked_lost(it));
        has_a_probe && row.cells.iter().all(|it| is_figure(it) || is_lost(it) || is_date(it))
    })
}

/// The table, and the number of the last line above its rows. `top` is the file's first lines.
pub(super) fn find(top: &[Line], column: Option<&str>) -> Result<(Table, u64), String> {
    let bare = top.iter().find_map(|(number, line)| Some((as_figures(line)?, *number)));
    let is_above_figures = |(number, _): &&Line| bare.as_ref().is_none_or(|it| *number < it.1);
    let mut refusal = None;
    for (at, (number, line)) in top.iter().take_while(is_above_figures).enumerate() {
        for (table, mut row) in Table::headed_by(line).zip(Table::headed_by(line)) {
            // A title is told from a header by the line under it.
            let is_parted = table.header.len() > 1 && table.separator != b' ';
            let mut below = top[at + 1..].iter().take(10).map(|it| row.take(&it.1));
            let next = below.find(|it| *it != Ok(false));
            let fits = next == Some(Ok(true))
                && (is_parted || row.cells.len() == table.header.len())
                && row.cells.iter().any(|cell| is_figure(cell) || is_marked_lost(cell));
            let is_probe = |index| fits && (is_number(row.cell(index)) || is_lost(row.cell(index)));
            let is_parted_alike = bare.as_ref().is_none_or(|it| it.0.separator == table.separator);
            match round_trip_column(&table, column) {
                _ if table.header.is_empty() || table.header.iter().any(is_figure) => {}
                Ok(index) if is_probe(index) || (is_parted && table.time_column().is_some()) => {
                    return Ok((table, *number));
                }
                Err(cause) if fits && is_parted_alike && !line.starts_with(['#', '`']) => {
                    refusal = Some(cause);
                }
                _ => {}
            }
        }
    }
    let numbered = column.and_then(|typed| typed.trim().parse::<usize>().ok()?.checked_sub(1));
    let has_that_number = |(number, line): &Line| {
        let row =
            Table::splits_of(line).find(|row| numbered.is_some_and(|it| is_number(row.cell(it))));
        Some((row?, *number))
    };
    refusal.map_or(Ok(()), Err)?;
    let (row, number) = bare.or_else(|| top.iter().find_map(has_that_number)).ok_or(
        "it is not the output of ping, fping or irtt, and no line near its top is a row of numbers \
         or a header with a column such as `rtt`",
    )?;
    // A first row with a faulty cell is to be refused, and not passed over as a title.
    let is_a_row = |(_, line): &&Line| {
        let mut splits = Table::splits_of(line).filter(|it| it.separator == row.separator);
        splits.any(|it| {
            it.cells.len() == row.cells.len()
                && (is_figure(it.cell(0)) || it.cell(0).ends_with('!'))
        })
    };
    let faulty = top.iter().rev().skip_while(|it| it.0 >= number).take_while(is_a_row).last();
    Ok((Table::new(row.separator), faulty.map_or(number, |it| it.0) - 1))
}

/// It names no column but as it was typed, since the file may be one that was never meant to be shown.
pub(super) fn round_trip_column(table: &Table, column: Option<&str>) -> Result<usize, String> {
    let (names, width) =
        (Vec::from_iter(table.columns.iter().map(|it| &it.name)), table.columns.len());
    let Some(typed) = column.map(str::trim) else {
        let named =
            table.round_trip_column().map_err(|cause| cause + "; say which `column` to play")?;
        // ping calls its round trips `time`.
        let is_ping_time =
            |last: &&Name| last.key == "time" || (last.key.is_empty() && last.unit == Some(1e3));
        return match (named, &names[..]) {
            (Some(index), _) => Ok(index),
            (_, [first, last])
                if is_ping_time(last)
                    && (first.meaning != Meaning::Other || is_among(&first.key, COUNTERS)) =>
            {
                Ok(1)
            }
            _ if table.header.is_empty() && (1..=2).contains(&width) => Ok(width - 1),
            _ => Err(format!(
                "it is a table, but no column of its {width} is named like `rtt`, `ping` or \
                 `latency`; say which `column` has the round trips, by its name or number"
            )),
        };
    };
    let wanted = Name::new(typed);
    let is_like = |&at: &usize| {
        !wanted.key.is_empty()
            && names[at].key == wanted.key
            && wanted.unit.is_none_or(|_| names[at].unit == wanted.unit)
    };
    let is_exact =
        |&at: &usize| table.header.get(at).is_some_and(|it| it.eq_ignore_ascii_case(typed));
    let [exact, like] =
        [Vec::from_iter((0..width).filter(is_exact)), (0..width).filter(is_like).collect()];
    match (if exact.is_empty() { &like[..] } else { &exact[..] }, typed.parse::<usize>()) {
        (&[index], _) => Ok(index),
        ([a, b, ..], _) => {
            Err(format!("columns {} and {} both have that name; give a number", a + 1, b + 1))
        }
        (_, Ok(number)) if (1..=width).contains(&number) => Ok(number - 1),
        _ => Err(format!(
            "it has no column {}; give a name from its header, or a number from 1 to {width}",
            crate::error::quoted(typed)
        )),
    }
}

/// The column that is named as the time; or else one with times of day; or else the first, if it
/// has numbers that do more than count the rows. `table` is at its first row.
pub(super) fn time_column(table: &Table, round_trip: usize) -> Option<usize> {
    let others = || (0..table.columns.len()).filter(|&index| index != round_trip);
    let named = table.time_column().filter(|&index| index != round_trip);
    let named = named
        .or_else(|| table.all(|it| matches!(it, Meaning::Time(_))).find(|&it| it != round_trip));
    let has_clock = |&index: &usize| Moment::parse(table.cell(index)).is_some();
    let could_be_time = |&index: &usize| {
        let Name { key, meaning, .. } = &table.columns[index].name;
        let counts = !table.header.is_empty() && is_among(key, COUNTERS);
        is_number(table.cell(index)) && *meaning == Meaning::Other && !counts && key != "lasts"
    };
    let first = (0..round_trip).find(|&index| !table.cell(index).is_empty());
    named.or_else(|| others().find(has_clock)).or(first.filter(could_be_time))
}

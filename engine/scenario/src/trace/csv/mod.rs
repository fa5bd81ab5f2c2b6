//! A table of round trips, as a script, a spreadsheet, a Starlink dish or PingPlotter saves it.

mod layout;
mod series;

use lagstorm_link::trace::Probe;

use self::series::Row;
use super::{DEFAULT_INTERVAL_MICROS, Fault, MAX_PROBES, TOO_MANY_PROBES};
use crate::table::names::is_among;
use crate::table::{Expected, LineError, Lines, Meaning, Table};

/// How many lines are searched for the start of the table.
const TOP_LINES: usize = 100;
/// In PingPlotter's export, a row follows this for each moment, with a column for each hop.
const PINGPLOTTER_SAMPLES: &str = "Sample Information";

/// Gives `take` each line's number and text, until it gives `false`.
fn each_line(
    text: &str,
    mut take: impl FnMut(u64, &str) -> Result<bool, Fault>,
) -> Result<(), Fault> {
    let mut lines = Lines::new(text.as_bytes());
    let refusal = |error| match error {
        LineError::Refused(number, cause) => Fault::at(number, cause),
        LineError::CutOff(number) => Fault::at(number, "a quote is not closed"),
        LineError::Io(error) => Fault::Setting(error.to_string()),
    };
    while let Some(line) = lines.read().map_err(refusal)? {
        if !take(line.number, &line.text)? {
            break;
        }
    }
    Ok(())
}

struct Columns {
    round_trip: usize,
    time: Option<usize>,
    lasts: Option<usize>,
    sequence: Option<usize>,
    target: Option<usize>,
    losses: Vec<usize>,
}

pub(super) fn probes(
    text: &str,
    column: Option<&str>,
    interval_micros: Option<u64>,
) -> Result<Vec<Probe>, Fault> {
    let mut top = Vec::new();
    each_line(text, |number, line| {
        top.extend((!line.trim().is_empty()).then(|| (number, line.to_owned())));
        Ok(top.len() < TOP_LINES)
    })?;
    let samples = top.iter().position(|(_, line)| line.contains(PINGPLOTTER_SAMPLES));
    let top = &top[samples.map_or(0, |at| at + 1)..];
    let (mut table, above) = layout::find(top, column).map_err(Fault::Setting)?;

    // A first pass finds the table's width, and what a comma means in each column.
    let (mut first, mut count, mut blank, mut blanks) = (None, 0, None, Vec::new());
    each_line(text, |number, line| {
        if number > above && table.take(line).map_err(|cause| Fault::at(number, cause))? {
            table.learn();
            first.get_or_insert_with(|| table.cells.clone());
            count += 1;
            blanks.extend(blank.take().filter(|_| count > 1).map(|first| (first, number - first)));
        } else if line.trim_matches([' ', '\t', '"']).is_empty() {
            blank.get_or_insert(number);
        }
        if count > MAX_PROBES { Err(Fault::at(number, TOO_MANY_PROBES)) } else { Ok(true) }
    })?;
    let is_double_spaced = count > 2 && blanks.iter().filter(|it| it.1 == 1).count() + 1 == count;
    if let Some(&(line, _)) =
        blanks.first().filter(|_| table.columns.len() == 1 && !is_double_spaced)
    {
        return Err(Fault::at(
            line,
            "in a lone column, a blank could be a lost probe or nothing; write `-` for a lost one, or remove the line",
        ));
    }
    table.cells = first.ok_or_else(|| Fault::Setting("it has a header, but no rows".to_owned()))?;
    let round_trip = match (samples, column) {
        (Some(_), None) => table.columns.len() - 1,
        _ => layout::round_trip_column(&table, column).map_err(Fault::Setting)?,
    };
    let named = |keys| table.columns.iter().position(|it| is_among(&it.name.key, keys));
    let columns = Columns {
        round_trip,
        time: layout::time_column(&table, round_trip),
        lasts: named("lasts"),
        sequence: table.all(|it| it == Meaning::Sequence).next(),
        target: named("host hostname target address ip hop"),
        losses: table
            .all(|it| matches!(it, Meaning::Loss(_)))
            .filter(|&it| it != round_trip)
            .collect(),
    };
    let rows = rows(text, above, &mut table, &columns, interval_micros.is_none())?;
    let titles = top.iter().filter(|(number, line)| *number <= above && !line.starts_with('#'));
    if table.header.is_empty() && titles.count() + count >= 2 * rows.len() {
        let cause = "it is mostly text, with no header that names a column such as `rtt`";
        return Err(Fault::Setting(cause.to_owned()));
    }
    let time = columns.time.filter(|_| interval_micros.is_none());
    let mut probes = series::probes(rows, time.map(|index| &table.columns[index].name))?;
    interval_micros.inspect(|&micros| probes.iter_mut().for_each(|it| it.lasts_micros = micros));
    Ok(probes)
}

fn rows(
    text: &str,
    above: u64,
    table: &mut Table,
    columns: &Columns,
    is_timed: bool,
) -> Result<Vec<Row>, Fault> {
    let (mut rows, mut footer, mut target) = (Vec::new(), None, None);
    each_line(text, |number, line| {
        if number <= above || table.take(line) != Ok(true) {
            return Ok(true);
        } else if columns.time.is_some_and(|it| !table.cell(it).contains(char::is_numeric)) {
            footer.get_or_insert(number);
            return Ok(true);
        } else if let Some(footer) = footer {
            return Err(Fault::at(footer, "this row has no time, but rows of figures follow it"));
        }
        let row = read(table, columns, is_timed, number).map_err(|(index, expected)| {
            Fault::at(number, format!("in column {}, expected {expected}", index + 1))
        })?;
        if let Some(index) = columns.target.filter(|_| row.probe.round_trip_micros.is_some())
            && *target.get_or_insert_with(|| table.cell(index).to_owned()) != table.cell(index)
        {
            let cause = "this row is of a second host or hop; keep the rows of one";
            return Err(Fault::at(number, cause));
        }
        rows.push(row);
        Ok(true)
    })?;
    Ok(rows)
}

/// An error has the column's index.
fn read(
    table: &mut Table,
    columns: &Columns,
    is_timed: bool,
    line: u64,
) -> Result<Row, (usize, Expected)> {
    let mut probe =
        super::probe(table.round_trip(columns.round_trip).map_err(|it| (columns.round_trip, it))?);
    for &index in &columns.losses {
        let (share, is_measured) = table.loss(index).map_err(|it| (index, it))?;
        // A dish repeats its last round trip through an outage.
        probe.round_trip_micros = probe.round_trip_micros.filter(|_| (share as f32) < 1.0);
        if is_measured && share as f32 > probe.loss.unwrap_or(0.0) {
            probe.loss = Some(share as f32);
        }
    }
    probe.loss = probe.loss.map(|share| probe.round_trip_micros.map_or(1.0, |_| share));
    let lasts =
        columns.lasts.map(|index| table.duration(index).map_err(|it| (index, it))).transpose()?;
    probe.lasts_micros = lasts.map_or(DEFAULT_INTERVAL_MICROS, |it| it.round() as u64);
    let time = columns.time.filter(|_| is_timed);
    let micros =
        time.map(|index| table.time(index).map_err(|it| (index, it))).transpose()?.unwrap_or(0.0);
    let is_bare = time.is_some_and(|index| !table.cell(index).contains([':', 's']));
    let sequence = columns
        .sequence
        .and_then(|index| table.cell(index).parse::<f64>().ok())
        .map(|it| it as u64 as u16);
    Ok(Row { line: line as u32, micros, is_bare, sequence, probe })
}

//! A table's column of times.

use super::numbers::{Cell, Notation};
use crate::error::{Problem, quoted};
use crate::trace::{DEFAULT_INTERVAL_MICROS, clock};

const DAY_MICROS: f64 = 86_400e6;
const MAX_LENGTH_MICROS: f64 = 31.0 * DAY_MICROS;
/// Longer steps with no unit are as likely to be milliseconds as seconds.
const MAX_BARE_STEP: f64 = 30.0;
const OR_INTERVAL: &str = "or give the trace an `interval`";

/// The rows in the order of their times, each with its index and the microseconds that it lasts.
pub(super) fn in_order(
    cells: &[Cell],
    header_unit: Option<f64>,
    separator: u8,
) -> Result<Vec<(usize, u64)>, Problem> {
    let is_clock = cells.first().is_some_and(|first| first.text.contains(':'));
    let micros =
        if is_clock { of_clock(cells)? } else { of_numbers(cells, header_unit, separator)? };
    let mut rows: Vec<(usize, f64)> = micros.into_iter().enumerate().collect();
    // With the newest first, rows that share a time are backwards too.
    if rows.first().zip(rows.last()).is_some_and(|(first, last)| first.1 > last.1) {
        rows.reverse();
    }
    rows.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (first, last) = match rows[..] {
        [first, .., last] => (first, last),
        _ => return Ok(vec![(0, DEFAULT_INTERVAL_MICROS); rows.len()]),
    };
    if !(1.0..=MAX_LENGTH_MICROS).contains(&(last.1 - first.1)) {
        let (from, to) = (quoted(&cells[first.0].text), quoted(&cells[last.0].text));
        let cause = format!("the times run from {from} to {to}, which is no time or over 31 days");
        return Err(cells[last.0].problem(format!("{cause}; mend them, {OR_INTERVAL}")));
    }

    // Rows that share a time, as under a coarse clock, share what follows it.
    let groups: Vec<&[(usize, f64)]> = rows.chunk_by(|a, b| a.1 == b.1).collect();
    let step = |pair: &[&[(usize, f64)]]| (pair[1][0].1 - pair[0][0].1) / pair[0].len() as f64;
    let mut steps: Vec<f64> = groups.windows(2).map(step).collect();
    steps.push(median(steps.clone()));
    let timed = groups.iter().zip(steps).flat_map(|(group, step)| {
        group.iter().map(move |&(index, _)| (index, step.round() as u64))
    });
    Ok(timed.collect())
}

/// The lower of two middles; zero, of nothing.
fn median(mut numbers: Vec<f64>) -> f64 {
    numbers.sort_by(f64::total_cmp);
    numbers.get(numbers.len().saturating_sub(1) / 2).copied().unwrap_or(0.0)
}

fn unreadable(cell: &Cell, example: &str) -> Problem {
    let text = if cell.text.is_empty() { "nothing".to_owned() } else { quoted(&cell.text) };
    cell.problem(format!("expected a time such as {example}, not {text}; mend it, {OR_INTERVAL}"))
}

/// Each is within half a day of the one before, which takes them over midnight.
fn of_clock(cells: &[Cell]) -> Result<Vec<f64>, Problem> {
    let mut before = None;
    let read = |cell: &Cell| {
        let seconds = clock::seconds_of_day(&cell.text);
        let micros = (seconds.ok_or_else(|| unreadable(cell, "`14:05:09.25`"))? * 1e6).round();
        let is_within_hour = cell.text.matches(':').count() == 1
            && !cell.text.contains(' ')
            && cell.text.contains(['.', ',']);
        let cycle = if is_within_hour { DAY_MICROS / 24.0 } else { DAY_MICROS };
        let cycles = ((before.unwrap_or(micros) - micros) / cycle).round();
        Ok(*before.insert(micros + cycles * cycle))
    };
    cells.iter().map(read).collect()
}

fn of_numbers(
    cells: &[Cell],
    header_unit: Option<f64>,
    separator: u8,
) -> Result<Vec<f64>, Problem> {
    let notation = Notation::of(cells, separator)?;
    let read = |cell: &Cell| notation.read(&cell.text).ok_or_else(|| unreadable(cell, "`12.5`"));
    let numbers = cells.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let Some(&(first, own_unit)) = numbers.first() else { return Ok(Vec::new()) };
    let steps = numbers.windows(2).map(|pair| (pair[1].0 - pair[0].0).abs());
    let step = median(steps.filter(|&step| step > 0.0).collect());
    let unit = match (header_unit.or(own_unit), first) {
        (Some(unit), _) => unit,
        // Any date from 1973 on, counted from 1970.
        (_, 1e17..) => 1e-3,
        (_, 1e14..) => 1.0,
        (_, 1e11..) => 1e3,
        (_, 1e8..) => 1e6,
        // A spreadsheet's own count of days.
        (_, 36_000.0..73_000.0) if step < 1e-3 => DAY_MICROS,
        _ if step <= MAX_BARE_STEP => 1e6,
        _ => {
            return Err(cells[1].problem(format!(
                "steps of {step} could be seconds or milliseconds; name the unit in the header, \
                 as in `time (ms)`, {OR_INTERVAL}"
            )));
        }
    };
    Ok(numbers.iter().map(|&(number, own_unit)| number * own_unit.unwrap_or(unit)).collect())
}

//! From a table's rows to probes in order, each with the time that it stands for.

use lagstorm_link::trace::Probe;

use crate::table::{Meaning, Name};
use crate::trace::{Fault, MAX_LENGTH_MICROS, MAX_PROBES, TOO_MANY_PROBES, times};

const DAY_MICROS: f64 = 86_400e6;
/// Longer steps with no unit are as likely to be milliseconds as seconds.
const MAX_BARE_STEP: f64 = 30.0;

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) line: u32,
    pub(super) micros: f64,
    /// Whether its time is a number with no unit in the cell.
    pub(super) is_bare: bool,
    pub(super) sequence: Option<u16>,
    pub(super) probe: Probe,
}

/// `time` is the name of the column of times, if they are to be used.
pub(super) fn probes(mut rows: Vec<Row>, time: Option<&Name>) -> Result<Vec<Probe>, Fault> {
    if let Some(name) = time.filter(|_| rows.len() > 1) {
        let line = rows[1].line.into();
        let steps = put_in_order(&mut rows, name).map_err(|cause| {
            Fault::at(line, format!("{cause}, or give the trace an `interval`"))
        })?;
        rows.iter_mut().zip(steps).for_each(|(row, step)| row.probe.lasts_micros = step);
    }
    // A missing sequence number is a lost probe, if the numbers are those of one sender.
    let step = |pair: &[Row]| {
        Some(pair[1].sequence?.wrapping_sub(pair[0].sequence?) as i16).filter(|&it| it > 0)
    };
    let steps: Option<Vec<i16>> = rows.windows(2).map(step).collect();
    let mut counts = steps.filter(|steps| steps.contains(&1)).unwrap_or_default().into_iter();
    let mut probes: Vec<Probe> = Vec::new();
    for Row { line, probe, .. } in rows {
        let count = counts.next().unwrap_or(1) as usize;
        if probes.len() + count > MAX_PROBES {
            return Err(Fault::at(line.into(), TOO_MANY_PROBES));
        }
        let lasts_micros = probe.lasts_micros / if time.is_some() { count as u64 } else { 1 };
        probes.push(Probe { lasts_micros, ..probe });
        probes.extend(std::iter::repeat_n(
            Probe { lasts_micros, ..crate::trace::probe(None) },
            count - 1,
        ));
    }
    Ok(probes)
}

/// Gives how long each row lasts.
fn put_in_order(rows: &mut [Row], name: &Name) -> Result<Vec<u64>, &'static str> {
    // With the newest first, rows that share a time are backwards too.
    if rows[0].micros > rows[rows.len() - 1].micros {
        rows.reverse();
    }
    let is_bare = rows[0].is_bare && name.unit.is_none() && rows[0].micros < 1e14;
    if is_bare && name.meaning == Meaning::Other && !rows.is_sorted_by_key(|row| row.micros) {
        return Err(
            "the first column is out of order, so it may not be the time, or the comma may \
                    be a decimal one; add a header that names the `time`",
        );
    }
    rows.sort_by(|a, b| a.micros.total_cmp(&b.micros));
    let steps = rows.windows(2).map(|pair| (pair[1].micros - pair[0].micros) / 1e6);
    let scale = match (rows[0].micros / 1e6, times::median(steps.filter(|&it| it > 0.0).collect()))
    {
        // A spreadsheet's own count of days.
        (36_000.0..73_000.0, Some(..1e-3)) if is_bare => DAY_MICROS / 1e6,
        (_, Some(step)) if is_bare && step > MAX_BARE_STEP => {
            return Err(
                "steps this long could be seconds or milliseconds; name the unit in the header, as in `time (ms)`",
            );
        }
        _ => 1.0,
    };
    // A spreadsheet keeps times to the millisecond.
    let grain = if scale > 1.0 { 1e3 } else { 1.0 };
    let since_first = |row: &Row| ((row.micros - rows[0].micros) * scale / grain).round() * grain;
    let micros: Vec<f64> = rows.iter().map(since_first).collect();
    let is_within = (1.0..=MAX_LENGTH_MICROS).contains(&micros[micros.len() - 1]);
    times::steps(&micros)
        .filter(|_| is_within)
        .ok_or("the times span no time, or over 31 days; mend them")
}

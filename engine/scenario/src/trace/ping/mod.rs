//! What ping and its like print. Their words are translated, so lines are told by their shapes.

mod numbered;
mod run;
mod stamps;
mod windows;

use lagstorm_link::trace::Probe;

use super::Fault;
use crate::table::figures::round_trip_micros;
use crate::table::numbers::micros_per;

/// Gives nothing if no line is one of these tools' probes.
pub(super) fn probes(
    text: &str,
    interval_micros: Option<u64>,
) -> Result<Option<Vec<Probe>>, Fault> {
    let mut stamped = match numbered::probes(text)? {
        stamped if stamped.probes.is_empty() => windows::probes(text)?,
        stamped => stamped,
    };
    match interval_micros {
        Some(micros) => stamped.probes.iter_mut().for_each(|it| it.lasts_micros = micros),
        None => stamps::apply(&mut stamped)?,
    }
    stamped.probes.shrink_to_fit();
    Ok(Some(stamped.probes).filter(|probes| !probes.is_empty()))
}

/// Such as `23.4 ms`, `145µs` or `12мс`, in microseconds, unless the word is the next value's key.
fn time_at_start(text: &str) -> Option<f64> {
    let text = text.trim_start();
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.' && c != ',')?);
    let unit = rest.trim_start().split([' ', '=', '<', ',']).next()?;
    let is_a_key = rest.trim_start()[unit.len()..].trim_start().starts_with(['=', '<']);
    // A translated unit may have lost its letters to a code page, and so may the `µ` of `µs`.
    let is_translated = unit.starts_with(|c: char| !c.is_ascii() || c == '?');
    let translated =
        is_translated.then(|| if unit.ends_with('s') && unit.len() > 1 { 1.0 } else { 1e3 });
    let micros = micros_per(unit).or(translated).filter(|_| !is_a_key)?;
    Some(digits.replace(',', ".").parse::<f64>().ok()? * micros)
}

/// irtt's `rtt=`, or else the last `=23.4 ms` or `<1ms` in a line.
fn round_trip(line: &str) -> Option<f64> {
    if let Some((_, value)) = line.split_once("rtt=") {
        return time_at_start(value);
    }
    let value = |(at, sign): (usize, &str)| {
        Some(time_at_start(&line[at + 1..])? * if sign == "<" { 0.5 } else { 1.0 })
    };
    line.rmatch_indices(['=', '<']).find_map(value)
}

fn checked(micros: Option<f64>, line: u64) -> Result<Option<u32>, Fault> {
    micros
        .map(round_trip_micros)
        .transpose()
        .map_err(|it| Fault::at(line, format!("expected {it}")))
}

/// The number after `flag`, in a copy of the command that was typed.
fn option(line: &str, flag: &str) -> Option<f64> {
    let (_, value) = line.split_once("ping ")?.1.split_once(flag)?;
    value.split_whitespace().next()?.parse().ok().filter(|it| (1e-6..1e6).contains(it))
}

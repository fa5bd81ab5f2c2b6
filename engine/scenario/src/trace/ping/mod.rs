//! What `ping` prints. Its words are translated, so lines are told apart by their shapes.

mod unix;
mod windows;

use lagstorm_link::trace::Probe;

use super::{DEFAULT_INTERVAL_MICROS, Fault, round_trip_micros};

pub(super) fn is_output(text: &str) -> bool {
    text.lines().any(|line| unix::is_probe(line) || windows::is_probe(line))
}

pub(super) fn probes(text: &str, interval_micros: Option<u64>) -> Result<Vec<Probe>, Fault> {
    let is_numbered = text.lines().any(unix::is_probe);
    let mut probes = if is_numbered { unix::probes(text)? } else { windows::probes(text)? };
    if probes.is_empty() {
        let cause = "no line in it is a reply to `ping`, such as one with `time=23 ms`";
        return Err(Fault::Setting(cause.to_owned()));
    }
    if let Some(micros) = interval_micros {
        probes.iter_mut().for_each(|probe| probe.lasts_micros = micros);
    }
    Ok(probes)
}

fn untimed(round_trip_micros: Option<u32>) -> Probe {
    Probe { lasts_micros: DEFAULT_INTERVAL_MICROS, round_trip_micros, loss: None }
}

/// The last `=23.4 ms` or `<1ms` in a line.
fn round_trip(line: &str) -> Option<Result<u32, String>> {
    let sign = line.rfind(['=', '<'])?;
    let value = line[sign + 1..].trim_start();
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.' || c == ',';
    let (digits, unit) = value.split_at(value.find(|c| !is_numeric(c))?);
    let unit = unit.trim_start();
    // A translated unit may have lost its letters to a code page.
    let is_ms = unit.get(..2).is_some_and(|unit| unit.eq_ignore_ascii_case("ms"))
        || unit.starts_with(|c: char| !c.is_ascii() || c == '?');
    let ms: f64 = digits.replace(',', ".").parse().ok().filter(|_| is_ms)?;
    Some(round_trip_micros(if line[sign..].starts_with('<') { ms / 2.0 } else { ms }, digits))
}

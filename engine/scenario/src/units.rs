//! Numbers with units, as people type them. An error is the cause, without its place.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::error::quoted;

pub(crate) const MAX_DURATION: Duration = Duration::from_secs(24 * 3600);
const MAX_DRIFT_PPM: f64 = 200_000.0;

const MICROS_PER_UNIT: [(&[&str], f64); 5] = [
    (&["us", "µs", "μs", "usec"], 1.0),
    (&["ms", "msec", "msecs", "millisecond", "milliseconds"], 1e3),
    (&["s", "sec", "secs", "second", "seconds"], 1e6),
    (&["m", "min", "mins", "minute", "minutes"], 60e6),
    (&["h", "hr", "hrs", "hour", "hours"], 3600e6),
];

/// A number and the unit after it, which may be empty.
struct Term<'a> {
    digits: &'a str,
    number: f64,
    unit: &'a str,
}

/// Splits the first term off `text`. `Ok(None)` means that it does not start with a number.
fn split_term(text: &str) -> Result<Option<(Term<'_>, &str)>, String> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.' || c == ',';
    let text = text.trim();
    let (digits, rest) = text.split_at(text.find(|c| !is_numeric(c)).unwrap_or(text.len()));
    let (unit, rest) = rest.split_at(rest.find(is_numeric).unwrap_or(rest.len()));
    if let Some((whole, fraction)) = digits.split_once(',')
        && fraction.len() == 3
        && !whole.trim_start_matches('0').is_empty()
    {
        let (text, unit) = (quoted(text), unit.trim());
        return Err(format!(
            "the comma in {text} is ambiguous; write `{whole}{fraction}{unit}` or \
             `{whole}.{fraction}{unit}`"
        ));
    }
    let number = digits.replace(',', ".").parse().ok();
    Ok(number.map(|number| (Term { digits, number, unit: unit.trim() }, rest)))
}

/// Reads one number and its unit. `example` shows what is wanted.
fn single_term<'a>(text: &'a str, example: &str) -> Result<Term<'a>, String> {
    match split_term(text)? {
        Some((term, "")) => Ok(term),
        _ => Err(not_like(text, example)),
    }
}

fn not_like(text: &str, example: &str) -> String {
    if text.trim_start().starts_with(['-', '−']) {
        format!("{} cannot be negative", quoted(text))
    } else {
        format!("expected {example}, not {}", quoted(text))
    }
}

fn needs_unit(text: &str, likely: &[String]) -> String {
    let likely: Vec<String> = likely.iter().map(|spelling| quoted(spelling)).collect();
    format!("{} needs a unit; did you mean {}?", quoted(text), likely.join(" or "))
}

/// A time as people type it, such as `150ms` or `1m30s`.
///
/// # Errors
/// A message that says what is wrong with it.
pub fn duration(text: &str) -> Result<Duration, String> {
    let unreadable = || not_like(text, "a time such as `150ms`, `2s` or `1m30s`");
    let (mut rest, mut micros) = (text, 0.0);
    loop {
        let (term, after) = split_term(rest)?.ok_or_else(unreadable)?;
        let unit = term.unit.to_lowercase();
        match MICROS_PER_UNIT.iter().find(|(names, _)| names.contains(&unit.as_str())) {
            Some((_, scale)) => micros += term.number * scale,
            None if !unit.is_empty() || rest.len() < text.len() || !after.is_empty() => {
                return Err(unreadable());
            }
            None if term.number == 0.0 => {}
            None => {
                let digits = term.digits;
                return Err(needs_unit(text, &[format!("{digits}ms"), format!("{digits}s")]));
            }
        }
        if after.is_empty() {
            break;
        }
        rest = after;
    }
    let duration = Duration::from_micros(micros.round() as u64);
    if duration > MAX_DURATION {
        return Err(format!("{} is over the limit of 24 h", quoted(text)));
    }
    Ok(duration)
}

/// A duration that may follow a plus-or-minus sign.
pub(crate) fn spread(text: &str) -> Result<Duration, String> {
    let signs = ["+/-", "+-", "±"];
    duration(signs.iter().find_map(|sign| text.trim().strip_prefix(sign)).unwrap_or(text))
}

/// A percentage, as a share from 0 to 1.
pub fn share(text: &str) -> Result<f64, String> {
    const EXAMPLE: &str = "a percentage such as `2%`";
    let Term { digits, number, unit } = single_term(text, EXAMPLE)?;
    match unit.to_lowercase().as_str() {
        "%" | "％" | "percent" if number <= 100.0 => Ok(number / 100.0),
        "%" | "％" | "percent" => Err(format!("{} is over 100%", quoted(text))),
        "" if number == 0.0 => Ok(0.0),
        "" if number <= 1.0 => {
            let as_percent = (number * 1e10).round() / 1e8;
            Err(needs_unit(text, &[format!("{as_percent}%"), format!("{digits}%")]))
        }
        "" => Err(needs_unit(text, &[format!("{digits}%")])),
        _ => Err(not_like(text, EXAMPLE)),
    }
}

/// A rate such as `256kbit`.
pub fn bits_per_second(text: &str) -> Result<u64, String> {
    const EXAMPLE: &str = "a rate such as `256kbit` or `1 Mbps`";
    let Term { digits, number, unit } = single_term(text, EXAMPLE)?;
    if unit.ends_with("Bps") || unit.ends_with("B/s") {
        return Err(format!(
            "{} could mean bytes or bits; write it in `kbit` or `Mbit`",
            quoted(text)
        ));
    }
    let lower = unit.to_lowercase();
    let suffixes = ["bits/s", "bit/s", "bits", "bit", "bps", "b/s"];
    let scale = match suffixes.iter().find_map(|suffix| lower.strip_suffix(suffix)) {
        Some("") => 1.0,
        Some("k") => 1e3,
        Some("m") => 1e6,
        Some("g") => 1e9,
        None if unit.is_empty() && number == 0.0 => 0.0,
        None if unit.is_empty() && number >= 10_000.0 => {
            return Err(needs_unit(
                text,
                &[format!("{}kbit", number / 1e3), format!("{digits}kbit")],
            ));
        }
        None if unit.is_empty() => {
            return Err(needs_unit(text, &[format!("{digits}kbit"), format!("{digits}Mbit")]));
        }
        _ => return Err(not_like(text, EXAMPLE)),
    };
    Ok((number * scale).round() as u64)
}

pub(crate) fn drift_ppm(text: &str) -> Result<f64, String> {
    const EXAMPLE: &str = "a drift such as `200ppm` or `-0.5%`";
    let trimmed = text.trim();
    let (sign, unsigned) = match trimmed.strip_prefix(['-', '−']) {
        Some(rest) => (-1.0, rest),
        None => (1.0, trimmed.strip_prefix('+').unwrap_or(trimmed)),
    };
    let Term { number, unit, .. } = single_term(unsigned, EXAMPLE)?;
    let ppm = match unit.to_lowercase().as_str() {
        "ppm" => number,
        "%" => number * 1e4,
        "" if number == 0.0 => 0.0,
        "" => return Err(needs_unit(text, &[format!("{trimmed}ppm")])),
        _ => return Err(not_like(unsigned, EXAMPLE)),
    };
    if ppm > MAX_DRIFT_PPM {
        return Err(format!("{} is beyond the limit of 20% either way", quoted(text)));
    }
    Ok(sign * ppm + 0.0)
}

/// A number that may have a fraction and, after it, one of `units`.
pub(crate) fn number(text: &str, units: &[&str]) -> Result<f64, String> {
    let term = single_term(text, "a number")?;
    if !term.number.is_finite() || !is_one_of(term.unit, units) {
        return Err(not_like(text, "a number"));
    }
    Ok(term.number)
}

fn is_one_of(unit: &str, units: &[&str]) -> bool {
    unit.is_empty() || units.iter().any(|known| known.eq_ignore_ascii_case(unit))
}

/// A whole number that may have thousands separators and, after it, one of `units`.
pub(crate) fn whole(text: &str, range: RangeInclusive<u64>, units: &[&str]) -> Result<u64, String> {
    let trimmed = text.trim().trim_start_matches('+');
    let (digits, unit) =
        trimmed.split_at(trimmed.find(char::is_alphabetic).unwrap_or(trimmed.len()));
    let digits = digits.trim_end();
    let groups: Vec<&str> = digits.strip_suffix(".0").unwrap_or(digits).split([',', '_']).collect();
    let is_digits = |group: &&str| !group.is_empty() && group.bytes().all(|b| b.is_ascii_digit());
    let is_grouped = groups[1..].iter().all(|group| group.len() == 3);
    if !(groups.iter().all(is_digits) && is_grouped && is_one_of(unit, units)) {
        return Err(not_like(text, "a whole number"));
    }
    let (min, max) = (range.start(), range.end());
    (groups.concat().parse().ok().filter(|number| range.contains(number)))
        .ok_or_else(|| format!("{} is outside the limits of {min} to {max}", quoted(text)))
}

pub(crate) fn flag(text: &str) -> Result<bool, String> {
    match text.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err(format!("expected `true` or `false`, not {}", quoted(text))),
    }
}

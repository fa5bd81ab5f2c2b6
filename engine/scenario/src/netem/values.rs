//! Numbers with tc's units, which are not those of the rest of a scenario.

use std::time::Duration;

use crate::error::quoted;
use crate::units;

/// The kernel holds jitter as 31 bits of nanoseconds.
const MAX_JITTER: Duration = Duration::from_secs(2);
const MAX_OVERHEAD_BYTES: u64 = 65_535;

/// A number and its unit in lower case.
fn split(text: &str, example: &str) -> Result<(f64, String), String> {
    let digits = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '%');
    let number = units::number(digits, &[]).map_err(|_| not_like(text, example))?;
    Ok((number, text[digits.len()..].to_lowercase()))
}

fn not_like(text: &str, example: &str) -> String {
    format!("expected {example}, not {}", quoted(text))
}

/// A bare number is microseconds.
pub(super) fn time(text: &str) -> Result<Duration, String> {
    const EXAMPLE: &str = "a time such as `75ms`";
    let (number, unit) = split(text, EXAMPLE)?;
    let micros = match unit.as_str() {
        "s" | "sec" | "secs" => number * 1e6,
        "ms" | "msec" | "msecs" => number * 1e3,
        "" | "us" | "usec" | "usecs" => number,
        "ns" | "nsec" | "nsecs" => number / 1e3,
        _ => return Err(not_like(text, EXAMPLE)),
    };
    if micros > 3600e6 {
        return Err(format!("{} is over the limit of 1 h", quoted(text)));
    }
    Ok(Duration::from_micros(micros.round() as u64))
}

pub(super) fn jitter(text: &str) -> Result<Duration, String> {
    Some(time(text)?)
        .filter(|&amount| amount <= MAX_JITTER)
        .ok_or_else(|| format!("{} is over the limit of 2 s for jitter and slots", quoted(text)))
}

/// A bare number is a percentage too.
pub(super) fn share(text: &str) -> Result<f64, String> {
    let digits = text.strip_suffix('%').unwrap_or(text);
    // A listing prints very small ones with an exponent.
    match digits.parse().or_else(|_| units::number(digits, &[])) {
        Ok(percent @ 0.0..=100.0) => Ok(percent / 100.0),
        _ => Err(not_like(text, "a percentage from `0%` to `100%`")),
    }
}

/// A bare number is bits, and `bps` is bytes.
pub(super) fn bits_per_second(text: &str) -> Result<u64, String> {
    const EXAMPLE: &str = "a rate such as `256kbit`";
    let (number, unit) = split(text, EXAMPLE)?;
    let (prefix, bits) = match (unit.strip_suffix("bit"), unit.strip_suffix("bps")) {
        (Some(prefix), _) => (prefix, 1.0),
        (_, Some(prefix)) => (prefix, 8.0),
        _ if unit.is_empty() => ("", 1.0),
        _ if unit == "%" => {
            let text = quoted(text);
            return Err(format!("{text} is a share of a device's speed; write {EXAMPLE}"));
        }
        _ => return Err(not_like(text, EXAMPLE)),
    };
    let (letter, step) = prefix.strip_suffix('i').map_or((prefix, 1000_u64), |it| (it, 1024));
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == letter);
    let power = power.filter(|_| prefix != "i").ok_or_else(|| not_like(text, EXAMPLE))?;
    Ok((number * bits * step.pow(power as u32) as f64).round() as u64)
}

/// Packets or bytes, where `k` is 1,024.
pub(super) fn size(text: &str) -> Result<u32, String> {
    const EXAMPLE: &str = "a size such as `1000` or `64k`";
    let (number, unit) = split(text, EXAMPLE)?;
    let size = match unit.as_str() {
        "" | "b" => number,
        "k" | "kb" => number * 1024.0,
        "m" | "mb" => number * 1024.0 * 1024.0,
        _ => return Err(not_like(text, EXAMPLE)),
    };
    u32::try_from(size as u64).map_err(|_| format!("{} is too large for tc", quoted(text)))
}

pub(super) fn count(text: &str) -> Result<u32, String> {
    Ok(units::whole(text, 0..=u32::MAX.into(), &[])? as u32)
}

pub(super) fn seed(text: &str) -> Result<u64, String> {
    units::whole(text, 0..=u64::MAX, &[])
}

/// Bytes, which may be negative.
pub(super) fn overhead(text: &str) -> Result<i32, String> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    Ok(sign * units::whole(digits, 0..=MAX_OVERHEAD_BYTES, &[])? as i32)
}

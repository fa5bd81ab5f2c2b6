//! Ranges such as `1s..3s`, which an event may have in place of a time, a share or a rate.

use crate::error::quoted;
use crate::units;

/// The keys whose values are times, shares or rates.
const KEYS: &[&str] = &[
    "at",
    "for",
    "every",
    "until",
    "ramp",
    "ping",
    "delay",
    "jitter",
    "amount",
    "loss",
    "rate",
    "reorder",
    "by",
    "duplicate",
    "corrupt",
    "queue",
    "age",
    "up",
    "down",
];

/// An event is read once for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Lower,
    Upper,
}

/// That end of the value of `key`, or all of it if it is no range. Outside an event there is no `end`.
pub(super) fn pick<'a, T>(
    (key, text): (&str, &'a str),
    end: Option<End>,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<&'a str, String> {
    let Some((lower, upper)) = text.split_once("..").filter(|_| KEYS.contains(&key)) else {
        return Ok(text);
    };
    let end = end.ok_or(
        "a range can stand only in an event; to run each of several values, use a `matrix`",
    )?;
    let ends = [lower, upper].map(str::trim);
    if ends.contains(&"") || upper.starts_with('.') {
        return Err(format!("expected a range such as `1s..3s`, not {}", quoted(text)));
    }
    ends.iter().try_for_each(|it| parse(it).map(drop))?;
    if size(ends[0]) > size(ends[1]) {
        return Err(format!("{} goes downwards; write the lower end first", quoted(text)));
    }
    Ok(ends[end as usize])
}

fn size(text: &str) -> f64 {
    (units::spread(text).map(|time| time.as_secs_f64()))
        .or_else(|_| units::share(text))
        .or_else(|_| units::bits_per_second(text).map(|rate| rate as f64))
        .unwrap_or_default()
}

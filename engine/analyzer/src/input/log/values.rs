//! One cell of a log. An error says what was expected.

use chrono::{DateTime, NaiveDateTime, NaiveTime, Timelike};

use crate::datagram::MAX_MICROS;

pub(super) type Expected = &'static str;

/// A number from 0 up, with a point or a comma before its decimals.
pub(super) fn number(text: &str) -> Result<f64, Expected> {
    let number: Option<f64> = text.parse().or_else(|_| text.replacen(',', ".", 1).parse()).ok();
    number.filter(|number| (0.0..1e20).contains(number)).ok_or("a number from 0 up")
}

/// Spreadsheets give whole numbers decimals, or separate their thousands.
pub(super) fn whole(text: &str) -> Result<u64, Expected> {
    let plain = || {
        let digits = [".0", ".00", ",0", ",00"]
            .iter()
            .find_map(|zeros| text.strip_suffix(zeros))
            .unwrap_or(text);
        let mut groups = digits.split([',', ' ', '\u{a0}', '\u{202f}']);
        let first = groups.next()?.to_owned();
        groups.try_fold(first, |all, group| (group.len() == 3).then(|| all + group))?.parse().ok()
    };
    let in_hex = || u64::from_str_radix(text.strip_prefix("0x")?, 16).ok();
    text.parse().ok().or_else(in_hex).or_else(plain).ok_or("a whole number")
}

pub(super) fn time(text: &str, unit_micros: f64) -> Result<i64, Expected> {
    let as_date = || {
        let spaced = text.replacen('T', " ", 1);
        let zoned = DateTime::parse_from_str(&spaced, "%Y-%m-%d %H:%M:%S%.f %#z");
        let plain = || NaiveDateTime::parse_from_str(&spaced, "%Y-%m-%d %H:%M:%S%.f");
        zoned
            .map(|it| it.timestamp_micros())
            .or_else(|_| plain().map(|it| it.and_utc().timestamp_micros()))
            .ok()
    };
    let of_day = || {
        let time = NaiveTime::parse_from_str(text, "%H:%M:%S%.f").ok()?;
        Some(
            i64::from(time.num_seconds_from_midnight()) * 1_000_000
                + i64::from(time.nanosecond() / 1000),
        )
    };
    let micros = number(text).ok().map(|count| (count * unit_micros).round() as i64);
    match micros.or_else(as_date).or_else(of_day) {
        Some(micros @ 0..MAX_MICROS) => Ok(micros),
        Some(MAX_MICROS..) => Err(
            "an earlier time (name the column `time_ms`, `time_us` or `time_ns` for those units)",
        ),
        _ => Err("a number from 0 up, or a time such as `2026-01-31T12:00:00.250Z`"),
    }
}

pub(super) fn bytes(text: &str, out: &mut Vec<u8>) -> Result<(), Expected> {
    let digits = text.strip_prefix("0x").unwrap_or(text).replace([':', ' '], "");
    out.resize(digits.len() / 2, 0);
    let fits = out.len() <= u16::MAX.into();
    hex::decode_to_slice(digits, out).ok().filter(|()| fits).ok_or("at most 65,535 bytes in hex")
}

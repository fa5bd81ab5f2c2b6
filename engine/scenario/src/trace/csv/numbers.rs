//! Numbers as spreadsheets write them, where only the whole column tells what `1,234` means.

use std::ops::Range;

use crate::error::{Problem, quoted};

/// A cell, and its place in the file.
pub(super) struct Cell {
    pub(super) text: String,
    pub(super) span: Range<usize>,
}

impl Cell {
    pub(super) fn problem(&self, cause: impl Into<String>) -> Problem {
        Problem::new(self.span.clone(), cause)
    }
}

/// A code page's `µ`, like its no-break space, is decoded as U+FFFD.
pub(super) fn micros_per(unit: &str) -> Option<f64> {
    match unit.to_lowercase().as_str() {
        "ns" | "nsec" | "nanos" | "nanoseconds" => Some(1e-3),
        "us" | "µs" | "μs" | "\u{fffd}s" | "usec" | "micros" | "microseconds" => Some(1.0),
        "ms" | "msec" | "millis" | "milliseconds" => Some(1e3),
        "s" | "sec" | "secs" | "seconds" => Some(1e6),
        "minutes" => Some(60e6),
        _ => None,
    }
}

/// A cell's digits, without any spaces or apostrophes that group them, and its unit if it has one.
fn split(text: &str) -> Option<(String, Option<f64>)> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[digits.len()..];
    let unit = if unit.is_empty() { None } else { Some(micros_per(unit)?) };
    let mut groups = digits.trim_end().trim_start_matches('\'').split([' ', '\'', '’', '\u{fffd}']);
    let is_group = |group: &str| group.split(['.', ',']).next().is_some_and(|it| it.len() == 3);
    let first = groups.next().filter(|_| groups.clone().all(is_group))?;
    let digits = groups.fold(first.replace('−', "-"), |digits, group| digits + group);
    digits
        .replace(['.', ','], "")
        .parse::<f64>()
        .is_ok_and(f64::is_finite)
        .then_some((digits, unit))
}

pub(super) fn is_number(text: &str) -> bool {
    split(text).is_some()
}

/// The decimal mark, if these digits alone show it.
fn shown_mark(digits: &str) -> Option<char> {
    let last = digits.rfind(['.', ','])?;
    let (mark, other) = if digits[last..].starts_with('.') { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = (digits[..last].trim_start_matches(['+', '-']), &digits[last + 1..]);
    if whole.contains(mark) {
        return Some(other);
    }
    let could_group =
        fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    (!could_group).then_some(mark)
}

/// How one column writes its numbers.
#[derive(Clone, Copy)]
pub(super) struct Notation {
    decimal_mark: char,
}

impl Notation {
    pub(super) fn of(cells: &[Cell], separator: u8) -> Result<Self, Problem> {
        let numbers = || cells.iter().filter_map(|cell| Some((cell, split(&cell.text)?.0)));
        if let Some(decimal_mark) = numbers().find_map(|(_, digits)| shown_mark(&digits)) {
            return Ok(Self { decimal_mark });
        }
        let Some((cell, digits)) = numbers().find(|(_, digits)| digits.contains(['.', ','])) else {
            return Ok(Self { decimal_mark: '.' });
        };
        let mark = if digits.contains('.') { '.' } else { ',' };
        let all_have_it = numbers().all(|(_, it)| it.contains(mark) || it == "0" || it == "-1");
        match (mark, separator) {
            _ if all_have_it && (mark, separator) != (',', b',') => Ok(Self { decimal_mark: mark }),
            (',', b',') if !all_have_it => Ok(Self { decimal_mark: '.' }),
            ('.', separator) if separator != b';' => Ok(Self { decimal_mark: '.' }),
            _ => Err(cell.problem(format!(
                "{} could be {} or a thousandth of that; save the column without thousands \
                 separators, or with one more decimal",
                quoted(&cell.text),
                digits.replace(mark, "")
            ))),
        }
    }

    /// The number, and the microseconds in its own unit if it has one.
    pub(super) fn read(self, text: &str) -> Option<(f64, Option<f64>)> {
        let (digits, unit) = split(text)?;
        let grouping = if self.decimal_mark == '.' { ',' } else { '.' };
        let (whole, fraction) = digits.split_once(self.decimal_mark).unwrap_or((&digits, ""));
        let is_grouped = whole.split(grouping).skip(1).all(|group| group.len() == 3);
        let point = if fraction.is_empty() { "" } else { "." };
        let number = format!("{}{point}{fraction}", whole.replace(grouping, "")).parse().ok()?;
        is_grouped.then_some((number, unit))
    }
}

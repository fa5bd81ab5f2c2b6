//! Numbers as spreadsheets write them, where only the rest of the column tells what `1,234` means.

use super::Expected;

const AMBIGUOUS: Expected = "a number that has one reading, unlike `1.500` or `1,500`; save the \
                             column without thousands separators, or with one more decimal";

/// A code page's `µ`, like its no-break space, is decoded as U+FFFD.
pub(crate) fn micros_per(unit: &str) -> Option<f64> {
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
pub(super) fn split(text: &str) -> Option<(String, Option<f64>)> {
    let digits = text.trim_end_matches(|c: char| c.is_alphabetic());
    let unit = &text[digits.len()..];
    let unit = if unit.is_empty() { None } else { Some(micros_per(unit)?) };
    let spacers = [' ', '\u{a0}', '\u{202f}', '\'', '’', '\u{fffd}'];
    let mut groups = digits.trim_end().trim_start_matches('\'').split(spacers);
    let is_group = |group: &str| group.split(['.', ',']).next().is_some_and(|it| it.len() == 3);
    let first = groups.next().filter(|_| groups.clone().all(is_group))?;
    let digits = groups.fold(first.replace('−', "-"), |digits, group| digits + group);
    let value = with_mark(&digits, shown_mark(&digits).unwrap_or('.'));
    value.map(|_| (digits, unit))
}

/// The decimal mark, if these digits alone show it.
fn shown_mark(digits: &str) -> Option<char> {
    let last = digits.rfind(['.', ','])?;
    let (mark, other) = if digits[last..].starts_with('.') { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = (digits[..last].trim_start_matches(['+', '-']), &digits[last + 1..]);
    let could_group =
        fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    if whole.contains(mark) { Some(other) } else { (!could_group).then_some(mark) }
}

fn with_mark(digits: &str, mark: char) -> Option<f64> {
    let grouping = if mark == '.' { ',' } else { '.' };
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let is_grouped = whole.split(grouping).skip(1).all(|group| group.len() == 3);
    let point = if fraction.is_empty() { "" } else { "." };
    let number: f64 = format!("{}{point}{fraction}", whole.replace(grouping, "")).parse().ok()?;
    (is_grouped && number.is_finite()).then_some(number)
}

/// How one column writes its numbers, as far as its cells have shown.
#[derive(Default)]
pub(super) struct Notation {
    shown_mark: Option<char>,
    /// The mark in cells such as `1,234`.
    doubtful_mark: Option<char>,
    has_whole_numbers: bool,
}

impl Notation {
    pub(super) fn learn(&mut self, text: &str) {
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            self.has_whole_numbers |= !matches!(text, "" | "0");
            return;
        }
        let Some((digits, _)) = self.shown_mark.is_none().then(|| split(text)).flatten() else {
            return;
        };
        let mark = digits.chars().find(|c| matches!(c, '.' | ','));
        self.shown_mark = shown_mark(&digits);
        self.doubtful_mark = self.doubtful_mark.or(mark);
        self.has_whole_numbers |= mark.is_none() && digits != "0" && digits != "-1";
    }

    /// The number, and the microseconds in its own unit if it has one.
    pub(super) fn read(
        &mut self,
        text: &str,
        separator: u8,
    ) -> Result<Option<(f64, Option<f64>)>, Expected> {
        self.learn(text);
        let mark = match (self.shown_mark, self.doubtful_mark, separator, self.has_whole_numbers) {
            (Some(mark), ..) => mark,
            (_, Some('.'), b';', true) | (_, Some(','), b',', false) => return Err(AMBIGUOUS),
            (_, Some(','), b',', true) => '.',
            (_, Some(','), b';', _) | (_, Some(','), _, false) => ',',
            (_, Some(','), ..) => return Err(AMBIGUOUS),
            _ => '.',
        };
        if let Some(number) = text.parse().ok().filter(|it: &f64| mark == '.' && it.is_finite()) {
            return Ok(Some((number, None)));
        }
        // A column that two programs wrote may have both marks.
        let value = |digits: &str| {
            with_mark(digits, mark).or_else(|| with_mark(digits, shown_mark(digits)?))
        };
        Ok(split(text).and_then(|(digits, unit)| Some((value(&digits)?, unit))))
    }
}

//! Times of day. A trace needs only the steps between them, so the date before one is passed over,
//! and the order of its day and month never matters.

/// Such as `2026-03-01`, `1.3.26` or `01-Mar-2026`, with no time.
pub(super) fn is_date(text: &str) -> bool {
    let has_three_parts = |separator: char| text.split(separator).count() == 3;
    text.starts_with(|c: char| c.is_ascii_digit())
        && !text.contains([':', ' '])
        && (has_three_parts('-') || has_three_parts('/') || has_three_parts('.') && is_dotted(text))
}

/// `1.234.567` is a number.
fn is_dotted(date: &str) -> bool {
    date.split('.').nth(1).is_some_and(|month| month.len() <= 2)
}

/// Reads `14:05`, `2:05:09 PM`, `2026-03-01T14:05:09.250+01:00` and the like, as well as the
/// `05:09.2` to which a spreadsheet cuts them.
pub(super) fn seconds_of_day(text: &str) -> Option<f64> {
    let is_numeric = |c: char| c.is_ascii_digit() || matches!(c, ':' | '.' | ',');
    let date = text[..text.find(':')?].trim_end_matches(|c: char| c.is_ascii_digit());
    let rest = &text[date.len()..];
    let (clock, suffix) = rest.split_at(rest.find(|c| !is_numeric(c)).unwrap_or(rest.len()));
    let number = |part: &str| part.replace(',', ".").parse::<f64>().ok();
    let parts: Vec<f64> = clock.split(':').map(number).collect::<Option<_>>()?;
    let (hours, minutes, seconds) = match parts[..] {
        [minutes, seconds] if clock.contains(['.', ',']) => (0.0, minutes, seconds),
        [hours, minutes] => (hours, minutes, 0.0),
        [hours, minutes, seconds] => (hours, minutes, seconds),
        _ => return None,
    };
    let suffix = suffix.trim().to_lowercase().replace('.', "");
    let (hours, zone) = match (suffix.strip_prefix("am"), suffix.strip_prefix("pm")) {
        (Some(zone), _) => (hours % 12.0, zone),
        (_, Some(zone)) => (hours % 12.0 + 12.0, zone),
        _ => (hours, suffix.as_str()),
    };
    let minutes_ahead = minutes_ahead(zone.trim())?;
    (hours < 1000.0 && minutes < 60.0 && seconds < 61.0)
        .then_some((hours * 60.0 + minutes - minutes_ahead) * 60.0 + seconds)
}

/// A zone that has only a name is taken to stay the same.
fn minutes_ahead(zone: &str) -> Option<f64> {
    let offset = zone.trim_matches(|c: char| c.is_alphabetic() || c == ' ').replace(':', "");
    if offset.is_empty() {
        return Some(0.0);
    }
    let number = offset.parse::<i16>().ok().filter(|_| offset.starts_with(['+', '-']))?;
    Some(if offset.len() <= 3 { number * 60 } else { number / 100 * 60 + number % 100 }.into())
}

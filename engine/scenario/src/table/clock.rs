//! Times of day, with or without a date.

use chrono::NaiveDate;

use super::Expected;

const DAY_SECONDS: f64 = 86_400.0;

/// Such as `14:05`, `2:05:09 PM` or `2026-03-01T14:05:09.250+01:00`.
pub(crate) struct Moment<'a> {
    date: &'a str,
    local_seconds: f64,
    zone_seconds: f64,
    /// A day, or an hour for the `05:09.2` to which a spreadsheet cuts a time.
    cycle_seconds: f64,
}

impl<'a> Moment<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let is_numeric = |c: char| c.is_ascii_digit() || matches!(c, ':' | '.' | ',');
        let date = text[..text.find(':')?].trim_end_matches(|c: char| c.is_ascii_digit());
        let rest = &text[date.len()..];
        let (clock, suffix) = rest.split_at(rest.find(|c| !is_numeric(c)).unwrap_or(rest.len()));
        let number = |part: &str| part.replace(',', ".").parse::<f64>().ok();
        let parts: Vec<f64> = clock.split(':').map(number).collect::<Option<_>>()?;
        let (hours, minutes, seconds, cycle_seconds) = match parts[..] {
            [minutes, seconds] if clock.contains(['.', ',']) => (0.0, minutes, seconds, 3600.0),
            [hours, minutes] => (hours, minutes, 0.0, DAY_SECONDS),
            [hours, minutes, seconds] => (hours, minutes, seconds, DAY_SECONDS),
            _ => return None,
        };
        let suffix = suffix.trim().to_lowercase().replace('.', "");
        let (hours, zone) = match (suffix.strip_prefix("am"), suffix.strip_prefix("pm")) {
            (Some(zone), _) => (hours % 12.0, zone),
            (_, Some(zone)) => (hours % 12.0 + 12.0, zone),
            _ => (hours, suffix.as_str()),
        };
        let local_seconds = (hours * 60.0 + minutes) * 60.0 + seconds;
        let moment =
            Self { date, local_seconds, zone_seconds: minutes_ahead(zone)? * 60.0, cycle_seconds };
        (hours < 1000.0 && minutes < 60.0 && seconds < 61.0 && !date.ends_with('.'))
            .then_some(moment)
    }

    /// Since 1970, if the year comes first. Any other order of day and month could be two dates.
    fn days(&self) -> Option<i32> {
        let mut parts = self.date.trim_end_matches([' ', 'T', '_']).split(['-', '/', '.']);
        let year = parts.next().filter(|year| year.len() == 4)?.parse().ok()?;
        let date =
            NaiveDate::from_ymd_opt(year, parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(date?.to_epoch_days())
    }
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

/// Follows a series of moments over midnight.
#[derive(Default)]
pub(crate) struct Clock {
    date: String,
    local_seconds: Option<f64>,
    cycles: f64,
}

impl Clock {
    /// A moment with no date, or with one that can be read in two ways, is near the one before it.
    pub(crate) fn micros(&mut self, moment: &Moment) -> Result<f64, Expected> {
        let before = self.local_seconds.replace(moment.local_seconds);
        let wraps = before.map(|it| ((it - moment.local_seconds) / moment.cycle_seconds).round());
        match (moment.days(), wraps) {
            (Some(days), _) => self.cycles = days.into(),
            (None, Some(0.0)) if moment.date != self.date => {
                return Err(
                    "a date with its year first, as in `2026-01-31`, since the rows span days",
                );
            }
            (None, Some(wraps)) if moment.date != self.date || moment.date.is_empty() => {
                self.cycles += wraps
            }
            _ => {}
        }
        moment.date.clone_into(&mut self.date);
        let within_day = ((moment.local_seconds - moment.zone_seconds) * 1e6).round();
        Ok(self.cycles * moment.cycle_seconds * 1e6 + within_day)
    }
}

//! Rounder and milder numbers.

use std::time::Duration;

use lagstorm_scenario::draft::{Draft, Unit};

/// Times that make a scenario harsher, not milder, as they get smaller.
const ONLY_ROUNDED: &[&str] = &[
    "disconnect_timeout",
    "queue",
    "duration",
    "interpolation_delay",
    "max_rewind",
    "every",
    "nat_timeout",
];
/// The whole numbers that are an amount of something, and not a choice.
const COUNTED: &[&str] = &["players", "save_interval", "spectator_delay"];
/// Those that are no milder for being smaller.
const COUNTED_BUT_ONLY_ROUNDED: &[&str] = &["mtu", "snapshot_rate"];

/// What might stand for `value` under `key`, the simplest first.
pub(super) fn simpler(key: &str, value: &Draft) -> Vec<Draft> {
    match *value {
        Draft::Range(ref ends) => ends.to_vec(),
        Draft::Time(time) => {
            let zero = (key == "at" && !time.is_zero()).then_some(0);
            let micros = candidates(time.as_micros() as u64, !ONLY_ROUNDED.contains(&key));
            let times = zero.into_iter().chain(micros.into_iter().filter(|&it| it >= 1000));
            times.map(|micros| Draft::Time(Duration::from_micros(micros))).collect()
        }
        Draft::Number(number, unit) => {
            let thousandths =
                candidates((number.abs() * 1000.0).round() as u64, unit != Unit::Kbit);
            let numbers = thousandths
                .into_iter()
                .filter(|&it| it >= 1000 || it as f64 > number.abs() * 500.0);
            numbers.map(|it| Draft::Number((it as f64 / 1000.0).copysign(number), unit)).collect()
        }
        Draft::Count(count)
            if COUNTED.contains(&key) || COUNTED_BUT_ONLY_ROUNDED.contains(&key) =>
        {
            candidates(count, COUNTED.contains(&key)).into_iter().map(Draft::Count).collect()
        }
        _ => Vec::new(),
    }
}

fn significant_digits(number: u64) -> usize {
    number.to_string().trim_end_matches('0').len()
}

/// Each has fewer significant digits, or as many and is smaller, so taking them comes to an end.
fn candidates(number: u64, may_fall: bool) -> Vec<u64> {
    let Some(magnitude) = number.checked_ilog10() else { return Vec::new() };
    let powers = || (0..=magnitude).map(|exponent| 10_u64.pow(exponent));
    let steps = powers().flat_map(|power| [1, 2, 5].map(|digit| power.saturating_mul(digit)));
    let smaller = steps.filter(|&step| may_fall && step < number && step >= number / 50);
    let rounded = powers().rev().take(3).flat_map(|power| {
        let (down, up) = (number / power * power, number.div_ceil(power).saturating_mul(power));
        if number - down <= up - number { [down, up] } else { [up, down] }
    });
    let rounder = rounded.filter(|&it| significant_digits(it) < significant_digits(number));
    smaller.chain(rounder).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn smaller_numbers_come_before_the_nearest_round_ones() {
        assert_eq!(candidates(187, true), [5, 10, 20, 50, 100, 200, 100, 190, 180]);
        assert_eq!(candidates(187, false), [200, 100, 190, 180]);
        assert!(candidates(300, false).is_empty());
        assert!(candidates(1, true).is_empty());
    }

    #[test]
    fn a_clients_settings_are_only_rounded() {
        let simpler = |key, value| Draft::List(simpler(key, &value)).to_string();
        let time = || Draft::Time(Duration::from_millis(170));
        assert_eq!(simpler("interpolation_delay", time()), "[200ms, 100ms]");
        assert_eq!(simpler("max_rewind", time()), "[200ms, 100ms]");
        assert_eq!(simpler("snapshot_rate", Draft::Count(27)), "[30, 20]");
        assert_eq!(
            simpler("bandwidth_budget", Draft::Number(61.0, Unit::Kbit)),
            "[60kbit, 70kbit]"
        );
    }
}

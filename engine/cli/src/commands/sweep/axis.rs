//! The values that one `--vary` stands for.

use lagstorm_chaos::sweep::Axis;
use lagstorm_scenario::{parse_duration, parse_rate};

const MAX_VALUES: usize = 100;
/// Without a step, a range is cut into at most this many parts; or into ones, if that makes few more.
const PARTS: f64 = 8.0;
const MAX_PARTS_OF_ONE: f64 = 16.0;

/// `KEY=A..B`, `KEY=A..B:STEP` or `KEY=A,B,C`.
pub(super) fn parse(flag: &str) -> Result<Axis, String> {
    let (key, values) = flag.split_once('=').ok_or("expected KEY=A..B, as in ping=0..300ms")?;
    // Several ranges are a list, of values for an event to draw from.
    let is_a_range = |from| number_and_unit(from).is_ok() && values.matches("..").count() == 1;
    let values: Vec<String> = match values.split_once("..").filter(|(from, _)| is_a_range(*from)) {
        Some((from, rest)) => {
            let (to, step) =
                rest.split_once(':').map_or((rest, None), |(to, step)| (to, Some(step)));
            range(from, to.trim_start_matches(['=', '.']), step)?
        }
        None => values.split(',').map(|value| value.trim().to_owned()).collect(),
    };
    if values.len() > MAX_VALUES {
        return Err(format!("this is over the limit of {MAX_VALUES} values"));
    } else if values.iter().any(String::is_empty) {
        return Err("a value is missing".to_owned());
    } else if let Some(again) = (1..values.len()).find(|&it| values[..it].contains(&values[it])) {
        return Err(format!("`{}` is listed twice", values[again]));
    }
    Ok(Axis { key: key.trim().to_owned(), values })
}

fn number_and_unit(text: &str) -> Result<(f64, &str), String> {
    let text = text.trim();
    let is_numeric = |c: char| c.is_ascii_digit() || matches!(c, '.' | ',' | '-' | '+');
    let (digits, unit) = text.split_at(text.find(|c| !is_numeric(c)).unwrap_or(text.len()));
    let number = digits.replace(',', ".").parse().ok().filter(|it: &f64| it.abs() < 1e15);
    Ok((number.ok_or_else(|| format!("expected a number, not `{text}`"))?, unit.trim()))
}

/// The numbers, in one unit. One that has none takes the others'.
fn in_one_unit(texts: &[&str]) -> Result<(Vec<f64>, String), String> {
    let terms: Vec<(f64, &str)> =
        texts.iter().map(|it| number_and_unit(it)).collect::<Result<_, _>>()?;
    let unit = terms.iter().map(|(_, unit)| *unit).find(|it| !it.is_empty()).unwrap_or_default();
    let is_plain = |other: &str| other.is_empty() || other.eq_ignore_ascii_case(unit);
    if terms.iter().all(|(_, other)| is_plain(other))
        && !unit.contains(|c: char| c.is_ascii_digit())
    {
        return Ok((terms.iter().map(|(number, _)| *number).collect(), unit.to_owned()));
    }
    let all =
        |parse: fn(&str) -> Option<f64>| texts.iter().map(|it| parse(it)).collect::<Option<_>>();
    (all(|it| Some(parse_duration(it).ok()?.as_secs_f64() * 1e3)).zip(Some("ms".to_owned())))
        .or_else(|| all(|it| Some(parse_rate(it).ok()? as f64 / 1e3)).zip(Some("kbit".to_owned())))
        .ok_or_else(|| "its numbers have units of different kinds".to_owned())
}

/// Both ends, and round numbers between them.
fn range(from: &str, to: &str, step: Option<&str>) -> Result<Vec<String>, String> {
    let (numbers, unit) = in_one_unit(&[from, to].into_iter().chain(step).collect::<Vec<_>>())?;
    let (from, to) = (numbers[0], numbers[1]);
    let (origin, step) = match numbers.get(2) {
        _ if from > to => return Err("the range must go upwards".to_owned()),
        Some(&step) if step <= 0.0 => return Err("the step must be above zero".to_owned()),
        Some(&step) => (from, step),
        None => (
            0.0,
            round_step(to - from, unit.is_empty() && from.fract() == 0.0 && to.fract() == 0.0),
        ),
    };
    let first = ((from - origin) / step).floor();
    let steps = (1..=MAX_VALUES + 1).map(|count| origin + (first + count as f64) * step);
    let between = steps.take_while(|&value| value < to);
    let show = |value: f64| format!("{}{unit}", (value * 1e6).round() / 1e6 + 0.0);
    let mut values: Vec<String> = [from].into_iter().chain(between).chain([to]).map(show).collect();
    values.dedup();
    Ok(values)
}

fn round_step(span: f64, is_whole: bool) -> f64 {
    if is_whole && span <= MAX_PARTS_OF_ONE {
        return 1.0;
    }
    let decades = std::iter::successors(Some(1e-6), |decade| Some(decade * 10.0));
    let mut steps =
        decades.flat_map(|decade: f64| [1.0, 2.0, 5.0].map(|it| (it * decade * 1e6).round() / 1e6));
    steps.find(|step| span / step <= PARTS).expect("the steps grow without end")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(flag: &str) -> String {
        parse(flag).map_or_else(|cause| cause, |axis| axis.values.join(" "))
    }

    #[test]
    fn a_range_has_its_ends_and_round_numbers_between() {
        assert_eq!(values("ping=20ms..300ms"), "20ms 50ms 100ms 150ms 200ms 250ms 300ms");
        assert_eq!(values("ping=0..1s"), "0s 0.2s 0.4s 0.6s 0.8s 1s");
        assert_eq!(values("ping=600ms..1s:150ms"), "600ms 750ms 900ms 1000ms");
        assert_eq!(values("loss=0..0,3%:0.1"), "0% 0.1% 0.2% 0.3%");
        assert_eq!(
            values("rate=500kbit..1Mbit"),
            "500kbit 600kbit 700kbit 800kbit 900kbit 1000kbit"
        );
        assert_eq!(values("input_delay=0..=3"), "0 1 2 3");
        assert_eq!(values("peers=2..64"), "2 10 20 30 40 50 60 64");
        assert_eq!(values("drift=-2..2%:2"), "-2% 0% 2%");
        assert_eq!(values("ping=5ms..5ms"), "5ms");
        assert_eq!(values("preset=wifi, lte"), "wifi lte");
        assert_eq!(values("events.0.for=1s..2s,3s..5s"), "1s..2s 3s..5s");
    }

    #[test]
    fn a_bad_range_is_refused() {
        assert_eq!(values("ping=9ms..1ms"), "the range must go upwards");
        assert_eq!(values("ping=1ms..9%"), "its numbers have units of different kinds");
        assert_eq!(values("ping=1ms..9ms:0"), "the step must be above zero");
        assert_eq!(values("ping=0..900ms:1"), "this is over the limit of 100 values");
        assert_eq!(values("ping=1ms.."), "expected a number, not ``");
        assert_eq!(values("ping=1ms,2ms,1ms"), "`1ms` is listed twice");
        assert_eq!(values("ping="), "a value is missing");
    }
}

//! What the names of columns say.

use super::numbers::micros_per;
use crate::error::quoted;
use crate::names;

const ROUND_TRIP_WORDS: &[&str] =
    &["rtt", "ping", "latency", "delay", "roundtrip", "trip", "response"];
/// With one of these, a column is about the pings, and is not their round trips.
const OTHER_FIGURES: &[&str] = &[
    "loss", "lost", "count", "number", "no", "nr", "id", "seq", "status", "jitter", "size", "bytes",
];
const TIME_WORDS: &[&str] = &["time", "timestamp", "datetime", "t", "ts", "epoch", "elapsed"];
const COUNTERS: &[&str] =
    &["", "n", "no", "nr", "id", "index", "row", "seq", "icmpseq", "sequence", "sample", "probe"];

/// In lower case: `pingTime (ms)` has three.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower) = (String::new(), false);
    for c in name.chars() {
        if c.is_uppercase() && follows_lower {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() || c == char::REPLACEMENT_CHARACTER { c } else { ' ' });
        follows_lower = c.is_lowercase();
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn letters(name: &str) -> String {
    words(name).concat()
}

fn without_unit(name: &str) -> String {
    words(name).into_iter().filter(|word| micros_per(word).is_none()).collect()
}

fn mentions(name: &str, wanted: &[&str]) -> bool {
    words(name).iter().any(|word| wanted.contains(&word.as_str()))
}

pub(super) fn is_only_a_unit(name: &str) -> bool {
    without_unit(name).is_empty()
}

pub(super) fn mentions_time(name: &str) -> bool {
    mentions(name, TIME_WORDS)
}

/// `time (s)` is, and `cpu time` is not.
pub(super) fn is_the_time(name: &str) -> bool {
    TIME_WORDS.contains(&without_unit(name).as_str())
}

/// Whether the column only counts the rows.
pub(super) fn is_counter(name: &str) -> bool {
    COUNTERS.contains(&letters(name).as_str()) || name.ends_with('#')
}

pub(super) fn is_the_status(name: &str) -> bool {
    ["status", "result"].contains(&letters(name).as_str())
}

fn is_another_figure(name: &str) -> bool {
    name.contains(['#', '%']) || mentions(name, OTHER_FIGURES)
}

/// The microseconds in the unit that a name ends with. `Ping US` and `us-east` have none.
pub(super) fn unit(name: &str) -> Option<f64> {
    let last = words(name).pop().filter(|last| last != "us" || name.contains("us"))?;
    micros_per(&last)
}

pub(super) fn named_column(typed: &str, header: &[String], width: usize) -> Result<usize, String> {
    let forms: [fn(&str) -> String; 3] = [names::fold, letters, without_unit];
    for form in forms.into_iter().filter(|form| !form(typed).is_empty()) {
        let wanted = form(typed);
        match (0..header.len()).filter(|&it| form(&header[it]) == wanted).collect::<Vec<_>>()[..] {
            [] => {}
            [index] => return Ok(index),
            [first, second, ..] => {
                let (typed, first, second) = (quoted(typed), first + 1, second + 1);
                return Err(format!(
                    "columns {first} and {second} are both {typed}; give a number"
                ));
            }
        }
    }
    match typed.trim().parse::<usize>() {
        Ok(number) if (1..=width).contains(&number) => Ok(number - 1),
        Ok(_) => Err(format!("its columns are numbered from 1 to {width}")),
        Err(_) if header.is_empty() => {
            Err("it has no header, so give `column` a number".to_owned())
        }
        Err(_) => {
            let hint = names::hint(typed, header.iter().map(String::as_str));
            Err(format!("it has no column {}{hint}", quoted(typed)))
        }
    }
}

/// The one that is named like round trips, or else the only one besides the time.
pub(super) fn likely_column(header: &[String], time: usize, width: usize) -> Result<usize, String> {
    let is_likely = |&index: &usize| {
        mentions(&header[index], ROUND_TRIP_WORDS)
            && !is_another_figure(&header[index])
            && !(index == time && mentions_time(&header[index]))
    };
    let mut likely: Vec<usize> = (0..header.len()).filter(is_likely).collect();
    // PowerShell's `Ping` numbers the probes, beside their `Latency`.
    if likely.len() == 2 && header.iter().any(|name| is_the_status(name)) {
        likely.retain(|&index| letters(&header[index]) != "ping");
    }
    match (likely.as_slice(), width.saturating_sub(time)) {
        (&[index], _) => Ok(index),
        ([], 1 | 2) if !header.last().is_some_and(|name| is_another_figure(name)) => Ok(width - 1),
        _ if header.is_empty() => {
            Err(format!("say which of its {width} columns has the round trips, as in `column: 2`"))
        }
        _ => {
            let choices = names::hint("", header.iter().map(String::as_str));
            Err(format!("say which `column` has the round trips{choices}"))
        }
    }
}

//! The `ping` of iputils, BusyBox and macOS, which numbers its probes and may say nothing of lost ones.

use std::collections::BTreeMap;

use lagstorm_link::trace::Probe;

use super::{round_trip, untimed};
use crate::error::Problem;

use crate::trace::{MAX_PROBES, TOO_MANY_PROBES, clock, problem_at};

pub(super) fn is_probe(line: &str) -> bool {
    sequence(line).is_some()
}

/// A line's sequence number, and what follows it.
fn sequence(line: &str) -> Option<(u16, &str)> {
    let (_, after) =
        ["seq=", "icmp_req=", "for icmp_seq "].iter().find_map(|it| line.split_once(it))?;
    let (digits, rest) =
        after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len()));
    // Only 16 bits are sent, though macOS counts its timeouts further.
    Some((digits.parse::<u64>().ok()? as u16, rest))
}

/// In seconds: `[1700000000.123456]` from `-D`, or the clock from `--apple-time`.
fn timestamp(line: &str) -> Option<f64> {
    let first = line.split_whitespace().next()?;
    match first.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        Some(seconds) => seconds.replace(',', ".").parse().ok(),
        None => clock::seconds_of_day(first).filter(|_| first.contains('.')),
    }
}

struct Summary {
    sent: usize,
    lost: usize,
    seconds: Option<f64>,
}

/// Such as `10 packets transmitted, 8 received, 20% packet loss, time 9012ms`.
fn summary(line: &str) -> Option<Summary> {
    if !line.contains('%') {
        return None;
    }
    let mut parts = line.split([',', '，']);
    let mut count = || parts.next()?.split_whitespace().find_map(|it| it.parse::<usize>().ok());
    let (sent, received) = (count()?, count()?);
    let ms = line.strip_suffix("ms").and_then(|it| it.trim_end().rsplit(' ').next()?.parse().ok());
    Some(Summary { sent, lost: sent.checked_sub(received)?, seconds: ms.map(|ms: f64| ms / 1e3) })
}

/// One run of the tool.
#[derive(Default)]
struct Run {
    /// By sequence number, which here does not wrap.
    answers: BTreeMap<i64, Option<u32>>,
    /// The number of the first probe, if there is a heading to tell it by.
    first: Option<i64>,
    /// Sequence numbers, and when they were sent.
    sent_at: Vec<(i64, f64)>,
    summary: Option<Summary>,
}

impl Run {
    fn after_heading(heading: &str) -> Self {
        let counts_from_zero = heading.contains("): ") || heading.starts_with("PING6");
        Self { first: Some(if counts_from_zero { 0 } else { 1 }), ..Self::default() }
    }

    fn unwrapped(&self, sequence: u16) -> i64 {
        self.answers.last_key_value().map_or(sequence.into(), |(&highest, _)| {
            highest + i64::from(sequence.wrapping_sub(highest as u16) as i16)
        })
    }

    fn is_answered(&self, sequence: u16) -> bool {
        matches!(self.answers.get(&self.unwrapped(sequence)), Some(Some(_)))
    }

    fn note(&mut self, sequence: u16, answer: Option<u32>, line: &str) {
        let number = self.unwrapped(sequence);
        self.answers.insert(number, answer);
        if let (Some(micros), Some(answered_at)) = (answer, timestamp(line)) {
            self.sent_at.push((number, answered_at - f64::from(micros) / 1e6));
        }
    }

    /// The tool sends at an even pace. The median outlasts a sleep or a change of the clock.
    fn interval_micros(&self) -> Option<u64> {
        let pace = |pair: &[(i64, f64)]| (pair[1].1 - pair[0].1) / (pair[1].0 - pair[0].0) as f64;
        let mut paces: Vec<f64> = self.sent_at.windows(2).map(pace).collect();
        paces.sort_by(f64::total_cmp);
        let by_summary = || {
            let summary = self.summary.as_ref()?;
            Some(summary.seconds? / (summary.sent as f64 - 1.0))
        };
        let seconds = paces.get(paces.len() / 2).copied().or_else(by_summary)?;
        (1e-6..=86_400.0).contains(&seconds).then(|| (seconds * 1e6).round() as u64)
    }

    /// Gives `false` if there would be too many.
    fn add_to(&self, probes: &mut Vec<Probe>) -> bool {
        let (Some(&lowest), Some(&highest)) =
            (self.answers.keys().next(), self.answers.keys().next_back())
        else {
            return true;
        };
        let first = lowest.min(self.first.unwrap_or(lowest));
        let seen = (highest - first + 1) as usize;
        let seen_lost = seen - self.answers.values().flatten().count();
        // An excerpt has fewer probes than its summary, but they were not all lost.
        let lost_at_the_end = self.summary.as_ref().map_or(0, |summary| {
            summary.sent.saturating_sub(seen).min(summary.lost.saturating_sub(seen_lost))
        });
        let count = seen.saturating_add(lost_at_the_end);
        if count > MAX_PROBES - probes.len() {
            return false;
        }
        let interval_micros = self.interval_micros();
        probes.extend((first..).take(count).map(|number| {
            let probe = untimed(self.answers.get(&number).copied().flatten());
            Probe { lasts_micros: interval_micros.unwrap_or(probe.lasts_micros), ..probe }
        }));
        true
    }
}

pub(super) fn probes(text: &str) -> Result<Vec<Probe>, Problem> {
    let (mut probes, mut run) = (Vec::new(), Run::default());
    let mut finish = |run: Run, line: &str| {
        run.add_to(&mut probes).then_some(()).ok_or_else(|| problem_at(text, line, TOO_MANY_PROBES))
    };
    let mut lines =
        text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#')).peekable();
    while let Some(line) = lines.next() {
        let is_last = lines.peek().is_none();
        if let Some((sequence, rest)) = sequence(line) {
            let answer = round_trip(rest).transpose().map_err(|it| problem_at(text, line, it))?;
            let is_reply = ["ttl=", "hlim="].iter().any(|mark| rest.contains(mark));
            match answer {
                // The tool was stopped in the middle of a line.
                None if is_reply && is_last => {}
                None if is_reply => {
                    return Err(problem_at(text, line, "this reply has no time, such as `23 ms`"));
                }
                _ if !run.is_answered(sequence) => run.note(sequence, answer, line),
                // Without a mark such as `(DUP!)`, a second answer is from another run.
                Some(_) if !line.ends_with(')') => {
                    finish(std::mem::take(&mut run), line)?;
                    run.note(sequence, answer, line);
                }
                _ => {}
            }
        } else if line.starts_with("PING") {
            finish(std::mem::replace(&mut run, Run::after_heading(line)), line)?;
        } else if let Some(summary) = summary(line) {
            run.summary = Some(summary);
        }
        if is_last {
            finish(std::mem::take(&mut run), line)?;
        }
    }
    Ok(probes)
}

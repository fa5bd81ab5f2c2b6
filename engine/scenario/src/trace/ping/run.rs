//! One run of a tool that numbers its probes, sends them at an even pace, and may omit lost ones.

use std::collections::BTreeMap;

use lagstorm_link::trace::Probe;

use super::stamps::{Stamp, Stamped};
use crate::trace::{DEFAULT_INTERVAL_MICROS, Fault, MAX_PROBES, TOO_MANY_PROBES, probe, times};

#[derive(Default)]
pub(super) struct Run {
    /// By sequence number, which here does not wrap. An answer has the moment at which it came.
    answers: BTreeMap<i64, Option<(u32, Option<f64>)>>,
    /// The number of the first probe, if there is a heading to tell it by.
    pub(super) first: Option<i64>,
    pub(super) stamp: Option<Stamp>,
    /// The probes that its summary says were sent and answered.
    pub(super) counts: Option<(usize, usize)>,
    /// From the first probe to the last, by its summary.
    pub(super) micros: Option<f64>,
}

impl Run {
    fn unwrapped(&self, sequence: u16) -> i64 {
        self.answers.last_key_value().map_or(sequence.into(), |(&highest, _)| {
            highest + i64::from(sequence.wrapping_sub(highest as u16) as i16)
        })
    }

    pub(super) fn is_answered(&self, sequence: u16) -> bool {
        matches!(self.answers.get(&self.unwrapped(sequence)), Some(Some(_)))
    }

    pub(super) fn has_counted_a_loss(&self) -> bool {
        self.answers.values().any(Option::is_none)
            || self.counts.is_some_and(|(sent, answered)| sent > answered)
    }

    pub(super) fn note(&mut self, sequence: u16, answer: Option<u32>, stamp: Option<Stamp>) {
        self.stamp = self.stamp.or(stamp);
        self.answers
            .insert(self.unwrapped(sequence), answer.map(|it| (it, stamp.map(|it| it.micros))));
    }

    /// The mean step between timestamps, but for any sleep or change of the clock.
    fn stamped_interval_micros(&self) -> Option<f64> {
        let stamped =
            || self.answers.iter().filter_map(|(&number, &it)| Some((number, it?.0, it?.1?)));
        let is_coarse = stamped().all(|(.., at)| at % 1e6 == 0.0);
        let sent = stamped().map(|(number, micros, at)| {
            (number, if is_coarse { at } else { at - f64::from(micros) })
        });
        let mut sent: Vec<(i64, f64)> = sent.collect();
        let count = sent.len();
        sent.dedup_by_key(|it| it.1);
        // The first tick of a coarse clock has only some of its probes.
        let whole_ticks = &sent[usize::from(sent.len() < count && sent.len() > 2)..];
        let steps = whole_ticks
            .windows(2)
            .map(|pair| (pair[1].1 - pair[0].1, (pair[1].0 - pair[0].0) as f64));
        let usual = times::median(steps.clone().map(|(micros, probes)| micros / probes).collect())?;
        let even =
            steps.filter(|(micros, probes)| (micros - usual * probes).abs() <= usual.max(1e6));
        let (micros, probes) = even.fold((0.0, 0.0), |sum, step| (sum.0 + step.0, sum.1 + step.1));
        Some(micros / probes)
    }

    /// `typed_micros` is the interval in a copy of the command. `line` is the one that ends the run.
    pub(super) fn add_to(
        self,
        Stamped { probes, stamps }: &mut Stamped,
        typed_micros: Option<f64>,
        line: u64,
    ) -> Result<(), Fault> {
        let (sent, answered) = self.counts.unwrap_or_default();
        let lowest = self.answers.keys().next().copied();
        let first = lowest.into_iter().chain(self.first).min().unwrap_or(0);
        let seen =
            self.answers.keys().next_back().map_or(0, |highest| (highest - first + 1) as usize);
        let seen_lost = seen - self.answers.values().flatten().count();
        // An excerpt has fewer probes than its summary, but they were not all lost.
        let lost_at_the_end =
            sent.saturating_sub(seen).min(sent.saturating_sub(answered).saturating_sub(seen_lost));
        let count =
            seen.saturating_add(if seen > 0 || answered == 0 { lost_at_the_end } else { 0 });
        if count > MAX_PROBES.saturating_sub(probes.len()) {
            return Err(Fault::at(line, TOO_MANY_PROBES));
        }
        let by_summary = self.micros.map(|micros| micros / (sent as f64 - 1.0));
        let mut intervals =
            [self.stamped_interval_micros(), typed_micros, by_summary].into_iter().flatten();
        let lasts_micros = intervals
            .find(|it| (1.0..=86_400e6).contains(it))
            .map_or(DEFAULT_INTERVAL_MICROS, |it| it.round() as u64);
        // A loop around `ping -c 1` has no pace but that of its timestamps.
        stamps.extend(self.stamp.filter(|_| count == 1));
        probes.extend((first..).take(count).map(|number| {
            let answer = self.answers.get(&number).and_then(|&it| Some(it?.0));
            Probe { lasts_micros, ..probe(answer) }
        }));
        Ok(())
    }
}

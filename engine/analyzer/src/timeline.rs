//! The capture's own clock, and the times when the capture itself cannot be trusted.

use std::ops::Range;

use crate::stats::{MILLI, SECOND, seconds};
use crate::{Cause, Report};

/// A capture is silent if it has no packet for this long, and for this many times the usual.
const LEAST_SILENCE: i64 = 250 * MILLI;
const TIMES_THE_USUAL: f64 = 50.0;
const MAX_SILENCES: usize = 64;
/// This many flows do not all lose their packets at one moment by chance.
const FLOWS_OF_A_GAP: usize = 4;

#[derive(Default)]
pub(crate) struct Timeline {
    origin: Option<i64>,
    /// From the origin, as are the rest.
    now: i64,
    span: Range<i64>,
    usual_gap: f64,
    silences: Vec<Range<i64>>,
    untimed: u64,
    steps_back: u64,
}

impl Timeline {
    /// Gives a packet's time from the first one's.
    #[inline]
    pub(crate) fn take(&mut self, at: Option<i64>) -> i64 {
        let Some(at) = at else {
            self.untimed += 1;
            return self.now;
        };
        let at = at - *self.origin.get_or_insert(at);
        let gap = at - std::mem::replace(&mut self.now, at);
        self.steps_back += u64::from(gap < -SECOND);
        if gap > LEAST_SILENCE
            && gap as f64 > TIMES_THE_USUAL * self.usual_gap
            && self.silences.len() < MAX_SILENCES
        {
            self.silences.push(at - gap..at);
        }
        self.usual_gap += (gap.clamp(0, SECOND) as f64 - self.usual_gap) / 256.0;
        self.span = self.span.start.min(at)..self.span.end.max(at);
        at
    }

    pub(crate) fn origin(&self) -> Option<i64> {
        self.origin
    }

    pub(crate) fn now(&self) -> i64 {
        self.now
    }

    pub(crate) fn length(&self) -> i64 {
        self.span.end - self.span.start
    }

    /// Adds its warnings, and takes the blame from the paths for what may be the capture's fault.
    pub(crate) fn review(&self, report: &mut Report) {
        for silence in &self.silences {
            let [from, to] = [silence.start, silence.end].map(seconds);
            let covers = |spike: &crate::Spike| {
                let length = spike.duration_ms / 1e3;
                spike.at_s < to && spike.at_s + length > from && length < 2.0 * (to - from)
            };
            let streams = report
                .streams
                .iter()
                .chain(&report.undecoded)
                .filter(|it| it.spikes.iter().any(covers));
            let flows: std::collections::BTreeSet<_> =
                streams.map(|it| (it.src.min(it.dst), it.src.max(it.dst))).collect();
            if flows.len() < FLOWS_OF_A_GAP {
                continue;
            }
            report.warnings.push(format!(
                "nothing was captured from {from:.2} s to {to:.2} s, in any of {} flows; the capture or its machine's link failed, and what was lost then is still counted",
                flows.len()
            ));
            let spikes = report
                .streams
                .iter_mut()
                .chain(&mut report.undecoded)
                .flat_map(|stream| &mut stream.spikes);
            for spike in spikes.filter(|spike| covers(spike)) {
                spike.cause = Cause::Unknown;
                "every flow was silent at once, so it may be a gap in the capture"
                    .clone_into(&mut spike.evidence);
            }
        }
        let missed: u64 = report.streams.iter().map(|stream| stream.missed_by_capture).sum();
        let counts = [
            (
                missed,
                "packets that were acknowledged but not captured, and are not counted as lost",
            ),
            (self.untimed, "packets with no time, which are left out of all timing"),
            (self.steps_back, "times that the capture's clock went back by over a second"),
        ];
        report.warnings.extend(
            counts
                .into_iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| format!("{what}: {count}")),
        );
    }
}

//! Things that hold for a stretch of a run, which is gone through once.

use std::ops::Range;

use lagstorm_scenario::{Event, Scenario};

use super::micros;

/// While a lasting event is in force.
pub(super) fn span_micros(scenario: &Scenario, event: &Event) -> Range<u64> {
    let Range { start, end } = event.span(scenario.duration);
    micros(start)..micros(end)
}

pub(super) struct Spans<T> {
    /// The latest first.
    upcoming: Vec<(Range<u64>, T)>,
    in_force: Vec<(Range<u64>, T)>,
}

impl<T> Spans<T> {
    pub(super) fn new(mut all: Vec<(Range<u64>, T)>) -> Self {
        all.sort_by_key(|(span, _)| span.start);
        all.reverse();
        Self { upcoming: all, in_force: Vec::new() }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.upcoming.is_empty() && self.in_force.is_empty()
    }

    /// Those in force, in the order that they began. Time must never go back.
    pub(super) fn at(&mut self, now_micros: u64) -> &[(Range<u64>, T)] {
        self.in_force
            .extend(std::iter::from_fn(|| self.upcoming.pop_if(|it| it.0.start <= now_micros)));
        self.in_force.retain(|(span, _)| now_micros < span.end);
        &self.in_force
    }
}

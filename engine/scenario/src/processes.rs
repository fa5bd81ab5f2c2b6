//! When each peer has a process, and when that is frozen. The scenario's events decide both.

use std::ops::Range;
use std::time::Duration;

use crate::{Action, Event, Scenario};

type Spans = Vec<Range<Duration>>;

/// By the machine's position. Each one's spans are in order, and do not overlap.
pub struct Processes {
    running: Vec<Spans>,
    frozen: Vec<Spans>,
}

impl Processes {
    /// Those of `scenario`, up to its `duration`.
    pub fn of(scenario: &Scenario) -> Self {
        let Scenario { ref peers, duration, .. } = *scenario;
        let mut running: Vec<Spans> =
            peers.iter().map(|it| Spans::from([it.start..duration])).collect();
        running.resize(scenario.machines(), Spans::from([Duration::ZERO..duration]));
        let mut frozen = vec![Spans::new(); running.len()];
        let mut events: Vec<&Event> = scenario.events.iter().collect();
        events.sort_by_key(|event| event.at);
        for event in events {
            // An event that ends exactly with the run has ended when the figures are taken.
            let ends_in_time = event.lasts.is_some_and(|lasts| event.at + lasts == duration);
            let span = event.span(duration - Duration::from_nanos(ends_in_time.into()));
            match &event.action {
                Action::Crash(peer) | Action::Leave(peer) => {
                    running[peer.index].last_mut().into_iter().for_each(|it| it.end = event.at);
                }
                Action::Restart(peer) => {
                    // An expelled process runs until it is replaced.
                    running[peer.index]
                        .last_mut()
                        .into_iter()
                        .for_each(|it| it.end = it.end.min(event.at));
                    running[peer.index].push(span);
                }
                Action::Freeze(peer) => match frozen[peer.index].last_mut() {
                    Some(last) if last.end >= span.start => last.end = last.end.max(span.end),
                    _ => frozen[peer.index].push(span),
                },
                _ => {}
            }
        }
        Self { running, frozen }
    }

    /// Whether `peer` has a process at any time in `span`.
    pub fn exists_within(&self, peer: usize, span: &Range<Duration>) -> bool {
        self.running[peer].iter().any(|it| it.start < span.end && span.start < it.end)
    }

    /// Whether `peer` has a process in the last moment before `time`.
    pub fn exists_until(&self, peer: usize, time: Duration) -> bool {
        began(&self.running[peer], time).is_some()
    }

    /// When the freeze began that `peer` is in during the last moment before `time`.
    pub fn frozen_since(&self, peer: usize, time: Duration) -> Option<Duration> {
        began(&self.frozen[peer], time)
    }
}

/// The start of the span that has the last moment before `time`.
fn began(spans: &Spans, time: Duration) -> Option<Duration> {
    spans.iter().find(|span| span.start < time && time <= span.end).map(|span| span.start)
}

//! The events that act on packets, and that no packet met.

use std::collections::BTreeSet;
use std::ops::Range;

use lagstorm_scenario::{Action, Event, Links, Scenario};

use crate::sim::micros;

enum Target {
    Links(Links),
    Line(usize),
}

struct Untouched {
    /// Its position in the file, which its repeats share.
    event: usize,
    span: Range<u64>,
    target: Target,
}

#[derive(Default)]
pub(super) struct IdleEvents {
    /// Each machine's.
    lines: Vec<Option<usize>>,
    /// Those yet to begin, the latest first.
    upcoming: Vec<Untouched>,
    /// Those in force. Most meet a packet at once, so most packets find this empty.
    waiting: Vec<Untouched>,
    /// The positions of those that no repeat of has met a packet.
    idle: BTreeSet<usize>,
}

impl IdleEvents {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let untouched = |event: &Event| {
            let target = match (&event.action, event.action.line()) {
                (Action::Cheat { peer, .. }, _) => {
                    Target::Links(Links::Directed { from: Some(peer.clone()), to: None })
                }
                (_, Some(line)) => Target::Line(line.index),
                (action, None) => Target::Links(action.links()?.clone()),
            };
            let Range { start, end } = event.span(scenario.duration);
            Some(Untouched { event: event.position, span: micros(start)..micros(end), target })
        };
        let unwarned =
            scenario.events.iter().filter(|it| !scenario.warnings.has_one_at(&it.location));
        let mut upcoming: Vec<_> = unwarned.filter_map(untouched).collect();
        upcoming.sort_by_key(|it| std::cmp::Reverse(it.span.start));
        Self {
            lines: (0..scenario.machines()).map(|it| scenario.line_of(it)).collect(),
            idle: upcoming.iter().map(|it| it.event).collect(),
            upcoming,
            waiting: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn note_packet(&mut self, [from, to]: [usize; 2], at: u64) {
        while let Some(begun) = self.upcoming.pop_if(|next| next.span.start <= at) {
            self.waiting.push(begun);
        }
        if self.waiting.is_empty() {
            return;
        }
        let lines = [self.lines[from], self.lines[to]];
        self.waiting.retain(|it| {
            let is_met = match &it.target {
                Target::Links(links) => links.contains(from, to),
                Target::Line(line) => lines[0] != lines[1] && lines.contains(&Some(*line)),
            };
            if is_met && at < it.span.end {
                self.idle.remove(&it.event);
            }
            !is_met && at < it.span.end
        });
    }

    pub(super) fn positions(&self) -> impl Iterator<Item = usize> {
        self.idle.iter().copied()
    }
}

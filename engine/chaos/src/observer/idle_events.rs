//! The events that act on packets, and that no packet met.

use std::ops::Range;

use lagstorm_scenario::{Action, Event, Links, Scenario, Schedule};

use crate::world::micros;

struct Untouched {
    /// Its position in the scenario.
    event: usize,
    span: Range<u64>,
    links: Links,
}

#[derive(Default)]
pub(super) struct IdleEvents {
    /// Those yet to begin, the latest first.
    upcoming: Vec<Untouched>,
    /// Those in force. Most meet a packet at once, so most packets find this empty.
    waiting: Vec<Untouched>,
    over: Vec<Untouched>,
}

impl IdleEvents {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let untouched = |(index, event): (usize, &Event)| {
            let links = match &event.action {
                Action::Cheat { peer, .. } => {
                    Links::Directed { from: Some(peer.clone()), to: None }
                }
                action => Schedule::links_of(action)?.clone(),
            };
            let Range { start, end } = event.span(scenario.duration);
            Some(Untouched { event: index, span: micros(start)..micros(end), links })
        };
        let events = scenario.events.iter().enumerate();
        let unwarned = events.filter(|(_, it)| !scenario.warnings.has_one_at(&it.location));
        let mut upcoming: Vec<_> = unwarned.filter_map(untouched).collect();
        upcoming.sort_by_key(|it| std::cmp::Reverse(it.span.start));
        Self { upcoming, ..Self::default() }
    }

    #[inline]
    pub(super) fn note_packet(&mut self, [from, to]: [usize; 2], at: u64) {
        while let Some(begun) = self.upcoming.pop_if(|next| next.span.start <= at) {
            self.waiting.push(begun);
        }
        if !self.waiting.is_empty() {
            self.over.extend(self.waiting.extract_if(.., |it| it.span.end <= at));
            self.waiting.retain(|it| !(it.span.contains(&at) && it.links.contains(from, to)));
        }
    }

    pub(super) fn positions(&self) -> impl Iterator<Item = usize> {
        self.over.iter().chain(&self.waiting).chain(&self.upcoming).map(|it| it.event)
    }
}

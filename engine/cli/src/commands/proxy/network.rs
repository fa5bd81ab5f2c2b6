//! A scenario's links between each client and the server, as its events begin and end.

use std::time::Duration;

use lagstorm_link::{Fate, Totals};
use lagstorm_net::proxy::{Network, Way};
use lagstorm_scenario::Schedule;

use super::Cast;

/// An event's beginning or end.
#[derive(Clone, Copy)]
pub(super) struct Change {
    pub(super) at: Duration,
    pub(super) event: usize,
    pub(super) begins: bool,
}

/// The changes to a proxy's links that are yet to come.
pub(super) struct Timeline(Vec<Change>);

impl Timeline {
    pub(super) fn of(cast: &Cast) -> Self {
        let mut changes = Vec::new();
        for (index, event) in cast.scenario.events.iter().enumerate() {
            if Schedule::links_of(&event.action).is_some_and(|links| cast.uses(links)) {
                let begin = Change { at: event.at, event: index, begins: true };
                let end = |lasts| Change { at: event.at + lasts, begins: false, ..begin };
                changes.extend(std::iter::once(begin).chain(event.lasts.map(end)));
            }
        }
        // At one moment they keep the file's order, as they do in a run.
        changes.sort_by_key(|change| change.at);
        changes.reverse();
        Self(changes)
    }

    pub(super) fn pop_due(&mut self, now: Duration) -> Option<Change> {
        self.0.pop_if(|change| change.at <= now)
    }
}

pub(super) struct ScenarioNetwork<'a> {
    cast: &'a Cast<'a>,
    /// Two links for each seat: to the server, and back.
    schedule: Schedule<'a>,
    seats: usize,
    timeline: Timeline,
}

impl<'a> ScenarioNetwork<'a> {
    pub(super) fn new(cast: &'a Cast, seed: u64) -> Self {
        let schedule = Schedule::new(cast.scenario, seed);
        Self { cast, schedule, seats: 0, timeline: Timeline::of(cast) }
    }

    /// For each seat: to the server, and back.
    pub(super) fn totals(&self) -> impl Iterator<Item = [Totals; 2]> {
        let mut totals = self.schedule.links().map(|(_, _, link)| link.totals());
        std::iter::from_fn(move || Some([totals.next()?, totals.next()?]))
    }
}

impl Network for ScenarioNetwork<'_> {
    fn send(&mut self, now_micros: u64, seat: usize, way: Way, payload_bytes: usize) -> Fate {
        while let Some(change) = self.timeline.pop_due(Duration::from_micros(now_micros)) {
            if change.begins {
                self.schedule.begin_event(change.event);
            } else {
                self.schedule.end_event(change.event);
            }
        }
        while self.seats <= seat {
            let (client, copy) = self.cast.part(self.seats);
            self.schedule.add(client, self.cast.server, copy);
            self.schedule.add(self.cast.server, client, copy);
            self.seats += 1;
        }
        let place = 2 * seat + usize::from(way == Way::ToClient);
        self.schedule.link_mut(place).send(now_micros, payload_bytes)
    }
}

//! A scenario's links between the real sockets, as its events begin and end.

use std::collections::BTreeMap;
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
    schedule: Schedule<'a>,
    /// Where in the schedule each seat's links are. They are added as they are first needed.
    places: BTreeMap<(usize, Way), usize>,
    timeline: Timeline,
}

impl<'a> ScenarioNetwork<'a> {
    pub(super) fn new(cast: &'a Cast, seed: u64) -> Self {
        let schedule = Schedule::new(cast.scenario, seed);
        Self { cast, schedule, places: BTreeMap::new(), timeline: Timeline::of(cast) }
    }

    /// In the order of their seats.
    pub(super) fn totals(&self) -> Vec<(usize, Way, Totals)> {
        let totals = Vec::from_iter(self.schedule.links().map(|(_, _, link)| link.totals()));
        self.places.iter().map(|(&(seat, way), &place)| (seat, way, totals[place])).collect()
    }

    fn place(&mut self, seat: usize, way: Way) -> usize {
        *self.places.entry((seat, way)).or_insert_with(|| {
            let (from, to, copy) = self.cast.link(seat, way);
            self.schedule.add(from, to, copy)
        })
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
        if way == Way::ToServer {
            // The way back is listed even if the server never answers.
            self.place(seat, Way::ToClient);
        }
        let place = self.place(seat, way);
        self.schedule.link_mut(place).send(now_micros, payload_bytes)
    }
}

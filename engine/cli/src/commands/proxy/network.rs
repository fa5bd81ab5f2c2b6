//! A scenario's links between the real sockets, as its events begin and end.

use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_link::{Fate, Totals};
use lagstorm_net::proxy::{Network, Way};
use lagstorm_scenario::{LinkChanges, Schedule};

use super::Cast;

pub(super) struct ScenarioNetwork<'a> {
    cast: &'a Cast<'a>,
    schedule: Schedule<'a>,
    /// Where in the schedule each seat's links are. They are added as they are first needed.
    places: BTreeMap<(usize, Way), usize>,
    changes: LinkChanges,
}

impl<'a> ScenarioNetwork<'a> {
    pub(super) fn new(cast: &'a Cast, seed: u64) -> Self {
        let schedule = Schedule::new(cast.scenario, seed);
        Self { cast, schedule, places: BTreeMap::new(), changes: cast.link_changes() }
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
        self.schedule.catch_up(&mut self.changes, Duration::from_micros(now_micros));
        if way == Way::ToServer {
            // The way back is listed even if the server never answers.
            self.place(seat, Way::ToClient);
        }
        let place = self.place(seat, way);
        self.schedule.link_mut(place).send(now_micros, payload_bytes)
    }
}

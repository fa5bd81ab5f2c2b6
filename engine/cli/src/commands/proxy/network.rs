//! A scenario's links and lines between the real sockets, as its events begin and end.

use std::collections::BTreeMap;
use std::time::Duration;

use lagstorm_link::{Arrival, EndToEnd, Fate, Loss, Totals};
use lagstorm_net::proxy::{Network, Verdict, Way};
use lagstorm_scenario::{LinkChanges, Progress, Schedule, Transit};

use super::Cast;

pub(super) struct ScenarioNetwork<'a> {
    cast: &'a Cast<'a>,
    schedule: Schedule<'a>,
    /// Each seat's ways, which are added as they are first needed.
    directions: BTreeMap<(usize, Way), (Transit, EndToEnd)>,
    changes: LinkChanges,
}

pub(super) struct Journey {
    direction: (usize, Way),
    ticket: u64,
    bytes: usize,
    transit: Transit,
    so_far: Arrival,
}

impl<'a> ScenarioNetwork<'a> {
    pub(super) fn new(cast: &'a Cast, seed: u64) -> Self {
        let schedule = Schedule::new(cast.scenario, seed);
        Self { cast, schedule, directions: BTreeMap::new(), changes: cast.link_changes() }
    }

    /// In the order of their seats.
    pub(super) fn totals(&self) -> Vec<(usize, Way, Totals)> {
        self.directions
            .iter()
            .map(|(&(seat, way), (_, fates))| (seat, way, fates.totals()))
            .collect()
    }

    fn end(&mut self, journey: &Journey, fate: Fate) {
        let (_, fates) = self.direction(journey.direction);
        fates.end(journey.ticket, fate);
        while fates.pop().is_some() {}
    }

    fn direction(&mut self, (seat, way): (usize, Way)) -> &mut (Transit, EndToEnd) {
        self.directions.entry((seat, way)).or_insert_with(|| {
            let [from, to] = self.cast.link(seat, way);
            (self.schedule.add(from, to), EndToEnd::default())
        })
    }
}

impl Network for ScenarioNetwork<'_> {
    type Journey = Journey;

    fn send(&mut self, now_micros: u64, seat: usize, way: Way, bytes: usize) -> Verdict<Journey> {
        if way == Way::ToServer {
            // The way back is listed even if the server never answers.
            self.direction((seat, Way::ToClient));
        }
        let (transit, fates) = self.direction((seat, way));
        let (transit, ticket) = (*transit, fates.begin(now_micros, bytes));
        self.resume(Journey {
            direction: (seat, way),
            ticket,
            bytes,
            transit,
            so_far: Arrival::at(now_micros),
        })
    }

    fn resume(&mut self, journey: Journey) -> Verdict<Journey> {
        let Journey { bytes, transit, so_far, .. } = journey;
        self.schedule.catch_up(&mut self.changes, Duration::from_micros(so_far.at_micros));
        match transit.after(so_far, self.schedule.send(transit.next_leg(), so_far.at_micros, bytes))
        {
            Progress::Between(transit, so_far) => {
                Verdict::Pending(so_far.at_micros, Journey { transit, so_far, ..journey })
            }
            Progress::Ended(fate) => {
                self.end(&journey, fate);
                Verdict::Final(fate)
            }
        }
    }

    fn abandon(&mut self, journey: Journey) {
        self.end(&journey, Fate::Lost(Loss::QueueFull));
    }
}

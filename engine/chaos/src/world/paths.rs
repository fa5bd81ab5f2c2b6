//! Every link direction of a run.

use lagstorm_link::{Fate, Link, Loss};
use lagstorm_scenario::{Scenario, Schedule};

use super::micros;
use crate::LinkReport;

pub(crate) struct Paths<'a> {
    scenario: &'a Scenario,
    /// Every ordered pair of peers that are not both spectators, by sender and then receiver.
    schedule: Schedule<'a>,
    /// For every sender and receiver, their place in `schedule`.
    places: Vec<Option<u32>>,
    least_delay_micros: u64,
    is_healed: bool,
}

impl<'a> Paths<'a> {
    pub(crate) fn new(scenario: &'a Scenario, seed: u64) -> Self {
        let (mut schedule, mut places) = (Schedule::new(scenario, seed), Vec::new());
        for (from, sender) in scenario.peers.iter().enumerate() {
            for (to, receiver) in scenario.peers.iter().enumerate() {
                let is_linked = to != from && (sender.is_member() || receiver.is_member());
                places.push(is_linked.then(|| schedule.add(from, to, 0) as u32));
            }
        }
        let mut paths =
            Self { scenario, schedule, places, least_delay_micros: 0, is_healed: false };
        paths.find_least_delay();
        paths
    }

    /// No datagram sent now can arrive sooner than this.
    pub(super) fn least_delay_micros(&self) -> u64 {
        self.least_delay_micros
    }

    fn find_least_delay(&mut self) {
        let delays = self.schedule.links().map(|(_, _, link)| link.conditions().least_delay());
        self.least_delay_micros = delays.min().map_or(0, micros);
    }

    pub(super) fn begin_event(&mut self, index: usize) {
        self.schedule.begin_event(index);
        self.find_least_delay();
    }

    pub(super) fn end_event(&mut self, index: usize) {
        self.schedule.end_event(index);
        self.find_least_delay();
    }

    /// Makes every link perfect and empty, and stops its statistics.
    pub(super) fn heal(&mut self) {
        (self.is_healed, self.least_delay_micros) = (true, 0);
    }

    /// `None` once healed: the datagram arrives as it is sent.
    pub(super) fn send(
        &mut self,
        from: usize,
        to: usize,
        at_micros: u64,
        bytes: usize,
    ) -> Option<Fate> {
        let Some(place) = self.places[from * self.scenario.peers.len() + to] else {
            return Some(Fate::Lost(Loss::Cut));
        };
        (!self.is_healed).then(|| self.schedule.link_mut(place as usize).send(at_micros, bytes))
    }

    pub(crate) fn reports(&self) -> Vec<LinkReport> {
        let (peers, duration) = (&self.scenario.peers, micros(self.scenario.duration));
        let report = |(from, to, link): (usize, usize, &Link)| {
            LinkReport::new(&peers[from].name, &peers[to].name, &link.totals(), duration)
        };
        self.schedule.links().map(report).collect()
    }
}

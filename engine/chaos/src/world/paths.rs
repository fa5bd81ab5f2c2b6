//! Every link direction of a run.

use lagstorm_link::{Fate, Link, Loss};
use lagstorm_scenario::{Scenario, Schedule};

use super::fates::{FateCheck, Offered};
use super::health::LinkRecord;
use super::micros;
use crate::LinkReport;

pub(crate) struct Paths<'a> {
    scenario: &'a Scenario,
    /// By sender and then receiver. Two spectators have no link, and nor have two clients.
    schedule: Schedule<'a>,
    /// For each sender: its first possible receiver, and from that one on their places in `schedule`.
    places: Vec<(usize, Vec<Option<u32>>)>,
    /// By place.
    records: Vec<LinkRecord>,
    fates: FateCheck,
    least_delay_micros: u64,
    is_healed: bool,
}

impl<'a> Paths<'a> {
    pub(crate) fn new(scenario: &'a Scenario, seed: u64) -> Self {
        let (mut schedule, mut places) = (Schedule::new(scenario, seed), Vec::new());
        for (from, sender) in scenario.peers.iter().enumerate() {
            let first = scenario.server().filter(|&server| server != from).unwrap_or(0);
            let row = scenario.peers.iter().enumerate().skip(first).map(|(to, receiver)| {
                let is_linked = to != from && (sender.is_member() || receiver.is_member());
                is_linked.then(|| schedule.add(from, to, 0) as u32)
            });
            places.push((first, row.collect()));
        }
        let directions = schedule.links().count();
        let (records, fates) =
            (vec![LinkRecord::default(); directions], FateCheck::new(directions));
        let mut paths = Self {
            scenario,
            schedule,
            places,
            records,
            fates,
            least_delay_micros: 0,
            is_healed: false,
        };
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
        self.fates.note_event();
        self.find_least_delay();
    }

    pub(super) fn end_event(&mut self, index: usize) {
        self.schedule.end_event(index);
        self.fates.note_event();
        self.find_least_delay();
    }

    /// Makes every link perfect and empty, and stops its statistics. Gives a sender whose link did
    /// not do as its settings say, and how.
    pub(super) fn heal(&mut self) -> Option<(usize, String)> {
        (self.is_healed, self.least_delay_micros) = (true, 0);
        self.fates.breach()
    }

    #[inline]
    fn place(&self, from: usize, to: usize) -> Option<usize> {
        let (first, row) = &self.places[from];
        Some(row[to.checked_sub(*first)?]? as usize)
    }

    pub(super) fn record(&self, from: usize, to: usize) -> Option<&LinkRecord> {
        Some(&self.records[self.place(from, to)?])
    }

    /// A datagram has come to a port that is not open.
    pub(super) fn note_misdelivery(&mut self, [from, to]: [usize; 2], now_micros: u64) {
        if let Some(place) = self.place(from, to) {
            self.records[place].spoil(now_micros);
        }
    }

    pub(super) fn begin_interval(&mut self) {
        self.records.iter_mut().for_each(LinkRecord::begin_interval);
    }

    /// `None` once healed: the datagram arrives as it is sent.
    pub(super) fn send(
        &mut self,
        from: usize,
        to: usize,
        at_micros: u64,
        bytes: usize,
    ) -> Option<Fate> {
        let Some(place) = self.place(from, to) else { return Some(Fate::Lost(Loss::Cut)) };
        if self.is_healed {
            return None;
        }
        let link = self.schedule.link_mut(place);
        let fate = link.send(at_micros, bytes);
        self.fates.note(Offered { place, from, at_micros, bytes }, link.conditions(), fate);
        self.records[place].note(at_micros, fate);
        self.records[place].note_queue(at_micros, fate, link.conditions());
        Some(fate)
    }

    pub(crate) fn reports(&self) -> Vec<LinkReport> {
        let (peers, duration) = (&self.scenario.peers, micros(self.scenario.duration));
        let report = |(from, to, link): (usize, usize, &Link)| {
            LinkReport::new(&peers[from].name, &peers[to].name, &link.totals(), duration)
        };
        self.schedule.links().map(report).collect()
    }
}

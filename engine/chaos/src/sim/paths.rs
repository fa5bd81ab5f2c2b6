//! The way from each machine to each other, over lines and links, and what it has done.

use lagstorm_link::{Arrival, EndToEnd, Passage, Totals};
use lagstorm_scenario::{LinkChange, Progress, Scenario, Schedule, Transit};

use super::fates::{FateCheck, Offered};
use super::health::{LinkRecord, is_a_blockage};
use super::micros;

/// From one machine to another.
struct Direction {
    ends: [usize; 2],
    start: Transit,
    record: LinkRecord,
    /// Only if it has several legs.
    end_to_end: Option<Box<EndToEnd>>,
    cut_since_micros: Option<u64>,
}

/// A datagram that is crossing a direction's legs.
#[derive(Clone, Copy)]
pub(super) struct Crossing {
    direction: usize,
    ticket: u64,
    bytes: usize,
    pub(super) transit: Transit,
}

pub(crate) struct Paths<'a> {
    schedule: Schedule<'a>,
    /// By sender and then receiver. Two spectators have none, and nor have two clients.
    directions: Vec<Direction>,
    /// For each sender: its first possible receiver, and from that one on their places in `directions`.
    places: Vec<(usize, Vec<Option<u32>>)>,
    fates: FateCheck,
}

impl<'a> Paths<'a> {
    pub(crate) fn new(scenario: &'a Scenario, seed: u64) -> Self {
        let (mut schedule, mut directions) = (Schedule::new(scenario, seed), Vec::new());
        let is_a_spectator = |it: usize| scenario.peers.get(it).is_some_and(|it| !it.is_member());
        let row = |from: usize| {
            let first = scenario.server().filter(|&server| server != from).unwrap_or(0);
            let place = |to: usize| {
                (to != from && !(is_a_spectator(from) && is_a_spectator(to))).then(|| {
                    let start = schedule.add((from, 0), (to, 0));
                    directions.push(Direction {
                        ends: [from, to],
                        start,
                        record: LinkRecord::default(),
                        end_to_end: (!start.is_on_its_last_leg()).then(Box::default),
                        cut_since_micros: None,
                    });
                    directions.len() as u32 - 1
                })
            };
            (first, (first..scenario.machines()).map(place).collect())
        };
        let places = (0..scenario.machines()).map(row).collect();
        Self { fates: FateCheck::new(schedule.legs()), schedule, directions, places }
    }

    pub(super) fn change(&mut self, change: LinkChange) {
        self.schedule.change(change);
        self.fates.note_event();
        for Direction { start, cut_since_micros: since, .. } in &mut self.directions {
            let is_cut = start.legs().any(|leg| self.schedule.link(leg).conditions().is_cut);
            *since = is_cut.then(|| since.unwrap_or(micros(change.at)));
        }
    }

    /// A sender whose link did not do as its settings say, and how.
    pub(super) fn breach(&self) -> Option<(usize, String)> {
        self.fates.breach()
    }

    #[inline]
    pub(super) fn place(&self, from: usize, to: usize) -> Option<usize> {
        let (first, row) = &self.places[from];
        Some(row[to.checked_sub(*first)?]? as usize)
    }

    /// With when the oldest datagram was sent that it lacks.
    pub(super) fn record(&self, from: usize, to: usize) -> Option<(&LinkRecord, Option<u64>)> {
        let Direction { record, end_to_end, .. } = &self.directions[self.place(from, to)?];
        Some((record, end_to_end.as_ref().and_then(|it| it.oldest_micros())))
    }

    pub(super) fn is_cut_since(&self, from: usize, to: usize, micros: u64) -> bool {
        let since = self.place(from, to).and_then(|it| self.directions[it].cut_since_micros);
        since.is_some_and(|since| since <= micros)
    }

    /// A datagram has come to a port that is not open.
    pub(super) fn note_misdelivery(&mut self, [from, to]: [usize; 2], now_micros: u64) {
        if let Some(place) = self.place(from, to) {
            self.directions[place].record.spoil(now_micros);
        }
    }

    pub(super) fn begin_interval(&mut self) {
        self.directions.iter_mut().for_each(|it| it.record.begin_interval());
    }

    /// Starts a datagram on the direction at this place.
    #[inline]
    pub(super) fn begin(&mut self, direction: usize, at_micros: u64, bytes: usize) -> Crossing {
        let Direction { start, end_to_end, .. } = &mut self.directions[direction];
        let ticket = end_to_end.as_mut().map_or(0, |it| it.begin(at_micros, bytes));
        Crossing { direction, ticket, bytes, transit: *start }
    }

    /// Takes a datagram over its next leg. `decided` is told of the fates from end to end, in the order
    /// that their datagrams were sent.
    #[inline]
    pub(super) fn cross(
        &mut self,
        Crossing { direction, ticket, bytes, transit }: Crossing,
        so_far: Arrival,
        mut decided: impl FnMut(Passage),
    ) -> Progress {
        let Direction { ends: [from, _], record, end_to_end, .. } = &mut self.directions[direction];
        let (place, at_micros) = (transit.next_leg(), so_far.at_micros);
        let fate = self.schedule.send(place, at_micros, bytes);
        let link = self.schedule.link(place);
        self.fates.note(Offered { place, from: *from, at_micros, bytes }, link, fate);
        record.note_queue(at_micros, fate, link.conditions());
        let progress = transit.after(so_far, fate);
        match (end_to_end, &progress) {
            (None, _) => {
                record.note(at_micros, fate);
                decided(Passage { sent_micros: at_micros, bytes, fate });
            }
            (Some(end_to_end), &Progress::Ended(fate)) => {
                if is_a_blockage(fate) {
                    record.spoil(at_micros);
                }
                end_to_end.end(ticket, fate);
                while let Some(passage) = end_to_end.pop() {
                    record.note(passage.sent_micros, passage.fate);
                    decided(passage);
                }
            }
            (Some(_), Progress::Between(..)) => {}
        }
        progress
    }

    /// Each direction's sender and receiver, and its totals from end to end.
    pub(crate) fn totals(&self) -> impl Iterator<Item = ([usize; 2], Totals)> {
        self.directions.iter().map(|Direction { ends, start, end_to_end, .. }| {
            let of_link = || self.schedule.link(start.next_leg()).totals();
            (*ends, end_to_end.as_ref().map_or_else(of_link, |it| it.totals()))
        })
    }
}

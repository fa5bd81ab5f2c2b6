//! What becomes of one session's datagrams for another in a room, whichever way they take.
//!
//! A room may hold a datagram back, or send it through the lobby, so no one link's record tells.

use std::collections::VecDeque;

use lagstorm_link::{Arrival, Fate, Loss};
use lagstorm_scenario::Situation;

use super::health::{Carriage, LinkRecord, MAX_LATENESS_MICROS};
use super::socket::Tag;

/// Every pair starts on the relay, so only one that stays this long counts as relayed.
const PUNCHING_MICROS: u64 = 3_000_000;

#[derive(Clone, Default)]
struct Flow {
    /// The number and time of each datagram that was sent after the newest to be read.
    unread: VecDeque<(u64, u64)>,
    record: LinkRecord,
    carriage: Carriage,
    relayed_since_micros: Option<u64>,
}

pub(super) struct Flows {
    peers: usize,
    /// By sender and then receiver.
    all: Vec<Flow>,
}

impl Flows {
    pub(super) fn new(peers: usize) -> Self {
        Self { peers, all: vec![Flow::default(); peers * peers] }
    }

    fn get_mut(&mut self, [from, to]: [usize; 2]) -> &mut Flow {
        &mut self.all[from * self.peers + to]
    }

    /// With when the oldest datagram was sent that it lacks.
    pub(super) fn record(&self, from: usize, to: usize) -> (&LinkRecord, Option<u64>) {
        let Flow { record, unread, .. } = &self.all[from * self.peers + to];
        (record, unread.front().map(|&(_, sent_micros)| sent_micros))
    }

    pub(super) fn carriage(&self, from: usize, to: usize) -> Carriage {
        self.all[from * self.peers + to].carriage
    }

    pub(super) fn note_offer(&mut self, ends: [usize; 2], number: u64, now_micros: u64) {
        let flow = self.get_mut(ends);
        flow.unread.push_back((number, now_micros));
        flow.carriage.offered += 1;
    }

    /// One of its datagrams has been lost, and not by chance.
    pub(super) fn note_blockage(&mut self, ends: [usize; 2], now_micros: u64) {
        self.get_mut(ends).record.spoil(now_micros);
    }

    /// The receiver's session has been given a datagram. One that it overtook counts as lost.
    pub(super) fn note_read(
        &mut self,
        ends: [usize; 2],
        number: u64,
        tag: Tag,
    ) -> Option<Situation> {
        let Flow { unread, record, carriage, relayed_since_micros: since } = self.get_mut(ends);
        while let Some((other, sent_micros)) = unread.pop_front_if(|it| it.0 <= number) {
            let arrival = Fate::Arrives(Arrival::at(tag.arrived_micros));
            record.note(
                sent_micros,
                if other == number { arrival } else { Fate::Lost(Loss::Dropped) },
            );
        }
        *if tag.is_relayed { &mut carriage.relayed } else { &mut carriage.direct } += 1;
        *since = tag.is_relayed.then(|| since.unwrap_or(tag.arrived_micros));
        match *since {
            None => Some(Situation::Punched),
            Some(since) => {
                (tag.arrived_micros >= since + PUNCHING_MICROS).then_some(Situation::Relayed)
            }
        }
    }

    pub(super) fn begin_interval(&mut self, now_micros: u64) {
        for Flow { unread, record, carriage, .. } in &mut self.all {
            record.begin_interval();
            *carriage = Carriage::default();
            while let Some((_, sent_micros)) =
                unread.pop_front_if(|it| it.1 + MAX_LATENESS_MICROS < now_micros)
            {
                record.note(sent_micros, Fate::Lost(Loss::Dropped));
            }
        }
    }
}

//! The fates of packets that cross several links, which are not decided in the order of sending.

use std::collections::VecDeque;

use crate::totals::Tally;
use crate::{Fate, Totals};

/// A packet that has been sent, and what became of it.
#[derive(Clone, Copy, Debug)]
pub struct Passage<F = Fate> {
    /// When it was sent.
    pub sent_micros: u64,
    /// Its UDP payload.
    pub bytes: usize,
    /// Over all of its links.
    pub fate: F,
}

/// Puts the fates of one direction's packets back in the order of their sending, and counts them.
#[derive(Clone, Debug, Default)]
pub struct EndToEnd {
    first_ticket: u64,
    open: VecDeque<Passage<Option<Fate>>>,
    tally: Tally,
}

impl EndToEnd {
    /// Gives the ticket that the packet's fate is to be told with.
    pub fn begin(&mut self, sent_micros: u64, bytes: usize) -> u64 {
        self.open.push_back(Passage { sent_micros, bytes, fate: None });
        self.first_ticket + self.open.len() as u64 - 1
    }

    /// Takes a packet's fate.
    pub fn end(&mut self, ticket: u64, fate: Fate) {
        self.open[(ticket - self.first_ticket) as usize].fate = Some(fate);
    }

    /// When the oldest packet was sent that has not been popped.
    pub fn oldest_micros(&self) -> Option<u64> {
        Some(self.open.front()?.sent_micros)
    }

    /// Takes the oldest packet, if its fate is known.
    pub fn pop(&mut self) -> Option<Passage> {
        let &Passage { sent_micros, bytes, fate } = self.open.front()?;
        self.tally.count(sent_micros, bytes, fate?);
        self.open.pop_front();
        self.first_ticket += 1;
        Some(Passage { sent_micros, bytes, fate: fate? })
    }

    /// Of the packets that have been popped.
    pub fn totals(&self) -> Totals {
        self.tally.totals
    }
}

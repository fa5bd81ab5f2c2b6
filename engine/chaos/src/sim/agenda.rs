//! The one queue of everything that is yet to happen, in microseconds of true time.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::network::Hop;

pub(super) enum Happening {
    /// The scenario's event with this index begins, or ends.
    Begin(usize),
    End(usize),
    /// The scenario's `duration` is up.
    Heal,
    Start(usize),
    /// A datagram reaches the next leg of its way.
    Hop(Box<Hop>),
    /// A datagram reaches this machine, and that cannot wait until the machine wakes.
    Arrival(usize),
    /// The `junk` event with this index is due to send again.
    Junk(usize),
    Wake(usize),
    /// The checks that look at the whole world are due.
    Audit,
}

impl Happening {
    /// Within one microsecond: the world changes, then datagrams land, then processes read them.
    fn rank(&self) -> u64 {
        match self {
            Self::Begin(_) | Self::End(_) | Self::Heal | Self::Start(_) => 0,
            Self::Hop(_) | Self::Arrival(_) | Self::Junk(_) => 1,
            Self::Wake(_) => 2,
            Self::Audit => 3,
        }
    }
}

struct Entry {
    /// The time, and then the rank and the order of adding. One number compares without a branch.
    key: u128,
    happening: Happening,
}

impl Entry {
    fn at_micros(&self) -> u64 {
        (self.key >> 64) as u64
    }
}

/// Reversed, to make the heap give the earliest first.
impl Ord for Entry {
    fn cmp(&self, other: &Self) -> Ordering {
        other.key.cmp(&self.key)
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Entry {}

#[derive(Default)]
pub(super) struct Agenda {
    entries: BinaryHeap<Entry>,
    added: u64,
}

impl Agenda {
    /// Takes out the hops, and gives them in an agenda of their own.
    pub(super) fn take_hops(&mut self) -> Self {
        let is_a_hop = |entry: &Entry| matches!(entry.happening, Happening::Hop(_));
        let (hops, rest) = self.entries.drain().partition(is_a_hop);
        self.entries = rest;
        Self { entries: hops, added: self.added }
    }

    pub(super) fn add(&mut self, at_micros: u64, happening: Happening) {
        self.added += 1;
        let key = u128::from(at_micros) << 64 | u128::from(happening.rank() << 62 | self.added);
        self.entries.push(Entry { key, happening });
    }

    pub(super) fn pop(&mut self) -> Option<(u64, Happening)> {
        self.entries.pop().map(|entry| (entry.at_micros(), entry.happening))
    }
}

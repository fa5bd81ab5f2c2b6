//! The one queue of everything that is yet to happen, in microseconds of true time.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::sockets::Datagram;

pub(super) enum Happening {
    /// The scenario's event with this index begins, or ends.
    Begin(usize),
    End(usize),
    /// The scenario's `duration` is up.
    Heal,
    Start(usize),
    Arrival(Box<Datagram>),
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
            Self::Arrival(_) | Self::Junk(_) => 1,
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
    /// When the last datagram that is on its way lands; 0 if there is none.
    pub(super) fn last_arrival_micros(&self) -> u64 {
        let arrivals =
            self.entries.iter().filter(|it| matches!(it.happening, Happening::Arrival(_)));
        arrivals.map(Entry::at_micros).max().unwrap_or(0)
    }

    pub(super) fn add(&mut self, at_micros: u64, happening: Happening) {
        self.added += 1;
        let key = u128::from(at_micros) << 64 | u128::from(happening.rank() << 62 | self.added);
        self.entries.push(Entry { key, happening });
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn next(&self) -> Option<&Happening> {
        self.entries.peek().map(|entry| &entry.happening)
    }

    pub(super) fn next_micros(&self) -> u64 {
        self.entries.peek().map_or(u64::MAX, Entry::at_micros)
    }

    pub(super) fn pop(&mut self) -> Option<(u64, Happening)> {
        self.entries.pop().map(|entry| (entry.at_micros(), entry.happening))
    }
}

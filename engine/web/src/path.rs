//! One direction of the simulated network, with the datagrams that are on it.

use std::collections::BTreeMap;

use lagstorm_authority::Time;
use lagstorm_link::{Conditions, Link};

/// Any more are lost.
const MAX_UNDER_WAY: usize = 4096;

pub(crate) struct Path {
    pub(crate) link: Link,
    /// By when they arrive, and then by `bytes` as it was.
    under_way: BTreeMap<(Time, u64), Vec<u8>>,
    /// All that was put on it.
    pub(crate) bytes: u64,
}

impl Path {
    pub(crate) fn new(seed: u64) -> Self {
        Self { link: Link::new(seed, Conditions::default()), under_way: BTreeMap::new(), bytes: 0 }
    }

    pub(crate) fn send(&mut self, now: Time, datagram: &[u8]) {
        self.bytes += datagram.len() as u64;
        let arrival = self.link.send(now.as_nanos() / 1000, datagram.len()).arrival();
        if let Some(arrival) = arrival.filter(|_| self.under_way.len() < MAX_UNDER_WAY) {
            let at = Time::from_nanos(arrival.at_micros.saturating_mul(1000));
            self.under_way.insert((at, self.bytes), datagram.to_vec());
        }
    }

    pub(crate) fn next_arrival(&self) -> Option<Time> {
        self.under_way.first_key_value().map(|((at, _), _)| *at)
    }

    /// A datagram that has arrived by `now`, and when it did.
    pub(crate) fn receive(&mut self, now: Time) -> Option<(Time, Vec<u8>)> {
        let first = self.under_way.first_entry().filter(|first| first.key().0 <= now)?;
        Some((first.key().0, first.remove()))
    }
}

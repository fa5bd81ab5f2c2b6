//! What one direction of a link may send. Play and everything else each have a claim on half, and
//! each takes what the other leaves, so neither can starve the other.

use std::time::Duration;

use lagstorm_core::{MAX_DATAGRAM_BYTES, Time};

/// IPv4 and UDP.
pub(crate) const HEADER_BYTES: usize = 28;

const LARGEST: f64 = (MAX_DATAGRAM_BYTES + HEADER_BYTES) as f64;

#[derive(Clone, Copy)]
pub(crate) enum Purse {
    /// Snapshots, or inputs.
    Play,
    /// Hellos and messages.
    Other,
}

/// All amounts are in bytes, headers included. With no limit they are infinite.
pub(crate) struct Budget {
    per_second: f64,
    /// What each purse holds when it is full.
    capacity: f64,
    purses: [f64; 2],
    filled_at: Option<Time>,
    /// Half of what is earned goes to pay this off.
    debt: f64,
}

impl Budget {
    /// It starts empty, so that no stretch from the start is over the limit. `rate` is how often
    /// in a second it is spent from.
    pub(crate) fn new(bits_per_second: Option<u64>, rate: u32) -> Self {
        let per_second = bits_per_second.map_or(f64::INFINITY, |bits| bits as f64 / 8.0);
        let capacity = LARGEST.max(per_second / f64::from(rate));
        let purses = [if bits_per_second.is_some() { 0.0 } else { capacity }; 2];
        Self { per_second, capacity, purses, filled_at: None, debt: 0.0 }
    }

    /// Makes up for `bytes` that were sent in this long before the limit was known.
    pub(crate) fn owe(&mut self, bytes: u64, duration: Duration) {
        self.debt = (bytes as f64 - self.per_second * duration.as_secs_f64()).max(0.0);
    }

    pub(crate) fn fill(&mut self, now: Time) {
        let elapsed = now.since(self.filled_at.unwrap_or(now));
        self.filled_at = self.filled_at.max(Some(now));
        if self.per_second.is_finite() {
            let earned = elapsed.as_secs_f64() * self.per_second;
            let repaid = self.debt.min(earned / 2.0);
            self.debt -= repaid;
            let (earned, [play, other]) = (earned - repaid, self.purses);
            let for_other = (earned / 2.0).max(earned - (self.capacity - play));
            let for_other = for_other.min(self.capacity - other);
            self.purses = [(play + earned - for_other).min(self.capacity), other + for_other];
        }
    }

    pub(crate) fn is_full(&self, purse: Purse) -> bool {
        self.purses[purse as usize] >= self.capacity
    }

    /// The longest datagram that it can pay for.
    pub(crate) fn room(&self, purse: Purse) -> usize {
        (self.purses[purse as usize] as usize).saturating_sub(HEADER_BYTES)
    }

    pub(crate) fn spend(&mut self, purse: Purse, datagram: &[u8]) {
        self.purses[purse as usize] -= (datagram.len() + HEADER_BYTES) as f64;
    }
}

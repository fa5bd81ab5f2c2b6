//! Paces one direction of a connection. Play and everything else each have a claim on half of the
//! rate, and each takes what the other leaves, so neither can starve the other.

use std::time::Duration;

use super::MAX_DATAGRAM_BYTES;
use crate::Time;

/// IPv4 and UDP.
pub const IP_HEADER_BYTES: usize = 28;

const LARGEST: f64 = (MAX_DATAGRAM_BYTES + IP_HEADER_BYTES) as f64;

#[derive(Clone, Copy, Debug)]
pub enum Purse {
    /// Inputs, statuses and snapshots.
    Play,
    /// Hellos and reliable fragments.
    Other,
}

/// All amounts are in bytes, headers included.
#[derive(Clone)]
pub struct Budget {
    /// What the game allows in a second.
    limit: Option<f64>,
    /// How often in a second it is spent from.
    frequency: f64,
    /// What each purse holds when it is full; `None` while nothing limits the rate.
    capacity: Option<f64>,
    purses: [f64; 2],
    filled_at: Time,
    /// Half of what is earned goes to pay this off.
    debt: f64,
    spent: u64,
}

impl Budget {
    /// With a limit it starts empty, so that no stretch from the start is over the limit.
    pub fn new(bits_per_second: Option<u64>, frequency: u32) -> Self {
        Self {
            limit: bits_per_second.map(|bits| bits as f64 / 8.0),
            frequency: frequency.into(),
            capacity: None,
            purses: [0.0; 2],
            filled_at: Time::ZERO,
            debt: 0.0,
            spent: 0,
        }
    }

    /// This budget, with a whole datagram in each purse from the start.
    #[must_use]
    pub fn prepaid(self) -> Self {
        Self { capacity: Some(LARGEST), purses: [LARGEST; 2], ..self }
    }

    /// All that has been sent.
    pub fn spent(&self) -> u64 {
        self.spent
    }

    /// Makes up for `bytes` that were sent in this long before the limit was known.
    pub fn owe(&mut self, bytes: u64, duration: Duration) {
        let earned = self.limit.map_or(f64::INFINITY, |limit| limit * duration.as_secs_f64());
        self.debt = (bytes as f64 - earned).max(0.0);
    }

    /// `path_rate` is what congestion control allows in a second.
    #[inline]
    pub(super) fn fill(&mut self, now: Time, path_rate: Option<f64>) {
        match (self.limit, path_rate) {
            (None, None) => self.capacity = None,
            (Some(limit), Some(rate)) => self.earn(now, limit.min(rate)),
            (Some(rate), None) | (None, Some(rate)) => self.earn(now, rate),
        }
    }

    fn earn(&mut self, now: Time, per_second: f64) {
        let capacity = LARGEST.max(per_second / self.frequency);
        if self.capacity.replace(capacity).is_none() {
            // Under congestion alone, play need not wait while the other purse fills.
            let other = if self.limit.is_some() { 0.0 } else { capacity };
            (self.purses, self.filled_at) = ([0.0, other], now);
        }
        let earned = now.since(self.filled_at).as_secs_f64() * per_second;
        let repaid = self.debt.min(earned / 2.0);
        (self.debt, self.filled_at) = (self.debt - repaid, self.filled_at.max(now));
        let (earned, [play, other]) = (earned - repaid, self.purses.map(|it| it.min(capacity)));
        let for_other = (earned / 2.0).max(earned - (capacity - play)).min(capacity - other);
        self.purses = [(play + earned - for_other).min(capacity), other + for_other];
    }

    /// Allows that much more than the path's rate, unless the game has set a limit. Says whether it did.
    pub fn grant(&mut self, purse: Purse, bytes: usize) -> bool {
        if self.limit.is_none() {
            self.purses[purse as usize] += bytes as f64;
        }
        self.limit.is_none()
    }

    /// Whether the game has set one.
    pub(super) fn has_a_limit(&self) -> bool {
        self.limit.is_some()
    }

    pub fn is_full(&self, purse: Purse) -> bool {
        self.capacity.is_none_or(|capacity| self.purses[purse as usize] >= capacity)
    }

    /// Whether more has been spent than earned.
    #[inline]
    pub fn is_overdrawn(&self, purse: Purse) -> bool {
        self.capacity.is_some() && self.purses[purse as usize] < 0.0
    }

    /// The longest datagram that it can pay for.
    #[inline]
    pub fn room(&self, purse: Purse) -> usize {
        let room = |_| (self.purses[purse as usize] as usize).saturating_sub(IP_HEADER_BYTES);
        self.capacity.map_or(usize::MAX, room)
    }

    pub(super) fn spend(&mut self, purse: Purse, datagram_bytes: usize) {
        self.spend_on(purse, 1, datagram_bytes);
    }

    #[inline]
    pub(super) fn spend_on(&mut self, purse: Purse, datagrams: usize, bytes: usize) {
        let cost = bytes + datagrams * IP_HEADER_BYTES;
        self.spent += cost as u64;
        if let Some(capacity) = self.capacity {
            let left = self.purses[purse as usize] - cost as f64;
            // What must go regardless does not silence the link for long after.
            self.purses[purse as usize] = left.max(-2.0 * capacity);
        }
    }
}

//! What a link has done so far.

use std::collections::VecDeque;

use crate::Fate;

/// Counts over every packet that a link was given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// Packets sent.
    pub packets: u64,
    /// Their UDP payload.
    pub bytes: u64,
    /// Packets that did not arrive, for any cause.
    pub lost: u64,
    /// Runs of consecutive lost packets.
    pub loss_bursts: u64,
    /// Packets that arrived twice.
    pub duplicated: u64,
    /// Packets that arrived after one that was sent later.
    pub reordered: u64,
    /// Packets that had a bit flipped.
    pub corrupted: u64,
    /// The shortest delay of a packet that arrived.
    pub min_delay_micros: u64,
    /// The longest.
    pub max_delay_micros: u64,
    delay_sum_micros: u128,
    last_was_lost: bool,
}

impl Totals {
    /// The mean delay of the packets that arrived; zero if none did.
    pub fn mean_delay_micros(&self) -> u64 {
        (self.delay_sum_micros / u128::from((self.packets - self.lost).max(1))) as u64
    }

    fn count(&mut self, now_micros: u64, bytes: usize, fate: &Fate) {
        self.packets += 1;
        self.bytes += bytes as u64;
        let was_lost = std::mem::replace(&mut self.last_was_lost, matches!(fate, Fate::Lost(_)));
        let Fate::Arrives(arrival) = fate else {
            self.lost += 1;
            self.loss_bursts += u64::from(!was_lost);
            return;
        };
        self.duplicated += u64::from(arrival.is_duplicated);
        self.corrupted += u64::from(arrival.flipped_bit.is_some());
        let delay = arrival.at_micros - now_micros;
        let is_first = self.packets - self.lost == 1;
        self.min_delay_micros = if is_first { delay } else { self.min_delay_micros.min(delay) };
        self.max_delay_micros = self.max_delay_micros.max(delay);
        self.delay_sum_micros += u128::from(delay);
    }
}

/// Works out the totals of packets that it is told of in the order of their sending.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) totals: Totals,
    /// When each packet arrives that is on its way and has not been overtaken, in order.
    in_order_micros: VecDeque<u64>,
}

impl Tally {
    #[inline]
    pub(crate) fn count(&mut self, now_micros: u64, bytes: usize, fate: Fate) {
        self.totals.count(now_micros, bytes, &fate);
        let Fate::Arrives(arrival) = fate else { return };
        while self.in_order_micros.pop_front_if(|earlier| *earlier <= now_micros).is_some() {}
        while self.in_order_micros.pop_back_if(|earlier| *earlier > arrival.at_micros).is_some() {
            self.totals.reordered += 1;
        }
        self.in_order_micros.push_back(arrival.at_micros);
    }
}

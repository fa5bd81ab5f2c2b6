//! Packets of other programs, which only take up room at a link's bottleneck.

use crate::Conditions;
use crate::random::Stream;

const PACKET_BYTES: u64 = 1500;

/// Faster traffic comes in lumps of several packets, so that a run's cost has a bound.
const MAX_PACKETS_PER_SECOND: u64 = 2000;

/// Packets are smaller where a queue would not hold this many, or one alone would overflow it.
const LEAST_PACKETS_IN_A_QUEUE: u64 = 4;

#[derive(Clone, Debug)]
pub(crate) struct OtherTraffic {
    gaps: Stream,
    bits_per_second: u64,
    /// `None` while there is no traffic.
    next_nanos: Option<u64>,
    /// Its last packet found no room, and until then neither does any other.
    full_until_micros: u64,
}

impl OtherTraffic {
    pub(crate) fn new(seed: u64) -> Self {
        let gaps = Stream::new(seed, "traffic");
        Self { gaps, bits_per_second: 0, next_nanos: None, full_until_micros: 0 }
    }

    pub(crate) fn set_rate(&mut self, now_micros: u64, bits_per_second: u64) {
        self.bits_per_second = bits_per_second;
        self.next_nanos = (bits_per_second > 0).then_some(now_micros * 1000);
    }

    /// Takes the next packet that is due by `now_micros`, as its time and size.
    pub(crate) fn pop_due(&mut self, now_micros: u64, link: &Conditions) -> Option<(u64, u64)> {
        let next_nanos = self.next_nanos.as_mut().filter(|next| **next / 1000 <= now_micros)?;
        let at_micros = *next_nanos / 1000;
        let queue_bytes = link.bits_per_second.map(|it| it as f64 / 8.0 * link.queue.as_secs_f64());
        let most = queue_bytes.map_or(u64::MAX, |it| it as u64 / LEAST_PACKETS_IN_A_QUEUE);
        let least = self.bits_per_second.div_ceil(8 * MAX_PACKETS_PER_SECOND);
        let wire_bytes = PACKET_BYTES.min(most).max(least);
        let mean_gap_nanos = wire_bytes as f64 * 8e9 / self.bits_per_second as f64;
        // Even gaps could keep step with a game's ticks, and always take the last place in the queue.
        *next_nanos += (mean_gap_nanos * (0.5 + self.gaps.fraction())) as u64;
        Some((at_micros, wire_bytes))
    }

    /// Whether one of its packets, which would be in the bottleneck for this stretch, is let in.
    ///
    /// It must fit whole, so this traffic alone never leaves the queue over its limit. Other packets are
    /// instead lost from one that did not fit until the next, and so in the same share.
    pub(crate) fn admit(&mut self, now_micros: u64, [from, to]: [u64; 2], queue: u64) -> bool {
        let fits = from <= now_micros || to - now_micros <= queue;
        self.full_until_micros = if fits { 0 } else { now_micros + 2 * (to - from) };
        fits
    }

    pub(crate) fn fills_the_queue(&self, now_micros: u64) -> bool {
        now_micros < self.full_until_micros
    }
}

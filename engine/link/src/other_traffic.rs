//! Packets of other programs, which only take up room at a link's bottleneck.

use crate::random::Stream;

const PACKET_BYTES: u64 = 1500;

/// Faster traffic comes in lumps of several packets, so that a run's cost has a bound.
const MAX_PACKETS_PER_SECOND: u64 = 2000;

#[derive(Clone, Debug)]
pub(crate) struct OtherTraffic {
    gaps: Stream,
    wire_bytes: u64,
    mean_gap_nanos: f64,
    /// `None` while there is no traffic.
    next_nanos: Option<u64>,
}

impl OtherTraffic {
    pub(crate) fn new(seed: u64) -> Self {
        let gaps = Stream::new(seed, "traffic");
        Self { gaps, wire_bytes: 0, mean_gap_nanos: 0.0, next_nanos: None }
    }

    pub(crate) fn set_rate(&mut self, now_micros: u64, bits_per_second: u64) {
        self.wire_bytes = PACKET_BYTES.max(bits_per_second / 8 / MAX_PACKETS_PER_SECOND);
        self.mean_gap_nanos = self.wire_bytes as f64 * 8e9 / bits_per_second.max(1) as f64;
        self.next_nanos = (bits_per_second > 0).then_some(now_micros * 1000);
    }

    /// Takes the next packet that is due by `now_micros`, as its time and size.
    pub(crate) fn pop_due(&mut self, now_micros: u64) -> Option<(u64, u64)> {
        let next_nanos = self.next_nanos.as_mut().filter(|next| **next / 1000 <= now_micros)?;
        let at_micros = *next_nanos / 1000;
        // Even gaps could keep step with a game's ticks, and always take the last place in the queue.
        *next_nanos += (self.mean_gap_nanos * (0.5 + self.gaps.fraction())) as u64;
        Some((at_micros, self.wire_bytes))
    }
}

//! A bottleneck whose speed varies: the moments at which it can pass some bytes.

use super::Playing;

/// Small packets share an opportunity, and what no packet is waiting for is wasted.
const OPPORTUNITY_BYTES: u128 = 1500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deliveries {
    /// In order. The last is also the length of the loop.
    opportunities_ms: Vec<u32>,
}

impl Deliveries {
    /// `None` unless one of the moments is after zero.
    pub fn new(mut opportunities_ms: Vec<u32>) -> Option<Self> {
        opportunities_ms.sort_unstable();
        (*opportunities_ms.last()? > 0).then_some(Self { opportunities_ms })
    }

    pub fn length_micros(&self) -> u64 {
        self.opportunities_ms.last().map_or(0, |&last| u64::from(last) * 1000)
    }

    pub fn mean_bits_per_second(&self) -> u64 {
        let bits = self.count() * OPPORTUNITY_BYTES * 8;
        (bits * 1_000_000 / u128::from(self.length_micros())) as u64
    }

    fn count(&self) -> u128 {
        self.opportunities_ms.len() as u128
    }

    /// How many opportunities come before this moment, over all loops.
    fn count_before(&self, micros: u64) -> u128 {
        let Some(latest) = micros.checked_sub(1) else { return 0 };
        let (loops, within) = (latest / self.length_micros(), latest % self.length_micros());
        let passed = self.opportunities_ms.partition_point(|&ms| u64::from(ms) * 1000 <= within);
        u128::from(loops) * self.count() + passed as u128
    }

    fn micros_of(&self, opportunity: u128) -> u64 {
        let within_ms = self.opportunities_ms[(opportunity % self.count()) as usize];
        (opportunity / self.count()) as u64 * self.length_micros() + u64::from(within_ms) * 1000
    }
}

impl Playing<Deliveries> {
    /// When a packet's last byte leaves, and what `spent_bytes` then becomes. That counts all the
    /// capacity that has been used or wasted since the start.
    pub(crate) fn pass(&self, now_micros: u64, wire_bytes: u64, spent_bytes: u128) -> (u64, u128) {
        let missed = self.recording.count_before(self.elapsed_micros(now_micros));
        let spent_bytes = spent_bytes.max(missed * OPPORTUNITY_BYTES) + u128::from(wire_bytes);
        let last_opportunity = (spent_bytes - 1) / OPPORTUNITY_BYTES;
        (self.start_micros + self.recording.micros_of(last_opportunity), spent_bytes)
    }
}

//! The fate of each packet.

use std::time::Duration;

use crate::random::Stream;
use crate::{Conditions, Totals};

/// The IPv4 and UDP headers around each payload.
pub const HEADER_BYTES: usize = 28;

/// What becomes of a packet. It is fixed when the packet is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It gets through.
    Arrives(Arrival),
    /// It does not.
    Lost(Loss),
}

/// How a packet arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arrival {
    /// When.
    pub at_micros: u64,
    /// A copy arrives right behind it.
    pub is_duplicated: bool,
    /// It was held back, or it overtakes an earlier packet.
    pub is_reordered: bool,
    /// The bit of its payload to flip, counting from the lowest bit of the first byte.
    pub flipped_bit: Option<usize>,
}

/// Why a packet was lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// The link is cut.
    Cut,
    /// One of the loss settings took it.
    Dropped,
    /// It is over the MTU.
    TooLarge,
    /// The bottleneck's queue is full.
    QueueFull,
}

/// One direction of a network path.
#[derive(Clone, Debug)]
pub struct Link {
    conditions: Conditions,
    // One stream for each fault, drawn from for every packet, so that no fault moves another.
    jitter: Stream,
    loss: Stream,
    burst: Stream,
    reorder: Stream,
    duplicate: Stream,
    corrupt: Stream,
    is_in_burst: bool,
    pattern_position: usize,
    bottleneck_free_at_nanos: u64,
    latest_arrival_micros: u64,
    totals: Totals,
}

fn micros(duration: Duration) -> u64 {
    duration.as_micros() as u64
}

impl Link {
    /// An empty link.
    pub fn new(seed: u64, conditions: Conditions) -> Self {
        Self {
            conditions,
            jitter: Stream::new(seed, "jitter"),
            loss: Stream::new(seed, "loss"),
            burst: Stream::new(seed, "burst_loss"),
            reorder: Stream::new(seed, "reorder"),
            duplicate: Stream::new(seed, "duplicate"),
            corrupt: Stream::new(seed, "corrupt"),
            is_in_burst: false,
            pattern_position: 0,
            bottleneck_free_at_nanos: 0,
            latest_arrival_micros: 0,
            totals: Totals::default(),
        }
    }

    /// Its settings.
    pub fn conditions(&self) -> &Conditions {
        &self.conditions
    }

    /// Changes its settings for the packets that follow. If the delay falls, they still wait behind
    /// those already on their way.
    pub fn set_conditions(&mut self, conditions: Conditions) {
        if conditions.loss_pattern != self.conditions.loss_pattern {
            self.pattern_position = 0;
        }
        self.conditions = conditions;
    }

    /// What it has done so far.
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// Decides the fate of a packet with this much UDP payload. Times must never go back.
    pub fn send(&mut self, now_micros: u64, payload_bytes: usize) -> Fate {
        let fate = self.decide(now_micros, payload_bytes).map_or_else(Fate::Lost, Fate::Arrives);
        self.totals.count(now_micros, payload_bytes, &fate);
        fate
    }

    fn decide(&mut self, now_micros: u64, payload_bytes: usize) -> Result<Arrival, Loss> {
        let is_dropped = self.draw_loss();
        let delay = self.draw_delay_micros();
        let is_held = self.reorder.happens(self.conditions.reorder.rate);
        let is_duplicated = self.duplicate.happens(self.conditions.duplicate);
        let flipped_bit = (self.corrupt.happens(self.conditions.corrupt) && payload_bytes > 0)
            .then(|| (self.corrupt.fraction() * (payload_bytes * 8) as f64) as usize);

        let wire_bytes = (payload_bytes + HEADER_BYTES) as u64;
        if self.conditions.is_cut {
            return Err(Loss::Cut);
        } else if self.conditions.mtu.is_some_and(|mtu| wire_bytes > mtu.into()) {
            return Err(Loss::TooLarge);
        } else if is_dropped {
            return Err(Loss::Dropped);
        }
        let mut at_micros = self.pass_bottleneck(now_micros, wire_bytes)? + delay;
        let overtakes = self.conditions.jitter.reorders && at_micros < self.latest_arrival_micros;
        self.latest_arrival_micros = self.latest_arrival_micros.max(at_micros);
        if !overtakes {
            at_micros = self.latest_arrival_micros;
        }
        if is_held {
            at_micros += micros(self.conditions.reorder.by);
        }
        Ok(Arrival { at_micros, is_duplicated, is_reordered: is_held || overtakes, flipped_bit })
    }

    fn draw_loss(&mut self) -> bool {
        self.is_in_burst = self.burst.happens(self.conditions.burst_loss.chance(self.is_in_burst));
        let pattern = &self.conditions.loss_pattern;
        let is_in_pattern = !pattern.is_empty() && pattern[self.pattern_position % pattern.len()];
        self.pattern_position += 1;
        self.loss.happens(self.conditions.loss) || self.is_in_burst || is_in_pattern
    }

    fn draw_delay_micros(&mut self) -> u64 {
        let (delay, jitter) = (micros(self.conditions.delay), self.conditions.jitter);
        if jitter.amount.is_zero() {
            return delay;
        }
        let deviation = self.jitter.deviation(jitter.distribution) * micros(jitter.amount) as f64;
        delay.saturating_add_signed(deviation as i64)
    }

    /// When the packet's last bit leaves the bottleneck.
    fn pass_bottleneck(&mut self, now_micros: u64, wire_bytes: u64) -> Result<u64, Loss> {
        let Some(bits_per_second) = self.conditions.bits_per_second else { return Ok(now_micros) };
        let starts_at_nanos = self.bottleneck_free_at_nanos.max(now_micros * 1000);
        if starts_at_nanos / 1000 - now_micros > micros(self.conditions.queue) {
            return Err(Loss::QueueFull);
        }
        self.bottleneck_free_at_nanos =
            starts_at_nanos + wire_bytes * 8_000_000_000 / bits_per_second.max(1);
        Ok(self.bottleneck_free_at_nanos.div_ceil(1000))
    }
}

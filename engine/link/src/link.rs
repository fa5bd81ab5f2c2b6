//! The fate of each packet.

use std::time::Duration;

use crate::netem::Qdisc;
use crate::other_traffic::OtherTraffic;
use crate::random::Stream;
use crate::totals::Tally;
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

impl Fate {
    /// How it arrives, if it does.
    pub fn arrival(self) -> Option<Arrival> {
        match self {
            Self::Arrives(arrival) => Some(arrival),
            Self::Lost(_) => None,
        }
    }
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

impl Arrival {
    /// At this time, once, undamaged and in order.
    #[doc(hidden)]
    pub fn at(at_micros: u64) -> Self {
        Self { at_micros, is_duplicated: false, is_reordered: false, flipped_bit: None }
    }

    /// How the packet arrives over this link and then the next. A copy stays right behind it.
    #[doc(hidden)]
    #[must_use]
    pub fn and_then(self, next: Self) -> Self {
        Self {
            at_micros: next.at_micros,
            is_duplicated: self.is_duplicated || next.is_duplicated,
            is_reordered: self.is_reordered || next.is_reordered,
            flipped_bit: self.flipped_bit.or(next.flipped_bit),
        }
    }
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

/// A packet whose fate is being decided.
#[derive(Clone, Default)]
pub(crate) struct Packet {
    pub(crate) sent_micros: u64,
    pub(crate) wire_bytes: u64,
    /// Jitter can take it below zero.
    pub(crate) delay_micros: i64,
    pub(crate) is_dropped: bool,
    pub(crate) is_duplicated: bool,
    pub(crate) is_corrupt: bool,
    /// How many of it and its copy a netem damages, so that they fail the UDP checksum.
    pub(crate) bad_checksums: u8,
    pub(crate) may_overtake: bool,
    pub(crate) is_other_traffic: bool,
}

impl Packet {
    pub(crate) fn delayed_from(&self, micros: u64) -> u64 {
        micros + self.delay_micros.max(0) as u64
    }
}

/// One direction of a network path.
#[derive(Clone, Debug)]
pub struct Link {
    seed: u64,
    conditions: Conditions,
    // One stream for each fault, drawn from for every packet, so that no fault moves another.
    jitter: Stream,
    loss: Stream,
    burst: Stream,
    reorder: Stream,
    duplicate: Stream,
    corrupt: Stream,
    traced_loss: Stream,
    is_in_burst: bool,
    pattern_position: usize,
    bottleneck_free_at_nanos: u64,
    traced_rate_spent_bytes: u128,
    /// Made for the first packet that meets a netem.
    qdisc: Option<Box<Qdisc>>,
    latest_arrival_micros: u64,
    other_traffic: Option<Box<OtherTraffic>>,
    tally: Tally,
}

fn micros(duration: Duration) -> u64 {
    duration.as_micros() as u64
}

impl Link {
    /// An empty link.
    pub fn new(seed: u64, conditions: Conditions) -> Self {
        Self {
            seed,
            conditions,
            jitter: Stream::new(seed, "jitter"),
            loss: Stream::new(seed, "loss"),
            burst: Stream::new(seed, "burst_loss"),
            reorder: Stream::new(seed, "reorder"),
            duplicate: Stream::new(seed, "duplicate"),
            corrupt: Stream::new(seed, "corrupt"),
            traced_loss: Stream::new(seed, "trace"),
            is_in_burst: false,
            pattern_position: 0,
            bottleneck_free_at_nanos: 0,
            traced_rate_spent_bytes: 0,
            qdisc: None,
            latest_arrival_micros: 0,
            other_traffic: None,
            tally: Tally::default(),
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
        if conditions.traced_rate != self.conditions.traced_rate {
            self.traced_rate_spent_bytes = 0;
        }
        self.conditions = conditions;
    }

    /// What it has done so far.
    pub fn totals(&self) -> Totals {
        self.tally.totals
    }

    /// From `now_micros` on, other programs send this much into its bottleneck.
    #[doc(hidden)]
    pub fn set_other_traffic(&mut self, now_micros: u64, bits_per_second: u64) {
        self.carry_other_traffic(now_micros);
        let traffic = self.other_traffic.get_or_insert_with(|| OtherTraffic::new(self.seed).into());
        traffic.set_rate(now_micros, bits_per_second);
    }

    /// Whether other programs have ever sent on it.
    #[doc(hidden)]
    pub fn has_other_traffic(&self) -> bool {
        self.other_traffic.is_some()
    }

    /// Lets the other traffic up to `now_micros` meet the link as it is, before that is changed.
    #[doc(hidden)]
    #[inline]
    pub fn carry_other_traffic(&mut self, now_micros: u64) {
        while let Some((sent_micros, wire_bytes)) =
            self.other_traffic.as_mut().and_then(|it| it.pop_due(now_micros, &self.conditions))
        {
            if !self.conditions.is_cut {
                let other = Packet { is_other_traffic: true, ..Packet::default() };
                let _ = self.travel(&mut Packet { sent_micros, wire_bytes, ..other });
            }
        }
    }

    /// Decides the fate of a packet with this much UDP payload. Times must never go back.
    pub fn send(&mut self, now_micros: u64, payload_bytes: usize) -> Fate {
        self.carry_other_traffic(now_micros);
        let fate = self.decide(now_micros, payload_bytes).map_or_else(Fate::Lost, Fate::Arrives);
        self.tally.count(now_micros, payload_bytes, fate);
        fate
    }

    fn decide(&mut self, now_micros: u64, payload_bytes: usize) -> Result<Arrival, Loss> {
        let mut packet = self.draw(now_micros, payload_bytes);
        let is_held = self.reorder.happens(self.conditions.reorder.rate);
        let flipped_bit = (packet.is_corrupt && payload_bytes > 0)
            .then(|| (self.corrupt.fraction() * (payload_bytes * 8) as f64) as usize);

        if self.conditions.is_cut {
            return Err(Loss::Cut);
        } else if self.conditions.mtu.is_some_and(|mtu| packet.wire_bytes > mtu.into()) {
            return Err(Loss::TooLarge);
        } else if packet.is_dropped {
            return Err(Loss::Dropped);
        }
        let mut at_micros = self.travel(&mut packet)?;
        // The receiver discards a damaged datagram, which has taken up room on the way.
        if packet.bad_checksums > u8::from(packet.is_duplicated) {
            return Err(Loss::Dropped);
        }
        packet.is_duplicated &= packet.bad_checksums == 0;
        let overtakes = packet.may_overtake && at_micros < self.latest_arrival_micros;
        self.latest_arrival_micros = self.latest_arrival_micros.max(at_micros);
        if !overtakes {
            at_micros = self.latest_arrival_micros;
        }
        if is_held {
            at_micros += micros(self.conditions.reorder.by);
        }
        let (is_duplicated, is_reordered) = (packet.is_duplicated, is_held || overtakes);
        Ok(Arrival { at_micros, is_duplicated, is_reordered, flipped_bit })
    }

    fn draw(&mut self, now_micros: u64, payload_bytes: usize) -> Packet {
        let mut packet = Packet {
            sent_micros: now_micros,
            wire_bytes: (payload_bytes + HEADER_BYTES) as u64,
            delay_micros: self.draw_delay_micros(),
            is_dropped: self.draw_loss(),
            is_duplicated: self.duplicate.happens(self.conditions.duplicate),
            is_corrupt: self.corrupt.happens(self.conditions.corrupt),
            bad_checksums: 0,
            may_overtake: self.conditions.jitter.reorders,
            is_other_traffic: false,
        };
        if let Some(trace) = &self.conditions.traced_delay {
            packet.delay_micros += trace.delay_micros(now_micros) as i64;
        }
        if let Some(trace) = &self.conditions.traced_loss {
            packet.is_dropped |= self.traced_loss.fraction() < trace.loss(now_micros);
        }
        if let Some(netem) = &self.conditions.netem {
            self.qdisc.get_or_insert_with(|| Qdisc::new(self.seed).into()).draw(netem, &mut packet);
        }
        packet
    }

    /// When the packet would arrive if it waited for no other to do so.
    fn travel(&mut self, packet: &mut Packet) -> Result<u64, Loss> {
        let mut at_micros = self.pass_bottleneck(packet)?;
        if let Some(trace) = &self.conditions.traced_rate {
            let (leaves_micros, spent_bytes) =
                trace.pass(at_micros, packet.wire_bytes, self.traced_rate_spent_bytes);
            if self.conditions.traced_queue.is_some_and(|it| leaves_micros - at_micros > micros(it))
            {
                return Err(Loss::QueueFull);
            }
            (at_micros, self.traced_rate_spent_bytes) = (leaves_micros, spent_bytes);
        }
        match (&self.conditions.netem, &mut self.qdisc) {
            (Some(netem), Some(qdisc)) => {
                qdisc.hold(netem, micros(self.conditions.queue), at_micros, packet)
            }
            _ => Ok(packet.delayed_from(at_micros)),
        }
    }

    fn draw_loss(&mut self) -> bool {
        self.is_in_burst = self.burst.happens(self.conditions.burst_loss.chance(self.is_in_burst));
        let pattern = &self.conditions.loss_pattern;
        let is_in_pattern = !pattern.is_empty() && pattern[self.pattern_position % pattern.len()];
        self.pattern_position += 1;
        self.loss.happens(self.conditions.loss) || self.is_in_burst || is_in_pattern
    }

    fn draw_delay_micros(&mut self) -> i64 {
        let (delay, jitter) = (micros(self.conditions.delay) as i64, self.conditions.jitter);
        if jitter.amount.is_zero() {
            return delay;
        }
        let deviation = self.jitter.deviation(jitter.distribution) * micros(jitter.amount) as f64;
        delay + deviation as i64
    }

    /// When the packet's last bit leaves the bottleneck.
    fn pass_bottleneck(&mut self, packet: &Packet) -> Result<u64, Loss> {
        let (now_micros, queue) = (packet.sent_micros, micros(self.conditions.queue));
        let Some(bits_per_second) = self.conditions.bits_per_second else { return Ok(now_micros) };
        let starts_at_nanos = self.bottleneck_free_at_nanos.max(now_micros * 1000);
        let ends_at_nanos =
            starts_at_nanos + packet.wire_bytes * 8_000_000_000 / bits_per_second.max(1);
        let has_room = match self.other_traffic.as_deref_mut() {
            Some(other) if packet.is_other_traffic => {
                other.admit(now_micros, [starts_at_nanos / 1000, ends_at_nanos / 1000], queue)
            }
            Some(other) if other.fills_the_queue(now_micros) => false,
            _ => starts_at_nanos / 1000 - now_micros <= queue,
        };
        if !has_room {
            return Err(Loss::QueueFull);
        }
        self.bottleneck_free_at_nanos = ends_at_nanos;
        Ok(ends_at_nanos.div_ceil(1000))
    }
}

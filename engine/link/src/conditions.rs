//! The settings of one direction of a path. Shares run from 0 to 1.

use std::sync::Arc;
use std::time::Duration;

use crate::netem::{Chance, LossModel, Netem};
use crate::trace::{Deliveries, Playing, RoundTrips};

/// The settings of one direction of a path. The default is a perfect one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The one-way delay.
    pub delay: Duration,
    /// How the delay varies.
    pub jitter: Jitter,
    /// The share of packets lost, each by itself.
    pub loss: f64,
    /// Loss that comes in runs.
    pub burst_loss: BurstLoss,
    /// A repeating pattern, in which `true` is a lost packet. Empty loses none.
    pub loss_pattern: Arc<[bool]>,
    /// Packets that are held back.
    pub reorder: Reorder,
    /// The share of packets that arrive twice.
    pub duplicate: f64,
    /// The share of packets that have one bit flipped.
    pub corrupt: f64,
    /// The bottleneck's speed, counting IP and UDP headers.
    pub bits_per_second: Option<u64>,
    /// A packet that would wait longer than this at the bottleneck is dropped.
    pub queue: Duration,
    /// A packet larger than this, with its headers, is dropped.
    pub mtu: Option<u32>,
    /// Nothing gets through.
    pub is_cut: bool,
    /// Faults with netem's meaning, on top of those above.
    #[doc(hidden)]
    pub netem: Option<Box<Netem>>,
    /// Half of each round trip is added to `delay`.
    #[doc(hidden)]
    pub traced_delay: Option<Playing<RoundTrips>>,
    /// Its lost probes are one more kind of loss.
    #[doc(hidden)]
    pub traced_loss: Option<Playing<RoundTrips>>,
    /// A second bottleneck.
    #[doc(hidden)]
    pub traced_rate: Option<Playing<Deliveries>>,
    /// The longest wait at `traced_rate`. As in Mahimahi, there is no limit by default.
    #[doc(hidden)]
    pub traced_queue: Option<Duration>,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            delay: Duration::ZERO,
            jitter: Jitter::default(),
            loss: 0.0,
            burst_loss: BurstLoss::new(0.0, 1.0),
            loss_pattern: Arc::default(),
            reorder: Reorder::new(0.0, Reorder::DEFAULT_HOLD),
            duplicate: 0.0,
            corrupt: 0.0,
            bits_per_second: None,
            queue: Duration::from_millis(200),
            mtu: None,
            is_cut: false,
            netem: None,
            traced_delay: None,
            traced_loss: None,
            traced_rate: None,
            traced_queue: None,
        }
    }
}

impl Conditions {
    /// No packet arrives sooner than this after it is sent.
    pub fn least_delay(&self) -> Duration {
        (self.delay + self.traced_delay.as_ref().map_or(Duration::ZERO, Playing::least_delay))
            .saturating_sub(self.jitter.amount * self.jitter.distribution.reach_below())
            .saturating_sub(self.netem.as_deref().map_or(Duration::ZERO, Netem::most_saved))
    }

    /// The same, with the numbers that its trace and netem have at this time in its plain settings.
    #[doc(hidden)]
    #[must_use]
    pub fn in_plain_numbers(&self, now_micros: u64) -> Self {
        let mut plain = self.clone();
        if let Some(trace) = &self.traced_delay {
            plain.delay += Duration::from_micros(trace.delay_micros(now_micros));
        }
        let netem = self.netem.as_deref().copied().unwrap_or_default();
        let traced_loss = self.traced_loss.as_ref().map(|trace| trace.loss(now_micros));
        for loss in traced_loss.into_iter().chain(netem.loss.map(LossModel::mean)) {
            plain.loss = 1.0 - (1.0 - plain.loss) * (1.0 - loss);
        }
        let share = |chance: Option<Chance>| chance.map_or(0.0, |it| it.share);
        plain.jitter.amount += netem.jitter.map_or(Duration::ZERO, |it| it.amount);
        plain.reorder.rate = plain.reorder.rate.max(share(netem.reorder.map(|it| it.chance)));
        plain.duplicate = plain.duplicate.max(share(netem.duplicate));
        plain.corrupt = plain.corrupt.max(share(netem.corrupt));
        plain.bits_per_second = self.bits_per_second.or(netem.rate.map(|it| it.bits_per_second));
        plain
    }
}

/// How a delay varies. It never goes below zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Jitter {
    /// The half-width of a uniform distribution, and the standard deviation of the others.
    pub amount: Duration,
    /// The shape. Each has a mean of zero.
    pub distribution: Distribution,
    /// Whether a quick packet overtakes a slow one, rather than waiting behind it.
    pub reorders: bool,
}

impl Jitter {
    /// Uniform jitter that keeps packets in order.
    pub fn uniform(amount: Duration) -> Self {
        Self { amount, ..Self::default() }
    }
}

/// The shape of [`Jitter`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Distribution {
    /// Flat.
    #[default]
    Uniform,
    /// A bell curve, clipped at four standard deviations.
    Normal,
    /// Mostly a little early and sometimes very late: shape 3, clipped at 50 standard deviations.
    Pareto,
}

impl Distribution {
    /// How many times the amount it can fall below zero, at most.
    pub(crate) fn reach_below(self) -> u32 {
        if self == Self::Normal { 4 } else { 1 }
    }
}

/// A two-state loss model: every packet is lost in one state, and none in the other.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BurstLoss {
    /// The share lost in the long run. Short of 1, it can be at most `length / (length + 1)`,
    /// because a packet must arrive between two bursts.
    pub rate: f64,
    /// The mean number of packets in a burst; at least 1.
    pub length: f64,
}

impl BurstLoss {
    /// Loses `rate` of the packets, `length` at a time on average.
    pub fn new(rate: f64, length: f64) -> Self {
        Self { rate, length }
    }

    /// The chance that a packet is lost, given whether the one before it was.
    pub(crate) fn chance(self, is_in_burst: bool) -> f64 {
        if self.rate <= 0.0 || self.rate >= 1.0 {
            self.rate
        } else if is_in_burst {
            1.0 - 1.0 / self.length
        } else {
            self.rate / (self.length * (1.0 - self.rate))
        }
    }
}

/// Packets that are held back, so that later ones overtake them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reorder {
    /// The share held back.
    pub rate: f64,
    /// For how long.
    pub by: Duration,
}

impl Reorder {
    /// Long enough for two packets to overtake at 60 a second.
    pub const DEFAULT_HOLD: Duration = Duration::from_millis(40);

    /// Holds `rate` of the packets back by `by`.
    pub fn new(rate: f64, by: Duration) -> Self {
        Self { rate, by }
    }
}

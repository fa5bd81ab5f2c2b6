//! How each link and machine has fared since the last audit, by what happened to its datagrams.
//!
//! The liveness checks owe a peer nothing while its network is bad. This is where "bad" is decided.

use lagstorm_link::{Conditions, Fate, Loss};

use super::computer::Computer;
use super::flows::Flows;
use super::{Paths, micros};

/// A link that takes longer than this to get news across is not good enough to play over.
pub(super) const MAX_LATENESS_MICROS: u64 = 1_000_000;

/// A loss adds this much strain and a delivery takes 1 off, so strain grows from 20% loss.
const STRAIN_OF_A_LOSS: u32 = 4;
const MAX_STRAIN: u32 = 24;

/// A shorter wait at a bottleneck is no reason to send less.
const LEAST_QUEUE_MICROS: u64 = 20_000;

/// The best and worst that some links have done, in microseconds.
#[derive(Clone, Copy)]
pub(crate) struct Latency {
    /// The shortest delay.
    pub(crate) quickest: u64,
    /// The longest time from sending news to its arrival, in that datagram or in a later one.
    pub(crate) slowest: u64,
    /// A datagram was lost, damaged or out of order.
    pub(crate) has_loss: bool,
}

impl Default for Latency {
    fn default() -> Self {
        Self { quickest: u64::MAX, slowest: 0, has_loss: false }
    }
}

impl Latency {
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            quickest: self.quickest.min(other.quickest),
            slowest: self.slowest.max(other.slowest),
            has_loss: self.has_loss || other.has_loss,
        }
    }

    pub(crate) fn spread(self) -> u64 {
        self.slowest.saturating_sub(self.quickest)
    }
}

/// Whether a datagram was lost, and not by chance.
pub(super) fn is_a_blockage(fate: Fate) -> bool {
    matches!(fate, Fate::Lost(loss) if loss != Loss::Dropped)
}

/// One link direction's recent record.
#[derive(Clone, Default)]
pub(super) struct LinkRecord {
    latency: Latency,
    bad_until_micros: u64,
    strain: u32,
    last_sent_micros: u64,
    last_delay_micros: u64,
    /// When the oldest datagram was sent whose news has yet to get through.
    missing_since_micros: Option<u64>,
    /// When the last datagram to be held up by a bottleneck arrived.
    queued_at_micros: Option<u64>,
}

impl LinkRecord {
    #[inline]
    pub(super) fn note(&mut self, sent_micros: u64, fate: Fate) {
        let opens_a_burst =
            std::mem::replace(&mut self.last_sent_micros, sent_micros) < sent_micros;
        let Some(arrival) = fate.arrival().filter(|it| it.flipped_bit.is_none()) else {
            self.missing_since_micros.get_or_insert(sent_micros);
            self.latency.has_loss = true;
            self.strain = (self.strain + STRAIN_OF_A_LOSS).min(2 * MAX_STRAIN);
            if is_a_blockage(fate) || self.strain > MAX_STRAIN {
                self.spoil(sent_micros);
            }
            return;
        };
        self.strain = self.strain.saturating_sub(1);
        self.last_delay_micros = arrival.at_micros - sent_micros;
        // A wake's later datagrams may carry something else than the news that was lost.
        let since = self.missing_since_micros.take_if(|_| opens_a_burst).unwrap_or(sent_micros);
        let slowest = arrival.at_micros - since;
        let latency =
            Latency { quickest: self.last_delay_micros, slowest, has_loss: arrival.is_reordered };
        self.latency = self.latency.and(latency);
        if slowest > MAX_LATENESS_MICROS {
            self.spoil(arrival.at_micros);
        }
    }

    #[inline]
    pub(super) fn note_queue(&mut self, sent_micros: u64, fate: Fate, conditions: &Conditions) {
        if conditions.bits_per_second.is_some() || conditions.traced_rate.is_some() {
            let unqueued = sent_micros + micros(conditions.delay) + LEAST_QUEUE_MICROS;
            let arrival = fate.arrival().map(|it| it.at_micros).filter(|&at| at > unqueued);
            self.queued_at_micros = self.queued_at_micros.max(arrival);
        }
    }

    /// The link is not good enough, at least until then.
    pub(super) fn spoil(&mut self, until_micros: u64) {
        self.bad_until_micros = self.bad_until_micros.max(until_micros + 1);
    }

    pub(super) fn begin_interval(&mut self) {
        self.latency = Latency::default();
    }

    /// `None` unless it has been good enough since then. `undecided` is when the oldest datagram was sent
    /// that it has yet to be told of.
    fn judge(
        &self,
        [since_micros, now_micros]: [u64; 2],
        undecided: Option<u64>,
    ) -> Option<Latency> {
        let waited = |sent: u64| now_micros.saturating_sub(sent);
        let missing = self.missing_since_micros.map(|sent| waited(sent) + self.last_delay_micros);
        let awaited = missing.max(undecided.map(waited)).unwrap_or(0);
        let is_good = self.bad_until_micros <= since_micros && awaited <= MAX_LATENESS_MICROS;
        is_good.then(|| self.latency.and(Latency { slowest: awaited, ..Latency::default() }))
    }
}

/// The world from one audit to the next.
pub(crate) struct Health<'a> {
    pub(super) paths: &'a Paths<'a>,
    /// Only where peers meet in a room.
    pub(super) flows: Option<&'a Flows>,
    pub(super) computers: &'a [Computer],
    pub(crate) since_micros: u64,
    pub(crate) now_micros: u64,
}

/// What became of one session's datagrams for another since the last audit, in a room.
#[derive(Clone, Copy, Default)]
pub(crate) struct Carriage {
    /// Given to the sender's driver.
    pub(crate) offered: u32,
    /// Given by the receiver's driver to its session, by the way that they came.
    pub(crate) direct: u32,
    pub(crate) relayed: u32,
}

impl Health<'_> {
    /// Whether a machine's process has run throughout, with no fault on the machine.
    pub(crate) fn is_steady(&self, machine: usize) -> bool {
        self.computers[machine].is_steady_since(self.since_micros)
    }

    fn judge(
        &self,
        [from, to]: [usize; 2],
        (record, undecided): (&LinkRecord, Option<u64>),
    ) -> Option<Latency> {
        let are_steady = self.is_steady(from) && self.is_steady(to);
        record.judge([self.since_micros, self.now_micros], undecided).filter(|_| are_steady)
    }

    /// `None` unless one session's datagrams got to another well enough throughout, between two steady
    /// machines. A link that was given nothing is good, so that netcode cannot excuse itself by falling silent.
    pub(crate) fn link(&self, from: usize, to: usize) -> Option<Latency> {
        let of_machines = self.paths.record(from, to)?;
        self.judge([from, to], self.flows.map_or(of_machines, |flows| flows.record(from, to)))
    }

    /// [`link`](Self::link), for both directions.
    pub(crate) fn both_ways(&self, a: usize, b: usize) -> Option<Latency> {
        Some(self.link(a, b)?.and(self.link(b, a)?))
    }

    /// The same of all that two machines sent straight to each other, up to any NAT.
    pub(crate) fn between_machines(&self, a: usize, b: usize) -> Option<Latency> {
        let link = |from, to| self.judge([from, to], self.paths.record(from, to)?);
        Some(link(a, b)?.and(link(b, a)?))
    }

    /// Whether the way from one machine to the other has been cut throughout.
    pub(crate) fn is_cut(&self, from: usize, to: usize) -> bool {
        self.paths.is_cut_since(from, to, self.since_micros)
    }

    pub(crate) fn carriage(&self, from: usize, to: usize) -> Carriage {
        self.flows.map(|flows| flows.carriage(from, to)).unwrap_or_default()
    }

    /// When a bottleneck last held up a datagram between two peers, either way.
    pub(crate) fn queued_at_micros(&self, a: usize, b: usize) -> Option<u64> {
        let of = |from, to| self.paths.record(from, to)?.0.queued_at_micros;
        of(a, b).max(of(b, a))
    }
}

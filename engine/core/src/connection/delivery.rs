//! Measures what becomes of a link's datagrams: how many arrive, and how long a queue they meet.

use std::ops::Add;
use std::time::Duration;

use super::packet::Feedback;
use super::rtt::Sent;
use crate::Time;

/// Rates are measured over at least this long, in seconds.
const MIN_SPAN: f64 = 0.18;

/// The feedback's clock and its count of bytes wrap at twice these.
const MAX_SPAN: f64 = 32.0;
const MAX_SPAN_BYTES: u64 = 1 << 18;

/// The usual loss is itself an estimate, from a few hundred datagrams.
const USUAL_VARIANCE: f64 = 1.0 / 300.0;

/// For the rounding of times, in seconds.
const LEAST_NOISE: f64 = 0.004;

/// Datagrams sent and arrived, in bytes with IP and UDP headers, and the seconds that each took.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub(super) datagrams: f64,
    sent: f64,
    sending: f64,
    arrived: f64,
    arriving: f64,
}

impl Tally {
    /// In bytes a second.
    pub(super) fn arrival_rate(&self) -> f64 {
        self.arrived / self.arriving
    }

    /// Below 1 if datagrams are lost, or are piling up.
    pub(super) fn share_of_rate(&self) -> f64 {
        self.arrival_rate() / (self.sent / self.sending)
    }

    /// Whether more is lost than chance would explain, if this share usually arrives.
    pub(super) fn is_lossier_than(&self, usual_share: f64) -> bool {
        let usual = usual_share.min(1.0);
        let deviation = (usual * (1.0 - usual) * (1.0 / self.datagrams + USUAL_VARIANCE)).sqrt();
        self.share_of_bytes() < usual - 3.0 * deviation - 1.0 / self.datagrams - 0.02
    }

    /// The same rates, with less weight in a sum.
    pub(super) fn faded(self) -> Self {
        let Self { datagrams, sent, sending, arrived, arriving } = self;
        let [datagrams, sent, sending, arrived, arriving] =
            [datagrams, sent, sending, arrived, arriving].map(|it| it * 0.75);
        Self { datagrams, sent, sending, arrived, arriving }
    }

    /// Below 1 only if datagrams are lost.
    pub(super) fn share_of_bytes(&self) -> f64 {
        self.arrived / self.sent
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            datagrams: self.datagrams + other.datagrams,
            sent: self.sent + other.sent,
            sending: self.sending + other.sending,
            arrived: self.arrived + other.arrived,
            arriving: self.arriving + other.arriving,
        }
    }
}

/// What became of the datagrams of a stretch of time. Delays are in seconds.
pub(super) struct Span {
    pub(super) began_at: Time,
    pub(super) tally: Tally,
    /// The shortest.
    pub(super) round_trip: f64,
    /// On the way out.
    pub(super) queue: f64,
    /// A delay can change by this much with no queue, from jitter and from waiting for a tick.
    pub(super) noise: f64,
}

#[derive(Clone)]
pub(super) struct Delivery {
    tick: f64,
    span_start: Option<(u64, Sent, Feedback)>,
    /// The shortest round trip since the last feedback, and the last one.
    least_nanos: u64,
    last_nanos: u64,
    /// The shortest round trips before the last feedback, and of this span.
    least_before: f64,
    least_of_span: f64,
    /// The mean fall from one feedback's shortest to the next. A growing queue adds nothing to it.
    fall: f64,
    /// The round trip with no queue.
    base_round_trip: f64,
    /// How much longer the way out has become since there last was no queue.
    outward_growth: f64,
}

impl Delivery {
    pub(super) fn new(tick: Duration) -> Self {
        Self {
            tick: tick.as_secs_f64(),
            span_start: None,
            least_nanos: u64::MAX,
            last_nanos: 0,
            least_before: 0.0,
            least_of_span: f64::INFINITY,
            fall: 0.0,
            base_round_trip: f64::INFINITY,
            outward_growth: 0.0,
        }
    }

    #[inline]
    pub(super) fn note_round_trip(&mut self, nanos: u64) {
        self.least_nanos = self.least_nanos.min(nanos);
        self.last_nanos = nanos;
    }

    fn note_jitter(&mut self) {
        let least = std::mem::replace(&mut self.least_nanos, u64::MAX) as f64 / 1e9;
        let fall = std::mem::replace(&mut self.least_before, least) - least;
        // One fall, as at the end of a spike, is not jitter.
        self.fall += (fall.clamp(0.0, self.fall * 4.0 + 0.02) - self.fall) / 16.0;
        self.least_of_span = self.least_of_span.min(least);
    }

    /// `sent` is the packet with this `sequence`, whose ack came with the feedback.
    pub(super) fn measure(
        &mut self,
        sequence: u64,
        sent: Sent,
        feedback: Feedback,
    ) -> Option<Span> {
        self.note_jitter();
        let (first_sequence, first, before) =
            *self.span_start.get_or_insert((sequence, sent, feedback));
        let (sending, bytes) = (sent.at.since(first.at).as_secs_f64(), sent.bytes - first.bytes);
        let arriving = f64::from(feedback.arrived_at_ms.wrapping_sub(before.arrived_at_ms)) / 1e3;
        if sending.max(arriving) < MIN_SPAN || sending.min(arriving) == 0.0 {
            return None;
        }
        self.span_start = Some((sequence, sent, feedback));
        let round_trip = std::mem::replace(&mut self.least_of_span, f64::INFINITY);
        self.base_round_trip = self.base_round_trip.min(round_trip);
        let noise = LEAST_NOISE + self.tick + 5.0 * self.fall;
        // The two clocks tell which way a queue lies, and the round trip keeps their drift out of it.
        let both_ways = round_trip - self.base_round_trip;
        let newest = self.last_nanos as f64 / 1e9 - self.base_round_trip;
        let growth = (self.outward_growth + arriving - sending).clamp(0.0, newest.max(0.0));
        self.outward_growth = growth;
        let tally = Tally {
            datagrams: (sequence - first_sequence) as f64,
            sent: bytes as f64,
            sending,
            arrived: f64::from(feedback.received.wrapping_sub(before.received)) * 8.0,
            arriving,
        };
        let span =
            Span { began_at: first.at, tally, round_trip, queue: growth.min(both_ways), noise };
        (bytes < MAX_SPAN_BYTES && sending.max(arriving) < MAX_SPAN).then_some(span)
    }

    /// The delay of this span is the route's own, and no queue.
    pub(super) fn accept_delay(&mut self, span: &Span) {
        self.base_round_trip += span.queue;
        self.outward_growth -= span.queue;
    }
}

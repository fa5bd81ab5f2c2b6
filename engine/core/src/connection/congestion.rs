//! Finds the rate of a path that is narrower than what is sent on it.
//!
//! Loss alone means nothing here, and nor does delay alone: games meet both on wide paths. A path is
//! full when a queue stands on the way out and less arrives than is sent. The rate is then cut until
//! the queue has drained. A cut that drains nothing is taken back.

use std::time::Duration;

use super::packet::Feedback;
use super::rtt::Sent;
use crate::Time;

/// Rates are measured over at least this much sending, in seconds.
const MIN_SPAN: f64 = 0.18;

/// A shorter queue is left alone. A tick is added, as datagrams wait for one to be read.
const QUEUE_LIMIT: f64 = 0.025;

/// A route that gets longer holds back one or two spans' datagrams, and no more.
const FULL_SPANS: u32 = 3;

/// A delay that has stood this many spans, while everything arrived, is the route's own.
const ROUTE_SPANS: u32 = 5;

/// As shares of the path's rate: while its queue drains, and just after.
const DRAINING_SHARE: f64 = 0.6;
const HOLDING_SHARE: f64 = 0.88;

/// In bytes a second.
const LEAST_RATE: f64 = 500.0;

/// The feedback's count of bytes wraps at twice this.
const MAX_SPAN_BYTES: u64 = 1 << 18;

#[derive(Clone, Copy, Debug)]
enum Stage {
    /// No limit. It counts the spans in a row that had a queue, with and without a shortfall.
    Open {
        full_spans: u32,
        long_spans: u32,
    },
    Draining {
        capacity: f64,
        since: Time,
        idle_spans: u32,
    },
    /// Just under the path's rate, and then ever faster over it, in case it has widened.
    Holding {
        capacity: f64,
        since: Time,
    },
}

const OPEN: Stage = Stage::Open { full_spans: 0, long_spans: 0 };

/// What became of the datagrams of a stretch of time. Rates are in bytes a second.
struct Span {
    began_at: Time,
    sent: f64,
    arrived: f64,
    /// In seconds, on the way out.
    queue: f64,
}

#[derive(Clone)]
pub(super) struct Congestion {
    stage: Stage,
    rate: Option<f64>,
    queue_limit: f64,
    span_start: Option<(Sent, Feedback)>,
    least_round_trip_nanos: u64,
    /// The round trip with no queue, in seconds.
    base_round_trip: f64,
    /// How much longer the way out has become since there last was no queue.
    outward_growth: f64,
    /// After a cut that did not help, the next waits until then, and twice as long as the last did.
    pause: (Time, Duration),
}

impl Congestion {
    pub(super) fn new(tick: Duration) -> Self {
        Self {
            stage: OPEN,
            rate: None,
            queue_limit: QUEUE_LIMIT + tick.as_secs_f64(),
            span_start: None,
            least_round_trip_nanos: u64::MAX,
            base_round_trip: f64::INFINITY,
            outward_growth: 0.0,
            pause: (Time::ZERO, Duration::from_secs(1)),
        }
    }

    /// In bytes a second, with IP and UDP headers.
    #[inline]
    pub(super) fn rate(&self) -> Option<f64> {
        self.rate
    }

    #[inline]
    pub(super) fn note_round_trip(&mut self, nanos: u64) {
        self.least_round_trip_nanos = self.least_round_trip_nanos.min(nanos);
    }

    /// `sent` is the packet that came with this feedback's ack.
    #[inline(never)]
    pub(super) fn handle_feedback(&mut self, now: Time, sent: Sent, feedback: Feedback) {
        if let Some(span) = self.measure(sent, feedback) {
            self.stage = self.next_stage(now, &span);
            self.rate = match self.stage {
                Stage::Open { .. } => None,
                Stage::Draining { capacity, .. } => Some(capacity * DRAINING_SHARE),
                Stage::Holding { capacity, since } => {
                    Some(capacity * share_after(now.since(since)))
                }
            }
            .map(|rate| rate.max(LEAST_RATE));
        }
    }

    fn measure(&mut self, sent: Sent, feedback: Feedback) -> Option<Span> {
        let (first, before) = *self.span_start.get_or_insert((sent, feedback));
        let (sending, bytes) = (sent.at.since(first.at).as_secs_f64(), sent.bytes - first.bytes);
        let arriving = f64::from(feedback.arrived_at_ms.wrapping_sub(before.arrived_at_ms)) / 1e3;
        if sending < MIN_SPAN || arriving == 0.0 {
            return None;
        }
        self.span_start = Some((sent, feedback));
        let round_trip = std::mem::replace(&mut self.least_round_trip_nanos, u64::MAX) as f64 / 1e9;
        self.base_round_trip = self.base_round_trip.min(round_trip);
        // The two clocks tell which way a queue lies, and the round trip keeps their drift out of it.
        let both_ways = round_trip - self.base_round_trip;
        self.outward_growth += arriving - sending;
        if both_ways < self.queue_limit / 2.0 {
            self.outward_growth = both_ways;
        }
        let arrived = f64::from(feedback.received.wrapping_sub(before.received)) * 8.0;
        (bytes < MAX_SPAN_BYTES).then(|| Span {
            began_at: first.at,
            sent: bytes as f64 / sending,
            arrived: arrived / arriving,
            queue: self.outward_growth.min(both_ways).max(0.0),
        })
    }

    fn next_stage(&mut self, now: Time, span: &Span) -> Stage {
        let (has_queue, is_short) =
            (span.queue > self.queue_limit, span.arrived < span.sent * 0.95);
        let drain = |capacity| Stage::Draining { capacity, since: now, idle_spans: 0 };
        match self.stage {
            Stage::Open { .. } if !has_queue => OPEN,
            Stage::Open { full_spans, .. } if is_short => {
                let is_full = full_spans + 1 >= FULL_SPANS && now >= self.pause.0;
                if is_full {
                    drain(span.arrived)
                } else {
                    Stage::Open { full_spans: full_spans + 1, long_spans: 0 }
                }
            }
            Stage::Open { long_spans: ROUTE_SPANS.., .. } => self.accept_delay(span),
            Stage::Open { long_spans, .. } => {
                Stage::Open { full_spans: 0, long_spans: long_spans + 1 }
            }
            // Those datagrams left before the cut.
            Stage::Draining { since, .. } if span.began_at < since => self.stage,
            Stage::Draining { capacity, .. } if !has_queue => {
                Stage::Holding { capacity, since: now }
            }
            Stage::Draining { capacity, since, .. } if span.arrived > span.sent * 1.1 => {
                Stage::Draining { capacity, since, idle_spans: 0 }
            }
            Stage::Draining { capacity, since, idle_spans: 0 } => {
                Stage::Draining { capacity, since, idle_spans: 1 }
            }
            Stage::Draining { .. } if is_short => {
                let wait = (self.pause.1 * 2).min(Duration::from_secs(30));
                self.pause = (now + self.pause.1, wait);
                OPEN
            }
            Stage::Draining { .. } => self.accept_delay(span),
            Stage::Holding { .. } if has_queue => drain(span.arrived),
            Stage::Holding { .. } if self.rate.is_some_and(|rate| rate > span.sent * 2.0) => OPEN,
            Stage::Holding { .. } => self.stage,
        }
    }

    /// The delay is not of this link's making.
    fn accept_delay(&mut self, span: &Span) -> Stage {
        self.base_round_trip += span.queue;
        self.outward_growth = 0.0;
        OPEN
    }
}

fn share_after(holding: Duration) -> f64 {
    let seconds = holding.as_secs_f64();
    HOLDING_SHARE + 0.01 * seconds + 0.002 * seconds * seconds * seconds
}

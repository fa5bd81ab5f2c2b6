//! Finds the rate of a path that is narrower than what is sent on it.
//!
//! Loss alone means nothing here, and nor does a longer delay: games meet both on wide paths. A path
//! is full when a queue on the way out keeps growing, or stands while more is lost than before. The
//! rate is then cut until the queue has drained. A cut that drains nothing is taken back.

use std::time::Duration;

use super::delivery::{Delivery, Span, Tally};
use super::packet::Feedback;
use super::rtt::Sent;
use crate::Time;

/// A route that gets longer adds to the delay once. A queue that grows adds to it this often more.
const RISES: u32 = 2;

/// A queue that has stopped growing is judged by the loss of at least this many spans.
const LOSSY_SPANS: u32 = 3;

/// A delay that has stood this many spans, with no more loss than usual, is the route's own.
const ROUTE_SPANS: u32 = 25;

/// A cut ends when this many spans in a row have drained nothing.
const IDLE_SPANS: u32 = 3;

/// In seconds. A queue this short may be just one datagram, and need not shrink when it has room.
const SHORT_QUEUE: f64 = 0.15;

/// With no queue for this long, the limit is lifted.
const HOLD: Duration = Duration::from_secs(7);

/// After a cut that did not help, the next waits. Each wait is twice the last.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(32);

/// In bytes a second.
const LEAST_RATE: f64 = 500.0;

/// A delay on the way out that may be a queue.
#[derive(Clone, Copy, Debug)]
struct Suspicion {
    /// Both as of the last rise.
    queue: f64,
    round_trip: f64,
    /// As of the last span.
    last_queue: f64,
    first_noise: f64,
    rises: u32,
    spans_since_rise: u32,
    /// Of the spans since the last rise, or since the first if rises have come one upon another.
    tally: Tally,
}

/// A cut, while the queue drains.
#[derive(Clone, Copy, Debug)]
struct Cut {
    at: Time,
    /// Of what was sent before the cut, while the path was full.
    before: Tally,
    /// Of the spans in a row that have drained nothing.
    idle: Tally,
    idle_spans: u32,
    longest_queue: f64,
    shortest_queue: f64,
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    Open,
    Draining(Cut),
    /// Just under the path's rate, and then ever faster over it, in case it has widened.
    Holding {
        capacity: f64,
        since: Time,
        recent: Tally,
    },
}

#[derive(Clone)]
pub(super) struct Congestion {
    pub(super) delivery: Delivery,
    stage: Stage,
    rate: Option<f64>,
    suspicion: Option<Suspicion>,
    /// The share of bytes that arrives when there is no queue.
    usual_share: f64,
    /// The capacity that was last found, and when. A cut that is taken back returns to it.
    last_hold: Option<(f64, Time)>,
    paused_until: Time,
    next_pause: Duration,
}

impl Congestion {
    pub(super) fn new(tick: Duration) -> Self {
        Self {
            delivery: Delivery::new(tick),
            stage: Stage::Open,
            rate: None,
            suspicion: None,
            usual_share: 1.0,
            last_hold: None,
            paused_until: Time::ZERO,
            next_pause: FIRST_PAUSE,
        }
    }

    /// In bytes a second, with IP and UDP headers.
    #[inline]
    pub(super) fn rate(&self) -> Option<f64> {
        self.rate
    }

    /// `sent` is the packet with this `sequence`, whose ack came with the feedback.
    #[inline(never)]
    pub(super) fn handle_feedback(
        &mut self,
        now: Time,
        sequence: u64,
        sent: Sent,
        feedback: Feedback,
    ) {
        let Some(span) = self.delivery.measure(sequence, sent, feedback) else { return };
        self.stage = match self.stage {
            Stage::Draining(cut) => self.drain(now, cut, &span),
            Stage::Open => self.watch(now, &span).unwrap_or(Stage::Open),
            Stage::Holding { capacity, since, recent } => {
                let recent = recent.faded() + span.tally;
                // A short queue shows itself sooner by its loss than by its delay.
                if self.is_probing() && recent.is_lossier_than(self.usual_share) {
                    Stage::Draining(Cut::new(now, recent, &span))
                } else if self.is_probing() && span.queue > span.noise {
                    Stage::Draining(Cut::new(now, span.tally, &span))
                } else if now.since(since) < HOLD {
                    self.watch(now, &span).unwrap_or(Stage::Holding { capacity, since, recent })
                } else {
                    Stage::Open
                }
            }
        };
        let rate = match self.stage {
            Stage::Open => None,
            // A long queue is drained faster.
            Stage::Draining(cut) => {
                Some(self.capacity(&cut) * (0.9 - cut.longest_queue).clamp(0.5, 0.8))
            }
            Stage::Holding { capacity, since, .. } => {
                Some(capacity * share_after(now.since(since)))
            }
        };
        self.rate = rate.map(|rate| rate.max(LEAST_RATE));
    }

    /// The most that can be sent. What is lost by chance is no sign of a narrower path.
    fn capacity(&self, cut: &Cut) -> f64 {
        cut.before.arrival_rate() / self.usual_share.clamp(0.5, 1.0)
    }

    /// Whether it allows more than the path was found to carry.
    fn is_probing(&self) -> bool {
        matches!(self.stage, Stage::Holding { capacity, .. } if self.rate > Some(capacity))
    }

    /// Gives a cut, once the path is known to be full.
    fn watch(&mut self, now: Time, span: &Span) -> Option<Stage> {
        // A short queue that overflows makes jitter of its own, which must not hide it.
        let noise = self.suspicion.map_or(span.noise, |it| it.first_noise.min(span.noise));
        if span.queue <= noise {
            if !self.is_probing() {
                self.usual_share +=
                    (span.tally.share_of_bytes().min(2.0) - self.usual_share) / 16.0;
            }
            self.suspicion = None;
            return None;
        }
        let was_full = matches!(self.stage, Stage::Holding { .. });
        let Some(suspicion) = &mut self.suspicion else {
            self.suspicion = Some(Suspicion::new(span));
            return None;
        };
        suspicion.add(span);
        let Suspicion { tally, rises, spans_since_rise, .. } = *suspicion;
        let is_full = rises + u32::from(was_full) >= RISES
            || spans_since_rise + rises >= LOSSY_SPANS && tally.is_lossier_than(self.usual_share);
        if is_full && now >= self.paused_until {
            return Some(Stage::Draining(Cut::new(now, tally, span)));
        } else if !is_full && spans_since_rise >= ROUTE_SPANS {
            self.delivery.accept_delay(span);
        }
        None
    }

    fn drain(&mut self, now: Time, mut cut: Cut, span: &Span) -> Stage {
        self.suspicion = None;
        cut.add(span);
        let is_drained = span.began_at >= cut.at && span.queue <= span.noise / 2.0;
        if !is_drained && cut.idle_spans < IDLE_SPANS {
            return Stage::Draining(cut);
        } else if !is_drained && cut.has_narrowed(span) {
            return Stage::Draining(Cut::new(now, cut.idle, span));
        }
        self.delivery.accept_delay(span);
        if is_drained || cut.has_helped(span) {
            self.next_pause = FIRST_PAUSE;
            self.last_hold = Some((self.capacity(&cut), now));
            return Stage::Holding {
                capacity: self.capacity(&cut),
                since: now,
                recent: Tally::default(),
            };
        }
        self.usual_share = (cut.before + cut.idle).share_of_bytes();
        if let Some((capacity, since)) = self.last_hold.filter(|it| now.since(it.1) < HOLD) {
            return Stage::Holding { capacity, since, recent: Tally::default() };
        }
        self.paused_until = now + self.next_pause;
        self.next_pause = LONGEST_PAUSE.min(self.next_pause * 2);
        Stage::Open
    }
}

impl Suspicion {
    /// The span itself is left out of the tally, since a change of route would have stretched it.
    fn new(span: &Span) -> Self {
        let Span { queue, round_trip, noise, .. } = *span;
        Self {
            queue,
            round_trip,
            last_queue: queue,
            first_noise: noise,
            rises: 0,
            spans_since_rise: 0,
            tally: Tally::default(),
        }
    }

    fn add(&mut self, span: &Span) {
        // A drifting clock also lengthens the way out, but accounts for little of the round trip's rise.
        let (rise, both_ways) = (span.queue - self.queue, span.round_trip - self.round_trip);
        let jump = span.queue - std::mem::replace(&mut self.last_queue, span.queue);
        // A new route adds its delay all at once. A slow rise that is mostly on the way back is drift.
        let is_no_queue =
            rise > 2.0 * span.noise && (jump > 2.0 * span.noise || both_ways > 2.0 * rise);
        if rise < -span.noise {
            // The next rise counts from here.
            *self = Self { first_noise: self.first_noise, ..Self::new(span) };
        } else if rise <= span.noise || !(rise / 2.0..rise * 3.0).contains(&both_ways) {
            (self.tally, self.spans_since_rise) =
                (self.tally + span.tally, self.spans_since_rise + 1);
        } else if is_no_queue && self.spans_since_rise > 1 {
            *self = Self::new(span);
        } else {
            let earlier =
                if self.spans_since_rise > LOSSY_SPANS { Tally::default() } else { self.tally };
            *self = Self {
                rises: self.rises + 1,
                first_noise: self.first_noise,
                tally: earlier + span.tally,
                ..Self::new(span)
            };
        }
    }
}

impl Cut {
    fn new(at: Time, before: Tally, span: &Span) -> Self {
        let (idle, queue) = (Tally::default(), span.queue);
        Self { at, before, idle, idle_spans: 0, longest_queue: queue, shortest_queue: queue }
    }

    fn add(&mut self, span: &Span) {
        if span.began_at < self.at {
            let before =
                if span.queue > span.noise { self.before + span.tally } else { self.before };
            *self = Self {
                longest_queue: self.longest_queue.max(span.queue),
                ..Self::new(self.at, before, span)
            };
        } else if span.queue < self.shortest_queue - span.noise / 2.0 {
            (self.shortest_queue, self.idle, self.idle_spans) = (span.queue, Tally::default(), 0);
        } else {
            (self.idle, self.idle_spans) = (self.idle + span.tally, self.idle_spans + 1);
        }
    }

    /// Whether the queue has shrunk, or is short and has stopped overflowing.
    fn has_helped(&self, span: &Span) -> bool {
        let [lost_before, lost] = [self.before, self.idle].map(|it| 1.0 - it.share_of_bytes());
        let by_chance = (0..self.idle.datagrams as u32).fold(1.0, |it, _| it * (1.0 - lost_before));
        self.longest_queue - span.queue > span.noise.max(self.longest_queue / 3.0)
            || span.queue < SHORT_QUEUE && by_chance < 0.005 && lost < lost_before / 5.0
    }

    /// Whether the path is now too narrow even for the cut rate.
    fn has_narrowed(&self, span: &Span) -> bool {
        let has_grown = span.queue > self.longest_queue + span.noise;
        let share = self.idle.share_of_rate();
        share < 0.6 * self.before.share_of_bytes()
            || has_grown && share < 0.85 * self.idle.share_of_bytes()
    }
}

/// Of the path's rate. It passes 1 after 3 s, and is 3 when the limit is lifted: a rate that was
/// guessed too low must meet its queue again before then.
fn share_after(holding: Duration) -> f64 {
    let seconds = holding.as_secs_f64();
    let last_spurt = (0..8).fold(1.35, |it, _| it * seconds / HOLD.as_secs_f64());
    0.9 + 0.01 * seconds + 0.002 * seconds * seconds * seconds + last_spurt
}

//! Round-trip time and jitter, smoothed as in RFC 6298.

use std::collections::VecDeque;
use std::time::Duration;

use crate::Time;

/// The first codes for a hold are fine steps, and the rest are coarse ones, for slow ticks.
const FINE_HOLDS: u64 = 128;
const FINE_HOLD_NANOS: u64 = 500_000;
const COARSE_HOLD_NANOS: u64 = 10_000_000;

/// The least that is allowed for the other end to wait before it answers.
const MIN_ANSWER_DELAY: Duration = Duration::from_millis(50);

/// Long enough for several of the other end's feedbacks.
const FEEDBACK_PATIENCE: Duration = Duration::from_millis(400);

/// Stands for a hold too long to code; the ack beside it says nothing.
pub(super) const STALE_HOLD: u8 = u8::MAX;

/// A longer round trip has waited in the socket of a frozen process, and says nothing of the path.
const MAX_SAMPLE_NANOS: u64 = 10_000_000_000;

const MAX_TIMED_PACKETS: usize = 4096;

/// Beyond so many packets, those that are this old are forgotten: the other end is gone.
const USUAL_TIMED_PACKETS: usize = 256;
const MAX_TIMED_AGE: Duration = Duration::from_secs(32);

#[inline]
pub(super) fn encode_hold(received: Time, now: Time) -> u8 {
    let held = now.as_nanos().saturating_sub(received.as_nanos());
    let code = match held.checked_sub(FINE_HOLDS * FINE_HOLD_NANOS) {
        None => held / FINE_HOLD_NANOS,
        Some(more) => FINE_HOLDS + more / COARSE_HOLD_NANOS,
    };
    u8::try_from(code).unwrap_or(STALE_HOLD)
}

/// The shortest hold that has this code.
#[inline]
fn hold_nanos(code: u64) -> u64 {
    code.min(FINE_HOLDS) * FINE_HOLD_NANOS + code.saturating_sub(FINE_HOLDS) * COARSE_HOLD_NANOS
}

/// The middle of the holds that have this code.
pub(super) fn decode_hold(hold: u8) -> Option<Duration> {
    let nanos = hold_nanos(hold.into()).midpoint(hold_nanos(u64::from(hold) + 1));
    (hold != STALE_HOLD).then(|| Duration::from_nanos(nanos))
}

/// A packet that has not been acknowledged.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sent {
    pub(super) at: Time,
    /// Of this packet and all before it, with IP and UDP headers.
    pub(super) bytes: u64,
}

#[derive(Clone, Debug)]
pub(super) struct RoundTrips {
    /// The unacknowledged packets up to `newest_sent`.
    sent: VecDeque<Sent>,
    newest_sent: u64,
    newest_acked: u64,
    smoothed_nanos: Option<u64>,
    deviation_nanos: u64,
    answer_delay: Duration,
}

impl RoundTrips {
    /// The first packet has the number after `sequence`. The other end answers on its next `tick`.
    pub(super) fn new(sequence: u64, tick: Duration) -> Self {
        Self {
            sent: VecDeque::new(),
            newest_sent: sequence,
            newest_acked: sequence,
            smoothed_nanos: None,
            deviation_nanos: 0,
            answer_delay: MIN_ANSWER_DELAY.max(tick * 3 / 2),
        }
    }

    /// Takes the next sequence number for a packet sent now.
    #[inline]
    pub(super) fn next_sequence(&mut self, now: Time, bytes: u64) -> u64 {
        if self.sent.len() >= USUAL_TIMED_PACKETS
            && (self.sent.len() == MAX_TIMED_PACKETS || now.since(self.sent[0].at) > MAX_TIMED_AGE)
        {
            self.sent.pop_front();
        }
        self.sent.push_back(Sent { at: now, bytes });
        self.newest_sent += 1;
        self.newest_sent
    }

    #[inline]
    pub(super) fn newest_sent(&self) -> u64 {
        self.newest_sent
    }

    #[inline]
    pub(super) fn newest_acked(&self) -> u64 {
        self.newest_acked
    }

    #[inline]
    pub(super) fn unacknowledged(&self) -> u64 {
        self.newest_sent - self.newest_acked
    }

    /// Gives the packet and its round trip in nanoseconds, if the ack is news.
    #[inline]
    pub(super) fn handle_ack(&mut self, now: Time, ack: u16, hold: u8) -> Option<(Sent, u64)> {
        let later = (self.newest_sent as u16).wrapping_sub(ack);
        if hold == STALE_HOLD || u64::from(later) >= self.unacknowledged() {
            return None;
        }
        self.newest_acked = self.newest_sent - u64::from(later);
        // Nearly always it acknowledges just one more.
        let sent = match self.sent.len().saturating_sub(later.into()) {
            1 => self.sent.pop_front(),
            acked => self.sent.drain(..acked).next_back(),
        }?;
        let since_sent = now.as_nanos().saturating_sub(sent.at.as_nanos());
        let nanos = since_sent.saturating_sub(hold_nanos(hold.into()));
        self.sample(nanos);
        Some((sent, nanos))
    }

    /// How long an answer can take before it is taken to be lost.
    pub(super) fn resend_after(&self) -> Duration {
        self.rtt().unwrap_or_default() + self.jitter() * 4 + self.answer_delay
    }

    /// How long word of a datagram's arrival can take, though some of it is lost.
    pub(super) fn patience(&self) -> Duration {
        self.resend_after() * 2 + FEEDBACK_PATIENCE
    }

    #[inline]
    pub(super) fn sample(&mut self, nanos: u64) {
        let nanos = nanos.min(MAX_SAMPLE_NANOS);
        let smoothed = self.smoothed_nanos.unwrap_or(nanos);
        self.deviation_nanos = self.deviation_nanos / 4 * 3 + smoothed.abs_diff(nanos) / 4;
        self.smoothed_nanos = Some(smoothed / 8 * 7 + nanos / 8);
    }

    pub(super) fn rtt(&self) -> Option<Duration> {
        self.smoothed_nanos.map(Duration::from_nanos)
    }

    pub(super) fn jitter(&self) -> Duration {
        Duration::from_nanos(self.deviation_nanos)
    }
}

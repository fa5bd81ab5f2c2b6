//! Round-trip time and jitter, smoothed as in RFC 6298.

use std::collections::VecDeque;
use std::time::Duration;

use crate::Time;

const HOLD_UNIT_NANOS: u64 = 500_000;

/// Stands for a hold too long to code; the ack beside it says nothing.
pub(super) const STALE_HOLD: u8 = u8::MAX;

/// A longer round trip has waited in the socket of a frozen process, and says nothing of the path.
const MAX_SAMPLE_NANOS: u64 = 10_000_000_000;

const MAX_TIMED_PACKETS: usize = 4096;

#[inline]
pub(super) fn encode_hold(received: Time, now: Time) -> u8 {
    let held = now.as_nanos().saturating_sub(received.as_nanos());
    u8::try_from(held / HOLD_UNIT_NANOS).unwrap_or(STALE_HOLD)
}

/// The middle of the times that have this code.
pub(super) fn decode_hold(hold: u8) -> Option<Duration> {
    let nanos = u64::from(hold) * HOLD_UNIT_NANOS + HOLD_UNIT_NANOS / 2;
    (hold != STALE_HOLD).then(|| Duration::from_nanos(nanos))
}

#[derive(Debug, Default)]
pub(super) struct RoundTrips {
    /// Send times of the unacknowledged packets up to `newest_sent`.
    send_times: VecDeque<Time>,
    newest_sent: u64,
    newest_acked: u64,
    smoothed_nanos: Option<u64>,
    deviation_nanos: u64,
}

impl RoundTrips {
    /// Takes the next sequence number for a packet sent now.
    #[inline]
    pub(super) fn next_sequence(&mut self, now: Time) -> u64 {
        if self.send_times.len() == MAX_TIMED_PACKETS {
            self.send_times.pop_front();
        }
        self.send_times.push_back(now);
        self.newest_sent += 1;
        self.newest_sent
    }

    pub(super) fn newest_sent(&self) -> u64 {
        self.newest_sent
    }

    #[inline]
    pub(super) fn unacknowledged(&self) -> u64 {
        self.newest_sent - self.newest_acked
    }

    #[inline]
    pub(super) fn handle_ack(&mut self, now: Time, ack: u16, hold: u8) {
        let later = (self.newest_sent as u16).wrapping_sub(ack);
        if hold == STALE_HOLD || u64::from(later) >= self.unacknowledged() {
            return;
        }
        self.newest_acked = self.newest_sent - u64::from(later);
        // Nearly always it acknowledges just one more.
        let acked = self.send_times.len().saturating_sub(later.into());
        let sent = match acked {
            1 => self.send_times.pop_front(),
            _ => self.send_times.drain(..acked).next_back(),
        };
        if let Some(sent) = sent {
            let held = u64::from(hold) * HOLD_UNIT_NANOS;
            self.sample(now.as_nanos().saturating_sub(sent.as_nanos()).saturating_sub(held));
        }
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

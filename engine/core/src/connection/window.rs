//! Which sequence numbers have arrived: the replay guard, the loss estimate, and what is told back.

use std::time::Duration;

use super::budget::IP_HEADER_BYTES;
use super::packet::Feedback;
use super::rtt::{STALE_HOLD, encode_hold};
use crate::Time;

const FEEDBACK_INTERVAL: Duration = Duration::from_millis(95);

const WINDOW: u64 = u128::BITS as u64;

/// A packet this far behind the newest counts as lost rather than late.
const LOST_AFTER: u64 = 16;

/// The loss estimate halves its counts here, so it follows the last few hundred packets.
const LOSS_MEMORY: u64 = 1024;

#[derive(Clone, Debug, Default)]
pub(super) struct Arrivals {
    window: ReceiveWindow,
    newest_at: Option<Time>,
    /// With IP and UDP headers.
    bytes: u64,
    /// Since the last feedback.
    longest: usize,
    /// The newest packet has not been acknowledged yet, so feedback beside its ack will be read.
    is_news: bool,
    next_feedback: Time,
}

impl Arrivals {
    #[inline]
    pub(super) fn newest(&self) -> u64 {
        self.window.newest
    }

    #[inline]
    pub(super) fn has_any(&self) -> bool {
        self.newest_at.is_some()
    }

    pub(super) fn loss(&self) -> f32 {
        self.window.loss()
    }

    /// What was sent before the link was up is neither wanted nor lost.
    pub(super) fn expect_after(&mut self, sequence: u64) {
        if sequence >= self.window.newest {
            self.window = ReceiveWindow::after(sequence);
        }
    }

    /// Notes an arrival and says how far behind the newest it is. `None` means that it came
    /// before, or is too old to tell.
    #[inline]
    pub(super) fn accept(&mut self, now: Time, sequence: u64, bytes: usize) -> Option<u64> {
        let behind = self.window.accept(sequence)?;
        self.bytes += (bytes + IP_HEADER_BYTES) as u64;
        self.longest = self.longest.max(bytes);
        if behind == 0 {
            (self.newest_at, self.is_news) = (Some(now), true);
        }
        Some(behind)
    }

    /// The ack, hold and feedback of a packet that is sent now.
    #[inline]
    pub(super) fn acknowledge(&mut self, now: Time) -> (u16, u8, Option<Feedback>) {
        let Some(at) = self.newest_at else { return (self.newest() as u16, STALE_HOLD, None) };
        let feedback =
            (std::mem::take(&mut self.is_news) && now >= self.next_feedback).then(|| {
                self.next_feedback = now + FEEDBACK_INTERVAL;
                Feedback {
                    arrived_at_ms: (at.as_nanos() / 1_000_000) as u16,
                    received: (self.bytes / 8) as u16,
                    longest: std::mem::take(&mut self.longest).div_ceil(8) as u8,
                }
            });
        (self.newest() as u16, encode_hold(at, now), feedback)
    }
}

#[derive(Clone, Debug, Default)]
struct ReceiveWindow {
    newest: u64,
    /// Bit `n` is set if `newest - n` has arrived.
    seen: u128,
    judged: u64,
    lost: u64,
}

impl ReceiveWindow {
    fn after(sequence: u64) -> Self {
        Self { newest: sequence, seen: u128::MAX, judged: 0, lost: 0 }
    }

    #[inline]
    fn accept(&mut self, sequence: u64) -> Option<u64> {
        let is_next = sequence.checked_sub(self.newest) == Some(1);
        let pushes_out_an_arrival = self.seen >> (LOST_AFTER - 1) & 1 == 1;
        // The usual case, which needs no counting of bits.
        if is_next && pushes_out_an_arrival && self.judged + 1 < LOSS_MEMORY {
            (self.newest, self.seen, self.judged) = (sequence, self.seen << 1 | 1, self.judged + 1);
            return Some(0);
        }
        self.accept_any(sequence)
    }

    fn accept_any(&mut self, sequence: u64) -> Option<u64> {
        if sequence > self.newest {
            let step = sequence - self.newest;
            self.judge_losses(step);
            self.seen = if step < WINDOW { self.seen << step | 1 } else { 1 };
            self.newest = sequence;
            return Some(0);
        }
        let behind = self.newest - sequence;
        if behind >= WINDOW || self.seen >> behind & 1 == 1 {
            return None;
        }
        self.seen |= 1 << behind;
        Some(behind)
    }

    /// Counts the packets that a move of `step` pushes past `LOST_AFTER`.
    fn judge_losses(&mut self, step: u64) {
        let pending = self.seen as u64 & ((1 << LOST_AFTER) - 1);
        let arrived = (pending >> LOST_AFTER.saturating_sub(step)).count_ones();
        let step = step.min(LOSS_MEMORY);
        self.judged += step;
        self.lost += step - u64::from(arrived);
        if self.judged >= LOSS_MEMORY {
            self.judged /= 2;
            self.lost /= 2;
        }
    }

    fn loss(&self) -> f32 {
        self.lost as f32 / self.judged.max(1) as f32
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn accepts_what_a_set_of_recent_numbers_would(
            steps in prop::collection::vec(-140_i64..140, 1..300),
        ) {
            let mut window = ReceiveWindow::after(1000);
            let mut newest = 1000_u64;
            let mut seen: BTreeSet<u64> = (0..=newest).collect();
            for step in steps {
                let sequence = newest.saturating_add_signed(step);
                newest = newest.max(sequence);
                let is_new = newest - sequence < WINDOW && seen.insert(sequence);
                prop_assert_eq!(window.accept(sequence), is_new.then_some(newest - sequence));
            }
        }
    }

    #[test]
    fn late_packets_are_not_lost_ones() {
        let (mut lossy, mut swapped) = (ReceiveWindow::after(3), ReceiveWindow::after(3));
        for sequence in 4..5000 {
            swapped.accept(sequence ^ 3);
            if sequence % 10 != 9 {
                lossy.accept(sequence);
            }
        }
        assert_eq!(swapped.loss(), 0.0);
        assert!((lossy.loss() - 0.1).abs() < 0.01, "{}", lossy.loss());
    }
}

//! Which sequence numbers have arrived: the replay guard and the loss estimate.

const WINDOW: u64 = u128::BITS as u64;

/// A packet this far behind the newest counts as lost rather than late.
const LOST_AFTER: u64 = 16;

/// The loss estimate halves its counts here, so it follows the last few hundred packets.
const LOSS_MEMORY: u64 = 1024;

#[derive(Debug, Default)]
pub(super) struct ReceiveWindow {
    newest: u64,
    /// Bit `n` is set if `newest - n` has arrived.
    seen: u128,
    judged: u64,
    lost: u64,
}

impl ReceiveWindow {
    #[inline]
    pub(super) fn newest(&self) -> u64 {
        self.newest
    }

    /// Notes an arrival and says how far behind the newest it is. `None` means that it came
    /// before, or is too old to tell.
    #[inline]
    pub(super) fn accept(&mut self, sequence: u64) -> Option<u64> {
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
        if self.seen == 0 {
            // What was sent before the link was up is neither wanted nor lost.
            (self.newest, self.seen) = (sequence, u128::MAX);
            return Some(0);
        }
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

    pub(super) fn loss(&self) -> f32 {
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
            let mut window = ReceiveWindow::default();
            let mut newest = 1000_u64;
            let mut seen: BTreeSet<u64> = (0..=newest).collect();
            window.accept(newest);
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
        let (mut lossy, mut swapped) = (ReceiveWindow::default(), ReceiveWindow::default());
        for sequence in 0..5000 {
            swapped.accept(sequence ^ 3);
            if sequence % 10 != 9 {
                lossy.accept(sequence);
            }
        }
        assert_eq!(swapped.loss(), 0.0);
        assert!((lossy.loss() - 0.1).abs() < 0.01, "{}", lossy.loss());
    }
}

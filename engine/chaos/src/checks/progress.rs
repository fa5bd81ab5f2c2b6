//! One peer's frames, rollbacks and stalls, counted from its calls on the game.

use lagstorm_core::Time;

use crate::report::millis;
use crate::{NodeStats, PeerReport};

/// What a peer has done in its current wake.
#[derive(Clone, Copy, Default)]
pub(super) struct Wake {
    pub(super) new_frames: u32,
    pub(super) rolled_back: bool,
    pub(super) stalled: bool,
    pub(super) datagrams: usize,
}

#[derive(Clone, Default)]
pub(crate) struct Progress {
    /// The newest frame that it has simulated.
    pub(crate) newest: u64,
    /// The frame that it simulated last.
    pub(super) position: u64,
    pub(super) confirmed: u64,
    /// On its own clock, its first tick in the match.
    pub(super) started_at: Option<Time>,
    pub(super) wake: Wake,
    pub(crate) overflowed_packets: u64,
    rollbacks: u64,
    max_rollback: u64,
    stalled_ticks: u64,
    stalled_since_micros: Option<u64>,
    longest_stall_micros: u64,
}

impl Progress {
    /// Gives the depth of the rollback, if this step starts one.
    pub(super) fn advance(&mut self, frame: u64, now_micros: u64, local_now: Time) -> Option<u64> {
        self.started_at.get_or_insert(local_now);
        let went_back = frame <= std::mem::replace(&mut self.position, frame);
        if frame > self.newest {
            self.newest = frame;
            self.wake.new_frames += 1;
            self.longest_stall_micros = self.longest_stall(now_micros);
            self.stalled_since_micros = None;
        }
        went_back.then(|| {
            let depth = self.newest + 1 - frame;
            self.wake.rolled_back = true;
            self.rollbacks += 1;
            self.max_rollback = self.max_rollback.max(depth);
            depth
        })
    }

    pub(crate) fn stall(&mut self, now_micros: u64, local_now: Time) {
        self.started_at.get_or_insert(local_now);
        self.stalled_since_micros.get_or_insert(now_micros);
        self.stalled_ticks += 1;
        self.wake.stalled = true;
    }

    fn longest_stall(&self, now_micros: u64) -> u64 {
        let ongoing = self.stalled_since_micros.map_or(0, |since| now_micros.saturating_sub(since));
        self.longest_stall_micros.max(ongoing)
    }

    pub(super) fn report(&self, name: &str, now_micros: u64, node: NodeStats) -> PeerReport {
        PeerReport {
            name: name.to_owned(),
            confirmed_frame: self.confirmed,
            rollbacks: self.rollbacks,
            max_rollback: self.max_rollback,
            mispredictions: node.mispredictions,
            ticks: self.newest + self.stalled_ticks,
            stalled_ticks: self.stalled_ticks,
            max_stall_ms: millis(self.longest_stall(now_micros)),
            rejected_packets: node.rejected,
            overflowed_packets: self.overflowed_packets,
            ..PeerReport::default()
        }
    }
}

//! One process's frames, rollbacks and stalls, counted from its calls on the game.

use std::collections::BTreeMap;

use lagstorm_core::Checksum;
use lagstorm_scenario::Situation;

use super::Referee;
use super::life::Life;
use crate::report::{PeerReport, millis};

/// What a process has done in its current wake.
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
    pub(super) confirmed_at_audit: u64,
    pub(super) wake: Wake,
    pub(crate) overflowed_packets: u64,
    pub(crate) failed_sends: u64,
    /// New frames, but for those that a joiner plays to catch up.
    frames: u64,
    rollbacks: u64,
    max_rollback: u64,
    pub(super) stalled_ticks: u64,
    pub(super) last_stalled_micros: u64,
    /// The peer that its present stall is down to.
    pub(super) waits_for: Option<usize>,
    /// Its stalled ticks, by the peer that each was down to.
    pub(super) waits: BTreeMap<usize, u64>,
    stalled_since_micros: Option<u64>,
    longest_stall_micros: u64,
}

impl Progress {
    /// Gives the depth of the rollback, if this step starts one.
    fn advance(&mut self, frame: u64, is_a_tick: bool, now_micros: u64) -> Option<u64> {
        let went_back = frame <= std::mem::replace(&mut self.position, frame);
        if frame > self.newest {
            self.newest = frame;
            self.frames += u64::from(is_a_tick);
            self.wake.new_frames += u32::from(is_a_tick);
            self.end_stall(now_micros);
        }
        went_back.then(|| {
            let depth = self.newest + 1 - frame;
            self.wake.rolled_back = true;
            self.rollbacks += 1;
            self.max_rollback = self.max_rollback.max(depth);
            depth
        })
    }

    /// Playing on from an adopted state is not a rollback.
    pub(super) fn adopt(&mut self, frame: u64, is_resync: bool) {
        self.position = frame;
        if !is_resync {
            (self.newest, self.confirmed) = (frame, frame);
        }
    }

    pub(super) fn end_stall(&mut self, now_micros: u64) {
        self.longest_stall_micros = self.longest_stall(now_micros);
        (self.stalled_since_micros, self.waits_for) = (None, None);
    }

    fn longest_stall(&self, now_micros: u64) -> u64 {
        let ongoing = self.stalled_since_micros.map_or(0, |since| now_micros.saturating_sub(since));
        self.longest_stall_micros.max(ongoing)
    }

    /// Adds its figures to those of its peer's earlier processes.
    pub(super) fn add_to(&self, report: &mut PeerReport, now_micros: u64) {
        report.confirmed_frame = self.confirmed;
        report.rollbacks += self.rollbacks;
        report.max_rollback = report.max_rollback.max(self.max_rollback);
        report.ticks += self.frames + self.stalled_ticks;
        report.stalled_ticks += self.stalled_ticks;
        report.max_stall_ms = report.max_stall_ms.max(millis(self.longest_stall(now_micros)));
        report.overflowed_packets += self.overflowed_packets;
        report.failed_sends += self.failed_sends;
    }
}

impl Referee {
    pub(crate) fn handle_advance(&mut self, life: usize, frame: u64, now_micros: u64) {
        self.begin_if_founding(life);
        let is_a_tick = !self.peer_of(life).is_member() || !self.lives[life].follows_at(frame);
        let settings = self.peer_of(life).session;
        let Life { peer, progress, .. } = &mut self.lives[life];
        if is_a_tick && frame > progress.newest {
            self.record.observer.note_tick(*peer, now_micros, false);
        }
        let Some(depth) = progress.advance(frame, is_a_tick, now_micros) else { return };
        self.record.observer.note_rollback(*peer, now_micros, depth);
        let confirmed = progress.confirmed;
        // With sparse saving, a rollback has to start from the last confirmed frame that was saved.
        if frame <= confirmed - confirmed % u64::from(settings.save_interval) {
            let what = format_args!("simulated frame {frame} again after confirming {confirmed}");
            self.violate(life, "confirmed-changed", what);
        }
        self.reach_if(true, Situation::Rollback);
        self.reach_if(depth == u64::from(settings.max_prediction), Situation::DeepestRollback);
        self.reach_if(frame == 1, Situation::FirstFrameRollback);
    }

    /// A spectator's waiting, or a joiner's, is no stall in the match.
    pub(crate) fn handle_stall(&mut self, life: usize, now_micros: u64) {
        self.begin_if_founding(life);
        let (awaited, waiter) = (self.awaited_peer(life, now_micros), &mut self.lives[life]);
        if waiter.first_frame.is_some() && !waiter.follows_at(waiter.progress.newest + 1) {
            waiter.progress.stalled_since_micros.get_or_insert(now_micros);
            waiter.progress.stalled_ticks += 1;
            (waiter.progress.last_stalled_micros, waiter.progress.waits_for) =
                (now_micros, awaited);
            if let Some(peer) = awaited {
                *waiter.progress.waits.entry(peer).or_default() += 1;
                self.record.observer.note_wait(waiter.peer, now_micros, peer);
            }
            waiter.progress.wake.stalled = true;
            self.record.observer.note_tick(waiter.peer, now_micros, true);
        }
    }

    /// Gives `false` if this is not the frame that comes next.
    pub(crate) fn handle_confirm(
        &mut self,
        life: usize,
        frame: u64,
        checksum: Option<Checksum>,
    ) -> bool {
        if let Some(checksum) = checksum {
            self.record.fingerprint.add([self.lives[life].peer as u64, frame], checksum.as_bytes());
        } else if frame.is_multiple_of(self.peer_of(life).session.save_interval.into()) {
            let what = format_args!("confirmed frame {frame} without its state");
            self.violate(life, "unsaved-state", what);
        }
        let confirmed = self.lives[life].progress.confirmed;
        if frame != confirmed + 1 {
            let what = format_args!("confirmed frame {frame} after frame {confirmed}");
            self.violate(life, "confirmed-changed", what);
            return false;
        }
        self.lives[life].progress.confirmed = frame;
        true
    }
}

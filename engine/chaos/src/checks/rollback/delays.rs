//! In a healthy match, an automatic input delay fits the links, and a spectator keeps its delay.

use std::ops::RangeInclusive;

use super::Referee;
use crate::sim::{Health, Latency, micros};

/// The automatic delay leaves this many frames to prediction, and stays within these bounds.
const PREDICTED_FRAMES: u32 = 3;
pub(super) const AUTO_DELAYS: RangeInclusive<u32> = 1..=30;

/// A measured path includes the wait for a tick at each end, and the jitter of those waits.
const WAITING_TICKS: f64 = 3.0;

/// A spectator may be this many frames nearer to its source than its delay, or further from it.
const SPECTATOR_SLACK: u64 = 6;

impl Referee {
    pub(super) fn check_auto_delay(&mut self, life: usize, latency: Latency) {
        let (ours, settings) = (&self.lives[life], self.peer_of(life).session);
        let predicted = settings.max_prediction.min(PREDICTED_FRAMES);
        let fit = |ticks: f64| {
            let frames = ((self.hops() * ticks) as u32).saturating_sub(predicted);
            frames.min(*AUTO_DELAYS.end())
        };
        let least = fit(self.ticks_in(latency.quickest.min(latency.slowest)));
        // It rounds up, adds a frame, and falls only when two too high.
        let most = fit(self.ticks_in(latency.slowest + 2 * latency.spread()) + WAITING_TICKS) + 3;
        let is_at_rest = self.is_warm(micros(ours.woke_at.since(ours.delay.changed_at)));
        let frames = ours.delay.frames;
        let is_unfit = frames < least || frames > most && is_at_rest;
        if is_unfit && ours.delay.is_auto && self.peer_of(life).players > 0 {
            let what = format_args!(
                "kept an input delay of {frames}, on links that call for {least} to {most}"
            );
            self.violate(life, "wrong-delay", what);
        }
    }

    /// `members` is the latency among the members, and how many frames apart they may be.
    pub(super) fn check_spectator_delay(
        &mut self,
        life: usize,
        members: (Latency, f64),
        health: &Health,
    ) {
        let lagging = self.lives[life].lagging.take();
        let (ours, delay) =
            (&self.lives[life], u64::from(self.peer_of(life).session.spectator_delay));
        let Some(source) = self.anchor(life).map(|it| &self.lives[it]) else { return };
        let Some(link) = health.both_ways(ours.peer, source.peer) else { return };
        let fed_for = ours.woke_at.since(ours.found_source_at.max(ours.adopted_at));
        let filling = delay * 1_000_000 / u64::from(self.tick_rate);
        if !(ours.is_session
            && source.told[ours.peer].is_watching
            && self.is_warm(micros(fed_for).saturating_sub(filling)))
        {
            return;
        }
        // A frame is fed once every member has said that it has confirmed it.
        let (among_members, level) = members;
        let travel =
            self.ticks_in(link.slowest + 3 * among_members.slowest) + 3.0 * WAITING_TICKS + level;
        let behind = source.progress.confirmed.saturating_sub(ours.progress.newest);
        if behind + SPECTATOR_SLACK + 1 < delay {
            let what =
                format_args!("watched {behind} frames behind its source, with a delay of {delay}");
            self.violate(life, "spectator-ahead", what);
        } else if behind > delay + SPECTATOR_SLACK + travel as u64 {
            let (since, at_first) = lagging.unwrap_or((health.now_micros, behind));
            self.lives[life].lagging = Some((since, at_first));
            if self.is_warm(health.now_micros - since) && behind + SPECTATOR_SLACK > at_first {
                let what = format_args!(
                    "stayed {behind} frames behind its source, with a delay of {delay}"
                );
                self.violate(life, "wrong-delay", what);
            }
        }
    }
}

//! A healthy match does not stall, keeps its tick rate, and has its peers on about one frame.
//!
//! A match is healthy from one audit to the next if it is the only one, nobody comes or goes, and
//! every member's machine and links are good enough. All figures here are in ticks.

use super::Referee;
use crate::sim::{Health, Latency};

/// Time sync makes a tick at most this much longer or shorter.
const MAX_NUDGE: f64 = 0.05;

/// A clock that gains this share on another's keeps its peer one frame ahead.
const DRIFT_PER_FRAME: f64 = 0.01;

/// Time sync cannot be counted on beyond this difference between two clocks' speeds.
const MAX_DRIFT: f64 = 0.03;

/// Peers that are level may differ by this much: leads are measured on ticks, and so is this.
const LEVEL_FRAMES: f64 = 3.0;

/// A peer that is further ahead than that gives up at least this much on each tick.
const LEAST_CORRECTION: f64 = 0.01;

/// Time sync has measured the links, and moved a leader off the edge of its window, after this long.
const WARM_UP_TICKS: f64 = 240.0;

/// What moves once or twice a second has had time to in this long, too.
const WARM_UP_MICROS: u64 = 2_000_000;

/// A healthy stretch with no stall in it.
struct SmoothStretch {
    since_micros: u64,
    first_spread: u64,
    first_frame: u64,
    latency: Latency,
}

#[derive(Default)]
pub(super) struct Pace {
    /// A drop, a join or a change of delay has come since the last audit.
    pub(super) is_upset: bool,
    members: Vec<usize>,
    stalled_ticks: u64,
    /// Since when the windows and delays have covered the links.
    covered_since_micros: Option<u64>,
    smooth: Option<SmoothStretch>,
}

impl Referee {
    pub(super) fn check_pace(&mut self, health: &Health) {
        let members: Vec<usize> = self.playing().collect();
        let stalled_ticks = members.iter().map(|&it| self.lives[it].progress.stalled_ticks).sum();
        let latency = self.latency_if_healthy(&members, health);
        let fresh = Pace { members: members.clone(), stalled_ticks, ..Pace::default() };
        let before = std::mem::replace(&mut self.pace, fresh);
        let Some(latency) = latency.filter(|_| !before.is_upset && before.members == members)
        else {
            return;
        };
        let has_stalled = stalled_ticks > before.stalled_ticks;
        if self.covers(&members, latency) {
            let since = before.covered_since_micros.unwrap_or(health.since_micros);
            self.pace.covered_since_micros = Some(since);
            if has_stalled && self.ticks_in(health.since_micros - since) >= WARM_UP_TICKS {
                self.blame_a_stall(&members, latency);
            }
        }
        if !has_stalled {
            let (behind, ahead) = self.hindmost_and_foremost(&members);
            let [first_frame, newest] = [behind, ahead].map(|it| self.lives[it].progress.newest);
            let (since_micros, first_spread) = (health.now_micros, newest - first_frame);
            let fresh = SmoothStretch { since_micros, first_spread, first_frame, latency };
            // A bad spell that has passed would otherwise loosen the bounds for good.
            let is_alike = |it: &SmoothStretch| {
                self.ticks_in(it.latency.slowest / 2) <= self.ticks_in(latency.slowest) + 2.0
            };
            let mut smooth = before.smooth.filter(is_alike).unwrap_or(fresh);
            smooth.latency = smooth.latency.and(latency);
            self.check_smooth_stretch(&members, &smooth, health);
            self.pace.smooth = Some(smooth);
        }
    }

    pub(super) fn is_warm(&self, micros: u64) -> bool {
        self.ticks_in(micros) >= WARM_UP_TICKS && micros >= WARM_UP_MICROS
    }

    pub(super) fn ticks_in(&self, micros: u64) -> f64 {
        micros as f64 * f64::from(self.tick_rate) / 1e6
    }

    pub(super) fn hops(&self) -> f64 {
        if self.playing().any(|it| self.host_of(it).is_some()) { 2.0 } else { 1.0 }
    }

    /// The slowest and the fastest of the members' clocks, as shares over true time.
    fn drifts(&self, members: &[usize]) -> (f64, f64) {
        let drifts = members.iter().map(|&it| self.peer_of(it).clock_drift_ppm / 1e6);
        (drifts.clone().fold(f64::MAX, f64::min), drifts.fold(f64::MIN, f64::max))
    }

    fn latency_if_healthy(&self, members: &[usize], health: &Health) -> Option<Latency> {
        let (slowest, fastest) = self.drifts(members);
        let mut latency =
            (members.len() > 1 && fastest - slowest <= MAX_DRIFT).then(Latency::default)?;
        for &life in members {
            let ours = &self.lives[life];
            let counted =
                (0..self.peers.len()).filter(|&it| self.peers[it].is_member() && ours.counts(it));
            let is_settled = ours.is_session
                && !ours.follows_at(ours.progress.confirmed)
                && counted.eq(members.iter().map(|&it| self.lives[it].peer));
            is_settled.then_some(())?;
            for other in members.iter().map(|&it| self.lives[it].peer) {
                if self.are_linked(ours.peer, other) {
                    latency = latency.and(health.link(ours.peer, other)?);
                }
            }
        }
        Some(latency)
    }

    /// How far apart time sync may leave two members. It cannot tell a lead from a link that is
    /// slower one way than the other.
    fn level(&self, members: &[usize], latency: Latency) -> f64 {
        let (slowest, fastest) = self.drifts(members);
        self.hops() * (self.ticks_in(latency.spread()) + (fastest - slowest) / DRIFT_PER_FRAME)
    }

    /// Whether every input delay and window together span the links, with the wait for a tick at
    /// each hop.
    fn covers(&self, members: &[usize], latency: Latency) -> bool {
        let window = members.iter().map(|&it| self.peer_of(it).session.max_prediction).min();
        let players = members.iter().filter(|&&it| self.peer_of(it).players > 0);
        let delay = players.map(|&it| self.lives[it].delay.least_since_audit()).min();
        let needed =
            self.hops() * (self.ticks_in(latency.slowest) + 2.0) + self.level(members, latency);
        f64::from(window.unwrap_or(0) + delay.unwrap_or(0)) >= needed + 1.0
    }

    fn blame_a_stall(&mut self, members: &[usize], latency: Latency) {
        let stalled_at = |it: &&usize| self.lives[**it].progress.last_stalled_micros;
        let &life = members.iter().max_by_key(stalled_at).expect("a match has members");
        let (frame, ms) = (self.lives[life].progress.newest, latency.slowest.div_ceil(1000));
        let what = format_args!(
            "stalled shortly before frame {frame}, though its window and the input delay had long \
             covered links of at most {ms}ms"
        );
        self.violate(life, "needless-stall", what);
    }

    fn hindmost_and_foremost(&self, members: &[usize]) -> (usize, usize) {
        let newest = |it: &usize| self.lives[*it].progress.newest;
        let members = || members.iter().copied();
        members().min_by_key(newest).zip(members().max_by_key(newest)).expect("a match has members")
    }

    fn check_smooth_stretch(&mut self, members: &[usize], smooth: &SmoothStretch, health: &Health) {
        let ticks = self.ticks_in(health.now_micros - smooth.since_micros);
        let (behind, ahead) = self.hindmost_and_foremost(members);
        let [last_frame, newest] = [behind, ahead].map(|it| self.lives[it].progress.newest);
        let level = LEVEL_FRAMES * self.hops() + self.level(members, smooth.latency);
        let corrected = (ticks - WARM_UP_TICKS / 4.0).max(0.0) * LEAST_CORRECTION;
        let spread = newest - last_frame;
        if spread as f64 > level.max(smooth.first_spread as f64 + LEVEL_FRAMES - corrected) {
            let name = self.peer_of(behind).name.clone();
            let what = format_args!(
                "was {spread} frames ahead of {name} at frame {newest}, on good links"
            );
            self.violate(ahead, "time-sync", what);
        }
        let ((slowest, fastest), frames) = (self.drifts(members), last_frame - smooth.first_frame);
        let least = ticks * (1.0 + slowest) / (1.0 + MAX_NUDGE) - LEVEL_FRAMES;
        let most = ticks * (1.0 + fastest) / (1.0 - MAX_NUDGE) + LEVEL_FRAMES;
        if !(least..=most).contains(&(frames as f64)) {
            let what =
                format_args!("played {frames} frames in the time of {ticks:.0}, on good links");
            self.violate(behind, "time-sync", what);
        }
        if self.is_warm(health.now_micros - smooth.since_micros) {
            members.iter().for_each(|&life| self.check_auto_delay(life, smooth.latency));
            let spectators = self.running().filter(|&it| !self.peer_of(it).is_member());
            for life in spectators.collect::<Vec<_>>() {
                self.check_spectator_delay(life, (smooth.latency, level), health);
            }
        }
    }
}

//! A client's two times: ahead of the server for its inputs, and behind it for what it draws.

use std::time::Duration;

use lagstorm_core::Time;

use crate::scene::PARTS;
use crate::settings::{MAX_CATCH_UP, ticks};
use crate::wire::snapshot::LEAD_UNIT_MS;

/// Inputs are sent this many ticks before the latest that the server has seen them need.
const MARGIN_TICKS: f64 = 1.0;

/// Within this many ticks of its target, the clock is left alone.
const DEAD_BAND: f64 = 0.25;

/// The most that one tick is shortened and stretched, as a share of it.
const MAX_HURRY: f64 = 0.25;
const MAX_DAWDLE: f64 = 0.15;

/// Further behind than the first, it skips ticks; further ahead than the second, it waits.
const JUMP_BEYOND: Duration = Duration::from_millis(100);
const WAIT_BEYOND: Duration = Duration::from_millis(300);
const MIN_STEERED_TICKS: f64 = 2.0;

/// The drawn time runs at most this much fast or slow, unless it is so far out that it jumps.
const MAX_VIEW_SKEW: f64 = 0.1;
/// Past the newest snapshot there is nothing to be gained by running on, so it may slow this much.
const MAX_STARVED_SKEW: f64 = 0.5;
const VIEW_JUMP_BEYOND: Duration = Duration::from_millis(250);

/// About how long the mean of the snapshots' coming looks back.
const DOWNLINK_MEMORY: Duration = Duration::from_millis(400);

/// What the clock makes of a tick.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    Wait,
    /// After skipping this many.
    Run(u64),
}

/// The drawn time is `ticks` at `at`, and gains `speed` in each tick.
#[derive(Clone, Copy)]
struct Hand {
    at: Time,
    ticks: f64,
    speed: f64,
}

pub(super) struct Clock {
    rate: u32,
    origin: Option<Time>,
    pub(super) next_tick: Time,
    /// When the last tick was due.
    pub(super) due: Time,
    /// The newest snapshot's tick less the time of its coming, both in ticks.
    arrived: Option<f64>,
    /// The mean of those, and when it was last added to.
    downlink: Option<(f64, Time)>,
    hand: Option<Hand>,
}

impl Clock {
    pub(super) fn new(rate: u32) -> Self {
        let (next_tick, due) = (Time::ZERO, Time::ZERO);
        Self { rate, origin: None, next_tick, due, arrived: None, downlink: None, hand: None }
    }

    pub(super) fn forget_server(&mut self) {
        (self.arrived, self.downlink, self.hand) = (None, None, None);
    }

    fn ticks_at(&self, time: Time) -> f64 {
        ticks(time.since(self.origin.unwrap_or(time)), self.rate)
    }

    fn at_least_steered(&self, duration: Duration) -> f64 {
        ticks(duration, self.rate).max(MIN_STEERED_TICKS)
    }

    /// When the last tick was due, as datagrams say it.
    pub(super) fn stamp_ms(&self) -> u64 {
        self.due.since(self.origin.unwrap_or(self.due)).as_millis() as u64
    }

    pub(super) fn skip_missed_ticks(&mut self, now: Time) {
        self.origin.get_or_insert(now);
        self.next_tick = self.next_tick.max(now);
    }

    /// Gives whether it has been frozen.
    pub(super) fn begin_tick(&mut self, now: Time) -> bool {
        let was_frozen = self.origin.is_none() || now.since(self.next_tick) > MAX_CATCH_UP;
        if was_frozen {
            self.skip_missed_ticks(now);
        }
        self.due = self.next_tick;
        self.schedule(0.0);
        was_frozen
    }

    fn schedule(&mut self, hurry: f64) {
        let nanos = 1e9 * (1.0 - hurry) / f64::from(self.rate);
        self.next_tick = self.due + Duration::from_nanos(nanos.round() as u64);
    }

    /// Decides whether to run the tick `next` now, and when to run the one after.
    pub(super) fn steer(&mut self, next: u64, lead: i64) -> Pace {
        let lead = lead as f64 * LEAD_UNIT_MS * f64::from(self.rate) / 1000.0;
        let behind = self.ticks_at(self.due) + lead + MARGIN_TICKS - next as f64;
        if behind < -self.at_least_steered(WAIT_BEYOND) {
            return Pace::Wait;
        }
        let must_jump = behind > self.at_least_steered(JUMP_BEYOND);
        let skipped = if must_jump { behind.floor() } else { 0.0 };
        if (behind - skipped).abs() > DEAD_BAND {
            self.schedule((behind - skipped).clamp(-MAX_DAWDLE, MAX_HURRY));
        }
        Pace::Run(skipped as u64)
    }

    pub(super) fn note_snapshot(&mut self, now: Time, tick: u64) {
        self.arrived = Some(tick as f64 - self.ticks_at(now));
    }

    /// Moves the drawn time towards `delay` behind the snapshots' coming.
    pub(super) fn steer_view(&mut self, now: Time, delay: Duration, newest_tick: u64) {
        let far = self.at_least_steered(VIEW_JUMP_BEYOND);
        if let Some(arrived) = self.arrived.take() {
            let near = self.downlink.filter(|(mean, _)| (arrived - mean).abs() < far);
            let (mean, at) = near.unwrap_or((arrived, now));
            let weight = now.since(at).div_duration_f64(DOWNLINK_MEMORY).min(1.0);
            self.downlink = Some((mean + (arrived - mean) * weight, now));
        }
        let Some((downlink, _)) = self.downlink else { return };
        let target = self.ticks_at(now) + downlink - ticks(delay, self.rate);
        let shown = self.view_ticks(now).filter(|shown| (target - shown).abs() < far);
        let shown = shown.unwrap_or(target);
        let slowest = if shown > newest_tick as f64 { MAX_STARVED_SKEW } else { MAX_VIEW_SKEW };
        let skew = ((target - shown) / far).clamp(-slowest, MAX_VIEW_SKEW);
        self.hand = Some(Hand { at: now, ticks: shown, speed: 1.0 + skew });
    }

    fn view_ticks(&self, now: Time) -> Option<f64> {
        self.hand.map(|hand| hand.ticks + ticks(now.since(hand.at), self.rate) * hand.speed)
    }

    /// The moment that is drawn, in parts of a tick.
    pub(super) fn moment(&self, now: Time) -> u64 {
        (self.view_ticks(now).unwrap_or(0.0) * PARTS as f64) as u64
    }
}

//! How early a client must send: the adaptive part of its input buffer.
//!
//! Each datagram says when it left by the client's clock, and is in time for some tick. The
//! difference does not depend on how the client steers, so there is no loop that could oscillate.

use std::time::Duration;

use crate::settings::{MAX_INPUT_BUFFER, ticks};
use crate::wire::inputs::Header;
use crate::wire::snapshot::LEAD_UNIT_MS;

/// The worst arrival is remembered for one or two windows.
const WINDOW_SECONDS: u64 = 2;
const MIN_WINDOW_ARRIVALS: u64 = 30;

/// Stands for the jitter that has not been seen yet.
const FIRST_GUESS_MS: f64 = 40.0;

/// A client's clock that loses less than this share on the server's needs no allowance.
const LEAST_DRIFT: f64 = 0.005;

/// Both in milliseconds of the server's ticks, less the client's clock.
#[derive(Clone, Copy)]
struct Lateness {
    typical: f64,
    /// With the wait that lost datagrams caused.
    worst: f64,
}

#[derive(Default)]
pub(super) struct Lead {
    newest_clock_ms: Option<u64>,
    /// Of what has come since the last tick. Each tick counts once, however many datagrams came.
    arrived: Option<Lateness>,
    estimate: Option<Lateness>,
    worst_before: Option<f64>,
    /// The typical lateness as this window began.
    typical_before: Option<f64>,
    /// How fast that grew in each of the last two windows. A slower route raises only one of them.
    growth: [f64; 2],
    window_ticks: u64,
    window_arrivals: u64,
}

impl Lead {
    /// Takes a datagram that is the newest so far, and is in time for `next_tick`.
    pub(super) fn note(&mut self, header: &Header, next_tick: u64, tick_rate: u32) {
        let clock_ms = header.clock_ms;
        let tick_ms = 1000.0 / f64::from(tick_rate);
        let typical = next_tick as f64 * tick_ms - clock_ms as f64;
        // Until a client has a tick it sends seldom, so its gaps are no losses.
        let newest = (header.tick > 0).then_some(clock_ms);
        let before = std::mem::replace(&mut self.newest_clock_ms, newest).unwrap_or(clock_ms);
        let missed_ms = (clock_ms.saturating_sub(before) as f64 - tick_ms).max(0.0);
        // No buffer would have ridden out a longer gap.
        let is_an_outage = missed_ms > ticks(MAX_INPUT_BUFFER, 1000);
        let worst = typical + if is_an_outage { 0.0 } else { missed_ms };
        let earlier = self.arrived.unwrap_or(Lateness { typical, worst });
        self.arrived = Some(Lateness {
            typical: typical.max(earlier.typical),
            worst: worst.max(earlier.worst),
        });
    }

    /// The server's ticks have fallen behind for good. What waited in its socket says nothing.
    pub(super) fn fall_behind(&mut self, lost_ms: f64) {
        self.arrived = None;
        let estimates = self.estimate.iter_mut().flat_map(|it| [&mut it.typical, &mut it.worst]);
        let remembered = self.worst_before.iter_mut().chain(&mut self.typical_before);
        estimates.chain(remembered).for_each(|ms| *ms -= lost_ms);
    }

    pub(super) fn tick(&mut self, tick_rate: u32) {
        self.window_ticks += 1;
        let Some(Lateness { typical, worst }) = self.arrived.take() else { return };
        let first = Lateness { typical, worst: worst + FIRST_GUESS_MS };
        let estimate = self.estimate.get_or_insert(first);
        estimate.typical += (typical - estimate.typical) / 8.0;
        self.window_arrivals += 1;
        if self.window_ticks >= WINDOW_SECONDS * u64::from(tick_rate)
            && self.window_arrivals >= MIN_WINDOW_ARRIVALS
        {
            self.worst_before = Some(std::mem::replace(&mut estimate.worst, worst));
            let window_ms = self.window_ticks as f64 * 1000.0 / f64::from(tick_rate);
            let before = self.typical_before.replace(estimate.typical).unwrap_or(estimate.typical);
            self.growth = [self.growth[1], (estimate.typical - before) / window_ms];
            (self.window_ticks, self.window_arrivals) = (0, 0);
        }
        estimate.worst = estimate.worst.max(worst);
    }

    pub(super) fn is_known(&self) -> bool {
        self.estimate.is_some()
    }

    /// What a snapshot's header says; `None` until a datagram has come. `age` is how old it will be
    /// when the last input that is timed by it arrives, in which a slow clock falls further behind.
    pub(super) fn get(&self, age: Duration) -> Option<i64> {
        let Lateness { typical, worst } = self.estimate?;
        let worst = worst.max(self.worst_before.unwrap_or(worst));
        let drift = self.growth[0].min(self.growth[1]);
        let worst = worst + if drift > LEAST_DRIFT { drift * ticks(age, 1000) } else { 0.0 };
        Some((worst.min(typical + ticks(MAX_INPUT_BUFFER, 1000)) / LEAD_UNIT_MS).ceil() as i64)
    }
}

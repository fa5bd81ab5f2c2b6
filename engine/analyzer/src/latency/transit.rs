//! How long packets took by their sender's clock, give or take a constant, and RFC 3550's jitter.

use crate::Counter;
use crate::message::Extras;
use crate::stats::SECOND;

/// A clock that jumps further than this against the capture's was damaged, or has been set.
const MAX_STEP: i64 = 10 * SECOND;

#[derive(Clone, Copy, Debug)]
struct Anchor {
    ticks: i64,
    rate: f64,
    at: i64,
    transit: f64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Transit {
    last: Option<Anchor>,
    has_jumped: bool,
    is_skipping: bool,
    /// In microseconds, as are the next two.
    pub(crate) jitter: f64,
    pub(crate) max_jitter: f64,
    pub(crate) mean_jitter: f64,
    pub(crate) steps: u64,
}

impl Transit {
    /// A packet that is out of step moves the jitter but not its mean or its highest, as in Wireshark.
    #[inline]
    pub(crate) fn take(
        &mut self,
        (clock, rate): (Counter, f64),
        at: i64,
        Extras { is_out_of_step, always_counts, .. }: Extras,
    ) -> Option<i64> {
        let is_skipped = std::mem::take(&mut self.is_skipping);
        let goes_on = |last: &Anchor| last.rate == rate && (always_counts || !is_skipped);
        let Some(last) = self.last.filter(goes_on) else {
            let transit = self.last.map_or(0.0, |last| last.transit);
            self.last = Some(Anchor { ticks: clock.value(), rate, at, transit });
            return Some(transit as i64);
        };
        // A short clock may have wrapped more than once in a silence.
        let elapsed = (at - last.at) as f64;
        let ticks = clock.near(last.ticks.wrapping_add((elapsed * rate * 1e-6) as i64));
        let step = elapsed - ticks.wrapping_sub(last.ticks) as f64 * 1e6 / rate;
        let is_jump = step.abs() > MAX_STEP as f64;
        if is_jump && !always_counts {
            if std::mem::replace(&mut self.has_jumped, true) {
                self.last = Some(Anchor { ticks, at, ..last });
            }
            return None;
        }
        self.jitter += (step.abs() - self.jitter) / 16.0;
        self.steps += 1;
        if !is_out_of_step {
            self.max_jitter = self.max_jitter.max(self.jitter);
            self.mean_jitter += (self.jitter - self.mean_jitter) / self.steps as f64;
        }
        let transit = last.transit + if is_jump || is_skipped { 0.0 } else { step };
        (self.last, self.has_jumped) = (Some(Anchor { ticks, rate, at, transit }), false);
        Some(transit as i64)
    }

    /// The next packet is taken to have been as quick as the last.
    pub(crate) fn skip(&mut self) {
        self.is_skipping = true;
    }
}

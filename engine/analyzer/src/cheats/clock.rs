//! Compares a sender's clock with the capture's.
//!
//! The network only ever adds delay, so the quickest packet of each window shows the clock. A fast
//! one sets a new record in window after window, by more than a draining queue could give back.

use super::{Cheat, Suspicion};
use crate::stats::{MILLI, SECOND, median};

const WINDOW: i64 = 2 * SECOND;
/// Crystals are within a hundredth of this.
const LEAST_GAIN: f64 = 0.01;
/// A rollback peer ticks up to 5% faster to keep up with the others.
const LEAST_GAIN_IN_TICKS: f64 = 0.06;
const LEAST_WINDOWS: usize = 5;
const MAX_KEPT: usize = 64;
/// With no round trips to bound it, a queue is taken to have held this much at most; and this much
/// if the gain was there from the start and has stopped, as a draining queue's would.
const DEEPEST_QUEUE: [f64; 2] = [0.5 * SECOND as f64, 2.0 * SECOND as f64];
/// Delay cannot be followed by a clock that is off by more than this.
const MAX_DRIFT: f64 = 0.003;

#[derive(Clone, Copy, Debug)]
struct Window {
    start: i64,
    /// The quickest packet's transit, and when it came.
    quickest: (i64, i64),
    least_leg: Option<i64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ClockWatch {
    pub(crate) counts_ticks: bool,
    current: Option<Window>,
    last: Option<Window>,
    record: i64,
    /// The least and the greatest of the windows' least legs.
    legs: Option<(i64, i64)>,
    windows: u32,
    /// Those in which it lost, and gained, more than `MAX_DRIFT`.
    drifting: [u32; 2],
    fast_windows: usize,
    fast_since: i64,
    /// The first and the last of those, among all windows.
    fast_during: (u32, u32),
    /// By what share it gained in the first of those.
    gains: Vec<f32>,
}

impl ClockWatch {
    #[inline]
    pub(crate) fn take(&mut self, at: i64, transit: i64, leg: Option<i64>) {
        match &mut self.current {
            Some(window) if at - window.start < WINDOW => {
                window.quickest = window.quickest.min((transit, at));
                window.least_leg =
                    window.least_leg.zip(leg).map(|(a, b)| a.min(b)).or(window.least_leg).or(leg);
            }
            _ => self.begin(Window { start: at, quickest: (transit, at), least_leg: leg }),
        }
    }

    #[cold]
    fn begin(&mut self, next: Window) {
        let Some(window) = self.current.replace(next) else { return };
        let (transit, at) = window.quickest;
        if let Some(leg) = window.least_leg {
            self.legs =
                Some(self.legs.map_or((leg, leg), |(least, most)| (least.min(leg), most.max(leg))));
        }
        let Some(last) = self.last.replace(window) else {
            self.record = transit;
            return;
        };
        let elapsed = (at - last.quickest.1).max(WINDOW / 2) as f64;
        let gain = (last.quickest.0 - transit) as f64 / elapsed;
        self.windows += 1;
        self.drifting[usize::from(gain > 0.0)] += u32::from(gain.abs() > MAX_DRIFT);
        if gain >= 0.8 * self.least_gain() && (self.record - transit) as f64 >= gain * elapsed / 2.0
        {
            if self.fast_windows == 0 {
                (self.fast_since, self.fast_during.0) = (last.start, self.windows);
            }
            self.fast_during.1 = self.windows;
            self.fast_windows += 1;
            self.gains.extend((self.gains.len() < MAX_KEPT).then_some(gain as f32));
        }
        self.record = self.record.min(transit);
    }

    fn least_gain(&self) -> f64 {
        if self.counts_ticks { LEAST_GAIN_IN_TICKS } else { LEAST_GAIN }
    }

    /// Whether it is too far off to follow delay by.
    pub(crate) fn is_drifting(&self) -> bool {
        self.windows >= LEAST_WINDOWS as u32
            && self.drifting.iter().any(|&count| 4 * count >= 3 * self.windows)
    }

    pub(crate) fn suspicion(&self) -> Option<Suspicion> {
        let gain = median(self.gains.iter().map(|&gain| gain.into()))?;
        let gained = gain * (self.fast_windows as i64 * WINDOW) as f64;
        let has_drained = self.fast_during.0 == 1 && self.fast_during.1 + 1 < self.windows;
        let queue = self.legs.map_or(DEEPEST_QUEUE[usize::from(has_drained)], |(least, most)| {
            (most - least) as f64 + 50.0 * MILLI as f64
        });
        let strength = (gained / queue)
            .min(self.fast_windows as f64 / LEAST_WINDOWS as f64)
            .min(gain / self.least_gain());
        let evidence = format!(
            "its clock ran {:.1}% fast for {} s and gained {:.0} ms, where a draining queue could explain {:.0} ms",
            gain * 100.0,
            self.fast_windows as i64 * WINDOW / SECOND,
            gained / 1e3,
            queue / 1e3
        );
        (strength >= 1.0).then_some(Suspicion {
            cheat: Cheat::FastClock,
            strength,
            at: self.fast_since,
            evidence,
        })
    }
}

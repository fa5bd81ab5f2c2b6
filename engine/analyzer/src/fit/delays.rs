//! Finds the delay and jitter with which a simulated link looks like the captured one.
//!
//! Keeping packets in order skews jitter and adds to the mean, so they cannot simply be read off.

use std::time::Duration;

use lagstorm_link::{Conditions, Distribution, Jitter, Link, Reorder};
use lagstorm_scenario::draft::Draft;

use super::{Entries, percent, time};
use crate::latency::{Arrival, Detector};
use crate::stats::{Histogram, MILLI, Mean};
use crate::track::Profile;

const SHARES: [f64; 9] = [0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99];
const ROUNDS: usize = 7;
/// Steps that spread less than this are the clocks' rounding.
const LEAST_SPREAD: f64 = 1.5 * MILLI as f64;
const LEAST_REORDERED: f64 = 0.001;
const MAX_MICROS: f64 = 10e6;
const PHASES: u32 = 8;

/// What a link's packets did when nothing was amiss, in microseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Looks {
    pub(super) spacing: f64,
    /// How much longer each took than the one before, at each of `SHARES`.
    steps: [f64; SHARES.len()],
    /// The mean delay, and the waiting for a tick that cannot be told from it.
    pub(super) leg: Option<f64>,
    pub(super) polling: f64,
    /// The user gave `leg`, so it is the delay as it stands.
    pub(super) is_delay_given: bool,
    /// It has no clock, or only a log's, so some of its steps' spread may be the sender's own.
    is_jitter_doubtful: bool,
    pub(super) reordered: f64,
    lateness: f64,
    /// A larger rise in delay was an incident, and is not in these.
    rise: f64,
}

fn steps_of(steps: &Histogram) -> [f64; SHARES.len()] {
    SHARES.map(|share| steps.quantile(share) - steps.mean())
}

impl Looks {
    pub(super) fn of(profile: &Profile) -> Self {
        let Profile { spacing, leg, polling, reordered, lateness, rise, has_clock, .. } = *profile;
        Self {
            spacing: spacing.clamp(100.0, MAX_MICROS),
            steps: profile.steps.as_ref().map(steps_of).unwrap_or_default(),
            leg,
            polling,
            is_delay_given: false,
            is_jitter_doubtful: !has_clock || profile.round_trip.is_some(),
            reordered,
            lateness,
            rise,
        }
    }

    pub(super) fn spread(&self) -> f64 {
        self.steps[7] - self.steps[1]
    }

    pub(super) fn has_jitter(&self) -> bool {
        self.spread() >= LEAST_SPREAD
    }

    pub(super) fn mean(all: &[Self]) -> Self {
        let mean = |of: &dyn Fn(&Self) -> f64| Mean::of(all.iter().map(of)).unwrap_or(0.0);
        Self {
            spacing: mean(&|it| it.spacing),
            steps: std::array::from_fn(|index| mean(&|it| it.steps[index])),
            leg: Mean::of(all.iter().filter_map(|it| it.leg)),
            polling: mean(&|it| it.polling),
            is_delay_given: all.iter().all(|it| it.is_delay_given),
            is_jitter_doubtful: all.iter().any(|it| it.is_jitter_doubtful),
            reordered: mean(&|it| it.reordered),
            lateness: mean(&|it| it.lateness),
            rise: mean(&|it| it.rise),
        }
    }

    fn distance_to(&self, other: &Self) -> f64 {
        let steps: f64 =
            self.steps.iter().zip(other.steps).map(|(ours, theirs)| (ours - theirs).abs()).sum();
        let reordering = (self.reordered - other.reordered).abs()
            / self.reordered.max(other.reordered).max(0.01);
        let lateness = if self.reordered > LEAST_REORDERED {
            (self.lateness - other.lateness).abs()
        } else {
            0.0
        };
        steps + reordering * 2.0 * self.spread() + lateness
    }
}

/// In microseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Delays {
    pub(super) delay: f64,
    pub(super) jitter: f64,
    pub(super) distribution: Distribution,
    overtakes: bool,
    /// The share held back, and for how long.
    reorder: (f64, f64),
}

impl Delays {
    /// Each try simulates this many packets.
    pub(super) fn like(seen: &Looks, packets: u64) -> Self {
        let is_reordered = seen.reordered > LEAST_REORDERED;
        let reorder = if is_reordered {
            (seen.reordered, seen.lateness.max(seen.spacing))
        } else {
            (0.0, 0.0)
        };
        let jitter = if seen.has_jitter() { seen.spread() / 3.0 } else { 0.0 };
        let start = Self { delay: seen.leg.unwrap_or(0.0), jitter, reorder, ..Self::default() };
        let shapes = [Distribution::Uniform, Distribution::Normal, Distribution::Pareto];
        let shapes = shapes.into_iter().take(if jitter > 0.0 { shapes.len() } else { 1 });
        let in_order = shapes.map(|distribution| Self { distribution, ..start });
        let overtaking = in_order.clone().filter(|_| is_reordered && jitter > 0.0).map(|it| Self {
            overtakes: true,
            reorder: (0.0, 0.0),
            ..it
        });
        let tuned = in_order.chain(overtaking).map(|model| model.tuned_to(seen, packets));
        tuned.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(start, |(model, _)| model)
    }

    /// Their mean jitter, if they have one shape and about one amount, and none holds packets back.
    pub(super) fn common(all: &[Self]) -> Option<Self> {
        let mean = Self { jitter: Mean::of(all.iter().map(|it| it.jitter))?, ..all[0] };
        let is_alike = |it: &Self| {
            (it.distribution, it.overtakes, it.reorder.0)
                == (mean.distribution, mean.overtakes, 0.0)
                && (it.jitter - mean.jitter).abs() <= 0.15 * mean.jitter
        };
        all.iter().all(is_alike).then_some(mean)
    }

    /// And how unlike it is.
    fn tuned_to(mut self, seen: &Looks, packets: u64) -> (Self, f64) {
        // A round trip that is known counts for more than jitter that is only inferred.
        let most_jitter =
            seen.leg.filter(|_| seen.is_jitter_doubtful).map_or(MAX_MICROS, |leg| leg / 2.0);
        let measured = seen.leg.filter(|_| !seen.is_delay_given);
        for _ in 0..ROUNDS {
            // With no delay to go by, the least that leaves room for the jitter.
            self.delay = if seen.leg.is_some() { self.delay } else { 2.0 * self.jitter };
            let looks = self.looks(seen, packets);
            self.jitter = (self.jitter * (seen.spread() / looks.spread().max(1.0)).clamp(0.5, 2.0))
                .min(most_jitter.min(MAX_MICROS));
            self.delay = (self.delay
                + measured.zip(looks.leg).map_or(0.0, |(real, ours)| real - ours))
            .clamp(0.0, MAX_MICROS);
            if self.reorder.0 > 0.0 && looks.reordered > 0.0 {
                self.reorder.0 =
                    (self.reorder.0 * (seen.reordered / looks.reordered).clamp(0.7, 1.5)).min(0.5);
                self.reorder.1 = (self.reorder.1 + seen.lateness - looks.lateness)
                    .clamp(seen.spacing, MAX_MICROS);
            }
        }
        (self, seen.distance_to(&self.looks(seen, packets)))
    }

    fn looks(&self, seen: &Looks, count: u64) -> Looks {
        let duration = |micros: f64| Duration::from_micros(micros as u64);
        let mut conditions = Conditions::default();
        conditions.delay = duration(self.delay);
        conditions.jitter = Jitter::uniform(duration(self.jitter));
        (conditions.jitter.distribution, conditions.jitter.reorders) =
            (self.distribution, self.overtakes);
        conditions.reorder = Reorder::new(self.reorder.0, duration(self.reorder.1));
        let mut link = Link::new(0, conditions);
        let send = |index: u64| {
            let sent = (index as f64 * seen.spacing) as u64;
            let arrival = link.send(sent, 0).arrival().expect("the link loses nothing");
            (arrival.at_micros as i64, sent as i64)
        };
        let mut packets: Vec<(i64, i64)> = (0..count).map(send).collect();
        packets.sort_unstable();
        let (mut detector, mut steps, mut legs, mut lateness) =
            (Detector::ignoring(seen.rise), Histogram::default(), Mean::default(), Mean::default());
        let mut newest = vec![packets[0]];
        for &(at, sent) in &packets[1..] {
            let ((last_at, last_sent), delay) = (newest[newest.len() - 1], at - sent);
            if sent < last_sent {
                lateness.add(detector.excess(Some(delay)).unwrap_or(0.0));
                continue;
            }
            let missing =
                Some((((sent - last_sent) as f64 / seen.spacing).round() as u64).saturating_sub(1));
            let was_calm = detector.is_calm();
            detector.take(
                Arrival {
                    at,
                    gap: at - last_at,
                    missing,
                    delay: Some(delay),
                    bytes: 0,
                    has_news: false,
                    is_timed: true,
                },
                &mut drop,
            );
            if was_calm && detector.is_calm() {
                steps.add(delay - (last_at - last_sent));
                legs.add(delay as f64);
            }
            newest.push((at, sent));
        }
        let leg = legs.get().map(|leg| leg + waiting(&newest, seen.polling));
        let (reordered, lateness) =
            (lateness.count() as f64 / count as f64, lateness.get().unwrap_or(0.0));
        Looks { steps: steps_of(&steps), leg, reordered, lateness, ..*seen }
    }

    pub(super) fn jitter_keys(&self) -> Entries {
        let distribution = match self.distribution {
            Distribution::Normal => "normal",
            Distribution::Pareto => "pareto",
            _ => "uniform",
        };
        let jitter = [
            ("amount", time(self.jitter)),
            ("distribution", Draft::Text(distribution.to_owned())),
            ("reorders", Draft::Flag(self.overtakes)),
        ];
        let reorder =
            [("rate", percent(self.reorder.0)), ("by", time(self.reorder.1.max(MILLI as f64)))];
        let keys = [
            ("jitter", self.jitter, Draft::map(jitter)),
            ("reorder", self.reorder.0, Draft::map(reorder)),
        ];
        keys.into_iter()
            .filter(|(_, amount, _)| *amount > 0.0)
            .map(|(key, _, value)| (key, value))
            .collect()
    }
}

/// How long the newest packet has waited to be read, on average over a receiver's ticks and their phases.
fn waiting(packets: &[(i64, i64)], tick: f64) -> f64 {
    let mut waits = (0.0, 0.0);
    for phase in
        (0..PHASES).filter(|_| tick > 0.0).map(|phase| (f64::from(phase) + 0.5) / f64::from(PHASES))
    {
        for pair in packets.windows(2) {
            let [this, next] = [pair[0].0, pair[1].0].map(|at| at as f64 / tick + phase);
            // It stays the newest for this many ticks.
            let ticks = next.ceil() - this.ceil();
            waits = (waits.0 + ticks * (this.ceil() - this) * tick, waits.1 + ticks);
        }
    }
    waits.0 / waits.1.max(1.0)
}

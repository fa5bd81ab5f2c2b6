//! Learns what is usual for a stream, and notices when it is not so.

use super::episode::{Episode, Incident, Shape};
use crate::stats::{MILLI, Mean, SECOND, median, quantile};

const WARM_UP_PACKETS: usize = 24;
/// No smaller rise in delay is a spike, and no shorter silence beyond the usual.
const LEAST_RISE: f64 = 40.0 * MILLI as f64;
const LEAST_SILENCE: f64 = 75.0 * MILLI as f64;
/// On a jittery path it must be this many mean deviations.
const DEVIATIONS: f64 = 7.0;
/// The usual delay follows the real one this fast at most: enough for any honest clock's drift.
const MAX_SLEW: f64 = 0.004;
/// Where delays are rare, as with ENet's pings, each stands for up to this many packets.
const MAX_WEIGHT: u8 = 32;
/// A lower delay is a new route after this long.
const FALL_SETTLES: i64 = SECOND;

/// A packet that is its stream's newest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrival {
    pub(crate) at: i64,
    /// Since the last one.
    pub(crate) gap: i64,
    /// Between the two; `None` if there are no sequence numbers.
    pub(crate) missing: Option<u64>,
    /// Give or take a constant.
    pub(crate) delay: Option<i64>,
    pub(crate) bytes: usize,
    /// It answers a packet that no earlier one did, and whether in time to be timed.
    pub(crate) has_news: bool,
    pub(crate) is_timed: bool,
}

/// Times are in microseconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usual {
    /// The mean time that the sender takes for a packet.
    pub(crate) spacing: f64,
    /// Nine gaps in ten are shorter.
    pub(super) long_gap: f64,
    pub(crate) delay: Option<f64>,
    deviation: f64,
    /// The packets since the last that had a delay.
    untimed: u8,
    least_rise: f64,
    pub(super) bytes: f64,
    pub(super) news: f64,
    /// The share of packets that follow a loss.
    pub(super) lossy: f64,
    /// How far new routes have moved `delay`.
    pub(crate) shift: f64,
}

impl Usual {
    fn of(arrivals: &[Arrival], least_rise: f64) -> Self {
        let mut gaps: Vec<f64> = arrivals.iter().map(|it| it.gap as f64).collect();
        let long_gap = quantile(&mut gaps, 0.85).unwrap_or(0.0).max(MILLI as f64);
        let spacing = |it: &Arrival| {
            (it.gap as f64 / (it.missing.unwrap_or(0) + 1) as f64).min(2.0 * long_gap)
        };
        let delays = || arrivals.iter().filter_map(|it| Some(it.delay? as f64));
        let delay = median(delays());
        let mean = |of: &dyn Fn(&Arrival) -> f64| Mean::of(arrivals.iter().map(of)).unwrap_or(0.0);
        Self {
            spacing: mean(&spacing),
            long_gap,
            least_rise: least_rise.max(LEAST_RISE),
            delay,
            deviation: median(delays().map(|it| (it - delay.unwrap_or(it)).abs())).unwrap_or(0.0),
            untimed: 0,
            bytes: mean(&|it| it.bytes as f64),
            news: mean(&|it| it.has_news.into()),
            lossy: mean(&|it| (it.missing > Some(0)).into()),
            shift: 0.0,
        }
    }

    #[inline]
    pub(crate) fn rise(&self) -> f64 {
        self.least_rise.max(DEVIATIONS * self.deviation)
    }

    #[inline]
    pub(crate) fn is_silence(&self, gap: i64) -> bool {
        gap as f64 > self.long_gap + LEAST_SILENCE.max(self.rise()).max(1.5 * self.long_gap)
    }

    #[inline]
    fn learn(&mut self, arrival: &Arrival, excess: Option<f64>) {
        let gap = arrival.gap as f64;
        let spacing = arrival
            .missing
            .filter(|&missing| missing > 0)
            .map_or(gap, |missing| gap / (missing + 1) as f64);
        self.spacing += (spacing - self.spacing) / 64.0;
        self.bytes += (arrival.bytes as f64 - self.bytes) / 64.0;
        self.news += (f64::from(arrival.has_news) - self.news) / 64.0;
        self.lossy += (f64::from(arrival.missing > Some(0)) - self.lossy) / 256.0;
        self.untimed = (self.untimed + 1).min(MAX_WEIGHT);
        if let (Some(excess), Some(delay)) = (excess, &mut self.delay) {
            let weight = f64::from(std::mem::take(&mut self.untimed));
            let most = MAX_SLEW * self.spacing.min(SECOND as f64);
            *delay += (excess / 16.0).clamp(-most, most);
            // It grows slowly, lest a queue that fills slowly be taken for jitter.
            self.deviation +=
                (excess.abs().min(2.0 * self.deviation + 2e3) - self.deviation) * weight / 256.0;
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Detector {
    least_rise: f64,
    warm_up: Vec<Arrival>,
    usual: Option<Usual>,
    /// The lesser of the last two delays beyond the usual, and the last.
    recent: [f64; 2],
    /// The mean of the last few.
    trend: f64,
    episode: Option<Box<Episode>>,
    /// Since when the delay has been low, and by how much in the last two quarters of its settling.
    fall: Option<(i64, [Mean; 2])>,
}

impl Detector {
    /// One that ignores any smaller rise in delay, as some other did.
    pub(crate) fn ignoring(least_rise: f64) -> Self {
        Self { least_rise, ..Self::default() }
    }

    pub(crate) fn usual(&self) -> Option<&Usual> {
        self.usual.as_ref()
    }

    pub(crate) fn is_calm(&self) -> bool {
        self.episode.is_none() && self.fall.is_none()
    }

    /// How far a delay is beyond the usual.
    pub(crate) fn excess(&self, delay: Option<i64>) -> Option<f64> {
        Some(delay? as f64 - self.usual?.delay?)
    }

    /// Gives `found` each incident that has ended.
    #[inline]
    pub(crate) fn take(&mut self, arrival: Arrival, found: &mut dyn FnMut(Incident)) {
        let Some(usual) = &mut self.usual else { return self.warm_up(arrival, found) };
        let excess =
            arrival.delay.map(|delay| delay as f64 - *usual.delay.get_or_insert(delay as f64));
        let is_silence = usual.is_silence(arrival.gap);
        usual.long_gap = (usual.long_gap
            * if arrival.gap as f64 > usual.long_gap { 1.027 } else { 0.997 })
        .max(MILLI as f64);
        if self.episode.is_none()
            && (is_silence || excess.is_some_and(|excess| excess > usual.rise()))
        {
            self.episode = Some(Episode::new(&arrival, *usual, self.recent[0]).into());
            self.fall = None;
        }
        if let Some(episode) = &mut self.episode {
            if episode.is_over_with(&arrival, excess, is_silence) {
                self.end_episode(found);
            }
        } else if let Some(excess) = excess.filter(|&excess| excess < -usual.rise() / 2.0) {
            self.note_fall(arrival.at, excess, found);
        } else {
            self.fall =
                self.fall.filter(|_| excess.is_none_or(|excess| excess < -usual.rise() / 4.0));
            usual.learn(&arrival, excess);
            self.trend += excess.map_or(0.0, |excess| (excess - self.trend) / 8.0);
            self.recent = excess.map_or(self.recent, |excess| [excess.min(self.recent[1]), excess]);
        }
    }

    #[cold]
    fn warm_up(&mut self, arrival: Arrival, found: &mut dyn FnMut(Incident)) {
        self.warm_up.push(arrival);
        if self.warm_up.len() == WARM_UP_PACKETS {
            self.usual = Some(Usual::of(&self.warm_up, self.least_rise));
            std::mem::take(&mut self.warm_up)
                .into_iter()
                .for_each(|arrival| self.take(arrival, found));
        }
    }

    fn note_fall(&mut self, at: i64, excess: f64, found: &mut dyn FnMut(Incident)) {
        let (since, quarters) = self.fall.get_or_insert((at, Default::default()));
        // The first packets may have waited behind slower ones.
        if at - *since >= FALL_SETTLES / 2 {
            quarters[usize::from(at - *since >= FALL_SETTLES * 3 / 4)].add(excess);
        }
        if let (true, Some(usual)) = (at - *since >= FALL_SETTLES, self.usual) {
            let [third, last] = quarters.map(|mean| mean.get().unwrap_or(excess));
            let (by, bit_by_bit) = ((third + last) / 2.0, self.trend + last - third);
            let drains = bit_by_bit < (by / 5.0).min(-usual.rise() / 4.0);
            let shape = if drains { Shape::Ramp } else { Shape::Step };
            let incident = Incident::fall(*since..at, shape, by, usual);
            self.fall = None;
            self.settle(incident, found);
        }
    }

    /// Ends the incident that is under way, if there is one.
    pub(crate) fn end_episode(&mut self, found: &mut dyn FnMut(Incident)) {
        if let Some(episode) = self.episode.take() {
            self.settle(episode.incident(), found);
        }
    }

    fn settle(&mut self, mut incident: Incident, found: &mut dyn FnMut(Incident)) {
        if let (Some(usual), Some(level)) = (&mut self.usual, &mut incident.stays_at) {
            usual.delay = usual.delay.map(|delay| delay + *level);
            // Back on the first route, the errors of two measurements are not kept.
            if (usual.shift + *level).abs() < level.abs() / 5.0 {
                *level = -usual.shift;
            }
            usual.shift += *level;
        }
        (self.recent, self.trend) = Default::default();
        found(incident);
    }
}

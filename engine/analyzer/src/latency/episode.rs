//! One unusual stretch of a stream, and the shape that it had.

use std::ops::Range;

use super::detector::{Arrival, Usual};
use crate::stats::{MILLI, Mean, ONE_MOMENT, SECOND};

const CALM_PACKETS: u8 = 3;
const ONSET_SAMPLES: usize = 64;
const MAX_CELLS: usize = 16;
const FIRST_CELL_WIDTH: i64 = 50 * MILLI;
/// A delay that is high for less than this has no shape to speak of.
const SUSTAINED: i64 = 300 * MILLI;
/// A step is a new route if it lasts the first, and becomes the usual after the second.
const ROUTE_LASTS: i64 = SECOND;
const STEP_SETTLES: i64 = 3 * SECOND;
/// Any other delay becomes the usual after this.
const RAMP_SETTLES: i64 = 30 * SECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// The delay rose or drained bit by bit, or stayed high while packets were dropped.
    Ramp,
    /// It changed at once, and stayed level.
    Step,
    /// Packets were late for a moment.
    Hold,
    /// Silence, and then packets in a crowd, with no numbers or clock to show who held them back.
    Crowd,
    /// Silence, and packets missing.
    Outage,
    /// Silence, and nothing missing or late.
    Stall,
    /// Silence, and no way to tell why.
    Silence,
}

/// Times are in microseconds.
#[derive(Clone, Debug)]
pub(crate) struct Incident {
    pub(crate) during: Range<i64>,
    pub(crate) shape: Shape,
    pub(crate) extra: f64,
    /// Its longest silence beyond the usual gap; 0 if it had none.
    pub(crate) silence: f64,
    /// How many it had.
    pub(crate) silences: u32,
    pub(crate) packets: u64,
    pub(crate) lost: u64,
    /// The runs that they were lost in.
    pub(crate) bursts: u64,
    /// The delay beyond the usual, for equal parts of it.
    pub(crate) profile: Vec<f32>,
    /// The usual delay has moved by this from now on.
    pub(crate) stays_at: Option<f64>,
    /// How far earlier incidents had moved it.
    pub(crate) shift: f64,
    /// The sender went on hearing the other end through the silence.
    pub(crate) is_one_way: bool,
    /// What it sent in it, against the usual.
    pub(crate) load: f32,
}

impl Incident {
    pub(super) fn fall(during: Range<i64>, shape: Shape, by: f64, usual: Usual) -> Self {
        let (shift, profile, stays_at) = (usual.shift, Vec::new(), Some(by));
        Self {
            during,
            shape,
            extra: by,
            silence: 0.0,
            silences: 0,
            packets: 0,
            lost: 0,
            bursts: 0,
            profile,
            stays_at,
            shift,
            is_one_way: false,
            load: 1.0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Cell {
    least: f64,
    mean: Mean,
}

#[derive(Clone, Debug)]
pub(super) struct Episode {
    usual: Usual,
    during: Range<i64>,
    /// The delay beyond the usual just before it.
    before: f64,
    calm: u8,
    packets: u64,
    bytes: usize,
    lost: u64,
    bursts: u64,
    /// The packet after the longest silence, and its delay beyond the usual.
    silence: Option<(Arrival, Option<f64>)>,
    silences: u32,
    /// The packets that came close behind others, and how many of them had news.
    bunched: u64,
    bunched_news: u64,
    /// The time that those made up, and the part of it by packets that came all but together.
    caught_up: f64,
    caught_up_at_once: f64,
    /// When the delay was first and last high, and its highest.
    high: Option<Range<i64>>,
    peak: f64,
    onset: Vec<f64>,
    cell_width: i64,
    /// Each with its index.
    cells: Vec<(i64, Cell)>,
}

impl Episode {
    pub(super) fn new(first: &Arrival, usual: Usual, before: f64) -> Self {
        let start = first.at - first.gap + (usual.spacing as i64).min(first.gap);
        Self {
            usual,
            during: start..first.at,
            before: before.max(0.0),
            calm: 0,
            packets: 0,
            bytes: 0,
            lost: 0,
            bursts: 0,
            silence: None,
            silences: 0,
            bunched: 0,
            bunched_news: 0,
            caught_up: 0.0,
            caught_up_at_once: 0.0,
            high: None,
            peak: 0.0,
            onset: Vec::new(),
            cell_width: FIRST_CELL_WIDTH,
            cells: Vec::new(),
        }
    }

    pub(super) fn is_over_with(
        &mut self,
        arrival: &Arrival,
        excess: Option<f64>,
        is_silence: bool,
    ) -> bool {
        let is_bunched = (arrival.gap as f64) < self.usual.spacing / 2.0;
        let high = excess.filter(|&excess| excess > self.usual.rise() / 2.0);
        // Where packets are timed only now and then, those between say nothing.
        let says_nothing = excess.is_none()
            && self.high.as_ref().is_some_and(|high| arrival.at - high.end < SUSTAINED);
        let is_catching_up =
            excess.is_none() && is_bunched && self.caught_up < self.silence_beyond_usual();
        if !(is_silence || high.is_some() || is_catching_up) {
            self.calm += u8::from(!says_nothing);
            return self.calm == CALM_PACKETS;
        }
        (self.calm, self.during.end) = (0, self.during.end.max(arrival.at));
        self.packets += 1;
        self.bytes += arrival.bytes;
        self.silences = self.silences.saturating_add(is_silence.into());
        self.lost += arrival.missing.unwrap_or(0);
        self.bursts += u64::from(arrival.missing > Some(0));
        if is_silence && self.silence.is_none_or(|(longest, _)| arrival.gap > longest.gap) {
            self.silence = Some((*arrival, excess));
        } else if is_bunched {
            self.bunched += 1;
            self.bunched_news += u64::from(arrival.has_news);
            let gained = self.usual.spacing - arrival.gap as f64;
            self.caught_up += gained;
            // Held packets are let go together. A sender that only speeds up still spaces them.
            if arrival.gap <= ONE_MOMENT.max(self.usual.spacing as i64 / 8) {
                self.caught_up_at_once += gained;
            }
        }
        high.is_some_and(|excess| self.has_settled_with(arrival.at, excess))
    }

    fn has_settled_with(&mut self, at: i64, excess: f64) -> bool {
        let high = self.high.get_or_insert(at..at);
        high.end = high.end.max(at);
        let elapsed = high.end - high.start;
        self.peak = self.peak.max(excess);
        self.onset.extend((self.onset.len() < ONSET_SAMPLES).then_some(excess));
        while elapsed / self.cell_width >= MAX_CELLS as i64 {
            self.cell_width *= 2;
            self.cells.iter_mut().for_each(|(index, _)| *index /= 2);
            self.cells.dedup_by(|(later, from), (earlier, into)| {
                if later == earlier {
                    into.least = into.least.min(from.least);
                    into.mean.join(from.mean);
                }
                later == earlier
            });
        }
        let index = elapsed / self.cell_width;
        let has_settled = self.cells.last().is_none_or(|(last, _)| *last != index) && {
            self.cells.push((index, Cell { least: excess, mean: Mean::default() }));
            self.has_settled()
        };
        let (_, cell) = self.cells.last_mut().expect("one was pushed if there was none");
        cell.least = cell.least.min(excess);
        cell.mean.add(excess);
        has_settled
    }

    fn high_for(&self) -> i64 {
        self.high.as_ref().map_or(0, |high| high.end - high.start)
    }

    fn has_settled(&self) -> bool {
        self.high_for() >= RAMP_SETTLES
            || self.high_for() >= STEP_SETTLES && self.shape() == Shape::Step
    }

    fn silence_beyond_usual(&self) -> f64 {
        self.silence.map_or(0.0, |(arrival, _)| arrival.gap as f64 - self.usual.spacing)
    }

    /// Whether the delay got to `top` in two jumps at most: one for each direction of a leg.
    fn rose_at_once(&self, top: f64) -> bool {
        // The least of a few in a row, since jitter only ever adds.
        let few = ((150.0 * MILLI as f64 / self.usual.spacing) as usize)
            .clamp(2, self.onset.len().max(2));
        let (mut level, mut jumps) = (self.before, [0.0_f64; 2]);
        for window in self.onset.windows(few) {
            let next = window.iter().fold(top, |least, &excess| least.min(excess)).max(level);
            jumps = [jumps[0].max(next - level), jumps[1].max(jumps[0].min(next - level))];
            level = next;
        }
        jumps[0] >= 0.4 * top && jumps[0] + jumps[1] >= 0.8 * top
    }

    /// A queue can fill at once, but a full one drops packets all along.
    fn overflows(&self) -> bool {
        let by_chance = self.usual.lossy * self.packets as f64;
        self.bursts as f64 > (2.0 * by_chance + 5.0).max(0.1 * self.packets as f64)
    }

    fn shape(&self) -> Shape {
        if self.high_for() >= SUSTAINED && self.cells.len() >= 4 {
            let least = |index: usize| self.cells[index].1.least;
            // The last cell may have only the packets that came all together at its end.
            let top = (0..self.cells.len() - 1).map(least).fold(0.0, f64::max);
            let drains =
                least(self.cells.len() * 2 / 3).max(least(self.cells.len() / 2)) < 0.6 * top;
            return match self.rose_at_once(top) && !drains && !self.overflows() {
                // One hold on top of another looks like that too.
                false if self.high_for() < ROUTE_LASTS && self.silence.is_some() => Shape::Hold,
                false => Shape::Ramp,
                true if self.high_for() >= ROUTE_LASTS / 2
                    && self.during.end - self.during.start >= ROUTE_LASTS * 9 / 10 =>
                {
                    Shape::Step
                }
                true => Shape::Hold,
            };
        }
        let Some((arrival, excess)) = self.silence else { return Shape::Hold };
        let half = self.silence_beyond_usual() / 2.0;
        let is_crowd = excess.is_none() && self.caught_up_at_once >= half;
        match arrival.missing {
            Some(missing) if missing as f64 * self.usual.spacing >= half => Shape::Outage,
            // Held packets would come in a crowd. Waking, a sender may answer what is long past.
            Some(0) if self.packets <= 2 && half > 5.0 * self.usual.spacing => Shape::Stall,
            _ if excess.map_or(self.peak, |it| 2.0 * it) >= half => Shape::Hold,
            Some(_) if is_crowd => Shape::Hold,
            None if is_crowd => Shape::Crowd,
            Some(_) => Shape::Stall,
            None => Shape::Silence,
        }
    }

    pub(super) fn incident(&self) -> Incident {
        let (shape, silence) = (self.shape(), self.silence_beyond_usual());
        let means = self.cells.iter().filter_map(|(_, cell)| cell.mean.get());
        let level = Mean::of(means.clone().skip(self.cells.len() / 2)).unwrap_or(0.0);
        let is_one_way = self.silence.is_some_and(|(arrival, excess)| match shape {
            Shape::Outage => {
                arrival.is_timed && excess.is_some_and(|excess| excess < self.usual.rise())
            }
            _ => self.bunched_news as f64 >= (0.7 * self.usual.news * self.bunched as f64).max(2.0),
        });
        let usual_bytes = self.usual.bytes * (self.during.end - self.during.start).max(1) as f64
            / self.usual.spacing.max(1.0);
        let sent_bytes =
            self.bytes as f64 * (self.packets + self.lost) as f64 / self.packets as f64;
        Incident {
            during: self.during.clone(),
            shape,
            extra: match shape {
                Shape::Step => crate::stats::median(means.clone()).unwrap_or(level),
                Shape::Ramp => self.peak,
                Shape::Hold => self.peak.max(silence),
                _ => silence,
            },
            silence,
            silences: self.silences,
            packets: self.packets,
            lost: self.lost,
            bursts: self.bursts,
            profile: means.filter(|_| shape == Shape::Ramp).map(|mean| mean as f32).collect(),
            stays_at: (self.calm == 0 && self.has_settled()).then_some(level),
            shift: self.usual.shift,
            is_one_way,
            load: (sent_bytes / usual_bytes) as f32,
        }
    }
}

//! Figures over time. When there are too many bins, they become twice as wide.

use super::{MILLI, Mean, millis, rounded, seconds};

const FIRST_WIDTH: i64 = 250 * MILLI;

/// One stretch of a time series. Stretches with no packet are left out.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Point {
    /// When it begins, from the start of the capture.
    pub at_s: f64,
    /// How long it is.
    pub duration_s: f64,
    /// The datagrams in it.
    pub packets: u64,
    /// Their rate, IP and UDP headers included.
    pub kbit_per_second: f64,
    /// The packets that went missing in it, less those that turned up late.
    pub lost: u64,
    /// The mean round trip.
    pub rtt_ms: Option<f64>,
    /// The longest.
    pub max_rtt_ms: Option<f64>,
    /// The mean of the RFC 3550 jitter.
    pub jitter_ms: Option<f64>,
    /// The longest time between two packets of a stream that ended in it.
    pub longest_gap_ms: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bin {
    pub(crate) packets: u64,
    pub(crate) bytes: u64,
    pub(crate) lost: i64,
    pub(crate) rtt: Mean,
    pub(crate) max_rtt: i64,
    pub(crate) jitter: Mean,
    pub(crate) longest_gap: i64,
}

impl Bin {
    #[inline]
    pub(crate) fn join(&mut self, other: &Self) {
        self.packets += other.packets;
        self.bytes += other.bytes;
        self.lost = self.lost.saturating_add(other.lost);
        self.rtt.join(other.rtt);
        self.jitter.join(other.jitter);
        self.max_rtt = self.max_rtt.max(other.max_rtt);
        self.longest_gap = self.longest_gap.max(other.longest_gap);
    }

    /// Both times are in microseconds.
    pub(crate) fn point(&self, at: i64, duration: i64) -> Point {
        Point {
            at_s: seconds(at),
            duration_s: seconds(duration),
            packets: self.packets,
            kbit_per_second: rounded(self.bytes as f64 * 8e3 / duration.max(1) as f64, 3),
            lost: self.lost.max(0) as u64,
            rtt_ms: self.rtt.get().map(millis),
            max_rtt_ms: self.rtt.get().map(|_| millis(self.max_rtt as f64)),
            jitter_ms: self.jitter.get().map(millis),
            longest_gap_ms: millis(self.longest_gap as f64),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Series {
    most_bins: usize,
    width: i64,
    /// Each with its start, in order.
    bins: Vec<(i64, Bin)>,
    /// The index of the one that was last added to.
    latest: usize,
}

impl Series {
    pub(crate) fn new(most_bins: usize) -> Self {
        Self { most_bins, width: FIRST_WIDTH, bins: Vec::new(), latest: 0 }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, at: i64, bin: &Bin) {
        match self.bins.get_mut(self.latest) {
            Some((start, latest)) if (*start..*start + self.width).contains(&at) => {
                latest.join(bin)
            }
            _ => self.add_elsewhere(at, bin),
        }
    }

    #[inline(never)]
    fn add_elsewhere(&mut self, at: i64, bin: &Bin) {
        let start = at - at.rem_euclid(self.width);
        // Unless there are stretches with no packet, its place follows from its time.
        let guess =
            self.bins.first().map_or(0, |(first, _)| ((start - first) / self.width) as usize);
        self.latest = match self.bins.get(guess) {
            Some((other, _)) if *other == start => guess,
            _ => self.bins.partition_point(|(other, _)| *other < start),
        };
        match self.bins.get_mut(self.latest) {
            Some((other, found)) if *other == start => found.join(bin),
            _ => self.bins.insert(self.latest, (start, *bin)),
        }
        while self.bins.len() > self.most_bins {
            self.width *= 2;
            self.bins.iter_mut().for_each(|(start, _)| *start -= start.rem_euclid(self.width));
            self.bins.dedup_by(|later, earlier| {
                let is_shared = later.0 == earlier.0;
                if is_shared {
                    earlier.1.join(&later.1);
                }
                is_shared
            });
        }
    }

    pub(crate) fn join(&mut self, other: &Self) {
        let (bins, width) = (std::mem::take(&mut self.bins), self.width.max(other.width));
        self.width = width;
        bins.iter().chain(&other.bins).for_each(|(start, bin)| self.add(*start, bin));
    }

    pub(crate) fn points(&self) -> Vec<Point> {
        self.bins.iter().map(|(start, bin)| bin.point(*start, self.width)).collect()
    }
}

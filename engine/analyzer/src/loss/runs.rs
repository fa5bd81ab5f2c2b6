//! The lengths and places of runs of lost packets, and the pattern that they make.

use super::{Loss, LossPattern};
use crate::stats::{Beat, Chain, longest_chain, rounded, share};

const PLACED: usize = 128;
const LEAST_FOR_A_PATTERN: u64 = 8;
const COPIES_SHOWN: u64 = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Runs {
    pub(crate) count: u64,
    pub(crate) lost: u64,
    longest: u64,
    /// How many there were of each length from 1 on.
    pub(crate) by_length: Vec<u64>,
    /// Where each of the first few began, and its length.
    pub(crate) first: Vec<(i64, u64)>,
}

impl Runs {
    /// Runs up to this long are counted by their length.
    pub(crate) const COUNTED: usize = 64;

    pub(crate) fn add(&mut self, start: i64, length: u64) {
        self.count += 1;
        self.lost += length;
        self.longest = self.longest.max(length);
        if let Some(index) = Some(length as usize - 1).filter(|&index| index < Self::COUNTED) {
            self.by_length.resize(self.by_length.len().max(index + 1), 0);
            self.by_length[index] += 1;
        }
        if self.first.len() < PLACED {
            self.first.push((start, length));
        }
    }

    /// Takes out `count` runs that lost so many between them, as far as there are such.
    pub(crate) fn remove(&mut self, count: u64, lost: u64) {
        // Nearly all of an outage is one run, whatever else was lost around it.
        let longest = lost.saturating_sub(count) as usize;
        for (index, removed) in [(longest, count.min(1)), (0, count.saturating_sub(1))] {
            self.by_length
                .get_mut(index)
                .into_iter()
                .for_each(|runs| *runs = runs.saturating_sub(removed));
        }
        self.lost = self.lost.saturating_sub(lost);
        self.count = self.count.saturating_sub(count).min(self.lost);
    }

    pub(crate) fn join(&mut self, other: &Self) {
        self.count += other.count;
        self.lost += other.lost;
        self.by_length.resize(self.by_length.len().max(other.by_length.len()), 0);
        self.by_length.iter_mut().zip(&other.by_length).for_each(|(ours, theirs)| *ours += theirs);
    }

    /// The updates that would be lost if each went in so many packets in a row; at most 64.
    fn left_by(&self, copies: u64) -> u64 {
        let counted = (1..)
            .zip(&self.by_length)
            .map(|(length, &count): (u64, _)| count * length.min(copies - 1));
        let longer = self.count - self.by_length.iter().sum::<u64>();
        self.lost - counted.sum::<u64>() - longer * (copies - 1)
    }

    /// The period of runs, if those in its phases lose at least half of what the first runs do.
    pub(crate) fn period(&self) -> Option<f64> {
        let beats: Vec<Beat> = self
            .first
            .iter()
            .map(|&(start, length)| Beat { at: start as f64, size: length as f64 })
            .collect();
        // A period in time is not quite one in packets.
        let Chain { period, members } =
            longest_chain(&beats, |period| Some((period / 60.0).max(0.25)))?;
        let on_beat: f64 = members.iter().map(|&index| beats[index].size).sum();
        let repeats = |beat: &&Beat| {
            beats.iter().any(|other| ((other.at - beat.at).abs() - period).abs() < 0.25)
        };
        let repeated: f64 = beats.iter().filter(repeats).map(|beat| beat.size).sum();
        (2.0 * on_beat.max(repeated) >= beats.iter().map(|beat| beat.size).sum()).then_some(period)
    }

    /// Whether a loss follows a loss more often than chance would have it, by 3 standard deviations.
    pub(crate) fn is_bursty(&self, sent: u64) -> bool {
        let (lost, rate) = (self.lost as f64, self.lost as f64 / sent as f64);
        let (followed, by_chance) = ((self.lost - self.count) as f64, lost * rate);
        followed > by_chance + 3.0 * (by_chance * (1.0 - rate)).sqrt() + 2.0
            && followed > by_chance + 0.1 * lost
    }

    pub(crate) fn report(&self, sent: u64, lost_in_spikes: u64) -> Loss {
        let period = self.period();
        let pattern = match period {
            Some(_) => LossPattern::Periodic,
            None if self.lost < LEAST_FOR_A_PATTERN => LossPattern::Rare,
            None if self.is_bursty(sent) || 2 * self.longest.max(lost_in_spikes) > self.lost => {
                LossPattern::Bursty
            }
            None => LossPattern::Random,
        };
        Loss {
            rate: share(self.lost, sent),
            bursts: self.count,
            mean_burst: rounded(share(self.lost, self.count), 2),
            longest_burst: self.longest,
            pattern,
            period: period.map(|period| rounded(period, 1)),
            left_by_copies: (1..=COPIES_SHOWN)
                .map(|copies| share(self.left_by(copies), sent))
                .collect(),
            copies_needed: (1..=Self::COUNTED as u32)
                .find(|&copies| self.left_by(copies.into()) <= sent / 1000),
        }
    }
}

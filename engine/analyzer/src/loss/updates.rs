//! Follows the numbered inputs or reliable messages that packets carry, to see what was made good.

use super::holes::{Hole, Holes};
use super::{Recovery, Runs};
use crate::Counter;
use crate::stats::{Mean, millis, rounded, share};

/// A number that is further than this from the newest is damaged, or another session's.
const MAX_JUMP: i64 = 256;
const STRAYS_OF_A_RESTART: u8 = 3;

#[derive(Clone, Debug, Default)]
pub(crate) struct Updates {
    newest: Option<i64>,
    newest_at: i64,
    strays: u8,
    holes: Holes,
    /// Of those that were missing when a later one came.
    pub(crate) gaps: Runs,
    pub(crate) count: u64,
    seen: u64,
    distinct: u64,
    by_redundancy: u64,
    pub(crate) by_resending: u64,
    resend_micros: Mean,
    never_came: u64,
}

impl Updates {
    /// Takes `count` up to `newest`, which came after `lost` packets. Gives how many are the newest yet.
    #[inline]
    pub(crate) fn take(&mut self, (newest, count): (Counter, u32), lost: u64, at: i64) -> u64 {
        let count = i64::from(count);
        let before = self.newest.unwrap_or(newest.value() - count);
        let last = newest.near(before);
        if (last - before).unsigned_abs() > (MAX_JUMP + count) as u64 + lost {
            self.strays += 1;
            if self.strays == STRAYS_OF_A_RESTART {
                self.end_session();
            }
            return 0;
        }
        let numbers = last + 1 - count..last + 1;
        while let Some(hole) = self.holes.fill(&numbers) {
            self.by_resending += hole.len();
            self.distinct += hole.len();
            self.resend_micros.add((at - hole.during.end) as f64);
        }
        (self.seen, self.strays) = (self.seen + count as u64, 0);
        if last <= before {
            return 0;
        } else if numbers.start > before + 1 {
            let hole = Hole { numbers: before + 1..numbers.start, during: self.newest_at..at };
            self.gaps.add(self.count as i64, hole.len());
            self.never_came += self.holes.open(hole).map(|hole| hole.len()).sum::<u64>();
        }
        let new = (last - before).min(count) as u64;
        // Without a lost packet, several new ones only mean that the sender had several.
        self.by_redundancy += new.saturating_sub(1).min(lost);
        self.distinct += new;
        self.count += (last - before) as u64;
        (self.newest, self.newest_at) = (Some(last), at);
        new
    }

    /// Takes those of a packet that was overtaken. What it brings was never lost.
    pub(crate) fn take_late(&mut self, (newest, count): (Counter, u32)) {
        let last = newest.near(self.newest.unwrap_or(0));
        while let Some(hole) = self.holes.fill(&(last + 1 - i64::from(count)..last + 1)) {
            self.distinct += hole.len();
        }
        self.seen += u64::from(count);
    }

    pub(crate) fn newest(&self) -> Option<i64> {
        self.newest
    }

    /// Those that were seen more than once.
    pub(crate) fn repeats(&self) -> u64 {
        self.seen - self.distinct
    }

    /// What went missing during this time was missed by the capture alone.
    pub(crate) fn excuse(&mut self, during: &std::ops::Range<i64>) {
        self.holes.take(|hole| hole.during.start < during.end && during.start < hole.during.end);
    }

    pub(crate) fn end_session(&mut self) {
        self.never_came += self.holes.drain().map(|hole| hole.len()).sum::<u64>();
        (self.newest, self.strays) = (None, 0);
    }

    pub(crate) fn report(&self) -> Option<Recovery> {
        (self.count > 0).then(|| Recovery {
            updates: self.count,
            copies: rounded(share(self.seen, self.count), 2),
            by_redundancy: self.by_redundancy,
            by_resending: self.by_resending,
            mean_resend_ms: self.resend_micros.get().map(millis),
            never_came: self.never_came + self.holes.iter().map(Hole::len).sum::<u64>(),
        })
    }
}

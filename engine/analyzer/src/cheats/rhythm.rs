//! Finds input that repeats itself to the tick.

use super::{Cheat, Suspicion};
use crate::stats::MILLI;

/// Changes of input are judged this many at a time.
const BLOCK: u32 = 40;
/// The most changes in a loop that is found.
const LONGEST_LOOP: usize = 16;
/// A person who tries to keep time hits the same tick about half as often.
const LEAST_EXACT: u32 = BLOCK * 9 / 10;
/// With longer ticks than this, a person could hit them.
const LONGEST_TICK: i64 = 35 * MILLI;
/// Input that is seldom held for this many ticks may be a stick that is read at a fixed rate.
const HELD_TICKS: i64 = 4;

#[derive(Clone, Debug, Default)]
pub(crate) struct Rhythm {
    /// The tick of the last change, and what to.
    last: Option<(i64, u64)>,
    /// For the newest changes first: a hash of the time since the one before, and of the input.
    recent: [u16; LONGEST_LOOP],
    /// Where and when the block began.
    start: (i64, i64),
    changes: u32,
    held: u32,
    /// How many of them were as the one so many changes before.
    repeats: [u8; LONGEST_LOOP],
    /// All changes, and those on the tick after another.
    pub(crate) counts: [u64; 2],
    exact_blocks: u32,
    /// When the first of those began, and its loop's changes and ticks.
    first: Option<(i64, usize, f64)>,
}

impl Rhythm {
    /// For a protocol that gives each packet's input.
    #[inline]
    pub(crate) fn note_input(&mut self, tick: i64, input: u64, at: i64) {
        if self.last.is_none_or(|(_, last)| last != input) {
            self.note_change(tick, input, at);
        }
    }

    /// Bit `n` of `changes` is for the tick `n` before `newest`.
    #[inline]
    pub(crate) fn note_changes(&mut self, newest: i64, mut changes: u64, at: i64) {
        while let Some(bit) = changes.checked_ilog2() {
            self.note_change(newest - i64::from(bit), 0, at);
            changes ^= 1 << bit;
        }
    }

    fn note_change(&mut self, tick: i64, input: u64, at: i64) {
        self.counts[0] += 1;
        self.counts[1] += u64::from(self.last.is_some_and(|(last, _)| last + 1 == tick));
        let Some((last, _)) = self.last.replace((tick, input)).filter(|(last, _)| *last < tick)
        else {
            self.begin_block(tick, at);
            return;
        };
        let mark = ((tick - last) as u16)
            .wrapping_add((input ^ input >> 16 ^ input >> 32) as u16 & 0xff80);
        self.repeats
            .iter_mut()
            .zip(self.recent)
            .for_each(|(count, earlier)| *count += u8::from(earlier == mark));
        self.recent.rotate_right(1);
        self.recent[0] = mark;
        self.changes += 1;
        self.held += u32::from(tick - last >= HELD_TICKS);
        if self.changes == BLOCK {
            let (ticks, time) = (tick - self.start.0, at - self.start.1);
            let each = ticks as f64 / f64::from(BLOCK);
            let exact = self.repeats.iter().position(|&count| u32::from(count) >= LEAST_EXACT);
            if let Some(index) =
                exact.filter(|_| 4 * self.held >= BLOCK && time / ticks <= LONGEST_TICK)
            {
                self.exact_blocks += 1;
                self.first.get_or_insert((self.start.1, index + 1, each * (index + 1) as f64));
            }
            self.begin_block(tick, at);
        }
    }

    fn begin_block(&mut self, tick: i64, at: i64) {
        (self.start, self.changes, self.held, self.repeats) =
            ((tick, at), 0, 0, Default::default());
    }

    pub(crate) fn suspicion(&self) -> Option<Suspicion> {
        let (at, changes, ticks) = self.first?;
        let evidence = format!(
            "for {} changes of input, nine in ten or more kept to the tick a loop of {changes} in about {ticks:.0} ticks",
            self.exact_blocks * BLOCK
        );
        Some(Suspicion {
            cheat: Cheat::RegularInput,
            strength: f64::from(self.exact_blocks + 1) / 2.0,
            at,
            evidence,
        })
    }
}

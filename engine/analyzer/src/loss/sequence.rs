//! Follows a stream's sequence numbers through wrap, loss, copies, damage and restarts.

use std::collections::VecDeque;
use std::ops::Range;

use super::Runs;
use super::holes::{Hole, Holes};
use super::strays::Strays;
use crate::Counter;
use crate::stats::{MILLI, SECOND};

/// The arrivals of this many of the newest numbers are kept, for their acks.
const TIMED: usize = 256;
/// A jump of this many is believed at once, however little time has passed.
const SMALL_JUMP: i64 = 8;
/// As in RFC 3550: a longer jump that the time does not explain is a restart.
const MAX_DROPOUT: i64 = 3000;
/// The network's own copies come sooner than this after the first.
const REPLAY_AGE: i64 = 2 * SECOND;
/// Older numbers are a new session's once the old one has been silent this long.
const RESTART_SILENCE: i64 = 500 * MILLI;
/// After a longer silence, what went missing is believed only if that took about as long.
const LONG_SILENCE: i64 = 10 * SECOND;

/// Where a packet falls in its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// It begins a session.
    First,
    /// It is the newest, after this many that have not come.
    Newest(u64),
    /// This many later ones were sent before it came.
    Late(u64),
    Copy,
    /// It fits nowhere, for now.
    Stray,
}

/// What is known of a number that the other end acknowledges.
pub(crate) enum Sighting {
    Ago(i64),
    Missing,
    /// It is this far past the newest.
    Ahead(i64),
    Forgotten,
}

/// Packets that follow each other, but not the stream.
#[derive(Clone, Debug)]
struct Rival {
    first: i64,
    newest: i64,
    count: u64,
    since: i64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sequence {
    first: i64,
    newest: i64,
    began_at: i64,
    newest_at: i64,
    /// The low bits of each arrival's time, up to the newest.
    arrivals: VecDeque<u32>,
    holes: Holes,
    rival: Option<Rival>,
    misfits: Strays,
    /// What earlier sessions sent.
    earlier: u64,
    runs: Runs,
    pub(crate) late: u64,
    pub(crate) copies: u64,
    pub(crate) replayed: u64,
    pub(crate) strays: u64,
    /// Those that the capture missed, though they arrived.
    pub(crate) unseen: u64,
}

/// In place of the time of one that has not come.
const MISSING: u32 = 0x8000_0001;

fn stamp(at: i64) -> u32 {
    at as u32 + u32::from(at as u32 == MISSING)
}

impl Sequence {
    pub(crate) fn has_begun(&self) -> bool {
        !self.arrivals.is_empty()
    }

    pub(crate) fn newest(&self) -> i64 {
        self.newest
    }

    pub(crate) fn newest_at(&self) -> i64 {
        self.newest_at
    }

    /// In this session.
    fn span(&self) -> u64 {
        if self.has_begun() { (self.newest - self.first + 1) as u64 } else { 0 }
    }

    pub(crate) fn sent(&self) -> u64 {
        self.earlier + self.span()
    }

    #[inline]
    pub(crate) fn place(&mut self, counter: Counter, at: i64) -> Place {
        let number = counter.near(self.newest);
        match number - self.newest {
            _ if !self.has_begun() => self.begin(counter.value(), at),
            1 if self.rival.is_none() => self.advance(number, at),
            _ => self.place_odd(self.after_wraps(counter, at).unwrap_or(number), at),
        }
    }

    fn place_odd(&mut self, number: i64, at: i64) -> Place {
        let (jump, silence) = (number - self.newest, at - self.newest_at);
        let follows_rival = self
            .rival
            .as_ref()
            .is_some_and(|rival| (1..=SMALL_JUMP).contains(&(number - rival.newest)));
        if jump > 0 && !(follows_rival && jump > SMALL_JUMP) && self.is_explained(jump, silence) {
            self.dismiss_rival();
            return self.advance(number, at);
        } else if jump > 0 || follows_rival && silence >= RESTART_SILENCE {
            return self.place_stray(number, at);
        }
        let is_early = self.first - number > 0
            && self.first - number <= 8 * SMALL_JUMP
            && at - self.began_at < REPLAY_AGE;
        if self.holes.fill(&(number..number + 1)).is_some() || is_early {
            let index = self.arrivals.len().checked_sub(1 + -jump as usize);
            index.into_iter().for_each(|index| self.arrivals[index] = stamp(at));
            self.earlier += u64::from(is_early);
            self.late += 1;
            return Place::Late(-jump as u64);
        }
        if matches!(self.sighting(number, at), Sighting::Ago(age) if age < REPLAY_AGE) {
            self.copies += 1;
            return Place::Copy;
        }
        self.place_stray(number, at)
    }

    /// How many it would have sent in so long, at its pace so far.
    fn due(&self, silence: i64) -> f64 {
        let spacing = (self.newest_at - self.began_at).max(1) as f64 / self.span() as f64;
        silence as f64 / spacing.max(100.0)
    }

    /// A short counter can go round in an outage, and then only the time tells how often.
    fn after_wraps(&self, counter: Counter, at: i64) -> Option<i64> {
        let silence = Some(at - self.newest_at).filter(|it| (0..=LONG_SILENCE).contains(it))?;
        let due = self.due(silence) as i64;
        let number = counter.near(self.newest + due);
        let has_pace = self.span() > 4 * SMALL_JUMP as u64 && due > 4 * SMALL_JUMP;
        (has_pace && (number - self.newest - due).abs() <= due / 10).then_some(number)
    }

    fn is_explained(&self, jump: i64, silence: i64) -> bool {
        let (due, is_long) = (self.due(silence), silence > LONG_SILENCE);
        jump <= SMALL_JUMP
            || (jump - SMALL_JUMP) as f64 <= 2.0 * due && (!is_long || jump as f64 >= due / 2.0)
    }

    #[inline]
    fn advance(&mut self, number: i64, at: i64) -> Place {
        let missing = if number > self.newest + 1 { self.skip_to(number, at) } else { 0 };
        self.note_arrival(stamp(at));
        (self.newest, self.newest_at) = (number, at);
        Place::Newest(missing)
    }

    /// Gives how many of those before it are missing. Some came early if the path became quicker.
    fn skip_to(&mut self, number: i64, at: i64) -> u64 {
        let (offset, mut missing) = (self.earlier as i64 - self.first, 0);
        let (early, overtaken_at) = (self.misfits.take(&(self.newest + 1..number)), self.newest_at);
        for (next, came_at) in early.into_iter().chain([(number, at)]) {
            let during = self.newest_at..came_at.max(self.newest_at);
            let hole = Hole { numbers: self.newest + 1..next, during };
            missing += hole.len();
            (0..hole.len().min(TIMED as u64)).for_each(|_| self.note_arrival(MISSING));
            if hole.len() > 0 {
                let given_up = self.holes.open(hole);
                given_up.for_each(|hole| self.runs.add(hole.numbers.start + offset, hole.len()));
            }
            if next < number {
                self.late += u64::from(came_at < overtaken_at);
                self.note_arrival(stamp(came_at));
                (self.newest, self.newest_at) = (next, came_at.max(self.newest_at));
            }
        }
        missing
    }

    #[inline]
    fn note_arrival(&mut self, stamp: u32) {
        if self.arrivals.len() == TIMED {
            self.arrivals.pop_front();
        }
        self.arrivals.push_back(stamp);
    }

    fn place_stray(&mut self, number: i64, at: i64) -> Place {
        if number > self.newest && self.rival.is_some() && self.misfits.has(number) {
            self.copies += 1;
            return Place::Copy;
        }
        self.misfits.add(number, at);
        let rival = match self.rival.take() {
            Some(rival) if (-SMALL_JUMP..=SMALL_JUMP).contains(&(number - rival.newest)) => {
                let (first, newest) = (rival.first.min(number), rival.newest.max(number));
                Rival { first, newest, count: rival.count + 1, ..rival }
            }
            other => {
                self.rival = other;
                self.dismiss_rival();
                Rival { first: number, newest: number, count: 1, since: at }
            }
        };
        let is_ahead = rival.first > self.newest;
        let is_sure = match is_ahead {
            true => rival.newest > rival.first,
            false => {
                rival.count >= 3
                    && rival.newest > rival.first
                    && at - self.newest_at >= RESTART_SILENCE
            }
        };
        if is_sure {
            return self.adopt(&rival, at);
        }
        self.rival = Some(rival);
        Place::Stray
    }

    fn adopt(&mut self, rival: &Rival, at: i64) -> Place {
        let is_dropout = (1..MAX_DROPOUT).contains(&(rival.first - self.newest))
            && rival.since - self.newest_at <= LONG_SILENCE;
        if is_dropout {
            return self.advance(rival.newest, at);
        }
        let mut misfits = std::mem::take(&mut self.misfits);
        let forgotten = rival.count as usize - misfits.keep_newest(rival.count as usize);
        self.begin(rival.first, rival.since);
        self.misfits = misfits;
        for number in (rival.first + 1..rival.newest).take(forgotten.saturating_sub(1)) {
            self.advance(number, rival.since);
        }
        self.advance(rival.newest, at);
        let missing: u64 = self.holes.iter().map(Hole::len).sum();
        self.copies += (rival.count + missing).saturating_sub(self.span());
        Place::First
    }

    /// The stream has gone on without them.
    fn dismiss_rival(&mut self) {
        let Some(Rival { first, count, .. }) = self.rival.take() else { return };
        let is_flipped = |next: i64| ((self.newest + next) ^ first).count_ones() == 1;
        if (self.first..=self.newest).contains(&first) && (count > 1 || !(1..=3).any(is_flipped)) {
            self.copies += count;
            self.replayed += count;
        } else {
            self.strays += count;
        }
    }

    /// The next packet begins a session.
    pub(crate) fn end_session(&mut self) {
        self.dismiss_rival();
        let offset = self.earlier as i64 - self.first;
        self.holes.drain().for_each(|hole| self.runs.add(hole.numbers.start + offset, hole.len()));
        self.earlier += self.span();
        self.arrivals.clear();
        self.misfits = Strays::default();
    }

    fn begin(&mut self, number: i64, at: i64) -> Place {
        self.end_session();
        (self.first, self.newest, self.began_at, self.newest_at) = (number, number, at, at);
        self.note_arrival(stamp(at));
        Place::First
    }

    #[inline]
    pub(crate) fn sighting(&self, number: i64, now: i64) -> Sighting {
        let Ok(behind) = usize::try_from(self.newest - number) else {
            // It may be the stream that is wrong, as when it began with replayed packets.
            let is_stray =
                self.misfits.latest().is_some_and(|stray| (stray - number).abs() < 8 * SMALL_JUMP);
            return if is_stray {
                Sighting::Forgotten
            } else {
                Sighting::Ahead(number - self.newest)
            };
        };
        match self.arrivals.len().checked_sub(behind + 1).map(|index| self.arrivals[index]) {
            None => Sighting::Forgotten,
            Some(MISSING) => Sighting::Missing,
            Some(then) => Sighting::Ago(((now as u32).wrapping_sub(then) as i32).into()),
        }
    }

    /// Takes the newest hole for the capture's own if it is wanted, and gives when it was.
    pub(crate) fn excuse_newest(
        &mut self,
        is_wanted: impl Fn(&Hole) -> bool,
    ) -> Option<Range<i64>> {
        self.holes.iter().next_back().filter(|hole| is_wanted(hole))?;
        self.excuse(|_| true)
    }

    /// Takes the newest such hole for the capture's own, and gives when it was.
    pub(crate) fn excuse(&mut self, is_wanted: impl Fn(&Hole) -> bool) -> Option<Range<i64>> {
        let hole = self.holes.take(is_wanted)?;
        self.unseen += hole.len();
        Some(hole.during)
    }

    /// As it would be if the stream ended now.
    pub(crate) fn ended(&self) -> (Self, Runs) {
        let mut ended = self.clone();
        let is_likely = |rival: &mut Rival| {
            rival.first > self.newest && rival.first - self.newest < 4 * SMALL_JUMP
        };
        if let Some(rival) = ended.rival.take_if(is_likely) {
            ended.adopt(&rival, rival.since);
        }
        ended.end_session();
        let runs = std::mem::take(&mut ended.runs);
        (ended, runs)
    }
}

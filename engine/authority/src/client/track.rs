//! One entity's last updates: the baselines that the server may use, and what is drawn from.

use std::collections::VecDeque;
use std::ops::Range;

use crate::fields::Layout;
use crate::scene::{PARTS, View};
use crate::wire::snapshot::MAX_BASELINE_AGE;

/// More than the longest interpolation delay holds, at the highest snapshot rate.
const MAX_SAMPLES: usize = 2048;

/// In parts of a tick for each tick: how fast a track falls further behind, and catches up.
const LAG_GROWTH: u64 = PARTS / 2;
const LAG_DECAY: u64 = PARTS / 16;

struct Sample {
    tick: u64,
    /// It was where the sample before has it until this tick.
    moves_from: u64,
    is_resting: bool,
    /// Its place in the track's `rows`; `None` once it is despawned.
    row: Option<Range<u32>>,
}

#[derive(Default)]
pub(super) struct Track {
    samples: VecDeque<Sample>,
    /// The samples' rows, in order, after some that have been forgotten. An update thus allocates nothing.
    rows: Vec<u32>,
    /// The tick of its newest sample, if that is at rest.
    rests_from: Option<u64>,
    /// The server never goes back to an older one.
    baseline: u64,
    /// In parts of a tick. An entity that snapshots pass over is drawn this much further back, so
    /// that it too has an update to glide towards.
    lag: u64,
    wanted_lag: u64,
    /// The tick of its first sample.
    spawned_at: Option<u64>,
    /// It is the avatar, or was until it went.
    pub(super) is_own: bool,
    /// The tick of its newest sample, if that is a despawn.
    pub(super) gone_at: Option<u64>,
}

impl Track {
    fn row(&self, sample: &Sample) -> Option<&[u32]> {
        sample.row.as_ref().map(|row| &self.rows[row.start as usize..row.end as usize])
    }

    pub(super) fn row_at(&self, tick: u64) -> Option<&[u32]> {
        let index = self.samples.binary_search_by_key(&tick, |sample| sample.tick).ok()?;
        self.row(&self.samples[index])
    }

    pub(super) fn newest(&self) -> Option<&[u32]> {
        self.row(self.samples.back()?)
    }

    /// Takes an update of `tick`. `before` is the tick of the snapshot that came before.
    pub(super) fn push(&mut self, [before, tick]: [u64; 2], row: Option<&[u32]>, is_resting: bool) {
        let mut moves_from = tick;
        if let Some(last) = self.samples.back() {
            if last.tick >= tick {
                return;
            }
            moves_from = if last.is_resting { before.max(last.tick) } else { last.tick };
            self.wanted_lag = before.saturating_sub(moves_from) * PARTS;
        }
        self.spawned_at.get_or_insert(tick);
        self.gone_at = row.is_none().then_some(tick);
        self.rests_from = is_resting.then_some(tick);
        let row = row.map(|row| self.add_row(row));
        self.samples.push_back(Sample { tick, moves_from, is_resting, row });
    }

    fn add_row(&mut self, row: &[u32]) -> Range<u32> {
        if self.rows.len() + row.len() > self.rows.capacity() {
            let mut kept = self.samples.iter_mut().filter_map(|it| it.row.as_mut()).peekable();
            let forgotten = kept.peek().map_or(self.rows.len() as u32, |first| first.start);
            kept.for_each(|row| *row = row.start - forgotten..row.end - forgotten);
            self.rows.drain(..forgotten as usize);
            // With this much to spare, rows are seldom moved.
            self.rows.reserve_exact(self.rows.len() / 2 + row.len());
        }
        self.rows.extend_from_slice(row);
        (self.rows.len() - row.len()) as u32..self.rows.len() as u32
    }

    fn has_passed(&self, tick: u64, moment: u64) -> bool {
        tick * PARTS + self.lag <= moment
    }

    /// Forgets what neither a delta nor drawing at `moment` can need. Two samples that have been
    /// passed are kept, to extrapolate from.
    pub(super) fn trim(&mut self, baseline: Option<u64>, moment: u64) {
        self.baseline = self.baseline.max(baseline.unwrap_or(0));
        while self.samples.len() >= MAX_SAMPLES
            || self.samples.get(2).is_some_and(|third| self.has_passed(third.tick, moment))
                && (self.samples[0].tick < self.baseline || self.samples.len() > MAX_BASELINE_AGE)
        {
            self.samples.pop_front();
        }
    }

    /// Call it once for each tick. Gives whether there is still anything to draw.
    pub(super) fn age(&mut self, moment: u64, max_lag: u64) -> bool {
        // An entity at rest can make up its lag unseen. The server takes it to have done so, and
        // would otherwise judge shots at its next move against another place than was drawn.
        if self.rests_from.is_some_and(|tick| self.has_passed(tick, moment)) {
            (self.lag, self.wanted_lag) = (0, 0);
        }
        let wanted = self.wanted_lag.min(max_lag);
        self.lag = wanted.clamp(self.lag.saturating_sub(LAG_DECAY), self.lag + LAG_GROWTH);
        self.gone_at.is_none_or(|tick| !self.has_passed(tick, moment))
    }

    /// Its numbers at `moment`, extrapolated for at most `reach`.
    pub(super) fn fill(
        &self,
        [moment, reach]: [u64; 2],
        layout: &Layout,
        numbers: &mut [f64],
    ) -> Option<()> {
        self.spawned_at.filter(|tick| tick * PARTS <= moment && !self.is_own)?;
        let moment = moment.saturating_sub(self.lag).max(self.samples[0].tick * PARTS);
        let passed = self.samples.partition_point(|sample| sample.tick * PARTS <= moment);
        let current = &self.samples[passed - 1];
        let row = self.row(current)?;
        let (from, to) = match self.samples.get(passed) {
            Some(next) => (current, next),
            None if passed > 1 && !current.is_resting => (&self.samples[passed - 2], current),
            None => (current, current),
        };
        let rows = [from, to].map(|sample| self.row(sample).unwrap_or(row));
        let view = View::new([to.moves_from, to.tick], moment, reach);
        layout.blend(rows, view.fraction(), numbers);
        Some(())
    }

    pub(super) fn bytes(&self) -> usize {
        let bytes = |it: &Sample| size_of::<Sample>() + self.row(it).map_or(0, size_of_val);
        self.samples.iter().map(bytes).sum()
    }
}

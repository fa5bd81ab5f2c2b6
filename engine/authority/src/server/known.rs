//! What the server keeps of one entity for one client. There are very many, so each is small.

use crate::capture::Ages;
use crate::wire::snapshot::MAX_BASELINE_AGE;

/// What a spawn, a despawn or a reliable change gains in each snapshot. High priority gains 1.
const URGENT_GAIN: f32 = 4.0;

/// A despawn that is not known to be lost is repeated at this gain.
const DESPAWN_GAIN: f32 = 0.25;

/// The newest update that the client has acknowledged.
#[derive(Clone, Copy, Default)]
pub(super) struct Baseline {
    /// 0 while there is none.
    pub(super) tick: u64,
    /// How many updates had been sent with it, and how many have been in all. Both wrap.
    pub(super) update: u32,
    pub(super) updates: u32,
}

impl Baseline {
    /// Whether `row` can be sent as a delta from `base`, which is its own row.
    pub(super) fn is_usable(&self, base: &[u32], row: &[u32]) -> bool {
        let age = self.updates.wrapping_sub(self.update) as usize;
        self.tick > 0 && age < MAX_BASELINE_AGE && base[0] == row[0]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// At this position in the newest capture.
    Wanted(u32),
    Leaving,
    /// It is kept for a while, since the client may have aimed at it before it went.
    Gone,
}

#[derive(Clone, Copy)]
pub(super) struct Known {
    pub(super) id: u32,
    /// Which of its replica's rows is its baseline's.
    pub(super) slot: u32,
    pub(super) standing: Standing,
    /// What was sent before this tick was of an earlier stay. Once it is gone: when to forget it.
    pub(super) since: u64,
    pub(super) baseline: Baseline,
    /// The tick of the newest update; 0 before the first.
    pub(super) sent_at: u64,
    pub(super) priority: f32,
    /// How many ticks behind the others the client draws it, as snapshots pass it over.
    pub(super) lag: u32,
    /// That update is not known to be lost, nor of an earlier stay.
    pub(super) is_on_its_way: bool,
    /// That update said that it was moving.
    pub(super) was_moving: bool,
    /// It is the client's avatar, or was until it went.
    pub(super) is_own: bool,
}

impl Known {
    pub(super) fn new(id: u32, slot: u32) -> Self {
        Self {
            id,
            slot,
            standing: Standing::Gone,
            since: 0,
            baseline: Baseline::default(),
            sent_at: 0,
            priority: 0.0,
            lag: 0,
            is_on_its_way: false,
            was_moving: false,
            is_own: false,
        }
    }

    pub(super) fn position(&self) -> Option<u32> {
        if let Standing::Wanted(position) = self.standing { Some(position) } else { None }
    }

    fn start_over(&mut self, tick: u64) {
        (self.since, self.is_on_its_way, self.baseline.tick) = (tick, false, 0);
    }

    /// Gives whether it is due.
    fn gain(&mut self, gain: f32, is_urgent: bool) -> bool {
        self.priority += if is_urgent { URGENT_GAIN } else { gain };
        self.priority + gain / 2.0 >= 1.0
    }

    /// It is of interest in the snapshot of `tick`.
    pub(super) fn stay(&mut self, tick: u64, position: usize, is_own: bool) {
        // Only an update tells the client to draw what was its avatar.
        if !matches!(self.standing, Standing::Wanted(_)) || self.is_own && !is_own {
            self.start_over(tick);
        }
        (self.standing, self.is_own) = (Standing::Wanted(position as u32), is_own);
    }

    /// Follows [`stay`](Self::stay), and gives whether it is due.
    pub(super) fn wait(&mut self, Ages { changed, reliable, moved }: Ages, gain: f32) -> bool {
        // An update from after its last move tells the client that it has come to rest.
        if self.baseline.tick >= changed && self.baseline.tick > moved {
            self.priority = (self.priority + gain).min(1.0);
            return false;
        }
        let told = self.baseline.tick.max(if self.is_on_its_way { self.sent_at } else { 0 });
        self.gain(gain, told < reliable.max(self.since))
    }

    /// It is of no interest in the snapshot of `tick`. Gives whether its despawn is due, or `None` if
    /// it can be forgotten.
    pub(super) fn leave(&mut self, tick: u64) -> Option<bool> {
        match self.standing {
            _ if self.sent_at == 0 => return None,
            Standing::Gone => return (self.since >= tick).then_some(false),
            Standing::Wanted(_) => self.start_over(tick),
            Standing::Leaving => {}
        }
        self.standing = Standing::Leaving;
        Some(self.gain(DESPAWN_GAIN, !self.is_on_its_way))
    }
}

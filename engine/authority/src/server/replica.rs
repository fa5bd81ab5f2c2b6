//! What one client is known to have, and what it is owed.
//!
//! Each entity has a baseline of its own, since under a budget each snapshot has other entities.

use std::collections::VecDeque;

use crate::Priority;
use crate::capture::{Ages, Capture};
use crate::interest::Wish;
use crate::wire::inputs::Acks;
use crate::wire::snapshot::{MAX_BASELINE_AGE, Update};

/// An older datagram that is still unacknowledged counts as lost.
const MAX_IN_FLIGHT: usize = 1024;

/// What a spawn, a despawn or a reliable change gains in each snapshot. High priority gains 1.
const URGENT_GAIN: f32 = 4.0;

/// A despawn that is not known to be lost is repeated at this gain.
const DESPAWN_GAIN: f32 = 0.25;

/// The newest row that the client has acknowledged.
#[derive(Default)]
pub(super) struct Baseline {
    /// 0 while there is none.
    tick: u64,
    row: Vec<u32>,
    /// How many updates had been sent with it, and how many have been in all.
    update: usize,
    updates: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// At this position in the newest capture.
    Wanted(usize),
    Leaving,
    /// Kept until this tick, since the client may have aimed at it before it went.
    Gone(u64),
}

pub(super) struct Known {
    pub(super) id: u32,
    standing: Standing,
    /// What was sent before this tick was of an earlier stay.
    since: u64,
    baseline: Baseline,
    /// Of the newest update, unless that is known to be lost.
    sent_at: u64,
    priority: f32,
    /// It is the client's avatar, or was until it went.
    is_own: bool,
    /// The tick of the newest update, if that said it was moving.
    moving_at: Option<u64>,
    /// How many ticks behind the others the client draws it, as snapshots pass it over.
    lag: u64,
}

/// One update in one datagram.
pub(super) struct Carried {
    /// `None` for the globals.
    id: Option<u32>,
    update: usize,
    priority: f32,
    row_len: usize,
}

#[derive(Default)]
struct Sent {
    sequence: u64,
    tick: u64,
    carried: Vec<Carried>,
    rows: Vec<u32>,
}

/// An entity that belongs in the next snapshot.
#[derive(Clone, Copy)]
pub(super) struct Due {
    pub(super) index: usize,
    pub(super) is_critical: bool,
    priority: f32,
}

#[derive(Default)]
pub(super) struct Replica {
    /// By id.
    known: Vec<Known>,
    globals: Baseline,
    in_flight: VecDeque<Sent>,
    spare: Vec<Sent>,
    /// Of the newest snapshot that the client has acknowledged.
    pub(super) acked_tick: u64,
    /// Of the last two snapshots that were sent.
    sent_ticks: [u64; 2],
    pub(super) fallbacks: u64,
}

impl Baseline {
    fn is_usable_for(&self, row: &[u32]) -> bool {
        self.tick > 0 && self.updates - self.update < MAX_BASELINE_AGE && self.row[0] == row[0]
    }

    fn update<'a>(&'a self, row: &'a [u32], is_resting: bool) -> Update<'a> {
        let baseline = self.is_usable_for(row).then_some((self.tick, &self.row[..]));
        Update { row, baseline, is_resting }
    }

    fn acknowledge(&mut self, tick: u64, carried: &Carried, row: &[u32]) {
        (self.tick, self.update) = (tick, carried.update);
        row.clone_into(&mut self.row);
    }
}

impl Known {
    fn new(id: u32) -> Self {
        let (standing, baseline) = (Standing::Gone(0), Baseline::default());
        Self {
            id,
            standing,
            since: 0,
            baseline,
            sent_at: 0,
            priority: 0.0,
            is_own: false,
            moving_at: None,
            lag: 0,
        }
    }

    fn start_over(&mut self, standing: Standing, tick: u64) {
        (self.standing, self.since, self.sent_at, self.baseline.tick) = (standing, tick, 0, 0);
    }

    /// Gives whether it is due.
    fn gain(&mut self, gain: f32, is_urgent: bool) -> bool {
        self.priority += if is_urgent { URGENT_GAIN } else { gain };
        self.priority + gain / 2.0 >= 1.0
    }

    fn is_due(&mut self, Ages { changed, reliable, moved }: Ages, gain: f32) -> bool {
        // An update from after its last move tells the client that it has come to rest.
        if self.baseline.tick >= changed && self.baseline.tick > moved {
            self.priority = (self.priority + gain).min(1.0);
            return false;
        }
        let is_news = |tick: u64| self.baseline.tick.max(self.sent_at) < tick;
        self.gain(gain, is_news(reliable.max(self.since)))
    }
}

impl Replica {
    /// Takes the client's interest for a snapshot, and replaces `due` with what belongs in it besides
    /// the avatar, the most pressing first. `scratch` is left empty.
    pub(super) fn refresh(
        &mut self,
        capture: &Capture,
        (wishes, avatar): (&[Wish], Option<u32>),
        [medium, low]: [u32; 2],
        scratch: &mut Vec<Known>,
        due: &mut Vec<Due>,
    ) {
        due.clear();
        scratch.append(&mut self.known);
        let (mut old, mut wishes) = (scratch.drain(..).peekable(), wishes.iter().peekable());
        while let Some(id) =
            old.peek().map(|it| it.id).into_iter().chain(wishes.peek().map(|it| it.id)).min()
        {
            let mut known = old.next_if(|it| it.id == id).unwrap_or_else(|| Known::new(id));
            let mut is_critical = false;
            let is_due = match (wishes.next_if(|wish| wish.id == id), known.standing) {
                (Some(wish), standing) => {
                    known.standing = Standing::Wanted(wish.position);
                    // Only an update tells the client to draw what was its avatar.
                    let is_given_up = known.is_own && avatar != Some(id);
                    if is_given_up || !matches!(standing, Standing::Wanted(_)) {
                        known.start_over(known.standing, capture.tick);
                    }
                    known.is_own = avatar == Some(id);
                    let interval = match wish.priority {
                        Priority::Critical | Priority::High => 1,
                        Priority::Medium => medium,
                        Priority::Low => low,
                    };
                    is_critical = wish.priority == Priority::Critical;
                    known.is_due(capture.entries[wish.position].ages, 1.0 / interval as f32)
                }
                (None, Standing::Gone(until)) if until < capture.tick => continue,
                (None, Standing::Gone(_)) => false,
                (None, _) if known.baseline.updates == 0 => continue,
                (None, standing) => {
                    if standing != Standing::Leaving {
                        known.start_over(Standing::Leaving, capture.tick);
                    }
                    known.gain(DESPAWN_GAIN, known.sent_at == 0)
                }
            };
            if (is_due || is_critical) && avatar != Some(id) {
                due.push(Due { index: self.known.len(), is_critical, priority: known.priority });
            }
            self.known.push(known);
        }
        due.sort_by(|a, b| {
            b.is_critical.cmp(&a.is_critical).then(b.priority.total_cmp(&a.priority))
        });
        // One of the others goes first, in case the critical ones leave no room.
        if let Some(first_other) = due.iter().position(|due| !due.is_critical) {
            due[..=first_other].rotate_right(1);
        }
    }

    /// Of the entities that the client has, or had lately.
    pub(super) fn ids(&self) -> impl Iterator<Item = u32> {
        self.known.iter().map(|known| known.id)
    }

    pub(super) fn index_of(&self, id: u32) -> Option<usize> {
        self.known.binary_search_by_key(&id, |known| known.id).ok()
    }

    /// `None` unless the entity can be in the client's scene.
    pub(super) fn lag_of(&self, id: u32) -> Option<u64> {
        let known = &self.known[self.index_of(id)?];
        (known.baseline.updates > 0 && !known.is_own).then_some(known.lag)
    }

    pub(super) fn globals<'a>(&'a self, capture: &'a Capture) -> Update<'a> {
        self.globals.update(&capture.globals, false)
    }

    /// An entity's id, and what to say of it; `None` despawns it.
    pub(super) fn update<'a>(
        &'a self,
        index: usize,
        capture: &'a Capture,
    ) -> (u32, Option<Update<'a>>) {
        let Known { id, standing, baseline, .. } = &self.known[index];
        let Standing::Wanted(position) = *standing else { return (*id, None) };
        let entry = &capture.entries[position];
        (*id, Some(baseline.update(capture.row(entry), entry.ages.moved < capture.tick)))
    }

    /// Notes that a datagram has gone, with the entities at `indices`.
    pub(super) fn note_sent(
        &mut self,
        sequence: u64,
        capture: &Capture,
        has_globals: bool,
        indices: impl Iterator<Item = usize>,
    ) {
        let mut sent =
            Sent { sequence, tick: capture.tick, ..self.spare.pop().unwrap_or_default() };
        let mut carry = |id, baseline: &mut Baseline, priority, row: &[u32]| {
            self.fallbacks += u64::from(baseline.tick > 0 && !baseline.is_usable_for(row));
            baseline.updates += 1;
            sent.carried.push(Carried {
                id,
                update: baseline.updates,
                priority,
                row_len: row.len(),
            });
            sent.rows.extend_from_slice(row);
        };
        if has_globals {
            self.sent_ticks = [self.sent_ticks[1], capture.tick];
            carry(None, &mut self.globals, 0.0, &capture.globals);
        }
        for index in indices {
            let known = &mut self.known[index];
            let (row, is_moving) = match known.standing {
                Standing::Wanted(position) => {
                    let entry = &capture.entries[position];
                    (capture.row(entry), entry.ages.moved == capture.tick)
                }
                _ => (&[][..], false),
            };
            carry(Some(known.id), &mut known.baseline, std::mem::take(&mut known.priority), row);
            known.sent_at = capture.tick;
            known.lag = known.moving_at.map_or(0, |tick| self.sent_ticks[0].saturating_sub(tick));
            known.moving_at = is_moving.then_some(capture.tick);
        }
        self.in_flight.push_back(sent);
        if let Some(oldest) =
            (self.in_flight.len() > MAX_IN_FLIGHT).then(|| self.in_flight.pop_front())
        {
            oldest.into_iter().for_each(|sent| self.settle(sent, None));
        }
    }

    /// What is despawned is remembered until the tick `keep_until`.
    pub(super) fn handle_acks(&mut self, acks: Acks, keep_until: u64) {
        while let Some(sent) = self.in_flight.pop_front_if(|sent| sent.sequence <= acks.newest) {
            let keep_until = acks.has(sent.sequence).then_some(keep_until);
            self.settle(sent, keep_until);
        }
    }

    /// With no `keep_until`, it was lost.
    fn settle(&mut self, mut sent: Sent, keep_until: Option<u64>) {
        let (tick, mut rows) = (sent.tick, &sent.rows[..]);
        self.acked_tick = keep_until.map_or(self.acked_tick, |_| tick);
        for carried in sent.carried.drain(..) {
            let row = rows.split_off(..carried.row_len).expect("each has its row");
            let Some(id) = carried.id else {
                keep_until.inspect(|_| self.globals.acknowledge(tick, &carried, row));
                continue;
            };
            let known = self.index_of(id).map(|index| &mut self.known[index]);
            let Some(known) = known.filter(|known| known.since <= tick) else { continue };
            match keep_until {
                Some(until) if row.is_empty() => known.standing = Standing::Gone(until),
                Some(_) => known.baseline.acknowledge(tick, &carried, row),
                None if known.sent_at == tick => {
                    known.sent_at = 0;
                    known.priority += carried.priority;
                }
                None => {}
            }
        }
        sent.rows.clear();
        self.spare.push(sent);
    }

    pub(super) fn bytes(&self) -> usize {
        let known = self.known.iter().map(|it| size_of::<Known>() + size_of_val(&*it.baseline.row));
        let sent =
            self.in_flight.iter().map(|it| size_of_val(&*it.carried) + size_of_val(&*it.rows));
        known.chain(sent).sum()
    }
}

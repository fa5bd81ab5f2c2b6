//! What one client is known to have, and what it is owed.
//!
//! Each entity has a baseline of its own, since under a budget each snapshot has other entities.

use std::collections::VecDeque;

use super::history::History;
use super::known::{Baseline, Known, Standing};
use crate::Priority;
use crate::capture::Capture;
use crate::interest::Wish;
use crate::wire::inputs::Acks;
use crate::wire::snapshot::Update;

/// An older datagram that is still unacknowledged counts as lost.
const MAX_IN_FLIGHT: usize = 1024;

/// One update in one datagram.
struct Carried {
    id: u32,
    /// Where it was among the known, and most likely still is.
    index: u32,
    update: u32,
    priority: f32,
    /// In its snapshot's capture; `None` for a despawn.
    position: Option<u32>,
}

struct Sent {
    sequence: u64,
    tick: u64,
    /// Which update of the globals it had, if any.
    globals: Option<u32>,
    /// How many entities it had.
    carried: usize,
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
    /// Their baselines' rows, in one block.
    rows: Vec<u32>,
    row_len: usize,
    free_slots: Vec<u32>,
    globals: Baseline,
    globals_row: Vec<u32>,
    in_flight: VecDeque<Sent>,
    /// Of all those, in order. Their rows stay in the history, which every client shares.
    carried: VecDeque<Carried>,
    /// Of the newest snapshot that the client has acknowledged.
    pub(super) acked_tick: u64,
    /// Of the last two snapshots that were sent.
    sent_ticks: [u64; 2],
    pub(super) fallbacks: u64,
}

fn update<'a>(baseline: &Baseline, [base, row]: [&'a [u32]; 2], is_resting: bool) -> Update<'a> {
    let baseline = baseline.is_usable(base, row).then_some((baseline.tick, base));
    Update { row, baseline, is_resting }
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
        self.row_len = capture.row_len;
        self.globals_row.resize(capture.globals.len(), 0);
        scratch.append(&mut self.known);
        let (mut old, mut wishes) = (scratch.drain(..).peekable(), wishes.iter().peekable());
        while let Some(id) =
            old.peek().map(|it| it.id).into_iter().chain(wishes.peek().map(|it| it.id)).min()
        {
            let mut known = old.next_if(|it| it.id == id).unwrap_or_else(|| self.meet(id));
            let wish = wishes.next_if(|wish| wish.id == id);
            let is_due = match wish {
                Some(&Wish { priority, position, .. }) => {
                    let interval = match priority {
                        Priority::Critical | Priority::High => 1,
                        Priority::Medium => medium,
                        Priority::Low => low,
                    };
                    known.stay(capture.tick, position, avatar == Some(id));
                    Some(known.wait(capture.entries[position].ages, 1.0 / interval as f32))
                }
                None => known.leave(capture.tick),
            };
            let Some(is_due) = is_due else {
                self.free_slots.push(known.slot);
                continue;
            };
            let is_critical = wish.is_some_and(|wish| wish.priority == Priority::Critical);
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

    fn meet(&mut self, id: u32) -> Known {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.rows.resize(self.rows.len() + self.row_len, 0);
            (self.rows.len() / self.row_len - 1) as u32
        });
        Known::new(id, slot)
    }

    fn place_of(&self, known: &Known) -> std::ops::Range<usize> {
        let start = known.slot as usize * self.row_len;
        start..start + self.row_len
    }

    /// Of the entities that the client has, had lately, or is yet to be sent.
    pub(super) fn ids(&self) -> impl Iterator<Item = u32> {
        self.known.iter().map(|known| known.id)
    }

    pub(super) fn index_of(&self, id: u32) -> Option<usize> {
        self.known.binary_search_by_key(&id, |known| known.id).ok()
    }

    /// `None` unless the entity can be in the client's scene.
    pub(super) fn lag_of(&self, id: u32) -> Option<u64> {
        let known = &self.known[self.index_of(id)?];
        (known.sent_at > 0 && !known.is_own).then_some(known.lag.into())
    }

    pub(super) fn globals<'a>(&'a self, capture: &'a Capture) -> Update<'a> {
        update(&self.globals, [&self.globals_row, &capture.globals], false)
    }

    /// An entity's id, and what to say of it; `None` despawns it.
    pub(super) fn update<'a>(
        &'a self,
        index: usize,
        capture: &'a Capture,
    ) -> (u32, Option<Update<'a>>) {
        let known = &self.known[index];
        let Some(position) = known.position() else { return (known.id, None) };
        let entry = &capture.entries[position as usize];
        let rows = [&self.rows[self.place_of(known)], capture.row(entry)];
        (known.id, Some(update(&known.baseline, rows, entry.ages.moved < capture.tick)))
    }

    /// Notes that a datagram has gone, with the entities at `indices`.
    pub(super) fn note_sent(
        &mut self,
        sequence: u64,
        capture: &Capture,
        has_globals: bool,
        indices: impl Iterator<Item = usize>,
    ) {
        let (tick, before) = (capture.tick, self.carried.len());
        let globals = has_globals.then(|| {
            self.sent_ticks = [self.sent_ticks[1], tick];
            self.globals.updates = self.globals.updates.wrapping_add(1);
            self.globals.updates
        });
        for index in indices {
            let (id, update) = self.update(index, capture);
            let is_whole = update.as_ref().is_some_and(|update| update.baseline.is_none());
            let is_moving = update.is_some_and(|update| !update.is_resting);
            let known = &mut self.known[index];
            self.fallbacks += u64::from(is_whole && known.baseline.tick > 0);
            known.baseline.updates = known.baseline.updates.wrapping_add(1);
            let (update, priority) = (known.baseline.updates, std::mem::take(&mut known.priority));
            self.carried.push_back(Carried {
                id,
                index: index as u32,
                update,
                priority,
                position: known.position(),
            });
            let passed_over = self.sent_ticks[0].saturating_sub(known.sent_at);
            known.lag = if known.was_moving { passed_over as u32 } else { 0 };
            (known.sent_at, known.is_on_its_way, known.was_moving) = (tick, true, is_moving);
        }
        self.in_flight.push_back(Sent {
            sequence,
            tick,
            globals,
            carried: self.carried.len() - before,
        });
        let is_full = self.in_flight.len() > MAX_IN_FLIGHT;
        if let Some(oldest) = self.in_flight.pop_front_if(|_| is_full) {
            self.settle(&oldest, None, 0);
        }
    }

    /// The tick of the oldest snapshot that may yet be acknowledged.
    pub(super) fn oldest_in_flight(&self) -> Option<u64> {
        self.in_flight.front().map(|sent| sent.tick)
    }

    /// What is despawned is remembered until the tick `keep_until`.
    pub(super) fn handle_acks(&mut self, acks: Acks, history: &History, keep_until: u64) {
        while let Some(sent) = self.in_flight.pop_front_if(|sent| sent.sequence <= acks.newest) {
            let has_arrived = acks.has(sent.sequence);
            self.acked_tick = if has_arrived { sent.tick } else { self.acked_tick };
            self.settle(&sent, history.at(sent.tick).filter(|_| has_arrived), keep_until);
        }
    }

    /// With no `capture`, it counts as lost.
    fn settle(&mut self, sent: &Sent, capture: Option<&Capture>, keep_until: u64) {
        let tick = sent.tick;
        if let Some((update, capture)) = sent.globals.zip(capture) {
            (self.globals.tick, self.globals.update) = (tick, update);
            self.globals_row.copy_from_slice(&capture.globals);
        }
        for _ in 0..sent.carried {
            let Some(Carried { id, index, update, priority, position }) = self.carried.pop_front()
            else {
                break;
            };
            let is_there = self.known.get(index as usize).is_some_and(|known| known.id == id);
            let index = if is_there { Some(index as usize) } else { self.index_of(id) };
            let Some(index) = index else { continue };
            let (place, known) = (self.place_of(&self.known[index]), &mut self.known[index]);
            match (capture, position) {
                _ if known.since > tick || known.standing == Standing::Gone => {}
                (Some(_), None) => (known.standing, known.since) = (Standing::Gone, keep_until),
                (Some(capture), Some(position)) => {
                    (known.baseline.tick, known.baseline.update) = (tick, update);
                    self.rows[place]
                        .copy_from_slice(capture.row(&capture.entries[position as usize]));
                }
                (None, _) if known.sent_at == tick => {
                    known.is_on_its_way = false;
                    known.priority += priority;
                }
                (None, _) => {}
            }
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let in_flight =
            self.in_flight.len() * size_of::<Sent>() + self.carried.len() * size_of::<Carried>();
        size_of_val(&*self.known) + size_of_val(&*self.rows) + in_flight
    }
}

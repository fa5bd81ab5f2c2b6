//! How long a changed entity goes without an update: from when the client first has it wrong, or
//! from its last update if that was out of date when it came.

use lagstorm_authority::Priority;
use lagstorm_authority::inspect::{Capture, Mirror, Wish};

use super::Umpire;

/// An entity that a client has wrong.
#[derive(Clone, Copy)]
pub(super) struct Stale {
    id: u32,
    since: u64,
    /// It may have been put right since.
    is_updated: bool,
    /// How many snapshots it may have to wait, at the lowest priority that it has had since.
    turn: u64,
}

/// By a ticket's defaults.
pub(super) fn snapshots_between_updates(priority: Priority) -> u64 {
    match priority {
        Priority::Critical | Priority::High => 1,
        Priority::Medium => 2,
        _ => 5,
    }
}

impl Umpire<'_> {
    /// Whether a snapshot is due to this client on the server's present tick.
    pub(crate) fn watches_staleness(&self, client: usize) -> bool {
        let (tick, snapshots) = (self.lives[self.awake].frame, self.snapshot_rate(client));
        tick * snapshots % self.rate() < snapshots && self.seats[client].stay.is_some()
    }

    pub(crate) fn look_for_staleness(
        &mut self,
        client: usize,
        world: &Capture,
        wishes: &[Wish],
        mirror: &Mirror,
    ) {
        let criticals = wishes.iter().filter(|wish| wish.priority == Priority::Critical).count();
        if let Some(stay) = self.seats[client].stay {
            self.stays[stay].has_other_criticals = criticals > 1;
            self.note_priorities(stay, world.tick(), wishes);
        }
        let Some(stay) = self.live_stay(client).filter(|_| !self.record.is_overtime) else {
            return;
        };
        let (now, mut held) = (self.now_micros, mirror.ids().peekable());
        let mut ids = Vec::with_capacity(wishes.len());
        for &Wish { id, priority, .. } in wishes {
            ids.extend(std::iter::from_fn(|| held.next_if(|&it| it < id)).map(|it| (it, None)));
            held.next_if_eq(&id);
            ids.push((id, Some(priority)));
        }
        ids.extend(held.map(|id| (id, None)));
        self.note_staleness(stay);
        let mut before = std::mem::take(&mut self.stays[stay].stale).into_iter().peekable();
        let stale = ids.into_iter().filter_map(|(id, priority)| {
            while before.next_if(|it| it.id < id).is_some() {}
            let old = before.next_if(|it| it.id == id);
            let is_wrong = priority.is_none()
                || old.is_some_and(|it| !it.is_updated)
                || mirror.get(id) != world.get(id);
            let turn =
                priority.map_or(1, snapshots_between_updates).max(old.map_or(0, |it| it.turn));
            is_wrong.then(|| Stale {
                id,
                since: old.map_or(now, |it| it.since),
                is_updated: false,
                turn,
            })
        });
        let spacing = self.ticks_between_snapshots(client) * self.tick_micros();
        let stay = &mut self.stays[stay];
        stay.stale = stale.collect();
        let overdue =
            stay.stale.iter().map(|it| (now - it.since).saturating_sub(it.turn * spacing));
        stay.complaints.overdue_micros = overdue.fold(stay.complaints.overdue_micros, u64::max);
    }

    /// The client has just decoded updates of some entities.
    pub(super) fn note_updates(&mut self, stay: usize, mirror: &Mirror) {
        let (peer, now) = (self.own().peer, self.now_micros);
        let stale = &mut self.stays[stay].stale;
        let waits = mirror.updated().filter_map(|id| {
            let index = stale.binary_search_by_key(&id, |it| it.id).ok()?;
            let updated = Stale { since: now, is_updated: true, ..stale[index] };
            Some(now - std::mem::replace(&mut stale[index], updated).since)
        });
        if let Some(longest) = waits.max() {
            self.record.observer.note_staleness(peer, now, longest);
        }
    }

    /// Notes the longest wait so far.
    pub(super) fn note_staleness(&mut self, stay: usize) {
        let stay = &self.stays[stay];
        if let Some(since) = stay.stale.iter().filter(|it| !it.is_updated).map(|it| it.since).min()
        {
            let (peer, now) = (self.lives[stay.client].peer, self.now_micros);
            self.record.observer.note_staleness(peer, now, now.saturating_sub(since));
        }
    }

    /// So that an entity that is never updated counts too.
    pub(crate) fn note_open_staleness(&mut self, now_micros: u64) {
        self.now_micros = now_micros;
        for client in 0..self.server {
            self.live_stay(client).into_iter().for_each(|stay| self.note_staleness(stay));
        }
    }
}

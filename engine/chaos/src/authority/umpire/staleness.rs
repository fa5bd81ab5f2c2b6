//! How long a changed entity goes without an update: from when the client first has it wrong, or
//! from its last update if that was out of date when it came.

use lagstorm_authority::Priority;
use lagstorm_authority::inspect::{Capture, Mirror, Wish};

use super::Umpire;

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
            self.stays[stay].has_other_criticals |= criticals > 1;
        }
        let Some(stay) = self.live_stay(client).filter(|_| !self.record.is_overtime) else {
            return;
        };
        let (mut wrong, mut held) = (Vec::new(), mirror.rows().peekable());
        for &Wish { id, .. } in wishes {
            wrong.extend(std::iter::from_fn(|| held.next_if(|it| it.0 < id)).map(|it| it.0));
            if held.next_if(|it| it.0 == id).map(|it| it.1) != world.get(id) {
                wrong.push(id);
            }
        }
        wrong.extend(held.map(|it| it.0));
        self.note_staleness(stay, |id| wrong.binary_search(&id).is_err());
        let (now, stale) = (self.now_micros, &mut self.stays[stay].stale);
        let since = |id| stale.binary_search_by_key(&id, |it| it.0).map_or(now, |at| stale[at].1);
        *stale = wrong.into_iter().map(|id| (id, since(id))).collect();
    }

    /// The client has just decoded updates of some entities.
    pub(super) fn note_updates(&mut self, stay: usize, mirror: &Mirror) {
        let (peer, now) = (self.own().peer, self.now_micros);
        let stale = &mut self.stays[stay].stale;
        let waits = mirror.updated().filter_map(|id| {
            let index = stale.binary_search_by_key(&id, |it| it.0).ok()?;
            Some(now - std::mem::replace(&mut stale[index].1, now))
        });
        if let Some(longest) = waits.max() {
            self.record.observer.note_staleness(peer, now, longest);
        }
    }

    /// Notes the longest wait so far among the entities that `counts`.
    pub(super) fn note_staleness(&mut self, stay: usize, counts: impl Fn(u32) -> bool) {
        let stay = &self.stays[stay];
        if let Some(since) = stay.stale.iter().filter(|it| counts(it.0)).map(|it| it.1).min() {
            let (peer, now) = (self.lives[stay.client].peer, self.now_micros);
            self.record.observer.note_staleness(peer, now, now.saturating_sub(since));
        }
    }

    /// So that an entity that is never updated counts too.
    pub(crate) fn note_open_staleness(&mut self, now_micros: u64) {
        self.now_micros = now_micros;
        for client in 0..self.server {
            self.live_stay(client).into_iter().for_each(|stay| self.note_staleness(stay, |_| true));
        }
    }
}

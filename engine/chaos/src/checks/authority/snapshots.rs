//! Every value that a client decodes is the quantised value of the plain replay, at that tick.

use std::rc::Rc;

use lagstorm_authority::inspect::{Capture, Column, Layout, Mirror};
use lagstorm_scenario::Situation;

use super::Umpire;
use crate::report::Outcome;
use crate::sim::{Label, Stamp};

/// A client that decodes nothing must not make the harness hold every world that it was sent.
const MAX_SNAPSHOTS_KEPT: usize = 1024;

/// What one datagram surely holds.
const DATAGRAM_BYTES: usize = 1000;

/// A snapshot with this many datagrams may have had no room for all that was due.
const MAX_DATAGRAMS: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct SnapshotSize {
    pub(crate) datagrams: usize,
    pub(crate) bytes: usize,
}

pub(super) struct Snapshot {
    world: Rc<Capture>,
    avatar: Option<u32>,
    disturbed_at: u64,
    is_one_datagram: bool,
    /// The ids that the client was to know, if the snapshot came on a tick when one was due.
    interest: Option<Vec<u32>>,
}

/// The first field in which a client's row is not the server's, in words.
pub(crate) fn difference(layout: &Layout, ours: &[u32], theirs: &[u32]) -> Option<String> {
    let (field, numbers) = layout.first_difference(ours, theirs)?;
    let [ours, theirs] = numbers.map(|it| match it[..] {
        [only] => only.to_string(),
        _ => format!("{it:?}"),
    });
    Some(format!("{field} is {ours} there and {theirs} on the server"))
}

impl Umpire<'_> {
    /// Takes the server's world after a tick. One that is not `sound` has been corrupted.
    pub(crate) fn note_world(&mut self, world: &Capture, is_sound: bool) {
        let (entities, bytes) = self.largest_world;
        self.largest_world = (entities.max(world.len()), bytes.max(world.bytes()));
        if let Some(field) = world.out_of_range().filter(|_| is_sound) {
            let tick = world.tick();
            let what = format!("had `{field}` outside its declared range, in tick {tick}");
            self.violate("out-of-range", what);
        }
    }

    pub(crate) fn note_snapshot(
        &mut self,
        client: usize,
        SnapshotSize { datagrams, bytes }: SnapshotSize,
        world: &Rc<Capture>,
        avatar: Option<u32>,
    ) {
        self.record.observer.note_snapshot(client, self.now_micros, bytes);
        let (tick, spacing) = (world.tick(), self.rate() / self.snapshot_rate(client));
        let before =
            self.seats[client].stay.and_then(|it| self.stays[it].last_snapshot_tick.replace(tick));
        if before.is_some_and(|before| tick < before + spacing) {
            let what =
                format!("sent {} snapshots faster than its `snapshot_rate`", self.name(client));
            self.violate("over-budget", what);
        }
        let Some(stay) = self.seats[client].stay.map(|stay| &mut self.stays[stay]) else {
            return self
                .violate("wrong-snapshot", "sent a snapshot to a player who had not joined");
        };
        if !matches!(self.lives[stay.client].outcome, Outcome::Running | Outcome::Waiting) {
            return;
        }
        if stay.snapshots.len() == MAX_SNAPSHOTS_KEPT {
            stay.forgotten_before = stay.snapshots.pop_front().map_or(0, |it| it.world.tick() + 1);
        }
        let avatar = avatar.filter(|&id| world.get(id).is_some());
        stay.complaints.has_full_snapshot |= datagrams >= MAX_DATAGRAMS;
        let ids = || stay.interest.iter().map(|(id, _)| *id).collect();
        let interest = (stay.interest_tick == world.tick()).then(ids);
        stay.snapshots.push_back(Snapshot {
            interest,
            is_one_datagram: datagrams == 1 && bytes <= DATAGRAM_BYTES,
            world: world.clone(),
            avatar,
            disturbed_at: stay.disturbed_at,
        });
    }

    /// The client has just decoded a datagram. The layouts are of an entity and of the globals.
    pub(crate) fn check_snapshot(&mut self, label: Label, mirror: &Mirror, layouts: [&Layout; 2]) {
        let (tick, life, now) = (mirror.tick(), self.awake, self.now_micros);
        let is_ours = |it: &Stamp| self.stays.get(it.sender).is_some_and(|it| it.client == life);
        let Some(stamp @ Stamp { sender: stay, .. }) = label.stamp().filter(is_ours) else {
            return self.violate("wrong-snapshot", "decoded a datagram that was not sent to it");
        };
        let own = &mut self.lives[life];
        let frames = if own.frame == 0 { 1 } else { tick.saturating_sub(own.frame) };
        if own.stay.is_none() {
            own.hearing.note(stamp, own.woke_at);
        }
        (own.outcome, own.stay, own.frame) = (Outcome::Running, Some(stay), tick);
        own.snapshot_at = own.woke_at;
        let avatar = mirror.critical().and_then(|(_, avatar)| avatar);
        self.stays[stay].has_updates = mirror.updated().any(|id| Some(id) != avatar);
        self.reports[own.peer].confirmed_frame = tick;
        self.record.observer.note_confirmed_frames(own.peer, now, frames);
        if let Some(fault) = self.fault_in(stay, mirror, layouts) {
            self.violate("wrong-snapshot", format!("decoded tick {tick} {fault}"));
        }
        self.note_decoded(stay, mirror, layouts[0]);
        let sent = self.stays[stay].snapshots.front().filter(|sent| sent.world.tick() == tick);
        if let Some(interest) = sent.and_then(|sent| sent.interest.as_ref())
            && let Some(id) = mirror
                .updated()
                .find(|&id| mirror.get(id).is_some() && interest.binary_search(&id).is_err())
        {
            let what =
                format!("was told of entity {id} in tick {tick}, which is outside its interest");
            self.violate("wrong-interest", what);
        }
        let is_despawned = mirror.updated().any(|id| mirror.get(id).is_none());
        self.record.reach_if(is_despawned, Situation::Despawn);
        self.note_updates(stay, mirror);
    }

    fn note_decoded(&mut self, stay: usize, mirror: &Mirror, layout: &Layout) {
        let (stay, tick) = (&mut self.stays[stay], mirror.tick());
        let Some(sent) = stay.snapshots.front().filter(|it| it.world.tick() == tick) else {
            return;
        };
        if stay.decoded.back().is_none_or(|it| it.tick() < tick) {
            stay.decoded.push_back(sent.world.clone());
        }
        let mut interest = sent.interest.iter().flatten().filter(|_| sent.is_one_datagram);
        let unsent = interest.find_map(|&id| {
            let (ours, theirs) = mirror.get(id).zip(sent.world.get(id)).filter(|(a, b)| a != b)?;
            let is_unsent = |it: &Column| it.is_reliable && ours[it.place] != theirs[it.place];
            let field = layout.columns(ours).find(is_unsent)?.field;
            Some(format!("the change to `{field}` of entity {id} in tick {tick}"))
        });
        stay.complaints.reliable = stay.complaints.reliable.take().or(unsent);
    }

    fn fault_in(
        &mut self,
        stay: usize,
        mirror: &Mirror,
        [entity, globals]: [&Layout; 2],
    ) -> Option<String> {
        let (stay, tick) = (&mut self.stays[stay], mirror.tick());
        while stay.snapshots.pop_front_if(|sent| sent.world.tick() < tick).is_some() {}
        let Some(sent) = stay.snapshots.front().filter(|sent| sent.world.tick() == tick) else {
            self.lives[stay.client].disturbed_at = tick;
            return (tick >= stay.forgotten_before)
                .then(|| "that the server did not send".to_owned());
        };
        let mut critical = None;
        if let Some((_, avatar)) = mirror.critical().filter(|(at, _)| *at == tick) {
            self.lives[stay.client].disturbed_at = sent.disturbed_at;
            if avatar != sent.avatar {
                return Some("with another avatar than the server's".to_owned());
            }
            if let Some(what) = difference(globals, mirror.globals()?, sent.world.globals()) {
                return Some(format!("with globals in which {what}"));
            }
            critical = avatar;
        }
        critical.into_iter().chain(mirror.updated()).find_map(|id| {
            match (mirror.get(id), sent.world.get(id)) {
                (Some(ours), Some(theirs)) => difference(entity, ours, theirs)
                    .map(|what| format!("so that in entity {id}, {what}")),
                (None, _) if critical != Some(id) => None,
                _ => Some(format!("with entity {id} on one end only")),
            }
        })
    }
}

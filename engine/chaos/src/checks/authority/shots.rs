//! An aimed input is judged against the scene that its client drew, within `max_rewind`.

use lagstorm_authority::Priority;
use lagstorm_authority::inspect::{Layout, Schema, Wish};
use lagstorm_authority::{Replicated, Scene};

use super::Umpire;
use super::snapshots::difference;
use super::staleness::snapshots_between_updates;

/// Every shot's moment is checked. Copying a scene costs more, so that is done on these ticks only.
const TICKS_PER_COPIED_SCENE: u64 = 3;

/// A moment is sent to a 256th of a tick.
const ROUNDING: f64 = 2.0 / 256.0;

/// An entity that was drawn further back takes this many ticks to make up each one.
const TICKS_TO_MAKE_UP_ONE: u64 = 17;

/// The server blends the client's own two snapshots only if they are at most this far apart.
pub(super) const MAX_SPAN_SECONDS: f64 = 0.25;

/// A scene, as a client drew it or as the server gave it to `judge`.
pub(crate) struct Sighting {
    pub(crate) tick: f64,
    /// Each entity's id and quantised fields, if they were copied.
    pub(crate) entities: Option<Vec<(u32, Vec<u32>)>>,
}

impl Sighting {
    /// `frame` is that of the input that may be aimed at it.
    pub(crate) fn of<E: Replicated>(
        scene: &Scene<E>,
        schema: &Schema<E>,
        frame: Option<u64>,
    ) -> Self {
        let rows = || scene.entities().map(|(id, it)| (id.get(), schema.row_of(it))).collect();
        let is_copied = frame.is_some_and(|it| it.is_multiple_of(TICKS_PER_COPIED_SCENE));
        Self { tick: scene.tick(), entities: is_copied.then(rows) }
    }
}

/// What a client had before it when it made an aimed press.
pub(super) struct Aim {
    pub(super) drawn: Sighting,
    pub(super) newest_snapshot: u64,
}

impl Umpire<'_> {
    /// Notes from which tick each entity of a client's interest is in every snapshot, and is drawn
    /// at the scene's own moment.
    pub(super) fn note_priorities(&mut self, stay: usize, tick: u64, wishes: &[Wish]) {
        let spacing = self.ticks_between_snapshots(self.lives[self.stays[stay].client].peer);
        let before = std::mem::take(&mut self.stays[stay].interest);
        let exact_from = |wish: &Wish| {
            let known = before.binary_search_by_key(&wish.id, |(id, _)| *id).map(|it| before[it].1);
            // One that is new may have just left, at any priority.
            let priority = if known.is_ok() { wish.priority } else { Priority::Low };
            let lag = (snapshots_between_updates(priority) - 1) * spacing;
            let from = if lag > 0 { tick + 2 * spacing + lag * TICKS_TO_MAKE_UP_ONE } else { 0 };
            (wish.id, known.unwrap_or(0).max(from))
        };
        self.stays[stay].interest = wishes.iter().map(exact_from).collect();
        self.stays[stay].interest_tick = tick;
    }

    /// The server has applied an aimed press, and `judged` is the scene that it gave to the game.
    pub(super) fn check_shot(
        &mut self,
        stay: usize,
        aim: Aim,
        judged: Option<&Sighting>,
        layout: &Layout,
    ) {
        let (client, tick) = (self.lives[self.stays[stay].client].peer, self.own().frame);
        let shot = || format!("{}'s shot of tick {tick}", self.name(client));
        let Some(judged) = judged else {
            return self.violate("wrong-rewind", format!("did not judge {}", shot()));
        };
        // The input acts on the state of the tick before its own.
        let (present, drawn) = ((tick - 1) as f64, aim.drawn.tick);
        let limit = present - self.settings(client).max_rewind.as_secs_f64() * self.rate() as f64;
        let at = || format!("judged {} at tick {:.2}", shot(), judged.tick);
        let is_interpolated = drawn <= aim.newest_snapshot as f64;
        if judged.tick < limit - ROUNDING || judged.tick > present {
            self.violate("wrong-rewind", format!("{}, beyond its `max_rewind`", at()));
        } else if !is_interpolated {
            // An extrapolated scene is of no moment that the server has had.
        } else if (judged.tick - drawn.max(limit)).abs() > ROUNDING {
            // Bad weather can make a claim older than the measured round trip explains.
            let what = format!("{}, though it drew tick {drawn:.2}", at());
            self.stays[stay].complaints.moment.get_or_insert(what);
        } else if drawn >= limit
            && let Some(what) = self.scene_difference(stay, &aim.drawn, judged, layout)
        {
            let what = format!("judged {} against another scene than it drew: {what}", shot());
            self.stays[stay].complaints.scene.get_or_insert(what);
        }
    }

    fn scene_difference(
        &self,
        stay: usize,
        drawn: &Sighting,
        judged: &Sighting,
        layout: &Layout,
    ) -> Option<String> {
        let stay = &self.stays[stay];
        let spacing = self.ticks_between_snapshots(self.lives[stay.client].peer);
        let is_blended_alike = spacing as f64 <= MAX_SPAN_SECONDS * self.rate() as f64;
        let (ours, theirs) =
            drawn.entities.as_ref().zip(judged.entities.as_ref()).filter(|_| is_blended_alike)?;
        let mut exact = stay.interest.iter().filter(|(_, from)| *from as f64 <= drawn.tick);
        exact.find_map(|&(id, _)| {
            let [ours, theirs] = [ours, theirs].map(|rows| rows.iter().find(|(it, _)| *it == id));
            match (ours, theirs) {
                (Some((_, ours)), Some((_, theirs))) => {
                    difference(layout, ours, theirs).map(|what| format!("in entity {id}, {what}"))
                }
                (None, None) => None,
                _ => Some(format!("entity {id} is in one only")),
            }
        })
    }
}

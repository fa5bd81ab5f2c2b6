//! The quantised world at one tick. It is made once, whatever the number of clients.

use crate::fields::{Layout, Schema};
use crate::{Authoritative, EntityId, Replicated};

/// Takes a game's entities, in [`Authoritative::entities`].
pub struct Entities<'a, E> {
    schema: &'a Schema<E>,
    capture: &'a mut Capture,
    watch: Option<Watch<'a, E>>,
}

type Watch<'a, E> = &'a mut dyn FnMut(u32, &E);

impl<E: Replicated> Entities<'_, E> {
    /// Adds one, in any order. Of two with the same id, the first counts.
    pub fn add(&mut self, id: EntityId, entity: E) {
        self.watch.iter_mut().for_each(|watch| watch(id.get(), &entity));
        let Capture { entries, rows, tick, outside, .. } = &mut *self.capture;
        let start = rows.len();
        rows.resize(start + self.schema.layout().row_len(), 0);
        if let Some(field) = self.schema.quantise(entity, &mut rows[start..]) {
            *outside = Some(field);
        }
        entries.push(Entry { id: id.get(), start, ages: Ages::at(*tick) });
    }
}

/// The ticks of the last captures that showed a change.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ages {
    pub(crate) changed: u64,
    pub(crate) reliable: u64,
    pub(crate) moved: u64,
}

impl Ages {
    fn at(tick: u64) -> Self {
        Self { changed: tick, reliable: tick, moved: tick }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) id: u32,
    start: usize,
    pub(crate) ages: Ages,
}

#[derive(Default)]
#[doc(hidden)]
pub struct Capture {
    pub(crate) tick: u64,
    /// By id.
    pub(crate) entries: Vec<Entry>,
    /// Theirs, packed close for searching.
    pub(crate) ids: Vec<u32>,
    rows: Vec<u32>,
    pub(crate) row_len: usize,
    pub(crate) globals: Vec<u32>,
    outside: Option<&'static str>,
}

/// A game's two declared types.
#[doc(hidden)]
pub struct Schemas<G: Authoritative> {
    pub entity: Schema<G::Entity>,
    pub globals: Schema<G::Globals>,
}

/// The same, without the types.
#[derive(Clone, Copy)]
pub(crate) struct Layouts<'a> {
    pub(crate) entity: &'a Layout,
    pub(crate) globals: &'a Layout,
}

impl<G: Authoritative> Schemas<G> {
    /// # Errors
    /// If a field cannot be coded.
    pub fn new() -> Result<Self, crate::BuildError> {
        Ok(Self { entity: Schema::new()?, globals: Schema::new()? })
    }

    pub(crate) fn layouts(&self) -> Layouts<'_> {
        Layouts { entity: self.entity.layout(), globals: self.globals.layout() }
    }

    /// Replaces `capture` with the game as it is. `watch` is shown each entity, unquantised.
    pub fn capture<'a>(
        &'a self,
        game: &G,
        tick: u64,
        capture: &'a mut Capture,
        watch: Option<Watch<'a, G::Entity>>,
    ) {
        (capture.tick, capture.row_len) = (tick, self.entity.layout().row_len());
        capture.globals.resize(self.globals.layout().row_len(), 0);
        capture.outside = self.globals.quantise(game.globals(), &mut capture.globals);
        capture.entries.clear();
        capture.rows.clear();
        let mut entities = Entities { schema: &self.entity, capture, watch };
        game.entities(&mut entities);
        entities.capture.sort();
    }
}

impl Capture {
    fn sort(&mut self) {
        self.entries.sort_by_key(|entry| entry.id);
        self.entries.dedup_by_key(|entry| entry.id);
        self.ids.clear();
        self.ids.extend(self.entries.iter().map(|entry| entry.id));
    }

    /// Carries over the ages of what has not changed since `before`.
    pub(crate) fn follow(&mut self, before: &Self, layout: &Layout) {
        let mut older = before.entries.iter().peekable();
        for entry in &mut self.entries {
            while older.next_if(|old| old.id < entry.id).is_some() {}
            let Some(old) = older.next_if(|old| old.id == entry.id) else { continue };
            let change = layout.change(before.row(old), &self.rows[entry.start..][..self.row_len]);
            let age = |has_changed: bool, old: u64| if has_changed { self.tick } else { old };
            entry.ages = Ages {
                changed: age(change.any, old.ages.changed),
                reliable: age(change.reliable, old.ages.reliable),
                moved: age(change.movement, old.ages.moved),
            };
        }
    }

    pub(crate) fn row(&self, entry: &Entry) -> &[u32] {
        &self.rows[entry.start..][..self.row_len]
    }

    pub(crate) fn position_of(&self, id: u32) -> Option<usize> {
        // Most games count their ids up, so those that have lasted longest are where counting puts them.
        let counted = id.checked_sub(*self.ids.first()?)? as usize;
        if self.ids.get(counted) == Some(&id) {
            return Some(counted);
        }
        self.ids.binary_search(&id).ok()
    }

    pub fn tick(&self) -> u64 {
        self.tick
    }

    pub fn globals(&self) -> &[u32] {
        &self.globals
    }

    pub fn get(&self, id: u32) -> Option<&[u32]> {
        Some(self.row(&self.entries[self.position_of(id)?]))
    }

    /// The name of a field that was out of its declared range.
    pub fn out_of_range(&self) -> Option<&'static str> {
        self.outside
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.entries[..]) + size_of_val(&self.rows[..])
    }
}

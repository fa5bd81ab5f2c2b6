//! What a type's `Deserialize` shows of it, with no value in hand.
//!
//! A state may start with an empty list of something that cannot be read without names. So each part
//! of the type is visited in turn: one pass goes down to one part, and ends there with an error. To
//! get past the earlier places of a tuple, values are made up, but none that the game would convert.

mod blind_spots;
mod scout;

use std::collections::BTreeSet;

use blind_spots::Layouts;
pub use blind_spots::{BlindSpot, Loss, blind_spots};
use serde::de::DeserializeOwned;

use super::Error;
use crate::pointer_step;

const MAX_PASSES: usize = 100_000;
const MAX_DEPTH: usize = 128;

const SLOTMAP: &str = "slotmap loses its free list in any serde format, so a peer that is sent \
                       this state hands out other keys from then on. Keep these in a BTreeMap or \
                       an IndexMap, under ids from a counter in the state";
const SLAB: &str = "slab loses its free list in any serde format, so a peer that is sent this \
                    state hands out other keys from then on. Keep these in a BTreeMap or an \
                    IndexMap, under ids from a counter in the state";

/// The types that read back with the same bytes and then behave differently, by how their names start.
const REFUSED: [(&str, &str); 4] = [
    ("alloc::vec::Vec<slotmap::basic::Slot<", SLOTMAP),
    ("alloc::vec::Vec<slotmap::hop::Slot<", SLOTMAP),
    ("alloc::vec::Vec<slotmap::dense::serialize::SerdeSlot<", SLOTMAP),
    ("slab::Slab<", SLAB),
];

#[derive(Default)]
pub(super) struct Survey {
    /// Some part of the type asks the bytes what they hold.
    pub(super) needs_names: bool,
    /// Why no format can carry the type.
    pub(super) refusal: Option<Error>,
    /// Which part this pass takes, at each depth.
    route: Vec<usize>,
    /// The names of the parts that it has taken so far. An option's content has none.
    path: Vec<Option<String>>,
    has_pass_ended: bool,
    /// How many made-up values it is within.
    filling: usize,
    /// The type of the innermost.
    wanted: &'static str,
    visitors_met: BTreeSet<&'static str>,
    layouts: Layouts,
}

impl Survey {
    pub(super) fn of<T: DeserializeOwned>() -> Self {
        let mut survey = Self::default();
        for _ in 0..MAX_PASSES {
            let _ = T::deserialize(&mut survey);
            survey.route.truncate(survey.path.len());
            let Some(deepest) = survey.route.last_mut() else { break };
            *deepest += 1;
            survey.path.clear();
            (survey.has_pass_ended, survey.filling) = (false, 0);
        }
        survey
    }

    fn end_pass<T>(&mut self) -> Result<T, Error> {
        self.has_pass_ended = true;
        Err(Error::new(""))
    }

    /// Goes into the next of a value's `parts`, and gives which. A type with a `visitor` of its own
    /// is gone into only where it is first met, since it may hold itself.
    fn enter(
        &mut self,
        parts: usize,
        visitor: Option<&'static str>,
        name_of: &dyn Fn(usize) -> Option<String>,
    ) -> Result<usize, Error> {
        let depth = self.path.len();
        if depth == self.route.len() && !self.has_pass_ended {
            let is_new = visitor.is_none_or(|visitor| self.visitors_met.insert(visitor));
            self.route.push(if is_new && depth < MAX_DEPTH { 0 } else { parts });
        }
        match self.route.get(depth) {
            Some(&part) if part < parts && !self.has_pass_ended => {
                self.path.push(name_of(part));
                Ok(part)
            }
            _ => self.end_pass(),
        }
    }

    fn note_collection(&mut self, type_name: &str) {
        if let Some((_, why)) = REFUSED.iter().find(|(start, _)| type_name.starts_with(start)) {
            self.refusal = self.refusal.take().or(Some(Error::changed(self.pointer(), why)));
        }
    }

    fn pointer(&self) -> String {
        self.path.iter().flatten().map(|name| pointer_step(name)).collect()
    }
}

//! The places in a type that may hold more than they serialise.
//!
//! Serde keeps no trace of a `#[serde(skip)]` field, not even its name. But the struct is then
//! larger than the fields that it reads.

use std::any::type_name;
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::Survey;

/// A place where a value may differ from the one that is read back, though their bytes are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlindSpot {
    /// A JSON Pointer, with `*` for any item or key.
    pub path: String,
    /// What may be lost there.
    pub loss: Loss,
}

/// What a [`BlindSpot`] may lose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// A struct of this type has a field that is not serialised.
    SkippedField(&'static str),
    /// A struct of this type has room for a small one, where its padding would be.
    MaybeSkippedField(&'static str),
    /// The value is written through a conversion.
    Conversion,
    /// An `Rc` or `Arc` is read back as a copy of its own.
    Sharing,
    /// The variant of an untagged enum is told only by its content.
    Variant,
}

struct Layout {
    path: String,
    name: &'static str,
    size: usize,
    align: usize,
    /// The size of each field that is read.
    fields: BTreeMap<String, usize>,
}

#[derive(Default)]
pub(super) struct Layouts {
    /// By the route to each.
    structs: BTreeMap<Vec<usize>, Layout>,
    /// Tells the field that is about to be read from the others, but not from its aliases.
    field: Option<String>,
    /// The depth and size of the value that is about to be read.
    part: (usize, usize),
    spots: Vec<BlindSpot>,
}

impl Survey {
    fn is_scouting(&self) -> bool {
        self.filling == 0 && !self.has_pass_ended
    }

    fn note_spot(&mut self, loss: Loss) {
        let spot = BlindSpot { path: self.pointer(), loss };
        if self.is_scouting() && !self.layouts.spots.contains(&spot) {
            self.layouts.spots.push(spot);
        }
    }

    /// An enum's variant has no `visitor` of its own, and is as large as the largest.
    pub(super) fn note_struct<T>(&mut self, visitor: Option<&'static str>) {
        let is_new = visitor.is_some_and(|visitor| !self.visitors_met.contains(visitor));
        // A visitor that is written by hand may read anything.
        if is_new && self.is_scouting() && visitor.is_some_and(|it| it.contains("__Visitor")) {
            let (name, size, align) = (type_name::<T>(), size_of::<T>(), align_of::<T>());
            let layout =
                Layout { path: self.pointer(), name, size, align, fields: BTreeMap::new() };
            self.layouts.structs.insert(self.route[..self.path.len()].to_vec(), layout);
        }
    }

    pub(super) fn note_field<T>(&mut self, identifier: &T) {
        self.layouts.field = Some(format!("{:?}", std::mem::discriminant(identifier)));
    }

    pub(super) fn note_part<T>(&mut self) {
        let field = self.layouts.field.take();
        let Some((position, parent)) = self.route[..self.path.len()].split_last() else { return };
        if let Some(layout) = self.layouts.structs.get_mut(parent) {
            layout.fields.insert(field.unwrap_or_else(|| position.to_string()), size_of::<T>());
        }
        let name = type_name::<T>();
        let bare = name.trim_start_matches("core::option::Option<");
        let is_boxed = bare.starts_with("alloc::");
        self.layouts.part = (self.path.len(), if is_boxed { 0 } else { size_of::<T>() });
        if bare.starts_with("alloc::rc::") || bare.starts_with("alloc::sync::") {
            self.note_spot(Loss::Sharing);
        } else if name.contains("__DeserializeWith") {
            self.note_spot(Loss::Conversion);
        }
    }

    pub(super) fn note_number(&mut self, size: usize) {
        if self.layouts.part.0 == self.path.len() && self.layouts.part.1 > size {
            self.note_spot(Loss::Conversion);
        }
    }

    pub(super) fn note_untyped(&mut self) {
        self.note_spot(Loss::Variant);
    }
}

/// The blind spots of `T`. A struct that is in several places has only the first.
pub fn blind_spots<T: DeserializeOwned>() -> Vec<BlindSpot> {
    let Layouts { structs, spots, .. } = Survey::of::<T>().layouts;
    let with_room =
        structs.into_values().filter_map(|Layout { path, name, size, align, fields }| {
            let loss = match size.saturating_sub(fields.values().sum()) {
                0 => return None,
                spare if spare < align => Loss::MaybeSkippedField(name),
                _ => Loss::SkippedField(name),
            };
            Some(BlindSpot { path, loss })
        });
    with_room.chain(spots).collect()
}

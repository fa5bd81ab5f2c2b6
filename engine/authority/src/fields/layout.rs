//! A declared type without the type, so that most of the engine is compiled once for all games.
//!
//! A value is a row: its kind, then one code for each of its fields' numbers, then zeros up to the
//! length of the longest kind. Its numbers are laid out in the same way.

use std::fmt::Write;
use std::ops::Range;

use super::shape::{Shape, wrapped};
use super::{Declaration, Spec};
use crate::BuildError;

/// The globals and an avatar then always fit in one datagram.
pub(crate) const MAX_NUMBERS: usize = 100;

/// Room for any value's numbers.
pub(crate) type Scratch = [f64; MAX_NUMBERS + 1];

#[derive(Clone, Debug)]
pub(crate) struct Field {
    name: &'static str,
    spec: Spec,
    is_reliable: bool,
    pub(crate) place: Range<usize>,
    /// The largest code of each of its numbers.
    pub(crate) last_codes: Vec<u32>,
}

/// One code of a row.
#[doc(hidden)]
pub struct Column {
    pub field: &'static str,
    pub place: usize,
    pub shape: Shape,
    pub last_code: u32,
    pub is_reliable: bool,
}

/// What differs between two rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Change {
    pub(crate) any: bool,
    pub(crate) reliable: bool,
    /// In a field that is extrapolated.
    pub(crate) movement: bool,
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Layout {
    pub(crate) kinds: Vec<Vec<Field>>,
    row_len: usize,
}

/// Rows are a few numbers long, so a call to `memcmp` would cost more than it saves.
#[inline]
pub(crate) fn differ(a: &[u32], b: &[u32]) -> bool {
    a.iter().zip(b).any(|(a, b)| a != b)
}

impl Field {
    fn moves(&self) -> bool {
        self.spec.shape != Shape::Discrete
    }
}

impl Layout {
    pub(super) fn new(kinds: Vec<Vec<Declaration>>) -> Result<Self, BuildError> {
        let mut layout = Self { kinds: Vec::new(), row_len: 1 };
        for declarations in kinds {
            let (mut fields, mut end) = (Vec::new(), 1);
            for Declaration { name, spec, is_reliable } in declarations {
                let refuse = |cause| BuildError::BadField { name, cause };
                spec.check().map_err(refuse)?;
                end += spec.count;
                if end > MAX_NUMBERS + 1 {
                    return Err(refuse("a value can have at most 100 numbers"));
                }
                let last_codes = (0..spec.count).map(|index| spec.last_code(index)).collect();
                let place = end - spec.count..end;
                fields.push(Field { name, spec, is_reliable, place, last_codes });
            }
            layout.kinds.push(fields);
            layout.row_len = layout.row_len.max(end);
        }
        Ok(layout)
    }

    pub fn row_len(&self) -> usize {
        self.row_len
    }

    pub(crate) fn fields(&self, row: &[u32]) -> &[Field] {
        &self.kinds[row[0] as usize]
    }

    pub fn columns(&self, row: &[u32]) -> impl Iterator<Item = Column> {
        self.fields(row).iter().flat_map(|it| {
            let (field, shape, is_reliable) = (it.name, it.spec.shape, it.is_reliable);
            let codes = it.place.clone().zip(it.last_codes.iter().copied());
            codes.map(move |(place, last_code)| Column {
                field,
                place,
                shape,
                last_code,
                is_reliable,
            })
        })
    }

    /// Text that differs if two ends would read a row differently.
    pub(crate) fn describe(&self) -> String {
        let mut text = String::new();
        for fields in &self.kinds {
            for Field { name, spec: Spec { shape, count, min, max, step }, .. } in fields {
                let _ = write!(text, "{name} {count} {shape:?} {min}..={max} by {step}, ");
            }
            text.push(';');
        }
        text
    }

    /// Gives the name of a field that was out of its range.
    pub(super) fn quantise(&self, numbers: &[f64], row: &mut [u32]) -> Option<&'static str> {
        row.fill(0);
        row[0] = numbers[0] as u32;
        let mut outside = None;
        for Field { name, spec, place, last_codes, .. } in self.fields(row) {
            let last = last_codes.last().copied().unwrap_or(0);
            if !spec.quantise(&numbers[place.clone()], last, &mut row[place.clone()]) {
                outside.get_or_insert(*name);
            }
        }
        outside
    }

    pub(crate) fn restore(&self, row: &[u32], numbers: &mut [f64]) {
        numbers[0] = row[0].into();
        for Field { spec, place, .. } in self.fields(row) {
            spec.restore(&row[place.clone()], &mut numbers[place.clone()]);
        }
    }

    /// Restores only the fields in which `row` differs from `old`, which is of the same kind.
    pub(crate) fn restore_changed(&self, old: &[u32], row: &[u32], numbers: &mut [f64]) {
        for Field { spec, place, .. } in self.differing(old, row) {
            spec.restore(&row[place.clone()], &mut numbers[place.clone()]);
        }
    }

    /// The numbers at this `fraction` of the way from one row to another, or past it.
    pub(crate) fn blend(&self, [from, to]: [&[u32]; 2], fraction: f64, numbers: &mut [f64]) {
        if from[0] != to[0] {
            return self.restore(if fraction < 1.0 { from } else { to }, numbers);
        }
        self.restore(from, numbers);
        let mut target = [0.0; MAX_NUMBERS];
        for Field { spec, place, .. } in self.differing(from, to) {
            spec.restore(&to[place.clone()], &mut target[..spec.count]);
            spec.blend(&mut numbers[place.clone()], &target[..spec.count], fraction);
        }
    }

    fn differing(&self, a: &[u32], b: &[u32]) -> impl Iterator<Item = &Field> {
        self.fields(a)
            .iter()
            .filter(move |field| differ(&a[field.place.clone()], &b[field.place.clone()]))
    }

    pub(crate) fn change(&self, old: &[u32], new: &[u32]) -> Change {
        if old[0] != new[0] {
            return Change { any: true, reliable: true, movement: true };
        }
        self.differing(old, new).fold(Change::default(), |change, field| Change {
            any: true,
            reliable: change.reliable || field.is_reliable,
            movement: change.movement || field.moves(),
        })
    }

    /// The first field in which two rows differ, with its numbers in each.
    pub fn first_difference(&self, a: &[u32], b: &[u32]) -> Option<(&'static str, [Vec<f64>; 2])> {
        if a[0] != b[0] {
            return Some(("its kind", [a, b].map(|row| vec![row[0].into()])));
        }
        let Field { name, spec, place, .. } = self.differing(a, b).next()?;
        let numbers = |row: &[u32]| {
            let mut numbers = vec![0.0; spec.count];
            spec.restore(&row[place.clone()], &mut numbers);
            numbers
        };
        Some((name, [a, b].map(numbers)))
    }

    fn places_of(&self, numbers: &[f64], shape: Shape) -> impl Iterator<Item = usize> + use<'_> {
        let fields = self.kinds[numbers[0] as usize].iter();
        fields.filter(move |field| field.spec.shape == shape).flat_map(|field| field.place.clone())
    }

    /// The coarsest step of any position.
    pub fn position_step(&self) -> f64 {
        let specs = self.kinds.iter().flatten().map(|field| field.spec);
        specs.filter(|spec| spec.shape == Shape::Position).map(|it| it.step).fold(0.0, f64::max)
    }

    /// Between the positions of two rows; 0 if they are of different kinds.
    pub fn distance(&self, a: &[u32], b: &[u32]) -> f64 {
        let [mut from, mut to, mut offset] = [[0.0; MAX_NUMBERS + 1]; 3];
        self.restore(a, &mut from);
        self.restore(b, &mut to);
        if a[0] == b[0] { self.add_offset([&from, &to], &mut offset) } else { 0.0 }
    }

    /// Changes a row's first number by an eighth of its range, or at most 64 steps.
    pub fn nudge(&self, row: &mut [u32]) {
        if let Some(Field { place, last_codes, .. }) =
            self.fields(row).iter().find(|it| !it.place.is_empty())
        {
            let (code, last) = (&mut row[place.start], last_codes[0]);
            let amount = last.div_ceil(8).min(64);
            *code = code.checked_sub(amount).unwrap_or(*code + amount).min(last);
        }
    }

    /// Adds to `offset` what takes the positions and angles of `to` back to those of `from`, and
    /// gives the distance between the positions.
    pub(crate) fn add_offset(&self, [from, to]: [&[f64]; 2], offset: &mut [f64]) -> f64 {
        for place in self.places_of(to, Shape::Angle) {
            offset[place] = wrapped(offset[place] + from[place] - to[place]);
        }
        let squares = self.places_of(to, Shape::Position).map(|place| {
            offset[place] += from[place] - to[place];
            (from[place] - to[place]) * (from[place] - to[place])
        });
        squares.sum::<f64>().sqrt()
    }
}

//! What a decoder finds out about a type by failing to read it, and what it is asked to note.
//!
//! Serde does not say which fields have a default, which names are aliases, or which variants are
//! skipped. Most values need none of that, and their decoder has no hints.

use std::collections::BTreeMap;

/// One field of one type of struct.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Field {
    pub(super) visitor: &'static str,
    /// The visitors of an enum's struct variants all have one name.
    pub(super) names: &'static [&'static str],
    pub(super) position: usize,
}

/// A variant, by its enum's name and the number that it is written with.
pub(super) type VariantNumber = (&'static str, u32);

/// The most skipped variants of one enum that are looked for.
pub(super) const MAX_SKIPPED: u32 = 8;

/// How many variants are skipped before each of these.
pub(super) type Gaps = BTreeMap<VariantNumber, u32>;

/// As many are skipped before a variant as before any earlier one.
pub(super) fn skipped_before(gaps: &Gaps, (name, number): VariantNumber) -> u32 {
    gaps.range((name, 0)..=(name, number)).map(|(_, skipped)| *skipped).max().unwrap_or(0)
}

#[derive(Default)]
pub(super) struct Hints {
    /// The fields that are `None` when they are left out, as they have no serde default.
    pub(super) without_default: Vec<Field>,
    /// The fields whose names are not at their positions among the names, because of aliases.
    pub(super) displaced: Vec<(Field, &'static str)>,
    /// One of those lists has just grown, and the value must be read again.
    pub(super) has_learnt: bool,
    /// How many bytes were left at each mark of a skipped field that a struct took for its own.
    pub(super) marks_taken: Vec<usize>,
    pub(super) gaps: Gaps,
    /// If it is wanted, each variant that was met, once.
    pub(super) variants: Option<Vec<VariantNumber>>,
    /// If it is wanted, how many bytes were left at each number.
    pub(super) numbers: Option<Vec<usize>>,
}

impl Hints {
    /// The number by which serde reads a variant, of an enum with so many `names`.
    #[cold]
    pub(super) fn index_of(&mut self, variant: VariantNumber, names: usize) -> u32 {
        if let Some(met) = self.variants.as_mut().filter(|met| !met.contains(&variant))
            && variant.1 < names as u32 + MAX_SKIPPED
        {
            met.push(variant);
        }
        variant.1 - skipped_before(&self.gaps, variant)
    }

    /// Notes `count` numbers that start one byte apart.
    #[cold]
    pub(super) fn note_numbers(&mut self, bytes_left: usize, count: usize) {
        if let Some(numbers) = &mut self.numbers {
            numbers.extend((0..count.min(bytes_left)).map(|at| bytes_left - at));
        }
    }
}

//! Reads the bytes of a value whose enums have a skipped variant that is not their last.
//!
//! Serde counts a skipped variant when it writes a variant's number, and not when it reads one. A
//! value that is sent then goes in the named form, but a dump has only the bytes that were summed.
//! So the gaps are guessed, and a guess is right if its value gives those same bytes.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::iter::repeat;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::decode::decode_with;
use super::encode::encode;
use super::hints::{Gaps, Hints, MAX_SKIPPED, VariantNumber, skipped_before};

/// The bytes may be a hostile peer's, so the search reads only so many in all.
const MAX_BYTES_READ: usize = 64 << 20;
const MAX_GUESSES: usize = 20_000;

/// A guess that did not give the bytes back. The greatest is the most promising.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Miss {
    is_whole: bool,
    /// How many bytes its value gives back, or else how many were read before the error.
    reach: usize,
    gaps: Reverse<Gaps>,
    /// Those that were met.
    variants: Vec<VariantNumber>,
}

fn attempt<T: Serialize + DeserializeOwned>(bytes: &[u8], gaps: Gaps) -> Result<T, Miss> {
    let mut hints = Some(Box::new(Hints { gaps, variants: Some(Vec::new()), ..Hints::default() }));
    let (value, rest) = decode_with::<T>(bytes, &mut hints);
    let mut again = Vec::new();
    let value = value.ok().filter(|value| rest.is_empty() && encode(value, &mut again).is_ok());
    let (is_whole, reach) = match value {
        Some(value) if again == bytes => return Ok(value),
        Some(_) => (true, again.iter().zip(bytes).take_while(|(a, b)| a == b).count()),
        None => (false, bytes.len() - rest.len()),
    };
    let Hints { gaps, variants, .. } = *hints.unwrap_or_default();
    Err(Miss { is_whole, reach, gaps: Reverse(gaps), variants: variants.unwrap_or_default() })
}

pub(in crate::canonical) fn decode_across_gaps<T: Serialize + DeserializeOwned>(
    bytes: &[u8],
) -> Option<T> {
    let mut guesses_left = (MAX_BYTES_READ / bytes.len().max(1)).min(MAX_GUESSES);
    let (mut open, mut tried) = (BinaryHeap::new(), BTreeSet::new());
    let mut guesses = vec![Gaps::new()];
    loop {
        for gaps in guesses.into_iter().filter(|gaps| tried.insert(gaps.clone())) {
            guesses_left = guesses_left.checked_sub(1)?;
            match attempt(bytes, gaps) {
                Ok(value) => return Some(value),
                Err(miss) => open.push(miss),
            }
        }
        // A wrong guess can get further than a right one, so the others stay open.
        let Miss { gaps: Reverse(gaps), variants, .. } = open.pop()?;
        let widened = |(variant, more): (&VariantNumber, u32)| {
            let mut wider = gaps.clone();
            let skipped = skipped_before(&gaps, *variant) + more;
            wider.retain(|it, known| it.0 != variant.0 || it.1 < variant.1 || *known > skipped);
            wider.insert(*variant, skipped);
            (skipped <= variant.1.min(MAX_SKIPPED)).then_some(wider)
        };
        let choices = (1..=MAX_SKIPPED).flat_map(|more| variants.iter().rev().zip(repeat(more)));
        guesses = choices.filter_map(widened).collect();
    }
}

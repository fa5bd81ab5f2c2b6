//! The bytes of a serde value that depend on neither the platform nor a map's iteration order.
//!
//! | Value | Bytes |
//! |---|---|
//! | Integer, `char` | Little-endian at its own width; `usize` and `isize` take 8 |
//! | Float | Its bits, with every NaN written as the same one; `-0.0` differs from `0.0` |
//! | `bool`, `Option` | 0 or 1, then any content |
//! | Length, enum variant | LEB128 |
//! | Struct, tuple | Its fields in order, without names |
//! | Map, `HashSet` | Its length, then its entries sorted by their bytes |
//!
//! The bytes hold no names or types, so a value that needs them (serde's `untagged`, `tag` and
//! `flatten`) can be encoded, and so checksummed, but not decoded.

mod collections;
mod decode;
mod encode;
mod row;
mod sink;

use std::fmt::Display;

pub use decode::{decode, decode_prefix};
pub use encode::{encode, encode_from, encodes_to};

/// Stands, with the field's name after it, for a field that `skip_serializing_if` left out. Its
/// first byte starts no `Option`, which is what most such fields are.
const SKIPPED_FIELD: &[u8] = b"\xffskipped";

/// Why a value could not be encoded or decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
// A thin box keeps `Result<(), Error>` in a register on the encoder's hot path.
#[allow(clippy::box_collection)]
pub struct Error(Box<String>);

impl Error {
    #[cold]
    pub(crate) fn new(message: impl Display) -> Self {
        Self(Box::new(message.to_string()))
    }
}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}

/// Whether `I` iterates over a hash set. Serde passes sets and lists through the same method, and
/// the iterator's type is all that tells them apart.
#[inline]
pub(crate) fn is_hash_set_iterator<I>() -> bool {
    let name = std::any::type_name::<I>();
    name.starts_with("std::collections::hash::set::") || name.starts_with("hashbrown::set::")
}

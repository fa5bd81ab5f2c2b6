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
mod error;
mod parts;
mod row;
mod sink;

pub use decode::{decode, decode_prefix};
pub use encode::{encode, encode_from, encodes_to};
pub use error::Error;

/// Stands, with the field's name after it, for a field that `skip_serializing_if` left out. Its
/// first byte starts no `Option`, which is what most such fields are.
const SKIPPED_FIELD: &[u8] = b"\xffskipped";

/// Whether `I` iterates over a hash set. Serde passes sets and lists through the same method, and
/// the iterator's type is all that tells them apart.
#[inline]
pub(crate) fn is_hash_set_iterator<I>() -> bool {
    let name = std::any::type_name::<I>();
    name.starts_with("std::collections::hash::set::") || name.starts_with("hashbrown::set::")
}

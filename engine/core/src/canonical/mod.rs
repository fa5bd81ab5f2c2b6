//! The bytes of a serde value that depend on neither the platform nor a hash map's order.
//!
//! They have two [forms](Form). The compact form holds no names or types:
//!
//! | Value | Bytes |
//! |---|---|
//! | Integer, `char` | Little-endian at its own width; `usize` and `isize` take 8 |
//! | Float | Its bits, with every NaN written as the same one; `-0.0` differs from `0.0` |
//! | `bool`, `Option` | 0 or 1, then any content |
//! | Length, enum variant | LEB128 |
//! | Struct, tuple | Its fields in order, without names |
//! | List, `BTreeMap`, `IndexMap` | Its length, then its entries in their own order |
//! | Any other map, a hash set | Its length, then its entries sorted by a hash of their keys' bytes |
//!
//! The named form has a type before each value, and the names of fields and variants. It is for
//! the types that cannot be read without them, such as those with serde's `untagged`, `tag` or
//! `flatten`.
//!
//! [`encode_state`] gives the bytes that a checksum covers, and [`pack`] those that are sent or
//! stored. They are the same bytes unless those would read back as another value.

mod compact;
mod entries;
mod error;
mod form;
mod named;
mod order;
mod pack;
mod ranking;
mod survey;

pub use compact::{decode, decode_prefix, encode, encode_as_format_1, encode_from, encodes_to};
pub use error::Error;
pub use form::{Form, encode_state};
pub(crate) use order::Order;
pub use pack::{
    check_state, number_offsets, pack, pack_input, packs_to, unpack, unpack_exactly, unpack_prefix,
};

#[doc(hidden)]
pub use survey::{BlindSpot, Loss, blind_spots};

/// Bytes from another machine must not be able to overflow the stack.
const MAX_DEPTH: u32 = 256;

#[inline]
fn f32_bits(value: f32) -> u32 {
    if value.is_nan() { 0x7fc0_0000 } else { value.to_bits() }
}

#[inline]
fn f64_bits(value: f64) -> u64 {
    if value.is_nan() { 0x7ff8 << 48 } else { value.to_bits() }
}

#[inline]
fn take_leb128(bytes: &mut &[u8]) -> Result<u32, Error> {
    let mut value = 0_u64;
    for shift in (0..35).step_by(7) {
        let byte = *bytes.split_off_first().ok_or_else(Error::ended_early)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return u32::try_from(value).map_err(Error::new);
        }
    }
    Err(Error::new("a length or variant number is too large"))
}

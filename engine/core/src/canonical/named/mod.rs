//! The named form: each value after its type, with the names of fields and variants.
//!
//! Its model is JSON's, with exact numbers: a struct is a map, a unit variant is text, and any other
//! variant is a map with one entry. Serde buffers a value with `untagged`, `tag` or `flatten`, and
//! then reads it as human-readable whatever the format is. So this form says that it is too.

mod decode;
mod encode;
mod parts;

pub(super) use decode::{decode_prefix, number_offsets};
pub(super) use encode::{encode, encode_as_iterated, unknown_orders};

/// What the bytes start with. A compact value that happens to start so is sent in this form.
const MAGIC: &[u8; 8] = b"\xffnamed\x00\xfe";

#[inline]
pub(super) fn is_named(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The CRC-32 of a value's canonical bytes, if these are not they but have its maps as they iterate.
pub(super) fn sum_of_sorted(bytes: &[u8]) -> Option<u32> {
    let rest = bytes.strip_prefix(MAGIC)?.strip_prefix(&[tag::AS_ITERATED])?;
    rest.first_chunk().copied().map(u32::from_le_bytes)
}

/// The byte before each value.
mod tag {
    pub(super) const UNIT: u8 = 0;
    pub(super) const NONE: u8 = 1;
    pub(super) const SOME: u8 = 2;
    pub(super) const FALSE: u8 = 3;
    pub(super) const TRUE: u8 = 4;
    pub(super) const U8: u8 = 5;
    pub(super) const U16: u8 = 6;
    pub(super) const U32: u8 = 7;
    pub(super) const U64: u8 = 8;
    pub(super) const U128: u8 = 9;
    pub(super) const I8: u8 = 10;
    pub(super) const I16: u8 = 11;
    pub(super) const I32: u8 = 12;
    pub(super) const I64: u8 = 13;
    pub(super) const I128: u8 = 14;
    pub(super) const F32: u8 = 15;
    pub(super) const F64: u8 = 16;
    pub(super) const CHAR: u8 = 17;
    /// These two are followed by a length in LEB128.
    pub(super) const TEXT: u8 = 18;
    pub(super) const BYTES: u8 = 19;
    /// These two go on until [`END`].
    pub(super) const LIST: u8 = 20;
    pub(super) const MAP: u8 = 21;
    pub(super) const END: u8 = 22;
    /// Only before the whole value, and followed by a CRC-32.
    pub(super) const AS_ITERATED: u8 = 23;
    /// Plus its length, for text that is shorter than 128 bytes.
    pub(super) const SHORT_TEXT: u8 = 128;
}

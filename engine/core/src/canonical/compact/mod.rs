//! The compact form: a value's numbers and text, with no names or types.

mod collections;
mod decode;
mod encode;
mod gaps;
mod hints;
mod parts;
mod row;
mod sink;

pub(super) use decode::number_offsets;
pub use decode::{decode, decode_prefix};
pub(super) use encode::encode_noting_order;
pub use encode::{encode, encode_as_format_1, encode_from, encodes_to};
pub(super) use gaps::decode_across_gaps;

/// Stands, with the field's name after it, for a field that `skip_serializing_if` left out. Its
/// first byte starts no `Option`, which is what most such fields are.
const SKIPPED_FIELD: &[u8] = b"\xffskipped";

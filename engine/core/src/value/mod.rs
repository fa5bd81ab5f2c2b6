//! A state as a tree with field names, for diffs and dumps.

mod capture;
mod parse;

use std::fmt;

use serde::{Serialize, Serializer};

use crate::Snapshot;
use crate::canonical::{self, Error};

/// Any serde value as a tree.
///
/// It serialises and displays as JSON. Floats that JSON lacks become the strings `"NaN"`,
/// `"Infinity"` and `"-Infinity"`, and `-0.0` keeps its sign. It deserialises from JSON only,
/// to a tree that displays the same numbers; JSON does not say which floats were `f32`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `None` or `()`.
    Null,
    /// A `bool`.
    Bool(bool),
    /// Any integer but a `u128` past `i128::MAX`, which becomes text.
    Integer(i128),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A string, a `char` or the name of a unit variant.
    Text(String),
    /// A sequence, set or tuple.
    List(Vec<Value>),
    /// A struct in field order, an `IndexMap` in its own, or any other map in key order.
    Object(Vec<(String, Value)>),
}

impl Value {
    /// The tree of `value`.
    ///
    /// # Errors
    /// If the value's own `Serialize` fails.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        value.serialize(capture::Capture { sorts: true })
    }

    /// The tree of `value`, with its maps and hash sets in the order that they iterate in.
    ///
    /// # Errors
    /// If the value's own `Serialize` fails.
    #[doc(hidden)]
    pub fn unsorted<T: Serialize + ?Sized>(value: &T) -> Result<Self, Error> {
        value.serialize(capture::Capture { sorts: false })
    }

    /// The tree of the `T` whose canonical bytes are `bytes`.
    ///
    /// # Errors
    /// If the bytes do not decode to a `T` that encodes back to them.
    pub fn from_canonical<T: Snapshot>(bytes: &[u8]) -> Result<Self, Error> {
        Self::of(&canonical::unpack_exactly::<T>(bytes)?)
    }

    /// The tree that its JSON reads back as, which is how it compares with one from a file. `None`
    /// if it nests too deeply to be read.
    #[doc(hidden)]
    pub fn as_read(&self) -> Option<Self> {
        serde_json::from_str(&self.to_string()).ok()
    }

    /// Whether this is an integer or a float.
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::F32(_) | Self::F64(_))
    }
}

fn name_of_non_finite(value: f64) -> &'static str {
    match value {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(value) => out.serialize_bool(*value),
            Self::Integer(value) => out.serialize_i128(*value),
            Self::F32(value) if value.is_finite() => out.serialize_f32(*value),
            Self::F64(value) if value.is_finite() => out.serialize_f64(*value),
            Self::F32(value) => out.serialize_str(name_of_non_finite((*value).into())),
            Self::F64(value) => out.serialize_str(name_of_non_finite(*value)),
            Self::Text(text) => out.serialize_str(text),
            Self::List(items) => out.collect_seq(items),
            Self::Object(fields) => out.serialize_newtype_struct(IN_ORDER, &InOrder(fields)),
        }
    }
}

/// Marks a map whose order [`Value::of`] must keep.
const IN_ORDER: &str = "$InOrder";

struct InOrder<'a>(&'a [(String, Value)]);

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

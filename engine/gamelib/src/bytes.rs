//! A foreign game's inputs and states, which are only bytes, as the serde types that the engine takes.

use std::fmt;
use std::marker::PhantomData;

use lagstorm_core::{RAW_BYTES_FIELD, UNDESCRIBED_FIELD, Value};
use serde::de::{self, SeqAccess, Visitor};
use serde::ser::SerializeTuple;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::{SmallVec, smallvec};

use crate::instance::Owed;
use crate::{Fault, description};

/// Finds the game that some bytes belong to. Serde makes values from nothing but their type, so
/// the type must know.
pub trait Dialect: Clone + PartialEq + Send + 'static {
    /// The bytes in one player's input.
    fn input_size() -> usize;

    /// The JSON that the game gives for a saved state, if it describes itself.
    fn describe(state: &[u8]) -> Option<Result<Vec<u8>, Fault>>;

    /// Has the game bring one player's input within its rules.
    fn validate_input(input: &mut [u8]) -> Result<(), Fault>;

    /// Hears why a state is shown only as bytes.
    fn note_undescribed(_why: &str) {}

    /// Unwinds, as [`Game`](lagstorm_core::Game)'s methods give no errors.
    fn fail(fault: Fault) -> !;
}

/// One player's input.
#[derive(Clone, PartialEq)]
pub struct InputBytes<D>(pub(crate) SmallVec<[u8; 16]>, PhantomData<D>);

impl<D: Dialect> InputBytes<D> {
    /// The input that starts with `bytes`, and is otherwise zeros.
    pub fn new(bytes: &[u8]) -> Self {
        let mut input = Self::default();
        input.0.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
        input
    }
}

impl<D: Dialect> Default for InputBytes<D> {
    fn default() -> Self {
        Self(smallvec![0; D::input_size()], PhantomData)
    }
}

impl<D> Serialize for InputBytes<D> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut tuple = out.serialize_tuple(self.0.len())?;
        self.0.iter().try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

impl<'de, D: Dialect> Deserialize<'de> for InputBytes<D> {
    fn deserialize<R: Deserializer<'de>>(from: R) -> Result<Self, R::Error> {
        match from.is_human_readable() {
            true => from.deserialize_any(Self::default()),
            false => from.deserialize_tuple(D::input_size(), Self::default()),
        }
    }
}

/// A scenario's script gives a list of bytes, or one little-endian number.
impl<'de, D> Visitor<'de> for InputBytes<D> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a list or a number that fits in {} bytes", self.0.len())
    }

    fn visit_u64<E: de::Error>(mut self, number: u64) -> Result<Self, E> {
        if (u64::BITS - number.leading_zeros()).div_ceil(8) as usize > self.0.len() {
            return Err(E::invalid_value(de::Unexpected::Unsigned(number), &self));
        }
        self.0.iter_mut().zip(number.to_le_bytes()).for_each(|(to, from)| *to = from);
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut bytes: A) -> Result<Self, A::Error> {
        for byte in &mut self.0 {
            let Some(given) = bytes.next_element()? else { break };
            *byte = given;
        }
        Ok(self)
    }
}

/// A saved state. Its tree has the fields that the game describes, and then its bytes.
pub struct StateBytes<D> {
    pub(crate) bytes: Vec<u8>,
    /// In place of `bytes`.
    pub(crate) owed: Option<Box<dyn Owed>>,
    dialect: PhantomData<D>,
}

impl<D> Default for StateBytes<D> {
    fn default() -> Self {
        Self { bytes: Vec::new(), owed: None, dialect: PhantomData }
    }
}

impl<D: Dialect> StateBytes<D> {
    pub(crate) fn get(&self) -> &[u8] {
        let bytes = self.owed.as_ref().map_or(Ok(&self.bytes[..]), |owed| owed.bytes());
        bytes.unwrap_or_else(|fault| D::fail(fault))
    }
}

impl<D: Dialect> Serialize for StateBytes<D> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let bytes = self.get();
        if !out.is_human_readable() {
            return out.serialize_bytes(bytes);
        }
        let described = D::describe(bytes).map_or(Ok(Vec::new()), |json| {
            description::fields(&json.map_err(|fault| fault.to_string())?)
        });
        // A dump with only offsets is far better than none.
        let mut fields = described.unwrap_or_else(|why| {
            D::note_undescribed(&why);
            vec![(UNDESCRIBED_FIELD.to_owned(), Value::Text(why))]
        });
        fields.push((RAW_BYTES_FIELD.to_owned(), Value::Text(hex::encode(bytes))));
        Value::Object(fields).serialize(out)
    }
}

impl<'de, D> Deserialize<'de> for StateBytes<D> {
    fn deserialize<R: Deserializer<'de>>(from: R) -> Result<Self, R::Error> {
        <&[u8]>::deserialize(from).map(|bytes| Self { bytes: bytes.to_vec(), ..Self::default() })
    }
}

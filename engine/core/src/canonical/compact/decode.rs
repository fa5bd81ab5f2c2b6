//! The compact form to values. The bytes may come from another machine, so nothing in them is trusted.

use std::any::type_name;

use serde::de::{DeserializeOwned, Deserializer, Visitor};

use super::hints::{Field, Hints};
use super::parts::{Fields, Items, Variant};
use crate::canonical::{Error, MAX_DEPTH, take_leb128};

/// Items can take no bytes at all, so the input's length alone does not bound their number.
const SPARE_ITEMS: usize = 1 << 16;

/// Reads a value that takes up all of `bytes`.
///
/// # Errors
/// If the bytes are not those of a `T`.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    decode_prefix(bytes).and_then(Error::if_left_over)
}

/// Reads a value from the start of `bytes`, and returns it with the bytes after it.
///
/// # Errors
/// If the bytes do not start with those of a `T`.
#[inline]
pub fn decode_prefix<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Error> {
    let (value, rest) = decode_with(bytes, &mut None);
    Ok((value?, rest))
}

/// Gives the bytes that were not read, even after an error.
#[inline(always)]
pub(super) fn decode_with<'a, T: DeserializeOwned>(
    bytes: &'a [u8],
    hints: &mut Option<Box<Hints>>,
) -> (Result<T, Error>, &'a [u8]) {
    let items_left = bytes.len().saturating_mul(2).saturating_add(SPARE_ITEMS);
    // A type has only so many fields to learn of.
    loop {
        let mut decoder = Decoder { bytes, depth: 0, items_left, hints: hints.take() };
        let value = T::deserialize(&mut decoder);
        *hints = decoder.hints;
        let Some(hints) = hints.as_mut().filter(|hints| hints.has_learnt) else {
            return (value, decoder.bytes);
        };
        hints.has_learnt = false;
        hints.marks_taken.clear();
        hints.numbers.iter_mut().for_each(Vec::clear);
    }
}

/// Where the lowest byte of each number is. A string of bytes counts as so many numbers.
pub(in crate::canonical) fn number_offsets<T: DeserializeOwned>(bytes: &[u8]) -> Vec<usize> {
    let mut hints = Some(Box::new(Hints { numbers: Some(Vec::new()), ..Hints::default() }));
    let _ = decode_with::<T>(bytes, &mut hints);
    let numbers = hints.and_then(|hints| hints.numbers).into_iter().flatten();
    numbers.map(|left| bytes.len() - left).collect()
}

pub(super) struct Decoder<'de> {
    pub(super) bytes: &'de [u8],
    depth: u32,
    items_left: usize,
    pub(super) hints: Option<Box<Hints>>,
}

impl<'de> Decoder<'de> {
    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (taken, rest) = self.bytes.split_first_chunk().ok_or_else(Error::ended_early)?;
        self.bytes = rest;
        Ok(*taken)
    }

    fn flag(&mut self) -> Result<bool, Error> {
        match self.take()? {
            [0] => Ok(false),
            [1] => Ok(true),
            [other] => Err(Error::new(format_args!("{other} stands where 0 or 1 belongs"))),
        }
    }

    #[inline]
    fn number(&mut self) -> Result<u32, Error> {
        take_leb128(&mut self.bytes)
    }

    fn counted_bytes(&mut self) -> Result<&'de [u8], Error> {
        let len = self.number()? as usize;
        self.bytes.split_off(..len).ok_or_else(Error::ended_early)
    }

    fn item_count(&mut self) -> Result<usize, Error> {
        let count = self.number()? as usize;
        self.items_left = self.items_left.checked_sub(count).ok_or_else(Error::ended_early)?;
        Ok(count)
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::too_deep());
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }
}

macro_rules! little_endian {
    ($($method:ident, $visit:ident: $type:ty;)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            if let Some(hints) = &mut self.hints {
                hints.note_numbers(self.bytes.len(), 1);
            }
            visitor.$visit(<$type>::from_le_bytes(self.take()?))
        }
    )*};
}

/// Implements methods by calling another, which needs none of their arguments but the visitor.
macro_rules! same_as {
    ($($method:ident($($unused:ty),*) => $other:ident;)*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value, Error> {
            self.$other(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Decoder<'de> {
    type Error = Error;

    little_endian! {
        deserialize_i8, visit_i8: i8;
        deserialize_i16, visit_i16: i16;
        deserialize_i32, visit_i32: i32;
        deserialize_i64, visit_i64: i64;
        deserialize_i128, visit_i128: i128;
        deserialize_u8, visit_u8: u8;
        deserialize_u16, visit_u16: u16;
        deserialize_u32, visit_u32: u32;
        deserialize_u64, visit_u64: u64;
        deserialize_u128, visit_u128: u128;
        deserialize_f32, visit_f32: f32;
        deserialize_f64, visit_f64: f64;
    }

    same_as! {
        deserialize_string() => deserialize_str;
        deserialize_byte_buf() => deserialize_bytes;
        deserialize_unit_struct(&'static str) => deserialize_unit;
        deserialize_identifier() => deserialize_any;
        deserialize_ignored_any() => deserialize_any;
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::new(
            "the type needs names in its data (serde's `untagged`, `tag` or `flatten`), \
             and these bytes hold none",
        ))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.flag()?)
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_char(char::try_from(u32::from_le_bytes(self.take()?)).map_err(Error::new)?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(str::from_utf8(self.counted_bytes()?).map_err(Error::new)?)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let bytes = self.counted_bytes()?;
        if let Some(hints) = &mut self.hints {
            hints.note_numbers(self.bytes.len() + bytes.len(), bytes.len());
        }
        visitor.visit_borrowed_bytes(bytes)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.flag()? {
            self.nested(|inner| visitor.visit_some(inner))
        } else {
            visitor.visit_none()
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.nested(|inner| visitor.visit_newtype_struct(inner))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let count = self.item_count()?;
        self.deserialize_tuple(count, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.nested(|decoder| visitor.visit_seq(Items { decoder, len, taken: 0 }))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let len = self.item_count()?;
        self.nested(|decoder| visitor.visit_map(Items { decoder, len, taken: 0 }))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.nested(|decoder| {
            let next = Field { visitor: type_name::<V>(), names, position: 0 };
            let mut fields = Fields { decoder, next, left_out: None };
            visitor.visit_seq(&mut fields).inspect_err(|_| fields.note_failure())
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let number = self.number()?;
        let variant = (type_name::<V::Value>(), number);
        let index =
            self.hints.as_mut().map_or(number, |hints| hints.index_of(variant, names.len()));
        self.nested(|decoder| visitor.visit_enum(Variant { decoder, index }))
            .map_err(|error| names.get(index as usize).into_iter().fold(error, Error::within))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

//! Canonical bytes to values. The bytes may come from another machine, so nothing in them is trusted.

use serde::de::{DeserializeOwned, Deserializer, Visitor};

use super::Error;
use super::parts::{Fields, Items, Variant};

const MAX_DEPTH: u32 = 256;

/// Items can take no bytes at all, so the input's length alone does not bound their number.
const SPARE_ITEMS: usize = 1 << 16;

/// Reads a value that takes up all of `bytes`.
///
/// # Errors
/// If the bytes are not those of a `T`.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    match decode_prefix(bytes)? {
        (value, []) => Ok(value),
        (_, rest) => Err(Error::new(format_args!("{} bytes are left over", rest.len()))),
    }
}

/// Reads a value from the start of `bytes`, and returns it with the bytes after it.
///
/// # Errors
/// If the bytes do not start with those of a `T`.
pub fn decode_prefix<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8]), Error> {
    let items_left = bytes.len().saturating_mul(2).saturating_add(SPARE_ITEMS);
    let mut decoder = Decoder { bytes, depth: 0, items_left };
    Ok((T::deserialize(&mut decoder)?, decoder.bytes))
}

pub(super) struct Decoder<'de> {
    pub(super) bytes: &'de [u8],
    depth: u32,
    items_left: usize,
}

fn ended_early() -> Error {
    Error::new("the bytes end before the value does")
}

impl<'de> Decoder<'de> {
    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (taken, rest) = self.bytes.split_first_chunk().ok_or_else(ended_early)?;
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

    pub(super) fn number(&mut self) -> Result<u32, Error> {
        let mut value = 0_u64;
        for shift in (0..35).step_by(7) {
            let [byte] = self.take()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return u32::try_from(value).map_err(Error::new);
            }
        }
        Err(Error::new("a length or variant number is too large"))
    }

    fn counted_bytes(&mut self) -> Result<&'de [u8], Error> {
        let len = self.number()? as usize;
        self.bytes.split_off(..len).ok_or_else(ended_early)
    }

    fn item_count(&mut self) -> Result<usize, Error> {
        let count = self.number()? as usize;
        self.items_left = self.items_left.checked_sub(count).ok_or_else(ended_early)?;
        Ok(count)
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::new(format_args!("the value nests deeper than {MAX_DEPTH}")));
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
             and canonical bytes hold none",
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
        visitor.visit_borrowed_bytes(self.counted_bytes()?)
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
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.nested(|decoder| visitor.visit_seq(Fields { decoder, names: fields }))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let index = self.number()?;
        self.nested(|decoder| visitor.visit_enum(Variant { decoder, index }))
            .map_err(|error| names.get(index as usize).into_iter().fold(error, Error::within))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

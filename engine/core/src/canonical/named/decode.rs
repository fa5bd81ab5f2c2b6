//! The named form to values. The bytes may come from another machine, so nothing in them is trusted.

use serde::de::{self, DeserializeOwned, Deserializer, Visitor};

use super::parts::{Fields, Parts, Variant};
use super::{MAGIC, sum_of_sorted, tag};
use crate::canonical::{Error, MAX_DEPTH};

/// Reads a value from the start of `bytes`, which are in the named form. Gives the bytes after it.
pub(in crate::canonical) fn decode_prefix<T: DeserializeOwned>(
    bytes: &[u8],
) -> Result<(T, &[u8]), Error> {
    let mut decoder = Decoder::new(bytes);
    Ok((T::deserialize(&mut decoder)?, decoder.bytes))
}

/// Where the lowest byte of each number is.
pub(in crate::canonical) fn number_offsets(bytes: &[u8]) -> Vec<usize> {
    let mut decoder = Decoder { numbers: Some(Vec::new()), ..Decoder::new(bytes) };
    let _ = (&mut decoder).deserialize_any(de::IgnoredAny);
    decoder.numbers.into_iter().flatten().map(|left| bytes.len() - left).collect()
}

pub(super) struct Decoder<'de> {
    bytes: &'de [u8],
    depth: u32,
    /// If it is wanted, how many bytes were left at each number.
    numbers: Option<Vec<usize>>,
}

impl<'de> Decoder<'de> {
    fn new(bytes: &'de [u8]) -> Self {
        let header = MAGIC.len() + sum_of_sorted(bytes).map_or(0, |sum| 1 + size_of_val(&sum));
        Self { bytes: &bytes[header..], depth: 0, numbers: None }
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (taken, rest) = self.bytes.split_first_chunk().ok_or_else(Error::ended_early)?;
        self.bytes = rest;
        Ok(*taken)
    }

    fn number<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.numbers.iter_mut().for_each(|numbers| numbers.push(self.bytes.len()));
        self.take()
    }

    fn skip(&mut self, tag: u8) -> bool {
        self.bytes.strip_prefix(&[tag]).map(|rest| self.bytes = rest).is_some()
    }

    /// The bytes after the tag of text or bytes.
    fn counted(&mut self, tag: u8) -> Result<&'de [u8], Error> {
        let length = match tag.checked_sub(tag::SHORT_TEXT) {
            Some(length) => length.into(),
            None => crate::canonical::take_leb128(&mut self.bytes)? as usize,
        };
        self.bytes.split_off(..length).ok_or_else(Error::ended_early)
    }

    /// The text that comes next, if that is what does.
    fn text(&mut self) -> Result<Option<&'de str>, Error> {
        let Some(&tag @ (tag::TEXT | tag::SHORT_TEXT..)) = self.bytes.first() else {
            return Ok(None);
        };
        self.skip(tag);
        str::from_utf8(self.counted(tag)?).map(Some).map_err(Error::new)
    }

    pub(super) fn peek_text(&self) -> Result<Option<&'de str>, Error> {
        Self { bytes: self.bytes, depth: 0, numbers: None }.text()
    }

    pub(super) fn name(&mut self) -> Result<&'de str, Error> {
        self.text()?.ok_or_else(|| Error::new("a field's or variant's name belongs here"))
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.bytes.first() == Some(&tag::END)
    }

    fn descend(&mut self) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Error::too_deep()) } else { Ok(()) }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        self.descend()?;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Goes into a list or a map.
    fn open(&mut self, tag: u8) -> Result<(), Error> {
        match self.take()? {
            [found] if found == tag => self.descend(),
            _ if tag == tag::LIST => Err(Error::new("a list belongs here")),
            _ => Err(Error::new("a map, a struct or a variant belongs here")),
        }
    }

    /// Comes out of one, once it has been read as `value`.
    #[inline]
    fn close<T>(&mut self, value: Result<T, Error>) -> Result<T, Error> {
        self.depth -= 1;
        match value {
            Ok(_) if !self.skip(tag::END) => Err(Error::new("it has too many parts")),
            value => value,
        }
    }
}

impl<'de> Deserializer<'de> for &mut Decoder<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if let Some(text) = self.text()? {
            return visitor.visit_borrowed_str(text);
        }
        match self.bytes.first() {
            Some(&tag::LIST) => return self.deserialize_seq(visitor),
            Some(&tag::MAP) => return self.deserialize_map(visitor),
            _ => {}
        }
        let [tag] = self.take()?;
        match tag {
            tag::UNIT => visitor.visit_unit(),
            tag::NONE => visitor.visit_none(),
            tag::SOME => self.nested(|inner| visitor.visit_some(inner)),
            tag::FALSE | tag::TRUE => visitor.visit_bool(tag == tag::TRUE),
            tag::U8 => visitor.visit_u8(u8::from_le_bytes(self.number()?)),
            tag::U16 => visitor.visit_u16(u16::from_le_bytes(self.number()?)),
            tag::U32 => visitor.visit_u32(u32::from_le_bytes(self.number()?)),
            tag::U64 => visitor.visit_u64(u64::from_le_bytes(self.number()?)),
            tag::U128 => visitor.visit_u128(u128::from_le_bytes(self.number()?)),
            tag::I8 => visitor.visit_i8(i8::from_le_bytes(self.number()?)),
            tag::I16 => visitor.visit_i16(i16::from_le_bytes(self.number()?)),
            tag::I32 => visitor.visit_i32(i32::from_le_bytes(self.number()?)),
            tag::I64 => visitor.visit_i64(i64::from_le_bytes(self.number()?)),
            tag::I128 => visitor.visit_i128(i128::from_le_bytes(self.number()?)),
            tag::F32 => visitor.visit_f32(f32::from_le_bytes(self.number()?)),
            tag::F64 => visitor.visit_f64(f64::from_le_bytes(self.number()?)),
            tag::CHAR => visitor
                .visit_char(char::try_from(u32::from_le_bytes(self.take()?)).map_err(Error::new)?),
            tag::BYTES => visitor.visit_borrowed_bytes(self.counted(tag)?),
            _ => Err(Error::new(format_args!("{tag} stands where a type belongs"))),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.nested(|inner| visitor.visit_newtype_struct(inner))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if let Some(name) = self.text()? {
            return visitor.visit_enum(Variant { decoder: None, name });
        }
        self.open(tag::MAP)?;
        let name = self.name()?;
        let value = visitor.visit_enum(Variant { decoder: Some(self), name });
        self.close(value.map_err(|error| error.within(name)))
    }

    // `deserialize_any` would do for the rest too, but it is much more code for each type.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.open(tag::MAP)?;
        let value = visitor.visit_map(Fields { decoder: self, name: "" });
        self.close(value)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.open(tag::LIST)?;
        let value = visitor.visit_seq(Parts { decoder: self, taken: 0, key: None });
        self.close(value)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.open(tag::MAP)?;
        let value = visitor.visit_map(Parts { decoder: self, taken: 0, key: None });
        self.close(value)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.skip(tag::NONE) {
            return visitor.visit_none();
        }
        self.skip(tag::SOME);
        self.nested(|inner| visitor.visit_some(inner))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct identifier ignored_any
    }
}

//! Values to canonical bytes.

use serde::ser::{self, Serialize, Serializer};

use super::collections::{Gathered, List};
use super::sink::{Comparer, Overwriter, Sink};
use super::{Error, SKIPPED_FIELD, is_hash_set_iterator};

/// Appends the canonical bytes of `value` to `out`.
///
/// # Errors
/// If the value's own `Serialize` fails.
#[inline]
pub fn encode<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Result<(), Error> {
    out.put_value(value).map_err(|error| error.located_in(value))
}

/// Replaces all of `out` from `start` on with the canonical bytes of `value`. For a buffer that is
/// used again and again, that is much faster than truncating it and appending.
///
/// # Errors
/// If the value's own `Serialize` fails.
#[doc(hidden)]
#[inline]
pub fn encode_from<T: Serialize + ?Sized>(
    start: usize,
    value: &T,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    Overwriter::write(value, out, start).map_err(|error| error.located_in(value))
}

/// Whether the canonical bytes of `value` are `bytes`. It writes them nowhere.
///
/// # Errors
/// If the value's own `Serialize` fails.
#[doc(hidden)]
#[inline]
pub fn encodes_to<T: Serialize + ?Sized>(value: &T, bytes: &[u8]) -> Result<bool, Error> {
    Comparer::compare(value, bytes).map_err(|error| error.located_in(value))
}

pub(super) struct Encoder<'a, S>(pub(super) &'a mut S);

impl<S: Sink> Encoder<'_, S> {
    #[inline]
    fn put<const N: usize>(self, bytes: [u8; N]) -> Result<(), Error> {
        self.0.put(bytes);
        Ok(())
    }

    #[inline]
    pub(super) fn number(self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.put_varying(&[value as u8 | 0x80]);
            value >>= 7;
        }
        self.0.put_varying(&[value as u8]);
        self
    }
}

macro_rules! little_endian {
    ($($method:ident: $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<(), Error> {
            self.put(value.to_le_bytes())
        }
    )*};
}

impl<'a, S: Sink> Serializer for Encoder<'a, S> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = List<'a, S>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Gathered<'a, S>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    little_endian!(
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64
    );

    #[inline]
    fn serialize_u128(self, value: u128) -> Result<(), Error> {
        [value as u64, (value >> 64) as u64].serialize(self)
    }

    #[inline]
    fn serialize_i128(self, value: i128) -> Result<(), Error> {
        self.serialize_u128(value as u128)
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<(), Error> {
        self.put([value.into()])
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<(), Error> {
        self.serialize_u32(if value.is_nan() { 0x7fc0_0000 } else { value.to_bits() })
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<(), Error> {
        self.serialize_u64(if value.is_nan() { 0x7ff8 << 48 } else { value.to_bits() })
    }

    fn serialize_char(self, value: char) -> Result<(), Error> {
        self.serialize_u32(value.into())
    }

    fn serialize_str(self, value: &str) -> Result<(), Error> {
        self.serialize_bytes(value.as_bytes())
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<(), Error> {
        self.number(value.len() as u64).0.put_varying(value);
        Ok(())
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Error> {
        self.number(0).serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(self.number(1))
    }

    #[inline]
    fn serialize_unit(self) -> Result<(), Error> {
        Ok(())
    }

    fn serialize_unit_struct(self, _: &str) -> Result<(), Error> {
        Ok(())
    }

    #[inline]
    fn serialize_unit_variant(self, _: &str, index: u32, _: &str) -> Result<(), Error> {
        self.number(index.into()).serialize_unit()
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        index: u32,
        _: &str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self.number(index.into()))
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<List<'a, S>, Error> {
        Ok(match len {
            Some(len) => List::Counted(self.number(len as u64).0),
            None => List::Uncounted(Gathered::new(self.0, 0)),
        })
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Error> {
        let mut items = items.into_iter();
        let (at_least, at_most) = items.size_hint();
        if is_hash_set_iterator::<I::IntoIter>() {
            let mut set = self.serialize_map(Some(at_least))?;
            items.try_for_each(|item| set.begin_entry(&item))?;
            return ser::SerializeMap::end(set);
        }
        if at_most == Some(at_least) {
            return self.number(at_least as u64).0.put_each(items);
        }
        let mut list = self.serialize_seq(None)?;
        items.try_for_each(|item| ser::SerializeSeq::serialize_element(&mut list, &item))?;
        ser::SerializeSeq::end(list)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_variant(self, _: &str, n: u32, _: &str, _: usize) -> Result<Self, Error> {
        Ok(self.number(n.into()))
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Gathered<'a, S>, Error> {
        Ok(Gathered::new(self.0, len.unwrap_or(0)))
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    #[inline]
    fn serialize_struct_variant(self, _: &str, n: u32, _: &str, _: usize) -> Result<Self, Error> {
        Ok(self.number(n.into()))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! fields_in_order {
    ($trait:ident, $method:ident $(, $name:ident)?) => {
        impl<S: Sink> ser::$trait for Encoder<'_, S> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($name: &'static str,)?
                value: &T,
            ) -> Result<(), Error> {
                self.0.put_value(value)
            }

            $(
                // Leaves a mark, or skipping one field could read the same as skipping the next.
                fn skip_field(&mut self, $name: &'static str) -> Result<(), Error> {
                    self.0.put_varying(SKIPPED_FIELD);
                    Encoder(self.0).serialize_str($name)
                }
            )?

            #[inline]
            fn end(self) -> Result<(), Error> {
                Ok(())
            }
        }
    };
}

fields_in_order!(SerializeTuple, serialize_element);
fields_in_order!(SerializeTupleStruct, serialize_field);
fields_in_order!(SerializeTupleVariant, serialize_field);
fields_in_order!(SerializeStruct, serialize_field, _name);
fields_in_order!(SerializeStructVariant, serialize_field, _name);

//! Values to the compact form.

use serde::ser::{self, Serialize, Serializer};

use super::SKIPPED_FIELD;
use super::collections::{Gathered, List, put_unordered};
use super::sink::{Buffer, Comparer, Overwriter, Sink};
use crate::canonical::{Error, Order, f32_bits, f64_bits};

/// Appends the bytes of `value` to `out`, in the compact form whatever its type.
///
/// # Errors
/// If the value's own `Serialize` fails.
#[inline]
pub fn encode<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Result<(), Error> {
    encode_noting_order(value, out).map(drop)
}

/// As [`encode`]. It gives whether it sorted a map whose order may be part of the value.
#[inline]
pub(in crate::canonical) fn encode_noting_order<T: Serialize + ?Sized>(
    value: &T,
    out: &mut Vec<u8>,
) -> Result<bool, Error> {
    Buffer::append(value, out, false).map_err(|error| error.located_in(value))
}

/// Appends the bytes that `value` has in replays and dumps of format 1, where every state is in the
/// compact form and every map is sorted by its entries' bytes.
///
/// # Errors
/// If the value's own `Serialize` fails.
#[doc(hidden)]
pub fn encode_as_format_1<T: Serialize>(value: &T, out: &mut Vec<u8>) -> Result<(), Error> {
    Buffer::append(value, out, true).map(drop).map_err(|error| error.located_in(value))
}

/// Replaces all of `out` from `start` on with the compact bytes of `value`. For a buffer that is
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

/// Whether the compact bytes of `value` are `bytes`. It writes them nowhere.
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
        self.serialize_u32(f32_bits(value))
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<(), Error> {
        self.serialize_u64(f64_bits(value))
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
            None => List::Uncounted(Gathered::new(self.0, Order::Inserted)),
        })
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Error> {
        let mut items = items.into_iter();
        let (at_least, at_most) = items.size_hint();
        if Order::of::<I::IntoIter>() == Order::Unspecified
            && (Order::is_of_a_hash_set::<I::IntoIter>() || !self.0.is_format_1())
        {
            return put_unordered(self.0, items.map(|item| (item, ())));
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

    #[inline]
    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result<(), Error> {
        let order = if self.0.is_format_1() { Order::Unknown } else { Order::of::<I::IntoIter>() };
        let mut entries = entries.into_iter();
        if let (count, Some(at_most)) = entries.size_hint()
            && count == at_most
            && order.is_fixed()
        {
            let out = self.number(count as u64).0;
            return entries
                .try_for_each(|it| if out.is_closed() { Ok(()) } else { out.put_value(&it) });
        } else if order == Order::Unspecified {
            return put_unordered(self.0, entries);
        }
        let mut map = Gathered::new(self.0, order);
        entries
            .try_for_each(|(key, it)| ser::SerializeMap::serialize_entry(&mut map, &key, &it))?;
        ser::SerializeMap::end(map)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Gathered<'a, S>, Error> {
        Ok(Gathered::new(self.0, Order::Unknown))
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

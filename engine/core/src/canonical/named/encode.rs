//! Values to the named form.

use std::collections::BTreeSet;

use serde::ser::{self, Serialize, Serializer};

use super::{MAGIC, tag};
use crate::canonical::entries::Entries;
use crate::canonical::{Error, Order, f32_bits, f64_bits};

/// Appends the canonical bytes of `value`, in the named form.
pub(in crate::canonical) fn encode<T: Serialize + ?Sized>(
    value: &T,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    out.extend(MAGIC);
    value
        .serialize(Encoder { out, orders: &mut None, place: 0 })
        .map_err(|error| error.located_in(value))
}

/// Appends `value` with its maps of unknown order as they iterate, after `sum_of_sorted`. Gives a
/// hash of each such map's place and order.
pub(in crate::canonical) fn encode_as_iterated<T: Serialize + ?Sized>(
    value: &T,
    sum_of_sorted: u32,
    out: &mut Vec<u8>,
) -> Result<BTreeSet<u32>, Error> {
    out.extend([&MAGIC[..], &[tag::AS_ITERATED], &sum_of_sorted.to_le_bytes()].concat());
    let mut orders = Some(BTreeSet::new());
    value.serialize(Encoder { out, orders: &mut orders, place: 0 })?;
    Ok(orders.unwrap_or_default())
}

pub(in crate::canonical) fn unknown_orders<T: Serialize>(
    value: &T,
) -> Result<BTreeSet<u32>, Error> {
    encode_as_iterated(value, 0, &mut Vec::new())
}

fn extended(hash: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(hash);
    hasher.update(bytes);
    // A CRC alone would give two steps the same hash in some other orders.
    hasher.finalize().wrapping_mul(0x9e37_79b9).rotate_left(15)
}

struct Encoder<'a> {
    out: &'a mut Vec<u8>,
    /// If there are any, maps of unknown order are left as they iterate, and are noted here.
    orders: &'a mut Option<BTreeSet<u32>>,
    /// If they are, a hash of the path to the value.
    place: u32,
}

impl<'a> Encoder<'a> {
    #[inline]
    fn put(self, tag: u8, bytes: &[u8]) -> Self {
        self.out.push(tag);
        self.out.extend_from_slice(bytes);
        self
    }

    fn counted(self, tag: u8, bytes: &[u8]) -> Self {
        self.out.push(tag);
        let mut length = bytes.len();
        while length >= 0x80 {
            self.out.push(length as u8 | 0x80);
            length >>= 7;
        }
        self.put(length as u8, bytes)
    }

    #[inline]
    fn text(self, text: &str) -> Self {
        match text.len() {
            length @ ..128 => self.put(tag::SHORT_TEXT + length as u8, text.as_bytes()),
            _ => self.counted(tag::TEXT, text.as_bytes()),
        }
    }

    /// The place of the part with this name, position or key.
    #[inline]
    fn place_of(&self, step: &[u8]) -> u32 {
        if self.orders.is_some() { extended(self.place, step) } else { 0 }
    }

    #[inline]
    fn open(self, tag: u8, variant: Option<&str>) -> Result<Open<'a>, Error> {
        let inner = match variant {
            Some(name) => self.put(tag::MAP, &[]).text(name),
            None => self,
        };
        Ok(Open { inner: inner.put(tag, &[]), ends: 1 + usize::from(variant.is_some()), parts: 0 })
    }

    fn gather(self, tag: u8, order: Order) -> Gathered<'a> {
        Gathered {
            outer: self.put(tag, &[]),
            order,
            entries: Entries::new(),
            place: 0,
            order_hash: 0,
        }
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty) => $tag:ident $convert:expr;)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<(), Error> {
            self.put(tag::$tag, &$convert(value).to_le_bytes());
            Ok(())
        }
    )*};
}

impl<'a> Serializer for Encoder<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Open<'a>;
    type SerializeTuple = Open<'a>;
    type SerializeTupleStruct = Open<'a>;
    type SerializeTupleVariant = Open<'a>;
    type SerializeMap = Gathered<'a>;
    type SerializeStruct = Open<'a>;
    type SerializeStructVariant = Open<'a>;

    scalars! {
        serialize_u8(u8) => U8 u8::from;
        serialize_u16(u16) => U16 u16::from;
        serialize_u32(u32) => U32 u32::from;
        serialize_u64(u64) => U64 u64::from;
        serialize_u128(u128) => U128 u128::from;
        serialize_i8(i8) => I8 i8::from;
        serialize_i16(i16) => I16 i16::from;
        serialize_i32(i32) => I32 i32::from;
        serialize_i64(i64) => I64 i64::from;
        serialize_i128(i128) => I128 i128::from;
        serialize_f32(f32) => F32 f32_bits;
        serialize_f64(f64) => F64 f64_bits;
        serialize_char(char) => CHAR u32::from;
    }

    fn serialize_bool(self, value: bool) -> Result<(), Error> {
        self.out.push(if value { tag::TRUE } else { tag::FALSE });
        Ok(())
    }

    fn serialize_str(self, value: &str) -> Result<(), Error> {
        self.text(value);
        Ok(())
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<(), Error> {
        self.counted(tag::BYTES, value);
        Ok(())
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.out.push(tag::NONE);
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(self.put(tag::SOME, &[]))
    }

    fn serialize_unit(self) -> Result<(), Error> {
        self.out.push(tag::UNIT);
        Ok(())
    }

    fn serialize_unit_struct(self, _: &str) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<(), Error> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, it: &T) -> Result<(), Error> {
        it.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        let mut map = self.open(tag::MAP, None)?;
        ser::SerializeStruct::serialize_field(&mut map, variant, value)?;
        ser::SerializeStruct::end(map)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Error> {
        let mut items = items.into_iter();
        if Order::of::<I::IntoIter>() == Order::Unspecified {
            let mut set = self.gather(tag::LIST, Order::Unspecified);
            items.try_for_each(|item| ser::SerializeMap::serialize_key(&mut set, &item))?;
            return ser::SerializeMap::end(set);
        }
        let mut list = self.open(tag::LIST, None)?;
        items.try_for_each(|item| ser::SerializeSeq::serialize_element(&mut list, &item))?;
        ser::SerializeSeq::end(list)
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result<(), Error> {
        let mut map = self.gather(tag::MAP, Order::of::<I::IntoIter>());
        for (key, value) in entries {
            ser::SerializeMap::serialize_entry(&mut map, &key, &value)?;
        }
        ser::SerializeMap::end(map)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Gathered<'a>, Error> {
        Ok(self.gather(tag::MAP, Order::Unknown))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Open<'a>, Error> {
        self.open(tag::LIST, None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Open<'a>, Error> {
        self.open(tag::LIST, None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Open<'a>, Error> {
        self.open(tag::LIST, None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Open<'a>, Error> {
        self.open(tag::LIST, Some(variant))
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Open<'a>, Error> {
        self.open(tag::MAP, None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Open<'a>, Error> {
        self.open(tag::MAP, Some(variant))
    }
}

/// A list or struct that is written as it comes.
struct Open<'a> {
    inner: Encoder<'a>,
    /// A variant's is within a map, which ends with it.
    ends: usize,
    parts: usize,
}

impl Open<'_> {
    #[inline]
    fn next(&mut self) -> Encoder<'_> {
        self.parts += 1;
        let place = self.inner.place_of(&self.parts.to_le_bytes());
        Encoder { out: self.inner.out, orders: self.inner.orders, place }
    }
}

macro_rules! written_as_it_comes {
    ($($trait:ident::$method:ident($($name:ident)?)),*) => {$(
        impl ser::$trait for Open<'_> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($name: &'static str,)?
                value: &T,
            ) -> Result<(), Error> {
                value.serialize(self.next()$(.text($name))?)
            }

            #[inline]
            fn end(self) -> Result<(), Error> {
                self.inner.out.extend_from_slice(&[tag::END; 2][..self.ends]);
                Ok(())
            }
        }
    )*};
}

written_as_it_comes!(
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(name),
    SerializeStructVariant::serialize_field(name)
);

/// A map or set, whose entries may have to be sorted.
struct Gathered<'a> {
    outer: Encoder<'a>,
    order: Order,
    entries: Entries,
    /// That of the last key's value.
    place: u32,
    /// Of the keys so far, if orders are noted.
    order_hash: u32,
}

impl ser::SerializeMap for Gathered<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        let start = self.entries.bytes().len();
        self.serialize_value(key)?;
        let end = self.entries.bytes().len();
        self.entries.note_key(start, end);
        if self.outer.orders.is_some() {
            self.place = self.outer.place_of(&self.entries.bytes()[start..]);
            self.order_hash = extended(self.order_hash, &self.place.to_le_bytes());
        }
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let (out, place) = (self.entries.bytes(), self.place);
        value.serialize(Encoder { out, orders: self.outer.orders, place })
    }

    fn end(mut self) -> Result<(), Error> {
        let Encoder { out, orders, .. } = self.outer;
        out.extend_from_slice(match orders {
            Some(orders) if self.order == Order::Unknown => {
                orders.insert(self.order_hash);
                self.entries.bytes()
            }
            _ if self.order.is_fixed() => self.entries.bytes(),
            _ => self.entries.sorted(),
        });
        out.push(tag::END);
        Ok(())
    }
}

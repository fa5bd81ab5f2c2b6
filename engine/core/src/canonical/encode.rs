//! Values to canonical bytes.

use serde::ser::{self, Serialize, Serializer};

use super::{Error, SKIPPED_FIELD, is_hash_set_iterator};

/// Appends the canonical bytes of `value` to `out`.
///
/// # Errors
/// If the value's own `Serialize` fails.
pub fn encode<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> Result<(), Error> {
    value.serialize(Encoder(out))
}

struct Encoder<'a>(&'a mut Vec<u8>);

impl Encoder<'_> {
    #[inline]
    fn put(self, bytes: &[u8]) -> Result<(), Error> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn number(self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        self
    }
}

macro_rules! little_endian {
    ($($method:ident: $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<(), Error> {
            self.put(&value.to_le_bytes())
        }
    )*};
}

impl<'a> Serializer for Encoder<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = List<'a>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Unordered<'a>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    little_endian!(
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_i128: i128, serialize_u8: u8, serialize_u16: u16, serialize_u32: u32,
        serialize_u64: u64, serialize_u128: u128
    );

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<(), Error> {
        self.put(&[value.into()])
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
        self.number(value.len() as u64).put(value)
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Error> {
        self.put(&[0])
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
    fn serialize_seq(self, len: Option<usize>) -> Result<List<'a>, Error> {
        Ok(match len {
            Some(len) => List { out: self.number(len as u64).0, uncounted_from: None, count: 0 },
            None => List { uncounted_from: Some(self.0.len()), out: self.0, count: 0 },
        })
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Error> {
        let mut items = items.into_iter();
        if is_hash_set_iterator::<I::IntoIter>() {
            let mut set = self.serialize_map(None)?;
            items.try_for_each(|item| ser::SerializeMap::serialize_key(&mut set, &item))?;
            return ser::SerializeMap::end(set);
        }
        let (at_least, at_most) = items.size_hint();
        let mut list = self.serialize_seq(at_most.filter(|&len| len == at_least))?;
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

    fn serialize_map(self, _: Option<usize>) -> Result<Unordered<'a>, Error> {
        Ok(Unordered { out: self.0, entries: Vec::new(), starts: Vec::new() })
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
        impl ser::$trait for Encoder<'_> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($name: &'static str,)?
                value: &T,
            ) -> Result<(), Error> {
                encode(value, self.0)
            }

            $(
                // Leaves a mark, or skipping one field could read the same as skipping the next.
                fn skip_field(&mut self, $name: &'static str) -> Result<(), Error> {
                    self.0.extend_from_slice(SKIPPED_FIELD);
                    encode($name, self.0)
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

struct List<'a> {
    out: &'a mut Vec<u8>,
    /// Where the length goes, if it was not known at the start.
    uncounted_from: Option<usize>,
    count: u64,
}

impl ser::SerializeSeq for List<'_> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.count += 1;
        encode(value, self.out)
    }

    #[inline]
    fn end(self) -> Result<(), Error> {
        if let Some(start) = self.uncounted_from {
            let end = self.out.len();
            Encoder(self.out).number(self.count);
            let length_bytes = self.out.len() - end;
            self.out[start..].rotate_right(length_bytes);
        }
        Ok(())
    }
}

/// Collects the entries of a map or set, to write them sorted.
struct Unordered<'a> {
    out: &'a mut Vec<u8>,
    entries: Vec<u8>,
    starts: Vec<usize>,
}

impl ser::SerializeMap for Unordered<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.starts.push(self.entries.len());
        encode(key, &mut self.entries)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        encode(value, &mut self.entries)
    }

    fn end(mut self) -> Result<(), Error> {
        self.starts.push(self.entries.len());
        let mut sorted: Vec<&[u8]> =
            self.starts.windows(2).map(|span| &self.entries[span[0]..span[1]]).collect();
        sorted.sort_unstable();
        Encoder(self.out).number(sorted.len() as u64);
        sorted.into_iter().for_each(|entry| self.out.extend_from_slice(entry));
        Ok(())
    }
}

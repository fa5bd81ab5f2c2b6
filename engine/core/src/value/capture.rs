//! The serializer that builds a [`Value`].

use std::fmt::Display;

use serde::ser::{self, Serialize, Serializer};

use super::{IN_ORDER, Value};
use crate::canonical::{Error, Order};

#[derive(Clone, Copy)]
pub(super) struct Capture {
    /// Whether maps and hash sets are sorted, or left in the order that they iterate in.
    pub(super) sorts: bool,
}

/// Numbers in numeric order, then everything else by its text.
fn sort_key(value: &Value) -> (Option<i128>, String) {
    match value {
        Value::Integer(number) => (Some(*number), number.to_string()),
        Value::Text(text) => (None, text.clone()),
        other => (None, other.to_string()),
    }
}

fn in_variant(variant: Option<&str>, content: Value) -> Value {
    match variant {
        Some(name) => Value::Object(vec![(name.to_owned(), content)]),
        None => content,
    }
}

impl Capture {
    /// The tree of the field `name`, of a variant if it is in one.
    fn field<T: Serialize + ?Sized>(
        self,
        variant: Option<&str>,
        name: impl Display,
        value: &T,
    ) -> Result<Value, Error> {
        let placed = |error: Error| variant.into_iter().fold(error.within(name), Error::within);
        value.serialize(self).map_err(placed)
    }

    fn items(self, variant: Option<&'static str>) -> Result<Items, Error> {
        Ok(Items { capture: self, variant, items: Vec::new() })
    }

    fn fields(self, variant: Option<&'static str>) -> Result<Fields, Error> {
        Ok(Fields { capture: self, variant, fields: Vec::new() })
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty => $variant:ident,)*) => {$(
        fn $method(self, value: $type) -> Result<Value, Error> {
            Ok(Value::$variant(value.into()))
        }
    )*};
}

impl Serializer for Capture {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Items;
    type SerializeTuple = Items;
    type SerializeTupleStruct = Items;
    type SerializeTupleVariant = Items;
    type SerializeMap = Entries;
    type SerializeStruct = Fields;
    type SerializeStructVariant = Fields;

    scalars! {
        serialize_bool: bool => Bool, serialize_char: char => Text, serialize_str: &str => Text,
        serialize_f32: f32 => F32, serialize_f64: f64 => F64,
        serialize_i8: i8 => Integer, serialize_i16: i16 => Integer, serialize_i32: i32 => Integer,
        serialize_i64: i64 => Integer, serialize_i128: i128 => Integer,
        serialize_u8: u8 => Integer, serialize_u16: u16 => Integer, serialize_u32: u32 => Integer,
        serialize_u64: u64 => Integer,
    }

    fn serialize_u128(self, value: u128) -> Result<Value, Error> {
        Ok(i128::try_from(value).map_or_else(|_| Value::Text(value.to_string()), Value::Integer))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Value, Error> {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Result<Value, Error> {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value, Error> {
        // `Some(None)` must not look like `None`.
        let content = value.serialize(self)?;
        Ok(in_variant((content == Value::Null).then_some("Some"), content))
    }

    fn serialize_unit(self) -> Result<Value, Error> {
        Ok(Value::Null)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<Value, Error> {
        Ok(Value::Null)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Value, Error> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &str,
        value: &T,
    ) -> Result<Value, Error> {
        value.serialize(Self { sorts: self.sorts && name != IN_ORDER })
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<Value, Error> {
        Ok(in_variant(Some(variant), self.field(None, variant, value)?))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<Value, Error> {
        let items =
            items.into_iter().enumerate().map(|(index, item)| self.field(None, index, &item));
        let mut items: Vec<Value> = items.collect::<Result<_, _>>()?;
        if self.sorts && Order::of::<I::IntoIter>() == Order::Unspecified {
            items.sort_by_cached_key(sort_key);
        }
        Ok(Value::List(items))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Items, Error> {
        self.items(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Items, Error> {
        self.items(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Items, Error> {
        self.items(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Items, Error> {
        self.items(Some(variant))
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result<Value, Error> {
        let mut map = self.serialize_map(None)?;
        map.sorts &= Order::of::<I::IntoIter>() != Order::Inserted;
        for (key, value) in entries {
            ser::SerializeMap::serialize_entry(&mut map, &key, &value)?;
        }
        ser::SerializeMap::end(map)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Entries, Error> {
        Ok(Entries { capture: self, sorts: self.sorts, keys: Vec::new(), values: Vec::new() })
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Fields, Error> {
        self.fields(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Fields, Error> {
        self.fields(Some(variant))
    }
}

pub(super) struct Items {
    capture: Capture,
    variant: Option<&'static str>,
    items: Vec<Value>,
}

macro_rules! list_of_items {
    ($($trait:ident::$method:ident),*) => {$(
        impl ser::$trait for Items {
            type Ok = Value;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
                self.items.push(self.capture.field(self.variant, self.items.len(), item)?);
                Ok(())
            }

            fn end(self) -> Result<Value, Error> {
                Ok(in_variant(self.variant, Value::List(self.items)))
            }
        }
    )*};
}

list_of_items!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

pub(super) struct Fields {
    capture: Capture,
    variant: Option<&'static str>,
    fields: Vec<(String, Value)>,
}

macro_rules! object_of_fields {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Fields {
            type Ok = Value;
            type Error = Error;

            fn serialize_field<T: Serialize + ?Sized>(
                &mut self,
                name: &'static str,
                value: &T,
            ) -> Result<(), Error> {
                self.fields.push((name.to_owned(), self.capture.field(self.variant, name, value)?));
                Ok(())
            }

            fn end(self) -> Result<Value, Error> {
                Ok(in_variant(self.variant, Value::Object(self.fields)))
            }
        }
    )*};
}

object_of_fields!(SerializeStruct, SerializeStructVariant);

pub(super) struct Entries {
    capture: Capture,
    sorts: bool,
    keys: Vec<(Option<i128>, String)>,
    values: Vec<Value>,
}

impl ser::SerializeMap for Entries {
    type Ok = Value;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.keys.push(sort_key(&Value::of(key)?));
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        let key = self.keys.last().map_or("", |(_, key)| key);
        self.values.push(self.capture.field(None, key, value)?);
        Ok(())
    }

    fn end(self) -> Result<Value, Error> {
        let mut entries: Vec<_> = self.keys.into_iter().zip(self.values).collect();
        if self.sorts {
            entries.sort_by(|a, b| a.0.cmp(&b.0));
        }
        Ok(Value::Object(entries.into_iter().map(|((_, key), value)| (key, value)).collect()))
    }
}

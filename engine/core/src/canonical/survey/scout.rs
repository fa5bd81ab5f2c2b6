//! The deserializer that takes a [`Survey`] down to one part of a type.

use std::any::type_name;

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::Survey;
use crate::canonical::Error;

/// A longer tuple is an array, whose items are all alike.
const MAX_TUPLE: usize = 16;
const MAX_FILLED_ITEMS: usize = 1024;
const MAX_FILLING_DEPTH: usize = 16;

type Names = &'static [&'static str];

impl Survey {
    /// Whether a `T` is being made up. If another type was asked for, the game would convert the `T`
    /// to that, and might panic on a value that it never writes. So the pass then ends.
    fn is_filling<T>(&mut self) -> bool {
        self.has_pass_ended |= self.filling > 0 && self.wanted != type_name::<T>();
        self.is_within_a_filling()
    }

    fn is_within_a_filling(&self) -> bool {
        self.filling > 0 && !self.has_pass_ended
    }

    /// The same, for a `T` whose visitor may be given any value only if it is the standard library's.
    fn is_filling_plain<T>(&mut self) -> bool {
        let name = type_name::<T>();
        let is_plain =
            !name.contains("::") || ["core::", "alloc::"].iter().any(|it| name.starts_with(it));
        self.is_filling::<T>() && is_plain
    }

    /// Makes up a value, to get past it.
    fn fill<'de, T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value, Error> {
        if self.filling == MAX_FILLING_DEPTH {
            return self.end_pass();
        }
        (self.filling, self.wanted) = (self.filling + 1, unboxed(type_name::<T::Value>()));
        let value = seed.deserialize(&mut *self);
        self.filling -= 1;
        value
    }

    /// The items of a tuple: made-up ones, and then the one that this pass is for.
    fn items(&mut self, len: usize, visitor: Option<&'static str>) -> Result<Parts<'_>, Error> {
        let before = match self.is_within_a_filling() {
            true if len > MAX_FILLED_ITEMS => return self.end_pass(),
            true => len,
            false if len > MAX_TUPLE => self.enter(1, visitor, &any)?,
            false => self.enter(len, visitor, &|item| Some(item.to_string()))?,
        };
        Ok(Parts { survey: self, before, name: None })
    }

    fn fields<'de, V: Visitor<'de>>(
        &mut self,
        names: Names,
        identity: Option<&'static str>,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.is_within_a_filling() {
            return visitor.visit_seq(self.items(names.len(), None)?);
        }
        self.note_struct::<V::Value>(identity);
        let field = self.enter(names.len(), identity, &|field| Some(names[field].to_owned()))?;
        visitor.visit_map(Parts { survey: self, before: 0, name: Some(names[field]) })
    }
}

/// A pointer is read as what it points to, with no code of the game's in between.
fn unboxed(name: &'static str) -> &'static str {
    let pointers = ["alloc::boxed::Box<", "alloc::rc::Rc<", "alloc::sync::Arc<"];
    pointers.iter().find_map(|it| name.strip_prefix(it)?.strip_suffix('>')).unwrap_or(name)
}

fn any(_: usize) -> Option<String> {
    Some("*".to_owned())
}

macro_rules! zeros {
    ($($method:ident => $visit:ident $type:ty;)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.note_number(size_of::<$type>());
            let least = type_name::<V::Value>().contains("NonZero");
            match self.is_filling_plain::<V::Value>() {
                true => visitor.$visit(<$type>::from(least)),
                false => self.end_pass(),
            }
        }
    )*};
}

macro_rules! texts {
    ($($method:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            if self.is_filling_plain::<V::Value>() { visitor.visit_str("a") } else { self.end_pass() }
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Survey {
    type Error = Error;

    zeros! {
        deserialize_bool => visit_bool bool;
        deserialize_u8 => visit_u8 u8;
        deserialize_u16 => visit_u16 u16;
        deserialize_u32 => visit_u32 u32;
        deserialize_u64 => visit_u64 u64;
        deserialize_u128 => visit_u128 u128;
        deserialize_i8 => visit_i8 i8;
        deserialize_i16 => visit_i16 i16;
        deserialize_i32 => visit_i32 i32;
        deserialize_i64 => visit_i64 i64;
        deserialize_i128 => visit_i128 i128;
        deserialize_f32 => visit_f32 f32;
        deserialize_f64 => visit_f64 f64;
    }

    texts!(
        deserialize_char,
        deserialize_str,
        deserialize_string,
        deserialize_bytes,
        deserialize_byte_buf,
        deserialize_ignored_any
    );

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        self.needs_names |= !self.has_pass_ended;
        self.note_untyped();
        self.end_pass()
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_any(visitor)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_filling::<V::Value>() { visitor.visit_unit() } else { self.end_pass() }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, it: V) -> Result<V::Value, Error> {
        self.deserialize_unit(it)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_filling::<V::Value>() {
            return visitor.visit_none();
        }
        self.enter(1, None, &|_| None)?;
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.is_filling::<V::Value>() {
            return visitor.visit_seq(self.items(1, None)?);
        }
        self.enter(1, Some(type_name::<V>()), &|_| None)?;
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_filling::<V::Value>() {
            return visitor.visit_seq(self.items(0, None)?);
        }
        self.note_collection(type_name::<V::Value>());
        self.enter(1, None, &any)?;
        visitor.visit_seq(Parts { survey: self, before: 0, name: None })
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        let is_array = !self.is_filling::<V::Value>() && type_name::<V::Value>().starts_with('[');
        visitor.visit_seq(self.items(if is_array { usize::MAX } else { len }, None)?)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if !self.is_filling::<V::Value>() {
            self.note_struct::<V::Value>(Some(type_name::<V>()));
        }
        visitor.visit_seq(self.items(len, Some(type_name::<V>()))?)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_filling::<V::Value>() {
            return visitor.visit_map(MapDeserializer::new(std::iter::empty::<((), ())>()));
        }
        self.note_collection(type_name::<V::Value>());
        // Its parts are a key and a value.
        let before = self.enter(2, None, &any)?;
        visitor.visit_map(Parts { survey: self, before, name: None })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let identity = (!self.is_filling::<V::Value>()).then(type_name::<V>);
        self.fields(names, identity, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let variant = match self.is_filling::<V::Value>() && !names.is_empty() {
            true => 0,
            false => {
                self.enter(names.len(), Some(type_name::<V>()), &|it| Some(names[it].into()))?
            }
        };
        visitor.visit_enum(Parts { survey: self, before: 0, name: Some(names[variant]) })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// Leads a visitor to one item, entry, field or variant.
struct Parts<'a> {
    survey: &'a mut Survey,
    /// How many values come before it, which must be made up.
    before: usize,
    /// That of a field or variant.
    name: Option<&'static str>,
}

impl<'de> de::SeqAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Error> {
        match self.before.checked_sub(1) {
            _ if self.survey.has_pass_ended => self.survey.end_pass(),
            None if self.survey.is_within_a_filling() => Ok(None),
            None => de::MapAccess::next_value_seed(self, seed).map(Some),
            Some(fewer) => {
                self.before = fewer;
                self.survey.fill(seed).map(Some)
            }
        }
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Error> {
        match self.name.take() {
            Some(name) => {
                let field = seed.deserialize(BorrowedStrDeserializer::<Error>::new(name))?;
                self.survey.note_field(&field);
                Ok(Some(field))
            }
            None => de::SeqAccess::next_element_seed(self, seed),
        }
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        self.survey.note_part::<V::Value>();
        seed.deserialize(&mut *self.survey)
    }

    /// Most maps ask for a key and its value at once, and so need no made-up key.
    fn next_entry_seed<K: DeserializeSeed<'de>, V: DeserializeSeed<'de>>(
        &mut self,
        key: K,
        value: V,
    ) -> Result<Option<(K::Value, V::Value)>, Error> {
        match self.before {
            0 => key.deserialize(&mut *self.survey).map(drop)?,
            _ => self.next_value_seed(value).map(drop)?,
        }
        self.survey.end_pass()
    }
}

impl<'de, 'a> de::EnumAccess<'de> for Parts<'a> {
    type Error = Error;
    type Variant = &'a mut Survey;

    fn variant_seed<V: DeserializeSeed<'de>>(
        self,
        seed: V,
    ) -> Result<(V::Value, Self::Variant), Error> {
        let name = BorrowedStrDeserializer::new(self.name.unwrap_or_default());
        Ok((seed.deserialize(name)?, self.survey))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Survey {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        if self.is_within_a_filling() { Ok(()) } else { self.end_pass() }
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Error> {
        if self.is_within_a_filling() { self.fill(seed) } else { seed.deserialize(self) }
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self.items(len, None)?)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Error> {
        self.fields(names, None, visitor)
    }
}

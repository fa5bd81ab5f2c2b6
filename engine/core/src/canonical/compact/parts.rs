//! The items, fields and variants that serde asks the decoder for one at a time.

use serde::de::value::{U32Deserializer, UnitDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::SKIPPED_FIELD;
use super::decode::Decoder;
use super::hints::Field;
use crate::canonical::Error;

pub(super) struct Items<'a, 'de> {
    pub(super) decoder: &'a mut Decoder<'de>,
    pub(super) len: usize,
    pub(super) taken: usize,
}

impl<'de> Items<'_, 'de> {
    #[inline]
    fn next<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        if self.taken == self.len {
            return Ok(None);
        }
        self.taken += 1;
        seed.deserialize(&mut *self.decoder).map(Some)
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Error> {
        self.next(seed).map_err(|error| error.within(self.taken - 1))
    }
}

pub(super) struct Fields<'a, 'de> {
    pub(super) decoder: &'a mut Decoder<'de>,
    pub(super) next: Field,
    /// The last field, if serde was told to give it its default.
    pub(super) left_out: Option<Field>,
}

/// What the bytes have for a field.
enum Found {
    Value,
    /// It was skipped, and takes its serde default.
    Default,
    /// It was skipped and has no default, so it must be an `Option`.
    Null,
    /// The mark of a skipped field, which is either this one or the first within it.
    Doubt(Doubt),
}

struct Doubt {
    name: &'static str,
    bytes_left: usize,
    marks_before: usize,
}

impl Fields<'_, '_> {
    #[cold]
    fn read_mark(&mut self, field: Field) -> Found {
        let (bytes_left, mark) =
            (self.decoder.bytes.len(), &self.decoder.bytes[SKIPPED_FIELD.len()..]);
        // Aliases are among the names, so a field's own may come after its position.
        let found = field.names[field.position..].iter().enumerate().find_map(|(ahead, &name)| {
            Some((
                ahead,
                name,
                mark.strip_prefix(&[name.len() as u8])?.strip_prefix(name.as_bytes())?,
            ))
        });
        let Some((ahead, name, rest)) = found else { return Found::Value };
        let hints = self.decoder.hints.get_or_insert_default();
        if ahead > 0 && !hints.displaced.contains(&(field, name)) {
            return Found::Doubt(Doubt { name, bytes_left, marks_before: hints.marks_taken.len() });
        }
        hints.marks_taken.push(bytes_left);
        self.decoder.bytes = rest;
        if hints.without_default.contains(&field) {
            return Found::Null;
        }
        self.left_out = Some(field);
        Found::Default
    }

    /// The mark was this field's own if its bytes were read as a value.
    #[cold]
    fn settle(&mut self, field: Field, doubt: &Doubt, has_failed: bool) {
        let is_read = has_failed || self.decoder.bytes.len() < doubt.bytes_left;
        let hints = self.decoder.hints.get_or_insert_default();
        let is_taken = hints.marks_taken.get(doubt.marks_before) == Some(&doubt.bytes_left);
        if is_read && !is_taken && !hints.has_learnt {
            hints.displaced.push((field, doubt.name));
            hints.has_learnt = true;
        }
    }

    /// A struct that fails on a field that was left out has no default for it.
    #[cold]
    pub(super) fn note_failure(&mut self) {
        if let Some((field, hints)) = self.left_out.zip(self.decoder.hints.as_mut()) {
            hints.without_default.push(field);
            hints.has_learnt = true;
        }
    }
}

impl<'de> de::SeqAccess<'de> for Fields<'_, 'de> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Error> {
        let field = self.next;
        let Some(name) = field.names.get(field.position) else { return Ok(None) };
        (self.next.position, self.left_out) = (field.position + 1, None);
        let is_marked = self.decoder.bytes.starts_with(SKIPPED_FIELD);
        let value = match if is_marked { self.read_mark(field) } else { Found::Value } {
            Found::Default => return Ok(None),
            Found::Null => seed.deserialize(UnitDeserializer::new()),
            found => {
                let value = seed.deserialize(&mut *self.decoder);
                if let Found::Doubt(doubt) = found {
                    self.settle(field, &doubt, value.is_err());
                }
                value
            }
        };
        value.map(Some).map_err(|error| error.within(name))
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Error> {
        self.next(seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        seed.deserialize(&mut *self.decoder).map_err(|error| error.within('*'))
    }
}

pub(super) struct Variant<'a, 'de> {
    pub(super) decoder: &'a mut Decoder<'de>,
    pub(super) index: u32,
}

impl<'a, 'de> de::EnumAccess<'de> for Variant<'a, 'de> {
    type Error = Error;
    type Variant = &'a mut Decoder<'de>;

    fn variant_seed<V: DeserializeSeed<'de>>(
        self,
        seed: V,
    ) -> Result<(V::Value, Self::Variant), Error> {
        Ok((seed.deserialize(U32Deserializer::new(self.index))?, self.decoder))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Decoder<'de> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_struct("", fields, visitor)
    }
}

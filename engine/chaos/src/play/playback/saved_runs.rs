//! Reads a report's runs one at a time, since a million of them need not fit in memory.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Hands each of a report's `runs` to `take`, and passes over its other keys.
///
/// # Errors
/// If it has no such list.
pub fn for_each_run<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    report: D,
    take: impl FnMut(T),
) -> Result<(), D::Error> {
    report.deserialize_map(InReport(InList(take, PhantomData)))
}

struct InReport<T, F>(InList<T, F>);

struct InList<T, F>(F, PhantomData<T>);

impl<'de, T: Deserialize<'de>, F: FnMut(T)> Visitor<'de> for InReport<T, F> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a report")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut list = Some(self.0);
        while let Some(key) = map.next_key::<String>()? {
            if key == "runs" {
                map.next_value_seed(list.take().ok_or_else(|| Error::duplicate_field("runs"))?)?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        list.map_or(Ok(()), |_| Err(Error::missing_field("runs")))
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T)> DeserializeSeed<'de> for InList<T, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, list: D) -> Result<(), D::Error> {
        list.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T)> Visitor<'de> for InList<T, F> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<(), A::Error> {
        while let Some(run) = list.next_element()? {
            self.0(run);
        }
        Ok(())
    }
}

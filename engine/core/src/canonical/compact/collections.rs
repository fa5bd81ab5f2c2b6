//! Lists, maps and sets that serde hands to the encoder one element at a time.

use std::mem;

use serde::ser::{self, Serialize};

use super::encode::Encoder;
use super::row;
use super::sink::{Buffer, Overwriter, Sink};
use crate::canonical::entries::{Entries, PREFIX, Span};
use crate::canonical::{Error, Order};

pub(super) enum List<'a, S> {
    Counted(&'a mut S),
    /// Its length, which goes first, was not known at the start.
    Uncounted(Gathered<'a, S>),
}

impl<S: Sink> ser::SerializeSeq for List<'_, S> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        match self {
            Self::Counted(out) if out.is_closed() => Ok(()),
            Self::Counted(out) => out.put_value(value),
            Self::Uncounted(gathered) => ser::SerializeMap::serialize_key(gathered, value),
        }
    }

    #[inline]
    fn end(self) -> Result<(), Error> {
        match self {
            Self::Counted(_) => Ok(()),
            Self::Uncounted(gathered) => ser::SerializeMap::end(gathered),
        }
    }
}

/// Writes a hash map or set.
#[inline(never)]
pub(super) fn put_unordered<S: Sink, K: Serialize, V: Serialize>(
    out: &mut S,
    mut entries: impl Iterator<Item = (K, V)>,
) -> Result<(), Error> {
    if S::IS_A_BUFFER {
        let mut map = Gathered::new(out, Order::Unspecified);
        entries
            .try_for_each(|(key, it)| ser::SerializeMap::serialize_entry(&mut map, &key, &it))?;
        return ser::SerializeMap::end(map);
    }
    // A sink that takes only fields of one width closes here, before any entry is encoded.
    out.put_varying(&[]);
    if out.is_closed() {
        return Ok(());
    }
    let (mut scratch, mut count, mut end) = (Entries::over_old_bytes(), 0, 0);
    let (bytes, ranking, unranked) = scratch.room(entries.size_hint().0);
    for (key, value) in entries {
        loop {
            // The offsets within an entry are then constants, wherever its fields have one width.
            let room = bytes.get_mut(end + PREFIX..).unwrap_or_default();
            let mut writer = Overwriter::new(room, 0);
            writer.put_value(&key)?;
            let key_length = writer.position();
            writer.put_value(&value)?;
            let length = writer.position();
            if let Some(entry) = bytes.get_mut(end..end + PREFIX + length) {
                entry[..PREFIX].copy_from_slice(&(length as u32).to_le_bytes());
                match row::hash(&key) {
                    Some(hash) => ranking.insert(hash | end as u64),
                    None => unranked.push(Span::new(end + PREFIX, end + PREFIX + key_length)),
                }
                (count, end) = (count + 1, end + PREFIX + length);
                break;
            }
            bytes.resize(2 * (end + PREFIX + length), 0);
        }
    }
    let sorted = scratch.sorted_with_prefixes(count, end);
    Encoder(out).number(count as u64).0.put_varying(sorted);
    Ok(())
}

/// Collects entries that cannot be written as they come, since they must be counted or sorted first.
pub(super) struct Gathered<'a, S> {
    out: &'a mut S,
    order: Order,
    /// It has the bytes of `entries` until the end.
    buffer: Buffer,
    entries: Entries,
}

impl<'a, S: Sink> Gathered<'a, S> {
    pub(super) fn new(out: &'a mut S, order: Order) -> Self {
        // A sink that takes only fields of one width closes here, before any entry is encoded.
        out.put_varying(&[]);
        let mut entries = Entries::new();
        let buffer = Buffer::new(mem::take(entries.bytes()), out.is_format_1());
        Self { out, order, buffer, entries }
    }
}

impl<S: Sink> ser::SerializeMap for Gathered<'_, S> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        let start = self.buffer.bytes.len();
        self.serialize_value(key)?;
        self.entries.note_key(start, self.buffer.bytes.len());
        Ok(())
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        if self.out.is_closed() { Ok(()) } else { self.buffer.put_value(value) }
    }

    fn end(self) -> Result<(), Error> {
        let Self { out, order, buffer, mut entries } = self;
        if buffer.has_unknown_order || order == Order::Unknown && entries.len() > 1 {
            out.note_unknown_order();
        }
        *entries.bytes() = buffer.bytes;
        let out = Encoder(out).number(entries.len() as u64).0;
        out.put_varying(match order {
            _ if order.is_fixed() || out.is_closed() => entries.bytes(),
            _ if out.is_format_1() => entries.sorted_by_bytes(),
            _ => entries.sorted(),
        });
        Ok(())
    }
}

//! Lists, maps and sets that serde hands to the encoder one element at a time.

use std::ops::Range;

use serde::ser::{self, Serialize};

use super::Error;
use super::encode::Encoder;
use super::sink::Sink;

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
            Self::Uncounted(gathered) => gathered.begin_entry(value),
        }
    }

    #[inline]
    fn end(self) -> Result<(), Error> {
        if let Self::Uncounted(Gathered { out, entries, spans }) = self {
            Encoder(out).number(spans.len() as u64).0.put_varying(&entries);
        }
        Ok(())
    }
}

/// Collects entries that cannot be written as they come: a map's or set's must be sorted first.
pub(super) struct Gathered<'a, S> {
    out: &'a mut S,
    entries: Vec<u8>,
    spans: Vec<Range<usize>>,
}

impl<'a, S: Sink> Gathered<'a, S> {
    pub(super) fn new(out: &'a mut S, expected: usize) -> Self {
        // A sink that takes only fields of one width closes here, before any entry is encoded.
        out.put_varying(&[]);
        let spans = Vec::with_capacity(if out.is_closed() { 0 } else { expected.min(1 << 16) });
        Self { out, entries: Vec::new(), spans }
    }

    #[inline]
    pub(super) fn begin_entry<T: Serialize + ?Sized>(&mut self, start: &T) -> Result<(), Error> {
        if !self.out.is_closed() {
            let end = self.entries.len();
            self.spans.push(end..end);
        }
        ser::SerializeMap::serialize_value(self, start)
    }
}

impl<S: Sink> ser::SerializeMap for Gathered<'_, S> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.begin_entry(key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        if let Some(span) = self.spans.last_mut() {
            self.entries.put_value(value)?;
            span.end = self.entries.len();
        }
        Ok(())
    }

    fn end(self) -> Result<(), Error> {
        let Self { out, entries, spans } = self;
        // Most entries differ within their first 8 bytes, and numbers compare faster than slices.
        let keyed = |span: Range<usize>| {
            let entry = &entries[span];
            let padded = || std::array::from_fn(|at| entry.get(at).copied().unwrap_or(0));
            (u64::from_be_bytes(entry.first_chunk().copied().unwrap_or_else(padded)), entry)
        };
        let mut sorted: Vec<(u64, &[u8])> = spans.into_iter().map(keyed).collect();
        sorted.sort_unstable();
        let out = Encoder(out).number(sorted.len() as u64).0;
        sorted.into_iter().for_each(|(_, entry)| out.put_varying(entry));
        Ok(())
    }
}

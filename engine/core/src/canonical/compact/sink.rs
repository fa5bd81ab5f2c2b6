//! Where the encoder's bytes go: into a buffer, or into a comparison.

use serde::Serialize;

use super::encode::Encoder;
use super::row;
use crate::canonical::Error;

/// A shorter value is as quickly serialised twice as given room to grow.
const MIN_BYTES_FOR_SLACK: usize = 256;

pub(super) trait Sink: Sized {
    /// Whether it is a [`Buffer`], which must hear of every map within a value.
    const IS_A_BUFFER: bool = false;

    /// Takes a field that is `N` bytes wide in every value of its type. `N` is at most 8.
    #[inline]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        self.put_varying(&bytes);
    }

    /// Takes anything else, such as a length, a variant or text.
    fn put_varying(&mut self, bytes: &[u8]);

    /// Takes the elements of a list.
    #[inline]
    fn put_each(&mut self, mut items: impl Iterator<Item: Serialize>) -> Result<(), Error> {
        items.try_for_each(|item| if self.is_closed() { Ok(()) } else { self.put_value(&item) })
    }

    /// Whether it has no use for more, so that the rest of a collection can be passed over.
    #[inline]
    fn is_closed(&self) -> bool {
        false
    }

    /// Whether every map is sorted by its bytes, as in the first format of replays and dumps.
    #[inline]
    fn is_format_1(&self) -> bool {
        false
    }

    /// Hears that a map was sorted whose order may be part of its value.
    #[inline]
    fn note_unknown_order(&mut self) {}

    #[inline]
    fn put_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        value.serialize(Encoder(self))
    }
}

/// Appends.
pub(super) struct Buffer {
    pub(super) bytes: Vec<u8>,
    is_format_1: bool,
    pub(super) has_unknown_order: bool,
}

impl Buffer {
    #[inline]
    pub(super) fn new(bytes: Vec<u8>, is_format_1: bool) -> Self {
        Self { bytes, is_format_1, has_unknown_order: false }
    }

    /// Gives whether `value` has a map of unknown order.
    #[inline]
    pub(super) fn append<T: Serialize + ?Sized>(
        value: &T,
        out: &mut Vec<u8>,
        is_format_1: bool,
    ) -> Result<bool, Error> {
        let mut buffer = Self::new(std::mem::take(out), is_format_1);
        let written = buffer.put_value(value);
        *out = buffer.bytes;
        written.map(|()| buffer.has_unknown_order)
    }
}

impl Sink for Buffer {
    const IS_A_BUFFER: bool = true;

    #[inline]
    fn put_varying(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    fn is_format_1(&self) -> bool {
        self.is_format_1
    }

    #[inline]
    fn note_unknown_order(&mut self) {
        self.has_unknown_order = true;
    }
}

/// Writes over bytes that are already there, and only counts what does not fit. With nothing to
/// grow, a field is one comparison and one store.
pub(super) struct Overwriter<'a> {
    room: &'a mut [u8],
    position: usize,
}

impl<'a> Overwriter<'a> {
    #[inline]
    pub(super) fn new(room: &'a mut [u8], position: usize) -> Self {
        Self { room, position }
    }

    #[inline]
    pub(super) fn position(&self) -> usize {
        self.position
    }

    /// Replaces all of `out` from `start` on. A value that does not fit is serialised again.
    #[inline]
    pub(super) fn write<T: Serialize + ?Sized>(
        value: &T,
        out: &mut Vec<u8>,
        start: usize,
    ) -> Result<(), Error> {
        // What is kept in a buffer tends to be about as long each time.
        if out.len() >= MIN_BYTES_FOR_SLACK {
            out.resize((out.len() + out.len() / 16).min(out.capacity()), 0);
        }
        let mut writer = Overwriter { room: out, position: start };
        writer.put_value(value)?;
        let end = writer.position;
        if end > out.len() {
            return append_instead(value, out, start);
        }
        out.truncate(end);
        Ok(())
    }
}

#[cold]
fn append_instead<T: Serialize + ?Sized>(
    value: &T,
    out: &mut Vec<u8>,
    start: usize,
) -> Result<(), Error> {
    out.truncate(start);
    Buffer::append(value, out, false).map(drop)
}

impl Sink for Overwriter<'_> {
    #[inline]
    fn put_varying(&mut self, bytes: &[u8]) {
        // No buffer is that long. Saying so spares each field a check for overflow.
        let start = self.position & isize::MAX as usize;
        self.position = start + bytes.len();
        if let Some(room) = self.room.get_mut(start..self.position) {
            room.copy_from_slice(bytes);
        }
    }

    #[inline]
    fn put_each(&mut self, mut items: impl Iterator<Item: Serialize>) -> Result<(), Error> {
        let mut irregular = None;
        if items.size_hint().0 >= row::BATCH_ROWS
            && let Some(room) = self.room.get_mut(self.position..)
        {
            let written;
            (written, irregular, items) = row::copy(items, room);
            self.position += written;
        }
        while let Some(item) = irregular.take().or_else(|| items.next()) {
            self.put_value(&item)?;
        }
        Ok(())
    }
}

pub(super) struct Comparer<'a> {
    /// `None` once a byte has differed.
    expected: Option<&'a [u8]>,
}

impl Comparer<'_> {
    #[inline]
    pub(super) fn compare<T: Serialize + ?Sized>(value: &T, bytes: &[u8]) -> Result<bool, Error> {
        let mut comparer = Comparer { expected: Some(bytes) };
        comparer.put_value(value)?;
        Ok(comparer.expected.is_some_and(<[u8]>::is_empty))
    }
}

impl Sink for Comparer<'_> {
    #[inline]
    fn put_varying(&mut self, bytes: &[u8]) {
        self.expected = self.expected.and_then(|rest| rest.strip_prefix(bytes));
    }

    #[inline]
    fn is_closed(&self) -> bool {
        self.expected.is_none()
    }
}

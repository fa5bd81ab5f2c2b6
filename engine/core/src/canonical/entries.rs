//! The encoded entries of a map or set, until they can be sorted.

use std::cell::RefCell;
use std::mem;
use std::ops::Range;

use super::ranking::{Rank, Ranking, hash};

/// An entry up to this long is copied at this width, which needs no call.
const SHORT_ENTRY: usize = 32;

/// The bytes of the length before each entry, in [`Entries::room`].
pub(super) const PREFIX: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Span {
    start: u32,
    key_end: u32,
}

impl Span {
    #[inline]
    pub(super) fn new(start: usize, key_end: usize) -> Self {
        Self { start: start as u32, key_end: key_end as u32 }
    }

    #[inline]
    fn hash_of_key(self, bytes: &[u8]) -> Rank {
        hash(&bytes[self.start as usize..], (self.key_end - self.start) as usize)
    }
}

#[derive(Default)]
struct Room {
    bytes: Vec<u8>,
    spans: Vec<Span>,
    ranking: Ranking,
    sorted: Vec<u8>,
}

thread_local! {
    /// One for each level of nesting, so that a checksum allocates nothing once a match is under way.
    static SPARE_ROOMS: RefCell<Vec<Room>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Entries(Room);

impl Drop for Entries {
    fn drop(&mut self) {
        let mut room = mem::take(&mut self.0);
        room.spans.clear();
        let _ = SPARE_ROOMS.try_with(|rooms| rooms.borrow_mut().push(room));
    }
}

impl Entries {
    pub(super) fn new() -> Self {
        let mut entries = Self::over_old_bytes();
        entries.0.bytes.clear();
        entries
    }

    /// For entries that are written over what its [`room`](Self::room) has already.
    pub(super) fn over_old_bytes() -> Self {
        let spare = SPARE_ROOMS.try_with(|rooms| rooms.borrow_mut().pop());
        Self(spare.ok().flatten().unwrap_or_default())
    }

    /// Bytes for about `count` entries that each follow their length, a ranking of their offsets, and the
    /// keys that are still to be ranked.
    #[inline]
    pub(super) fn room(&mut self, count: usize) -> (&mut Vec<u8>, &mut Ranking, &mut Vec<Span>) {
        self.0.ranking.prepare(count);
        (&mut self.0.bytes, &mut self.0.ranking, &mut self.0.spans)
    }

    /// The entries end to end, as they came. New ones are written here.
    #[inline]
    pub(super) fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.0.bytes
    }

    /// Notes an entry whose key has just been written, from `start` to `key_end`.
    #[inline]
    pub(super) fn note_key(&mut self, start: usize, key_end: usize) {
        self.0.spans.push(Span::new(start, key_end));
    }

    pub(super) fn len(&self) -> usize {
        self.0.spans.len()
    }

    /// The entries end to end, in the order of their own bytes.
    pub(super) fn sorted_by_bytes(&mut self) -> &[u8] {
        let Room { bytes, spans, sorted, .. } = &mut self.0;
        let entry = |at| &bytes[place(spans, at, bytes.len())];
        let mut entries: Vec<_> = (0..spans.len()).map(entry).collect();
        entries.sort_unstable();
        *sorted = entries.concat();
        sorted
    }

    /// The entries end to end, in the order of their keys' hashes and then of their bytes.
    pub(super) fn sorted(&mut self) -> &[u8] {
        let Room { bytes, spans, ranking, sorted } = &mut self.0;
        let length = bytes.len();
        bytes.resize(length + SHORT_ENTRY, 0);
        ranking.prepare(spans.len());
        for (span, at) in spans.iter().zip(0..) {
            ranking.insert(span.hash_of_key(bytes) | at);
        }
        gather(bytes, ranking, |at| place(spans, at, length), length, sorted)
    }

    /// The same, for `count` entries in the [`room`](Self::room), which stop at `end`.
    pub(super) fn sorted_with_prefixes(&mut self, count: usize, end: usize) -> &[u8] {
        let Room { bytes, spans, ranking, sorted } = &mut self.0;
        bytes.resize(bytes.len().max(end + SHORT_ENTRY), 0);
        let bytes = &bytes[..];
        for span in spans {
            ranking.insert(span.hash_of_key(bytes) | (u64::from(span.start) - PREFIX as u64));
        }
        let place = |at: usize| {
            let length = bytes[at..at + PREFIX].try_into().expect("it is that long");
            at + PREFIX..at + PREFIX + u32::from_le_bytes(length) as usize
        };
        gather(bytes, ranking, place, end - count * PREFIX, sorted)
    }
}

fn place(spans: &[Span], at: usize, end: usize) -> Range<usize> {
    spans[at].start as usize..spans.get(at + 1).map_or(end, |next| next.start as usize)
}

/// Copies entries of `length` bytes in all into their order. `bytes` has room for a short one after
/// the last.
fn gather<'a>(
    bytes: &[u8],
    ranking: &mut Ranking,
    place: impl Fn(usize) -> Range<usize>,
    length: usize,
    sorted: &'a mut Vec<u8>,
) -> &'a [u8] {
    sorted.resize(length + SHORT_ENTRY, 0);
    let (room, mut written) = (&mut sorted[..], 0);
    ranking.in_order(&|a, b| bytes[place(a)].cmp(&bytes[place(b)]), |at| {
        let Range { start, end } = place(at);
        if end - start <= SHORT_ENTRY {
            room[written..written + SHORT_ENTRY]
                .copy_from_slice(&bytes[start..start + SHORT_ENTRY]);
        } else {
            room[written..][..end - start].copy_from_slice(&bytes[start..end]);
        }
        written += end - start;
    });
    &sorted[..length]
}

//! Long lists of small elements of one width, which are the bulk of a large state.
//!
//! Each element is put together in registers and stored whole. Its fields' offsets are then
//! constants, and one whose bytes are those that it has in memory compiles to a single move.

use serde::Serialize;

use super::sink::Sink;
use crate::canonical::ranking::{Rank, hash_of_words};

const MAX_BYTES: usize = 64;

pub(super) const BATCH_ROWS: usize = 8;
const BATCH_BYTES: usize = BATCH_ROWS * MAX_BYTES;

/// The bytes of one element or key. It is fast only where their `Serialize` is inlined, as a function
/// with one caller always is. So keys have a type of row to themselves.
struct Row<const IS_A_KEY: bool> {
    /// One more than is ever used, for the high part of the last field.
    words: [u64; MAX_BYTES / 8 + 1],
    /// Over the limit if the element is not a row.
    len: usize,
}

impl<const IS_A_KEY: bool> Sink for Row<IS_A_KEY> {
    #[inline]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) {
        let mut padded = [0; 8];
        padded[..N].copy_from_slice(&bytes);
        let field = u128::from(u64::from_le_bytes(padded)) << (self.len % 8 * 8);
        if self.len < MAX_BYTES {
            self.words[self.len / 8] |= field as u64;
            self.words[self.len / 8 + 1] = (field >> 64) as u64;
        }
        self.len += N;
    }

    #[inline]
    fn put_varying(&mut self, _: &[u8]) {
        self.len = MAX_BYTES + 1;
    }

    #[inline]
    fn is_closed(&self) -> bool {
        self.len > MAX_BYTES
    }
}

/// The hash of a key that is a row. To read its fields back from memory as one word would have to
/// wait for them all to reach the cache.
#[inline(always)]
pub(super) fn hash(key: &impl Serialize) -> Option<Rank> {
    let mut row = Row::<true> { words: [0; _], len: 0 };
    let is_a_row = row.put_value(key).is_ok() && !row.is_closed();
    is_a_row.then(|| hash_of_words(&row.words[..row.len.div_ceil(8)]))
}

/// Writes elements for as long as they are rows and `room` could hold a batch of the widest. Gives
/// how many bytes that took, the element that was no row if it met one, and the rest.
// Out of line and with the iterator its own, the loop keeps everything in registers.
#[inline(never)]
pub(super) fn copy<I: Iterator<Item: Serialize>>(
    mut items: I,
    room: &mut [u8],
) -> (usize, Option<I::Item>, I) {
    let mut written = 0;
    while items.size_hint().0 >= BATCH_ROWS
        && let Some(batch) = room[written..].first_chunk_mut::<BATCH_BYTES>()
    {
        // This unrolls, and then needs no check of the room.
        let mut used = 0;
        for _ in 0..BATCH_ROWS {
            let Some(item) = items.next() else { return (written + used, None, items) };
            let mut row = Row::<false> { words: [0; _], len: 0 };
            if row.put_value(&item).is_err() || row.is_closed() {
                return (written + used, Some(item), items);
            }
            let bytes = row.words.map(u64::to_le_bytes);
            batch[used..][..row.len].copy_from_slice(&bytes.as_flattened()[..row.len]);
            used += row.len;
        }
        written += used;
    }
    (written, None, items)
}

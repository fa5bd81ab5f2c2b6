//! Puts fragmented datagrams together, in bounded memory and whatever the snap length.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::ops::Range;

const MAX_WAITING: usize = 256;
const MAX_PIECES: usize = 256;
const MAX_BYTES: usize = 1 << 16;
/// As in Linux. An id may be used again after this.
const PATIENCE_MICROS: i64 = 30_000_000;

pub(super) struct Fragment {
    pub(super) id: u32,
    pub(super) offset: usize,
    /// By its header. Less may have been captured.
    pub(super) length: usize,
    pub(super) is_last: bool,
}

struct Waiting {
    key: ([IpAddr; 2], u32),
    since: Option<i64>,
    /// By where they start.
    pieces: Vec<Range<usize>>,
    length: Option<usize>,
    /// Where the first bytes are that were not captured.
    cut: usize,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Fragments {
    waiting: VecDeque<Waiting>,
    given_up: u64,
    whole: Vec<u8>,
}

impl Fragments {
    /// Gives the datagram's captured bytes, if this completes it.
    #[cold]
    pub(super) fn add(
        &mut self,
        at: Option<i64>,
        ends: [IpAddr; 2],
        fragment: Fragment,
        bytes: &[u8],
    ) -> Option<&[u8]> {
        let Fragment { id, offset, length, is_last } = fragment;
        let is_stale =
            |it: &Waiting| at.zip(it.since).is_some_and(|(now, then)| now - then > PATIENCE_MICROS);
        while self.waiting.len() > MAX_WAITING || self.waiting.front().is_some_and(is_stale) {
            self.waiting.pop_front();
            self.given_up += 1;
        }
        let key = (ends, id);
        let index = self.waiting.iter().rposition(|it| it.key == key).unwrap_or_else(|| {
            let (pieces, bytes) = Default::default();
            self.waiting.push_back(Waiting {
                key,
                since: at,
                pieces,
                length: None,
                cut: MAX_BYTES,
                bytes,
            });
            self.waiting.len() - 1
        });
        let (waiting, bytes) = (&mut self.waiting[index], &bytes[..bytes.len().min(length)]);
        if offset + length > MAX_BYTES || waiting.pieces.len() == MAX_PIECES {
            return None;
        }
        let end = offset + bytes.len();
        waiting.bytes.resize(waiting.bytes.len().max(end), 0);
        waiting.bytes[offset..end].copy_from_slice(bytes);
        waiting.cut = waiting.cut.min(if bytes.len() < length { end } else { MAX_BYTES });
        waiting.length = waiting.length.or(is_last.then_some(offset + length));
        let place = waiting.pieces.partition_point(|piece| piece.start < offset);
        waiting.pieces.insert(place, offset..offset + length);
        let join = |reach: usize, piece: &Range<usize>| {
            if piece.start <= reach { reach.max(piece.end) } else { reach }
        };
        waiting.length.filter(|&length| waiting.pieces.iter().fold(0, join) >= length)?;
        let Waiting { bytes, cut, .. } = self.waiting.remove(index)?;
        self.whole = bytes;
        Some(&self.whole[..self.whole.len().min(cut)])
    }

    pub(super) fn incomplete(&self) -> u64 {
        self.given_up + self.waiting.len() as u64
    }
}

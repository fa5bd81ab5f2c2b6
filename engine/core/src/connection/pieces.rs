//! The link's own payloads. Most are pieces of a payload that is too long for the path.

use std::collections::VecDeque;

use crate::bits::Malformed;

/// A first byte below these is a piece's index, and then its count less one, in two bits each.
pub(super) const PROBE: u8 = 0x10;
const GOODBYE: u8 = 0x11;

const MAX_PIECES: usize = 4;

/// An older payload that still lacks a piece is given up.
const MAX_UNFINISHED: usize = 16;

pub(super) enum Control {
    Piece {
        index: usize,
        count: usize,
    },
    /// Padding, to find out whether the path carries long datagrams again.
    Probe,
    Goodbye(u8),
}

impl Control {
    pub(super) fn read(payload: &[u8]) -> Result<Self, Malformed> {
        match *payload {
            [GOODBYE, code] => Ok(Self::Goodbye(code)),
            [PROBE, ..] => Ok(Self::Probe),
            [first @ ..PROBE, ..] if first & 3 <= first >> 2 => Ok(Self::Piece {
                index: usize::from(first & 3),
                count: usize::from(first >> 2) + 1,
            }),
            _ => Err(Malformed),
        }
    }
}

pub(super) fn goodbye(code: u8) -> [u8; 2] {
    [GOODBYE, code]
}

/// Pieces of about equal lengths, each of at most `room` bytes.
pub(super) fn split(payload: &[u8], room: usize) -> impl Iterator<Item = Vec<u8>> {
    let count = payload.len().div_ceil(room - 1);
    assert!(count <= MAX_PIECES, "writers keep near the payload limit");
    let pieces = payload.chunks(payload.len().div_ceil(count)).enumerate();
    pieces.map(move |(index, bytes)| [&[(index | (count - 1) << 2) as u8], bytes].concat())
}

/// The pieces that have come of each unfinished payload, by the sequence number of its first.
#[derive(Clone, Default)]
pub(super) struct Pieces(VecDeque<(u64, Vec<Option<Vec<u8>>>)>);

impl Pieces {
    /// If that makes a payload whole, it replaces `piece`, and its last sequence number is given.
    pub(super) fn add(
        &mut self,
        sequence: u64,
        (index, count): (usize, usize),
        piece: &mut Vec<u8>,
    ) -> Result<Option<u64>, Malformed> {
        let first = sequence.checked_sub(index as u64).ok_or(Malformed)?;
        let at = self.0.iter().position(|(other, _)| *other == first).unwrap_or_else(|| {
            self.0.drain(..self.0.len().saturating_sub(MAX_UNFINISHED - 1));
            self.0.push_back((first, vec![None; count]));
            self.0.len() - 1
        });
        let pieces = &mut self.0[at].1;
        *pieces.get_mut(index).ok_or(Malformed)? = Some(piece[1..].to_vec());
        if pieces.contains(&None) {
            return Ok(None);
        }
        let last = first + (pieces.len() as u64 - 1);
        *piece = pieces.drain(..).flatten().flatten().collect();
        self.0.remove(at);
        Ok(Some(last))
    }
}

//! A flow's datagrams that are yet to be looked at.
//!
//! With thousands of flows, fetching a flow's state takes longer than all that is done with it. So
//! its datagrams are taken a few dozen at a time, which also lets a protocol be judged by several.

use std::net::SocketAddr;

use super::Sight;
use crate::Datagram;

const FULL_PACKETS: u32 = 96;
const FULL_BYTES: usize = 32 << 10;
/// The time, the direction, flags, its length, how much of that follows, and the length of its terms.
const HEADER_BYTES: usize = 16;
const IS_TIMED: u8 = 1;
const IS_DECRYPTED: u8 = 2;

#[derive(Default)]
pub(crate) struct Queue {
    bytes: Vec<u8>,
    packets: u32,
}

impl Queue {
    #[inline]
    pub(crate) fn push(&mut self, Sight { datagram, at }: Sight, direction: usize) {
        let mut header = [0; HEADER_BYTES];
        header[..8].copy_from_slice(&at.to_le_bytes());
        header[8] = direction as u8;
        header[9] = IS_TIMED * u8::from(datagram.at.is_some())
            + IS_DECRYPTED * u8::from(datagram.is_decrypted);
        header[10..12].copy_from_slice(&(datagram.length as u16).to_le_bytes());
        header[12..14].copy_from_slice(&(datagram.payload.len() as u16).to_le_bytes());
        header[14..].copy_from_slice(&(datagram.terms.len() as u16).to_le_bytes());
        self.bytes.extend_from_slice(&header);
        self.bytes.extend_from_slice(datagram.payload);
        self.bytes.extend_from_slice(datagram.terms);
        self.packets += 1;
    }

    pub(super) fn append(&mut self, later: &Self) {
        self.bytes.extend_from_slice(&later.bytes);
        self.packets += later.packets;
    }

    pub(crate) fn is_full(&self) -> bool {
        self.packets >= FULL_PACKETS || self.bytes.len() >= FULL_BYTES
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.packets == 0
    }

    pub(crate) fn capacity(&self) -> usize {
        self.bytes.capacity()
    }

    /// An empty one with room for a little more than this has.
    pub(crate) fn successor(&self) -> Self {
        Self { bytes: Vec::with_capacity(self.bytes.len() * 9 / 8), packets: 0 }
    }

    /// Each with its time from `origin`, and its direction.
    pub(super) fn iter(
        &self,
        ends: [SocketAddr; 2],
        origin: i64,
    ) -> impl Iterator<Item = (Datagram<'_>, i64, usize)> {
        let mut rest = &self.bytes[..];
        std::iter::from_fn(move || {
            let (&[time @ .., direction, flags, a, b, c, d, e, f], after) =
                rest.split_first_chunk::<HEADER_BYTES>()?;
            let (at, direction) = (i64::from_le_bytes(time), usize::from(direction));
            let (payload, after) = after.split_at(u16::from_le_bytes([c, d]).into());
            let terms;
            (terms, rest) = after.split_at(u16::from_le_bytes([e, f]).into());
            let datagram = Datagram {
                at: (flags & IS_TIMED != 0).then_some(origin + at),
                src: ends[direction],
                dst: ends[1 - direction],
                payload,
                length: u16::from_le_bytes([a, b]).into(),
                is_decrypted: flags & IS_DECRYPTED != 0,
                terms,
            };
            Some((datagram, at, direction))
        })
    }
}

//! Keeps a fair sample of real packets, in runs, to try encodings on.
//!
//! Each run draws a lot, and those with the lowest lots are kept. So a small capture is kept whole.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

const RUN_PACKETS: u32 = 256;
const MAX_BYTES: usize = 2 << 20;
/// About what a packet or an excerpt takes besides its payload.
const OVERHEAD_BYTES: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Packet {
    pub(crate) at: i64,
    /// Its index among its stream's types.
    pub(crate) kind: u8,
    pub(crate) network_bytes: u8,
    /// It has an input or a reliable message.
    pub(crate) is_needed: bool,
    pub(crate) is_packed: bool,
    /// Of its whole UDP payload.
    pub(crate) length: u16,
}

#[derive(Default)]
pub(crate) struct Excerpt {
    /// Its stream's.
    pub(super) serial: u64,
    /// Each with where its payload ends. One that was not captured whole has none.
    packets: Vec<(Packet, usize)>,
    payloads: Vec<u8>,
}

impl Excerpt {
    pub(super) fn packets(&self) -> impl Iterator<Item = (Packet, &[u8])> {
        let starts = std::iter::once(0).chain(self.packets.iter().map(|(_, end)| *end));
        self.packets
            .iter()
            .zip(starts)
            .map(|(&(packet, end), start)| (packet, &self.payloads[start..end]))
    }
}

/// A stream's place in the sample.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bookmark {
    lot: u64,
    packets: u32,
}

pub(crate) struct Sampler {
    excerpts: BTreeMap<u64, Excerpt>,
    /// Only lower lots are kept.
    limit: u64,
    bytes: usize,
}

impl Default for Sampler {
    fn default() -> Self {
        Self { excerpts: BTreeMap::new(), limit: u64::MAX, bytes: 0 }
    }
}

impl Sampler {
    #[inline]
    pub(crate) fn offer(
        &mut self,
        serial: u64,
        mark: &mut Bookmark,
        packet: Packet,
        payload: &[u8],
    ) {
        if mark.packets.is_multiple_of(RUN_PACKETS) {
            mark.lot = xxh3_64_with_seed(&mark.packets.to_le_bytes(), serial);
        }
        mark.packets = mark.packets.wrapping_add(1);
        if mark.lot < self.limit {
            self.keep(serial, mark.lot, packet, payload);
        }
    }

    fn keep(&mut self, serial: u64, lot: u64, packet: Packet, payload: &[u8]) {
        let excerpt =
            self.excerpts.entry(lot).or_insert_with(|| Excerpt { serial, ..Excerpt::default() });
        excerpt.payloads.extend_from_slice(payload);
        excerpt.packets.push((packet, excerpt.payloads.len()));
        self.bytes += payload.len() + OVERHEAD_BYTES;
        while let Some(last) = self.excerpts.last_entry().filter(|_| self.bytes > MAX_BYTES) {
            let (lot, excerpt) = last.remove_entry();
            self.limit = lot;
            self.bytes -= excerpt.payloads.len() + OVERHEAD_BYTES * excerpt.packets.len();
        }
    }

    pub(super) fn excerpts(&self) -> impl Iterator<Item = &Excerpt> {
        self.excerpts.values()
    }
}

//! One number at a fixed place in a datagram.

use crate::Counter;
use crate::protocol::{big_endian, little_endian};

/// The types of message that have a field; empty for all.
#[derive(Debug, Default)]
pub(super) struct Kinds(pub(super) Vec<u64>);

impl Kinds {
    pub(super) fn has(&self, kind: Option<u64>) -> bool {
        self.0.is_empty() || kind.is_some_and(|kind| self.0.contains(&kind))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Unsigned,
    Signed,
    Float,
}

#[derive(Debug)]
pub(super) struct Slot {
    pub(super) at: usize,
    pub(super) bytes: usize,
    pub(super) encoding: Encoding,
    pub(super) is_big_endian: bool,
    /// Its ones are next to each other.
    pub(super) mask: u64,
    pub(super) kinds: Kinds,
}

impl Slot {
    pub(super) fn end(&self) -> usize {
        self.at + self.bytes
    }

    #[inline]
    pub(super) fn whole(&self, payload: &[u8], kind: Option<u64>) -> Option<u64> {
        let bytes = payload.get(self.at..self.end()).filter(|_| self.kinds.has(kind))?;
        let number = if self.is_big_endian { big_endian(bytes) } else { little_endian(bytes) };
        Some((number & self.mask) >> self.mask.trailing_zeros())
    }

    #[inline]
    pub(super) fn counter(&self, payload: &[u8], kind: Option<u64>) -> Option<Counter> {
        Some(Counter::new(self.whole(payload, kind)?, self.mask.count_ones()))
    }

    pub(super) fn number(&self, payload: &[u8], kind: Option<u64>) -> Option<f64> {
        let (bits, unused) = (self.whole(payload, kind)?, self.mask.count_zeros());
        Some(match self.encoding {
            Encoding::Unsigned => bits as f64,
            Encoding::Signed => ((bits << unused) as i64 >> unused) as f64,
            Encoding::Float if self.bytes == 4 => f32::from_bits(bits as u32).into(),
            Encoding::Float => f64::from_bits(bits),
        })
    }
}

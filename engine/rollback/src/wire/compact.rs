//! A tick's status in six bytes and a checksum, for when it is routine and its frames are close.
//!
//! Fields of fixed width are both shorter and much quicker to read than the general form's codes.

use lagstorm_core::bits::{Malformed, expand_u16};

use super::{Digest, Reader, Receipt, ViewName};

const ANCHOR_BITS: u32 = 16;
const COUNT_BITS: u32 = 5;
/// For how far the inputs reach past the sender's frame.
const DELAY_BITS: u32 = 3;
/// For how far its frame is past its confirmed one, and for how far its ack is.
const DISTANCE_BITS: u32 = 4;
const LEAD_BITS: u32 = 8;
const EPOCH_BITS: u32 = 8;
const BITS: u32 =
    ANCHOR_BITS + COUNT_BITS + DELAY_BITS + 2 * DISTANCE_BITS + LEAD_BITS + EPOCH_BITS;

/// A lead is about the delay of the path, so it is seldom far below zero.
const LEAST_LEAD: i64 = -32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Compact {
    /// The inputs that follow are for this many frames after the anchor.
    pub(crate) anchor: u64,
    pub(crate) count: u64,
    pub(crate) frame: u64,
    pub(crate) digest: Digest,
    pub(crate) receipt: Receipt,
}

impl Compact {
    /// Its fields as one number; `None` if one is out of range.
    #[inline]
    pub(crate) fn pack(&self) -> Option<Packed> {
        let ViewName::Shared(epoch) = self.receipt.view else { return None };
        let (mut packed, mut position, mut excess) = (0, 0, 0);
        let mut put = |value: u64, width: u32| {
            (packed, excess) = (packed | value << position, excess | value >> width);
            position += width;
        };
        put(self.anchor & 0xffff, ANCHOR_BITS);
        put(self.count, COUNT_BITS);
        put((self.anchor + self.count).wrapping_sub(self.frame), DELAY_BITS);
        put(self.frame.wrapping_sub(self.digest.frame), DISTANCE_BITS);
        put(self.receipt.ack.wrapping_sub(self.digest.frame), DISTANCE_BITS);
        put((self.receipt.lead - LEAST_LEAD) as u64, LEAD_BITS);
        put(epoch.into(), EPOCH_BITS);
        (excess == 0).then_some(Packed { fields: packed, running: self.digest.running })
    }

    /// `near` is the receiver's own frame.
    #[inline]
    pub(crate) fn read(at: &mut Reader, near: u64) -> Result<Self, Malformed> {
        let mut packed = at.bits.read(BITS)?;
        let mut take = |width: u32| {
            let value = packed & ((1 << width) - 1);
            packed >>= width;
            value
        };
        let (anchor, count) = (expand_u16(take(ANCHOR_BITS) as u16, near), take(COUNT_BITS));
        let frame = (anchor + count).checked_sub(take(DELAY_BITS)).ok_or(Malformed)?;
        let confirmed = frame.checked_sub(take(DISTANCE_BITS)).ok_or(Malformed)?;
        let receipt = Receipt {
            ack: confirmed + take(DISTANCE_BITS),
            lead: take(LEAD_BITS) as i64 + LEAST_LEAD,
            view: ViewName::Shared(take(EPOCH_BITS) as u8),
        };
        let digest = Digest { frame: confirmed, running: at.bits.read(at.format.digest_bits)? };
        Ok(Self { anchor, count, frame, digest, receipt })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Packed {
    fields: u64,
    running: u64,
}

impl Packed {
    #[inline]
    pub(crate) fn append_to(self, out: &mut Vec<u8>, digest_bits: u32) {
        let end = out.len() + (BITS + digest_bits) as usize / 8;
        let both = u128::from(self.running) << BITS | u128::from(self.fields);
        out.extend_from_slice(&both.to_le_bytes());
        out.truncate(end);
    }
}

#[cfg(test)]
mod tests {
    use lagstorm_core::ChecksumKind;
    use proptest::prelude::*;

    use super::*;
    use crate::wire::Format;

    fn compact(anchor: u64, [count, delay, unconfirmed, acked]: [u64; 4], lead: i64) -> Compact {
        let frame = anchor + count - delay;
        let digest = Digest { frame: frame - unconfirmed, running: u64::MAX - anchor };
        Compact {
            anchor,
            count,
            frame,
            digest,
            receipt: Receipt {
                ack: digest.frame + acked,
                lead,
                view: ViewName::Shared(anchor as u8),
            },
        }
    }

    proptest! {
        #[test]
        fn one_that_packs_reads_back(
            anchor in 100_u64..1 << 40,
            distances in [0_u64..32, 0..8, 0..16, 0..16],
            lead in -32_i64..224,
            ahead in 0_u64..30_000,
        ) {
            let (sent, mut bytes) = (compact(anchor, distances, lead), Vec::new());
            sent.pack().unwrap().append_to(&mut bytes, 64);
            let mut at = Reader::new(&bytes, Format::new(2, ChecksumKind::Sha256));
            prop_assert_eq!((Compact::read(&mut at, anchor + ahead), bytes.len()), (Ok(sent), 14));
        }
    }

    #[test]
    fn one_with_a_field_out_of_range_does_not_pack() {
        for distances in [[32, 0, 0, 0], [0, 8, 0, 0], [0, 0, 16, 0], [0, 0, 0, 16]] {
            assert!(compact(100, distances, 0).pack().is_none(), "{distances:?}");
        }
        assert!([-33, 224].iter().all(|&lead| compact(100, [0; 4], lead).pack().is_none()));
        let fitting = compact(100, [0; 4], 0);
        assert!(Compact { frame: 101, ..fitting }.pack().is_none());
        assert!(
            Compact { receipt: Receipt { ack: 99, ..fitting.receipt }, ..fitting }.pack().is_none()
        );
    }

    #[test]
    fn a_frame_before_the_first_is_malformed() {
        for bytes in [[0, 0, 0x20, 0, 0, 0, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
            let mut at = Reader::new(&bytes, Format::new(2, ChecksumKind::Crc32));
            assert_eq!(Compact::read(&mut at, 0), Err(Malformed));
        }
    }
}

//! The part of each tick's datagram that comes before its inputs.
//!
//! One frame, the *anchor*, is sent as its low 16 bits, and the others as distances from it.

use lagstorm_core::ChecksumKind;
use lagstorm_core::bits::{BitReader, BitWriter, Malformed};

use crate::MAX_PLAYERS;

/// The running checksum over every confirmed frame up to `frame`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Digest {
    pub(crate) frame: u64,
    pub(crate) running: u64,
}

impl Digest {
    /// How many bits of a running checksum are sent and compared.
    pub(crate) fn bits(kind: ChecksumKind) -> u32 {
        if kind == ChecksumKind::Crc32 { 32 } else { 64 }
    }
}

/// A dropped peer, and the last frame that has its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cut {
    pub(crate) peer: usize,
    pub(crate) last_frame: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Status {
    /// The sender is connected to every peer.
    pub(crate) is_ready: bool,
    pub(crate) frame: u64,
    pub(crate) digest: Option<Digest>,
    /// Whom the sender has dropped. Their number is its membership epoch.
    pub(crate) cuts: Vec<Cut>,
}

/// The fields that differ for each receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Receipt {
    /// The newest of the receiver's frames that the sender holds.
    pub(crate) ack: u64,
    pub(crate) lead: i64,
}

impl Status {
    pub(crate) fn write(
        &self,
        receipt: Receipt,
        anchor: u64,
        digest_bits: u32,
        out: &mut BitWriter,
    ) {
        let distance = |frame: u64| frame as i64 - anchor as i64;
        out.write_bool(self.is_ready);
        out.write_signed(distance(self.frame));
        out.write_signed(distance(receipt.ack));
        out.write_signed(receipt.lead);
        out.write_bool(self.digest.is_some());
        if let Some(digest) = self.digest {
            out.write_signed(distance(digest.frame));
            out.write(digest.running, digest_bits);
        }
        out.write_number(self.cuts.len() as u64);
        for cut in &self.cuts {
            out.write_number(cut.peer as u64);
            out.write_number(cut.last_frame);
        }
    }

    pub(crate) fn read(
        anchor: u64,
        digest_bits: u32,
        reader: &mut BitReader,
    ) -> Result<(Self, Receipt), Malformed> {
        let read_frame = |reader: &mut BitReader| {
            anchor.checked_add_signed(reader.read_signed()?).ok_or(Malformed)
        };
        let (is_ready, frame) = (reader.read_bool()?, read_frame(reader)?);
        let receipt = Receipt { ack: read_frame(reader)?, lead: reader.read_signed()? };
        let digest = if reader.read_bool()? {
            Some(Digest { frame: read_frame(reader)?, running: reader.read(digest_bits)? })
        } else {
            None
        };
        let below_max_players = |number: u64| {
            usize::try_from(number).ok().filter(|&n| n < MAX_PLAYERS).ok_or(Malformed)
        };
        let mut cuts = Vec::new();
        for _ in 0..below_max_players(reader.read_number()?)? {
            let peer = below_max_players(reader.read_number()?)?;
            cuts.push(Cut { peer, last_frame: reader.read_number()? });
        }
        Ok((Self { is_ready, frame, digest, cuts }, receipt))
    }

    pub(crate) fn cut_of(&self, peer: usize) -> Option<u64> {
        self.cuts.iter().find(|cut| cut.peer == peer).map(|cut| cut.last_frame)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_status_reads_back(
            [anchor, frame, ack] in [0_u64..1 << 40, 0..1 << 40, 0..1 << 40],
            (is_ready, lead) in (any::<bool>(), -9000_i64..9000),
            digest in prop::option::of((0_u64..1 << 40, any::<u64>())),
            cuts in prop::collection::vec((0..MAX_PLAYERS, 0_u64..1 << 40), 0..MAX_PLAYERS),
        ) {
            let status = Status {
                is_ready,
                frame,
                digest: digest.map(|(frame, running)| Digest { frame, running }),
                cuts: cuts.iter().map(|&(peer, last_frame)| Cut { peer, last_frame }).collect(),
            };
            let (mut bits, mut bytes) = (BitWriter::default(), Vec::new());
            status.write(Receipt { ack, lead }, anchor, 64, &mut bits);
            bits.append_to(&mut bytes);
            let read = Status::read(anchor, 64, &mut BitReader::new(&bytes));
            prop_assert_eq!(read, Ok((status, Receipt { ack, lead })));
        }
    }
}

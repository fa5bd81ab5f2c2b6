//! What a tick's datagram shows to someone who has no session, such as the traffic analyzer.

use lagstorm_core::ChecksumKind;
use lagstorm_core::bits::{BitReader, Malformed, expand_u16};

use super::{COMPACT_CHANNEL, Compact, Format, Reader, Receipt, STATUS_CHANNEL, Status};
use crate::{MAX_PLAYERS, input};

/// Only a frame's low bits are sent, so any frame far enough from 0 can be read by.
const NEAR_FRAME: u64 = 1 << 20;

/// A member's inputs and progress.
#[derive(Clone, Copy, Debug)]
pub struct Glimpse {
    /// The low bits of the frame of its newest input.
    pub newest: u16,
    /// How many frames of input it has.
    pub count: u64,
    /// Bit `n` is set if the input `n` frames before the newest differs from the one before it.
    pub changes: u64,
    /// How far the newest input is past the sender's frame.
    pub input_delay: u64,
    /// How far that frame is past the newest that it holds of the receiver.
    pub prediction: u64,
}

impl Glimpse {
    /// `None` unless it is the payload of a tick of a member that has started.
    pub fn of(channel: u8, payload: &[u8], checksum: ChecksumKind) -> Option<Self> {
        let mut at = Reader::new(payload, Format::new(MAX_PLAYERS + 1, checksum));
        let (anchor, count, frame, receipt) = match channel {
            COMPACT_CHANNEL => {
                let compact = Compact::read(&mut at, NEAR_FRAME).ok()?;
                (compact.anchor, compact.count, compact.frame, compact.receipt)
            }
            STATUS_CHANNEL => {
                at.anchor = expand_u16(at.bits.read(16).ok()? as u16, NEAR_FRAME);
                let status = Status::read(&mut at, &mut Vec::new()).ok()?;
                let receipt = Receipt::read(&mut at).ok()?;
                let _has_items = status.digest.and(at.bits.read_bool().ok())?;
                (at.anchor, at.bits.read_number().ok()?, status.frame, receipt)
            }
            _ => return None,
        };
        Some(Self {
            changes: changes(count, &mut at.bits).ok()?,
            newest: (anchor + count) as u16,
            count,
            input_delay: (anchor + count).saturating_sub(frame),
            prediction: frame.saturating_sub(receipt.ack),
        })
    }
}

fn changes(count: u64, reader: &mut BitReader) -> Result<u64, Malformed> {
    (0..count).try_fold(0, |changes, _| {
        let has_changed = reader.clone().read_bool()?;
        input::skip(1, reader)?;
        Ok(changes << 1 | u64::from(has_changed))
    })
}

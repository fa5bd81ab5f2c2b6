//! A record, coded against the record of the frame before.
//!
//! An unchanged record is one bit. A changed one is its length plus one, or 0 if absent, and then
//! for each byte a bit and the new byte if it changed. A delta can be stepped over without its base,
//! so a receiver needs only its own newest record and there is no base that could expire.

use lagstorm_core::bits::{BitReader, BitWriter, Malformed};
use serde::{Deserialize, Serialize};

use crate::MAX_INPUT_BYTES;

/// The default is the absent record, which also comes before a stream's first.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) is_present: bool,
    pub(crate) bytes: Vec<u8>,
}

/// Records are a few bytes long, so a call to `memcmp` would cost more than it saves.
impl PartialEq for Record {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.is_present, self.bytes.len()) == (other.is_present, other.bytes.len())
            && self.bytes.iter().zip(&other.bytes).all(|(ours, theirs)| ours == theirs)
    }
}

pub(super) fn write(before: &Record, record: &Record, out: &mut BitWriter) {
    let has_changed = record != before;
    out.write_bool(has_changed);
    if !has_changed {
        return;
    }
    out.write_number(record.bytes.len() as u64 + u64::from(record.is_present));
    for (index, &byte) in record.bytes.iter().enumerate() {
        if byte == before.bytes.get(index).copied().unwrap_or(0) {
            out.write_bool(false);
        } else {
            out.write(u64::from(byte) << 1 | 1, 9);
        }
    }
}

/// Steps over `count` deltas. Most of each packet is frames that came in the one before.
pub(crate) fn skip(mut count: u64, reader: &mut BitReader) -> Result<(), Malformed> {
    loop {
        count -= reader.skip_zeros(count)?;
        if count == 0 {
            return Ok(());
        }
        if reader.read_bool()? {
            for _ in 0..read_length(reader)?.unwrap_or(0) {
                if reader.read_bool()? {
                    reader.read(8)?;
                }
            }
        }
        count -= 1;
    }
}

fn read_length(reader: &mut BitReader) -> Result<Option<usize>, Malformed> {
    match reader.read_number()?.checked_sub(1) {
        Some(len) if len > MAX_INPUT_BYTES as u64 => Err(Malformed),
        len => Ok(len.map(|len| len as usize)),
    }
}

/// Reads one delta. If the record changed, this puts it in `record` and gives `true`.
#[inline]
pub(super) fn read(
    before: &Record,
    reader: &mut BitReader,
    record: &mut Record,
) -> Result<bool, Malformed> {
    if !reader.read_bool()? {
        return Ok(false);
    }
    read_change(before, reader, record).map(|()| true)
}

#[inline(never)]
fn read_change(
    before: &Record,
    reader: &mut BitReader,
    record: &mut Record,
) -> Result<(), Malformed> {
    let len = read_length(reader)?;
    record.is_present = len.is_some();
    record.bytes.clear();
    for index in 0..len.unwrap_or(0) {
        let unchanged = before.bytes.get(index).copied().unwrap_or(0);
        record.bytes.push(if reader.read_bool()? { reader.read(8)? as u8 } else { unchanged });
    }
    Ok(())
}

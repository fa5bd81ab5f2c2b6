//! A record, coded against the record of the frame before.
//!
//! An unchanged record is one bit. A changed one is its length and then, for each byte, a bit and
//! the new byte if it changed. A delta can be stepped over without its base, so a receiver needs
//! only its own newest record and there is no base that could expire.

use lagstorm_core::bits::{BitReader, BitWriter, Malformed};

use crate::MAX_INPUT_BYTES;

pub(super) fn write(before: &[u8], record: &[u8], out: &mut BitWriter) {
    out.write_bool(record != before);
    if record == before {
        return;
    }
    out.write_number(record.len() as u64);
    for (index, &byte) in record.iter().enumerate() {
        if byte == before.get(index).copied().unwrap_or(0) {
            out.write_bool(false);
        } else {
            out.write(u64::from(byte) << 1 | 1, 9);
        }
    }
}

/// Steps over `count` deltas. Most of each packet is frames that came in the one before.
pub(super) fn skip(mut count: u64, reader: &mut BitReader) -> Result<(), Malformed> {
    loop {
        count -= reader.skip_zeros(count)?;
        if count == 0 {
            return Ok(());
        }
        if reader.read_bool()? {
            for _ in 0..read_length(reader)? {
                if reader.read_bool()? {
                    reader.read(8)?;
                }
            }
        }
        count -= 1;
    }
}

fn read_length(reader: &mut BitReader) -> Result<usize, Malformed> {
    usize::try_from(reader.read_number()?)
        .ok()
        .filter(|&len| len <= MAX_INPUT_BYTES)
        .ok_or(Malformed)
}

/// Reads one delta. If the record changed, this puts it in `record` and gives `true`.
pub(super) fn read(
    before: &[u8],
    reader: &mut BitReader,
    record: &mut Vec<u8>,
) -> Result<bool, Malformed> {
    if !reader.read_bool()? {
        return Ok(false);
    }
    record.clear();
    for index in 0..read_length(reader)? {
        let unchanged = before.get(index).copied().unwrap_or(0);
        record.push(if reader.read_bool()? { reader.read(8)? as u8 } else { unchanged });
    }
    Ok(true)
}

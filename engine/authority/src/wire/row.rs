//! A row, whole or as its changes from a baseline.

use lagstorm_core::bits::{BitReader, BitWriter, Malformed};

use crate::fields::{Layout, differ};

/// A code of up to this many bits is as short as its difference would be.
const SHORT_BITS: u32 = 6;

/// After two bits that choose among them: no difference, one of a third or two thirds of the code's
/// bits, or the code itself.
const WHOLE: u32 = 3;

fn bits_of(last: u32) -> u32 {
    u32::BITS - last.leading_zeros()
}

fn difference_bits(class: u32, bits: u32) -> u32 {
    (class * bits).div_ceil(WHOLE)
}

fn within(code: impl TryInto<u32>, last: u32) -> Result<u32, Malformed> {
    code.try_into().ok().filter(|&code| code <= last).ok_or(Malformed)
}

fn read_code(reader: &mut BitReader, last: u32) -> Result<u32, Malformed> {
    within(reader.read(bits_of(last))?, last)
}

fn last_kind(layout: &Layout) -> u32 {
    layout.kinds.len() as u32 - 1
}

pub(super) fn write_whole(layout: &Layout, row: &[u32], out: &mut BitWriter) {
    out.write(row[0].into(), bits_of(last_kind(layout)));
    for field in layout.fields(row) {
        for (&code, &last) in row[field.place.clone()].iter().zip(&field.last_codes) {
            out.write(code.into(), bits_of(last));
        }
    }
}

/// `row` starts as zeros.
pub(super) fn read_whole(
    layout: &Layout,
    reader: &mut BitReader,
    row: &mut [u32],
) -> Result<(), Malformed> {
    row[0] = read_code(reader, last_kind(layout))?;
    for field in layout.fields(row) {
        for (code, &last) in row[field.place.clone()].iter_mut().zip(&field.last_codes) {
            *code = read_code(reader, last)?;
        }
    }
    Ok(())
}

/// The two rows are of one kind.
pub(super) fn write_delta(layout: &Layout, [base, row]: [&[u32]; 2], out: &mut BitWriter) {
    let has_changed = differ(base, row);
    out.write_bool(has_changed);
    for field in layout.fields(row).iter().filter(|_| has_changed) {
        let [base, row] = [base, row].map(|it| &it[field.place.clone()]);
        let has_changed = differ(base, row);
        out.write_bool(has_changed);
        if has_changed {
            let codes = base.iter().zip(row).zip(&field.last_codes);
            codes.for_each(|((&old, &new), &last)| write_change(old, new, bits_of(last), out));
        }
    }
}

fn write_change(old: u32, new: u32, bits: u32, out: &mut BitWriter) {
    if bits > SHORT_BITS {
        let difference = i64::from(new) - i64::from(old);
        let folded = ((difference << 1) ^ (difference >> 63)) as u64;
        let class = (0..WHOLE).find(|&class| folded >> difference_bits(class, bits) == 0);
        out.write(class.unwrap_or(WHOLE).into(), 2);
        if let Some(class) = class {
            return out.write(folded, difference_bits(class, bits));
        }
    }
    out.write(new.into(), bits);
}

/// `row` starts as the baseline.
pub(super) fn read_delta(
    layout: &Layout,
    reader: &mut BitReader,
    row: &mut [u32],
) -> Result<(), Malformed> {
    if !reader.read_bool()? {
        return Ok(());
    }
    for field in layout.fields(row) {
        if reader.read_bool()? {
            for (code, &last) in row[field.place.clone()].iter_mut().zip(&field.last_codes) {
                *code = read_change(*code, last, reader)?;
            }
        }
    }
    Ok(())
}

fn read_change(old: u32, last: u32, reader: &mut BitReader) -> Result<u32, Malformed> {
    let class = if bits_of(last) > SHORT_BITS { reader.read(2)? as u32 } else { WHOLE };
    if class == WHOLE {
        return read_code(reader, last);
    }
    let folded = reader.read(difference_bits(class, bits_of(last)))? as i64;
    within(i64::from(old) + ((folded >> 1) ^ -(folded & 1)), last)
}

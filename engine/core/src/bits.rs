//! Bit-level reading and writing, least significant bit first.

/// Numbers below `1 << SMALL_BITS` take the shortest code.
const SMALL_BITS: u32 = 2;

/// The largest value that [`BitWriter::write_number`] takes.
pub const MAX_NUMBER: u64 = (1 << 56) - 1;

/// What is left of a 64-bit load after moving to a bit within its first byte.
const PEEK_BITS: u32 = 57;

/// The bits ran out, or spelt a value that no writer produces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

#[inline]
fn low_bits(value: u64, count: u32) -> u64 {
    if count >= 64 { value } else { value & ((1 << count) - 1) }
}

/// A growing string of bits.
#[derive(Clone, Debug, Default)]
pub struct BitWriter {
    words: Vec<u64>,
    len: usize,
}

impl BitWriter {
    #[inline]
    pub fn len_bits(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn clear(&mut self) {
        self.words.clear();
        self.len = 0;
    }

    /// Keeps only the first `len` bits, of at least as many.
    pub fn truncate(&mut self, len: usize) {
        self.words.truncate(len.div_ceil(64));
        if let Some(last) = self.words.get_mut(len / 64) {
            *last = low_bits(*last, (len % 64) as u32);
        }
        self.len = len;
    }

    /// Appends the low `count` bits of `value`; `count` is at most 64.
    #[inline]
    pub fn write(&mut self, value: u64, count: u32) {
        if count == 0 {
            return;
        }
        let value = low_bits(value, count);
        let used = (self.len % 64) as u32;
        match self.words.last_mut() {
            Some(last) if used > 0 => {
                *last |= value << used;
                if used + count > 64 {
                    self.words.push(value >> (64 - used));
                }
            }
            _ => self.words.push(value),
        }
        self.len += count as usize;
    }

    #[inline]
    pub fn write_bool(&mut self, value: bool) {
        self.write(value.into(), 1);
    }

    /// Appends an exponential Golomb code: 3 bits below 4, 5 below 12, 7 below 28, and so on.
    #[inline]
    pub fn write_number(&mut self, value: u64) {
        assert!(value <= MAX_NUMBER, "callers write counts and frames, which are far smaller");
        let shifted = value + (1 << SMALL_BITS);
        let width = shifted.ilog2();
        let zeros = width - SMALL_BITS;
        self.write(1 << zeros, zeros + 1);
        self.write(shifted, width);
    }

    /// Appends a number that is short when near zero on either side.
    #[inline]
    pub fn write_signed(&mut self, value: i64) {
        self.write_number(((value << 1) ^ (value >> 63)) as u64);
    }

    /// Appends bits `start..end` of `source`.
    #[inline]
    pub fn copy_from(&mut self, source: &Self, mut start: usize, end: usize) {
        while start < end {
            let offset = start % 64;
            let count = (64 - offset).min(end - start);
            self.write(source.words[start / 64] >> offset, count as u32);
            start += count;
        }
    }

    /// Forgets whole words before bit `position`, and returns how many bits went.
    pub fn discard_before(&mut self, position: usize) -> usize {
        let words = position / 64;
        self.words.drain(..words);
        self.len -= words * 64;
        words * 64
    }

    /// Appends these bits to `out`, padded with zeros to a whole byte.
    #[inline]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.len.div_ceil(8);
        for word in &self.words {
            out.extend_from_slice(&word.to_le_bytes());
        }
        out.truncate(end);
    }
}

/// Reads what a [`BitWriter`] wrote, from bytes that may be anything.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// At least the next `PEEK_BITS` bits, with zeros past the end.
    #[inline]
    fn peek(&self) -> u64 {
        let rest = &self.bytes[self.position / 8..];
        let window = match (rest.first_chunk(), self.bytes.last_chunk()) {
            (Some(whole), _) => u64::from_le_bytes(*whole),
            (_, Some(tail)) => u64::from_le_bytes(*tail).unbounded_shr(64 - 8 * rest.len() as u32),
            _ => rest.iter().rev().fold(0, |window, &byte| window << 8 | u64::from(byte)),
        };
        window >> (self.position % 8)
    }

    #[inline]
    fn skip(&mut self, count: u32) -> Result<(), Malformed> {
        let end = self.position + count as usize;
        if end > self.bytes.len() * 8 {
            return Err(Malformed);
        }
        self.position = end;
        Ok(())
    }

    /// Reads `count` bits; `count` is at most 64.
    #[inline]
    pub fn read(&mut self, count: u32) -> Result<u64, Malformed> {
        if count > PEEK_BITS {
            return Ok(self.read_short(32)? | self.read_short(count - 32)? << 32);
        }
        self.read_short(count)
    }

    #[inline]
    fn read_short(&mut self, count: u32) -> Result<u64, Malformed> {
        let value = low_bits(self.peek(), count);
        self.skip(count)?;
        Ok(value)
    }

    /// Steps over up to `most` zero bits, and says how many. It may stop short of a one.
    #[inline]
    pub fn skip_zeros(&mut self, most: u64) -> Result<u64, Malformed> {
        let count = u64::from(self.peek().trailing_zeros().min(PEEK_BITS)).min(most);
        self.skip(count as u32)?;
        Ok(count)
    }

    #[inline]
    pub fn read_bool(&mut self) -> Result<bool, Malformed> {
        let byte = self.bytes.get(self.position / 8).ok_or(Malformed)?;
        let bit = byte >> (self.position % 8) & 1;
        self.position += 1;
        Ok(bit == 1)
    }

    /// Reads a number of at most [`MAX_NUMBER`].
    #[inline]
    pub fn read_number(&mut self) -> Result<u64, Malformed> {
        let zeros = self.peek().trailing_zeros();
        let width = zeros + SMALL_BITS;
        if width > MAX_NUMBER.ilog2() + 1 {
            return Err(Malformed);
        }
        self.skip(zeros + 1)?;
        let value = (1 << width | self.read_short(width)?) - (1 << SMALL_BITS);
        if value > MAX_NUMBER { Err(Malformed) } else { Ok(value) }
    }

    #[inline]
    pub fn read_signed(&mut self) -> Result<i64, Malformed> {
        let folded = self.read_number()?;
        Ok((folded >> 1) as i64 ^ -((folded & 1) as i64))
    }
}

/// The number nearest to `reference` whose low 16 bits are `low`.
#[inline]
pub fn expand_u16(low: u16, reference: u64) -> u64 {
    let distance = low.wrapping_sub(reference as u16) as i16;
    reference.checked_add_signed(distance.into()).unwrap_or(low.into())
}

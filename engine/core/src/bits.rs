//! Bit-level reading and writing, least significant bit first.

/// Numbers below `1 << SMALL_BITS` take the shortest code.
const SMALL_BITS: u32 = 2;

/// The largest value that [`BitWriter::write_number`] takes.
pub const MAX_NUMBER: u64 = (1 << 56) - 1;

/// The codes of numbers below this fit in one write.
const SHORT_NUMBERS: u64 = 1 << 30;

/// What is left of a 64-bit load after moving to a bit within its first byte.
const PEEK_BITS: u32 = 57;

/// The bits ran out, or spelt a value that no writer produces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

#[inline]
fn low_bits(value: u64, count: u32) -> u64 {
    value & !u64::MAX.unbounded_shl(count)
}

/// A growing string of bits.
#[derive(Clone, Debug, Default)]
pub struct BitWriter {
    /// The word that holds bit `len` is zero from that bit on. Later ones may be anything.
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
        self.truncate(0);
    }

    /// Keeps only the first `len` bits, of at least as many.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        if let Some(last) = self.words.get_mut(len / 64) {
            *last = low_bits(*last, (len % 64) as u32);
        }
        self.len = len;
    }

    /// Appends the low `count` bits of `value`; `count` is at most 64.
    #[inline]
    pub fn write(&mut self, value: u64, count: u32) {
        self.write_exact(low_bits(value, count), count);
    }

    /// Always stores two words, since whether a field crosses into the next cannot be predicted.
    #[inline]
    fn write_exact(&mut self, value: u64, count: u32) {
        let (index, used) = (self.len / 64, self.len % 64);
        if index + 1 >= self.words.len() {
            self.lengthen();
        }
        self.len += count as usize;
        let words = &mut self.words[..index + 2];
        words[index] |= value << used;
        words[index + 1] = value >> 1 >> (63 - used);
    }

    #[cold]
    fn lengthen(&mut self) {
        self.words.resize(self.words.len() + 8, 0);
    }

    #[inline]
    pub fn write_bool(&mut self, value: bool) {
        self.write_exact(value.into(), 1);
    }

    /// Appends an exponential Golomb code: 3 bits below 4, 5 below 12, 7 below 28, and so on.
    #[inline]
    pub fn write_number(&mut self, value: u64) {
        if value >= SHORT_NUMBERS {
            return self.write_long_number(value);
        }
        let shifted = value + (1 << SMALL_BITS);
        let width = shifted.ilog2();
        let zeros = width - SMALL_BITS;
        // The leading one moves to the front of the other digits, where it ends the zeros.
        self.write_exact(((shifted ^ 1 << width) << 1 | 1) << zeros, zeros + 1 + width);
    }

    #[cold]
    fn write_long_number(&mut self, value: u64) {
        assert!(value <= MAX_NUMBER, "callers write counts and frames, which are far smaller");
        let shifted = value + (1 << SMALL_BITS);
        let zeros = shifted.ilog2() - SMALL_BITS;
        self.write(1 << zeros, zeros + 1);
        self.write(shifted, shifted.ilog2());
    }

    /// Appends a number that is short when near zero on either side.
    #[inline]
    pub fn write_signed(&mut self, value: i64) {
        self.write_number(((value << 1) ^ (value >> 63)) as u64);
    }

    /// Up to `most` of the bits from `start` to `end`, and how many that is. `most` is at most 64.
    #[inline]
    fn chunk(&self, start: usize, end: usize, most: u32) -> (u64, u32) {
        let word = |index: usize| self.words.get(index).copied().unwrap_or(0);
        let pair = u128::from(word(start / 64 + 1)) << 64 | u128::from(word(start / 64));
        let count = (end - start).min(most as usize) as u32;
        (low_bits((pair >> (start % 64)) as u64, count), count)
    }

    /// Appends bits `start..end` of `source`.
    #[inline]
    pub fn copy_from(&mut self, source: &Self, mut start: usize, end: usize) {
        while start < end {
            let (bits, count) = source.chunk(start, end, 64);
            self.write_exact(bits, count);
            start += count as usize;
        }
    }

    /// Makes room for this many more bits.
    pub fn reserve(&mut self, bits: usize) {
        self.words.reserve(bits / 64);
    }

    /// Forgets whole words before bit `position`, and returns how many bits went.
    pub fn discard_before(&mut self, position: usize) -> usize {
        let words = position / 64;
        self.words.drain(..words);
        self.words.truncate(self.len / 64 - words + 1);
        self.len -= words * 64;
        words * 64
    }

    /// Appends these bits to `out`, padded with zeros to a whole byte.
    #[inline]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        self.append_part_to(out, 0, self.len);
    }

    /// Appends bits `start..end` to `out`, padded with zeros to a whole byte.
    #[inline]
    pub fn append_part_to(&self, out: &mut Vec<u8>, mut start: usize, end: usize) {
        let len = out.len() + (end - start).div_ceil(8);
        while start < end {
            out.extend_from_slice(&self.chunk(start, end, 64).0.to_le_bytes());
            start += 64;
        }
        out.truncate(len);
    }
}

/// Reads what a [`BitWriter`] wrote, from bytes that may be anything.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    /// The last 8 bytes, after zeros if there are fewer.
    tail: u64,
    position: usize,
}

impl<'a> BitReader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        let short = || bytes.iter().fold(0, |tail, &byte| tail >> 8 | u64::from(byte) << 56);
        let tail = bytes.last_chunk().map_or_else(short, |&last| u64::from_le_bytes(last));
        Self { bytes, tail, position: 0 }
    }

    #[inline]
    fn bits_left(&self) -> usize {
        self.bytes.len() * 8 - self.position
    }

    /// At least the next `PEEK_BITS` bits, with zeros past the end.
    #[inline]
    fn peek(&self) -> u64 {
        let start = self.position / 8;
        match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&whole) => u64::from_le_bytes(whole) >> (self.position % 8),
            None => self.tail.unbounded_shr(64 - self.bits_left() as u32),
        }
    }

    #[inline]
    fn skip(&mut self, count: u32) -> Result<(), Malformed> {
        if count as usize > self.bits_left() {
            return Err(Malformed);
        }
        self.position += count as usize;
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
        let value = self.peek() & ((1 << count) - 1);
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

    /// Steps over bits `start..end` of `known` if they are what comes next, and says whether it did.
    #[inline]
    pub fn skip_known(&mut self, known: &BitWriter, mut start: usize, end: usize) -> bool {
        let before = self.position;
        while start < end {
            let (bits, count) = known.chunk(start, end, PEEK_BITS);
            if self.read_short(count) != Ok(bits) {
                self.position = before;
                return false;
            }
            start += count as usize;
        }
        true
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
        let window = self.peek();
        let zeros = window.trailing_zeros();
        let width = zeros + SMALL_BITS;
        if zeros + 1 + width > PEEK_BITS {
            return self.read_long_number(zeros);
        }
        self.skip(zeros + 1 + width)?;
        let leading_one = 1 << width;
        Ok((window >> zeros >> 1 & (leading_one - 1) | leading_one) - (1 << SMALL_BITS))
    }

    #[cold]
    fn read_long_number(&mut self, zeros: u32) -> Result<u64, Malformed> {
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

//! Changes to genuine bytes. They know how numbers are coded but no layout, so they outlive one.

use std::collections::BTreeMap;

use arbitrary::{Arbitrary, Unstructured};
use lagstorm_core::bits::{BitReader, BitWriter, MAX_NUMBER};

use crate::pick;

/// Up to `MOST` items after their count, so that a mutation nearby leaves the rest as it was.
#[derive(Clone, Debug, Default)]
pub(crate) struct Few<T, const MOST: u8>(pub(crate) Vec<T>);

impl<'a, T: Arbitrary<'a>, const MOST: u8> Arbitrary<'a> for Few<T, MOST> {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let items = (0..input.int_in_range(0..=MOST)?).map(|_| input.arbitrary());
        items.collect::<Result<_, _>>().map(Self)
    }
}

#[derive(Arbitrary, Clone, Copy, Debug)]
pub(crate) enum Number {
    Plus(i8),
    Small(u8),
    NearPowerOfTwo(u8, i8),
    Any(u64),
}

impl Number {
    pub(crate) fn instead_of(self, old: u64) -> u64 {
        match self {
            Self::Plus(step) => old.wrapping_add_signed(step.into()),
            Self::Small(number) => number.into(),
            Self::NearPowerOfTwo(power, step) => {
                1_u64.unbounded_shl(u32::from(power) % 80).wrapping_add_signed((step % 3).into())
            }
            Self::Any(number) => number,
        }
    }
}

/// Each starts with its place, in bits or bytes.
#[derive(Arbitrary, Clone, Debug)]
pub(crate) enum Edit {
    FlipBit(u16),
    InsertBits(u16, u8, u64),
    /// Replaces a bit-packed number, and moves what follows to fit.
    Packed(u16, Number),
    /// Replaces a little-endian number of 1, 2, 4 or 8 bytes.
    Word(u16, u8, Number),
    Insert(u16, Few<u8, 24>),
    Remove(u16, u8),
    Resize(u16),
}

impl Edit {
    pub(crate) fn apply(&self, bytes: &mut Vec<u8>) {
        let length = bytes.len();
        let byte = |at: u16| usize::from(at) % (length + 1);
        match *self {
            Self::FlipBit(at) => edit_bits(bytes, at, |rest, out| {
                rest.read_bool().into_iter().for_each(|bit| out.write_bool(!bit));
            }),
            Self::InsertBits(at, count, bits) => {
                edit_bits(bytes, at, |_, out| out.write(bits, u32::from(count) % 65));
            }
            Self::Packed(at, number) => edit_bits(bytes, at, |rest, out| {
                out.write_number(number.instead_of(rest.read_number().unwrap_or(0)) & MAX_NUMBER);
            }),
            Self::Word(at, width, number) => {
                let field = &mut bytes[byte(at)..length.min(byte(at) + (1 << (width % 4)))];
                let old = field.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
                field.copy_from_slice(&number.instead_of(old).to_le_bytes()[..field.len()]);
            }
            Self::Insert(at, Few(ref new)) => drop(bytes.splice(byte(at)..byte(at), new.clone())),
            Self::Remove(at, count) => {
                bytes.drain(byte(at)..length.min(byte(at) + usize::from(count)));
            }
            Self::Resize(to) if to % 2 == 0 => bytes.truncate(byte(to / 2)),
            Self::Resize(to) => bytes.resize(usize::from(to / 2) % 1300, 0),
        }
    }
}

impl<const MOST: u8> Few<Edit, MOST> {
    pub(crate) fn apply(&self, bytes: &mut Vec<u8>) {
        self.0.iter().for_each(|edit| edit.apply(bytes));
    }
}

fn edit_bits(bytes: &mut Vec<u8>, at: u16, edit: impl FnOnce(&mut BitReader, &mut BitWriter)) {
    let copy = |from: &mut BitReader, to: &mut BitWriter, mut count: usize| {
        for width in [56, 1] {
            while count >= width
                && let Ok(bits) = from.read(width as u32)
            {
                to.write(bits, width as u32);
                count -= width;
            }
        }
    };
    let (mut rest, mut out) = (BitReader::new(bytes), BitWriter::default());
    copy(&mut rest, &mut out, usize::from(at) % (bytes.len() * 8 + 1));
    edit(&mut rest, &mut out);
    copy(&mut rest, &mut out, usize::MAX);
    bytes.clear();
    out.append_to(bytes);
}

/// Genuine items by kind, so that a rare kind is picked as often as a common one.
pub(crate) struct Recording<T>(BTreeMap<usize, Vec<T>>);

#[derive(Arbitrary, Clone, Copy, Debug)]
pub(crate) struct Recalled {
    kind: u8,
    age: u8,
}

impl<T> Recording<T> {
    pub(crate) fn new() -> Self {
        Self(BTreeMap::new())
    }

    pub(crate) fn add(&mut self, kind: usize, item: T) {
        self.0.entry(kind).or_default().push(item);
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &T> {
        self.0.values().flatten()
    }

    pub(crate) fn get(&self, Recalled { kind, age }: Recalled) -> Option<&T> {
        let items = *pick(&self.0.values().collect::<Vec<_>>(), kind)?;
        items.iter().nth_back(usize::from(age) % items.len())
    }
}

//! Sorts a map's entries by a hash of their keys.
//!
//! Any fixed order would do. A hash is spread evenly whatever the keys are, so each entry can be put
//! straight into its place in a sparse table, with next to nothing to compare.

use std::cmp::Ordering;

/// An entry's hash in the high half, and in the low half whatever leads to the entry.
pub(super) type Rank = u64;

/// Keys that crowd so many slots in a row were chosen to, and are sorted by comparing them.
const MAX_PROBES: usize = 64;

/// The hash of a key, as the high half of a [`Rank`]. `words` are its bytes, little-endian and padded
/// with zeros. The hash is part of the stored formats.
#[inline(always)]
pub(super) fn hash_of_words(words: &[u64]) -> Rank {
    words.iter().copied().fold(0, mix) & (u64::MAX << 32)
}

/// The same, for a key that is the first `length` of `bytes`, which go on for 8 more.
#[inline(always)]
pub(super) fn hash(bytes: &[u8], length: usize) -> Rank {
    let word = |at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().expect("it is 8 long"));
    let (mut at, mut mixed) = (0, 0);
    while at + 8 < length {
        (mixed, at) = (mix(mixed, word(at)), at + 8);
    }
    let last = word(at) & u64::MAX.unbounded_shr(64 - 8 * (length - at) as u32);
    mix(mixed, last) & (u64::MAX << 32)
}

#[inline(always)]
fn mix(mixed: u64, word: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    (mixed.rotate_left(32) ^ word).wrapping_mul(GOLDEN_RATIO)
}

/// Compares two entries that have one hash.
pub(super) type Tie<'a> = &'a dyn Fn(usize, usize) -> Ordering;

#[derive(Clone)]
struct Block {
    /// A bit for each slot.
    taken: u64,
    slots: [Rank; 64],
}

#[derive(Default)]
pub(super) struct Ranking {
    /// The slots of all of them are in the order of their hashes.
    blocks: Vec<Block>,
    /// How far a rank is shifted to give its own slot.
    shift: u32,
    /// Those that found no slot near their own, or whose hash another has.
    unplaced: Vec<Rank>,
}

impl Ranking {
    /// Empties it, and makes room for so many entries.
    pub(super) fn prepare(&mut self, count: usize) {
        let bits = ((count | 8).ilog2() + 4).min(32);
        self.shift = 64 - bits;
        self.blocks.resize((1 << (bits - 6)) + 1, Block { taken: 0, slots: [0; 64] });
        self.blocks.iter_mut().for_each(|block| block.taken = 0);
        self.unplaced.clear();
    }

    #[inline]
    pub(super) fn insert(&mut self, rank: Rank) {
        let slot = (rank >> self.shift) as usize;
        let (block, bit) = (&mut self.blocks[slot / 64], slot % 64);
        if block.taken >> bit & 1 == 1 {
            return self.insert_after(slot, rank);
        }
        block.taken |= 1 << bit;
        block.slots[bit] = rank;
    }

    #[inline(never)]
    fn insert_after(&mut self, home: usize, mut rank: Rank) {
        for slot in home..home + MAX_PROBES {
            let (block, bit) = (&mut self.blocks[slot / 64], slot % 64);
            let other = block.slots[bit];
            if block.taken >> bit & 1 == 0 {
                block.taken |= 1 << bit;
                block.slots[bit] = rank;
                return;
            } else if (other ^ rank) >> 32 == 0 {
                break;
            }
            // The later of the two moves on, so that the table stays sorted.
            (block.slots[bit], rank) = (rank.min(other), rank.max(other));
        }
        self.unplaced.push(rank);
    }

    #[inline]
    fn each_placed(blocks: &[Block], mut visit: impl FnMut(Rank)) {
        for block in blocks {
            let mut left = block.taken;
            while left != 0 {
                visit(block.slots[left.trailing_zeros() as usize]);
                left &= left - 1;
            }
        }
    }

    /// Gives `visit` the low half of each rank, in order.
    #[inline]
    pub(super) fn in_order(&mut self, tie: Tie, mut visit: impl FnMut(usize)) {
        if !self.unplaced.is_empty() {
            self.sort_by_comparing(tie);
        }
        Self::each_placed(&self.blocks, |rank| visit(rank as u32 as usize));
    }

    /// Leaves all of the ranks side by side in the blocks.
    #[cold]
    fn sort_by_comparing(&mut self, tie: Tie) {
        Self::each_placed(&self.blocks, |rank| self.unplaced.push(rank));
        self.unplaced.sort_unstable_by(|&a, &b| {
            (a >> 32).cmp(&(b >> 32)).then_with(|| tie(a as u32 as usize, b as u32 as usize))
        });
        self.blocks.clear();
        self.blocks.extend(self.unplaced.chunks(64).map(|ranks| Block {
            taken: u64::MAX >> (64 - ranks.len()),
            slots: std::array::from_fn(|at| ranks.get(at).copied().unwrap_or(0)),
        }));
    }
}

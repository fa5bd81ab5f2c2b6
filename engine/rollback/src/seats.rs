//! Sets of the peers that can be members of a match.
//!
//! Inside a session a peer goes by its *slot*. The players' peers and the host come first, in
//! roster order, and their slots are *seats*. The spectators come after them.

use std::num::NonZero;
use std::ops::{BitAnd, BitOr, Sub};

use serde::{Deserialize, Serialize};

/// Two words, since there can be 64 players and a host. Nearly always the second is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Seats(u128);

impl Seats {
    pub(crate) const NONE: Self = Self(0);

    /// A spectator's slot gives the empty set.
    #[inline]
    pub(crate) fn only(seat: usize) -> Self {
        Self(1_u128.unbounded_shl(seat as u32))
    }

    /// Seats 0 to `count - 1`.
    pub(crate) fn first(count: usize) -> Self {
        Self((1 << count) - 1)
    }

    #[inline]
    pub(crate) fn has(self, seat: usize) -> bool {
        if seat < 64 { self.0 as u64 >> seat & 1 == 1 } else { self.has_past_first_word(seat) }
    }

    #[cold]
    fn has_past_first_word(self, seat: usize) -> bool {
        !(self & Self::only(seat)).is_empty()
    }

    #[inline]
    pub(crate) fn with(self, seat: usize) -> Self {
        self | Self::only(seat)
    }

    #[inline]
    pub(crate) fn without(self, seat: usize) -> Self {
        self - Self::only(seat)
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Lowest first.
    #[inline]
    pub(crate) fn iter(self) -> impl Iterator<Item = usize> + Clone {
        let (mut word, mut next_word, mut first) = (self.0 as u64, (self.0 >> 64) as u64, 0);
        std::iter::from_fn(move || {
            if word == 0 {
                (word, first) = (NonZero::new(std::mem::take(&mut next_word))?.get(), 64);
            }
            let seat = first + word.trailing_zeros() as usize;
            word &= word - 1;
            Some(seat)
        })
    }

    #[inline]
    pub(crate) fn filter(self, mut keep: impl FnMut(usize) -> bool) -> Self {
        self.iter().filter(|&seat| keep(seat)).collect()
    }
}

impl FromIterator<usize> for Seats {
    #[inline]
    fn from_iter<T: IntoIterator<Item = usize>>(seats: T) -> Self {
        seats.into_iter().fold(Self::NONE, Self::with)
    }
}

impl BitAnd for Seats {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Seats {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for Seats {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

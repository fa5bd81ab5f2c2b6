//! Sets of the peers that can be members of a match.
//!
//! Inside a session a peer goes by its *slot*. The players' peers and the host come first, in
//! roster order, and their slots are *seats*. The spectators come after them.

use std::ops::{BitAnd, BitOr, Sub};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Seats(u128);

impl Seats {
    pub(crate) const NONE: Self = Self(0);

    /// A spectator's slot gives the empty set.
    pub(crate) fn only(seat: usize) -> Self {
        Self(1_u128.unbounded_shl(seat as u32))
    }

    /// Seats 0 to `count - 1`.
    pub(crate) fn first(count: usize) -> Self {
        Self((1 << count) - 1)
    }

    pub(crate) fn has(self, seat: usize) -> bool {
        !(self & Self::only(seat)).is_empty()
    }

    pub(crate) fn with(self, seat: usize) -> Self {
        self | Self::only(seat)
    }

    pub(crate) fn without(self, seat: usize) -> Self {
        self - Self::only(seat)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Lowest first.
    pub(crate) fn iter(mut self) -> impl Iterator<Item = usize> + Clone {
        std::iter::from_fn(move || {
            let seat = (self.0 != 0).then(|| self.0.trailing_zeros() as usize);
            self.0 &= self.0.wrapping_sub(1);
            seat
        })
    }

    pub(crate) fn filter(self, mut keep: impl FnMut(usize) -> bool) -> Self {
        self.iter().filter(|&seat| keep(seat)).collect()
    }
}

impl FromIterator<usize> for Seats {
    fn from_iter<T: IntoIterator<Item = usize>>(seats: T) -> Self {
        seats.into_iter().fold(Self::NONE, Self::with)
    }
}

impl BitAnd for Seats {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Seats {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for Seats {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

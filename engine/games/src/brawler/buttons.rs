//! One player's controller.

use std::ops::BitOr;

use serde::{Deserialize, Serialize};

/// The buttons held in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Buttons(pub(super) u8);

impl Buttons {
    /// Nothing held.
    pub const NONE: Self = Self(0);
    /// Walk left.
    pub const LEFT: Self = Self(1);
    /// Walk right.
    pub const RIGHT: Self = Self(2);
    /// Jump.
    pub const UP: Self = Self(4);
    /// Crouch.
    pub const DOWN: Self = Self(8);
    /// A quick, high strike; after a quarter circle forwards, a fast fireball.
    pub const PUNCH: Self = Self(16);
    /// A slow, low strike with more reach.
    pub const KICK: Self = Self(32);
    /// A slow fireball.
    pub const FIRE: Self = Self(64);

    /// One past the largest combination.
    pub(super) const COMBINATIONS: u8 = 128;

    pub(super) const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn holds(self, button: Self) -> bool {
        self.0 & button.0 != 0
    }

    /// -1 for left, 1 for right, and 0 for neither or both.
    pub(super) fn horizontal(self) -> i32 {
        i32::from(self.holds(Self::RIGHT)) - i32::from(self.holds(Self::LEFT))
    }

    /// The same with left and right swapped.
    pub(super) fn mirrored(self) -> Self {
        Self(self.0 & !3 | (self.0 & 1) << 1 | (self.0 & 2) >> 1)
    }
}

impl BitOr for Buttons {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

//! Frame, player and peer numbers, as types that cannot be mixed up.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A frame number.
///
/// Frame 0 is the state that a match starts from. The inputs of frame `n` turn the state of frame
/// `n - 1` into the state of frame `n`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Frame(u64);

impl Frame {
    /// The state that a match starts from.
    pub const ZERO: Self = Self(0);

    /// The frame with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// This frame's number.
    pub const fn get(self) -> u64 {
        self.0
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(u16);

        impl $name {
            /// The one at this position, counting from 0.
            pub const fn new(index: u16) -> Self {
                Self(index)
            }

            /// Its position, counting from 0.
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

index_type! {
    /// One source of input. Players are numbered across the match, in the order of their peers.
    PlayerId
}

index_type! {
    /// One machine in a match. It may have several players.
    PeerId
}

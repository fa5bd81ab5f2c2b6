//! What every Lagstorm mode shares: the [`Game`] trait, frames and time, the [`canonical`] bytes of
//! a state, checksums and the field-level [`diff`].
//!
//! A game that is one plain struct writes only `advance`:
//!
//! ```
//! use lagstorm_core::{PlainGame, Step};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Clone, Serialize, Deserialize)]
//! struct TugOfWar {
//!     rope: i32,
//! }
//!
//! impl PlainGame for TugOfWar {
//!     type Input = bool;
//!
//!     fn advance(&mut self, step: &Step<'_, bool>) {
//!         for (player, input) in step.inputs().iter().enumerate() {
//!             if *input.value() {
//!                 self.rope += if player % 2 == 0 { 1 } else { -1 };
//!             }
//!         }
//!     }
//! }
//! ```
//!
//! Nothing in this crate reads a clock, a socket or a random source.

#![forbid(unsafe_code)]

pub mod canonical;
mod checksum;
mod diff;
mod game;
mod ids;
mod time;
mod value;

// The engines are built from these. They are not part of the stable API.
#[doc(hidden)]
pub mod bits;
#[doc(hidden)]
pub mod connection;

pub use checksum::{Checksum, ChecksumKind};
pub use connection::{Key, LinkStats, MAX_DATAGRAM_BYTES, Mismatch, RejectedPackets};
pub use diff::{Difference, diff};
#[doc(hidden)]
pub use diff::{RAW_BYTES_FIELD, UNDESCRIBED_FIELD, diff_as_read, pointer_step, shortened_path};
pub use game::{ConfirmedFrame, Game, Input, InputStatus, PlainGame, PlayerInput, Snapshot, Step};
pub use ids::{Frame, PeerId, PlayerId};
pub use time::Time;
pub use value::Value;

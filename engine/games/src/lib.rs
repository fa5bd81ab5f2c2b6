//! Reference games, and synthetic players for them. They use integer maths only.
//!
//! ```
//! use lagstorm_core::{Frame, InputStatus, PlainGame, PlayerInput, Step};
//! use lagstorm_games::brawler::{Brawler, players};
//!
//! let (mut brawler, mut has_had_a_fireball) = (Brawler::new(1, 7), false);
//! for (frame, buttons) in (1..=600).zip(players::mash(7)) {
//!     let inputs = [PlayerInput::new(buttons, InputStatus::Confirmed)];
//!     brawler.advance(&Step::new(Frame::new(frame), &inputs));
//!     has_had_a_fireball |= brawler.has_fireball();
//! }
//! assert!(has_had_a_fireball);
//! ```
//!
//! This crate serves Lagstorm's own, and promises no API.

#![doc(hidden)]
#![forbid(unsafe_code)]

pub mod arena;
pub mod brawler;
pub mod crowd;
mod synthetic;

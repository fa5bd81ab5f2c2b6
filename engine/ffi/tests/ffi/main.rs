//! The C library, called as C would call it.

#![expect(unsafe_code, reason = "these are calls across the C boundary")]
#![allow(clippy::unwrap_used, unreachable_pub)]

mod game;
mod header;
mod matches;
mod refusals;
mod replays;
mod rig;
mod seats;

//! Tests of the public encodings.

#![allow(clippy::unwrap_used, clippy::disallowed_types)]

mod attributes;
mod bits;
mod canonical;
mod diff;
mod game_types;

//! Tests of the public encodings.

#![allow(clippy::unwrap_used, clippy::disallowed_types)]

mod bits;
mod canonical;
mod diff;

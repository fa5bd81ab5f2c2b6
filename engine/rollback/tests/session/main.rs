//! Sessions playing each other through the public API.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod building;
mod desyncs;
mod playing;
mod requests;
mod rig;
mod security;
mod traps;

//! The harness, run on a tiny game.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod expectations;
mod game;
mod hunting;
mod lifecycles;
mod networks;
mod own_checksum;
mod puppet;
mod quirks;
mod shrinking;
mod situations;
mod world;
mod wrong_nodes;
mod wrong_sessions;

//! The harness, run on a tiny game.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod expectations;
mod game;
mod networks;
mod own_checksum;
mod world;
mod wrong_nodes;

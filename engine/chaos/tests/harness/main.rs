//! The harness, run on a tiny game.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod expectations;
mod floors;
mod game;
mod homes;
mod hunting;
mod lifecycles;
mod liveness;
mod messages;
mod networks;
mod over_time;
mod own_checksum;
mod participation;
mod puppet;
mod quirks;
mod scripts;
mod served;
mod shrinking;
mod situations;
mod states;
mod warnings;
mod world;
mod wrong_nodes;
mod wrong_sessions;

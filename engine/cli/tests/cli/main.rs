//! The `lagstorm` binary, run as a user runs it.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod as_played;
mod benches;
mod bugs;
mod crowd;
mod hunts;
mod matches;
mod nat;
mod own_game;
mod predictors;
mod processes;
mod proxy;
mod refusals;
mod replays;
mod running;
mod samples;
mod sandbox;
mod shards;

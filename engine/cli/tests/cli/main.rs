//! The `lagstorm` binary, run as a user runs it.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod analyzer;
mod arena;
mod as_played;
mod authoring;
mod benches;
mod browser;
mod bugs;
mod crowd;
#[cfg(unix)]
mod game_lib;
mod hunts;
mod matches;
mod named_files;
mod nat;
#[cfg(unix)]
mod out_folder;
mod outside_crate;
mod own_game;
mod pinned;
mod predictors;
mod processes;
mod proxy;
#[cfg(unix)]
mod proxy_libraries;
mod refusals;
mod replays;
mod reports;
mod running;
mod samples;
mod sandbox;
mod served;
mod shards;
mod sweeps;
mod verdicts;

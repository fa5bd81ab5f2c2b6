//! The workloads and timers behind `lagstorm bench`. `docs/performance.md` describes them.
//!
//! This crate serves Lagstorm's own, and none of it is part of the stable API.

#![doc(hidden)]
#![forbid(unsafe_code)]

mod engine;
mod game;
mod mesh;
mod ours;
pub mod timing;
mod wire;
pub mod workload;

pub use engine::{EngineCost, SyncTestCost, measure_engine};
pub use game::GameCost;
pub use mesh::{Mesh, Netcode, Work};
pub use ours::{Lagstorm, sync_test};
pub use wire::Port;

//! The workloads and timers behind `lagstorm bench`. `docs/performance.md` describes them.
//!
//! ```
//! use lagstorm_bench::GameCost;
//! use lagstorm_core::{ChecksumKind, InputStatus, PlainGame, PlayerInput, Step};
//!
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
//! struct Sum(u64);
//!
//! impl PlainGame for Sum {
//!     type Input = u8;
//!
//!     fn advance(&mut self, step: &Step<'_, u8>) {
//!         self.0 += u64::from(*step.inputs()[0].value());
//!     }
//! }
//!
//! let press = |_: &Sum| vec![PlayerInput::new(1, InputStatus::Confirmed)];
//! assert!(GameCost::of(Sum(0), press, ChecksumKind::Crc32)?.frames > 0);
//! # Ok::<(), lagstorm_core::canonical::Error>(())
//! ```
//!
//! This crate serves Lagstorm's own, and promises no API.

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

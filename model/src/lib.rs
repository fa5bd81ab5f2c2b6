//! Explores every order of events that the session layer's state machines can meet, within bounds.
//! `docs/model-checking.md` says what is checked and what is abstracted.
//!
//! The rollback engine keeps its machines private, so their source files are compiled again here.

#![forbid(unsafe_code)]

mod explorer;
mod handshake;
mod models;
mod planted;
mod session;
mod steps;
mod system;

#[allow(dead_code, unused_imports, reason = "only the engine uses all of it")]
#[path = "../../engine/rollback/src/membership/mod.rs"]
mod membership;
#[allow(dead_code, reason = "only the engine uses all of it")]
#[path = "../../engine/rollback/src/seats.rs"]
mod seats;
#[allow(dead_code, unused_imports, reason = "only the engine uses all of it")]
mod wire;

pub use explorer::{Counterexample, Outcome};
pub use models::{Model, models};
#[allow(unused_imports, reason = "only planted bugs call it")]
use planted::planted_canary;
pub use planted::{FAILURE, PlantedChecker, planted_bugs};

/// Stands in for the engine's. The machines pass causes on and never act on one, so here all are
/// equal, and states that differ only in a cause are explored once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
struct DropCause;

#[allow(non_upper_case_globals, reason = "they stand in for an enum's variants")]
impl DropCause {
    const TimedOut: Self = Self;
    const Left: Self = Self;
    const Restarted: Self = Self;
    const DroppedUs: Self = Self;
    const Split: Self = Self;
    const HostLost: Self = Self;
    const Unknown: Self = Self;
    const Expelled: Self = Self;
}

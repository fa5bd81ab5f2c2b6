//! Runs a game that is a table of C functions, in this process or in one of its own.
//!
//! This crate is a part of `lagstorm-ffi` and of the command line, and promises no Rust API. The
//! table is declared in `lagstorm.h`, and `docs/c.md` describes it. A library that exports one is
//! played like this:
//!
//! ```sh
//! cc -shared -fPIC -I engine/ffi/include examples/c/game.c -o couriers.so
//! lagstorm hunt --game-lib couriers.so --seeds 100
//! ```

#![doc(hidden)]

mod bytes;
mod description;
mod facts;
mod fault;
mod game;
mod instance;
#[cfg(feature = "loader")]
mod library;
mod prefixed;
mod setup;
mod table;
#[cfg(all(feature = "loader", unix))]
mod worker;

#[cfg(feature = "loader")]
pub use library::{Isolation, Library};
#[cfg(all(feature = "loader", unix))]
pub use worker::{batch_calls, serve_if_asked};
pub use {
    bytes::{Dialect, InputBytes, StateBytes},
    description::UNREADABLE_STATE,
    facts::{Facts, Values},
    fault::{Fault, FaultKind},
    game::ForeignGame,
    instance::{Instance, Local, Table},
    prefixed::{Prefixed, optional_text},
    setup::{PinnedSetup, Setup},
    table::{LagstormGame, LagstormInputStatus, LagstormSetup, LagstormStep},
};

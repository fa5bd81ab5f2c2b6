//! The `lagstorm` binary, run as a user runs it.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod bugs;
mod crowd;
mod predictors;
mod refusals;
mod running;
mod sandbox;

//! The analyzer on synthetic traffic whose truth is known. `engine/cli/tests` has it on Lagstorm's own.

#![allow(unreachable_pub, clippy::unwrap_used, reason = "these are tests")]

mod bandwidth;
mod captures;
mod cheats;
mod definitions;
mod files;
mod fitting;
mod key_logs;
mod latency;
mod libraries;
mod limits;
mod logs;
mod loss;
mod protocols;
mod regions;
mod rig;

//! A server and its clients, through the public API.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod drawing;
mod fields;
#[path = "../../../../fuzz/src/fleet.rs"]
mod game;
mod inputs;
mod messages;
mod paths;
mod predicting;
mod rewinding;
mod rig;
mod seats;
mod snapshots;
mod techniques;

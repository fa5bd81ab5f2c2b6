//! Sessions playing each other through the public API.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod building;
mod crossings;
mod delay;
mod desyncs;
mod dropping;
mod expelling;
mod extremes;
mod hosting;
mod joining;
mod messages;
mod playing;
mod races;
mod rematches;
mod requests;
mod resyncs;
mod rig;
mod security;
mod sparse;
mod spectating;
mod traps;
mod upheaval;
mod validation;
mod wire;

//! The simulator: time, machines, `turmoil-net`, access lines, NATs and the scenario's faults. It knows no game.

mod addresses;
mod agenda;
mod cast;
mod cheaters;
mod computer;
mod datagram;
mod endpoint;
mod fates;
mod fingerprint;
mod flights;
mod flows;
mod gateway;
mod health;
mod intruder;
mod lobby;
mod network;
mod paths;
mod process;
mod socket;
mod spans;
mod tap;
mod world;

use std::time::Duration;

pub(crate) use cast::{Birth, Cast, Notice, Turn};
pub(crate) use datagram::{Datagram, Label, Stamp};
pub(crate) use endpoint::Endpoint;
pub(crate) use fingerprint::Fingerprint;
pub(crate) use health::{Health, Latency};
pub(crate) use paths::Paths;
pub(crate) use process::Statement;
pub use process::{Machine, Process, ProcessError};
pub(crate) use tap::Tap;
pub use tap::{Delivery, Tapped};
pub(crate) use world::World;

pub(crate) fn micros(duration: Duration) -> u64 {
    duration.as_micros() as u64
}

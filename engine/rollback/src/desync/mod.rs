//! Noticing that two peers confirmed different states, and finding out where.

pub(crate) mod dump;
mod history;
pub(crate) mod journal;
pub(crate) mod played;
mod resync;
pub(crate) mod watch;
mod watches;

pub(crate) use history::{History, Record};
pub(crate) use resync::{Jury, Resync};
pub(crate) use watch::Evidence;
pub(crate) use watches::Watches;

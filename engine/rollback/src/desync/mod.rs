//! Noticing that two peers confirmed different states, and finding out where.

pub(crate) mod dump;
mod history;
pub(crate) mod journal;
pub(crate) mod played;
mod watch;

pub(crate) use history::{History, Record};
pub(crate) use watch::{Case, Evidence, Watch};

//! Replays: recording, reading and verifying them.

mod bytes;
mod chain;
mod record;
mod recorder;

pub(crate) use bytes::Base64;
pub use record::{Header, RosterEntry};
pub(crate) use recorder::Recorder;

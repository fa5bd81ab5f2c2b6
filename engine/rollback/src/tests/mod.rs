//! The parts of a session, each on its own.

mod doors;
mod dumps;
mod history;
mod inputs;
mod limits;
mod mail;
mod membership;
mod pacing;
mod predictors;
mod timeline;
mod watches;
mod wire;

use std::time::Duration;

use crate::Time;

pub(crate) fn at(millis: u64) -> Time {
    Time::from(Duration::from_millis(millis))
}

//! The parts of a session, each on its own.

mod control;
mod dumps;
mod history;
mod inputs;
mod limits;
mod pacing;
mod predictors;
mod timeline;
pub(crate) mod views;
mod watches;
mod wire;

use std::time::Duration;

use crate::Time;

pub(crate) fn at(millis: u64) -> Time {
    Time::from(Duration::from_millis(millis))
}

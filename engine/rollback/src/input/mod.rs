//! Inputs on their way from a press, over the wire, to the simulation.
//!
//! A seat's *record* for a frame is the canonical bytes of its players' inputs, one after another,
//! or a mark that they are absent. Its *stream* has a record for every frame of the match, whoever
//! sits in it. Every peer keeps every stream, so any can pass one on.

mod delta;
mod log;
mod presses;
mod queue;
mod stream;
#[cfg(test)]
mod tests;

pub(crate) use delta::{Record, skip};
pub(crate) use presses::Presses;
pub(crate) use queue::InputQueue;
pub(crate) use stream::{Intake, Stream};

use crate::{MAX_INPUT_DELAY, MAX_PREDICTION, MAX_SAVE_INTERVAL};

/// How many frames of input the simulation can hold, from the newest saved confirmed frame on.
pub(crate) const INPUT_FRAMES: u64 = 512;

// A local press must always fit.
const _: () =
    assert!(((MAX_SAVE_INTERVAL + MAX_PREDICTION + MAX_INPUT_DELAY + 2) as u64) < INPUT_FRAMES);

//! Inputs on their way from a press, over the wire, to the simulation.
//!
//! A peer's *record* for a frame is the canonical bytes of its players' inputs, one after another.

mod delta;
mod inbox;
mod outbox;
mod presses;
mod queue;
#[cfg(test)]
mod tests;

pub(crate) use inbox::Inbox;
pub(crate) use outbox::Outbox;
pub(crate) use presses::Presses;
pub(crate) use queue::InputQueue;

use crate::{MAX_INPUT_DELAY, MAX_PREDICTION};

/// How many frames of input are kept. Honest peers never need more: one can be ahead of what
/// another holds by at most both windows plus both input delays.
pub(crate) const INPUT_FRAMES: u64 = 512;

const _: () = assert!(2 * (MAX_PREDICTION + MAX_INPUT_DELAY) as u64 + 2 < INPUT_FRAMES);

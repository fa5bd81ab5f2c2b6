//! Games as users write them: a name and a constructor, a bot, and the mistakes that make a state or
//! an input unsound.

#![allow(clippy::unwrap_used)]
#![expect(clippy::disallowed_types, reason = "hash maps in a game's state are the subject")]

mod bots;
mod breakdowns;
mod inputs;
mod rig;
mod serde_types;
mod states;

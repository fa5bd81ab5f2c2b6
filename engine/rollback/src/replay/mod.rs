//! Replays, and playing a dump again. `docs/replays.md` describes the file.
//!
//! [`SessionBuilder::record_replay`](crate::SessionBuilder::record_replay) turns recording on.
//! Reading a replay back needs only this crate and your game:
//!
//! ```no_run
//! # use lagstorm_rollback::{PlainGame, Step};
//! # #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
//! # struct Race(u32);
//! # impl PlainGame for Race {
//! #     type Input = u8;
//! #     fn advance(&mut self, step: &Step<'_, u8>) { self.0 += u32::from(*step.inputs()[0].value()) }
//! # }
//! use lagstorm_rollback::replay::Replay;
//!
//! let replay = Replay::read(&std::fs::read("match.jsonl")?)?;
//! let verification = replay.verify(&mut Race::default())?;
//! for divergence in &verification.divergences {
//!     println!("frame {} differs", divergence.frame);
//! }
//! assert!(verification.passed);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod as_played;
mod bytes;
mod chain;
mod error;
mod read;
mod record;
mod recorder;
mod script;
mod state;
mod telemetry;
#[cfg(test)]
mod tests;
mod verify;

pub use as_played::{AsPlayed, Fault, Finding};
pub(crate) use bytes::Base64;
pub use error::ReadError;
pub(crate) use error::check_format;
pub use read::{Ending, Replay};
pub use record::{Header, Keyframe, Record, RecordedFrame, RosterEntry};
#[doc(hidden)]
pub use recorder::Recorder;
pub use telemetry::{LinkTelemetry, Telemetry};
pub use verify::{Divergence, StateAt, Verification};

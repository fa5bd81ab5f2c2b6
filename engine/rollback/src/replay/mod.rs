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
mod script;
#[cfg(test)]
mod tests;

pub use as_played::{AsPlayed, Fault, Finding};
#[doc(inline)]
pub use lagstorm_replay::{
    Divergence, Ending, Header, Keyframe, LinkTelemetry, ReadError, Record, RecordedFrame, Replay,
    RosterEntry, StateAt, Telemetry, Verification,
};

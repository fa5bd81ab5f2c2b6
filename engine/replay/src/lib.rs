//! The replay format, which rollback sessions and servers both write. `docs/replays.md` describes it.
//!
//! Games use these types as `lagstorm_rollback::replay`.
//!
//! ```
//! let refusal = lagstorm_replay::Replay::read(br#"{"kind": "dump", "format": 1}"#).unwrap_err();
//! assert_eq!(refusal.to_string(), r#"this is not a valid replay: its kind is "dump""#);
//! ```

#![forbid(unsafe_code)]

mod bytes;
mod chain;
mod error;
mod file;
mod outline;
mod read;
mod record;
mod recorder;
mod replay;
#[doc(hidden)]
pub mod state;
mod telemetry;
#[cfg(test)]
mod tests;
mod values;
mod verify;

pub use error::ReadError;
pub use outline::Ending;
pub use record::{Header, Keyframe, Record, RecordedFrame, RosterEntry};
pub use replay::Replay;
pub use telemetry::{LinkTelemetry, Telemetry};
pub use verify::{Divergence, StateAt, Verification};
#[doc(hidden)]
pub use {
    bytes::Base64,
    error::check_format,
    file::ReplayFile,
    outline::{Outline, Stretch},
    record::{Line, decode_input, decode_state, platform},
    recorder::Recorder,
};

//! The YAML format of a network scenario. `docs/scenarios.md` is its reference.
//!
//! ```
//! use lagstorm_scenario::{GameInfo, Scenario};
//!
//! let games = [GameInfo::new("brawler")];
//! let yaml = "network: {ping: 150 ms, loss: 2%}";
//! let scenario = Scenario::parse("wifi.yaml".as_ref(), yaml.as_bytes(), &games)?;
//! assert_eq!(scenario.name, "wifi");
//! assert_eq!(scenario.conditions(0, 1).delay.as_millis(), 75);
//!
//! let error = Scenario::parse("wifi.yaml".as_ref(), b"network: {pnig: 1s}", &games).unwrap_err();
//! assert!(error.to_string().starts_with("wifi.yaml:1:11: unknown key `pnig`"));
//! # Ok::<(), lagstorm_scenario::Error>(())
//! ```

#![forbid(unsafe_code)]

mod access;
mod attachment;
mod blend;
mod choices;
mod datum;
#[doc(hidden)]
pub mod draft;
mod encoding;
mod error;
mod event;
mod expectations;
mod files;
mod games;
mod inputs;
mod json;
mod model;
mod names;
mod netem;
mod network;
mod presets;
mod processes;
mod read;
mod readable;
mod recovery;
mod repeats;
mod schedule;
#[doc(hidden)]
pub mod table;
mod template;
mod trace;
mod tree;
mod units;
mod violation_kinds;
mod warning;

#[doc(hidden)]
pub use access::{Line, LineRef, LineSettings, Side};
#[doc(hidden)]
pub use attachment::Attachment;
#[doc(hidden)]
pub use choices::{Cheat, Connect, Nat};
pub use choices::{ChecksumKind, InputStyle, Mode, OnDesync, PredictorKind, Role, Situation};
#[doc(hidden)]
pub use datum::Datum;
pub use error::{Error, Place};
#[doc(hidden)]
pub use event::{Action, Event};
#[doc(hidden)]
pub use expectations::{Expectations, ExpectedDesync, NeverPlayed, StateAssertion, When, Window};
pub use games::{GameInfo, GameOptions};
#[doc(hidden)]
pub use inputs::InputChecks;
#[doc(hidden)]
pub use inputs::{Inputs, ScriptStep};
#[doc(hidden)]
pub use model::PeerRef;
pub use model::{InputDelay, Peer, Scenario, SessionSettings};
pub use names::Named;
#[doc(hidden)]
pub use names::find as find_name;
#[doc(hidden)]
pub use network::{LinkRule, LinkSettings, Links};
#[doc(hidden)]
pub use processes::Processes;
pub use read::schema;
#[doc(hidden)]
pub use read::yaml;
#[doc(hidden)]
pub use readable::Readable;
#[doc(hidden)]
pub use recovery::{Lull, SMOOTH_PLAY};
#[doc(hidden)]
pub use schedule::{LinkChange, LinkChanges, Progress, Schedule, Transit};
pub use template::Template;
#[doc(hidden)]
pub use units::{bits_per_second as parse_rate, duration as parse_duration, share as parse_share};
#[doc(hidden)]
pub use violation_kinds::{CHECK_KINDS, NEVER_EXCUSED};
#[doc(hidden)]
pub use warning::{Location, Warning, Warnings};

/// The largest scenario file, in bytes.
const MAX_FILE_BYTES: usize = 1 << 20;
/// In a rollback match.
const MAX_PLAYERS: usize = 64;
const MAX_CLIENTS: usize = 4096;
/// The name of the peer that is added in authority mode.
#[doc(hidden)]
pub const SERVER: &str = "server";
/// The name of the machine that `connect: lobby` adds.
#[doc(hidden)]
pub const LOBBY: &str = "lobby";
/// The most runs of one scenario.
#[doc(hidden)]
pub const MAX_SEEDS: u64 = 1_000_000;

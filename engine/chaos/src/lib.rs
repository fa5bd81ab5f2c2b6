//! Plays real matches over a simulated network, as a [`Scenario`] dictates, and checks them.
//!
//! A [`Catalog`] holds the games that can be played. Each is made by a [`GameFactory`] and networked
//! by a [`Node`], which is Lagstorm's rollback session unless you give another. The same scenario
//! and seed give the same run, byte for byte.
//!
//! ```
//! use lagstorm_chaos::{Catalog, GameFactory, GameSetup, Presses};
//! use lagstorm_core::{PlainGame, Step};
//! use lagstorm_scenario::{GameInfo, InputStyle, Scenario};
//!
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
//! struct Sum(u64);
//!
//! impl PlainGame for Sum {
//!     type Input = u8;
//!
//!     fn advance(&mut self, step: &Step<'_, u8>) {
//!         self.0 += step.inputs().iter().map(|input| u64::from(*input.value())).sum::<u64>();
//!     }
//! }
//!
//! struct SumFactory;
//!
//! impl GameFactory for SumFactory {
//!     type Game = Sum;
//!
//!     fn info(&self) -> GameInfo {
//!         GameInfo::new("sum")
//!     }
//!
//!     fn create(&self, _setup: &GameSetup) -> Sum {
//!         Sum(0)
//!     }
//!
//!     fn player(&self, _style: InputStyle, seed: u64) -> Presses<u8> {
//!         Box::new(seed.to_le_bytes().into_iter().cycle())
//!     }
//! }
//!
//! let catalog = Catalog::default().with_game(SumFactory);
//! let yaml = "{duration: 5s, network: {ping: 150ms, loss: 5%}}";
//! let scenario = Scenario::parse("lossy.yaml".as_ref(), yaml.as_bytes(), catalog.games())?;
//! let run = catalog.run(&scenario, 7);
//! assert!(run.report.passed && run.report.peers[0].rollbacks > 0);
//! # Ok::<(), lagstorm_scenario::Error>(())
//! ```
//!
//! [`Scenario`]: lagstorm_scenario::Scenario

#![forbid(unsafe_code)]

mod arbitrary_player;
mod authority;
mod benchmark;
mod calls;
mod campaign;
mod catalog;
mod cause;
mod checks;
mod corruption;
mod datum;
mod expectations;
mod factory;
mod fingerprint;
mod forgeries;
mod host;
#[doc(hidden)]
pub mod hunt;
#[cfg(unix)]
mod isolation;
mod known_failure;
mod live;
mod messages;
mod node;
mod observer;
mod panic;
mod peer_report;
#[doc(hidden)]
pub mod playback;
mod probe;
mod record;
mod replays;
mod report;
mod return_address;
mod rollback_cast;
mod rollback_node;
mod run;
mod scripted;
#[doc(hidden)]
pub mod shrink;
mod simple_game;
mod soundness;
#[doc(hidden)]
pub mod sweep;
mod synctest;
mod warnings;
mod world;

pub use arbitrary_player::arbitrary_player;
#[doc(hidden)]
pub use benchmark::Benchmark;
#[doc(hidden)]
pub use campaign::{Shard, run_campaign};
pub use catalog::Catalog;
pub use factory::{Bot, GameFactory, GameSetup, Presses};
pub use host::Host;
#[cfg(unix)]
#[doc(hidden)]
pub use isolation::Limits;
#[doc(hidden)]
pub use live::{LivePeer, LiveSetup};
pub use node::{Node, NodeError, NodeSetup, NodeStats};
#[doc(hidden)]
pub use observer::{ClientSample, Mark, Sample, Timeline, Track};
#[doc(hidden)]
pub use panic::Breakdown;
pub use peer_report::{
    ClientReport, DropReport, JoinReport, Outcome, PeerReport, ResyncReport, SizeReport,
};
pub use probe::Probe;
pub use replays::ReplayChunk;
#[doc(hidden)]
pub use replays::{Delivery, Tapped};
pub use report::{DelayReport, DesyncReport, LinkReport, Report, Run, RunReport, Violation};
#[doc(hidden)]
pub use report::{highest, share};
pub use rollback_node::RollbackNode;
pub use simple_game::SimpleGame;
#[doc(hidden)]
pub use soundness::Unsoundness;
pub use synctest::SyncTest;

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

// The floors, from the lowest. Each uses only those before it, which a test holds them to.
mod sim;

mod report;

mod observer;

mod game;

mod checks;

mod play;

#[doc(hidden)]
pub mod shrink;
#[doc(hidden)]
pub mod sweep;

#[doc(hidden)]
pub mod hunt;

#[doc(hidden)]
pub use game::{Benchmark, Breakdown, Unsoundness};
pub use game::{
    Bot, GameFactory, GameSetup, Presses, Probe, SimpleGame, SyncTest, arbitrary_player,
};
#[cfg(unix)]
#[doc(hidden)]
pub use play::Limits;
pub use play::{
    Capabilities, Capability, Catalog, Host, Node, NodeError, NodeSetup, ProcessSetup, ReplayChunk,
    RollbackNode,
};
#[doc(hidden)]
pub use play::{LivePeer, LiveSetup, Shard, playback, run_campaign};
pub use report::{
    ClientReport, DelayReport, DesyncReport, DropReport, JoinReport, LinkReport, NodeStats,
    Outcome, PeerReport, Report, ResyncReport, Run, RunReport, SizeReport, Violation,
};
#[doc(hidden)]
pub use report::{ClientSample, Mark, Sample, Timeline, Track, highest, share};
#[doc(hidden)]
pub use sim::{Delivery, Tapped};
pub use sim::{Machine, Process, ProcessError};

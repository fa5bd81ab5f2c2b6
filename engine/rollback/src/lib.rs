//! Rollback netcode that does no I/O.
//!
//! You give a [`Session`] datagrams, the time and your players' presses. It runs your game, rolls
//! it back when a guess about a remote player was wrong, and gives you datagrams to send. If two
//! peers ever confirm different states, it gives you a [`Dump`] that names the frame and the field.
//!
//! ```
//! use std::time::Duration;
//!
//! use lagstorm_rollback::{Key, Peer, PlainGame, Session, SessionBuilder, Step, Time};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Clone, Default, Serialize, Deserialize)]
//! struct Race {
//!     distance: [u32; 2],
//! }
//!
//! impl PlainGame for Race {
//!     type Input = u8;
//!
//!     fn advance(&mut self, step: &Step<'_, u8>) {
//!         for (distance, speed) in self.distance.iter_mut().zip(step.inputs()) {
//!             *distance += u32::from(*speed.value());
//!         }
//!     }
//! }
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! // Both peers list the roster in the same order. An address is any type; here it is an index.
//! let key = Key::from_secret("from your matchmaker");
//! let join = |me: usize, entropy: u128| -> Result<Session<u8, Race, usize>, _> {
//!     SessionBuilder::new("race", key.clone())
//!         .peers((0..2).map(|peer| if peer == me { Peer::local() } else { Peer::remote(peer) }))
//!         .build(entropy)
//! };
//! let mut sessions = [join(0, 0x51f3)?, join(1, 0x9ac7)?];
//! let mut games = [Race::default(), Race::default()];
//! let mut inboxes: [Vec<Vec<u8>>; 2] = Default::default();
//!
//! for millisecond in 0..2000 {
//!     let now = Time::from(Duration::from_millis(millisecond));
//!     for (me, session) in sessions.iter_mut().enumerate() {
//!         for datagram in inboxes[me].drain(..) {
//!             session.handle_datagram(now, &(1 - me), &datagram);
//!         }
//!         while session.next_tick() <= now {
//!             session.tick(now, |_player| 3)?;
//!             session.drive(&mut games[me])?;
//!         }
//!         while let Some((to, datagram)) = session.poll_transmit(now) {
//!             inboxes[*to].push(datagram.to_vec());
//!         }
//!         while let Some(event) = session.poll_event() {
//!             println!("{event:?}");
//!         }
//!     }
//! }
//! assert!(sessions[0].confirmed_frame().get() > 100);
//! assert!(games[0].distance[1] > 300);
//! # Ok(())
//! # }
//! ```

#![forbid(unsafe_code)]

mod builder;
mod context;
mod desync;
mod error;
mod event;
mod input;
mod membership;
mod pacing;
mod peers;
mod predict;
pub mod replay;
mod request;
mod ring;
mod role;
mod roster;
mod seats;
mod session;
mod settings;
mod simulation;
mod states;
mod synctest;
#[cfg(test)]
mod tests;
mod timeline;
mod wire;
mod witness;

pub use builder::SessionBuilder;
pub use desync::dump::{AgreedState, Dump, FrameInputs, PeerState, Rollback};
#[doc(hidden)]
pub use desync::dump::{MAX_DIFFERENCES, MAX_SHOWN_STATE_BYTES};
pub use desync::journal::Journal;
pub use desync::played::Played;
pub use error::{BuildError, Error};
pub use event::{DropCause, Event, SessionStats, Tick};
pub use lagstorm_core::{
    Checksum, ChecksumKind, ConfirmedFrame, Difference, Frame, Game, Input, InputStatus, Key,
    LinkStats, MAX_DATAGRAM_BYTES, Mismatch, PeerId, PlainGame, PlayerId, PlayerInput,
    RejectedPackets, Snapshot, Step, Time, Value,
};
pub use predict::{Markov, Neutral, Predictor, RepeatLast};
pub use request::{Request, ResyncOffer, SaveSlot};
pub use roster::{MAX_PLAYERS, MAX_SPECTATORS, Peer, Role};
pub use session::Session;
pub use settings::{
    MAX_INPUT_BYTES, MAX_INPUT_DELAY, MAX_MESSAGE_BYTES, MAX_PREDICTION, MAX_SAVE_INTERVAL,
    MAX_SPECTATOR_DELAY, MAX_STATE_BYTES, MAX_TICK_RATE, OnDesync,
};
pub use synctest::SyncTestSession;
#[doc(hidden)]
pub use wire::Glimpse;

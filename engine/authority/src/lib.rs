//! Server-authoritative netcode that does no I/O.
//!
//! A [`Server`] owns the game, and takes one input from each player for each tick. A [`Client`]
//! predicts its own avatar, is corrected when it was wrong, and draws everything else a little in
//! the past. A game implements [`Authoritative`], and declares its fields with [`Replicated`].
//!
//! ```
//! use std::time::Duration;
//!
//! use lagstorm_authority::*;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Clone, Default, Serialize, Deserialize)]
//! struct Runner {
//!     at: [i32; 2],
//! }
//!
//! impl Replicated for Runner {
//!     fn fields(&mut self, fields: &mut Fields<'_>) {
//!         fields.latest("at", &mut self.at, Coding::position(0..=100_000, 1));
//!     }
//! }
//!
//! #[derive(Clone, Default, Serialize, Deserialize)]
//! struct Race(Runner);
//!
//! impl PlainGame for Race {
//!     type Input = u8;
//!
//!     fn advance(&mut self, step: &Step<'_, u8>) {
//!         self.0.at[0] += i32::from(*step.input(PlayerId::new(0)));
//!     }
//! }
//!
//! impl Authoritative for Race {
//!     type Entity = Runner;
//!     type Globals = ();
//!
//!     fn entities(&self, entities: &mut Entities<'_, Runner>) {
//!         entities.add(EntityId::new(0), self.0.clone());
//!     }
//!
//!     fn globals(&self) {}
//!
//!     fn avatar(&self, _player: PlayerId) -> Option<EntityId> {
//!         Some(EntityId::new(0))
//!     }
//!
//!     fn predict(&self, runner: &mut Runner, _frame: Frame, speed: &u8) {
//!         runner.at[0] += i32::from(*speed);
//!     }
//! }
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! // An address is any type; here it is `()`.
//! let (player, key) = (PlayerId::new(0), Key::from_secret("from your matchmaker"));
//! let mut server = Server::<Race, ()>::new(Match::new("race"), 1, 0x51f3)?;
//! server.admit(player, Ticket::new(key.clone()))?;
//! let mut client = Client::<Race, ()>::new(Match::new("race"), (), player, key, 0x9ac7)?;
//! let mut race = Race::default();
//!
//! for millisecond in 0..2000 {
//!     let now = Time::from(Duration::from_millis(millisecond));
//!     while server.next_tick() <= now {
//!         server.tick(now, &mut race);
//!     }
//!     while let Some((_, datagram)) = server.poll_transmit(now) {
//!         client.handle_datagram(now, &(), datagram);
//!     }
//!     while client.next_tick() <= now {
//!         client.tick(now, &Race::default(), || 3)?;
//!     }
//!     while let Some((_, datagram)) = client.poll_transmit(now) {
//!         server.handle_datagram(now, &(), datagram);
//!     }
//! }
//! let (_, predicted) = client.avatar().ok_or("it has not joined")?;
//! assert!(predicted.at[0] > race.0.at[0] && client.stats().corrections == 0);
//! # Ok(())
//! # }
//! ```

#![forbid(unsafe_code)]

mod capture;
mod client;
mod error;
mod event;
mod fields;
mod game;
mod interest;
mod outbox;
mod remote;
mod scene;
mod server;
mod settings;
mod wire;

pub use capture::Entities;
pub use client::{Client, ClientStats, Techniques, Tick};
pub use error::{BuildError, Error};
pub use event::{ClientEvent, DropCause, ServerEvent};
pub use fields::{Coding, Fields, Numbers, Replicated};
pub use game::{Authoritative, EntityId};
pub use interest::{Interest, MAX_INTEREST, Priority};
pub use lagstorm_core::{
    ConfirmedFrame, Frame, Game, Input, InputStatus, Key, LinkStats, MAX_DATAGRAM_BYTES, Mismatch,
    PlainGame, PlayerId, PlayerInput, RejectedPackets, Snapshot, Step, Time,
};
pub use scene::Scene;
pub use server::{Server, ServerStats, Ticket};
pub use settings::{
    MAX_EXTRAPOLATION, MAX_INPUT_BYTES, MAX_INTERPOLATION_DELAY, MAX_MESSAGE_BYTES, MAX_PLAYERS,
    MAX_PREDICTION, MAX_REWIND, MAX_TICK_RATE, MIN_BANDWIDTH_BUDGET, Match,
};

/// What the harness and the analyzer look into the engine with. It is not part of the stable API.
#[doc(hidden)]
pub mod inspect {
    pub use crate::capture::{Capture, Schemas};
    pub use crate::client::Mirror;
    pub use crate::fields::{Column, Layout, Schema, Shape};
    pub use crate::interest::{Wish, gather};
    pub use crate::wire::glimpse::{InputsGlimpse, SnapshotGlimpse};
    pub use crate::wire::{GOODBYE_CHANNEL, PLAY_CHANNEL};
}

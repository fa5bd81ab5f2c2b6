//! Puts a Lagstorm session on real UDP.
//!
//! A [`Driver`] moves datagrams between a socket and a session, from a game loop with no runtime
//! or under tokio. Peers find each other by address, or by a [`RoomCode`] on a LAN or through a
//! lobby, which `lagstorm lobby` serves.
//!
//! `docs/tutorial.md` builds a whole game with no runtime. Under tokio, the loop is this:
//!
//! ```no_run
//! use lagstorm_net::{Driver, Room, RoomCode, Roster, bind_address_for, entropy};
//! use lagstorm_rollback::{Game, SessionBuilder};
//!
//! # #[cfg(feature = "tokio")]
//! async fn play<G: Game>(
//!     mut game: G,
//!     lobby: std::net::SocketAddr,
//!     code: RoomCode,
//! ) -> Result<(), Box<dyn std::error::Error>> {
//!     let roster = Roster::players(2);
//!     let mut driver = Driver::bind_tokio([bind_address_for(lobby)]).await?;
//!     driver.enter(Room::builder(&code, roster).lobby(lobby, entropy()?)?);
//!     let me = loop {
//!         match driver.poll_slot()? {
//!             Some(slot) => break slot,
//!             None => driver.ready().await,
//!         }
//!     };
//!     let mut session =
//!         SessionBuilder::new("my game", code.key()).peers(roster.peers(me)).build(entropy()?)?;
//!     loop {
//!         driver.update(&mut session, &mut game, |_player| G::Input::default())?;
//!         while let Some(event) = session.poll_event() {
//!             println!("{event:?}");
//!         }
//!         driver.ready().await;
//!     }
//! }
//! ```
//!
//! The `tokio` feature, which is on by default, adds the tokio driver and the lobby's socket loop.

#![forbid(unsafe_code)]

mod address;
mod code;
mod driver;
mod lobby;
#[cfg(feature = "tokio")]
#[doc(hidden)]
pub mod proxy;
mod room;
mod roster;
mod seats;
mod wire;

pub use address::{Address, bind_address_for};
pub use code::{CodeError, RoomCode, RoomId};
#[cfg(feature = "tokio")]
pub use driver::{AsyncSocket, TokioDriver};
pub use driver::{Driver, Netcode, Socket, SocketStats};
#[cfg(feature = "tokio")]
pub use lobby::LobbyServer;
pub use lobby::{LOBBY_PORT, LobbyLimits, LobbyStats};
#[doc(hidden)]
pub use lobby::{Lobby, LobbyDriver};
pub use room::{JoinError, LAN_PORT, Path, Room, RoomBuilder, lan_ports};
pub use roster::Roster;
#[doc(hidden)]
pub use wire::forge;

/// What Lagstorm's own servers share.
#[doc(hidden)]
pub mod serving {
    #[cfg(feature = "tokio")]
    pub use crate::address::reachable;
    #[cfg(feature = "tokio")]
    pub use crate::driver::bind_roomy;
    pub use crate::lobby::limits::{Allowance, source};
}

/// 128 bits from the operating system's random source, for a session, room or lobby.
///
/// # Errors
/// If the system has no such source.
pub fn entropy() -> std::io::Result<u128> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(u128::from_le_bytes(bytes))
}

//! A server of arena rooms for browsers and UDP clients, and a load test for it.
//!
//! One task accepts connections, one keeps the list of rooms, and each room is one task that owns
//! its game and its clients' sockets. They share counters and channels, and no lock.
//!
//! ```
//! use lagstorm_serve::{Host, Settings};
//!
//! # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
//! let host = Host::bind(([127, 0, 0, 1], 0).into(), Settings::default())?;
//! println!("http://{}/", host.local_addr());
//! let totals = host.run(async { /* until a signal arrives */ }).await;
//! assert_eq!(totals.rooms, 0);
//! # std::io::Result::Ok(()) })?;
//! # std::io::Result::Ok(())
//! ```
//!
//! This crate serves Lagstorm's own, and promises no API.

#![doc(hidden)]
#![forbid(unsafe_code)]

mod clock;
mod code;
mod directory;
mod door;
mod farewell;
mod gate;
mod host;
pub mod load;
mod metrics;
mod origin;
mod page;
mod player;
mod room;
mod routes;
mod settings;
mod websocket;

pub use host::{Host, Monitor};
pub use metrics::Totals;
pub use origin::Origin;
pub use page::Module;
pub use room::{PRACTICE_BOT_PREFIX, ReplayPart};
pub use settings::{PORT, Settings};

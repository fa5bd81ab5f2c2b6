//! The arena's client, as the page of `lagstorm serve` runs it in WebAssembly.
//!
//! It does no I/O. A `Session` is the authority client behind a simulated network, which bots use
//! too; a `Screen` adds what a person needs. The script in `page/` only carries bytes and draws.
//!
//! ```
//! use lagstorm_authority::Time;
//! use lagstorm_web::{Session, Welcome};
//!
//! let welcome = r#"{"room": "r", "player": 0, "secret": "s", "seats": 2, "tick_rate": 20, "bots": []}"#;
//! let mut session = Session::new(&serde_json::from_str::<Welcome>(welcome)?, 0x51f3)?;
//! session.update(Time::ZERO, |_| Default::default());
//! assert!(session.poll_transmit(Time::ZERO).is_some(), "it calls the server");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! This crate serves Lagstorm's own, and promises no API.

#![doc(hidden)]
#![forbid(unsafe_code)]

mod path;
mod picture;
mod screen;
mod session;
#[cfg(target_family = "wasm")]
mod verify;
mod welcome;

pub use screen::{Screen, presets};
pub use session::{ArenaClient, Session};
#[cfg(target_family = "wasm")]
pub use verify::verify_replay;
pub use welcome::{Hit, Welcome, rules};

/// The page's files, apart from the module and its glue: each one's name and text.
pub const PAGE_FILES: [(&str, &str); 10] = [
    ("index.html", include_str!("../page/index.html")),
    ("style.css", include_str!("../page/style.css")),
    ("start.js", include_str!("../page/start.js")),
    ("main.js", include_str!("../page/main.js")),
    ("connection.js", include_str!("../page/connection.js")),
    ("dom.js", include_str!("../page/dom.js")),
    ("field.js", include_str!("../page/field.js")),
    ("keyboard.js", include_str!("../page/keyboard.js")),
    ("metronome.js", include_str!("../page/metronome.js")),
    ("panel.js", include_str!("../page/panel.js")),
];

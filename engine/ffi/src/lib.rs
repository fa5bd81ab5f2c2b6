//! Lagstorm's rollback sessions as a C library. `include/lagstorm.h` declares it, and `docs/c.md` is
//! its guide. Rust games use `lagstorm-rollback` instead.
//!
//! ```sh
//! cargo build --release --package lagstorm-ffi
//! cc -I engine/ffi/include examples/c/game.c examples/c/match.c -L target/release -llagstorm_ffi
//! ```
//!
//! One peer's loop, over the built-in UDP:
//!
//! ```c
//! LagstormSession *session;
//! if (lagstorm_session_new(&config, &session) < 0) fail(lagstorm_last_error());
//! while (is_playing) {
//!     uint8_t buttons = read_buttons();
//!     if (lagstorm_udp_update(session, &buttons, sizeof buttons, NULL) < 0) fail(lagstorm_last_error());
//!     LagstormEvent event = {sizeof event};
//!     while (lagstorm_session_poll_event(session, &event) == LAGSTORM_STATUS_OK) handle(&event);
//!     draw();
//! }
//! lagstorm_session_leave(session);
//! lagstorm_session_free(session);
//! ```

#![expect(unsafe_code, reason = "this crate is the C boundary")]
#![expect(clippy::missing_safety_doc, reason = "the top of the header gives the rules for all")]

mod arguments;
mod config;
mod current;
mod events;
mod handle;
mod replay;
mod session;
mod stats;
mod status;
mod transport;

#[doc(hidden)]
pub use {config::*, events::*, replay::*, session::*, stats::*, status::*, transport::*};

//! The server, over loopback. Tests wait for what should happen, and never measure how soon it does.

#![allow(
    clippy::unwrap_used,
    clippy::disallowed_methods,
    clippy::disallowed_types,
    unreachable_pub
)]

mod http;
mod load;
mod misbehaving;
mod rig;
mod rooms;

//! Codes, rooms and drivers, through the public API.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod codes;
mod game;
mod own_socket;
mod paths;
mod rig;
mod slots;
mod sockets;
mod spectators;

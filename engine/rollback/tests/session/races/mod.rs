//! Races that hunts have met, each with the order of its datagrams written out.

mod handshakes;
mod joins;
mod restarts;
mod script;
mod spectators;

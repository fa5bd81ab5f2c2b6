//! Encrypted links between processes, for both engines.
//!
//! A [`Process`] is this end. It has a [`Connection`] for each peer of the roster, which finds the
//! process that is in that place now, and where. A [`Link`] is to that one process, and holds all
//! that the two share. `docs/protocol.md` has the state diagram and the layouts.

mod budget;
mod challenges;
mod cipher;
mod congestion;
mod delivery;
mod forger;
mod handshake;
mod hello;
mod key;
mod key_log;
mod lanes;
mod link;
mod packet;
mod path_size;
mod pieces;
mod process;
mod reliable;
mod rtt;
mod stats;
mod terms;
#[cfg(test)]
mod tests;
mod window;

pub use budget::{Budget, IP_HEADER_BYTES, Purse};
pub use cipher::TAG_BYTES;
pub use forger::{Draft, Forger};
pub use handshake::{Connection, Greeting};
pub use hello::HelloPacket;
pub use key::Key;
pub use key_log::{KeyLog, KeyLogLine, LoggedKey, Opened};
pub use lanes::Lanes;
pub use link::{FORGOTTEN, Link, Payload, State};
pub use packet::{DataPacket, Packet};
pub use path_size::SMALL_DATAGRAM_BYTES;
pub use process::{Process, ProcessId};
pub use reliable::{MAX_MESSAGE_BYTES, Reliable};
pub use stats::{LinkStats, RejectedPackets, Rejection};
pub use terms::{MAX_TERMS_BYTES, Mismatch, Terms};

/// No datagram is larger than this, so that IP never fragments one.
pub const MAX_DATAGRAM_BYTES: usize = 1200;

/// The most that [`Connection::seal`] puts in one datagram. A longer payload goes in pieces.
pub const MAX_PAYLOAD_BYTES: usize = MAX_DATAGRAM_BYTES - packet::USUAL_OVERHEAD_BYTES;

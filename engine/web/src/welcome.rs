//! What a room and its clients say to each other, beyond the engine's own protocol.

use lagstorm_authority::Match;
use serde::{Deserialize, Serialize};

/// A seat in a room. It is a WebSocket's first message, and the answer to a request for a ticket.
#[derive(Clone, Serialize, Deserialize)]
pub struct Welcome {
    /// The room's code.
    pub room: String,
    /// Which seat, from 0.
    pub player: u16,
    /// What the seat's key is made from.
    pub secret: String,
    /// How many the room has.
    pub seats: usize,
    /// Ticks in a second.
    pub tick_rate: u32,
    /// The kind of bot in each of the last seats.
    pub bots: Vec<String>,
    /// Where a ticket's datagrams go.
    pub udp_port: Option<u16>,
}

/// What a room and its clients must agree on.
pub fn rules(seats: usize, tick_rate: u32) -> Match {
    let rules = Match::new("arena").build_id(env!("CARGO_PKG_VERSION"));
    rules.setup("seats", &(seats as u64)).tick_rate(tick_rate)
}

/// A shot that counted. The room sends it as a message to both players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Hit {
    /// Who fired.
    pub shooter: u16,
    /// Who was hit.
    pub victim: u16,
}

impl Hit {
    /// The message.
    pub fn to_bytes(self) -> [u8; 4] {
        (u32::from(self.shooter) << 16 | u32::from(self.victim)).to_be_bytes()
    }

    pub(crate) fn from_bytes(message: &[u8]) -> Option<Self> {
        let both = u32::from_be_bytes(message.try_into().ok()?);
        Some(Self { shooter: (both >> 16) as u16, victim: both as u16 })
    }
}

//! What a server and a client tell the game.

use std::collections::VecDeque;

use lagstorm_core::{Frame, Mismatch, PlayerId};

/// Messages wait on their links while this many events are unread.
const CROWDED: usize = 4096;
/// Beyond this, the game is not reading events at all, and the oldest go.
const MAX_EVENTS: usize = 1 << 19;

/// Why a connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DropCause {
    /// The player left, or the server shut down.
    Left,
    /// One end was silent for the `disconnect_timeout`.
    TimedOut,
    /// The same player connected again, as after a restart.
    Replaced,
    /// The server expelled the player, or gave the seat another ticket.
    Expelled,
    /// Messages piled up faster than one end took them.
    Flooded,
    /// Another server has answered at the address, with the player's key.
    ServerRestarted,
}

/// Something that happened on a [`Server`](crate::Server).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A player is in the match.
    #[non_exhaustive]
    Joined {
        /// Who.
        player: PlayerId,
        /// The first frame in which they are not absent.
        first_frame: Frame,
    },
    /// A player who had joined is gone.
    #[non_exhaustive]
    Dropped {
        /// Who.
        player: PlayerId,
        /// The last frame in which they are not absent.
        last_frame: Frame,
        /// Why.
        cause: DropCause,
    },
    /// A client with a player's key has other settings.
    #[non_exhaustive]
    Refused {
        /// Whose key.
        player: PlayerId,
        /// What differs.
        mismatches: Vec<Mismatch>,
    },
    /// A player's request. It may be anything, so validate it.
    #[non_exhaustive]
    Message {
        /// Whose.
        player: PlayerId,
        /// What they sent.
        bytes: Vec<u8>,
    },
}

/// Something that happened on a [`Client`](crate::Client).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The first snapshot has come.
    Joined,
    /// No snapshot has come within the `disconnect_timeout`: the server is down or out of reach, or
    /// does not know the key. The client goes on calling.
    Unanswered,
    /// The round trip is longer than [`MAX_PREDICTION`](crate::MAX_PREDICTION). Inputs are still
    /// sent, but the avatar is shown as the server last had it until the round trip is shorter.
    RoundTripTooLong,
    /// The connection is over. [`Client::reconnect`](crate::Client::reconnect) makes another.
    #[non_exhaustive]
    Dropped {
        /// Why.
        cause: DropCause,
    },
    /// The server has other settings.
    #[non_exhaustive]
    Refused {
        /// What differs.
        mismatches: Vec<Mismatch>,
    },
    /// A message from the server.
    #[non_exhaustive]
    Message {
        /// What it sent.
        bytes: Vec<u8>,
    },
}

pub(crate) struct Events<E>(VecDeque<E>);

impl<E> Events<E> {
    pub(crate) fn new() -> Self {
        Self(VecDeque::new())
    }

    pub(crate) fn push(&mut self, event: E) {
        if self.0.len() == MAX_EVENTS {
            self.0.pop_front();
        }
        self.0.push_back(event);
    }

    pub(crate) fn is_crowded(&self) -> bool {
        self.0.len() >= CROWDED
    }

    pub(crate) fn poll(&mut self) -> Option<E> {
        self.0.pop_front()
    }
}

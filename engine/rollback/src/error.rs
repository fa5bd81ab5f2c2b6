//! What can go wrong on the caller's side. A bad datagram is never an error; it is counted.

use lagstorm_core::{Frame, PeerId, PlayerId};

use crate::{MAX_INPUT_BYTES, MAX_INPUT_DELAY, MAX_MESSAGE_BYTES};

/// Why a session could not be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// A number is outside its limits.
    #[error("{setting} is {value}, but must be from {min} to {max}")]
    #[non_exhaustive]
    OutOfRange {
        /// What the number is.
        setting: &'static str,
        /// The number.
        value: u64,
        /// The least allowed.
        min: u64,
        /// The most allowed.
        max: u64,
    },
    /// The roster does not have exactly one [`Peer::local`](crate::Peer::local).
    #[error("the roster must have exactly one local peer, but has {0}")]
    LocalPeers(usize),
    /// Two remote peers have one address.
    #[error("peers {first} and {second} have the same address")]
    #[non_exhaustive]
    SharedAddress {
        /// The earlier one.
        first: PeerId,
        /// The later one.
        second: PeerId,
    },
    /// One frame's inputs could outgrow a datagram.
    #[error(
        "{players} players with inputs of {bytes} bytes exceed {MAX_INPUT_BYTES} bytes a frame"
    )]
    #[non_exhaustive]
    InputsTooLarge {
        /// The players in the match.
        players: usize,
        /// The size of one input.
        bytes: usize,
    },
    /// The neutral input does not survive being encoded and decoded.
    #[error("the input type cannot be sent: {0}")]
    UnsendableInput(String),
    /// A setup value failed to serialise, or there are too many for the handshake.
    #[error("the setup data cannot be sent: {0}")]
    UnsendableSetup(String),
    /// A player or host was given a key that can only watch.
    #[error("the key is a spectator's, and the local peer is not a spectator")]
    SpectatorKey,
}

impl BuildError {
    pub(crate) fn check(setting: &'static str, value: u64, min: u64, max: u64) -> Result<(), Self> {
        if (min..=max).contains(&value) {
            Ok(())
        } else {
            Err(Self::OutOfRange { setting, value, min, max })
        }
    }
}

/// Why a session could not do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// `tick` was called while the last tick's requests were still waiting.
    #[error("the last tick's requests are still waiting; call `drive` or `poll_request` first")]
    RequestsPending,
    /// A [`Request::Save`](crate::Request::Save) was dropped without storing a snapshot.
    #[error("the request to save frame {0} was dropped without storing a snapshot")]
    NotSaved(Frame),
    /// A snapshot's `Serialize` failed.
    #[error("the snapshot of frame {frame} cannot be serialised: {cause}")]
    #[non_exhaustive]
    UnserialisableState {
        /// Its frame.
        frame: Frame,
        /// What went wrong, and in which field.
        cause: String,
    },
    /// The first state that was saved would not reach a joiner as it is. The text names the field.
    #[error("the state cannot be sent to a peer: {0}")]
    UnsendableState(String),
    /// A press is too large, or does not survive being encoded and decoded. The tick took no press.
    #[error("the input of player {player} cannot be sent: {cause}")]
    #[non_exhaustive]
    UnsendableInput {
        /// Whose it is.
        player: PlayerId,
        /// What is wrong with it.
        cause: String,
    },
    /// An input delay is over its limit.
    #[error("an input delay of {0} frames is over the limit of {MAX_INPUT_DELAY}")]
    InputDelayTooLong(u32),
    /// A message is over its limit.
    #[error("a message of {0} bytes is over the limit of {MAX_MESSAGE_BYTES}")]
    MessageTooLarge(usize),
    /// The peer is not in this match or watching it, or is this one.
    #[error("peer {0} is not another peer in this match")]
    NoSuchPeer(PeerId),
    /// The peer has not acknowledged a great many earlier messages. This one was not sent.
    #[error("peer {0} has too many messages waiting for it; try again later")]
    MessagesBackedUp(PeerId),
    /// While a match has a host, only the host closes and reopens seats.
    #[error("only the host can expel a player or reopen a seat")]
    NotTheHost,
}

//! What can go wrong on the caller's side. A bad datagram is never an error; it is counted.

use std::time::Duration;

use lagstorm_core::PlayerId;

use crate::MAX_MESSAGE_BYTES;

/// Why a server or client could not be built, or a player admitted.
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
    /// A declared field cannot be coded.
    #[error("the field `{name}` cannot be sent: {cause}")]
    #[non_exhaustive]
    BadField {
        /// Its name.
        name: &'static str,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// A setup value failed to serialise, or there are too many for the handshake.
    #[error("the setup data cannot be sent: {0}")]
    UnsendableSetup(String),
    /// Another player has that key, and could pass for this one.
    #[error("player {0} has that key already; every player needs their own")]
    SharedKey(PlayerId),
}

impl BuildError {
    pub(crate) fn check(setting: &'static str, value: u64, min: u64, max: u64) -> Result<(), Self> {
        let error = Self::OutOfRange { setting, value, min, max };
        (min..=max).contains(&value).then_some(()).ok_or(error)
    }

    pub(crate) fn check_ms(what: &'static str, value: Duration, max: Duration) -> Result<(), Self> {
        let ms = |it: Duration| it.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX);
        Self::check(what, ms(value), 0, ms(max))
    }
}

/// Why a server or client could not do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A press is too large, or does not survive being encoded and decoded. A stand-in took its place.
    #[error("the input cannot be sent: {cause}")]
    #[non_exhaustive]
    UnsendableInput {
        /// What is wrong with it.
        cause: String,
    },
    /// A message is over its limit.
    #[error("a message of {0} bytes is over the limit of {MAX_MESSAGE_BYTES}")]
    MessageTooLarge(usize),
    /// The other end is not connected.
    #[error("there is no connection to send the message over")]
    NotConnected,
    /// The other end has not acknowledged a great many earlier messages. This one was not sent.
    #[error("too many messages are waiting to be sent; try again later")]
    MessagesBackedUp,
}

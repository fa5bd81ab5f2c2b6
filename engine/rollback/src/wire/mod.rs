//! What sessions say to each other. `docs/protocol.md` has the layouts.

mod brief;
mod codec;
mod feed;
mod glimpse;
mod items;
mod parcel;
mod status;

pub(crate) use brief::Brief;
pub(crate) use codec::{Format, MAX_FRAME, Reader, Writer};
pub(crate) use feed::{FeedHeader, Follow};
pub use glimpse::Glimpse;
pub(crate) use items::{Errands, Item, MAX_BITS};
use lagstorm_core::canonical;
pub(crate) use parcel::{Parcel, Transfer};
use serde::{Deserialize, Serialize};
pub(crate) use status::{Digest, Receipt, Status, Trouble, Vouch, Want};

use crate::seats::Seats;

/// Between members: a status, the sender's oldest unacknowledged inputs, and any items.
pub(crate) const TICK_CHANNEL: u8 = 0;
/// Between members: items that did not fit.
pub(crate) const ITEMS_CHANNEL: u8 = 1;
/// A fragment of a reliable message, perhaps on its way to a third peer.
pub(crate) const MAIL_CHANNEL: u8 = 2;
pub(crate) const NOTE_CHANNEL: u8 = 3;
/// From a spectator or joiner to its source.
pub(crate) const FOLLOW_CHANNEL: u8 = 4;
/// From a source to its follower.
pub(crate) const FEED_CHANNEL: u8 = 5;
/// Between members: what the tick channel would carry, when that is only progress and inputs.
pub(crate) const BRIEF_CHANNEL: u8 = 6;

/// What is said between peers that are not in one match.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Note {
    /// "I am playing with `side`, and you are not among us."
    Outside {
        epoch: u32,
        side: Seats,
        /// The receiving process had a seat and lost it. It is never given another.
        is_spent: bool,
    },
    /// "Could I follow you?"
    Knock,
    /// "You could, and my match has this many members."
    Offer {
        members: u8,
        origin: Option<u64>,
    },
    /// Says nothing but where the sender is.
    Here,
    Goodbye,
}

pub(crate) fn encode(message: &impl Serialize, out: &mut Vec<u8>) {
    canonical::encode(message, out).expect("a message is plain data");
}

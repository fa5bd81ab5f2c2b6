//! What sessions say to each other. `docs/protocol.md` has the layouts.

mod codec;
mod compact;
mod control;
mod feed;
mod glimpse;
mod items;
mod status;

pub(crate) use codec::{Format, MAX_FRAME, Reader, Writer};
pub(crate) use compact::Compact;
pub(crate) use control::{ControlMessage, Transfer};
pub(crate) use feed::{FeedHeader, Follow};
pub use glimpse::Glimpse;
pub(crate) use items::{Item, MAX_BITS, RelayQueue};
use lagstorm_core::canonical;
use serde::{Deserialize, Serialize};
pub(crate) use status::{Commit, Digest, Receipt, RelayRequest, Report, Status, ViewName};

use crate::membership::Proposal;
use crate::seats::Seats;

/// A status, the sender's oldest unacknowledged inputs, and any items.
pub(crate) const STATUS_CHANNEL: u8 = 0;
/// Items that did not fit.
pub(crate) const ITEMS_CHANNEL: u8 = 1;
/// What the status channel would carry, when that is only progress and inputs.
pub(crate) const COMPACT_CHANNEL: u8 = 2;
/// A reliable fragment.
pub(crate) const MEMBER_FRAGMENT_CHANNEL: u8 = 3;
/// A reliable fragment on its way to or from a third member.
pub(crate) const ROUTED_CHANNEL: u8 = 4;
/// The channels before this are used only by a member, to one that it takes for its fellow.
pub(crate) const FRAGMENT_CHANNEL: u8 = 5;
pub(crate) const NOTE_CHANNEL: u8 = 6;
/// Between a spectator or joiner and its source.
pub(crate) const FEED_CHANNEL: u8 = 7;

/// What is said between peers that are not in one match.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Note {
    /// From a founder that has not started. To a member, it is also a join request.
    Proposal(Proposal),
    /// "Could I follow you?"
    JoinRequest,
    JoinOffer(JoinOffer),
    /// "Nobody may take your seat."
    SeatClosed,
    /// "I am playing with `side`, and you are not among us."
    Eviction {
        epoch: u32,
        side: Seats,
        is_expelled: bool,
    },
}

/// "You could follow me."
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct JoinOffer {
    pub(crate) members: u8,
    /// The hash of the match's view 0.
    pub(crate) origin: u32,
    /// That view gave the receiver its seat, and it has not been dropped.
    pub(crate) is_to_a_founder: bool,
}

pub(crate) fn encode(message: &impl Serialize, out: &mut Vec<u8>) {
    canonical::encode(message, out).expect("a message is plain data");
}

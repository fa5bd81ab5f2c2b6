//! Reads a datagram as `docs/protocol.md` lays it out.

use lagstorm_core::bits::Malformed;
use lagstorm_core::canonical;
use lagstorm_core::connection::{Forger, Packet};

use crate::input;
use crate::seats::Seats;
use crate::wire::{self, Compact, FeedHeader, Follow, Format, Item, Note, Reader, Receipt, Status};

pub(super) enum Said {
    Hello,
    /// The link's own: a goodbye, a probe or a piece.
    Control,
    Status(Status),
    Items,
    /// With the hops that it has left, if it goes by way of others.
    Fragment(Option<u8>),
    Note(Note),
    Follow(Follow),
    Feed(FeedHeader),
}

/// What a datagram passes on for others.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Passed {
    pub(super) sections: Seats,
    pub(super) statuses: Seats,
    pub(super) has_change: bool,
}

pub(super) fn read(
    datagram: &[u8],
    keys: &mut Forger,
    format: Format,
) -> Result<(Said, Passed), Malformed> {
    let mut passed = Passed::default();
    let Packet::Data(packet) = Packet::parse(datagram).ok_or(Malformed)? else {
        return Ok((Said::Hello, passed));
    };
    let (channel, payload) = (packet.channel(), &keys.open(datagram).ok_or(Malformed)?.body);
    if packet.is_control() {
        return Ok((Said::Control, passed));
    }
    let mut at = Reader::new(payload, format);
    if matches!(channel, wire::STATUS_CHANNEL | wire::ITEMS_CHANNEL) {
        at.anchor = at.bits.read(16)?;
    }
    let (said, has_items) = match channel {
        wire::STATUS_CHANNEL => {
            let (status, _) = (Status::read(&mut at, &mut Vec::new())?, Receipt::read(&mut at)?);
            let has_items = at.bits.read_bool()?;
            input::skip(at.bits.read_number()?, &mut at.bits)?;
            (Said::Status(status), has_items)
        }
        wire::COMPACT_CHANNEL => {
            let Compact { frame, digest, count, .. } = Compact::read(&mut at, 0)?;
            input::skip(count, &mut at.bits)?;
            (Said::Status(Status { frame, digest: Some(digest), ..Status::default() }), false)
        }
        wire::ITEMS_CHANNEL => (Said::Items, true),
        wire::FRAGMENT_CHANNEL | wire::MEMBER_FRAGMENT_CHANNEL => (Said::Fragment(None), false),
        wire::ROUTED_CHANNEL => (Said::Fragment(Some(payload[2])), false),
        wire::NOTE_CHANNEL => (Said::Note(canonical::decode(payload).unwrap()), false),
        _ if Follow::is(Reader::new(payload, format)) => {
            (Said::Follow(Follow::read(&mut at, &mut Vec::new())?), false)
        }
        _ => (Said::Feed(FeedHeader::read(&mut at)?), true),
    };
    while has_items && let Some(item) = Item::read(&mut at)? {
        match item {
            Item::Section { seat, .. } => {
                input::skip(at.bits.read_number()?, &mut at.bits)?;
                passed.sections = passed.sections.with(seat);
            }
            Item::Status { seat, .. } => passed.statuses = passed.statuses.with(seat),
            Item::Change(..) => passed.has_change = true,
        }
    }
    Ok((said, passed))
}

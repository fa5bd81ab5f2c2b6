//! Reads a datagram as `docs/protocol.md` lays it out.

use lagstorm_core::bits::Malformed;
use lagstorm_core::canonical;
use lagstorm_core::connection::MAX_PAYLOAD_BYTES;

use crate::input;
use crate::mail::{Envelope, Route};
use crate::seats::Seats;
use crate::wire::{self, Brief, FeedHeader, Follow, Format, Item, Note, Reader, Receipt, Status};

const HEADER_BYTES: usize = 7;
const TAG_BYTES: usize = 8;

pub(super) enum Said {
    Hello,
    Tick(Status),
    Items,
    Mail(Option<Route>),
    Note(Note),
    Follow(Follow),
    Feed(FeedHeader),
}

/// What a datagram passes on for others.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Passed {
    pub(super) sections: Seats,
    pub(super) reports: Seats,
    pub(super) has_change: bool,
}

pub(super) fn read(datagram: &[u8], format: Format) -> Result<(Said, Passed), Malformed> {
    let mut passed = Passed::default();
    if datagram[0] == 0xa0 {
        return Ok((Said::Hello, passed));
    }
    let payload = &datagram[HEADER_BYTES..datagram.len() - TAG_BYTES];
    assert!(payload.len() <= MAX_PAYLOAD_BYTES);
    let mut at = Reader::new(payload, format);
    let channel = datagram[0] & 7;
    if matches!(channel, wire::TICK_CHANNEL | wire::ITEMS_CHANNEL) {
        at.anchor = at.bits.read(16)?;
    }
    let (said, has_items) = match channel {
        wire::TICK_CHANNEL => {
            let (status, _) = (Status::read(&mut at, &mut Vec::new())?, Receipt::read(&mut at)?);
            let has_items = at.bits.read_bool()?;
            input::skip(at.bits.read_number()?, &mut at.bits)?;
            (Said::Tick(status), has_items)
        }
        wire::BRIEF_CHANNEL => {
            let Brief { frame, digest, count, .. } = Brief::read(&mut at, 0)?;
            input::skip(count, &mut at.bits)?;
            (Said::Tick(Status { frame, digest: Some(digest), ..Status::default() }), false)
        }
        wire::ITEMS_CHANNEL => (Said::Items, true),
        wire::MAIL_CHANNEL => (Said::Mail(Envelope::open(payload)?.0.route), false),
        wire::NOTE_CHANNEL => (Said::Note(canonical::decode(payload).unwrap()), false),
        wire::FOLLOW_CHANNEL => (Said::Follow(Follow::read(&mut at, &mut Vec::new())?), false),
        _ => (Said::Feed(FeedHeader::read(&mut at)?), true),
    };
    while has_items && let Some(item) = Item::read(&mut at)? {
        match item {
            Item::Section { seat, .. } => {
                input::skip(at.bits.read_number()?, &mut at.bits)?;
                passed.sections = passed.sections.with(seat);
            }
            Item::Report { seat, .. } => passed.reports = passed.reports.with(seat),
            Item::Change(..) => passed.has_change = true,
        }
    }
    Ok((said, passed))
}

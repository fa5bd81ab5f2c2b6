//! netcode.io 1.0, which renet and yojimbo use. All but a type and a sequence number is encrypted.

use super::{Protocol, little_endian};
use crate::{Counter, Datagram, Message};

const REQUEST: &[u8] = b"\0NETCODE 1.";
const TAG_BYTES: usize = 16;
/// From type 1 on: its name, and the length of its body if that is fixed.
const TYPES: [(&str, Option<usize>); 6] = [
    ("denied", Some(0)),
    ("challenge", Some(308)),
    ("response", Some(308)),
    ("keep-alive", Some(8)),
    ("payload", None),
    ("disconnect", Some(0)),
];
const CHALLENGE: u8 = 2;
const RESPONSE: u8 = 3;

#[derive(Clone)]
pub(super) struct Netcode;

impl Protocol for Netcode {
    fn name(&self) -> &str {
        "netcode"
    }

    fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool {
        if !datagram.payload.starts_with(REQUEST) {
            return encrypted(datagram, message).is_some();
        }
        message.kind.push_str("connection request");
        (message.is_handshake, message.extras.is_certain) = (true, true);
        message.header_bytes = datagram.length;
        true
    }
}

fn encrypted(datagram: &Datagram, message: &mut Message) -> Option<()> {
    let (&prefix, rest) = datagram.payload.split_first()?;
    let (kind, number) = (prefix & 0x0f, rest.get(..usize::from(prefix >> 4))?);
    let &(name, fixed) = TYPES.get(usize::from(kind).checked_sub(1)?)?;
    let body = datagram.length.checked_sub(1 + number.len() + TAG_BYTES)?;
    // A number has only the bytes that it needs.
    let is_shortest = matches!(number, [] | [_] | [.., 1..=255]) && number.len() <= 8;
    let tag = datagram.payload.get(datagram.length - TAG_BYTES..datagram.length);
    if !is_shortest || fixed.is_some_and(|it| it != body) || !tag.is_none_or(looks_random) {
        return None;
    }
    message.kind.push_str(name);
    (message.is_handshake, message.extras.is_from_server) = (kind <= RESPONSE, kind <= CHALLENGE);
    message.extras.is_certain = matches!(kind, CHALLENGE | RESPONSE);
    // A server numbers the handshakes of all its clients by one counter.
    message.sequence = (!message.is_handshake).then(|| Counter::new(little_endian(number), 64));
    (message.header_bytes, message.trailer_bytes) =
        (1 + number.len() + fixed.unwrap_or(0), TAG_BYTES);
    Some(())
}

/// Random bytes all but never repeat this much, and a game's own fields nearly always do.
fn looks_random(tag: &[u8]) -> bool {
    (1..tag.len()).filter(|&at| tag[..at].contains(&tag[at])).count() <= 6
}

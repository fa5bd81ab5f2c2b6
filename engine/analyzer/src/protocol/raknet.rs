//! RakNet: its messages outside a connection, its acknowledgements, and its datagrams of frames.

use super::{Protocol, big_endian, little_endian};
use crate::{Counter, Datagram, Message};

const MAGIC: &[u8] = b"\x00\xff\xff\x00\xfe\xfe\xfe\xfe\xfd\xfd\xfd\xfd\x12\x34\x56\x78";
const CONNECTED: u8 = 0x80;
const ACK: u8 = 0x40;
const NAK: u8 = 0x20;
const SPLIT: u8 = 0x10;

#[derive(Clone)]
pub(super) struct RakNet;

impl Protocol for RakNet {
    fn name(&self) -> &str {
        "raknet"
    }

    fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool {
        let decoded = match datagram.payload.split_first() {
            Some((&flags, rest)) if flags & (CONNECTED | ACK) == CONNECTED | ACK => {
                // With the next flag, an estimate of the bandwidth comes first.
                let ranges =
                    rest.get(if flags & NAK == 0 { 0 } else { 4 }..).and_then(newest_in_ranges);
                message.ack = ranges.map(|newest| Counter::new(newest, 24));
                ranges.map(|_| "ack")
            }
            Some((&flags, rest)) if flags & (CONNECTED | NAK) == CONNECTED | NAK => {
                newest_in_ranges(rest).map(|_| "nak")
            }
            Some((&flags, rest)) if flags & CONNECTED != 0 => {
                frames(rest, datagram.length - 1, message)
            }
            Some((&id, rest)) => unconnected(id, rest, message),
            None => None,
        };
        if message.sequence.is_none() {
            message.header_bytes = datagram.length;
        }
        message.kind.push_str(decoded.unwrap_or_default());
        decoded.is_some()
    }
}

fn unconnected(id: u8, rest: &[u8], message: &mut Message) -> Option<&'static str> {
    let (name, magic_at) = match id {
        0x01 | 0x02 => ("unconnected ping", 8),
        0x1c => ("unconnected pong", 16),
        0x05 | 0x07 => ("open connection request", 0),
        0x06 | 0x08 => ("open connection reply", 0),
        0x12 | 0x14 | 0x17 | 0x1a => ("refusal", 0),
        0x19 => ("incompatible version", 1),
        _ => return None,
    };
    let after = rest.get(magic_at..)?.strip_prefix(MAGIC)?;
    let version = match id {
        0x05 => after.first(),
        0x19 => rest.first(),
        _ => None,
    };
    message.version = version.map(|&version| version.into());
    (message.is_handshake, message.extras.is_certain) = (true, true);
    message.extras.is_from_server = !matches!(id, 0x01 | 0x02 | 0x05 | 0x07);
    Some(name)
}

fn newest_in_ranges(mut bytes: &[u8]) -> Option<u64> {
    let mut newest = None;
    for _ in 0..big_endian(bytes.split_off(..2)?) {
        let is_single = bytes.split_off_first().filter(|&&flag| flag <= 1)? == &1;
        let range = bytes.split_off(..if is_single { 3 } else { 6 })?;
        newest = Some(little_endian(&range[range.len() - 3..]));
    }
    newest.filter(|_| bytes.is_empty())
}

/// `bytes` are the first of `length`.
fn frames(bytes: &[u8], length: usize, message: &mut Message) -> Option<&'static str> {
    message.sequence = Some(Counter::new(little_endian(bytes.get(..3)?), 24));
    message.header_bytes = 4;
    let mut at = 3;
    while let Some(header) = bytes.get(at..at + 3) {
        let (reliability, bits) = (header[0] >> 5, big_endian(&header[1..]) as usize);
        if header[0] & 0x0f != 0 || bits == 0 {
            return None;
        }
        let is_reliable = matches!(reliability, 2..=4 | 6 | 7);
        if let Some(number) = bytes.get(at + 3..at + 6).filter(|_| is_reliable) {
            message.add_update(Counter::new(little_endian(number), 24));
        }
        let fields = [
            (is_reliable, 3),
            (matches!(reliability, 1 | 4), 3),
            (matches!(reliability, 1 | 3 | 4 | 7), 4),
            (header[0] & SPLIT != 0, 10),
        ];
        let header_bytes = 3 + fields.iter().filter(|it| it.0).map(|it| it.1).sum::<usize>();
        message.header_bytes += header_bytes;
        at += header_bytes + bits.div_ceil(8);
    }
    let fits = at == length || bytes.len() < length && at < length;
    (at > 3 && fits).then_some(if message.updates.is_empty() { "unreliable" } else { "reliable" })
}

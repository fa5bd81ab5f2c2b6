//! The lines that let a tool read a capture of a match, and the reading.
//!
//! A line is `LAGSTORM_DATA sender receiver sequence key` or `LAGSTORM_TERMS sender terms`. The
//! slots are decimal and the rest is hexadecimal. Lines with other labels are skipped.

use std::collections::BTreeMap;

use super::cipher::Cipher;
use super::packet::Sequence;
use super::{DataPacket, Link, Process};
use crate::bits::expand_u16;
use crate::canonical;

const DATA: &str = "LAGSTORM_DATA";
const TERMS: &str = "LAGSTORM_TERMS";

pub(super) fn write(local: &mut Process, remote: u16, link: &Link) {
    let (slot, terms) = (local.slot, local.terms.clone());
    let [ours, theirs] = link.keys.data;
    let data = |from: u16, to: u16, sequence: u64, cipher: Cipher| {
        format!("{DATA} {from} {to} {sequence:x} {}\n", hex::encode(cipher.0))
    };
    local.log(|| format!("{TERMS} {slot} {}\n", hex::encode(terms.to_bytes())));
    local.log(|| data(slot, remote, link.newest_sent(), ours));
    local.log(|| data(remote, slot, link.arrivals.newest(), theirs));
}

/// One direction of one link.
#[derive(Clone)]
struct Direction {
    sender: u16,
    cipher: Cipher,
    /// The newest sequence number that it has been seen with.
    newest: u64,
}

/// A packet, decrypted.
pub struct Opened {
    pub payload: Vec<u8>,
    pub(super) sequence: u64,
    pub(super) cipher: Cipher,
}

/// The keys of some links.
#[derive(Clone, Default)]
pub struct KeyLog {
    directions: Vec<Direction>,
    terms: BTreeMap<u16, BTreeMap<String, String>>,
}

impl KeyLog {
    /// Takes one line, and says whether it could be read.
    pub fn add_line(&mut self, line: &str) -> bool {
        self.try_line(&line.split_whitespace().collect::<Vec<_>>()).is_some()
    }

    fn try_line(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            [DATA, sender, _, sequence, key] => {
                let cipher = Cipher(hex::decode(key).ok()?.try_into().ok()?);
                let (sender, newest) =
                    (sender.parse().ok()?, u64::from_str_radix(sequence, 16).ok()?);
                if self.directions.iter().all(|it| it.cipher != cipher) {
                    self.directions.push(Direction { sender, cipher, newest });
                }
            }
            [TERMS, sender, terms] => {
                self.terms.insert(
                    sender.parse().ok()?,
                    canonical::decode(&hex::decode(terms).ok()?).ok()?,
                );
            }
            [DATA | TERMS, ..] => return None,
            _ => {}
        }
        Some(())
    }

    /// The terms of the process in a slot.
    pub fn terms(&self, slot: u16) -> Option<&BTreeMap<String, String>> {
        self.terms.get(&slot)
    }

    /// Decrypts a packet, if any of the keys is its own.
    pub fn open(&mut self, packet: &DataPacket) -> Option<Opened> {
        let mut payload = Vec::new();
        let mut senders = self.directions.iter_mut().filter(|it| it.sender == packet.header.sender);
        let (sequence, cipher) = senders.find_map(|direction| {
            let sequence = match packet.header.sequence {
                Sequence::Short(low) => expand_u16(low, direction.newest),
                Sequence::Long(whole) => whole,
            };
            let (cipher, start) = (direction.cipher, packet.header_bytes());
            cipher.open(sequence.into(), packet.datagram, start, &mut payload).then(|| {
                direction.newest = direction.newest.max(sequence);
                (sequence, cipher)
            })
        })?;
        Some(Opened { payload, sequence, cipher })
    }
}

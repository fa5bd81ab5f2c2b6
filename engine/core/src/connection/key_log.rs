//! The lines that let a tool read a capture of a match, and the reading.
//!
//! A line is `LAGSTORM_TERMS process terms` or `LAGSTORM_DATA from to slot sequence key`. A process
//! is named as its hellos name it. The sender's slot is decimal, and the rest is hexadecimal. Each
//! line stands alone, so logs can be joined in any order. Lines with other labels are skipped.

use std::collections::BTreeMap;

use super::cipher::Cipher;
use super::packet::Sequence;
use super::{DataPacket, Link, MAX_TERMS_BYTES, Process};
use crate::bits::expand_u16;
use crate::canonical;

const DATA: &str = "LAGSTORM_DATA";
const TERMS: &str = "LAGSTORM_TERMS";

pub(super) fn write_terms(local: &mut Process) {
    let (process, terms) = (local.id().short(), local.terms.clone());
    local.log(|| format!("{TERMS} {process:016x} {}\n", hex::encode(terms.to_bytes())));
}

pub(super) fn write(local: &mut Process, remote: u16, link: &Link) {
    let (slot, [ours, theirs]) = (local.slot, link.keys.data);
    let (here, there) = (local.id().short(), link.process().short());
    let data = |[from, to]: [u64; 2], slot: u16, sequence: u64, cipher: Cipher| {
        format!("{DATA} {from:016x} {to:016x} {slot} {sequence:x} {}\n", hex::encode(cipher.0))
    };
    // Again with each link, since a server's log may be rotated.
    write_terms(local);
    local.log(|| data([here, there], slot, link.newest_sent(), ours));
    local.log(|| data([there, here], remote, link.arrivals.newest(), theirs));
}

/// What one line of a key log says.
pub enum KeyLogLine {
    /// A process's terms, as a canonical map of strings.
    Terms {
        process: u64,
        terms: Vec<u8>,
    },
    Data(LoggedKey),
}

/// The key of one direction of one link.
#[derive(Clone, Copy)]
pub struct LoggedKey {
    /// The sending process, and the receiving one.
    pub processes: [u64; 2],
    /// The sender's slot.
    pub sender: u16,
    /// The newest sequence number that it has been seen with.
    newest: u64,
    cipher: Cipher,
}

impl KeyLogLine {
    /// `None` for a line with another label.
    ///
    /// # Errors
    /// What is wrong with it. That never quotes the line, which is a secret.
    pub fn parse(line: &str) -> Result<Option<Self>, &'static str> {
        let id = |word| u64::from_str_radix(word, 16).or(Err("a process is not in hexadecimal"));
        Ok(Some(match line.split_whitespace().collect::<Vec<_>>()[..] {
            [DATA, from, to, sender, sequence, key] => {
                let key = hex::decode(key).ok().and_then(|key| key.try_into().ok());
                Self::Data(LoggedKey {
                    processes: [id(from)?, id(to)?],
                    sender: sender.parse().or(Err("the slot is not a number up to 65535"))?,
                    newest: u64::from_str_radix(sequence, 16)
                        .or(Err("the sequence number is not in hexadecimal"))?,
                    cipher: Cipher(key.ok_or("the key is not 32 hexadecimal digits")?),
                })
            }
            [TERMS, process, terms] => {
                let are_terms = |bytes: &Vec<u8>| {
                    bytes.len() <= MAX_TERMS_BYTES
                        && canonical::decode::<BTreeMap<String, String>>(bytes).is_ok()
                };
                let terms = hex::decode(terms).ok().filter(are_terms);
                Self::Terms { process: id(process)?, terms: terms.ok_or("the terms are damaged")? }
            }
            [DATA, ..] => return Err("LAGSTORM_DATA must be followed by 5 words"),
            [TERMS, ..] => return Err("LAGSTORM_TERMS must be followed by 2 words"),
            _ => return Ok(None),
        }))
    }
}

impl LoggedKey {
    /// The same in both ends' logs. Two links between two processes differ in their numbers' range.
    pub fn identity(&self) -> ([u8; 16], u32) {
        (self.cipher.0, (self.newest >> 32) as u32)
    }

    /// Decrypts a packet into `plain`, and gives its sequence number. Its header has only the low 16
    /// bits of that, which are taken to have wrapped `wraps` times since the key was last seen.
    #[inline]
    pub fn open(&mut self, packet: &DataPacket, wraps: u32, plain: &mut Vec<u8>) -> Option<u64> {
        let sequence = match packet.header.sequence {
            Sequence::Short(low) => {
                expand_u16(low, self.newest.saturating_add(u64::from(wraps) << 16))
            }
            Sequence::Long(whole) => whole,
        };
        self.cipher.open(sequence.into(), packet.datagram, packet.header_bytes(), plain).then(
            || {
                self.newest = self.newest.max(sequence);
                sequence
            },
        )
    }
}

/// A packet, decrypted.
pub struct Opened {
    pub payload: Vec<u8>,
    pub(super) sequence: u64,
    pub(super) cipher: Cipher,
}

/// The keys of a few links that are followed from their start, as in a test.
#[derive(Clone, Default)]
pub struct KeyLog(Vec<LoggedKey>);

impl KeyLog {
    /// Takes one line, and says whether it could be read.
    pub fn add_line(&mut self, line: &str) -> bool {
        let parsed = KeyLogLine::parse(line);
        if let Ok(Some(KeyLogLine::Data(key))) = parsed
            && self.0.iter().all(|known| known.identity() != key.identity())
        {
            self.0.push(key);
        }
        parsed.is_ok()
    }

    /// Decrypts a packet, if any of the keys is its own.
    pub fn open(&mut self, packet: &DataPacket) -> Option<Opened> {
        let mut payload = Vec::new();
        let mut keys = self.0.iter_mut().filter(|key| key.sender == packet.header.sender);
        let (sequence, cipher) =
            keys.find_map(|key| Some((key.open(packet, 0, &mut payload)?, key.cipher)))?;
        Some(Opened { payload, sequence, cipher })
    }
}

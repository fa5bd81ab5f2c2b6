//! Says anything in a peer's name, for the tests and fuzz targets that play a lying member.

use super::cipher::Cipher;
use super::hello::Envelope;
use super::packet::CHANNEL_MASK;
use super::{Key, KeyLog, Packet};
use crate::bits::expand_u16;

/// Holds a match's key and a peer's key log, and so can alter any of that peer's packets.
pub struct Forger {
    key: Key,
    pub log: KeyLog,
}

/// A packet, decrypted.
pub struct Draft {
    /// A data packet's header. A hello has none that can be altered.
    pub head: Vec<u8>,
    pub body: Vec<u8>,
    /// `None` for a hello.
    pub channel: Option<u8>,
    seal: Seal,
}

enum Seal {
    Hello(Envelope, Key),
    Data(u64, Cipher),
}

impl Forger {
    pub fn new(key: Key) -> Self {
        Self { key, log: KeyLog::default() }
    }

    pub fn open(&mut self, datagram: &[u8]) -> Option<Draft> {
        Some(match Packet::parse(datagram)? {
            Packet::Hello(hello) => {
                let mut keys = [self.key.clone(), self.key.spectators_part()].into_iter();
                let (body, key) =
                    keys.find_map(|key| Some((hello.decrypt(hello.envelope.cipher(&key))?, key)))?;
                Draft {
                    head: Vec::new(),
                    body,
                    channel: None,
                    seal: Seal::Hello(hello.envelope, key),
                }
            }
            Packet::Data(packet) => {
                let opened = self.log.open(&packet)?;
                Draft {
                    head: datagram[..packet.header_bytes()].to_vec(),
                    body: opened.payload,
                    channel: Some(packet.channel()),
                    seal: Seal::Data(opened.sequence, opened.cipher),
                }
            }
        })
    }
}

impl Draft {
    /// The datagram, as its first sender would have sealed it.
    pub fn seal(mut self) -> Vec<u8> {
        match self.seal {
            Seal::Hello(envelope, key) => {
                envelope.seal(&key, &mut self.head, |out| out.extend_from_slice(&self.body));
            }
            Seal::Data(mut sequence, cipher) => {
                if let (Some(channel), [mark, s0, s1, ..]) = (self.channel, &mut self.head[..]) {
                    *mark = *mark & !CHANNEL_MASK | channel & CHANNEL_MASK;
                    sequence = expand_u16(u16::from_le_bytes([*s0, *s1]), sequence);
                }
                let start = self.head.len();
                self.head.extend_from_slice(&self.body);
                cipher.seal(sequence.into(), &mut self.head, start);
            }
        }
        self.head
    }
}

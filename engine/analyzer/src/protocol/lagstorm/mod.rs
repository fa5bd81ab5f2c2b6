//! Lagstorm's own protocol. Wire 2's payloads and terms are read only if a key log has opened them.

mod end;
mod header;
mod mode;
mod vote;
mod wire_1;

use std::collections::BTreeMap;
use std::net::SocketAddr;

use end::End;
pub(crate) use header::data_packet;
use header::{Header, Wire};
use lagstorm_core::connection::{HelloPacket, Packet};
use lagstorm_core::{ChecksumKind, MAX_DATAGRAM_BYTES, canonical};
use mode::ModeEvidence;

use super::{Protocol, end_of};
use crate::{Counter, Datagram, Message};

/// Of the envelope, which is the same in every version.
const HELLO_TAG_BYTES: usize = 8;

type Terms = BTreeMap<String, String>;

/// What the terms say that decoding depends on.
#[derive(Clone, Default)]
struct Format {
    is_authority: bool,
    tick_rate: Option<f64>,
    checksum: ChecksumKind,
}

#[derive(Clone, Default)]
pub(super) struct Lagstorm {
    /// `None` until the terms or the traffic itself has shown the mode.
    format: Option<Format>,
    ends: [End; 2],
    has_data: bool,
    mode: ModeEvidence,
    wire: Option<Wire>,
    /// The last data packet was of the other wire version.
    is_wire_in_doubt: bool,
}

impl Protocol for Lagstorm {
    fn name(&self) -> &str {
        "lagstorm"
    }

    fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool {
        if datagram.payload.len() < datagram.length {
            // What the snap length cut off is zeros here, so only the header is read.
            let mut padded = datagram.payload.to_vec();
            padded.resize(datagram.length.min(MAX_DATAGRAM_BYTES + 1), 0);
            return datagram.payload.len() >= 8 && self.read(datagram, &padded, message);
        }
        self.read(datagram, datagram.payload, message)
    }

    fn settings(&self, sender: SocketAddr) -> BTreeMap<String, String> {
        let end = &self.ends[usize::from(self.ends[0].address != Some(sender))];
        end.settings(self.format.as_ref())
    }

    fn mismatches(&self) -> Vec<String> {
        // Ends that have sent data have agreed, whatever a damaged hello said.
        let [Some(ours), Some(theirs)] =
            self.ends.each_ref().map(|end| end.terms().filter(|_| !self.has_data))
        else {
            return Vec::new();
        };
        let difference = |(name, value): (&String, &String)| {
            let other = theirs.get(name).filter(|&other| other != value)?;
            Some(format!("{name} is {value} at one end and {other} at the other"))
        };
        ours.iter().filter_map(difference).collect()
    }
}

impl Lagstorm {
    #[inline]
    fn read(&mut self, datagram: &Datagram, bytes: &[u8], message: &mut Message) -> bool {
        let (index, is_whole) = (end_of(datagram), datagram.payload.len() == datagram.length);
        if let Some(header) = Header::parse(bytes) {
            if !self.accepts(header.wire) {
                return false;
            }
            self.note_sender(index, datagram, header.sender);
            (message.header_bytes, message.trailer_bytes) = (header.bytes, header.tag_bytes());
            message.extras.is_encrypted = header.wire == Wire::Two && !datagram.is_decrypted;
            let payload = &bytes[header.bytes..bytes.len() - header.tag_bytes()];
            let is_readable = is_whole && !message.extras.is_encrypted;
            self.read_data(index, &header, if is_readable { payload } else { &[] }, message);
        } else if let Some(Packet::Hello(hello)) = Packet::parse(bytes) {
            self.note_sender(index, datagram, hello.claimed_sender());
            (message.header_bytes, message.trailer_bytes) =
                (bytes.len() - HELLO_TAG_BYTES, HELLO_TAG_BYTES);
            self.read_hello(index, &hello, is_whole, message);
        } else {
            return false;
        }
        let is_authority = self.format.as_ref().is_some_and(|format| format.is_authority);
        message.extras.is_from_server = is_authority && self.ends[index].peer.0 == Some(0);
        message.extras.is_packed = true;
        true
    }

    /// One flipped bit turns a data packet of one version into one of the other, so it takes two.
    #[inline]
    fn accepts(&mut self, wire: Wire) -> bool {
        let differs = self.wire.is_some_and(|known| known != wire);
        self.is_wire_in_doubt = differs && !self.is_wire_in_doubt;
        if !self.is_wire_in_doubt {
            self.wire = Some(wire);
        }
        !self.is_wire_in_doubt
    }

    #[inline]
    fn note_sender(&mut self, index: usize, datagram: &Datagram, slot: usize) {
        let end = &mut self.ends[index];
        end.address = Some(datagram.src);
        end.peer.add(slot);
        if !datagram.terms.is_empty() {
            end.logged_terms = canonical::decode(datagram.terms).ok();
            self.read_terms(index);
        }
    }

    #[cold]
    fn read_hello(
        &mut self,
        index: usize,
        hello: &HelloPacket,
        is_whole: bool,
        message: &mut Message,
    ) {
        let (end, version) = (&mut self.ends[index], hello.claimed_version());
        let named = [Wire::One, Wire::Two].into_iter().find(|&wire| wire as u16 == version);
        self.wire = named.or(self.wire);
        let mut terms = None;
        // Only wire 1 shows its terms, and numbers its hellos along with its data.
        if self.wire != Some(Wire::Two) {
            terms = canonical::decode(hello.unverified_body()).ok().filter(|_| is_whole);
            end.extras = end.extras.wrapping_add(1);
            message.sequence = Some(Counter::new(hello.claimed_sequence(), 16));
        }
        end.hello.add((version, terms.unwrap_or_default()));
        message.kind.push_str("hello");
        message.version = end.hello.0.as_ref().map(|(version, _)| u64::from(*version));
        (message.is_handshake, message.extras.is_certain) = (true, true);
        self.read_terms(index);
    }

    #[cold]
    fn read_terms(&mut self, index: usize) {
        let term = |name: &str| Some(self.ends[index].terms()?.get(name)?.as_str());
        if let Some(mode @ ("rollback" | "authority")) = term("mode") {
            self.format = Some(Format {
                is_authority: mode == "authority",
                tick_rate: term("tick_rate").and_then(|rate| rate.parse().ok()),
                checksum: if term("checksum") == Some("sha256") {
                    ChecksumKind::Sha256
                } else {
                    ChecksumKind::Crc32
                },
            });
        }
    }

    #[inline]
    fn read_data(&mut self, index: usize, header: &Header, payload: &[u8], message: &mut Message) {
        self.has_data = true;
        message.sequence = Some(Counter::new(header.sequence.into(), 16));
        (message.ack, message.ack_delay) =
            (Some(Counter::new(header.ack.into(), 16)), header.ack_delay);
        match &self.format {
            Some(format) if format.is_authority => {
                self.ends[index].read_authority(format, header, payload, message)
            }
            Some(format) => self.ends[index].read_rollback(format, header, payload, message),
            None => {
                message.kind.push_str("data");
                let mode = self.mode.add(index, header);
                self.format = mode.map(|is_authority| Format { is_authority, ..Format::default() });
            }
        }
    }
}

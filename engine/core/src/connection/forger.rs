//! Says anything in a peer's name, for the tests and fuzz targets that play a lying member.

use super::key::{Key, TAG_BYTES, Tagger};
use super::packet::{CHANNEL_MASK, DataPacket, HelloPacket, Packet, Sequence};

/// Holds a match's key and hears every handshake, and so can alter any of its packets.
pub struct Forger {
    key: Key,
    /// For each direction of each link that a hello has named both nonces of.
    taggers: Vec<([(u16, u128); 2], Tagger)>,
}

/// A packet without its tag.
pub struct Draft {
    pub head: Vec<u8>,
    pub body: Vec<u8>,
    /// `None` for a hello.
    pub channel: Option<u8>,
    tagger: Tagger,
}

fn sequence_of(packet: &Packet) -> u64 {
    match packet {
        Packet::Hello(packet) => packet.hello.sequence,
        Packet::Data(packet) => match packet.header.sequence {
            Sequence::Short(low) => low.into(),
            Sequence::Long(whole) => whole,
        },
    }
}

impl Forger {
    pub fn new(key: Key) -> Self {
        Self { key, taggers: Vec::new() }
    }

    /// Learns a link's nonces, if this is a hello.
    pub fn overhear(&mut self, datagram: &[u8]) {
        let Some(Packet::Hello(HelloPacket { hello, .. })) = Packet::parse(datagram) else {
            return;
        };
        let (sender, receiver) =
            ((hello.sender, hello.nonce), (hello.receiver, hello.echoed_nonce));
        for ends @ [from, to] in [[sender, receiver], [receiver, sender]] {
            if hello.echoed_nonce != 0 && self.taggers.iter().all(|(known, _)| *known != ends) {
                self.taggers.push((ends, Tagger::for_data(&self.key, from, to)));
            }
        }
    }

    /// Takes apart one of the first 65,536 packets of a link whose handshake was overheard.
    pub fn open(&self, datagram: &[u8]) -> Option<Draft> {
        let packet = Packet::parse(datagram)?;
        let (channel, tagger, body) = match &packet {
            Packet::Hello(HelloPacket { hello, terms, .. }) => {
                (None, Tagger::for_hello(&self.key, hello.sender, hello.receiver), terms)
            }
            Packet::Data(DataPacket { header, payload, .. }) => {
                let (_, tagger) = self.taggers.iter().rfind(|([from, _], tagger)| {
                    from.0 == header.sender
                        && tagger.clone().verifies(sequence_of(&packet), datagram)
                })?;
                (Some(header.channel), tagger.clone(), payload)
            }
        };
        let head = &datagram[..datagram.len() - body.len() - TAG_BYTES];
        Some(Draft { head: head.to_vec(), body: body.to_vec(), channel, tagger })
    }
}

impl Draft {
    /// The datagram, with the tag that its first sender would have given it.
    pub fn seal(mut self) -> Vec<u8> {
        if let Some((channel, mark)) = self.channel.zip(self.head.first_mut()) {
            *mark = *mark & !CHANNEL_MASK | channel & CHANNEL_MASK;
        }
        let mut datagram = [self.head, self.body].concat();
        let untagged = [&datagram[..], &[0; TAG_BYTES]].concat();
        let sequence = Packet::parse(&untagged).map_or(0, |packet| sequence_of(&packet));
        self.tagger.append_tag(sequence, &mut datagram);
        datagram
    }
}

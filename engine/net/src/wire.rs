//! The datagrams of discovery. `docs/networking.md` has them as tables.

use std::net::SocketAddr;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use lagstorm_core::{MAX_DATAGRAM_BYTES, canonical};
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher24;

use crate::RoomCode;
use crate::seats::{Claim, Refusal};

/// A session's packet on channel 7 starts with this under once in 16 million, and is then lost.
const MAGIC: &[u8] = b"\xd7LGN";
pub(crate) const VERSION: u8 = 1;

/// A session's largest datagram behind a relay header. The least MTU of IPv6 leaves room for 1,232.
pub(crate) const MAX_BYTES: usize = MAX_DATAGRAM_BYTES + 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Message {
    // To a lobby.
    Join {
        request: SignedRequest,
        token: u64,
        revision: u64,
    },
    Leave {
        token: u64,
    },
    /// A session's datagram follows.
    Relay {
        token: u64,
        to: u16,
    },

    // From a lobby. A stranger cannot guess `process` or `token`.
    Challenge {
        process: u64,
        cookie: u64,
    },
    Welcome(Welcome),
    Refused {
        process: u64,
        refusal: Refusal,
    },
    /// A session's datagram follows.
    Relayed {
        token: u64,
        from: u16,
    },

    // Between members. A tag follows.
    Ping(Probe),
    Pong(Probe),
    Beacon(Beacon),

    // To a lobby, for spectators' codes. They are last, so that an older lobby serves the members.
    /// A member lets the holders of this public key take its room's slots from `first` on.
    Invite {
        token: u64,
        spectators: [u8; 32],
        first: u16,
    },
    /// A `Join` that is signed with such a key.
    Watch {
        request: SignedRequest,
        token: u64,
        revision: u64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Request {
    /// The public half of the room's signing key.
    pub(crate) room: [u8; 32],
    /// Ties the signature to one lobby, one address and one minute.
    pub(crate) cookie: u64,
    pub(crate) claim: Claim,
    /// The caller's address on its own network.
    pub(crate) local: Option<SocketAddr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SignedRequest {
    pub(crate) body: Request,
    signature: [[u8; 32]; 2],
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Welcome {
    pub(crate) process: u64,
    pub(crate) cookie: u64,
    pub(crate) token: u64,
    pub(crate) slot: u16,
    /// `members` has those who changed after this revision of the room, up to `through`.
    pub(crate) since: u64,
    pub(crate) through: u64,
    pub(crate) has_more: bool,
    /// A slot, and the addresses to try for it. One that has left has none.
    pub(crate) members: Vec<(u16, Vec<SocketAddr>)>,
}

/// A pong repeats its ping, with the two slots swapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Probe {
    pub(crate) from: u16,
    pub(crate) to: u16,
    pub(crate) sent_at_nanos: u64,
    /// Only the process that pinged, and only for the address that it pinged, takes this back.
    pub(crate) challenge: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Beacon {
    pub(crate) room_id: u32,
    pub(crate) claim: Claim,
    /// Slots, and the aliases that they are kept for.
    pub(crate) reserved: Vec<(u16, u64)>,
}

#[derive(Debug, PartialEq, Eq)]
#[allow(clippy::large_enum_variant, reason = "it lives on the stack for one datagram")]
pub(crate) enum Datagram<'a> {
    /// A message, and the bytes after it.
    Message(Message, &'a [u8]),
    /// The magic and a version alone are a lobby's notice of the version that it speaks.
    OtherVersion {
        version: u8,
        is_notice: bool,
    },
    Malformed,
    /// Not discovery's at all.
    Other,
}

impl<'a> Datagram<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Self {
        match bytes.strip_prefix(MAGIC) {
            None => Self::Other,
            Some([VERSION, body @ ..]) if bytes.len() <= MAX_BYTES => {
                canonical::decode_prefix(body)
                    .map_or(Self::Malformed, |(message, rest)| Self::Message(message, rest))
            }
            Some([] | [VERSION, ..]) => Self::Malformed,
            Some([version, body @ ..]) => {
                Self::OtherVersion { version: *version, is_notice: body.is_empty() }
            }
        }
    }
}

pub(crate) fn write_header(out: &mut Vec<u8>) {
    out.clear();
    out.extend_from_slice(MAGIC);
    out.push(VERSION);
}

fn write(value: &impl Serialize, out: &mut Vec<u8>) {
    write_header(out);
    canonical::encode(value, out).expect("integers and addresses always encode");
}

impl Message {
    pub(crate) fn write(&self, payload: &[u8], out: &mut Vec<u8>) {
        write(self, out);
        out.extend_from_slice(payload);
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        write(self, &mut out);
        out
    }

    pub(crate) fn to_tagged_bytes(&self, tagger: &SipHasher24) -> Vec<u8> {
        let mut out = self.to_bytes();
        out.extend_from_slice(&tagger.hash(&out).to_le_bytes());
        out
    }
}

pub(crate) fn has_tag(datagram: &[u8], tagger: &SipHasher24) -> bool {
    let parts = datagram.split_last_chunk();
    parts.is_some_and(|(bytes, tag)| tagger.hash(bytes) == u64::from_le_bytes(*tag))
}

/// A number that only the holder of `key` can work out from `value`.
pub(crate) fn keyed_hash(key: &SipHasher24, value: &impl Serialize) -> u64 {
    let mut bytes = Vec::new();
    write(value, &mut bytes);
    key.hash(&bytes)
}

impl Request {
    pub(crate) fn sign(self, key: &SigningKey) -> SignedRequest {
        let mut bytes = Vec::new();
        write(&self, &mut bytes);
        let signature = key.sign(&bytes);
        SignedRequest { body: self, signature: [*signature.r_bytes(), *signature.s_bytes()] }
    }
}

impl SignedRequest {
    pub(crate) fn is_authentic(&self) -> bool {
        let mut bytes = Vec::new();
        write(&self.body, &mut bytes);
        let signature = Signature::from_components(self.signature[0], self.signature[1]);
        let key = VerifyingKey::from_bytes(&self.body.room);
        key.is_ok_and(|key| key.verify_strict(&bytes, &signature).is_ok())
    }
}

/// Signs or tags an altered datagram again, as a member who lies would. It is for fuzzing.
pub fn forge(datagram: &[u8], code: &RoomCode) -> Vec<u8> {
    let sign = |request: SignedRequest| {
        let key = code.signing_key();
        Request { room: key.verifying_key().to_bytes(), ..request.body }.sign(&key)
    };
    match Datagram::parse(datagram) {
        Datagram::Message(Message::Join { request, token, revision }, _) => {
            Message::Join { request: sign(request), token, revision }.to_bytes()
        }
        Datagram::Message(Message::Watch { request, token, revision }, _) => {
            Message::Watch { request: sign(request), token, revision }.to_bytes()
        }
        Datagram::Message(
            tagged @ (Message::Ping(_) | Message::Pong(_) | Message::Beacon(_)),
            _,
        ) => tagged.to_tagged_bytes(&code.tagger()),
        _ => datagram.to_vec(),
    }
}

//! The one message of the handshake.
//!
//! Its envelope and the envelope's tag are the same in every wire version, so that two versions can
//! tell each other that they differ. The body inside is this version's, and is encrypted.

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher24;

use super::cipher::Cipher;
use super::key::{Key, Purpose};
use super::{MAX_DATAGRAM_BYTES, ProcessId, Rejection};
use crate::canonical;

pub(super) const MAGIC: &[u8] = b"\xa0LGST";

/// Peers with different wire versions refuse each other.
pub(super) const WIRE_VERSION: u16 = 2;

const ENVELOPE_TAG_BYTES: usize = 8;

/// A hello's length, without any terms.
pub(super) const HELLO_BYTES: usize = 173;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Envelope {
    pub(super) version: u16,
    pub(super) sender: u16,
    pub(super) receiver: u16,
    /// The start of the sender's process id.
    pub(super) process: u64,
    /// Counts the sender's hellos.
    pub(super) sequence: u64,
    pub(super) challenge: u128,
    /// The receiver's challenge, or 0.
    pub(super) response: u128,
    pub(super) sent_at_nanos: u64,
    /// The receiver's `sent_at_nanos`, plus the time that the sender has held it.
    pub(super) echoed_nanos: u64,
    pub(super) wants_reply: bool,
    pub(super) reserved: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Body {
    pub(super) process: ProcessId,
    /// The terms themselves follow only once they are known to differ.
    pub(super) terms_digest: [u8; 16],
    /// The sequence number of the sender's newest data packet on this link.
    pub(super) newest_sent: u64,
    /// Shows that the response is that process's own.
    pub(super) proof: [u8; 16],
}

/// A hello whose layout is right, before its tag is checked.
#[derive(Debug)]
pub struct HelloPacket<'a> {
    datagram: &'a [u8],
    pub(super) envelope: Envelope,
    body_start: usize,
}

impl<'a> HelloPacket<'a> {
    pub(super) fn parse(datagram: &'a [u8]) -> Option<Self> {
        let (untagged, _) = datagram.split_last_chunk::<ENVELOPE_TAG_BYTES>()?;
        let (envelope, body) = canonical::decode_prefix(untagged.strip_prefix(MAGIC)?).ok()?;
        let body_start = untagged.len() - body.len();
        (datagram.len() <= MAX_DATAGRAM_BYTES).then_some(Self { datagram, envelope, body_start })
    }

    /// Who it says it is from.
    pub fn claimed_sender(&self) -> usize {
        self.envelope.sender.into()
    }

    /// Who it says it is for.
    pub fn claimed_receiver(&self) -> usize {
        self.envelope.receiver.into()
    }

    pub fn claimed_version(&self) -> u16 {
        self.envelope.version
    }

    /// The start of its sender's process id, as a key log has it.
    pub fn claimed_process(&self) -> u64 {
        self.envelope.process
    }

    pub fn claimed_sequence(&self) -> u64 {
        self.envelope.sequence
    }

    /// Its bytes between the envelope and the envelope's tag.
    pub fn unverified_body(&self) -> &'a [u8] {
        &self.untagged()[self.body_start..]
    }

    fn untagged(&self) -> &'a [u8] {
        &self.datagram[..self.datagram.len() - ENVELOPE_TAG_BYTES]
    }

    /// Gives the body and any terms, or `None` if the hello is of another version.
    pub(super) fn open(&self, key: &Key) -> Result<Option<(Body, Vec<u8>)>, Rejection> {
        let untagged = self.untagged();
        let tag = self.datagram.last_chunk().copied().map(u64::from_le_bytes);
        if tag != Some(self.envelope.tag(key, untagged)) {
            return Err(Rejection::Unauthentic);
        }
        if self.envelope.version != WIRE_VERSION {
            return Ok(None);
        }
        let plain = self.decrypt(self.envelope.cipher(key)).ok_or(Rejection::Unauthentic)?;
        let (body, terms) = canonical::decode_prefix(&plain).map_err(|_| Rejection::Malformed)?;
        Ok(Some((body, terms.to_vec())))
    }

    pub(super) fn decrypt(&self, cipher: Cipher) -> Option<Vec<u8>> {
        let (mut plain, nonce) = (Vec::new(), self.envelope.nonce());
        cipher.open(nonce, self.untagged(), self.body_start, &mut plain).then_some(plain)
    }
}

impl Envelope {
    /// Replaces `out` with a hello, whose body `write` appends.
    pub(super) fn seal(&self, key: &Key, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        out.clear();
        out.extend_from_slice(MAGIC);
        canonical::encode(self, out).expect("plain integers always encode");
        let body_start = out.len();
        write(out);
        self.cipher(key).seal(self.nonce(), out, body_start);
        let tag = self.tag(key, out);
        out.extend_from_slice(&tag.to_le_bytes());
    }

    fn derive(&self, key: &Key, purpose: Purpose) -> [u8; 16] {
        let ends = [self.sender, self.receiver].map(u16::to_le_bytes);
        key.secret().derive(purpose, &[ends.as_flattened()]).short()
    }

    pub(super) fn cipher(&self, key: &Key) -> Cipher {
        Cipher(self.derive(key, Purpose::HelloBody))
    }

    fn nonce(&self) -> u128 {
        u128::from(self.process) << 64 | u128::from(self.sequence)
    }

    fn tag(&self, key: &Key, untagged: &[u8]) -> u64 {
        let tagged = [&(self.sequence >> 16).to_le_bytes(), untagged].concat();
        SipHasher24::new_with_key(&self.derive(key, Purpose::Envelope)).hash(&tagged)
    }
}

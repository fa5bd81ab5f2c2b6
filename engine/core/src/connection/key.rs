//! Link keys and packet tags.

use std::fmt;
use std::hash::Hasher;

use sha2::{Digest, Sha256};
use siphasher::sip::SipHasher24;

pub const TAG_BYTES: usize = 8;

/// A secret shared by the members of a match, or by the two ends of one link.
#[derive(Clone, PartialEq, Eq)]
pub struct Key([u8; 32]);

impl Key {
    /// The key for a secret of any length. It is only as strong as the secret: use at least 80
    /// random bits.
    pub fn from_secret(secret: impl AsRef<[u8]>) -> Self {
        Self(Sha256::new().chain_update(b"lagstorm key").chain_update(secret).finalize().into())
    }

    /// Each purpose has parts of fixed lengths, so different parts never join to the same bytes.
    pub(super) fn derive(&self, purpose: Purpose, parts: &[&[u8]]) -> [u8; 16] {
        let start = Sha256::new().chain_update(self.0).chain_update([purpose as u8]);
        let digest = parts.iter().fold(start, Digest::chain_update).finalize();
        *digest.first_chunk().expect("SHA-256 gives 32 bytes")
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Nonce = 1,
    Hello = 2,
    Data = 3,
}

/// Tags the packets of one direction of one link with SipHash-2-4.
#[derive(Clone)]
pub(super) struct Tagger {
    keyed: SipHasher24,
    /// The part of a sequence number above its low 16 bits, and the hasher once it has taken that.
    primed: (u64, SipHasher24),
}

#[cold]
fn primed(mut hasher: SipHasher24, high_bits: u64) -> (u64, SipHasher24) {
    hasher.write(&high_bits.to_le_bytes());
    (high_bits, hasher)
}

impl Tagger {
    pub(super) fn for_hello(key: &Key, sender: u16, receiver: u16) -> Self {
        Self::new(key.derive(Purpose::Hello, &[&sender.to_le_bytes(), &receiver.to_le_bytes()]))
    }

    /// Each end is its id and its handshake nonce.
    pub(super) fn for_data(key: &Key, sender: (u16, u128), receiver: (u16, u128)) -> Self {
        Self::new(key.derive(
            Purpose::Data,
            &[
                &sender.0.to_le_bytes(),
                &receiver.0.to_le_bytes(),
                &sender.1.to_le_bytes(),
                &receiver.1.to_le_bytes(),
            ],
        ))
    }

    fn new(key: [u8; 16]) -> Self {
        let keyed = SipHasher24::new_with_key(&key);
        Self { keyed, primed: primed(keyed, 0) }
    }

    /// Every packet carries the low 16 bits of its sequence number, and the tag covers the rest too.
    #[inline]
    fn tag(&mut self, sequence: u64, bytes: &[u8]) -> u64 {
        if self.primed.0 != sequence >> 16 {
            self.primed = primed(self.keyed, sequence >> 16);
        }
        self.primed.1.hash(bytes)
    }

    #[inline]
    pub(super) fn append_tag(&mut self, sequence: u64, packet: &mut Vec<u8>) {
        let tag = self.tag(sequence, packet);
        packet.extend_from_slice(&tag.to_le_bytes());
    }

    #[inline]
    pub(super) fn verifies(&mut self, sequence: u64, packet: &[u8]) -> bool {
        packet
            .split_last_chunk::<TAG_BYTES>()
            .is_some_and(|(bytes, tag)| self.tag(sequence, bytes) == u64::from_le_bytes(*tag))
    }
}

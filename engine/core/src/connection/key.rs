//! The secrets that a game gives to its peers.

use std::fmt;

use sha2::{Digest, Sha256};

/// A secret shared by the peers of a match, or by the two ends of one link.
///
/// It has two parts: one for the links between members, and one for the links to spectators.
#[derive(Clone, PartialEq, Eq)]
pub struct Key {
    members: Option<Secret>,
    spectators: Secret,
}

impl Key {
    /// The key for a secret of any length. It is only as strong as the secret: use at least 80
    /// random bits.
    pub fn from_secret(secret: impl AsRef<[u8]>) -> Self {
        let members = Secret::hash(b"lagstorm key", secret.as_ref());
        Self { spectators: members.derive(Purpose::Spectators, &[]), members: Some(members) }
    }

    /// A key that can watch a match and cannot take a seat in it. The members must have given the
    /// same secret to [`with_spectators`](Self::with_spectators).
    pub fn for_spectators(secret: impl AsRef<[u8]>) -> Self {
        Self { members: None, spectators: Secret::hash(b"lagstorm spectators", secret.as_ref()) }
    }

    /// This key, for a match whose spectators have [`Key::for_spectators`] of `secret`.
    #[must_use]
    pub fn with_spectators(self, secret: impl AsRef<[u8]>) -> Self {
        Self { members: self.members, ..Self::for_spectators(secret) }
    }

    /// Whether a player or host can use it.
    pub fn can_take_a_seat(&self) -> bool {
        self.members.is_some()
    }

    /// The part that a link to or from a spectator uses.
    #[doc(hidden)]
    #[must_use]
    pub fn spectators_part(&self) -> Self {
        Self { members: None, spectators: self.spectators.clone() }
    }

    /// The key of a later match between the same peers. Number 0 is the first match.
    #[doc(hidden)]
    #[must_use]
    pub fn for_match(&self, number: u32) -> Self {
        let later = |secret: &Secret| match number {
            0 => secret.clone(),
            _ => secret.derive(Purpose::Rematch, &[&number.to_le_bytes()]),
        };
        Self { members: self.members.as_ref().map(later), spectators: later(&self.spectators) }
    }

    pub(super) fn secret(&self) -> &Secret {
        self.members.as_ref().unwrap_or(&self.spectators)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

/// 256 bits that other secrets are derived from.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Secret(pub(super) [u8; 32]);

impl Secret {
    pub(super) fn hash(label: &[u8], secret: &[u8]) -> Self {
        Self(Sha256::new().chain_update(label).chain_update(secret).finalize().into())
    }

    /// Each purpose has parts of fixed lengths, so different parts never join to the same bytes.
    pub(super) fn derive(&self, purpose: Purpose, parts: &[&[u8]]) -> Self {
        let start = Sha256::new().chain_update(self.0).chain_update([purpose as u8]);
        Self(parts.iter().fold(start, Digest::chain_update).finalize().into())
    }

    pub(super) fn short(&self) -> [u8; 16] {
        *self.0.first_chunk().expect("a secret has 32 bytes")
    }
}

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Challenge = 1,
    /// Every wire version derives this one alike.
    Envelope = 2,
    HelloBody = 4,
    Pair = 5,
    Proof = 6,
    Data = 7,
    Routed = 8,
    Spectators = 9,
    Rematch = 10,
}

//! This end of every link.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use x25519_dalek::{PublicKey, StaticSecret};

use super::Terms;
use super::key::{Key, Purpose, Secret};
use crate::PeerId;

/// A game that never reads its key log loses the oldest lines.
const MAX_KEY_LOG_LINES: usize = 1 << 14;

/// The bits of a sequence number above these say which of its sender's links it is of.
pub(super) const LINK_SEQUENCE_BITS: u32 = 32;

/// Tells a process from every other. It is an X25519 public key, so only that process can speak
/// under it, whoever else has the match's key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProcessId(pub [u8; 32]);

impl ProcessId {
    /// Enough to tell honest processes apart.
    pub fn short(&self) -> u64 {
        u64::from_le_bytes(*self.0.first_chunk().expect("an id has 32 bytes"))
    }
}

impl fmt::Debug for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.short())
    }
}

/// A session, server or client, from when it is built until it is dropped.
#[derive(Clone)]
pub struct Process {
    pub(super) slot: u16,
    pub(super) terms: Terms,
    pub(super) terms_digest: [u8; 16],
    /// The other end may answer this much later, as it sends on its ticks.
    pub(super) tick: Duration,
    id: ProcessId,
    secret: Secret,
    hellos: u64,
    links: u64,
    challenges: u64,
    key_log: Option<VecDeque<String>>,
}

fn id_of(secret: &Secret) -> ProcessId {
    ProcessId(PublicKey::from(&StaticSecret::from(secret.0)).to_bytes())
}

impl Process {
    /// `entropy` must be random, and new for each process.
    pub fn new(slot: PeerId, terms: Terms, tick_rate: u32, entropy: u128) -> Self {
        let slot = slot.index() as u16;
        let seed = [&entropy.to_le_bytes()[..], &slot.to_le_bytes()].concat();
        let secret = Secret::hash(b"lagstorm process", &seed);
        Self {
            slot,
            terms_digest: Secret::hash(b"lagstorm terms", &terms.to_bytes()).short(),
            terms,
            tick: Duration::from_secs(1) / tick_rate,
            id: id_of(&secret),
            secret,
            hellos: 0,
            links: 0,
            challenges: 0,
            key_log: None,
        }
    }

    pub fn id(&self) -> ProcessId {
        self.id
    }

    /// Becomes another process, with the same terms and key log. Links to the old one are of no use.
    pub fn restart(&mut self) {
        self.secret = Secret::hash(b"lagstorm restart", &self.secret.0);
        self.id = id_of(&self.secret);
    }

    /// Keeps the keys of links that are made from now on, for [`poll_key_log`](Self::poll_key_log).
    pub fn log_keys(&mut self) {
        self.key_log.get_or_insert_default();
        // A capture of a refused handshake has no link, and is explained by the terms alone.
        super::key_log::write_terms(self);
    }

    /// The next line of the key log, with its line feed.
    #[inline]
    pub fn poll_key_log(&mut self) -> Option<String> {
        self.key_log.as_mut()?.pop_front()
    }

    pub(super) fn log(&mut self, line: impl FnOnce() -> String) {
        if let Some(lines) = &mut self.key_log {
            lines.drain(..lines.len().saturating_sub(MAX_KEY_LOG_LINES - 1));
            lines.push_back(line());
        }
    }

    /// What only this process and `other` can work out, and only if both have `key`.
    pub(super) fn pair_secret(&self, other: ProcessId, key: &Key) -> Secret {
        let shared = StaticSecret::from(self.secret.0).diffie_hellman(&other.0.into());
        let (low, high) = (self.id.min(other), self.id.max(other));
        key.secret().derive(Purpose::Pair, &[shared.as_bytes(), &low.0, &high.0])
    }

    pub(super) fn next_hello(&mut self) -> u64 {
        self.hellos += 1;
        self.hellos
    }

    /// Where a new link's sequence numbers begin. They are its nonces, and a second link to one
    /// process would have the same keys, so each link has a range of its own.
    pub(super) fn next_link(&mut self) -> u64 {
        self.links += 1;
        self.links << LINK_SEQUENCE_BITS
    }

    /// A number that nobody can guess.
    pub(super) fn next_challenge(&mut self) -> u128 {
        self.challenges += 1;
        let challenge = self.secret.derive(Purpose::Challenge, &[&self.challenges.to_le_bytes()]);
        u128::from_le_bytes(challenge.short())
    }
}

//! The settings that both ends of a link must share.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use crate::{ChecksumKind, canonical};

/// Longer values travel as a digest.
const MAX_VALUE_BYTES: usize = 96;

/// What fits in a hello beside its fixed fields.
pub const MAX_TERMS_BYTES: usize = 1024;

/// A setting on which two peers disagree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// Its name, such as `tick_rate`.
    pub setting: String,
    /// Its value here.
    pub local: String,
    /// Its value on the other peer.
    pub remote: String,
}

impl Mismatch {
    pub(super) fn new(setting: &str, local: impl ToString, remote: impl ToString) -> Self {
        Self { setting: setting.to_owned(), local: local.to_string(), remote: remote.to_string() }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {} here and {} there", self.setting, self.local, self.remote)
    }
}

/// Named settings, as text so that a mismatch can show both values.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    values: BTreeMap<String, String>,
}

impl Terms {
    pub fn set(&mut self, name: &str, value: impl ToString) {
        let mut value = value.to_string();
        if value.len() > MAX_VALUE_BYTES {
            let digest = ChecksumKind::Sha256.sum(value.as_bytes()).to_string();
            value = format!("{} bytes with SHA-256 {}", value.len(), &digest[..32]);
        }
        self.values.insert(name.to_owned(), value);
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        canonical::encode(&self.values, &mut bytes).expect("a map of strings always encodes");
        bytes
    }

    /// How another peer's terms differ from these, or `None` if they cannot be read.
    pub(super) fn compare(&self, bytes: &[u8]) -> Option<Vec<Mismatch>> {
        let theirs: BTreeMap<String, String> = canonical::decode(bytes).ok()?;
        let names: BTreeSet<&String> = self.values.keys().chain(theirs.keys()).collect();
        let shown = |value: Option<&String>| value.map_or("not set", String::as_str).to_owned();
        let mismatches = names
            .into_iter()
            .map(|name| (name, self.values.get(name), theirs.get(name)))
            .filter(|(_, local, remote)| local != remote)
            .map(|(name, local, remote)| Mismatch::new(name, shown(local), shown(remote)));
        Some(mismatches.collect())
    }
}

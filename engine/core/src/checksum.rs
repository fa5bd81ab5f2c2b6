//! Checksums of canonical state bytes.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// How confirmed states are summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChecksumKind {
    /// CRC-32 (IEEE): the faster one.
    #[default]
    Crc32,
    /// SHA-256.
    Sha256,
}

impl ChecksumKind {
    /// The checksum of `bytes`.
    #[inline]
    pub fn sum(self, bytes: &[u8]) -> Checksum {
        Checksum(match self {
            Self::Crc32 => Sum::Crc32(crc32fast::hash(bytes).to_be_bytes()),
            Self::Sha256 => Sum::Sha256(sha256(bytes)),
        })
    }
}

// Kept out of line, so that `sum` is small enough to be inlined.
#[inline(never)]
fn sha256(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

impl fmt::Display for ChecksumKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Crc32 => "crc32",
            Self::Sha256 => "sha256",
        })
    }
}

/// The checksum of one state. It displays as lowercase hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checksum(Sum);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Sum {
    Crc32([u8; 4]),
    Sha256([u8; 32]),
    Own([u8; 8]),
}

impl Checksum {
    /// Its bytes, in the order that it displays them.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Sum::Crc32(bytes) => bytes,
            Sum::Sha256(bytes) => bytes,
            Sum::Own(bytes) => bytes,
        }
    }
}

/// Wraps a checksum that the game computed itself.
impl From<u64> for Checksum {
    fn from(own: u64) -> Self {
        Self(Sum::Own(own.to_be_bytes()))
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_bytes().iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_match_the_published_test_vectors() {
        assert_eq!(ChecksumKind::Crc32.sum(b"123456789").to_string(), "cbf43926");
        assert_eq!(
            ChecksumKind::Sha256.sum(b"abc").to_string(),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
        );
        assert_eq!(Checksum::from(0xbeef).to_string(), "000000000000beef");
    }
}

//! What two states of a game are compared by.

use lagstorm_core::{ChecksumKind, Game, Snapshot, canonical};
use lagstorm_scenario as scenario;

/// Replaces `bytes` with what two snapshots are compared by.
pub(crate) fn comparable_bytes<G: Game>(snapshot: &G::Snapshot, bytes: &mut Vec<u8>) {
    match G::checksum(snapshot) {
        Some(own) => encode_state(&own, bytes),
        None => encode_state(snapshot, bytes),
    }
}

/// A state that cannot be serialised ends the run, and the verdict then says what to do about it.
pub(crate) fn encode_state(state: &impl Snapshot, bytes: &mut Vec<u8>) {
    if let Err(error) = canonical::encode_state(state, bytes) {
        panic!("the snapshot cannot be serialised: {error}");
    }
}

pub(crate) fn checksum_kind(named: scenario::ChecksumKind) -> ChecksumKind {
    match named {
        scenario::ChecksumKind::Sha256 => ChecksumKind::Sha256,
        _ => ChecksumKind::Crc32,
    }
}

//! A saved state, summed as a session sums it.

use lagstorm_core::{Checksum, ChecksumKind, Frame, Game, Snapshot, Value, canonical};

use super::ReadError;

/// The most differing fields that are listed.
pub(super) const MAX_FIELDS: usize = 1000;

pub(super) fn checksum<G: Game>(
    snapshot: &G::Snapshot,
    kind: ChecksumKind,
    frame: Frame,
) -> Result<Checksum, ReadError> {
    match G::checksum(snapshot) {
        Some(own) => Ok(own.into()),
        None => Ok(kind.sum(&bytes(snapshot, frame)?)),
    }
}

pub(super) fn bytes(snapshot: &impl Snapshot, frame: Frame) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    canonical::encode(snapshot, &mut bytes).map_err(|error| unserialisable(frame, &error))?;
    Ok(bytes)
}

pub(super) fn tree(snapshot: &impl Snapshot, frame: Frame) -> Result<Value, ReadError> {
    Value::of(snapshot).map_err(|error| unserialisable(frame, &error))
}

fn unserialisable(frame: Frame, error: &canonical::Error) -> ReadError {
    ReadError::Unplayable(format!("the state of frame {frame} cannot be serialised: {error}"))
}

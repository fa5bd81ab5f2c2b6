//! A saved state, summed as a session sums it.

use lagstorm_core::{Checksum, ChecksumKind, Frame, Game, Snapshot, Value, canonical};

use crate::ReadError;

/// The most differing fields that are listed.
pub const MAX_FIELDS: usize = 1000;

/// How the states of one replay or dump were summed.
#[derive(Clone, Copy, Debug)]
pub struct Summing {
    pub kind: ChecksumKind,
    /// The file's version.
    pub format: u32,
}

pub fn checksum<G: Game>(
    snapshot: &G::Snapshot,
    Summing { kind, format }: Summing,
    frame: Frame,
) -> Result<Checksum, ReadError> {
    if let Some(own) = G::checksum(snapshot) {
        return Ok(own.into());
    }
    let mut bytes = Vec::new();
    let encode = if format == 1 { canonical::encode_as_format_1 } else { canonical::encode_state };
    encode(snapshot, &mut bytes).map_err(|error| unserialisable(frame, &error))?;
    Ok(kind.sum(&bytes))
}

pub fn bytes(snapshot: &impl Snapshot, frame: Frame) -> Result<Vec<u8>, ReadError> {
    // A state that cannot be read back can still be shown and compared.
    canonical::pack(snapshot).or_else(|_| {
        let mut bytes = Vec::new();
        canonical::encode_state(snapshot, &mut bytes).map_err(|it| unserialisable(frame, &it))?;
        Ok(bytes)
    })
}

pub fn tree(snapshot: &impl Snapshot, frame: Frame) -> Result<Value, ReadError> {
    Value::of(snapshot).map_err(|error| unserialisable(frame, &error))
}

fn unserialisable(frame: Frame, error: &canonical::Error) -> ReadError {
    ReadError::Unplayable(format!("the state of frame {frame} cannot be serialised: {error}"))
}

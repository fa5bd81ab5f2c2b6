//! Which of the two forms the canonical bytes of a type take.

use std::any::TypeId;
use std::cell::RefCell;

use serde::Serialize;

use super::survey::Survey;
use super::{Error, compact, named};
use crate::Snapshot;

/// The form of a state's canonical bytes. It follows from the type, so all peers have the same.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// With no names or types.
    Compact,
    /// With both, since some part of the type cannot be read without them.
    Named,
}

thread_local! {
    static SURVEYED: RefCell<Vec<(TypeId, Form)>> = const { RefCell::new(Vec::new()) };
}

impl Form {
    /// The form of `S`.
    pub fn of<S: Snapshot>() -> Self {
        let id = TypeId::of::<S>();
        let known = SURVEYED.with_borrow(|known| known.iter().find(|it| it.0 == id).copied());
        known.map_or_else(Self::surveyed::<S>, |(_, form)| form)
    }

    #[cold]
    fn surveyed<S: Snapshot>() -> Self {
        let form = if Survey::of::<S>().needs_names { Self::Named } else { Self::Compact };
        SURVEYED.with_borrow_mut(|known| known.push((TypeId::of::<S>(), form)));
        form
    }

    /// Replaces `out` with the canonical bytes of `value`.
    ///
    /// # Errors
    /// If the value's own `Serialize` fails.
    #[inline]
    pub fn encode<T: Serialize>(self, value: &T, out: &mut Vec<u8>) -> Result<(), Error> {
        match self {
            Self::Compact => compact::encode_from(0, value, out),
            Self::Named => encode_named(value, out),
        }
    }

    /// Whether the canonical bytes of `value` are `bytes`.
    ///
    /// # Errors
    /// If the value's own `Serialize` fails.
    #[inline]
    pub fn encodes_to<T: Serialize>(self, value: &T, bytes: &[u8]) -> Result<bool, Error> {
        match self {
            Self::Compact => compact::encodes_to(value, bytes),
            Self::Named => {
                let mut own = Vec::with_capacity(bytes.len());
                encode_named(value, &mut own).map(|()| own == bytes)
            }
        }
    }
}

// Out of line, so that the compact form's callers stay small.
#[inline(never)]
fn encode_named<T: Serialize>(value: &T, out: &mut Vec<u8>) -> Result<(), Error> {
    out.clear();
    named::encode(value, out)
}

/// Replaces `out` with the canonical bytes of a state, which are what its checksum covers.
///
/// # Errors
/// If the state's own `Serialize` fails.
#[inline]
pub fn encode_state<S: Snapshot>(state: &S, out: &mut Vec<u8>) -> Result<(), Error> {
    Form::of::<S>().encode(state, out)
}

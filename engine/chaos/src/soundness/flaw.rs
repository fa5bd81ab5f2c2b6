//! The ways in which a state or an input can be unsound.

use lagstorm_core::canonical::Error;

use super::contrast::{Change, Contrast, Place};
use crate::Violation;

pub(super) enum Flaw {
    Unserialisable(Error),
    Unreadable(Error),
    /// `None` if the bytes differ, though no field does.
    ChangedByReading(Option<Change>),
    ChangedByLoading(Change),
    DiffersAtTheStart(Change),
    Unordered(Place),
    Address(Place),
    /// What goes wrong, and the hash maps and sets whose order it may follow from.
    HashOrder(Change, Vec<Place>),
    /// What goes wrong without it.
    UnserialisedField(Change),
    UnstableChecksum,
    ConstantChecksum,
    Empty,
    Unchanging,
    Input(InputFlaw),
}

pub(super) enum InputFlaw {
    Unsendable(Error),
    TooLarge { bytes: usize, players: usize },
    ChangedByReading(Option<Change>),
    UnserialisedField(Change),
}

impl Flaw {
    /// For two states whose checksums differ. `otherwise` names the flaw if their look does not.
    pub(super) fn of(contrast: Option<Contrast>, otherwise: fn(Change) -> Self) -> Self {
        match contrast {
            Some(Contrast::Order(place)) => Self::Unordered(place),
            Some(Contrast::Address(place)) => Self::Address(place),
            Some(Contrast::Values(change)) => otherwise(change),
            None => Self::UnstableChecksum,
        }
    }

    /// Whether a match does well enough with it, so long as no state is sent to a peer.
    pub(super) fn needs_a_transfer(&self) -> bool {
        matches!(self, Self::Unreadable(_) | Self::ChangedByReading(_) | Self::UnserialisedField(_))
    }

    /// Whether `violation` is only the panic or the error that this flaw ended a run with.
    pub(super) fn retells(&self, violation: &Violation) -> bool {
        match self {
            Self::Unserialisable(error) | Self::Input(InputFlaw::Unsendable(error)) => {
                violation.message.contains(error.reason())
                    && matches!(&*violation.kind, "panic" | "node-error")
            }
            _ => false,
        }
    }
}

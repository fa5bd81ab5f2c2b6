//! The ways in which a state or an input can be unsound.

use lagstorm_core::canonical::Error;

use super::contrast::{Change, Contrast, Place};
use super::suspects::Suspect;

pub(super) enum Flaw {
    Unserialisable(Error),
    Unreadable(Error),
    ChangedByReading(Error),
    /// It is of a type that reads back with the same bytes, and then behaves differently.
    Refused(Error),
    ChangedByLoading(Change),
    DiffersAtTheStart(Change),
    Unordered(Place),
    Address(Place),
    /// What goes wrong, and the hash maps and sets whose order it may follow from.
    HashOrder(Change, Vec<Place>),
    /// What goes wrong from a state that is read back, and the likeliest causes.
    LostByReading(Change, Vec<Suspect>),
    /// How the game breaks down on a state that is read back, and the likeliest causes.
    BreaksDownOnceRead(String, Vec<Suspect>),
    /// What a frame gives with confirmed inputs, and with the same ones as guesses.
    DependsOnPredicted(Change),
    UnstableChecksum,
    ConstantChecksum,
    Empty,
    Unchanging,
    Input(InputFlaw),
}

pub(super) enum InputFlaw {
    Unsendable(Error),
    TooLarge { bytes: usize, players: usize },
    ChangedByReading(Error),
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
        matches!(
            self,
            Self::Unreadable(_)
                | Self::ChangedByReading(_)
                | Self::LostByReading(..)
                | Self::BreaksDownOnceRead(..)
        )
    }

    /// The error that a session stops with, if it meets the flaw.
    pub(super) fn error(&self) -> Option<&Error> {
        match self {
            Self::Unserialisable(error)
            | Self::Unreadable(error)
            | Self::ChangedByReading(error)
            | Self::Refused(error)
            | Self::Input(InputFlaw::Unsendable(error) | InputFlaw::ChangedByReading(error)) => {
                Some(error)
            }
            _ => None,
        }
    }
}

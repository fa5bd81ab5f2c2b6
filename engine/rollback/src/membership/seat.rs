//! What one member knows of one seat. `docs/protocol.md` has the diagram.

use crate::DropCause;
use crate::wire::Status;

/// Only a view change leads into `Joining`, or out of `Suspect` or `Closed`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Seat {
    Vacant,
    /// The view gives it to a process that has not yet been heard playing in this match.
    Joining,
    /// With that process's newest status.
    Active(Status),
    /// Nothing more is taken from its process, and the agreement will drop it.
    Suspect(DropCause),
    /// Its process is out, and may be playing on in a match of its own.
    Dropped,
    /// Nobody may take it until it is reopened.
    Closed,
}

impl Seat {
    /// Whether this member deals with its process.
    pub(super) fn is_fellow(&self) -> bool {
        matches!(self, Self::Joining | Self::Active(_))
    }

    pub(super) fn cause(&self) -> Option<DropCause> {
        if let Self::Suspect(cause) = self { Some(*cause) } else { None }
    }
}

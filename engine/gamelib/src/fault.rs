//! How a call into a game can go wrong.

use std::fmt;

/// A call into a game that did not end as it should.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What came of it.
    pub kind: FaultKind,
    /// The words that every fault from one bug has, such as ``SIGSEGV in `advance` ``.
    pub cause: String,
    /// What follows them, such as the last words of a process.
    pub detail: String,
}

/// What came of a [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The game's process ended.
    Crash,
    /// The call did not return in time.
    Hang,
    /// The game broke the table's rules, or could not be started.
    Error,
    /// It saved another state than it had been presumed to.
    OtherState,
}

impl Fault {
    pub(crate) fn error(cause: impl Into<String>) -> Self {
        Self { kind: FaultKind::Error, cause: cause.into(), detail: String::new() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.cause, self.detail)
    }
}

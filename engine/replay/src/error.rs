//! Why a replay or dump cannot be used.

use std::fmt::Display;

use lagstorm_core::Frame;
use serde::Deserialize;

/// Why a replay or dump cannot be read, or played with this game.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// It is of another kind, or is not laid out as its format says.
    #[error("this is not a valid {kind}: {cause}")]
    #[non_exhaustive]
    Invalid {
        /// `replay` or `dump`.
        kind: &'static str,
        /// What is wrong, and where.
        cause: String,
    },
    /// A later version of Lagstorm wrote it.
    #[error("this {kind} has format {found}, but this build reads up to {newest}; use a newer one")]
    #[non_exhaustive]
    NewerFormat {
        /// `replay` or `dump`.
        kind: &'static str,
        /// The version of its format.
        found: u64,
        /// The newest that can be read.
        newest: u32,
    },
    /// It does not hold what was asked for, or this game's types do not fit it.
    #[error("{0}")]
    Unplayable(String),
    /// Its bytes could not be had.
    #[error("cannot read it: {0}")]
    Unreadable(String),
}

#[doc(hidden)]
impl From<std::io::Error> for ReadError {
    fn from(error: std::io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl ReadError {
    #[doc(hidden)]
    pub fn invalid(kind: &'static str, cause: impl Display) -> Self {
        Self::Invalid { kind, cause: cause.to_string() }
    }

    pub(crate) fn unfit(what: &str, frame: Frame, cause: &impl Display) -> Self {
        Self::Unplayable(format!("{what} of frame {frame} does not fit this build's game: {cause}"))
    }
}

/// The two keys that every version of every format keeps.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Label {
    kind: String,
    format: u64,
}

/// Checks the first JSON value in `file`, and gives the file without any byte order mark.
#[doc(hidden)]
pub fn check_format<'a>(
    file: &'a [u8],
    kind: &'static str,
    newest: u32,
) -> Result<&'a [u8], ReadError> {
    let file = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    match Label::deserialize(&mut serde_json::Deserializer::from_slice(file)) {
        Err(error) => Err(ReadError::invalid(kind, error)),
        Ok(label) if label.kind != kind => {
            Err(ReadError::invalid(kind, format_args!("its kind is {:?}", label.kind)))
        }
        Ok(Label { format, .. }) if format > newest.into() => {
            Err(ReadError::NewerFormat { kind, found: format, newest })
        }
        Ok(_) => Ok(file),
    }
}

//! Why a value could not be encoded or decoded, and in which of its fields.

use std::fmt::{self, Display};

use serde::Serialize;

use super::MAX_DEPTH;
use crate::Value;
use crate::diff::{pointer_step, shortened_path};

/// A longer path loses its middle, since bytes from another machine can nest very deeply.
const MAX_PATH_CHARS: usize = 256;

/// Why a value could not be encoded or decoded. It displays the field's path, and then the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
// A thin box keeps `Result<(), Error>` in a register on the encoder's hot path.
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    path: String,
    reason: String,
    is_a_change: bool,
}

impl Error {
    #[cold]
    pub(crate) fn new(reason: impl Display) -> Self {
        let (path, reason) = (String::new(), reason.to_string());
        Self(Box::new(Details { path, reason, is_a_change: false }))
    }

    /// For a value that is read back, but as another.
    #[cold]
    pub(super) fn changed(path: String, reason: impl Display) -> Self {
        Self(Box::new(Details { path, reason: reason.to_string(), is_a_change: true }))
    }

    #[cold]
    pub(super) fn ended_early() -> Self {
        Self::new("the bytes end before the value does")
    }

    #[cold]
    pub(super) fn too_deep() -> Self {
        Self::new(format_args!("the value nests deeper than {MAX_DEPTH}"))
    }

    #[inline]
    pub(super) fn if_left_over<T>((value, rest): (T, &[u8])) -> Result<T, Self> {
        match rest.len() {
            0 => Ok(value),
            left => Err(Self::new(format_args!("{left} bytes are left over"))),
        }
    }

    /// Whether the value could be written and read, but came back as another.
    #[doc(hidden)]
    pub fn is_a_change(&self) -> bool {
        self.0.is_a_change
    }

    /// The field, as a JSON Pointer; empty for the whole value. In decoding, `*` stands for a key
    /// of a map.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// What went wrong there.
    pub fn reason(&self) -> &str {
        &self.0.reason
    }

    /// The same error, as seen from the value that holds the field `name`.
    #[cold]
    pub(crate) fn within(mut self, name: impl Display) -> Self {
        let path = pointer_step(&name.to_string()) + &self.0.path;
        self.0.path = shortened_path(&path, MAX_PATH_CHARS);
        self
    }

    /// The encoder is too hot to keep track of where it is, so a failure is repeated to find out.
    #[cold]
    #[inline(never)]
    pub(super) fn located_in<T: Serialize + ?Sized>(self, value: &T) -> Self {
        Value::of(value).err().filter(|again| again.reason() == self.reason()).unwrap_or(self)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            "" => f.write_str(self.reason()),
            path => write!(f, "at {path}, {}", self.reason()),
        }
    }
}

impl std::error::Error for Error {}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }
}

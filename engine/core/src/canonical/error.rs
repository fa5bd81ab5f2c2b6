//! Why a value could not be encoded or decoded, and in which of its fields.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::Value;
use crate::diff::pointer_step;

/// A longer path keeps only its end, since bytes from another machine can nest very deeply.
const MAX_PATH_BYTES: usize = 256;

/// Why a value could not be encoded or decoded. It displays the field's path, and then the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
// A thin box keeps `Result<(), Error>` in a register on the encoder's hot path.
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    path: String,
    reason: String,
}

impl Error {
    #[cold]
    pub(crate) fn new(reason: impl Display) -> Self {
        Self(Box::new(Details { path: String::new(), reason: reason.to_string() }))
    }

    /// The field, as a JSON Pointer; empty for the whole value. In decoding, `*` stands for the key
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
        if self.0.path.len() < MAX_PATH_BYTES {
            self.0.path.insert_str(0, &pointer_step(&name.to_string()));
        } else if !self.0.path.starts_with("...") {
            self.0.path.insert_str(0, "...");
        }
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

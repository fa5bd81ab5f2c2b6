//! What a scenario says to no effect, or to an effect far from the apparent one.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

/// Where something is written. All locations are equal, so that a scenario equals its copy.
#[derive(Clone, Debug, Default)]
pub struct Location {
    pub(crate) file: Arc<str>,
    pub(crate) line: usize,
    /// It tells apart the things on one line.
    pub(crate) offset: usize,
}

impl PartialEq for Location {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Location {
    /// A warning about what is written here.
    pub fn warning(&self, message: impl Into<String>) -> Warning {
        Warning { location: self.clone(), message: message.into() }
    }
}

/// It displays and serialises as `file:line: message`.
#[derive(Clone, Debug)]
pub struct Warning {
    location: Location,
    message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}: {}", self.location.file, self.location.line, self.message)
    }
}

/// At most one warning for each thing that is written, in the order of the file. Like locations,
/// warnings make no difference to whether two scenarios are equal.
#[derive(Clone, Debug, Default)]
pub struct Warnings(Vec<Warning>);

impl Warnings {
    const MAX_LISTED: usize = 50;

    /// Adds those of `more` that are about something new.
    pub fn add(&mut self, more: impl IntoIterator<Item = Warning>) {
        self.0.extend(more);
        self.0.sort_by_key(|warning| warning.location.offset);
        self.0.dedup_by_key(|warning| warning.location.offset);
    }

    /// Whether there is one about what is written at `location`.
    pub fn has_one_at(&self, location: &Location) -> bool {
        self.0.binary_search_by_key(&location.offset, |it| it.location.offset).is_ok()
    }

    /// The first 50, and then a count of the rest.
    pub fn to_texts(&self) -> Vec<String> {
        let (listed, rest) = self.0.split_at(self.0.len().min(Self::MAX_LISTED));
        let count = rest.first().map(|next| {
            next.location.warning(format!("and {} more warnings, from here on", rest.len()))
        });
        listed.iter().chain(&count).map(Warning::to_string).collect()
    }
}

impl PartialEq for Warnings {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Serialize for Warnings {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.to_texts().serialize(out)
    }
}

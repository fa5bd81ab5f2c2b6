//! A value of the game's own, as a scenario gives it.

use std::fmt;

use serde::{Serialize, Serializer};

/// An input, or part of a state. Only the game's own types say whether `1` is a number or a name,
/// so a single value stays text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    /// A number, a flag, a name, or `null`.
    Single(String),
    /// Items.
    List(Vec<Datum>),
    /// Keys with values.
    Map(Vec<(String, Datum)>),
}

impl fmt::Display for Datum {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Single(text) => out.write_str(text),
            Self::List(items) => {
                write!(
                    out,
                    "[{}]",
                    items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")
                )
            }
            Self::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| format!("{key}: {value}"));
                write!(out, "{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

impl Serialize for Datum {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Single(text) => out.serialize_str(text),
            Self::List(items) => out.collect_seq(items),
            Self::Map(entries) => out.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

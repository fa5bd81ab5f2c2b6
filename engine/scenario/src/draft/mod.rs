//! A scenario as its file would say it: keys and typed values, which may or may not be valid.
//!
//! Hunting builds these and shrinking edits them. Both then read the YAML back, so that what they
//! run is just what they hand over.

mod expect;
mod inputs;
mod links;
mod of;
mod yaml;

use std::time::Duration;

use crate::{Attachment, Error, Event, GameInfo, Named, Scenario, Template};

/// A scenario, or one value in it.
#[derive(Clone, Debug, PartialEq)]
pub enum Draft {
    /// Free text, or a named value.
    Text(String),
    /// A peer's name.
    Peer(String),
    /// A file, which is written as its name.
    File(Attachment),
    /// `true` or `false`.
    Flag(bool),
    /// A number and its unit.
    Number(f64, Unit),
    /// A whole number with no unit.
    Count(u64),
    /// A moment or a length of time.
    Time(Duration),
    /// The lower and upper ends of a time or a number.
    Range(Box<[Draft; 2]>),
    /// Items.
    List(Vec<Draft>),
    /// Keys with values, in the order that they are written.
    Map(Vec<(String, Draft)>),
}

/// What a [`Draft::Number`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Hundredths.
    Percent,
    /// Parts per million.
    Ppm,
    /// Thousands of bits a second.
    Kbit,
    /// Packets.
    Packets,
}

impl Draft {
    /// A map of these entries.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    /// An event, as a file says it.
    pub fn of_event(event: &Event) -> Self {
        of::event(event)
    }

    /// A value by its name.
    pub fn named(value: impl Named) -> Self {
        Self::Text(value.name().to_owned())
    }

    /// The same keys and values, with a range wherever `upper` has another value.
    #[must_use]
    pub fn up_to(self, upper: Self) -> Self {
        match (self, upper) {
            (Self::Map(lower), Self::Map(upper)) => {
                let entry =
                    |((key, lower), (_, upper)): ((String, Self), _)| (key, lower.up_to(upper));
                Self::Map(lower.into_iter().zip(upper).map(entry).collect())
            }
            (lower, upper) if lower == upper => lower,
            (lower, upper) => Self::Range([lower, upper].into()),
        }
    }

    /// A map's value for `key`.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find(|(it, _)| it == key).map(|(_, value)| value)
    }

    /// The same, to be changed.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Map(entries) = self else { return None };
        entries.iter_mut().find(|(it, _)| it == key).map(|(_, value)| value)
    }

    /// A list's items or a map's values; nothing, for anything else.
    pub fn children(&self) -> impl Iterator<Item = (Option<&str>, &Self)> {
        let (items, entries) = match self {
            Self::List(items) => (&items[..], &[][..]),
            Self::Map(entries) => (&[][..], &entries[..]),
            _ => (&[][..], &[][..]),
        };
        let entries = entries.iter().map(|(key, value)| (Some(key.as_str()), value));
        items.iter().map(|item| (None, item)).chain(entries)
    }

    /// Lets `keep` change each child, and removes those for which it gives `false`.
    pub fn retain(&mut self, mut keep: impl FnMut(Option<&str>, &mut Self) -> bool) {
        match self {
            Self::List(items) => items.retain_mut(|item| keep(None, item)),
            Self::Map(entries) => entries.retain_mut(|(key, value)| keep(Some(key), value)),
            _ => {}
        }
    }

    /// Reads it as a file called `name` would be read.
    ///
    /// # Errors
    /// The first thing wrong with it.
    pub fn read(&self, name: &str, games: &[GameInfo]) -> Result<Scenario, Error> {
        let (file, yaml) = (format!("{name}.yaml"), self.to_yaml());
        Template::parse(file.as_ref(), yaml.as_bytes(), &self.attachments())?.scenario(games)
    }

    fn attachments(&self) -> Vec<Attachment> {
        let Self::File(attachment) = self else {
            let mut all: Vec<_> = self.children().flat_map(|(_, it)| it.attachments()).collect();
            all.sort_by(|a, b| a.name().cmp(b.name()));
            all.dedup();
            return all;
        };
        vec![attachment.clone()]
    }
}

impl Event {
    /// What it does, as a file says it.
    pub fn describe(&self) -> String {
        let mut draft = of::event(self);
        draft.retain(|key, _| !matches!(key, Some("at" | "for")));
        let flow = draft.to_string();
        flow[1..flow.len() - 1].to_owned()
    }
}

impl Scenario {
    /// The scenario as a file, without the keys that have their default values.
    pub fn to_yaml(&self) -> String {
        Draft::of(self).to_yaml()
    }

    /// The files that have to be beside [`to_yaml`](Self::to_yaml)'s text.
    #[doc(hidden)]
    pub fn attachments(&self) -> Vec<Attachment> {
        Draft::of(self).attachments()
    }
}

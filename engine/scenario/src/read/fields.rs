//! Typed access to the tree, with errors that name the key and point at the value.

use std::ops::Range;

use super::ranges::{self, End};
use crate::attachment::AttachmentKind;
use crate::error::{Problem, quoted};
use crate::files::Files;
use crate::names::{self, fold};
use crate::tree::{Entry, Kind, Node};
use crate::{Attachment, Location, Mode, Named};

/// A value, and the key that it stands under.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub(super) key: &'a str,
    pub(super) node: &'a Node,
    pub(super) files: &'a Files,
    /// Within an event: the end of each range that is being read.
    pub(super) end: Option<End>,
}

impl<'a> Field<'a> {
    pub(super) fn root(node: &'a Node, files: &'a Files) -> Self {
        Self { key: "the scenario", node, files, end: None }
    }

    /// A refusal that points at it.
    pub fn problem(self, cause: impl AsRef<str>) -> Problem {
        Problem::new(self.node.span.clone(), format!("{}: {}", self.key, cause.as_ref()))
    }

    fn expected(self, wanted: &str) -> Problem {
        self.problem(match &self.node.kind {
            Kind::Empty => format!("expected {wanted}, but nothing is given"),
            Kind::Scalar(text) => format!("expected {wanted}, not {}", quoted(text)),
            Kind::List(_) => format!("expected {wanted}, not a list"),
            Kind::Map(_) => format!("expected {wanted}, not a map"),
        })
    }

    pub(super) fn is_map(self) -> bool {
        matches!(self.node.kind, Kind::Map(_))
    }

    pub(super) fn is_scalar(self) -> bool {
        matches!(self.node.kind, Kind::Scalar(_))
    }

    pub(super) fn is_empty(self) -> bool {
        matches!(self.node.kind, Kind::Empty)
    }

    /// Whether it is one of these words, however spelt.
    pub(super) fn is_word(self, words: &[&str]) -> bool {
        self.text().is_ok_and(|text| words.contains(&fold(text).as_str()))
    }

    pub(super) fn text(self) -> Result<&'a str, Problem> {
        match &self.node.kind {
            Kind::Scalar(text) => Ok(text),
            _ => Err(self.expected("a single value")),
        }
    }

    /// Parses it, if it is a single value.
    pub fn parse<T>(self, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, Problem> {
        let text = ranges::pick((self.key, self.text()?), self.end, &parse);
        text.and_then(parse).map_err(|cause| self.problem(cause))
    }

    pub(super) fn named<T: Named>(self) -> Result<T, Problem> {
        T::from_name(self.text()?).map_err(|cause| Problem::new(self.node.span.clone(), cause))
    }

    /// The file that it names.
    pub(super) fn attachment(self, kind: AttachmentKind) -> Result<Attachment, Problem> {
        self.parse(|typed| self.files.attach(&self.node.span, typed, kind))
    }

    /// One of its own entries.
    pub(super) fn child(self, entry: &'a Entry) -> Self {
        Self { key: &entry.folded_key, node: &entry.value, ..self }
    }

    /// A key's value, if it is a map that has the key. Its other keys are not checked.
    pub(super) fn entry(self, key: &str) -> Option<Self> {
        self.node.entry(key).map(|entry| self.child(entry))
    }

    pub(super) fn location(self) -> Location {
        self.files.location(&self.node.span)
    }

    /// Where one of its keys is written, if it is a map that has the key.
    pub(super) fn location_of(self, key: &str) -> Option<Location> {
        self.node.entry(key).map(|entry| self.files.location(&entry.key_span))
    }

    /// The items of a list. Nothing is an empty list, and a lone value a list of one.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        self.node.items().iter().map(move |node| Self { node, ..self })
    }

    /// The entries of a map, whatever their keys. Nothing is an empty map.
    pub(super) fn entries(self) -> Result<&'a [Entry], Problem> {
        match &self.node.kind {
            Kind::Map(entries) => Ok(entries),
            Kind::Empty => Ok(&[]),
            _ => Err(self.expected("keys with values, as in `{key: value}`")),
        }
    }

    /// The entries of a map whose keys are data.
    pub fn pairs<K>(
        self,
        parse_key: impl Fn(&str) -> Result<K, String>,
    ) -> Result<Vec<(K, Self)>, Problem> {
        let pair = |entry: &'a Entry| match parse_key(&entry.key) {
            Ok(key) => Ok((key, self.child(entry))),
            Err(cause) => {
                Err(Problem::new(entry.key_span.clone(), format!("{}: {cause}", self.key)))
            }
        };
        self.entries()?.iter().map(pair).collect()
    }

    /// A map that has no key but the known ones.
    pub fn fields(self, known: &[&[&str]]) -> Result<Fields<'a>, Problem> {
        let (entries, known) = (self.entries()?, known.iter().copied().flatten().copied());
        for Entry { key, folded_key, key_span, .. } in entries {
            // `x-` keys are the author's own: a place to define anchors.
            if known.clone().any(|known| known == &**folded_key) || folded_key.starts_with("x_") {
                continue;
            }
            let message = if key.contains(':') {
                format!("{} needs a space after its colon", quoted(key))
            } else {
                let (key, place, hint) = (quoted(key), self.key, names::hint(key, known));
                format!("unknown key {key} in {place}{hint}")
            };
            return Err(Problem::new(key_span.clone(), message));
        }
        Ok(Fields { whole: self, entries })
    }
}

/// A map whose keys are all known.
pub struct Fields<'a> {
    pub(super) whole: Field<'a>,
    entries: &'a [Entry],
}

impl<'a> Fields<'a> {
    pub(super) fn entry(&self, key: &str) -> Option<&'a Entry> {
        self.whole.node.entry(key)
    }

    /// A key's value, if it is there.
    pub fn get(&self, key: &str) -> Option<Field<'a>> {
        self.whole.entry(key)
    }

    /// A key's value, which must be there.
    pub fn require(&self, key: &str) -> Result<Field<'a>, Problem> {
        self.get(key).ok_or_else(|| self.whole.problem(format!("`{key}` is missing")))
    }

    /// Reads a key's value, if it is there.
    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(Field<'a>) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        self.get(key).map(read).transpose()
    }

    /// Parses a key's single value, if it is there.
    pub fn parse<T>(
        &self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>, Problem> {
        self.read(key, |field| field.parse(parse))
    }

    /// Refuses any of `keys`, unless the scenario's `mode` is the one that they need.
    pub(super) fn only_in(self, needed: Mode, keys: &[&str], mode: Mode) -> Result<Self, Problem> {
        match self.present(keys).first().filter(|_| mode != needed) {
            Some((key, place)) => {
                Err(Problem::new(place.clone(), format!("`{key}` needs `mode: {}`", needed.name())))
            }
            None => Ok(self),
        }
    }

    /// Those of `keys` that are there, with their places, in the file's order.
    pub(super) fn present(&self, keys: &[&str]) -> Vec<(&'a str, Range<usize>)> {
        (self.entries.iter().filter(|entry| keys.contains(&&*entry.folded_key)))
            .map(|entry| (&*entry.folded_key, entry.key_span.clone()))
            .collect()
    }
}

//! YAML as a tree that keeps each scalar's text and place.

mod parse;

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

pub(crate) use parse::parse;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) span: Range<usize>,
    pub(crate) kind: Kind,
    weight: usize,
    depth: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// Nothing written, `~` or `null`.
    Empty,
    Scalar(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[Entry]>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) key: Rc<str>,
    pub(crate) folded_key: Rc<str>,
    pub(crate) key_span: Range<usize>,
    pub(crate) value: Node,
    /// It came through a `<<` key.
    pub(crate) is_merged: bool,
}

impl Entry {
    /// It overrides an outer map's entry for the same thing.
    fn subject(&self) -> &str {
        if &*self.folded_key == "ping" { "delay" } else { &self.folded_key }
    }
}

impl Node {
    pub(crate) fn empty(span: Range<usize>) -> Self {
        Self { span, kind: Kind::Empty, weight: 1, depth: 0 }
    }

    /// Its nodes and scalar bytes, with aliases expanded.
    pub(crate) fn weight(&self) -> usize {
        self.weight
    }

    /// Nothing, unless it is a map.
    pub(crate) fn entries(&self) -> &[Entry] {
        if let Kind::Map(entries) = &self.kind { entries } else { &[] }
    }

    pub(crate) fn entry(&self, folded_key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| &*entry.folded_key == folded_key)
    }

    /// Nothing is an empty list, and a lone value a list of one.
    pub(crate) fn items(&self) -> &[Self] {
        match &self.kind {
            Kind::List(items) => items,
            Kind::Empty => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The text of its `name` key.
    pub(crate) fn name(&self) -> Option<&str> {
        if let Kind::Scalar(name) = &self.entry("name")?.value.kind { Some(name) } else { None }
    }

    /// A list in the same place.
    pub(crate) fn with_items(&self, items: Vec<Self>) -> Self {
        let weight = 1 + items.iter().map(Self::weight).sum::<usize>();
        Self { kind: Kind::List(items.into()), weight, ..self.clone() }
    }

    /// A map in the same place.
    pub(crate) fn with_entries(&self, entries: Vec<Entry>) -> Self {
        let weight = 1 + entries.iter().map(|it| it.key.len() + it.value.weight).sum::<usize>();
        Self { kind: Kind::Map(entries.into()), weight, ..self.clone() }
    }

    /// This map with `entries` in place of those that they override.
    pub(crate) fn overridden_by(&self, entries: &[Entry]) -> Self {
        let subjects: BTreeSet<&str> = entries.iter().map(Entry::subject).collect();
        let kept = self.entries().iter().filter(|outer| !subjects.contains(outer.subject()));
        self.with_entries(kept.chain(entries).cloned().collect())
    }

    /// The same tree, with every span `offset` later.
    pub(crate) fn moved_by(self, offset: usize) -> Self {
        if offset == 0 {
            return self;
        }
        let moved = |span: &Range<usize>| span.start + offset..span.end + offset;
        let entry = |entry: &Entry| Entry {
            key_span: moved(&entry.key_span),
            value: entry.value.clone().moved_by(offset),
            ..entry.clone()
        };
        let kind = match &self.kind {
            Kind::List(items) => {
                Kind::List(items.iter().map(|item| item.clone().moved_by(offset)).collect())
            }
            Kind::Map(entries) => Kind::Map(entries.iter().map(entry).collect()),
            single => single.clone(),
        };
        Self { span: moved(&self.span), kind, ..self }
    }
}

//! From YAML text to a tree, with anchors and merge keys resolved.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, Span};

use super::{Entry, Kind, Node};
use crate::error::{Problem, quoted};
use crate::names::fold;

const MAX_DEPTH: usize = 32;

/// The most nodes and scalar bytes once aliases are expanded; a few lines could make billions.
const MAX_WEIGHT: usize = 8 << 20;

/// Gives an `Empty` node for a file with no document.
pub(crate) fn parse(text: &str) -> Result<Node, Problem> {
    let mut builder = Builder { text, open: Vec::new(), anchors: BTreeMap::new(), root: None };
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let at = byte_offset(text, error.marker());
            Problem::new(at..at, format!("this is not valid YAML: {}", error.info()))
        })?;
        builder.handle(event, &span)?;
    }
    Ok(builder.root.unwrap_or(Node::empty(0..0)))
}

fn byte_offset(text: &str, marker: &granit_parser::Marker) -> usize {
    let by_counting = || text.char_indices().nth(marker.index()).map_or(text.len(), |(at, _)| at);
    marker.byte_offset().unwrap_or_else(by_counting)
}

struct Collection {
    start: usize,
    anchor: usize,
    children: Vec<Node>,
    weight: usize,
}

struct Builder<'a> {
    text: &'a str,
    open: Vec<Collection>,
    anchors: BTreeMap<usize, Node>,
    root: Option<Node>,
}

impl Builder<'_> {
    fn handle(&mut self, event: Event, span: &Span) -> Result<(), Problem> {
        let span = byte_offset(self.text, &span.start)..byte_offset(self.text, &span.end);
        match event {
            Event::Scalar { value, style, anchor_id, .. } => {
                let is_null = matches!(style, ScalarStyle::Plain { .. })
                    && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                let kind = if is_null { Kind::Empty } else { Kind::Scalar(Rc::from(&*value)) };
                self.add(Node { span, kind, weight: 1 + value.len(), depth: 0 }, anchor_id)
            }
            Event::Alias { anchor_id, .. } => match self.anchors.get(&anchor_id) {
                Some(node) => self.add(Node { span, ..node.clone() }, 0),
                None => Err(Problem::new(span, "an alias cannot be inside its own anchor")),
            },
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                let (start, children) = (span.start, Vec::new());
                self.open.push(Collection { start, anchor: anchor_id, children, weight: 1 });
                check_depth(self.open.len(), &span)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Collection { start, anchor, children, weight } =
                    self.open.pop().expect("the parser ends only what it started");
                let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
                let kind = match event {
                    Event::SequenceEnd { .. } => Kind::List(children.into()),
                    _ => Kind::Map(merge(self.pair_up(&children)?)?.into()),
                };
                self.add(Node { span: start..span.end, kind, weight, depth }, anchor)
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, node: Node, anchor: usize) -> Result<(), Problem> {
        check_depth(node.depth, &node.span)?;
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.weight += node.weight;
                if parent.weight > MAX_WEIGHT {
                    return Err(Problem::new(node.span, "aliases expand past the limit of 8 MiB"));
                }
                parent.children.push(node);
            }
            None if matches!(node.kind, Kind::Empty) => {}
            None if self.root.is_some() => {
                let message = "a file holds one YAML document, but a second starts here";
                return Err(Problem::new(node.span, message));
            }
            None => self.root = Some(node),
        }
        Ok(())
    }

    fn pair_up(&self, children: &[Node]) -> Result<Vec<Entry>, Problem> {
        let (mut entries, mut seen) = (Vec::<Entry>::new(), BTreeSet::new());
        for [key, value] in children.as_chunks().0 {
            let Kind::Scalar(text) = &key.kind else {
                return Err(Problem::new(key.span.clone(), "a key must be a plain name"));
            };
            if let Some(before) = entries.last_mut()
                && self.is_decimal_comma(&before.value, key, value)
            {
                before.value.span.end = key.span.end;
                before.value.kind = Kind::Scalar(self.text[before.value.span.clone()].into());
                continue;
            }
            let folded_key: Rc<str> = fold(text).into();
            if !seen.insert(folded_key.clone()) {
                let message = format!("the key {} is given twice", quoted(text));
                return Err(Problem::new(key.span.clone(), message));
            }
            let mut value = value.clone();
            if matches!(value.kind, Kind::Empty) {
                value.span = key.span.clone();
            }
            let (key, key_span) = (text.clone(), key.span.clone());
            entries.push(Entry { key, folded_key, key_span, value, is_merged: false });
        }
        Ok(entries)
    }

    /// YAML reads `{loss: 2,5%}` as `loss: 2` and then a key `5%` with no value.
    fn is_decimal_comma(&self, before: &Node, key: &Node, value: &Node) -> bool {
        let is_digit = |c: char| c.is_ascii_digit();
        matches!((&before.kind, &value.kind), (Kind::Scalar(_), Kind::Empty))
            && self.text.get(before.span.end..key.span.start) == Some(",")
            && self.text[..before.span.end].ends_with(is_digit)
            && self.text[key.span.start..].starts_with(is_digit)
    }
}

fn check_depth(depth: usize, span: &Range<usize>) -> Result<(), Problem> {
    if depth > MAX_DEPTH {
        return Err(Problem::new(
            span.clone(),
            format!("this nests deeper than {MAX_DEPTH} levels"),
        ));
    }
    Ok(())
}

/// Replaces a `<<` entry by the entries of its maps that are not already there.
fn merge(mut entries: Vec<Entry>) -> Result<Vec<Entry>, Problem> {
    let Some(position) = entries.iter().position(|entry| &*entry.key == "<<") else {
        return Ok(entries);
    };
    let sources = entries.remove(position).value;
    let mut seen: BTreeSet<Rc<str>> = entries.iter().map(|e| e.folded_key.clone()).collect();
    let sources = match &sources.kind {
        Kind::List(list) => list,
        _ => std::slice::from_ref(&sources),
    };
    for source in sources {
        let Kind::Map(merged) = &source.kind else {
            return Err(Problem::new(source.span.clone(), "`<<` takes a map, or a list of maps"));
        };
        let new = merged.iter().filter(|entry| seen.insert(entry.folded_key.clone()));
        entries.extend(new.map(|entry| Entry { is_merged: true, ..entry.clone() }));
    }
    Ok(entries)
}

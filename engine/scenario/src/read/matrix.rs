//! `matrix`: lists of values for keys elsewhere in the scenario, and each combination of them.

use std::collections::BTreeSet;
use std::ops::Range;

use super::fields::Field;
use super::{KEYS, MAX_NAME_CHARS, datum, links, session};
use crate::Scenario;
use crate::error::{Problem, quoted};
use crate::files::Files;
use crate::names::{self, fold};
use crate::tree::{Entry, Kind, Node};

const MAX_COMBINATIONS: usize = 1000;
/// In the units of [`Node::weight`], which are about bytes.
const MAX_EXPANDED_WEIGHT: usize = 16 << 20;

/// These say what is varied, or which file it is.
const FIXED_KEYS: &[&str] = &["name", "format", "extends", "matrix"];

/// One value for one key.
#[derive(Clone)]
pub(crate) struct Choice {
    /// The last step of the key if no other key has it, and the value.
    label: (String, String),
    path: Vec<String>,
    key_span: Range<usize>,
    value: Node,
}

/// Every combination, with the last key changing fastest. Without a `matrix` there is one, of nothing.
pub(crate) fn combinations(root: &Node, files: &Files) -> Result<Vec<Vec<Choice>>, Problem> {
    let Some(entry) = root.entry("matrix") else { return Ok(vec![Vec::new()]) };
    let (matrix, mut axes) = (Field::root(root, files).child(entry), Vec::new());
    find_axes(matrix, "", &mut axes)?;
    let count = axes.iter().map(Vec::len).fold(1, usize::saturating_mul);
    if count > MAX_COMBINATIONS {
        return Err(matrix.problem("this is over the limit of 1,000 combinations"));
    } else if count * (root.weight() - entry.value.weight()) > MAX_EXPANDED_WEIGHT {
        return Err(matrix.problem("its combinations expand past the limit of 16 MiB"));
    }
    shorten_labels(&mut axes);
    Ok(cross(&axes))
}

pub(crate) fn has_several(matrix: &Node) -> bool {
    matrix.items().len() > 1 || matrix.entries().iter().any(|entry| has_several(&entry.value))
}

/// Each choice of one value for each key, with the last key changing fastest.
pub(crate) fn cross(axes: &[Vec<Choice>]) -> Vec<Vec<Choice>> {
    let with_axis = |so_far: Vec<Vec<Choice>>, axis: &Vec<Choice>| {
        let extended = |start: &Vec<Choice>| -> Vec<Vec<Choice>> {
            axis.iter().map(|choice| [&start[..], std::slice::from_ref(choice)].concat()).collect()
        };
        so_far.iter().flat_map(extended).collect()
    };
    axes.iter().fold(vec![Vec::new()], with_axis)
}

/// A key is a path with dots, or maps within maps.
fn find_axes(map: Field, prefix: &str, axes: &mut Vec<Vec<Choice>>) -> Result<(), Problem> {
    for entry in map.entries()? {
        let (field, key) = (map.child(entry), format!("{prefix}{}", entry.key));
        if field.is_map() {
            find_axes(field, &format!("{key}."), axes)?;
            continue;
        } else if axes.len() == 32 {
            return Err(field.problem("this is over the limit of 32 keys in a matrix"));
        }
        let (mut axis, mut seen) = (Vec::new(), BTreeSet::new());
        for value in field.items().take(MAX_COMBINATIONS + 1) {
            let choice = Choice::new(&key, entry, value)?;
            if !seen.insert(choice.label.1.clone()) {
                return Err(value.problem(format!("{} is listed twice", quoted(&choice.label.1))));
            }
            axis.push(choice);
        }
        let Some(first) = axis.first() else {
            return Err(field.problem("needs a list of values, as in `[50ms, 100ms]`"));
        };
        if axes.iter().any(|other| other[0].path == first.path) {
            return Err(Problem::new(entry.key_span.clone(), "this key is in the matrix twice"));
        }
        axes.push(axis);
    }
    Ok(())
}

fn shorten_labels(axes: &mut [Vec<Choice>]) {
    let lasts: Vec<Option<String>> = axes.iter().map(|it| it[0].path.last().cloned()).collect();
    for (axis, last) in axes.iter_mut().zip(&lasts) {
        let is_in_a_list = axis[0].path.len() > 2;
        if !is_in_a_list && lasts.iter().filter(|other| *other == last).count() == 1 {
            axis.iter_mut().for_each(|it| it.label.0 = last.clone().unwrap_or_default());
        }
    }
}

/// The one key and value of `root`.
pub(crate) fn choice(root: &Node, files: &Files) -> Result<Choice, Problem> {
    let root = Field::root(root, files);
    match root.entries()? {
        [entry] => Choice::new(&entry.key, entry, root.child(entry)),
        _ => Err(root.problem("expected one key and its value")),
    }
}

impl Choice {
    fn new(key: &str, entry: &Entry, value: Field) -> Result<Self, Problem> {
        let key_span = entry.key_span.clone();
        let path = full_path(key).map_err(|cause| Problem::new(key_span.clone(), cause))?;
        let label = (path.join("."), datum(value).to_string());
        Ok(Self { label, path, key_span, value: value.node.clone() })
    }

    fn is_a_whole_network(&self) -> bool {
        self.path[0] != "game_options"
            && self.path.last().is_some_and(|key| links::WHOLE_NETWORKS.contains(&key.as_str()))
    }
}

/// A link or session setting needs no section before it.
fn full_path(key: &str) -> Result<Vec<String>, String> {
    let mut path: Vec<String> = key.split('.').map(fold).collect();
    let sections = [
        ("network", links::SETTINGS),
        ("session", session::LIVE_KEYS),
        ("session", session::FIXED_KEYS),
        ("session", session::AUTHORITY_KEYS),
    ];
    let first = path[0].as_str();
    if FIXED_KEYS.contains(&first) {
        return Err(format!("`{first}` cannot be varied"));
    } else if path.len() > 8 {
        return Err("no key is that deep".to_owned());
    } else if let Some((section, _)) = sections.iter().find(|(_, keys)| keys.contains(&first)) {
        path.insert(0, (*section).to_owned());
    } else if !KEYS.contains(&first) {
        let known = sections.iter().flat_map(|(_, keys)| *keys).chain(KEYS).copied();
        return Err(format!("unknown key {}{}", quoted(first), names::hint(first, known)));
    }
    Ok(path)
}

/// A base's `matrix`, without the keys that the file `own` gives a value of its own.
pub(super) fn without_keys_of(own: &Node, matrix: &Node) -> Node {
    let is_given = |entry: &&Entry| {
        let path = full_path(&entry.key).unwrap_or_default();
        let given = path.iter().try_fold(own, |node, step| Some(&node.entry(step)?.value));
        !path.is_empty() && given.is_some() && !matches!(entry.value.kind, Kind::Map(_))
    };
    match &matrix.kind {
        Kind::Map(entries) => {
            matrix.with_entries(entries.iter().filter(|it| !is_given(it)).cloned().collect())
        }
        _ => matrix.clone(),
    }
}

/// Refuses a link or session setting whose values all give the same scenario, because something
/// else overrides it. `read` gives the scenario of a combination.
pub(crate) fn check_effect(
    all: &[Vec<Choice>],
    read: impl Fn(&[Choice]) -> Result<Scenario, Problem>,
) -> Result<(), Problem> {
    let Some(first) = all.first() else { return Ok(()) };
    let mut stride = 1;
    for (axis, choice) in first.iter().enumerate().rev() {
        let values: BTreeSet<&str> = all.iter().map(|it| it[axis].label.1.as_str()).collect();
        let has_next = |at: &usize| at / stride % values.len() + 1 < values.len();
        let is_as_next = |at: usize| matches!([at, at + stride].map(|it| read(&all[it])), [Ok(this), Ok(next)] if this.plays_as(&next));
        if values.len() > 1
            && (["network", "session"].contains(&choice.path[0].as_str())
                || choice.path.iter().any(|step| step == "access")
                    && ["access", "peers"].contains(&choice.path[0].as_str()))
            && (0..all.len()).filter(has_next).all(is_as_next)
        {
            let cause = "its values make no difference, as another key overrides it everywhere; \
                         vary that one, as in `links.0.ping`";
            return Err(Problem::new(choice.key_span.clone(), cause));
        }
        stride *= values.len();
    }
    Ok(())
}

/// The scenario with these choices made.
pub(crate) fn apply(root: &Node, choices: &[Choice]) -> Result<Node, Problem> {
    // A whole section first, so that a key within it is not lost.
    let mut choices: Vec<&Choice> = choices.iter().collect();
    choices.sort_by_key(|choice| (choice.path.len(), !choice.is_a_whole_network()));
    choices.into_iter().try_fold(root.clone(), |root, choice| {
        set(&root, 0, choice).map_err(|cause| Problem::new(choice.key_span.clone(), cause))
    })
}

fn set(node: &Node, depth: usize, choice: &Choice) -> Result<Node, String> {
    let Some(step) = choice.path.get(depth) else { return Ok(choice.value.clone()) };
    let here = || quoted(&choice.path[..depth].join("."));
    match &node.kind {
        Kind::Scalar(_) => {
            Err(format!("{} is a single value here, with no {}", here(), quoted(step)))
        }
        Kind::List(items) => {
            let named =
                items.iter().position(|item| item.name().is_some_and(|it| fold(it) == *step));
            let index = named.or(step.parse().ok()).filter(|&index| index < items.len());
            let index = index.ok_or_else(|| {
                format!("{} has no item {}; give a name, or count from 0", here(), quoted(step))
            })?;
            let mut items = items.to_vec();
            items[index] = set(&items[index], depth + 1, choice)?;
            Ok(node.with_items(items))
        }
        Kind::Empty if step.parse::<usize>().is_ok() => {
            Err(format!("{} has no item {}, as it is not given", here(), quoted(step)))
        }
        Kind::Map(_) | Kind::Empty => {
            let nothing = Node::empty(choice.key_span.clone());
            let inner = node.entry(step).map_or(&nothing, |entry| &entry.value);
            let is_replaced = |entry: &&Entry| {
                depth + 1 == choice.path.len()
                    && choice.is_a_whole_network()
                    && links::SETTINGS.contains(&&*entry.folded_key)
            };
            let kept = node.entries().iter().filter(|entry| !is_replaced(entry));
            Ok(node.with_entries(kept.cloned().collect()).overridden_by(&[Entry {
                key: step.as_str().into(),
                folded_key: step.as_str().into(),
                key_span: choice.key_span.clone(),
                value: set(inner, depth + 1, choice)?,
                is_merged: false,
            }]))
        }
    }
}

pub(crate) fn label(choices: &[Choice]) -> String {
    let each = choices.iter().map(|Choice { label: (key, value), .. }| format!("{key}={value}"));
    each.collect::<Vec<_>>().join(", ")
}

/// The name of the `index`th combination.
pub(crate) fn name(scenario: &str, choices: &[Choice], index: usize) -> String {
    if choices.is_empty() {
        return scenario.to_owned();
    }
    let name = format!("{scenario} [{}]", label(choices));
    if name.chars().count() <= MAX_NAME_CHARS {
        return name;
    }
    format!("{}... #{}", name.chars().take(MAX_NAME_CHARS - 10).collect::<String>(), index + 1)
}

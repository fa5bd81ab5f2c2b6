//! `extends`: a file laid over its base.

use std::path::{Path, PathBuf};

use super::access::SIDES;
use super::fields::Field;
use super::links::WHOLE_NETWORKS;
use super::{check_format, matrix};
use crate::Error;
use crate::error::Problem;
use crate::files::Files;
use crate::tree::{Entry, Kind, Node};

const MAX_BASES: usize = 16;

/// These speak of one file alone.
const OWN_KEYS: &[&str] = &["name", "description", "known_failure", "snapshot"];
/// These are overridden key by key.
const SECTIONS: &[&str] = &["session", "network", "expect", "game_options", "matrix"];

/// The tree of `file` over that of its base, and so on.
pub(crate) fn resolve(root: Node, file: &Path, files: &mut Files) -> Result<Node, Problem> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (mut chain, mut trees) = (vec![file.to_owned()], vec![root]);
    loop {
        let newest = Field::root(&trees[trees.len() - 1], files);
        check_format(newest, super::FORMAT)?;
        let Some(entry) = newest.node.entry("extends") else { break };
        let field = newest.child(entry);
        let path = files.resolve(&field.node.span, field.text()?);
        if let Some(first) = chain.iter().position(|earlier| real(earlier) == real(&path)) {
            return Err(field.problem(circle(&chain[first..])));
        } else if chain.len() > MAX_BASES {
            return Err(field.problem(format!("this is over the limit of {MAX_BASES} bases")));
        }
        let source = files.read_named(&path, 1).map_err(|cause| field.problem(cause))?;
        trees.push(add_base(files, &path, &source)?);
        chain.push(path);
    }
    Ok(trees.into_iter().rev().reduce(inherit).expect("the file's own tree is there"))
}

/// Any file can be named as a base, so a refusal quotes only one that has a scenario's keys.
fn add_base(files: &mut Files, path: &Path, source: &[u8]) -> Result<Node, Error> {
    let withhold = |error: Error, cause: &str| {
        let message = format!("{cause}; `lagstorm check` on this file says more");
        Error::unquoted(path, error.place.map_or([1, 1], |it| [it.line, it.column]), message)
    };
    let base = files.add(path, source).map_err(|it| withhold(it, "this base is not valid YAML"))?;
    let root = Field::root(&base, files);
    match root.fields(&[super::KEYS]) {
        Ok(_) => Ok(base),
        Err(it) => Err(withhold(files.locate(it), "this is not a key of a scenario")),
    }
}

fn circle(files: &[PathBuf]) -> String {
    let names: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    match &names[..] {
        [first, rest @ ..] if !rest.is_empty() => format!(
            "this makes a cycle: {first} extends {}, which extends {first}",
            rest.join(", which extends ")
        ),
        _ => "this makes a cycle: the file extends itself".to_owned(),
    }
}

fn inherit(base: Node, own: Node) -> Node {
    let kept = base.entries().iter().filter(|entry| !OWN_KEYS.contains(&&*entry.folded_key));
    let unvaried = |entry: &Entry| match &*entry.folded_key {
        "matrix" => Entry { value: matrix::without_keys_of(&own, &entry.value), ..entry.clone() },
        _ => entry.clone(),
    };
    let is_emptied = |it: &Entry| {
        &*it.folded_key == "matrix" && matches!(&it.value.kind, Kind::Map(keys) if keys.is_empty())
    };
    let base = own.with_entries(kept.map(unvaried).filter(|it| !is_emptied(it)).collect());
    let merge = |entry: &Entry| {
        let outer = || Some(&base.entry(&entry.folded_key)?.value);
        let value = match &*entry.folded_key {
            "tags" => outer().map(|it| it.with_items([it.items(), entry.value.items()].concat())),
            "access" => outer().map(|outer| lines(outer, &entry.value)),
            key if SECTIONS.contains(&key) => outer().map(|outer| section(outer, entry)),
            _ => None,
        };
        Entry { value: value.unwrap_or_else(|| entry.value.clone()), ..entry.clone() }
    };
    base.overridden_by(&own.entries().iter().map(merge).collect::<Vec<_>>())
}

fn section(outer: &Node, Entry { folded_key, value: own, .. }: &Entry) -> Node {
    let is_whole = &**folded_key == "network" && is_a_whole_network(own);
    if is_whole { own.clone() } else { laid_over(outer, own, |_, _, own| own.clone()) }
}

fn is_a_whole_network(settings: &Node) -> bool {
    WHOLE_NETWORKS.iter().any(|key| settings.entry(key).is_some())
}

/// One map over another. `merge` is given each key that both have, with the outer value and then the other.
fn laid_over(outer: &Node, own: &Node, merge: impl Fn(&str, &Node, &Node) -> Node) -> Node {
    if !matches!((&outer.kind, &own.kind), (Kind::Map(_), Kind::Map(_))) {
        return own.clone();
    }
    let merged = |entry: &Entry| match outer.entry(&entry.folded_key) {
        Some(it) => {
            Entry { value: merge(&entry.folded_key, &it.value, &entry.value), ..entry.clone() }
        }
        None => entry.clone(),
    };
    outer.overridden_by(&own.entries().iter().map(merged).collect::<Vec<_>>())
}

fn lines(outer: &Node, own: &Node) -> Node {
    laid_over(outer, own, |_, outer, own| line(outer, own))
}

/// A line, or one side of it. Its NAT stays even if its settings are replaced whole.
fn line(outer: &Node, own: &Node) -> Node {
    let is_kept = |entry: &&Entry| match &*entry.folded_key {
        "nat" => true,
        "nat_timeout" => own.entry("nat").is_none(),
        _ => !is_a_whole_network(own),
    };
    let kept = outer.with_entries(outer.entries().iter().filter(is_kept).cloned().collect());
    laid_over(
        &kept,
        own,
        |key, outer, own| {
            if SIDES.contains(&key) { line(outer, own) } else { own.clone() }
        },
    )
}

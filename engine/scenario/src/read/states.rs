//! `expect.state`: assertions on the game's own state.

use super::fields::{Field, Fields};
use super::{datum, frames};
use crate::error::{Problem, quoted};
use crate::{StateAssertion, When};

pub(super) const KEYS: &[&str] = &["path", "when", "frame"];
pub(super) const COMPARISONS: &[&str] = &["equals", "not_equals", "at_least", "at_most"];

const MAX_ASSERTIONS: usize = 1000;

pub(super) fn read(list: Field) -> Result<Vec<StateAssertion>, Problem> {
    if let Some(extra) = list.items().nth(MAX_ASSERTIONS) {
        return Err(extra.problem("this is over the limit of 1,000 assertions"));
    }
    list.items().map(assertion).collect()
}

fn assertion(item: Field) -> Result<StateAssertion, Problem> {
    let fields = item.fields(&[KEYS, COMPARISONS])?;
    if fields.present(COMPARISONS).is_empty() {
        return Err(item.problem(format!("needs one of `{}`", COMPARISONS.join("`, `"))));
    }
    let [at_least, at_most] = [fields.parse("at_least", number)?, fields.parse("at_most", number)?];
    if at_least.zip(at_most).is_some_and(|(least, most)| least > most) {
        return Err(fields.require("at_most")?.problem("this is less than `at_least`"));
    }
    Ok(StateAssertion {
        path: fields.require("path")?.parse(pointer)?,
        when: when(&fields)?,
        equals: fields.get("equals").map(datum),
        not_equals: fields.get("not_equals").map(datum),
        at_least,
        at_most,
    })
}

fn when(fields: &Fields) -> Result<When, Problem> {
    match (fields.get("when"), fields.get("frame")) {
        (Some(_), Some(frame)) => Err(frame.problem("give `when` or `frame`, not both")),
        (None, Some(frame)) => match frames(frame, u64::MAX)? {
            0 => Err(frame.problem("frames count from 1")),
            number => Ok(When::Frame(number)),
        },
        (Some(when), None) => when.named(),
        (None, None) => Ok(When::Always),
    }
}

/// `players[0].hp` and `players.0.hp` become `/players/0/hp`.
fn pointer(text: &str) -> Result<String, String> {
    match text.trim() {
        "" => Err("expected a field, as in `/players/0/hp`; `/` is the whole state".to_owned()),
        path if path.starts_with('/') => Ok(path.to_owned()),
        path => {
            let steps = path.split(['.', '/', '[', ']']).filter(|step| !step.is_empty());
            Ok(format!("/{}", steps.collect::<Vec<_>>().join("/")))
        }
    }
}

fn number(text: &str) -> Result<f64, String> {
    let number = text.trim().replace('−', "-").parse().ok().filter(|it: &f64| it.is_finite());
    number.ok_or_else(|| format!("expected a number such as `-1.5`, not {}", quoted(text)))
}

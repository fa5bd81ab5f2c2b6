//! `known_failure`: a ticket alone, or with the kinds of violation that it excuses.

use super::fields::Field;
use crate::error::Problem;
use crate::{NEVER_EXCUSED, names, violation_kinds};

pub(super) const KEYS: &[&str] = &["ticket", "fails"];

/// The ticket, and the kinds.
pub(super) fn read(field: Field) -> Result<(Option<String>, Vec<String>), Problem> {
    if field.is_word(&["false", "no"]) {
        return Ok((None, Vec::new()));
    } else if !field.is_map() {
        return Ok((Some(ticket(field)?), Vec::new()));
    }
    let fields = field.fields(&[KEYS])?;
    let ticket = ticket(fields.require("ticket")?)?;
    Ok((Some(ticket), fields.read("fails", kinds)?.unwrap_or_default()))
}

fn ticket(field: Field) -> Result<String, Problem> {
    if field.is_empty() || field.is_word(&["", "true", "yes"]) {
        // An unquoted `#123` is a comment.
        return Err(field.problem("needs the bug's ticket, as in `GAME-123` or `\"#123\"`"));
    }
    Ok(field.text()?.trim().to_owned())
}

fn kinds(list: Field) -> Result<Vec<String>, Problem> {
    if list.items().len() == 0 {
        return Err(list.problem("needs at least one kind of violation, as in `[desync]`"));
    }
    let all = violation_kinds::all();
    let kind = |typed: &str| {
        let kinds = all.iter().map(String::as_str);
        match &all[names::find("kind of violation", typed, kinds)?] {
            kind if kind == NEVER_EXCUSED => Err(format!(
                "`{kind}` cannot be excused, as the run then no longer tests what it was written for"
            )),
            kind => Ok(kind.clone()),
        }
    };
    let mut kinds = list.items().map(|item| item.parse(kind)).collect::<Result<Vec<_>, _>>()?;
    kinds.sort();
    kinds.dedup();
    Ok(kinds)
}

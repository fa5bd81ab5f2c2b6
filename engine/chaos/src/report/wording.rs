//! Values and differences, as messages give them.

use lagstorm_core::{Difference, Value};

const MAX_SHOWN_VALUE_CHARS: usize = 60;

/// A value in a message.
pub(crate) fn shown(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(MAX_SHOWN_VALUE_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// The first difference in words, starting with a colon; empty if there is none.
pub(crate) fn describe(diff: &[Difference], here: &str, there: &str) -> String {
    let Some(Difference { path, local, remote, .. }) = diff.first() else { return String::new() };
    let shown = |value: &Option<Value>| value.as_ref().map_or("missing".to_owned(), shown);
    let others = match diff.len() - 1 {
        0 => String::new(),
        1 => " (and 1 more field)".to_owned(),
        more => format!(" (and {more} more fields)"),
    };
    let path = if path.is_empty() { "the state" } else { path };
    format!(": {path} is {} {here} and {} {there}{others}", shown(local), shown(remote))
}

//! The fields in which two states differ, side by side.

use anstyle::Style;
use lagstorm_core::shortened_path;
use lagstorm_rollback::{Difference, Dump, Value};

use crate::style::{BAD, FAINT, STRONG, shortened};
use crate::{counted, printable, table};

const MAX_SHOWN_FIELDS: usize = 8;
const MAX_PATH_WIDTH: usize = 56;

/// `text` with each line set in by two spaces.
pub(crate) fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}\n")).collect()
}

pub(crate) fn notes(notes: &[String]) -> String {
    notes.iter().map(|note| format!("  {}\n", printable(note))).collect()
}

pub(crate) fn failure_heading(text: &str) -> String {
    format!("{BAD}FAIL{BAD:#} {STRONG}{text}{STRONG:#}\n")
}

/// `headings` are those of the path and of each side.
pub(crate) fn field_table(headings: [&str; 3], diff: &[Difference]) -> String {
    let cells = |style: Style, texts: [&str; 3]| texts.map(|text| (style, shortened(text, 40)));
    let mut rows = vec![cells(FAINT, headings)];
    for difference in diff.iter().take(MAX_SHOWN_FIELDS) {
        let [local, remote] = [&difference.local, &difference.remote]
            .map(|value| value.as_ref().map_or("missing".to_owned(), Value::to_string));
        let mut row = cells(Style::new(), ["", &local, &remote]);
        row[0].1 = printable(&shortened_path(&difference.path, MAX_PATH_WIDTH));
        rows.push(row);
    }
    let mut text = if diff.is_empty() { String::new() } else { table::render(&rows, 1..3) };
    if let Some(more @ 1..) = diff.len().checked_sub(MAX_SHOWN_FIELDS) {
        text += &format!("and {}", counted(more, "more field"));
    }
    indented(&text)
}

/// A dump's frame, its differing fields side by side, and its notes.
pub fn desync_details(dump: &Dump) -> String {
    failure_heading(&format!("frame {} differs", dump.frame))
        + &field_table(["field", &dump.peers[0].name, &dump.peers[1].name], &dump.diff)
        + &notes(&dump.notes)
}

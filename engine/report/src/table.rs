//! Columns that line up.

use std::fmt::Write;
use std::ops::Range;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

pub(crate) type Cell = (Style, String);

/// The columns in `numbers` are set to the right, and the others to the left.
pub(crate) fn render(rows: &[impl AsRef<[Cell]>], numbers: Range<usize>) -> String {
    let rows = || rows.iter().map(AsRef::as_ref);
    let width = |column: usize| rows().map(|row| row[column].1.width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows().next().map_or(0, <[Cell]>::len)).map(width).collect();
    let mut out = String::new();
    for row in rows() {
        // Spaces wait for the next text, so that no line ends in any.
        let mut spaces = 0;
        for (column, (style, text)) in row.iter().enumerate() {
            let padding = widths[column] - text.width();
            let before = if numbers.contains(&column) { padding } else { 0 };
            spaces += before;
            if !text.is_empty() {
                let _ = write!(out, "{:spaces$}{style}{}{style:#}", "", text.trim_end());
                spaces = text.len() - text.trim_end().len();
            }
            spaces += padding - before + 2;
        }
        out.push('\n');
    }
    out
}

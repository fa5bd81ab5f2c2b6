//! A table's text as rows of cells.

use std::ops::Range;

use csv::{ReaderBuilder, StringRecord};

use crate::error::Problem;

/// How many rows are looked at to tell what kind of table it is.
pub(super) const SAMPLE_ROWS: usize = 100;
/// No file has it between cells.
const NO_SEPARATOR: u8 = 0;

#[derive(Clone)]
pub(super) struct Row {
    /// Trimmed, and without the empty ones at the end.
    pub(super) cells: Vec<String>,
    pub(super) span: Range<usize>,
    pub(super) blank_lines_before: usize,
}

impl Row {
    pub(super) fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", String::as_str)
    }

    pub(super) fn is_comment(&self) -> bool {
        self.cell(0).starts_with('#') || self.cell(0).starts_with("//")
    }

    /// Where a cell is in `text`; the whole row, if the cell is empty.
    pub(super) fn span_of(&self, index: usize, text: &str) -> Range<usize> {
        let mut found = self.span.start..self.span.start;
        for cell in self.cells.iter().take(index + 1) {
            let rest = text.get(found.end..self.span.end).unwrap_or_default();
            let start = found.end + rest.find(cell.as_str()).unwrap_or(0);
            found = start..start + cell.len();
        }
        if self.cell(index).is_empty() { self.span.clone() } else { found }
    }

    pub(super) fn problem(&self, cause: impl Into<String>) -> Problem {
        Problem::new(self.span.clone(), cause)
    }
}

fn unquoted(line: &str) -> String {
    line.split('"').step_by(2).collect()
}

/// What most lines of figures have between their cells. A space stands for any white space.
pub(super) fn separator(text: &str) -> u8 {
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let lines: Vec<&str> = lines.take(SAMPLE_ROWS).collect();
    let declared = lines.first().and_then(|line| line.trim_matches('"').strip_prefix("sep="));
    if let Some(&separator) =
        declared.and_then(|it| it.as_bytes().first().filter(|it| it.is_ascii()))
    {
        return separator;
    }
    let is_figures = |line: &&str| {
        line.trim_start_matches([' ', '\t', '"']).starts_with(|c: char| c.is_ascii_digit())
    };
    // A title may start with a digit too.
    let has_comma = |line: &&str| is_figures(line) && unquoted(line).contains(',');
    let first = lines.iter().position(is_figures).unwrap_or(0);
    let first_with_comma = lines.iter().position(has_comma).unwrap_or(first);
    let figures: Vec<String> = lines[first..].iter().map(|line| unquoted(line)).collect();
    let header = first_with_comma.checked_sub(1).map(|above| unquoted(lines[above]));
    // A comma is a decimal one if the header has none, or if spaces part the cells of every line.
    let is_spaced = |line: &String| {
        !line.contains([':', '.'])
            && !line.contains(", ")
            && with_units_joined(line.split_whitespace()).len() > 1
    };
    let has_decimal_commas =
        header.map_or_else(|| figures.iter().all(is_spaced), |header| !header.contains(','));
    let separates = |&separator: &char| {
        let has_it = |line: &&String| line.trim_matches(' ').contains(separator);
        figures.iter().filter(has_it).count() * 2 > figures.len()
            && !(separator == ',' && has_decimal_commas)
    };
    let ends_in_unit = |line: &String| line.split_whitespace().skip(1).eq(["ms"]);
    match ['\t', ';', '|', ',', ' '].into_iter().find(separates) {
        Some(' ') if figures.iter().any(ends_in_unit) => NO_SEPARATOR,
        found => found.map_or(NO_SEPARATOR, |separator| separator as u8),
    }
}

/// With a space for `separator`, `text` has no tabs.
pub(super) fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    let (mut reader, mut record) = (builder.from_reader(text.as_bytes()), StringRecord::new());
    std::iter::from_fn(move || {
        let after_last = reader.position().byte() as usize;
        // Text in memory, in rows of any length, cannot fail to be read.
        reader.read_record(&mut record).ok().filter(|&is_read| is_read)?;
        let blank_lines_before =
            text.bytes().skip(after_last).take_while(|&it| it == b'\n').count();
        let span = after_last + blank_lines_before..reader.position().byte() as usize;
        // A quote after a space is not one to the reader.
        let cells = record.iter().map(|cell| cell.trim().trim_matches('"').trim());
        let mut cells: Vec<String> = match separator {
            b' ' => with_units_joined(cells.filter(|cell| !cell.is_empty())),
            _ => cells.map(str::to_owned).collect(),
        };
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        Some(Row { cells, span, blank_lines_before })
    })
}

/// Between spaces, `delay (ms)` and `23 ms` are each one cell.
fn with_units_joined<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut cells: Vec<String> = Vec::new();
    for word in words {
        let continues = word.starts_with(['(', '[']) || ["ms", "AM", "PM", "UTC"].contains(&word);
        match cells.last_mut() {
            Some(last) if continues || last == "#" => *last += &format!(" {word}"),
            _ => cells.push(word.to_owned()),
        }
    }
    cells
}

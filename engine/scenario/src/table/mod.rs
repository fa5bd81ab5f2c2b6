//! Tables as scripts and spreadsheets save them, a row at a time. Traces and the analyzer's packet
//! logs are both read here, so that a name, a unit or a lost probe means the same in each.

#![allow(missing_docs, clippy::missing_errors_doc)]

pub(crate) mod clock;
pub(crate) mod figures;
mod lines;
pub(crate) mod names;
pub(crate) mod numbers;

use std::io::{Cursor, SeekFrom};

use csv::StringRecord;
pub use lines::{Line, LineError, Lines};
use names::is_among;
pub use names::{Meaning, Name};

/// What a cell should have been.
pub type Expected = &'static str;

pub const MAX_COLUMNS: usize = 1024;
/// No line has it between cells.
const NO_SEPARATOR: u8 = 0;
const TOTALS: &str = "total totals sum average avg mean median min max";

pub struct Column {
    pub name: Name,
    notation: numbers::Notation,
    clock: clock::Clock,
}

pub struct Table {
    pub columns: Vec<Column>,
    /// The row that was last taken: trimmed, and without the empty cells at its end.
    pub cells: StringRecord,
    /// Empty if there is none.
    pub(crate) header: StringRecord,
    pub(crate) separator: u8,
    /// It is fed a line at a time, so that a row is handed on as soon as it has come.
    reader: csv::Reader<Cursor<Vec<u8>>>,
    untrimmed: StringRecord,
}

impl Table {
    /// One with no header. A space for `separator` stands for any white space.
    pub fn new(separator: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(Cursor::default());
        let [cells, header, untrimmed] = Default::default();
        Self { columns: Vec::new(), cells, header, separator, reader, untrimmed }
    }

    /// The line as cells, in each way that it could be parted, the likeliest first.
    pub(crate) fn splits_of(line: &str) -> impl Iterator<Item = Self> {
        let count = |separator: &u8| line.bytes().filter(|byte| byte == separator).count();
        let mut separators = Vec::from(*b"\t;|,");
        separators.sort_by_key(|separator| std::cmp::Reverse(count(separator)));
        separators.push(b' ');
        separators.retain(|separator| count(separator) > 0);
        let split = move |separator| {
            let mut table = Self::new(separator);
            table.split(line);
            (table.cells.len() <= MAX_COLUMNS).then_some(table)
        };
        separators.into_iter().chain([NO_SEPARATOR]).filter_map(split)
    }

    /// The tables that the line could be the header of, the likeliest first.
    pub fn headed_by(line: &str) -> impl Iterator<Item = Self> {
        Self::splits_of(line.strip_prefix("# ").unwrap_or(line)).map(|mut table| {
            table.header = table.cells.clone();
            table.header.clone().iter().for_each(|name| table.add_column(name));
            table
        })
    }

    pub fn add_column(&mut self, name: &str) {
        let (notation, clock) = Default::default();
        self.columns.push(Column { name: Name::new(name), notation, clock });
    }

    pub fn cell(&self, index: usize) -> &str {
        self.cells.get(index).unwrap_or("")
    }

    /// The columns that have such a meaning.
    pub fn all(&self, is_wanted: fn(Meaning) -> bool) -> impl Iterator<Item = usize> + Clone {
        (0..self.columns.len()).filter(move |&index| is_wanted(self.columns[index].name.meaning))
    }

    pub fn time_column(&self) -> Option<usize> {
        let rank = |&index: &usize| {
            if let Meaning::Time(rank) = self.columns[index].name.meaning { rank } else { 0 }
        };
        self.all(|it| matches!(it, Meaning::Time(_))).min_by_key(rank)
    }

    /// An error if several are as likely.
    pub fn round_trip_column(&self) -> Result<Option<usize>, String> {
        let ranked = |rank| {
            let has_rank =
                move |&index: &usize| self.columns[index].name.meaning == Meaning::RoundTrip(rank);
            Some(Vec::from_iter((0..self.columns.len()).filter(has_rank)))
                .filter(|it| !it.is_empty())
        };
        let mut best = (0..3).find_map(ranked).unwrap_or_default();
        // PowerShell's `Ping` numbers the probes, beside their `Latency` and `Status`.
        if best.len() == 2 && self.all(|it| it == Meaning::Status).next().is_some() {
            best.retain(|&index| self.columns[index].name.key != "ping");
        }
        match best[..] {
            [a, b, ..] => {
                Err(format!("columns {} and {} are both named like round trips", a + 1, b + 1))
            }
            _ => Ok(best.pop()),
        }
    }

    fn split(&mut self, line: &str) {
        let is_spaced = self.separator == b' ';
        let bytes = self.reader.get_mut().get_mut();
        bytes.clear();
        bytes.extend(line.bytes().map(|byte| if is_spaced && byte == b'\t' { b' ' } else { byte }));
        // Text in memory, in rows of any length, cannot fail to be read.
        let _ = (self.reader.seek_raw(SeekFrom::Start(0), csv::Position::new()))
            .and_then(|()| self.reader.read_record(&mut self.untrimmed));
        // A quote after a space is not one to the reader.
        let is_padding = |c: char| c.is_whitespace() || matches!(c, '"' | '\u{feff}' | '\u{1a}');
        let cells = self.untrimmed.iter().map(|cell| cell.trim_matches(is_padding));
        self.cells.clear();
        if is_spaced {
            self.cells.extend(joined(cells.filter(|cell| !cell.is_empty()), self.header.len()));
        } else {
            self.cells.extend(cells);
        }
        self.cells.truncate(
            self.cells.len() - self.cells.iter().rev().take_while(|it| it.is_empty()).count(),
        );
    }

    /// Gives whether the line is a row of figures, and not a comment, units, totals or the header again.
    pub fn take(&mut self, line: &str) -> Result<bool, &'static str> {
        self.split(line);
        let first = self.cell(0);
        let is_error_value = figures::is_lost(first) || first.ends_with('!');
        let is_comment =
            ["#", "//", "```"].iter().any(|it| first.starts_with(it)) && !is_error_value;
        let has_no_time = || !self.cell(self.time_column().unwrap_or(0)).contains(char::is_numeric);
        // Logs that were joined have a header each.
        if self.cells.is_empty()
            || is_comment
            || self.cells == self.header
            || (is_among(first, TOTALS) && has_no_time())
        {
            return Ok(false);
        } else if self.cells.len() > MAX_COLUMNS {
            return Err("this row is over the limit of 1,024 cells");
        } else if self.header.is_empty() {
            (self.columns.len()..self.cells.len()).for_each(|_| self.add_column(""));
        } else if self.separator == b',' && self.cells.len() > self.header.len() {
            return Err("this row has more cells than the header; is a decimal comma unquoted?");
        } else if self.take_units() {
            return Ok(false);
        }
        Ok(true)
    }

    /// Gives whether the row has the units of the columns, or is only a rule.
    fn take_units(&mut self) -> bool {
        let unit = |cell: &str| numbers::micros_per(cell.trim_matches(['(', ')', '[', ']']));
        let text = self.cells.as_slice();
        let is_a_rule = (text.len() > 2 || self.cells.len() > 1) && text.chars().all(|c| c == '-');
        let is_units = !text.contains(char::is_numeric)
            && (self.cells.iter().any(|cell| unit(cell).is_some())
                || is_a_rule
                || text.starts_with('('));
        for (column, cell) in self.columns.iter_mut().zip(&self.cells).filter(|_| is_units) {
            column.name.unit = unit(cell).or(column.name.unit);
        }
        is_units
    }

    /// Notes how the row writes its numbers, for a reader that goes through the rows twice.
    pub(crate) fn learn(&mut self) {
        self.columns
            .iter_mut()
            .zip(&self.cells)
            .for_each(|(column, cell)| column.notation.learn(cell));
    }
}

/// Between spaces, `delay (ms)` and `23 ms` are each one cell. So are a date and a time of day, in
/// a row that would otherwise be too wide.
fn joined<'a>(words: impl Iterator<Item = &'a str>, width: usize) -> Vec<String> {
    let mut cells: Vec<String> = Vec::new();
    for word in words {
        match cells.last_mut() {
            Some(last)
                if word.starts_with(['(', '[']) || ["ms", "AM", "PM", "UTC"].contains(&word) =>
            {
                *last += &format!(" {word}");
            }
            _ => cells.push(word.to_owned()),
        }
    }
    if cells.len() > width.max(1)
        && cells[0].matches(['-', '/', '.']).count() == 2
        && cells[1].contains(':')
    {
        cells[0] = format!("{} {}", cells[0].clone(), cells.remove(1));
    }
    cells
}

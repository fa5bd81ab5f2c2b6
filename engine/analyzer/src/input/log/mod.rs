//! Packet logs: CSV with a header, or JSON Lines.

mod columns;
mod lines;
mod rows;
mod values;

use columns::Column;
use lines::Lines;
use rows::Rows;
use serde_json::Value;

use super::{Buffer, Error, Flaw, Sink};

const DELIMITERS: [u8; 4] = *b",;\t|";

/// So many lines of titles may come before a log's first.
const MAX_TITLES: usize = 10;

pub(super) fn read(buffer: &mut Buffer, sink: Sink) -> Result<Option<Flaw>, Error> {
    let (mut lines, mut rows, mut layout) = (Lines::new(buffer)?, Rows::default(), None);
    // Why each line so far is not the first.
    let mut titles = Vec::new();
    while let Some(line) = lines.next()?.filter(|_| layout.is_some() || titles.len() <= MAX_TITLES)
    {
        let text = line.text.trim_matches([' ', '\u{feff}', '\u{a0}', '\u{1a}']);
        let is_comment = text == "#" || text.starts_with("# ");
        let outcome = match &mut layout {
            _ if text.trim().is_empty() => continue,
            None => match Layout::beginning_with(text) {
                Ok(found) => layout.insert(found).take(text, &mut rows, sink),
                Err(cause) if text.starts_with('{') => return Err(Error::NotACapture(cause)),
                Err(cause) => {
                    titles.extend((!is_comment).then_some(cause));
                    continue;
                }
            },
            Some(_) if is_comment => continue,
            Some(layout) => layout.take(text, &mut rows, sink),
        };
        match outcome {
            Err(_) if !line.is_ended && rows.count() > 0 => {
                return Ok(Some(Flaw::HalfALine(line.number)));
            }
            Err(message) => return Err(Error::Log { line: line.number, message }),
            Ok(()) => {}
        }
    }
    let cause =
        titles.into_iter().next().unwrap_or("it has only blank lines and comments".to_owned());
    layout.map(|_| None).ok_or(Error::NotACapture(cause))
}

enum Layout {
    Csv(Csv),
    Json,
}

impl Layout {
    fn beginning_with(line: &str) -> Result<Self, String> {
        if !line.starts_with(['{', '[']) {
            return Csv::new(line).map(Self::Csv);
        }
        columns::check(json_cells(line)?.iter().map(|(column, _)| *column)).map(|()| Self::Json)
    }

    fn take(&mut self, line: &str, rows: &mut Rows, sink: Sink) -> Result<(), String> {
        match self {
            Self::Csv(csv) => csv.take(line, rows, sink),
            Self::Json => rows.take(
                json_cells(line)?.iter().map(|(column, text)| (*column, text.as_str())),
                sink,
            ),
        }
    }
}

struct Csv {
    header: String,
    columns: Vec<Option<Column>>,
    /// It is fed a line at a time, so that a row is handed on as soon as it has come.
    reader: Box<csv::Reader<std::io::Cursor<Vec<u8>>>>,
    cells: csv::StringRecord,
}

impl Csv {
    fn new(header: &str) -> Result<Self, String> {
        let count = |delimiter: &u8| header.bytes().filter(|byte| byte == delimiter).count();
        let delimiter = DELIMITERS.into_iter().max_by_key(count).unwrap_or(b',');
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(Default::default());
        let mut csv = Self {
            header: header.to_owned(),
            columns: Vec::new(),
            reader: reader.into(),
            cells: Default::default(),
        };
        csv.split(header)?;
        csv.columns = csv.cells.iter().map(Column::named).collect();
        columns::check(csv.columns.iter().flatten().copied())?;
        while csv.columns.pop_if(|column| column.is_none()).is_some() {}
        Ok(csv)
    }

    fn split(&mut self, line: &str) -> Result<(), String> {
        let bytes = self.reader.get_mut().get_mut();
        bytes.clear();
        bytes.extend(line.as_bytes());
        (self.reader.seek_raw(std::io::SeekFrom::Start(0), csv::Position::new()))
            .and_then(|()| self.reader.read_record(&mut self.cells))
            .map(drop)
            .map_err(|error| error.to_string())
    }

    fn take(&mut self, line: &str, rows: &mut Rows, sink: Sink) -> Result<(), String> {
        if line.matches('"').count() % 2 == 1 {
            return Err("a quote is not closed on its line".to_owned());
        }
        self.split(line)?;
        // Logs that were joined have a header each, and spreadsheets leave rows of empty cells.
        if line == self.header || self.cells.iter().all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        let cells = self.columns.iter().zip(&self.cells);
        rows.take(cells.filter_map(|(column, cell)| Some(((*column)?, cell))), sink)
    }
}

fn json_cells(line: &str) -> Result<Vec<(Column, String)>, String> {
    let object: serde_json::Map<String, Value> = serde_json::from_str(line).map_err(|error| {
        format!(
            "expected one JSON object on a line, but it goes wrong at column {}",
            error.column()
        )
    })?;
    let cell = |(key, value): (String, Value)| match value {
        Value::Null => None,
        Value::String(text) => Some((Column::named(&key)?, text)),
        other => Some((Column::named(&key)?, other.to_string())),
    };
    Ok(object.into_iter().filter_map(cell).collect())
}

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

pub(super) fn read(buffer: &mut Buffer, sink: Sink) -> Result<Option<Flaw>, Error> {
    let (mut lines, mut rows, mut layout) = (Lines::new(buffer)?, Rows::default(), None);
    while let Some(line) = lines.next()? {
        let text = line.text.trim_matches([' ', '\u{feff}', '\u{a0}', '\u{1a}']);
        // Excel writes `sep=;` before the header.
        if text.trim().is_empty() || text.starts_with('#') || text.starts_with("sep=") {
            continue;
        }
        let outcome = match &mut layout {
            None if !text.starts_with('{') => {
                layout = Some(Layout::Csv(Csv::new(text).map_err(Error::NotACapture)?));
                continue;
            }
            None => {
                layout = Some(Layout::Json);
                let cells = json_cells(text).map_err(Error::NotACapture)?;
                columns::check(cells.iter().map(|(column, _)| *column))
                    .map_err(Error::NotACapture)?;
                take_json(text, &mut rows, sink)
            }
            Some(Layout::Json) => take_json(text, &mut rows, sink),
            Some(Layout::Csv(csv)) => csv.take(text, &mut rows, sink),
        };
        match outcome {
            Err(_) if !line.is_ended && rows.count() > 0 => {
                return Ok(Some(Flaw::HalfALine(line.number)));
            }
            Err(message) => return Err(Error::Log { line: line.number, message }),
            Ok(()) => {}
        }
    }
    layout
        .map(|_| None)
        .ok_or(Error::NotACapture("it has only blank lines and comments".to_owned()))
}

enum Layout {
    Csv(Csv),
    Json,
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

fn take_json(line: &str, rows: &mut Rows, sink: Sink) -> Result<(), String> {
    rows.take(json_cells(line)?.iter().map(|(column, text)| (*column, text.as_str())), sink)
}

//! Packet logs: CSV with a header, or JSON Lines.

mod columns;
mod rows;
mod values;

use columns::Column;
use indexmap::IndexSet;
use lagstorm_scenario::table::{LineError, Lines, MAX_COLUMNS, Table};
use rows::Rows;
use serde_json::Value;

use super::{Buffer, Error, Flaw, Sink};

/// So many lines of titles may come before a log's first.
const MAX_TITLES: usize = 10;

pub(super) fn read(buffer: &mut Buffer, sink: Sink) -> Result<Option<Flaw>, Error> {
    let (mut lines, mut rows, mut log) = (Lines::new(buffer), Rows::default(), None::<Log>);
    // Why each line so far is not the first.
    let mut titles = Vec::new();
    while log.is_some() || titles.len() <= MAX_TITLES {
        let line = match lines.read() {
            Ok(Some(line)) => line,
            Ok(None) => break,
            Err(LineError::Io(error)) => return Err(error.into()),
            Err(LineError::CutOff(line)) if rows.count() > 0 => {
                return Ok(Some(Flaw::HalfALine(line)));
            }
            Err(LineError::CutOff(line)) => {
                return Err(Error::Log { line, message: "it is cut off".to_owned() });
            }
            Err(LineError::Refused(line, cause)) if log.is_some() => {
                return Err(Error::Log { line, message: cause.to_owned() });
            }
            Err(LineError::Refused(_, cause)) => {
                return Err(Error::NotACapture(format!(
                    "it does not start as pcap or pcapng does, and {cause}"
                )));
            }
        };
        let text = line.text.trim_matches([' ', '\u{feff}', '\u{a0}', '\u{1a}']);
        let is_comment = text.starts_with('#') || text.starts_with("```");
        let outcome = match &mut log {
            _ if text.trim().is_empty() => continue,
            None => match Log::beginning_with(text) {
                Ok(found) => log.insert(found).take(text, &mut rows, sink),
                Err(cause) if text.starts_with('{') => return Err(Error::NotACapture(cause)),
                Err(cause) => {
                    titles.extend((!is_comment).then_some(cause));
                    continue;
                }
            },
            Some(log) if is_comment && log.json_keys.is_some() => continue,
            Some(log) => log.take(text, &mut rows, sink),
        };
        match outcome {
            Err(_) if !line.is_ended && rows.count() > 0 => {
                return Ok(Some(Flaw::HalfALine(line.number)));
            }
            Err(message) => return Err(Error::Log { line: line.number, message }),
            Ok(()) => {}
        }
    }
    // A title lacks every column, which makes for the longest message.
    let cause = titles.into_iter().min_by_key(String::len);
    let cause = cause.unwrap_or("it has only blank lines and comments".to_owned());
    log.map(|_| None).ok_or(Error::NotACapture(cause))
}

struct Log {
    table: Table,
    columns: Vec<(usize, Column)>,
    /// JSON Lines are a table that gains a column for each new key.
    json_keys: Option<IndexSet<String>>,
}

impl Log {
    fn beginning_with(line: &str) -> Result<Self, String> {
        if line.starts_with(['{', '[']) {
            let mut log = Self {
                table: Table::new(b','),
                columns: Vec::new(),
                json_keys: Some(IndexSet::new()),
            };
            log.take_json(line)?;
            return columns::of(&log.table).map(|_| log);
        }
        let mut logs = Table::headed_by(line)
            .map(|table| Ok(Self { columns: columns::of(&table)?, table, json_keys: None }));
        let likeliest = logs.next().unwrap_or_else(|| Err("it has over 1,024 columns".to_owned()));
        likeliest.or_else(|cause| logs.find_map(Result::ok).ok_or(cause))
    }

    fn take(&mut self, line: &str, rows: &mut Rows, sink: Sink) -> Result<(), String> {
        if self.json_keys.is_some() {
            self.take_json(line)?;
        } else if !self.table.take(line)? {
            return Ok(());
        }
        rows.take(&mut self.table, &self.columns, sink)
    }

    fn take_json(&mut self, line: &str) -> Result<(), String> {
        let object: serde_json::Map<String, Value> =
            serde_json::from_str(line).map_err(|error| {
                format!(
                    "expected one JSON object on a line, but it goes wrong at column {}",
                    error.column()
                )
            })?;
        let keys = self.json_keys.get_or_insert_default();
        let known = keys.len();
        for key in object.keys() {
            if keys.len() == MAX_COLUMNS && !keys.contains(key) {
                return Err("this is over the limit of 1,024 different keys".to_owned());
            } else if !keys.contains(key) && keys.insert(key.clone()) {
                self.table.add_column(key);
            }
        }
        self.table.cells.clear();
        for key in keys.iter() {
            match object.get(key) {
                None | Some(Value::Null) => self.table.cells.push_field(""),
                Some(Value::String(text)) => self.table.cells.push_field(text.trim()),
                Some(other) => self.table.cells.push_field(&other.to_string()),
            }
        }
        if keys.len() > known {
            self.columns = columns::of(&self.table)?;
        }
        Ok(())
    }
}

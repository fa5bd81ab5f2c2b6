//! The files that Lagstorm writes, told apart by what is in them.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use lagstorm_analyzer::{Comparison, Report};
use lagstorm_bots::Model;
use lagstorm_chaos::hunt::HuntReport;
use lagstorm_chaos::playback::{PrintedState, SavedReport};
use lagstorm_chaos::sweep::SweepReport;
use lagstorm_replay::ReplayFile;
use lagstorm_rollback::Dump;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::de::IoRead;

use crate::commands::{FORMAT, Refusal};

const MAX_BYTES: u64 = 1 << 30;
const TOO_LARGE: &str = "it is over 1 GiB";
const EMPTY: &str = "it is empty";
const UNKNOWN: &str = "it is not a replay, dump or report";

pub(crate) enum Saved {
    Replay(Box<ReplayFile>),
    Dump(Box<Dump>),
    Report(SavedReport),
    Hunt(Box<HuntReport>),
    Sweep(Box<SweepReport>),
    State(PrintedState),
    Analysis(Box<Report>),
    Regions(Comparison),
    Model(Model),
}

/// The keys of the file's first JSON value that say what it is.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Label {
    kind: Option<String>,
    format: Option<u64>,
    runs: Option<IgnoredAny>,
}

pub(crate) fn refusal(path: &Path, cause: impl ToString) -> Refusal {
    Refusal::File(path.to_owned(), cause.to_string())
}

impl Saved {
    pub(crate) fn open(path: &Path) -> Result<Self, Refusal> {
        // A replay or a report of runs can be of any size, so it is not held. A pipe cannot be read twice.
        let mut file = path.is_file().then(|| open_json(path)).transpose()?;
        let label = file
            .as_mut()
            .map(|it| Label::deserialize(&mut serde_json::Deserializer::from_reader(it)));
        match label.and_then(Result::ok).zip(file) {
            Some((Label { kind: None, format: Some(format), runs: Some(_) }, _)) => {
                check_format("report", format, SavedReport::FORMAT)
                    .map_err(|it| refusal(path, it))?;
                stream(path, |json| SavedReport::deserialize(json)).map(Self::Report)
            }
            Some((Label { kind: Some(kind), .. }, file)) if kind == "replay" => {
                let replay = ReplayFile::open(file.into_inner()).map_err(|it| refusal(path, it))?;
                Ok(Self::Replay(replay.into()))
            }
            _ => Self::parse(read_json(path)?).map_err(|cause| refusal(path, cause)),
        }
    }

    fn parse(file: Vec<u8>) -> Result<Self, String> {
        let json = &file[..];
        let label = Label::deserialize(&mut serde_json::Deserializer::from_slice(json));
        let label = label.map_err(|error| match error.line() {
            line if error.is_eof() => format!("it is cut off at line {line}, too early to be read"),
            2.. if error.is_syntax() => format!("its JSON is broken: {error}"),
            _ => format!("{UNKNOWN}: {error}"),
        })?;
        let read = match (label.kind.as_deref(), label.format) {
            (Some("replay"), _) => {
                ReplayFile::open(Cursor::new(file)).map(Box::new).map(Self::Replay)
            }
            (Some("dump"), _) => Dump::from_json(json).map(Box::new).map(Self::Dump),
            (Some("model"), _) => return Model::read(json).map(Self::Model),
            (Some("state"), Some(format)) => {
                return document(json, "state", format, FORMAT).map(Self::State);
            }
            (Some("analysis"), Some(format)) => {
                return document(json, "report", format, Report::FORMAT).map(Self::Analysis);
            }
            (Some("regions"), Some(format)) => {
                return document(json, "report", format, Comparison::FORMAT).map(Self::Regions);
            }
            (Some("hunt"), Some(format)) => {
                return document(json, "report", format, HuntReport::FORMAT).map(Self::Hunt);
            }
            (Some("sweep"), Some(format)) => {
                let sweep: Box<SweepReport> =
                    document(json, "report", format, SweepReport::FORMAT)?;
                let cause = "this is not a valid report: its cells do not fit its axes and mode";
                return if sweep.is_whole() {
                    Ok(Self::Sweep(sweep))
                } else {
                    Err(cause.to_owned())
                };
            }
            (None, Some(format)) if label.runs.is_some() => {
                return document(json, "report", format, SavedReport::FORMAT).map(Self::Report);
            }
            (kind, _) => {
                let named = |what| format!("it is {what}, not a replay, dump or report");
                return Err(kind.and_then(other_output).map_or(UNKNOWN.to_owned(), named));
            }
        };
        read.map_err(|error| error.to_string())
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Replay(_) => "replay",
            Self::Dump(_) => "dump",
            Self::Report(_)
            | Self::Hunt(_)
            | Self::Sweep(_)
            | Self::Analysis(_)
            | Self::Regions(_) => "report",
            Self::State(_) => "state",
            Self::Model(_) => "model",
        }
    }
}

/// The documents that commands print and none reads.
fn other_output(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "export" => "an export from `replay --export`",
        "match" => "a match's result from `match --json`",
        "shrink" => "a result from `shrink --json`",
        "review" => "a list of decisions from `review --json`",
        "code" => "a room code from `match --new-code --json`",
        "lobby" => "a lobby's totals from `lobby --json`",
        "serve" => "a server's totals from `serve --json`",
        "loadtest" => "a result from `loadtest --json`",
        "training" => "a result from `train --json`",
        "verification" | "as_played" => "a verdict from `replay --json`",
        "failure" => "a failure from `replay --json` or `diff --json`",
        "comparison" => "a comparison from `diff --json`",
        "replay_summary" | "dump_summary" | "report_summary" | "model_summary" => {
            "a summary from `inspect --json`"
        }
        _ => return None,
    })
}

pub(crate) fn check_format(kind: &str, format: u64, newest: u32) -> Result<(), String> {
    if format > newest.into() {
        return Err(format!(
            "this {kind} has format {format}, but this build reads up to {newest}; use a newer one"
        ));
    }
    Ok(())
}

fn document<T: DeserializeOwned>(
    json: &[u8],
    kind: &str,
    format: u64,
    newest: u32,
) -> Result<T, String> {
    check_format(kind, format, newest)?;
    serde_json::from_slice(json).map_err(|error| format!("this is not a valid {kind}: {error}"))
}

fn cannot_read(path: &Path, cause: impl Display) -> Refusal {
    refusal(path, format!("cannot read it: {cause}"))
}

/// A file, from after any byte order mark.
fn open_json(path: &Path) -> Result<BufReader<File>, Refusal> {
    const BOM: &[u8] = "\u{feff}".as_bytes();
    let mut file = BufReader::new(File::open(path).map_err(|it| cannot_read(path, it))?);
    let start = file.fill_buf().map_err(|it| cannot_read(path, it))?;
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = start {
        return Err(refusal(path, "it is in UTF-16; save it as UTF-8"));
    }
    let mark = if start.starts_with(BOM) { BOM.len() } else { 0 };
    file.consume(mark);
    Ok(file)
}

/// Reads a report without holding its text.
pub(crate) fn stream<T>(
    path: &Path,
    read: impl FnOnce(&mut serde_json::Deserializer<IoRead<BufReader<File>>>) -> serde_json::Result<T>,
) -> Result<T, Refusal> {
    let mut json = serde_json::Deserializer::from_reader(open_json(path)?);
    let whole = read(&mut json).and_then(|report| json.end().map(|()| report));
    whole.map_err(|error| match (error.line(), error.column()) {
        _ if error.is_io() => cannot_read(path, error),
        (1, 0) => refusal(path, EMPTY),
        _ => refusal(path, format!("this is not a valid report: {error}")),
    })
}

/// A file's bytes, without a byte order mark.
pub(crate) fn read_json(path: &Path) -> Result<Vec<u8>, Refusal> {
    let (file, mut json) = (open_json(path)?, Vec::new());
    // A pipe has no length to ask for.
    let is_too_large = || -> io::Result<bool> {
        Ok(file.get_ref().metadata()?.len() > MAX_BYTES
            || file.take(MAX_BYTES + 1).read_to_end(&mut json)? as u64 > MAX_BYTES)
    };
    if is_too_large().map_err(|it| cannot_read(path, it))? {
        return Err(cannot_read(path, TOO_LARGE));
    } else if json.trim_ascii().is_empty() {
        return Err(refusal(path, EMPTY));
    }
    Ok(json)
}

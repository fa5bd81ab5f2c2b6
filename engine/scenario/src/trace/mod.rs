//! Recorded network conditions.

mod clock;
mod csv;
mod mahimahi;
mod ping;

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use lagstorm_link::trace::{Deliveries, Probe, RoundTrips};

use crate::attachment::AttachmentKind;
use crate::error::{Problem, quoted};
use crate::{Attachment, Named, encoding};

pub(crate) const FILE: AttachmentKind =
    AttachmentKind { stem: "trace", extension: "txt", max_mebibytes: 16 };
const MAX_BYTES_IN_ALL: usize = 64 << 20;
const MAX_TRACES: usize = 256;
const MAX_PROBES: usize = 1_000_000;
const MAX_ROUND_TRIP_MS: f64 = 600_000.0;
/// What every `ping` waits between probes unless it is told otherwise.
const DEFAULT_INTERVAL_MICROS: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Ping,
    Csv,
    Mahimahi,
}

impl Named for Format {
    const WHAT: &'static str = "trace format";
    const ALL: &'static [(&'static str, Self)] =
        &[("ping", Self::Ping), ("csv", Self::Csv), ("mahimahi", Self::Mahimahi)];
}

/// A file, and how to read it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Source {
    pub(crate) file: Attachment,
    pub(crate) format: Option<Format>,
    pub(crate) column: Option<String>,
    /// It stands in for any times in the file.
    pub(crate) interval: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Recording {
    RoundTrips { played: Arc<RoundTrips>, probes: usize, lost: usize, mean_micros: u64 },
    Deliveries(Arc<Deliveries>),
}

/// A `trace` setting.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Trace {
    /// Its format is always known.
    pub(crate) source: Source,
    pub(crate) recording: Recording,
    /// When its first line plays.
    pub(crate) start: Duration,
}

impl Trace {
    /// How long it plays before it loops.
    pub(crate) fn length(&self) -> Duration {
        Duration::from_micros(match &self.recording {
            Recording::RoundTrips { played, .. } => played.length_micros(),
            Recording::Deliveries(played) => played.length_micros(),
        })
    }
}

/// Why a trace was refused.
enum Fault {
    /// The scenario can mend it.
    Setting(String),
    /// It has a place in the trace's text.
    Text(Problem),
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        Self::Text(problem)
    }
}

/// The traces that have been read, so that a file that is named many times is parsed once.
#[derive(Default)]
pub(crate) struct Cache {
    traces: RefCell<Vec<(Source, Trace)>>,
}

impl Cache {
    /// `blame` places a cause at the setting.
    pub(crate) fn read(
        &self,
        source: Source,
        blame: impl Fn(String) -> Problem,
    ) -> Result<Trace, Problem> {
        let mut traces = self.traces.borrow_mut();
        if let Some((_, known)) = traces.iter().find(|(known, _)| *known == source) {
            return Ok(known.clone());
        }
        let files = traces.iter().map(|(known, _)| &known.file).chain([&source.file]);
        let bytes: usize = files.map(|file| file.bytes().len()).sum();
        if traces.len() == MAX_TRACES || bytes > MAX_BYTES_IN_ALL {
            return Err(blame(
                "this is over the limit of 256 traces, or 64 MiB of them".to_owned(),
            ));
        }
        let path = source.file.path();
        let text = encoding::decode_loosely(path, source.file.bytes())?;
        let trace = parse(&source, &text).map_err(|fault| match fault {
            Fault::Setting(cause) => blame(format!("{}: {cause}", path.display())),
            Fault::Text(problem) => problem.locate(path, &text).into(),
        })?;
        traces.push((source, trace.clone()));
        Ok(trace)
    }
}

fn parse(source: &Source, text: &str) -> Result<Trace, Fault> {
    let refuse = |cause: &str| Err(Fault::Setting(cause.to_owned()));
    if text.trim().is_empty() {
        return refuse("the file is empty");
    }
    let format = match (source.format, &source.column) {
        (Some(format), _) => format,
        (None, Some(_)) => Format::Csv,
        (None, None) => infer_format(source.file.path(), text)?,
    };
    let interval_micros = source.interval.map(|interval| interval.as_micros() as u64);
    let recording = match (format, source.column.as_deref()) {
        (Format::Csv, column) => round_trips(&csv::probes(text, column, interval_micros)?)?,
        (_, Some(_)) => return refuse("only the format `csv` has a `column`"),
        (Format::Ping, _) => round_trips(&ping::probes(text, interval_micros)?)?,
        (Format::Mahimahi, _) if interval_micros.is_some() => {
            return refuse("the format `mahimahi` has no probes, and so no `interval`");
        }
        (Format::Mahimahi, _) => Recording::Deliveries(mahimahi::deliveries(text)?.into()),
    };
    let source = Source { format: Some(format), ..source.clone() };
    Ok(Trace { source, recording, start: Duration::ZERO })
}

fn infer_format(path: &Path, text: &str) -> Result<Format, Fault> {
    /// Round trips that never fall over this many lines are not round trips.
    const CONVINCING_LINES: usize = 100;
    let mut numbers = text.split_whitespace();
    let rises = numbers.next() != numbers.clone().next_back();
    match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        _ if ping::is_output(text) => Ok(Format::Ping),
        "csv" | "tsv" => Ok(Format::Csv),
        "up" | "down" | "mahi" | "mahimahi" => Ok(Format::Mahimahi),
        _ if mahimahi::deliveries(text).is_err() => Ok(Format::Csv),
        _ if rises && numbers.count() >= CONVINCING_LINES => Ok(Format::Mahimahi),
        _ => Err(Fault::Setting(
            "these could be round trips or delivery times; add `format: csv` or `format: mahimahi`"
                .to_owned(),
        )),
    }
}

fn round_trips(probes: &[Probe]) -> Result<Recording, Fault> {
    let played = RoundTrips::new(probes).ok_or_else(|| {
        Fault::Setting("no probe in it was answered; for a dead link, use `loss: 100%`".to_owned())
    })?;
    let answers = probes.iter().filter_map(|probe| probe.round_trip_micros).map(u64::from);
    let answered = answers.clone().count();
    Ok(Recording::RoundTrips {
        played: played.into(),
        probes: probes.len(),
        lost: probes.len() - answered,
        mean_micros: answers.sum::<u64>() / answered as u64,
    })
}

/// A refusal of `part`, which is a slice of `text`.
fn problem_at(text: &str, part: &str, cause: impl Into<String>) -> Problem {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    Problem::new(start..start + part.len(), cause)
}

fn round_trip_micros(ms: f64, typed: &str) -> Result<u32, String> {
    match ms {
        0.0..=MAX_ROUND_TRIP_MS => Ok((ms * 1000.0).round() as u32),
        _ => Err(format!("{} is outside the limits of a round trip, 0 to 10 min", quoted(typed))),
    }
}

const TOO_MANY_PROBES: &str = "this is over the limit of 1,000,000 probes";

//! Recorded network conditions.

mod csv;
mod mahimahi;
mod ping;
mod summary;
mod times;

use std::cell::RefCell;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anstream::adapter::strip_str;
use lagstorm_link::trace::{Deliveries, Probe, RoundTrips};

use crate::attachment::AttachmentKind;
use crate::error::Problem;
use crate::{Attachment, Error, Named, encoding};

pub(crate) const FILE: AttachmentKind =
    AttachmentKind { stem: "trace", extension: "csv", max_mebibytes: 16 };
const MAX_BYTES_IN_ALL: usize = 64 << 20;
const MAX_LENGTH_MICROS: f64 = 31.0 * 86_400e6;
const MAX_TRACES: usize = 256;
const MAX_PROBES: usize = 1_000_000;
const TOO_MANY_PROBES: &str = "this is over the limit of 1,000,000 probes";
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
#[derive(Clone, Debug)]
pub(crate) struct Trace {
    /// Its format is always known.
    pub(crate) source: Source,
    /// A file of only the numbers that were read, which reports keep in place of the source.
    pub(crate) numbers: Attachment,
    pub(crate) recording: Recording,
    /// When its first line plays.
    pub(crate) start: Duration,
}

impl PartialEq for Trace {
    fn eq(&self, other: &Self) -> bool {
        (&self.numbers, self.start) == (&other.numbers, other.start)
    }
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

/// Why a trace was refused. Reports publish it, so it never quotes the file.
enum Fault {
    /// The scenario can mend it.
    Setting(String),
    Line(u64, String),
}

impl Fault {
    fn at(line: u64, cause: impl Into<String>) -> Self {
        Self::Line(line, cause.into())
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
        let size =
            |(_, it): &(_, Trace)| it.source.file.bytes().len().max(it.numbers.bytes().len());
        let bytes = traces.iter().map(size).sum::<usize>() + source.file.bytes().len();
        if traces.len() == MAX_TRACES || bytes > MAX_BYTES_IN_ALL {
            return Err(blame(
                "this is over the limit of 256 traces, or 64 MiB of them".to_owned(),
            ));
        }
        let path = source.file.path();
        let trace = parse(&source).map_err(|fault| match fault {
            Fault::Setting(cause) => blame(format!("{}: {cause}", path.display())),
            Fault::Line(line, cause) => Error::unquoted(path, [line as usize, 1], cause).into(),
        })?;
        traces.push((source, trace.clone()));
        Ok(trace)
    }
}

fn parse(source: &Source) -> Result<Trace, Fault> {
    let refuse = |cause: &str| Err(Fault::Setting(cause.to_owned()));
    // A tool's output may be in any code page, but its figures are ASCII in all of them.
    let (text, _) = encoding::decode(source.file.bytes());
    if text.contains('\0') {
        return refuse("it is not text, or is UTF-16 with no byte-order mark; save it in UTF-8");
    }
    // grep and terminals leave colours in what they print.
    let text = if text.contains('\u{1b}') { strip_str(&text).to_string() } else { text };
    let (column, interval) =
        (source.column.as_deref(), source.interval.map(|it| it.as_micros() as u64));
    let format = source.format.or(column.map(|_| Format::Csv));
    match (format, text.trim_start().chars().next()) {
        (_, None) => return refuse("the file is empty"),
        (Some(Format::Ping | Format::Mahimahi), _) if column.is_some() => {
            return refuse("only the format `csv` has a `column`");
        }
        (_, Some('{')) => return refuse("it is JSON; save its times and round trips as CSV"),
        _ => summary::of_hops(&text).map_or(Ok(()), Err)?,
    }
    let could_be_ping = matches!(format, None | Some(Format::Ping));
    let pinged = if could_be_ping { ping::probes(&text, interval)? } else { None };
    let format = match format {
        Some(format) => format,
        None if pinged.is_some() => Format::Ping,
        None => table_or_deliveries(source.file.path(), &text)?,
    };
    let (recording, numbers) = match (format, pinged) {
        (_, Some(probes)) => round_trips(&probes)?,
        (Format::Csv, _) => round_trips(
            &csv::probes(&text, column, interval)
                .map_err(|it| summary::of_ping(&text).unwrap_or(it))?,
        )?,
        (Format::Ping, _) => {
            let cause = "no line in it is a reply to `ping`, such as one with `time=23 ms`";
            return summary::of_ping(&text).map_or_else(|| refuse(cause), Err);
        }
        _ if interval.is_some() => {
            return refuse("the format `mahimahi` has no probes, and so no `interval`");
        }
        (Format::Mahimahi, _) => deliveries(mahimahi::opportunities_ms(&text)?)?,
    };
    if numbers.bytes().len() as u64 > FILE.max_mebibytes << 20 {
        return refuse("its numbers are over the limit of 16 MiB");
    }
    let source = Source { format: Some(format), ..source.clone() };
    Ok(Trace { source, numbers, recording, start: Duration::ZERO })
}

fn table_or_deliveries(path: &Path, text: &str) -> Result<Format, Fault> {
    /// Round trips that never fall over this many lines are not round trips.
    const CONVINCING_LINES: usize = 100;
    match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "csv" | "tsv" => Ok(Format::Csv),
        "up" | "down" | "mahi" | "mahimahi" => Ok(Format::Mahimahi),
        _ => match mahimahi::opportunities_ms(text) {
            Ok(ms) if ms.len() > CONVINCING_LINES && ms.first() != ms.last() => Ok(Format::Mahimahi),
            Ok(ms) if !ms.is_empty() => Err(Fault::Setting(
                "these could be round trips or delivery times; add `format: csv` or `format: mahimahi`".to_owned(),
            )),
            _ => Ok(Format::Csv),
        },
    }
}

fn round_trips(probes: &[Probe]) -> Result<(Recording, Attachment), Fault> {
    let played = RoundTrips::new(probes).ok_or_else(|| {
        Fault::Setting("no probe in it was answered; for a dead link, use `loss: 100%`".to_owned())
    })?;
    if probes.iter().any(|probe| probe.lasts_micros as f64 > MAX_LENGTH_MICROS) {
        return Err(Fault::Setting("its probes are over the limit of 31 days apart".to_owned()));
    }
    let mut numbers = "lasts_ms,rtt_ms,loss_share\n".to_owned();
    for Probe { lasts_micros, round_trip_micros, loss } in probes {
        let ms = round_trip_micros.map(|it| (f64::from(it) / 1e3).to_string()).unwrap_or_default();
        let loss = loss.map(|share| format!(",{share}")).unwrap_or_default();
        let _ = writeln!(numbers, "{},{ms}{loss}", *lasts_micros as f64 / 1e3);
    }
    let answers = probes.iter().filter_map(|probe| probe.round_trip_micros).map(u64::from);
    let answered = answers.clone().count();
    let recording = Recording::RoundTrips {
        played: played.into(),
        probes: probes.len(),
        lost: probes.len() - answered,
        mean_micros: answers.sum::<u64>() / answered as u64,
    };
    Ok((recording, Attachment::made(FILE, numbers.into())))
}

fn deliveries(opportunities_ms: Vec<u32>) -> Result<(Recording, Attachment), Fault> {
    let numbers: String = opportunities_ms.iter().map(|ms| format!("{ms}\n")).collect();
    let played = Deliveries::new(opportunities_ms)
        .ok_or_else(|| Fault::Setting("its last time is its length, and cannot be 0".to_owned()))?;
    let kind = AttachmentKind { extension: "mahi", ..FILE };
    Ok((Recording::Deliveries(played.into()), Attachment::made(kind, numbers.into())))
}

/// Those that are neither blank nor comments, trimmed, each with its number.
fn lines(text: &str) -> impl Iterator<Item = (&str, u64)> {
    let is_text =
        |line: &str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("```");
    text.lines().map(str::trim).zip(1..).filter(move |(line, _)| is_text(line))
}

/// One that lasts the usual interval.
fn probe(round_trip_micros: Option<u32>) -> Probe {
    Probe { lasts_micros: DEFAULT_INTERVAL_MICROS, round_trip_micros, loss: None }
}

//! A protocol that is described in YAML. `docs/analyzer.md` is the format's reference.

mod read;
mod slot;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use lagstorm_scenario::{Error, yaml};
use slot::{Kinds, Slot};
use xxhash_rust::xxh3::xxh3_64;

use super::{Protocol, end_of};
use crate::{Counter, Datagram, Message};

/// Timed by the capture, a value may seem to change this much sooner than it did.
const ARRIVAL_SLACK_SECONDS: f64 = 0.5;
/// By the sender's clock, a change may be this much over its limit, for rounding.
const CLOCK_SLACK: f64 = 1.1;

/// A protocol whose fields are at fixed places.
///
/// ```
/// use lagstorm_analyzer::{Analyzer, Definition};
///
/// let yaml = "{match: {port: 7777}, sequence: {at: 0, as: u16}, ack: {at: 2, as: u16}}";
/// let definition = Definition::parse("pong.yaml".as_ref(), yaml.as_bytes())?;
/// let analyzer = Analyzer::default().with_protocol(definition);
/// # Ok::<(), lagstorm_scenario::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Definition {
    layout: Arc<Layout>,
    /// For each end and each of the `values`: what it last was, and when.
    readings: [Vec<Option<Reading>>; 2],
}

#[derive(Debug, Default)]
struct Layout {
    name: String,
    /// Empty for any.
    ports: Vec<RangeInclusive<u16>>,
    /// Where some bytes must be, and which.
    mark: (usize, Vec<u8>),
    least_length: usize,
    /// With the versions that have this layout; empty for any.
    version: Option<(Slot, Vec<u64>)>,
    kind: Option<Slot>,
    kind_names: BTreeMap<u64, String>,
    handshakes: Vec<u64>,
    stream: Option<Slot>,
    session: Option<Slot>,
    sequence: Option<Slot>,
    ack: Option<Slot>,
    /// Each with its ticks in a second.
    ack_delay: Option<(Slot, f64)>,
    timestamp: Option<(Slot, f64)>,
    echo: Option<Slot>,
    /// With how many updates a datagram has.
    update: Option<(Slot, u32)>,
    input: Option<(Range<usize>, Kinds)>,
    header_bytes: usize,
    trailer_bytes: usize,
    values: Vec<Limits>,
}

#[derive(Debug)]
struct Limits {
    name: String,
    slot: Slot,
    range: RangeInclusive<f64>,
    change_per_second: f64,
}

#[derive(Clone, Copy, Debug)]
struct Reading {
    value: f64,
    at: Option<i64>,
    timestamp: Option<Counter>,
}

impl Definition {
    /// Reads a file.
    ///
    /// # Errors
    /// The first thing wrong with it, and where.
    pub fn open(file: &Path) -> Result<Self, Error> {
        Self::parse(file, &yaml::open(file)?)
    }

    /// Takes the bytes of `file`, which gives the default name and is named in errors.
    ///
    /// # Errors
    /// The first thing wrong with it, and where.
    pub fn parse(file: &Path, source: &[u8]) -> Result<Self, Error> {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let layout = yaml::read(file, source, ("the protocol", read::FORMAT), |root| {
            read::layout(root, &stem)
        })?;
        let readings = [(); 2].map(|()| vec![None; layout.values.len()]);
        Ok(Self { layout: Arc::new(layout), readings })
    }

    fn check_values(&mut self, datagram: &Datagram, kind: Option<u64>, message: &mut Message) {
        for (limits, last) in self.layout.values.iter().zip(&mut self.readings[end_of(datagram)]) {
            let Some(value) = limits.slot.number(datagram.payload, kind) else { continue };
            let Limits { name, range, change_per_second, .. } = limits;
            if !range.contains(&value) {
                message.impossible = Some(format!(
                    "{name} was {}, outside {} to {}",
                    value as f32,
                    range.start(),
                    range.end()
                ));
                continue;
            }
            let now = Reading { value, at: datagram.at, timestamp: message.timestamp };
            let Some(last) = last.replace(now) else { continue };
            let seconds = match (message.clock(), last.timestamp, now.at.zip(last.at)) {
                (Some((clock, rate)), Some(then), _) => {
                    (clock.past(then).abs() + 1) as f64 / rate * CLOCK_SLACK
                }
                (_, _, Some((now, then))) => {
                    (now - then).abs() as f64 / 1e6 + ARRIVAL_SLACK_SECONDS
                }
                _ => f64::INFINITY,
            };
            let change = (value - last.value).abs();
            if change > change_per_second * seconds {
                message.impossible = Some(format!(
                    "{name} changed by {change:.2} within {seconds:.3} s, where {change_per_second} a second is the most"
                ));
            }
        }
    }
}

impl Layout {
    fn matches(&self, datagram: &Datagram) -> bool {
        let has_port = |ports: &RangeInclusive<u16>| {
            ports.contains(&datagram.src.port()) || ports.contains(&datagram.dst.port())
        };
        (self.ports.is_empty() || self.ports.iter().any(has_port))
            && datagram.length >= self.least_length
            && datagram
                .payload
                .get(self.mark.0..)
                .is_some_and(|rest| rest.starts_with(&self.mark.1))
    }

    fn read(&self, bytes: &[u8], kind: Option<u64>, message: &mut Message) {
        let whole = |slot: Option<&Slot>| slot?.whole(bytes, kind);
        let counter = |slot: Option<&Slot>| slot?.counter(bytes, kind);
        match kind.map(|kind| (kind, self.kind_names.get(&kind))) {
            Some((_, Some(name))) => message.kind.push_str(name),
            Some((number, None)) => drop(write!(message.kind, "type {number}")),
            None => {}
        }
        message.is_handshake = kind.is_some_and(|kind| self.handshakes.contains(&kind));
        message.stream = whole(self.stream.as_ref()).unwrap_or(0);
        message.session = whole(self.session.as_ref());
        message.sequence = counter(self.sequence.as_ref());
        message.ack = counter(self.ack.as_ref());
        message.echo = counter(self.echo.as_ref());
        if let Some((slot, rate)) = &self.ack_delay {
            message.ack_delay = whole(Some(slot))
                .and_then(|ticks| Duration::try_from_secs_f64(ticks as f64 / rate).ok());
        }
        if let Some((slot, rate)) = &self.timestamp {
            (message.timestamp, message.clock_rate) = (counter(Some(slot)), Some(*rate));
        }
        message.updates.extend(
            self.update.as_ref().and_then(|(slot, copies)| Some((counter(Some(slot))?, *copies))),
        );
        let input = self.input.as_ref().filter(|(_, kinds)| kinds.has(kind));
        message.input = input.and_then(|(range, _)| bytes.get(range.clone())).map(xxh3_64);
        (message.header_bytes, message.trailer_bytes) = (self.header_bytes, self.trailer_bytes);
    }
}

impl Protocol for Definition {
    fn name(&self) -> &str {
        &self.layout.name
    }

    fn decode(&mut self, datagram: &Datagram<'_>, message: &mut Message) -> bool {
        let (layout, bytes) = (&self.layout, datagram.payload);
        if !layout.matches(datagram) {
            return false;
        }
        let kind = layout.kind.as_ref().and_then(|slot| slot.whole(bytes, None));
        if let Some((slot, known)) = &layout.version {
            message.version = slot.whole(bytes, kind);
            if message.version.is_some_and(|version| !known.is_empty() && !known.contains(&version))
            {
                // Its other fields could be anywhere.
                message.kind.push_str("unknown version");
                message.extras.is_of_unknown_version = true;
                return true;
            }
        }
        layout.read(bytes, kind, message);
        self.check_values(datagram, kind, message);
        true
    }
}

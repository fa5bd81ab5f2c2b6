//! From the cells of a log's row to a datagram, and to a message if it has a protocol's fields.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use lagstorm_scenario::table::{Expected, Meaning, Table};
use lagstorm_scenario::yaml::quoted;
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64;

use super::columns::Column;
use super::values;
use crate::datagram::MAX_MICROS;
use crate::input::{Item, MAX_NAME_BYTES, MAX_NAMES, Sink};
use crate::{Counter, Datagram, Message};

/// Hosts that have only a name get an address in `100::/64`, which no real packet comes from.
const NAMED_HOSTS: u128 = 0x0100 << 112;
const NESTED: &str =
    "rows with several addresses in a cell, as of ICMP errors and tunnels, are only counted";

#[derive(Default)]
pub(super) struct Rows {
    count: u64,
    names: BTreeMap<String, IpAddr>,
    /// By names in lower case, since as in DNS their case makes no difference.
    folded_names: BTreeMap<String, IpAddr>,
    payload: Vec<u8>,
    message: Message,
    has_nested_packets: bool,
}

#[derive(Default)]
struct Row {
    at: Option<i64>,
    hosts: [Option<IpAddr>; 2],
    ports: [u16; 2],
    length: usize,
    is_decoded: bool,
}

impl Rows {
    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn take(
        &mut self,
        table: &mut Table,
        columns: &[(usize, Column)],
        sink: Sink,
    ) -> Result<(), String> {
        let mut row = Row::default();
        self.payload.clear();
        self.message.clear();
        for &(index, column) in columns {
            if table.cell(index).is_empty() {
                continue;
            } else if matches!(column, Column::Host(_)) && is_nested(table.cell(index)) {
                if !std::mem::replace(&mut self.has_nested_packets, true) {
                    sink(Item::Warning(NESTED.to_owned()));
                }
                sink(Item::Other(row.at));
                return Ok(());
            }
            self.read(column, (table, index), &mut row, sink).map_err(|expected| {
                format!("{}: expected {expected}, not {}", column.name(), quoted(table.cell(index)))
            })?;
        }
        let at = Some(row.at.ok_or("it has no time")?);
        let [src, dst] = match row.hosts {
            [Some(src), Some(dst)] => {
                [SocketAddr::new(src, row.ports[0]), SocketAddr::new(dst, row.ports[1])]
            }
            [Some(_), None] => return Err("it has no `dst`".to_owned()),
            [None, Some(_)] => return Err("it has no `src`".to_owned()),
            // As tshark writes a frame that is not IP.
            [None, None] => {
                sink(Item::Other(at));
                return Ok(());
            }
        };
        let datagram = Datagram::captured(at, [src, dst], &self.payload, 0).with_length(row.length);
        sink(if row.is_decoded {
            Item::Decoded(&datagram, &self.message)
        } else {
            Item::Datagram(&datagram)
        });
        self.count += 1;
        Ok(())
    }

    fn read(
        &mut self,
        column: Column,
        (table, index): (&mut Table, usize),
        row: &mut Row,
        sink: Sink,
    ) -> Result<(), Expected> {
        let text = table.cell(index);
        let up_to_16_bits = || u16::try_from(values::whole(text)?).map_err(|_| "at most 65535");
        match column {
            Column::Time => match table.time(index)?.round() as i64 {
                micros @ 0..MAX_MICROS => row.at = Some(micros),
                _ => return Err("a time from 0 up, and before the year 4000"),
            },
            Column::Host(end) => {
                let (ip, port) = self.host(text, sink)?;
                (row.hosts[end], row.ports[end]) = (Some(ip), port.unwrap_or(row.ports[end]));
            }
            Column::Port(end) => row.ports[end] = up_to_16_bits()?,
            Column::Length(header) => {
                row.length = usize::from(up_to_16_bits()?).saturating_sub(header)
            }
            Column::Payload => values::bytes(text, &mut self.payload)?,
            field => {
                row.is_decoded = true;
                read_field(field, table, index, &mut self.message)?;
            }
        }
        Ok(())
    }

    fn host(&mut self, text: &str, sink: Sink) -> Result<(IpAddr, Option<u16>), Expected> {
        if let Ok(address) = text.parse::<SocketAddr>() {
            return Ok((address.ip(), Some(address.port())));
        } else if let Ok(ip) = text.parse() {
            return Ok((ip, None));
        }
        let ported =
            text.rsplit_once(':').and_then(|(name, port)| Some((name, Some(port.parse().ok()?))));
        let (name, port) = ported.unwrap_or((text, None));
        let is_a_mistyped_address = name.contains('.') && !name.contains(char::is_alphabetic);
        if let Some(&ip) = self.names.get(name) {
            return Ok((ip, port));
        } else if is_a_mistyped_address
            || name.len() > MAX_NAME_BYTES
            || self.names.len() == MAX_NAMES
        {
            return Err("an address, or one of at most 100,000 names of up to 255 bytes");
        }
        let shown: String = name.strip_suffix('.').unwrap_or(name).nfc().collect();
        let ip = *self
            .folded_names
            .entry(String::from_iter(shown.nfkc()).to_lowercase())
            .or_insert_with(|| {
                // By the name alone, so that a host is the same in every log.
                let ip = Ipv6Addr::from(NAMED_HOSTS | u128::from(xxh3_64(shown.as_bytes()))).into();
                sink(Item::Name(ip, &shown));
                ip
            });
        self.names.insert(name.to_owned(), ip);
        Ok((ip, port))
    }
}

/// As tshark writes the addresses of a packet inside another.
fn is_nested(cell: &str) -> bool {
    cell.contains(',') && cell.split(',').all(|address| address.parse::<IpAddr>().is_ok())
}

fn read_field(
    column: Column,
    table: &mut Table,
    index: usize,
    message: &mut Message,
) -> Result<(), Expected> {
    // A log does not say how wide its counters are. Any of 16 bits or more has these bits.
    let counter = |text| values::whole(text).map(|value| Some(Counter::new(value, 16)));
    let micros = |table: &mut Table| match table.duration(index)? {
        micros @ 0.0..1e23 => Ok(micros as u64),
        _ => Err("a number from 0 up"),
    };
    let text = table.cell(index);
    match column {
        Column::Sequence => message.sequence = counter(text)?,
        Column::Ack => message.ack = counter(text)?,
        Column::AckDelay => message.ack_delay = Some(Duration::from_micros(micros(table)?)),
        Column::RoundTrip => {
            let losses = Vec::from_iter(table.all(|it| matches!(it, Meaning::Loss(_))));
            // A running count of losses says nothing of this row.
            let is_lost = losses.into_iter().any(|it| matches!(table.loss(it), Ok((1.0, _))));
            let micros = table.round_trip(index)?.filter(|_| !is_lost);
            message.round_trip = micros.map(|it| Duration::from_micros(it.into()));
        }
        Column::Sent => {
            (message.timestamp, message.clock_rate) =
                (Some(Counter::new(micros(table)?, 64)), Some(1e6))
        }
        Column::Echo => message.echo = Some(Counter::new(micros(table)?, 64)),
        Column::Version => message.version = Some(values::whole(text)?),
        Column::Session => message.session = Some(xxh3_64(text.as_bytes())),
        _ => text.clone_into(&mut message.kind),
    }
    Ok(())
}

//! Which of a table's columns are a log's.

use lagstorm_scenario::table::{Meaning, Name, Table};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Column {
    Time,
    /// Of the sender at 0, and of the receiver at 1.
    Host(usize),
    Port(usize),
    /// With this many bytes of header.
    Length(usize),
    Payload,
    Sequence,
    Ack,
    AckDelay,
    Sent,
    Echo,
    Kind,
    Version,
    Session,
    RoundTrip,
}

use Column::*;

/// The first name of each is its own. Those that follow include tshark's.
const NAMES: [(Column, &str); 14] = [
    (Host(0), "src source from src_ip source_ip ip_src ipv6_src"),
    (Host(1), "dst destination dest to dst_ip destination_ip ip_dst ipv6_dst"),
    (Port(0), "src_port source_port sport udp_srcport"),
    (Port(1), "dst_port destination_port dport udp_dstport"),
    (Length(0), "length size bytes len length_bytes size_bytes"),
    (Length(8), "udp_length"),
    (Payload, "payload udp_payload data"),
    (Ack, "ack"),
    (AckDelay, "ack_delay"),
    (Sent, "sent"),
    (Echo, "echo"),
    (Kind, "type kind"),
    (Version, "version"),
    (Session, "session"),
];

impl Column {
    /// Apart from the time and the round trip, which the table chooses.
    pub(super) fn named(name: &Name) -> Option<Self> {
        let is_spelt =
            |known: &str| known.bytes().filter(|&byte| byte != b'_').eq(name.key.bytes());
        let found = NAMES.iter().find(|(_, names)| names.split(' ').any(is_spelt)).map(|it| it.0);
        // With no unit, `sent` may be a count. With one, `ack` is not a sequence number.
        let found = found.filter(|it| matches!(it, AckDelay | Sent | Echo) == name.unit.is_some());
        found.or((name.meaning == Meaning::Sequence).then_some(Sequence))
    }

    pub(super) fn name(self) -> &'static str {
        let names = NAMES.iter().find(|(column, _)| *column == self).map(|(_, names)| *names);
        match self {
            Time => "time",
            RoundTrip => "rtt",
            _ => names.and_then(|names| names.split(' ').next()).unwrap_or("seq"),
        }
    }
}

/// Each with its index in the table, if there are enough for a log.
pub(super) fn of(table: &Table) -> Result<Vec<(usize, Column)>, String> {
    let named = table
        .columns
        .iter()
        .enumerate()
        .filter_map(|(at, it)| Some((at, Column::named(&it.name)?)));
    let mut columns =
        Vec::from_iter(table.time_column().map(|at| (at, Time)).into_iter().chain(named));
    let lacks = |wanted: &Column| columns.iter().all(|(_, column)| column != wanted);
    let missing =
        Vec::from_iter([Time, Host(0), Host(1)].into_iter().filter(lacks).map(Column::name));
    match missing.len() {
        0 => columns.extend(table.round_trip_column().map_err(|it| it + "; name one `rtt`")?.map(|at| (at, RoundTrip))),
        3 => return Err("it does not start as pcap or pcapng does, nor name the columns `time`, `src` and `dst`".to_owned()),
        _ => return Err(format!("its first line has no `{}`", missing.join("` or `"))),
    }
    Ok(columns)
}

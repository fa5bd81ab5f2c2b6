//! What a log's columns or keys may be called.

/// The numbers are microseconds in the column's unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Column {
    Time(f64),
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
const NAMES: [(Column, &str); 20] = [
    (Time(1e6), "time time_s timestamp ts frame_time_epoch frame_time_relative"),
    (Time(1e3), "time_ms timestamp_ms"),
    (Time(1.0), "time_us timestamp_us"),
    (Time(1e-3), "time_ns timestamp_ns"),
    (Host(0), "src source from src_ip source_ip ip_src ipv6_src"),
    (Host(1), "dst destination dest to dst_ip destination_ip ip_dst ipv6_dst"),
    (Port(0), "src_port source_port sport udp_srcport"),
    (Port(1), "dst_port destination_port dport udp_dstport"),
    (Length(0), "length size bytes len"),
    (Length(8), "udp_length"),
    (Payload, "payload udp_payload data"),
    (Sequence, "sequence seq"),
    (Ack, "ack"),
    (AckDelay, "ack_delay_ms"),
    (Sent, "sent_ms"),
    (Echo, "echo_ms"),
    (Kind, "type kind"),
    (Version, "version"),
    (Session, "session"),
    (RoundTrip, "rtt_ms ping_ms"),
];

impl Column {
    /// Case and punctuation make no difference, so `Time (ms)` is `time_ms`.
    pub(super) fn named(name: &str) -> Option<Self> {
        let letters =
            |name: &str| -> String { name.chars().filter(|c| c.is_alphanumeric()).collect() };
        let name = letters(&name.to_lowercase());
        let is_spelt = |known: &str| known.bytes().filter(|&byte| byte != b'_').eq(name.bytes());
        NAMES.iter().find(|(_, names)| names.split(' ').any(is_spelt)).map(|(column, _)| *column)
    }

    pub(super) fn name(self) -> &'static str {
        let names = NAMES.iter().find(|(column, _)| *column == self).map(|(_, names)| *names);
        names.and_then(|names| names.split(' ').next()).unwrap_or_default()
    }
}

/// Whether there are enough for a log.
pub(super) fn check(columns: impl Iterator<Item = Column> + Clone) -> Result<(), String> {
    let has = |wanted: fn(Column) -> bool| columns.clone().any(wanted);
    let needs = [
        ("`time`", has(|it| matches!(it, Time(_)))),
        ("`src`", has(|it| it == Host(0))),
        ("`dst`", has(|it| it == Host(1))),
    ];
    let missing: Vec<&str> =
        needs.iter().filter(|(_, is_there)| !is_there).map(|it| it.0).collect();
    match missing.len() {
        0 => Ok(()),
        3 => Err("it does not start as pcap or pcapng does, nor name the columns `time`, `src` and `dst`".to_owned()),
        _ => Err(format!("its first line has no {}", missing.join(" or "))),
    }
}

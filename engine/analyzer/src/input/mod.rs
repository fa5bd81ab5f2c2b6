//! From the bytes of a capture or a packet log to datagrams, in one pass.

mod buffer;
mod fragments;
mod frames;
mod log;
mod pcap;
mod pcapng;
mod sightings;

use std::io::Read;
use std::net::IpAddr;

use buffer::Buffer;
use flate2::read::MultiGzDecoder;

use crate::{Datagram, Error, Message};

/// What a file has in it.
pub(crate) enum Item<'a> {
    /// A packet with no whole UDP datagram, and its time.
    Other(Option<i64>),
    Datagram(&'a Datagram<'a>),
    /// A row of a log that has a protocol's fields.
    Decoded(&'a Datagram<'a>, &'a Message),
    Name(IpAddr, &'a str),
    /// Lines of a key log, for the packets after them.
    KeyLog(&'a [u8]),
    Warning(String),
}

pub(crate) type Sink<'a> = &'a mut dyn FnMut(Item<'_>);

/// Of hosts.
pub(crate) const MAX_NAMES: usize = 100_000;
pub(crate) const MAX_NAME_BYTES: usize = 255;

const GZIP: &[u8] = b"\x1f\x8b";
const PCAPNG: &[u8] = b"\n\r\r\n";
const PCAP: [&[u8]; 4] =
    [b"\xa1\xb2\xc3\xd4", b"\xd4\xc3\xb2\xa1", b"\xa1\xb2\x3c\x4d", b"\x4d\x3c\xb2\xa1"];

/// Files that people take for captures, or that hold one.
const LOOK_ALIKES: [(&[u8], &str); 7] = [
    (GZIP, "it is gzipped twice"),
    (b"PK\x03\x04", "it is a zip archive or a spreadsheet; unpack it, or save it as CSV"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with zstd; pipe it through `zstd -dc`"),
    (b"\xfd7zXZ", "it is compressed with xz; pipe it through `xz -dc`"),
    (b"\x04\x22\x4d\x18", "it is compressed with LZ4; pipe it through `lz4 -dc`"),
    (b"\x34\xcd\xb2\xa1", "it is in a patched tcpdump's format; convert it with `editcap`"),
    (b"GMBU", "it is Network Monitor's; convert it with `editcap`"),
];

pub(crate) fn read(input: &mut dyn Read, sink: Sink) -> Result<(), Error> {
    let mut buffer = Buffer::new(input);
    if !buffer.peek(GZIP.len())?.starts_with(GZIP) {
        return read_plain(buffer, sink);
    }
    read_plain(Buffer::unpacking(&mut MultiGzDecoder::new(buffer)), sink)
}

fn read_plain(mut buffer: Buffer, sink: Sink) -> Result<(), Error> {
    let start = buffer.peek(5)?;
    let look_alike = LOOK_ALIKES.iter().find(|(magic, _)| start.starts_with(magic));
    let flaw = if PCAP.iter().any(|magic| start.starts_with(magic)) {
        pcap::read(&mut buffer, sink)?
    } else if start.starts_with(PCAPNG) {
        pcapng::read(&mut buffer, sink)?
    } else if let Some((_, what)) = look_alike {
        return Err(Error::NotACapture((*what).to_owned()));
    } else if start.is_empty() {
        return Err(Error::NotACapture(buffer.flaw().unwrap_or("it is empty").to_owned()));
    } else {
        log::read(&mut buffer, sink)?
    };
    let flaw = flaw.map(|flaw| match flaw {
        Flaw::CutOff => format!("it is cut off in a record at byte {}", buffer.position()),
        Flaw::Damaged(how) => format!("it is damaged at byte {}: {how}", buffer.position()),
        Flaw::HalfALine(line) => format!("it is cut off in line {line}"),
    });
    if let Some(flaw) = buffer.flaw().map(str::to_owned).or(flaw) {
        sink(Item::Warning(format!("{flaw}; these results are for what comes before")));
    }
    Ok(())
}

/// Why a file was not read to its end.
enum Flaw {
    CutOff,
    Damaged(String),
    HalfALine(u64),
}

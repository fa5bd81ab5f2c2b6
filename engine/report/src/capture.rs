//! UDP datagrams as a pcapng file.

use std::io::{self, Write};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use etherparse::PacketBuilder;
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketBlock;
use pcap_file::pcapng::blocks::interface_description::InterfaceDescriptionBlock;
use pcap_file::pcapng::blocks::name_resolution::{
    Ipv4Record, Ipv6Record, NameResolutionBlock, Record,
};
use pcap_file::pcapng::blocks::unknown::UnknownBlock;
use pcap_file::pcapng::{PcapNgBlock, PcapNgWriteError, PcapNgWriter};
use pcap_file::{DataLink, Endianness};

use crate::printable;

const HOP_LIMIT: u8 = 64;
/// As tcpdump's. No IP packet is cut by it.
const SNAPSHOT_BYTES: u32 = 262_144;
/// Wireshark keeps no more, and would cut a longer name inside a character.
const MAX_NAME_BYTES: usize = 63;

const DECRYPTION_SECRETS_BLOCK: u32 = 10;
/// The type of secrets that `lagstorm-analyzer` reads. Other tools skip it.
const LAGSTORM_KEY_LOG: u32 = u32::from_be_bytes(*b"LGST");

/// Writes datagrams as raw IP packets in a pcapng file, as they come.
///
/// The same calls give the same bytes on every platform. It makes many small writes, so a file
/// needs a [`BufWriter`](io::BufWriter).
pub struct Capture<W: Write> {
    writer: PcapNgWriter<W>,
    /// The packet in hand, kept for its allocation.
    packet: Vec<u8>,
}

impl<W: Write> Capture<W> {
    /// Writes the file's header. The file is valid from then on, after every call that succeeds.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn new(out: W) -> io::Result<Self> {
        let writer = PcapNgWriter::with_endianness(out, Endianness::Little).map_err(io_error)?;
        let mut capture = Self { writer, packet: Vec::new() };
        capture.write(InterfaceDescriptionBlock::new(DataLink::RAW, SNAPSHOT_BYTES))?;
        Ok(capture)
    }

    /// Gives an address a name for Wireshark to show. It is made [`printable`] and cut to 63 bytes,
    /// and an empty one is left out.
    ///
    /// # Errors
    /// If the output fails.
    pub fn name(&mut self, ip: IpAddr, name: &str) -> io::Result<()> {
        if name.is_empty() {
            return Ok(());
        }
        let mut name = printable(name);
        name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
        let names = vec![name.into()];
        let record = match ip.to_canonical() {
            IpAddr::V4(ip_addr) => Record::Ipv4(Ipv4Record { ip_addr, names }),
            IpAddr::V6(ip_addr) => Record::Ipv6(Ipv6Record { ip_addr, names }),
        };
        self.write(NameResolutionBlock { records: vec![record], options: Vec::new() })
    }

    /// Adds lines of a key log, in a Decryption Secrets Block. Whoever has the file can then read
    /// the packets that follow.
    ///
    /// # Errors
    /// If the output fails.
    pub fn key_log(&mut self, lines: &str) -> io::Result<()> {
        let mut body = [LAGSTORM_KEY_LOG, lines.len() as u32].map(u32::to_le_bytes).concat();
        body.extend_from_slice(lines.as_bytes());
        body.resize(body.len().next_multiple_of(4), 0);
        self.write(UnknownBlock::new(DECRYPTION_SECRETS_BLOCK, body.len() as u32 + 12, &body))
    }

    /// Adds a datagram. Readers take `at_micros` to count from 1970. Between an IPv4 address and an
    /// IPv6 one it is an IPv6 packet, with the former as `::ffff:a.b.c.d`.
    ///
    /// # Errors
    /// If the output fails, or if no datagram can hold `payload`, in which case nothing is written.
    pub fn packet(
        &mut self,
        at_micros: u64,
        from: SocketAddr,
        to: SocketAddr,
        payload: &[u8],
    ) -> io::Result<()> {
        let builder = match [from, to].map(|address| address.ip().to_canonical()) {
            [IpAddr::V4(from), IpAddr::V4(to)] => {
                PacketBuilder::ipv4(from.octets(), to.octets(), HOP_LIMIT)
            }
            [from, to] => PacketBuilder::ipv6(as_v6(from).octets(), as_v6(to).octets(), HOP_LIMIT),
        };
        self.packet.clear();
        builder.udp(from.port(), to.port()).write(&mut self.packet, payload).map_err(|_| {
            let cause = format!("{} bytes do not fit a datagram to {to}", payload.len());
            io::Error::new(io::ErrorKind::InvalidInput, cause)
        })?;
        let block = EnhancedPacketBlock {
            timestamp: Duration::from_micros(at_micros),
            original_len: self.packet.len() as u32,
            data: self.packet.as_slice().into(),
            ..EnhancedPacketBlock::default()
        };
        self.writer.write_pcapng_block(block).map(drop).map_err(io_error)
    }

    /// The output, which has not been flushed.
    pub fn into_inner(self) -> W {
        self.writer.into_inner()
    }

    fn write<'a>(&mut self, block: impl PcapNgBlock<'a>) -> io::Result<()> {
        self.writer.write_pcapng_block(block).map(drop).map_err(io_error)
    }
}

fn as_v6(ip: IpAddr) -> Ipv6Addr {
    match ip {
        IpAddr::V4(ip) => ip.to_ipv6_mapped(),
        IpAddr::V6(ip) => ip,
    }
}

/// The crate's own message for a failed write does not say why it failed.
fn io_error(error: PcapNgWriteError) -> io::Error {
    match error {
        PcapNgWriteError::Io(error) => error,
        other => io::Error::other(other),
    }
}

#[cfg(test)]
mod tests {
    use pcap_file::pcapng::{Block, PcapNgParser};

    use super::*;

    fn blocks(file: &[u8]) -> Vec<Block<'_>> {
        let (mut rest, mut parser) = PcapNgParser::new(file).unwrap();
        let mut blocks = Vec::new();
        while !rest.is_empty() {
            let (after, block) = parser.next_block(rest).unwrap();
            blocks.push(block);
            rest = after;
        }
        assert!(matches!(blocks.remove(0), Block::InterfaceDescription(_)));
        blocks
    }

    fn captured(from: &str, to: &str, payload: &[u8]) -> io::Result<String> {
        let mut capture = Capture::new(Vec::new())?;
        let written =
            capture.packet(5_000_000_001, from.parse().unwrap(), to.parse().unwrap(), payload);
        match (written, &blocks(&capture.into_inner())[..]) {
            (Ok(()), [Block::EnhancedPacket(packet)]) => {
                assert_eq!(packet.timestamp, Duration::new(5_000, 1_000));
                Ok(packet.data.iter().map(|byte| format!("{byte:02x}")).collect())
            }
            (Err(error), []) => Err(error),
            other => panic!("{other:?}"),
        }
    }

    /// tshark finds the checksums in these packets good.
    #[test]
    fn packets_have_their_headers_and_checksums() {
        let v4 = "4500001f00004000401126cc0a0000010a00000203e807d0000b1bbb616263";
        assert_eq!(captured("10.0.0.1:1000", "10.0.0.2:2000", b"abc").unwrap(), v4);
        assert_eq!(captured("[::ffff:10.0.0.1]:1000", "10.0.0.2:2000", b"abc").unwrap(), v4);
        let mixed = "60000000000b1140\
            00000000000000000000ffff0a000001\
            00000000000000000000000000000001\
            03e807d0000b25bc616263";
        assert_eq!(captured("10.0.0.1:1000", "[::1]:2000", b"abc").unwrap(), mixed);
    }

    #[test]
    fn the_largest_datagram_fits_and_a_larger_one_leaves_the_file_valid() {
        for (address, most) in [("10.0.0.1:1", 65_507), ("[::1]:1", 65_527)] {
            let packet = captured(address, address, &vec![7; most]).unwrap();
            assert!(packet.ends_with(&"07".repeat(most)));
            let error = captured(address, address, &vec![7; most + 1]).unwrap_err();
            assert_eq!(error.kind(), io::ErrorKind::InvalidInput);
        }
    }

    #[test]
    fn any_text_is_one_name() {
        let mut capture = Capture::new(Vec::new()).unwrap();
        for name in ["", "a\0b\u{1b}", &"é".repeat(40_000)] {
            capture.name([10, 0, 0, 1].into(), name).unwrap();
        }
        capture.name(Ipv6Addr::LOCALHOST.into(), "six").unwrap();
        let names = |block: &Block| match block {
            Block::NameResolution(block) => match &block.records[..] {
                [Record::Ipv4(record)] => format!("{} {}", record.ip_addr, record.names.join("|")),
                [Record::Ipv6(record)] => format!("{} {}", record.ip_addr, record.names.join("|")),
                other => panic!("{other:?}"),
            },
            other => panic!("{other:?}"),
        };
        let found: Vec<_> = blocks(&capture.into_inner()).iter().map(names).collect();
        let long = format!("10.0.0.1 {}", "é".repeat(31));
        assert_eq!(found, ["10.0.0.1 a\\u{0}b\\u{1b}", &long, "::1 six"]);
    }

    #[test]
    fn a_key_log_is_a_padded_secrets_block() {
        let mut capture = Capture::new(Vec::new()).unwrap();
        capture.key_log("line\n").unwrap();
        let block = b"\x0a\0\0\0\x1c\0\0\0TSGL\x05\0\0\0line\n\0\0\0\x1c\0\0\0";
        assert!(capture.into_inner().ends_with(block));
    }

    #[test]
    fn a_failed_write_keeps_its_cause() {
        let error = Capture::new(&mut [0_u8; 8][..]).map(drop).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::WriteZero);
    }
}

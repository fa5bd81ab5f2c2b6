//! The classic pcap format.

use pcap_file::Endianness;
use pcap_file::pcap::{PcapParser, PcapTsResolution};

use super::frames::Frames;
use super::{Buffer, Error, Flaw, Sink};

const FILE_HEADER_BYTES: usize = 24;
const RECORD_HEADER_BYTES: usize = 16;
/// Offloading can make a packet several times longer than IP allows, but none is this long.
const MAX_PACKET_BYTES: usize = 1 << 20;

pub(super) fn read(buffer: &mut Buffer, sink: Sink) -> Result<Option<Flaw>, Error> {
    let Ok((_, parser)) = PcapParser::new(buffer.peek(FILE_HEADER_BYTES)?) else {
        return Ok(Some(Flaw::CutOff));
    };
    buffer.consume(FILE_HEADER_BYTES);
    let (header, mut frames) = (parser.header(), Frames::default());
    // The high bits say whether frames end in a checksum.
    let link_type = u32::from(header.datalink) as u16;
    let per_micro = if header.ts_resolution == PcapTsResolution::NanoSecond { 1000 } else { 1 };
    let flaw = loop {
        let bytes = buffer.peek(RECORD_HEADER_BYTES)?;
        let Some(&[_, _, _, _, _, _, _, _, a, b, c, d]) = bytes.first_chunk() else {
            break (!bytes.is_empty()).then_some(Flaw::CutOff);
        };
        let length = match header.endianness {
            Endianness::Big => u32::from_be_bytes([a, b, c, d]) as usize,
            Endianness::Little => u32::from_le_bytes([a, b, c, d]) as usize,
        };
        if length > MAX_PACKET_BYTES {
            break Some(Flaw::Damaged(format!("a packet claims {length} bytes")));
        }
        let Ok((_, packet)) = parser.next_raw_packet(buffer.peek(RECORD_HEADER_BYTES + length)?)
        else {
            break Some(Flaw::CutOff);
        };
        let at = i64::from(packet.ts_sec) * 1_000_000 + i64::from(packet.ts_frac / per_micro);
        frames.take(Some(at), None, link_type, &packet.data, sink);
        buffer.consume(RECORD_HEADER_BYTES + length);
    };
    frames.finish(sink);
    Ok(flaw)
}

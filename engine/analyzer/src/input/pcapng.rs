//! The pcapng format. `pcap-file` frames the blocks. Their bodies are read here, because it refuses a
//! whole block for one odd option.

use std::net::IpAddr;

use byteorder::{BigEndian, ByteOrder, LittleEndian};
use pcap_file::pcapng::RawBlock;
use pcap_file::pcapng::blocks::{
    ENHANCED_PACKET_BLOCK, INTERFACE_DESCRIPTION_BLOCK, INTERFACE_STATISTIC_BLOCK,
    NAME_RESOLUTION_BLOCK, PACKET_BLOCK, SECTION_HEADER_BLOCK, SIMPLE_PACKET_BLOCK,
};

use super::frames::Frames;
use super::{Buffer, Error, Flaw, Item, PCAPNG, Sink};
use crate::datagram::MAX_MICROS;

/// A block's type and length, and in a section's header the mark of its byte order.
const PREFIX_BYTES: usize = 12;
const BIG_ENDIAN_MARK: &[u8] = b"\x1a\x2b\x3c\x4d";
const MAX_BLOCK_BYTES: usize = 16 << 20;
const MAX_INTERFACES: usize = 1 << 16;

const DECRYPTION_SECRETS_BLOCK: u32 = 10;
const LAGSTORM_KEY_LOG: u32 = u32::from_be_bytes(*b"LGST");

const IF_TSRESOL: u16 = 9;
const IF_TSOFFSET: u16 = 14;
const ISB_IFDROP: u16 = 5;
const ISB_OSDROP: u16 = 7;

struct Interface {
    link_type: u16,
    ticks_per_second: u128,
    offset_seconds: i64,
    dropped: u64,
}

impl Interface {
    #[inline]
    fn micros(&self, ticks: u64) -> i64 {
        let micros = match self.ticks_per_second {
            1_000_000 => ticks.into(),
            1_000_000_000 => (ticks / 1000).into(),
            other => (u128::from(ticks) * 1_000_000 / other) as i128,
        };
        (micros + i128::from(self.offset_seconds) * 1_000_000).clamp(0, MAX_MICROS.into()) as i64
    }
}

#[derive(Default)]
struct File {
    interfaces: Vec<Interface>,
    frames: Frames,
    /// By the capturing tool's own count.
    dropped: u64,
}

pub(super) fn read(buffer: &mut Buffer, sink: Sink) -> Result<Option<Flaw>, Error> {
    let (mut file, mut is_big_endian) = (File::default(), false);
    let flaw = loop {
        let bytes = buffer.peek(PREFIX_BYTES)?;
        if bytes.len() < PREFIX_BYTES {
            break (!bytes.is_empty()).then_some(Flaw::CutOff);
        } else if bytes.starts_with(PCAPNG) {
            is_big_endian = bytes[8..].starts_with(BIG_ENDIAN_MARK);
        }
        let flaw = match is_big_endian {
            true => file.read_block::<BigEndian>(buffer, sink)?,
            false => file.read_block::<LittleEndian>(buffer, sink)?,
        };
        if flaw.is_some() {
            break flaw;
        }
    };
    if let (Some(Flaw::Damaged(how)), 0) = (&flaw, buffer.position()) {
        return Err(Error::NotACapture(format!("it starts as pcapng does, but {how}")));
    }
    if file.dropped > 0 {
        sink(Item::Warning(format!(
            "the capturing tool says that it dropped {} packets, so some loss may be its own",
            file.dropped
        )));
    }
    file.frames.finish(sink);
    Ok(flaw)
}

/// The codes and values of a list of options or of names, as far as it is well formed.
fn entries<B: ByteOrder>(mut bytes: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let header = bytes.split_off(..4)?;
        let (code, length) = (B::read_u16(header), usize::from(B::read_u16(&header[2..])));
        let value = &bytes.split_off(..length.next_multiple_of(4))?[..length];
        (code != 0).then_some((code, value))
    })
}

impl File {
    fn read_block<B: ByteOrder>(
        &mut self,
        buffer: &mut Buffer,
        sink: Sink,
    ) -> Result<Option<Flaw>, Error> {
        let length = B::read_u32(&buffer.peek(PREFIX_BYTES)?[4..]) as usize;
        if length > MAX_BLOCK_BYTES {
            return Ok(Some(Flaw::Damaged(format!("a block claims {length} bytes"))));
        }
        let bytes = buffer.peek(length.max(PREFIX_BYTES))?;
        if bytes.len() < length {
            return Ok(Some(Flaw::CutOff));
        }
        let block = RawBlock::from_slice::<B>(bytes).ok();
        if block.and_then(|(_, block)| self.take::<B>(block.type_, &block.body, sink)).is_none() {
            return Ok(Some(Flaw::Damaged("a block is malformed".to_owned())));
        }
        buffer.consume(length);
        Ok(None)
    }

    fn take<B: ByteOrder>(&mut self, kind: u32, body: &[u8], sink: Sink) -> Option<()> {
        match kind {
            SECTION_HEADER_BLOCK => self.interfaces.clear(),
            INTERFACE_DESCRIPTION_BLOCK if self.interfaces.len() < MAX_INTERFACES => {
                self.interfaces.push(interface::<B>(body)?);
            }
            ENHANCED_PACKET_BLOCK | PACKET_BLOCK => {
                let (header, data) = body.split_at_checked(20)?;
                let index = if kind == PACKET_BLOCK {
                    B::read_u16(header).into()
                } else {
                    B::read_u32(header)
                };
                let interface = self.interfaces.get(index as usize)?;
                let [high, low, length] =
                    [4, 8, 12].map(|at| u64::from(B::read_u32(&header[at..])));
                let at = interface.micros(high << 32 | low);
                let (index, frame) =
                    ((self.interfaces.len() > 1).then_some(index), data.get(..length as usize)?);
                self.frames.take(Some(at), index, interface.link_type, frame, sink);
            }
            SIMPLE_PACKET_BLOCK => {
                let (length, data) = body.split_at_checked(4)?;
                let data = &data[..data.len().min(B::read_u32(length) as usize)];
                self.frames.take(None, None, self.interfaces.first()?.link_type, data, sink);
            }
            NAME_RESOLUTION_BLOCK => entries::<B>(body)
                .filter_map(name)
                .for_each(|(ip, name)| sink(Item::Name(ip, name))),
            DECRYPTION_SECRETS_BLOCK
                if body.get(..4).map(B::read_u32) == Some(LAGSTORM_KEY_LOG) =>
            {
                let (header, secrets) = body.split_at_checked(8)?;
                sink(Item::KeyLog(secrets.get(..B::read_u32(&header[4..]) as usize)?));
            }
            INTERFACE_STATISTIC_BLOCK => {
                let (header, options) = body.split_at_checked(12)?;
                let is_drops = |&(code, value): &(u16, &[u8])| {
                    matches!(code, ISB_IFDROP | ISB_OSDROP) && value.len() == 8
                };
                let drops =
                    entries::<B>(options).filter(is_drops).map(|(_, value)| B::read_u64(value));
                // Each block counts from the start of the capture.
                let dropped = drops.fold(0, u64::saturating_add);
                if let Some(interface) = self.interfaces.get_mut(B::read_u32(header) as usize) {
                    self.dropped =
                        self.dropped.saturating_add(dropped.saturating_sub(interface.dropped));
                    interface.dropped = interface.dropped.max(dropped);
                }
            }
            _ => {}
        }
        Some(())
    }
}

fn interface<B: ByteOrder>(body: &[u8]) -> Option<Interface> {
    let (header, options) = body.split_at_checked(8)?;
    let mut interface = Interface {
        link_type: B::read_u16(header),
        ticks_per_second: 1_000_000,
        offset_seconds: 0,
        dropped: 0,
    };
    for option in entries::<B>(options) {
        match option {
            (IF_TSRESOL, &[power]) => {
                let base: u128 = if power < 0x80 { 10 } else { 2 };
                interface.ticks_per_second = base.saturating_pow((power & 0x7f).into());
            }
            (IF_TSOFFSET, value) if value.len() == 8 => {
                interface.offset_seconds = B::read_i64(value)
            }
            _ => {}
        }
    }
    Some(interface)
}

fn name((kind, value): (u16, &[u8])) -> Option<(IpAddr, &str)> {
    let (ip, names) = match kind {
        1 => value.split_first_chunk::<4>().map(|(ip, names)| (IpAddr::from(*ip), names))?,
        2 => value.split_first_chunk::<16>().map(|(ip, names)| (IpAddr::from(*ip), names))?,
        _ => return None,
    };
    Some((ip, str::from_utf8(names.split(|&byte| byte == 0).next()?).ok()?))
}

//! From a frame of any link type to its outermost UDP datagram.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use etherparse::{
    IpNumber, Ipv4HeaderSlice, Ipv6ExtensionSlice, Ipv6ExtensionsSlice, Ipv6HeaderSlice, LaxIpSlice,
};

use super::fragments::{Fragment, Fragments};
use super::sightings::Sightings;
use super::{Item, Sink};
use crate::Datagram;

const UDP_HEADER_BYTES: usize = 8;
const MAX_TUNNELS: usize = 4;

#[derive(Default)]
pub(super) struct Frames {
    fragments: Fragments,
    sightings: Sightings,
    /// How many packets there were of each link type that is not known.
    unknown: BTreeMap<u16, u64>,
}

impl Frames {
    /// `interface` is given if the file has more than one.
    #[inline]
    pub(super) fn take(
        &mut self,
        at: Option<i64>,
        interface: Option<u32>,
        link_type: u16,
        frame: &[u8],
        sink: Sink,
    ) {
        let packet = ip_packet(link_type, frame).unwrap_or_else(|| {
            *self.unknown.entry(link_type).or_default() += 1;
            None
        });
        let place = self.sightings.tap(interface, link_type, frame).zip(at);
        let packet = packet.filter(|packet| {
            place.is_none_or(|(tap, at)| !self.sightings.is_repeat(tap, at, packet))
        });
        match packet.and_then(|packet| datagram(at, packet, &mut self.fragments)) {
            Some(datagram) => sink(Item::Datagram(&datagram)),
            None => sink(Item::Other(at)),
        }
    }

    pub(super) fn finish(self, sink: Sink) {
        for (link_type, count) in self.unknown.into_iter().take(8) {
            sink(Item::Warning(format!(
                "link type {link_type} is not supported, so {count} of the packets were only counted"
            )));
        }
        if let count @ 1.. = self.sightings.repeats {
            sink(Item::Warning(format!(
                "packets that were captured again on another interface, and count once: {count}"
            )));
        }
        if let count @ 1.. = self.fragments.incomplete() {
            sink(Item::Warning(format!(
                "fragmented datagrams that were never completed are left out: {count}"
            )));
        }
    }
}

/// `None` for an unknown link type, and `Some(None)` for a frame that has no IP packet.
#[inline]
fn ip_packet(link_type: u16, frame: &[u8]) -> Option<Option<&[u8]>> {
    let typed = |type_at: usize, payload_at: usize| {
        after_tags(*frame.get(type_at..)?.first_chunk()?, frame.get(payload_at..)?)
    };
    Some(match link_type {
        // Ethernet, and Linux's two cooked headers.
        1 => typed(12, 14),
        113 => typed(14, 16),
        276 => typed(0, 20),
        // BSD's loopback. Its numbers for IPv6 vary, so the packet's own version is trusted.
        0 | 108 => frame.get(4..),
        12 | 14 | 101 | 228 | 229 => Some(frame),
        _ => return None,
    })
}

#[inline]
fn after_tags(mut ether_type: [u8; 2], mut payload: &[u8]) -> Option<&[u8]> {
    loop {
        match u16::from_be_bytes(ether_type) {
            0x0800 | 0x86dd => return Some(payload),
            // VLAN tags.
            0x8100 | 0x88a8 | 0x9100 => ether_type = *payload.split_off(..4)?.last_chunk()?,
            // PPPoE.
            0x8864 => {
                return matches!(payload.split_off(..8)?, [.., 0, 0x21 | 0x57]).then_some(payload);
            }
            // MPLS. Its last label is marked, and what follows tells its own kind.
            0x8847 if payload.split_off(..4)?[2] & 1 == 0 => {}
            0x8847 => return Some(payload),
            // A frame inside GRE: bridged, or mirrored by ERSPAN II or III.
            0x6558 => ether_type = *payload.split_off(..14)?.last_chunk()?,
            0x88be => ether_type = *payload.split_off(..8 + 14)?.last_chunk()?,
            0x22eb => ether_type = *payload.split_off(..12 + 14)?.last_chunk()?,
            // 802.3 has a length here, and the type in a SNAP header.
            ..=1500 if payload.starts_with(&[0xaa, 0xaa, 3, 0, 0, 0]) => {
                ether_type = *payload.split_off(..8)?.last_chunk()?;
            }
            _ => return None,
        }
    }
}

#[inline]
fn datagram<'a>(
    at: Option<i64>,
    mut packet: &'a [u8],
    fragments: &'a mut Fragments,
) -> Option<Datagram<'a>> {
    // Nearly every packet is one of these, which are several times quicker to see than the general case.
    if let Ok(header) = Ipv4HeaderSlice::from_slice(packet)
        && header.protocol() == IpNumber::UDP
        && !header.is_fragmenting_payload()
        && let Some(payload) = packet.get(header.slice().len()..header.total_len().into())
    {
        return udp(at, [header.source_addr().into(), header.destination_addr().into()], payload);
    } else if let Ok(header) = Ipv6HeaderSlice::from_slice(packet)
        && header.next_header() == IpNumber::UDP
        && let Some(payload) = packet[header.slice().len()..].get(..header.payload_length().into())
        && !payload.is_empty()
    {
        return udp(at, [header.source_addr().into(), header.destination_addr().into()], payload);
    }
    let mut fragments = Some(fragments);
    for _ in 0..=MAX_TUNNELS {
        let (ip, _) = LaxIpSlice::from_slice(packet).ok()?;
        let (ends, inner) = ([ip.source_addr(), ip.destination_addr()], ip.payload());
        if !matches!(
            inner.ip_number,
            IpNumber::UDP | IpNumber::IPV4 | IpNumber::IPV6 | IpNumber::GRE
        ) {
            return None;
        }
        let payload = match inner.fragmented {
            true => fragments.take()?.add(at, ends, fragment(&ip)?, inner.payload)?,
            false => inner.payload,
        };
        packet = match inner.ip_number {
            IpNumber::UDP => return udp(at, ends, payload),
            IpNumber::GRE => inside_gre(payload)?,
            _ => payload,
        };
    }
    None
}

fn inside_gre(packet: &[u8]) -> Option<&[u8]> {
    let (&[flags, _, high, low], rest) = packet.split_first_chunk()?;
    // A checksum, a key and a sequence number each take four bytes.
    after_tags([high, low], rest.get(4 * (flags & 0xb0).count_ones() as usize..)?)
}

#[cold]
fn fragment(ip: &LaxIpSlice) -> Option<Fragment> {
    let in_extensions = |extensions: &Ipv6ExtensionsSlice, length: usize| {
        extensions.clone().into_iter().find_map(|extension| match extension {
            Ipv6ExtensionSlice::Fragment(header) => Some(Fragment {
                id: header.identification(),
                offset: header.fragment_offset().byte_offset().into(),
                length: length.saturating_sub(extensions.slice().len()),
                is_last: !header.more_fragments(),
            }),
            _ => None,
        })
    };
    match ip {
        LaxIpSlice::Ipv4(ip) => Some(Fragment {
            id: ip.header().identification().into(),
            offset: ip.header().fragments_offset().byte_offset().into(),
            length: ip.header().payload_len().ok()?.into(),
            is_last: !ip.header().more_fragments(),
        }),
        LaxIpSlice::Ipv6(ip) => in_extensions(ip.extensions(), ip.header().payload_length().into()),
    }
}

#[inline(always)]
fn udp(at: Option<i64>, [src, dst]: [IpAddr; 2], bytes: &[u8]) -> Option<Datagram<'_>> {
    let (header, rest) = bytes.split_first_chunk::<UDP_HEADER_BYTES>()?;
    let field = |at: usize| u16::from_be_bytes([header[at], header[at + 1]]);
    let (src_port, dst_port, length) = (field(0), field(2), field(4));
    let length = usize::from(length).saturating_sub(UDP_HEADER_BYTES);
    let (src, dst) = (SocketAddr::new(src, src_port), SocketAddr::new(dst, dst_port));
    Some(Datagram::captured(at, [src, dst], &rest[..rest.len().min(length)], length))
}

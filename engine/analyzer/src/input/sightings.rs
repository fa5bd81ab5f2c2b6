//! Notices a packet that was captured again as it passed through the capturing machine.
//!
//! `tcpdump -i any` records a packet on each bridge, VLAN and port that it crosses. A copy that the
//! network made crosses them all again, so it shows as a second packet at the *same* place.

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::stats::{MILLI, SECOND};

/// Between this many and twice as many of the latest packets are remembered.
const REMEMBERED: usize = 1 << 15;
/// A packet goes from one interface to the next at once, unless it waits in a queue to be sent.
const AT_ONCE: u64 = 2 * MILLI as u64;
const LONGEST_QUEUE: u64 = 2 * SECOND as u64;
/// One Ethernet interface seldom sees a packet twice, so if its first packets have no repeat the
/// rest are not looked at.
const ETHERNET_TRIAL: u64 = 4096;
const ETHERNET: u16 = 1;
const LINUX_SLL: u16 = 113;
const LINUX_SLL2: u16 = 276;
const OUTGOING: u8 = 4;

/// Where in the capturing machine a packet was seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tap {
    /// The file's own number for an interface.
    interface: Option<u32>,
    /// A hash of what the link's header says of the place.
    device: u64,
    is_outgoing: bool,
}

#[derive(Clone, Copy)]
struct Sighting {
    tap: Tap,
    at: i64,
    hops_left: u8,
}

#[derive(Default)]
pub(super) struct Sightings {
    /// By the packet's hash: the latest, and those before them.
    generations: [IndexMap<u64, Sighting, FixedState>; 2],
    tried: u64,
    pub(super) repeats: u64,
}

impl Sightings {
    /// `None` if all of the file's packets were seen in one place.
    #[inline]
    pub(super) fn tap(&self, interface: Option<u32>, link_type: u16, frame: &[u8]) -> Option<Tap> {
        let (device, packet_type) = match link_type {
            // The first version has no interface's index, only its kind and the sender's address.
            LINUX_SLL => (frame.get(..14)?, frame[1]),
            LINUX_SLL2 => (frame.get(4..11)?, frame[10]),
            // A trunk or a mirror port has a routed packet twice, with other addresses or another VLAN.
            ETHERNET if self.tried < ETHERNET_TRIAL || self.repeats > 0 => {
                (frame.get(..if frame.get(12) == Some(&0x81) { 16 } else { 12 })?, 0)
            }
            _ => interface.map(|_| (&[][..], 0))?,
        };
        let (device, is_outgoing) = (xxh3_64_with_seed(device, 0), packet_type == OUTGOING);
        Some(Tap { interface, device, is_outgoing })
    }

    /// Whether this IP packet has just been seen at another tap.
    pub(super) fn is_repeat(&mut self, tap: Tap, at: i64, packet: &[u8]) -> bool {
        self.tried += 1;
        let Some((hash, hops_left)) = identity(packet) else { return false };
        let is_the_same = |first: &Sighting| {
            let is_sent_on = tap.is_outgoing || hops_left < first.hops_left;
            let patience = if is_sent_on { LONGEST_QUEUE } else { AT_ONCE };
            first.tap != tap && at.abs_diff(first.at) <= patience
        };
        if self.generations.iter().find_map(|it| it.get(&hash)).is_some_and(is_the_same) {
            self.repeats += 1;
            return true;
        } else if self.generations[0].len() == REMEMBERED {
            self.generations.swap(0, 1);
            self.generations[0].clear();
        }
        self.generations[0].insert(hash, Sighting { tap, at, hops_left });
        false
    }
}

/// A hash of what forwarding leaves alone, and the hop limit. The UDP checksum is left out too, as
/// it is filled in on the way to the wire.
fn identity(packet: &[u8]) -> Option<(u64, u8)> {
    let header = packet.first_chunk::<8>()?;
    let field = |at: usize| usize::from(u16::from_be_bytes([header[at], header[at + 1]]));
    let (fixed, hops_at, addresses, end) = match header[0] >> 4 {
        4 => (2..8, 8, 12..4 * usize::from(header[0] & 0x0f), field(2)),
        _ => (4..7, 7, 8..40, 40 + field(4)),
    };
    let rest = packet.get(addresses.end + 8..end.min(packet.len())).unwrap_or_default();
    let parts = [&header[fixed], packet.get(addresses.start..addresses.end + 6)?, rest];
    Some((parts.iter().fold(0, |seed, part| xxh3_64_with_seed(part, seed)), *packet.get(hops_at)?))
}

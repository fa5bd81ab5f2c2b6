//! The first stage: counts every packet, sorts datagrams by flow, and hands them on in batches.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::bandwidth::Bytes;
use crate::decryption::Decryption;
use crate::input::{Item, MAX_NAME_BYTES, MAX_NAMES};
use crate::timeline::Timeline;
use crate::track::{Batch, Queue, Sight};
use crate::{AddressRange, Datagram, Message};

const MAX_FLOWS: usize = 200_000;
const MAX_WARNINGS: usize = 100;
const MAX_QUEUED_BYTES: usize = 16 << 20;

/// Both addresses, with the lesser first. It is quicker to hash than they are.
type Key = (u128, u128, u64);

#[inline]
fn key(datagram: &Datagram) -> Key {
    let number = |address: &SocketAddr| match address {
        SocketAddr::V4(it) => (u128::from(it.ip().to_bits()), u64::from(it.port())),
        SocketAddr::V6(it) => (it.ip().to_bits(), u64::from(it.port()) | 1 << 16),
    };
    let (a, b) = (number(&datagram.src), number(&datagram.dst));
    let (a, b) = if a <= b { (a, b) } else { (b, a) };
    (a.0, b.0, a.1 << 32 | b.1)
}

pub(crate) struct Tally {
    /// The one that sent first, and the other.
    pub(crate) ends: [SocketAddr; 2],
    pub(crate) packets: u64,
    pub(crate) bytes: u64,
    pub(crate) first_at: i64,
    pub(crate) last_at: i64,
    queue: Queue,
}

impl Tally {
    fn batch(&mut self, flow: usize, origin: i64, queue: Queue) -> Batch {
        let (queue, ends) = (std::mem::replace(&mut self.queue, queue), self.ends);
        Batch { flow, ends, packets_so_far: self.packets, origin, queue, message: None }
    }
}

#[derive(Default)]
pub(crate) struct Intake {
    pub(crate) only: Vec<AddressRange>,
    pub(crate) flows: IndexMap<Key, Tally, FixedState>,
    pub(crate) packets: u64,
    pub(crate) bytes: Bytes,
    /// Datagrams of flows beyond the limit.
    pub(crate) untracked: u64,
    pub(crate) timeline: Timeline,
    pub(crate) names: BTreeMap<IpAddr, String>,
    pub(crate) warnings: Vec<String>,
    pub(crate) decryption: Decryption,
    queued_bytes: usize,
}

impl Intake {
    #[inline]
    pub(crate) fn take(&mut self, item: Item, emit: &mut dyn FnMut(Batch)) {
        match item {
            Item::Datagram(datagram) => self.take_datagram(datagram, None, emit),
            Item::Decoded(datagram, message) => self.take_datagram(datagram, Some(message), emit),
            Item::Other(at) => {
                self.packets += 1;
                self.timeline.take(at);
            }
            Item::Name(ip, name) => {
                let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
                self.names.extend(
                    (self.names.len() < MAX_NAMES && !name.is_empty())
                        .then(|| (ip, name.to_owned())),
                );
            }
            Item::KeyLog(mut lines) => {
                if let Err(error) = self.decryption.read_key_log(&mut lines) {
                    self.take(Item::Warning(format!("in the keys that it carries, {error}")), emit);
                }
            }
            Item::Warning(text) => {
                self.warnings.extend((self.warnings.len() < MAX_WARNINGS).then_some(text))
            }
        }
    }

    fn take_datagram(
        &mut self,
        datagram: &Datagram,
        message: Option<&Message>,
        emit: &mut dyn FnMut(Batch),
    ) {
        self.packets += 1;
        let at = self.timeline.take(datagram.at);
        let is_wanted =
            |range: &AddressRange| range.contains(datagram.src) || range.contains(datagram.dst);
        if !self.only.is_empty() && !self.only.iter().any(is_wanted) {
            return;
        }
        self.bytes.packets += 1;
        self.bytes.network_header_bytes += datagram.network_bytes() as u64;
        self.bytes.payload_bytes += datagram.length as u64;
        let (has_room, origin) =
            (self.flows.len() < MAX_FLOWS, self.timeline.origin().unwrap_or(0));
        let entry = match self.flows.entry(key(datagram)) {
            Entry::Vacant(_) if !has_room => return self.untracked += 1,
            entry => entry,
        };
        let flow = entry.index();
        let tally = entry.or_insert_with(|| Tally {
            ends: [datagram.src, datagram.dst],
            packets: 0,
            bytes: 0,
            first_at: at,
            last_at: at,
            queue: Queue::default(),
        });
        self.queued_bytes -= tally.queue.capacity();
        if message.is_some() && !tally.queue.is_empty() {
            emit(tally.batch(flow, origin, Queue::default()));
        }
        tally.packets += 1;
        tally.bytes += datagram.length as u64;
        (tally.first_at, tally.last_at) = (tally.first_at.min(at), tally.last_at.max(at));
        let direction = usize::from(datagram.src != tally.ends[0]);
        let has_keys = self.decryption.has_keys();
        let opened = has_keys.then(|| self.decryption.open((flow, direction), datagram)).flatten();
        tally.queue.push(Sight { datagram: opened.as_ref().unwrap_or(datagram), at }, direction);
        if let Some(message) = message {
            emit(Batch {
                message: Some(message.clone().into()),
                ..tally.batch(flow, origin, Queue::default())
            });
        } else if tally.queue.is_full() {
            emit(tally.batch(flow, origin, tally.queue.successor()));
        }
        self.queued_bytes += tally.queue.capacity();
        if self.queued_bytes > MAX_QUEUED_BYTES {
            self.flush(emit);
        }
    }

    /// Hands on all that is waiting, and frees its memory.
    pub(crate) fn flush(&mut self, emit: &mut dyn FnMut(Batch)) {
        let origin = self.timeline.origin().unwrap_or(0);
        for (flow, tally) in
            self.flows.values_mut().enumerate().filter(|(_, it)| it.queue.capacity() > 0)
        {
            emit(tally.batch(flow, origin, Queue::default()));
        }
        self.queued_bytes = 0;
    }
}

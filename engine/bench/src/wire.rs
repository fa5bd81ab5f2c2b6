//! A lossless transport in memory, which carries bytes and allocates nothing once it is warm.

use std::cell::RefCell;
use std::rc::Rc;

use crate::workload::LATENCY_TICKS;

/// The IPv4 and UDP headers around each datagram.
const HEADER_BYTES: u64 = 28;

/// A power of two over the latency.
const SLOTS: usize = (LATENCY_TICKS + 1).next_power_of_two();

/// What reaches one peer on one tick.
#[derive(Default)]
struct Delivery {
    bytes: Vec<u8>,
    /// Each datagram's sender, and where it ends.
    datagrams: Vec<(usize, usize)>,
}

pub(crate) struct Wire {
    /// By receiver, and then by tick.
    deliveries: Vec<[Delivery; SLOTS]>,
    pub(crate) tick: usize,
    pub(crate) bytes_sent: u64,
}

impl Wire {
    pub(crate) fn new(peers: usize) -> Self {
        // Roomier than any tick needs, so that only the engine can be seen to allocate.
        let empty =
            |_| Delivery { bytes: Vec::with_capacity(4096), datagrams: Vec::with_capacity(64) };
        let deliveries = (0..peers).map(|_| std::array::from_fn(empty)).collect();
        Self { deliveries, tick: 0, bytes_sent: 0 }
    }
}

/// One peer's end of the transport. An address is a peer's number.
pub struct Port {
    pub(crate) wire: Rc<RefCell<Wire>>,
    pub(crate) owner: usize,
}

impl Port {
    /// Sends what `write` appends.
    #[inline]
    pub fn send(&self, to: usize, write: impl FnOnce(&mut Vec<u8>)) {
        let wire = &mut *self.wire.borrow_mut();
        let Delivery { bytes, datagrams } =
            &mut wire.deliveries[to][(wire.tick + LATENCY_TICKS) % SLOTS];
        let start = bytes.len();
        write(bytes);
        datagrams.push((self.owner, bytes.len()));
        wire.bytes_sent += (bytes.len() - start) as u64 + HEADER_BYTES;
    }

    /// Gives `take` each datagram that is due, with its sender.
    #[inline]
    pub fn receive(&self, mut take: impl FnMut(usize, &[u8])) {
        let wire = &mut *self.wire.borrow_mut();
        let Delivery { bytes, datagrams } = &mut wire.deliveries[self.owner][wire.tick % SLOTS];
        let mut start = 0;
        for &(from, end) in &*datagrams {
            take(from, &bytes[start..end]);
            start = end;
        }
        bytes.clear();
        datagrams.clear();
    }
}

//! Reliable ordered messages of any size, carried in paced payloads of their own.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::bits::Malformed;
use crate::{Time, canonical};

/// Room for a state of 16 MiB and what describes it.
pub const MAX_MESSAGE_BYTES: usize = (16 << 20) + (64 << 10);

const MESSAGE_OVERHEAD_BYTES: usize = 64;

/// With its header, it fits in two datagrams on the smallest path.
const FRAGMENT_BYTES: usize = 990;

/// The most that comes before a fragment.
pub(super) const HEADER_BYTES: usize = 33;

/// A fragment is a run of chunks. Each begins with its length, and this bit if it ends a message.
const ENDS_MESSAGE: u16 = 1 << 15;
const CHUNK_HEADER_BYTES: usize = 2;

/// As many fragments as one acknowledgement covers.
const MAX_IN_FLIGHT: usize = u128::BITS as usize;
const MIN_IN_FLIGHT: usize = 2;

/// Pacing: one fragment per interval, of which a few may be saved up.
const SEND_INTERVAL: Duration = Duration::from_millis(1);
const MAX_SAVED_NANOS: u64 = 16_000_000;

/// After this many sendings, a fragment's waits vary in length.
const EVEN_SENDINGS: u32 = 3;

#[derive(Serialize, Deserialize)]
struct Header {
    /// The sender has every fragment before this one.
    next_expected: u64,
    /// Bit `n` is set if it also has `next_expected + n`.
    held: u128,
    /// The number of the fragment that follows.
    fragment: Option<u64>,
}

#[derive(Clone, Default)]
struct Fragment {
    bytes: Vec<u8>,
    /// Its bytes, and the overhead of each message that ends in it.
    cost: usize,
    /// Its last chunk ends a message.
    ends_message: bool,
    sent_at: Option<Time>,
    sendings: u32,
    /// It is sent a second time without waiting to learn whether the first was lost.
    is_urgent: bool,
    is_acked: bool,
}

impl Fragment {
    /// Were every wait the same length, a periodic loss could take each resend for ever.
    fn is_due(&self, now: Time, patience: Duration) -> bool {
        let sevenths = if self.sendings > EVEN_SENDINGS { self.sendings % 5 } else { 0 };
        let is_first_wait = self.is_urgent && self.sendings == 1;
        let wait = if is_first_wait { SEND_INTERVAL } else { patience + patience * sevenths / 7 };
        self.sent_at.is_none_or(|at| now.since(at) >= wait)
    }
}

#[derive(Clone, Default)]
pub struct Reliable {
    outgoing: VecDeque<Fragment>,
    outgoing_cost: usize,
    first_outgoing: u64,
    /// How far past the minimum the window has opened. Acks open it and resends halve it, so a
    /// transfer does not crowd out the inputs on a narrow link.
    opening: usize,
    next_send: Time,
    /// The newest fragment sent did not end its message.
    is_mid_message: bool,
    next_expected: u64,
    early: BTreeMap<u64, Vec<u8>>,
    assembling: Vec<u8>,
    is_oversized: bool,
    complete: VecDeque<Vec<u8>>,
    /// What `complete` takes, with each message's overhead.
    complete_bytes: usize,
    owes_ack: bool,
}

impl Reliable {
    /// Queues a message of at most [`MAX_MESSAGE_BYTES`]. Short ones share a fragment.
    pub fn send(&mut self, mut message: &[u8]) {
        assert!(message.len() <= MAX_MESSAGE_BYTES, "callers check the size");
        loop {
            let has_room = |last: &Fragment| {
                last.sent_at.is_none() && last.bytes.len() + CHUNK_HEADER_BYTES < FRAGMENT_BYTES
            };
            if !self.outgoing.back().is_some_and(has_room) {
                self.outgoing.push_back(Fragment::default());
            }
            let fragment = self.outgoing.back_mut().expect("there is one with room");
            let room = FRAGMENT_BYTES - CHUNK_HEADER_BYTES - fragment.bytes.len();
            let (chunk, rest) = message.split_at(message.len().min(room));
            let (mark, overhead) =
                if rest.is_empty() { (ENDS_MESSAGE, MESSAGE_OVERHEAD_BYTES) } else { (0, 0) };
            fragment.bytes.extend_from_slice(&(chunk.len() as u16 | mark).to_le_bytes());
            fragment.bytes.extend_from_slice(chunk);
            fragment.ends_message = rest.is_empty();
            fragment.cost += chunk.len() + overhead;
            self.outgoing_cost += chunk.len() + overhead;
            if rest.is_empty() {
                return;
            }
            message = rest;
        }
    }

    /// Has all that is queued sent twice, a moment apart, so that one loss costs no round trip.
    pub fn make_urgent(&mut self) {
        self.outgoing.iter_mut().for_each(|fragment| fragment.is_urgent = true);
    }

    /// Forgets what has not yet been sent. A message that was begun arrives cut short.
    pub fn abandon(&mut self) {
        while let Some(unsent) = self.outgoing.pop_back_if(|fragment| fragment.sent_at.is_none()) {
            self.outgoing_cost -= unsent.cost;
        }
        self.outgoing.shrink_to_fit();
        if self.is_mid_message {
            self.send(&[]);
        }
    }

    pub(super) fn stop_sending(&mut self) {
        (self.outgoing, self.outgoing_cost, self.owes_ack) = (VecDeque::new(), 0, false);
    }

    /// The bytes that the other end has not acknowledged, and 64 more for each message.
    pub fn unacknowledged_bytes(&self) -> usize {
        self.outgoing_cost
    }

    #[inline]
    pub fn has_message(&self) -> bool {
        !self.complete.is_empty()
    }

    #[inline]
    pub fn poll_message(&mut self) -> Option<Vec<u8>> {
        let message = self.complete.pop_front()?;
        self.complete_bytes -= message.len() + MESSAGE_OVERHEAD_BYTES;
        Some(message)
    }

    /// Whether there is nothing to send or acknowledge.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.outgoing.is_empty() && !self.owes_ack
    }

    #[inline]
    pub(super) fn owes_ack(&self) -> bool {
        self.owes_ack
    }

    /// What has come and has not been read.
    pub fn received_bytes(&self) -> usize {
        self.early.len() * FRAGMENT_BYTES + self.assembling.len() + self.complete_bytes
    }

    pub fn buffered_bytes(&self) -> usize {
        self.outgoing_cost + self.received_bytes()
    }

    pub(super) fn handle_payload(&mut self, payload: &[u8]) -> Result<(), Malformed> {
        let (header, bytes): (Header, _) =
            canonical::decode_prefix(payload).map_err(|_| Malformed)?;
        self.handle_acks(&header);
        let Some(number) = header.fragment else { return Ok(()) };
        if self.complete_bytes > MAX_MESSAGE_BYTES {
            // Unacknowledged, it comes again once the messages before it have been read.
            return Ok(());
        }
        self.owes_ack = true;
        if number.checked_sub(self.next_expected).is_some_and(|n| n < MAX_IN_FLIGHT as u64) {
            self.early.insert(number, bytes.to_vec());
        }
        while let Some(fragment) = self.early.remove(&self.next_expected) {
            self.next_expected += 1;
            let mut rest = &fragment[..];
            while let Some((head, after)) = rest.split_first_chunk() {
                let (head, chunk) = (u16::from_le_bytes(*head), &mut &after[..]);
                let bytes =
                    chunk.split_off(..usize::from(head & !ENDS_MESSAGE)).ok_or(Malformed)?;
                self.assemble(bytes, head & ENDS_MESSAGE != 0);
                rest = chunk;
            }
        }
        if self.is_oversized { Err(Malformed) } else { Ok(()) }
    }

    fn assemble(&mut self, bytes: &[u8], ends_message: bool) {
        self.is_oversized |= self.assembling.len() + bytes.len() > MAX_MESSAGE_BYTES;
        if self.is_oversized {
            self.assembling = Vec::new();
            self.is_oversized = !ends_message;
            return;
        }
        self.assembling.extend_from_slice(bytes);
        if ends_message {
            self.complete_bytes += self.assembling.len() + MESSAGE_OVERHEAD_BYTES;
            self.complete.push_back(std::mem::take(&mut self.assembling));
        }
    }

    fn handle_acks(&mut self, header: &Header) {
        let in_flight = self.outgoing.iter_mut().take(MAX_IN_FLIGHT).zip(self.first_outgoing..);
        for (fragment, number) in in_flight {
            let is_held = number
                .checked_sub(header.next_expected)
                .is_none_or(|n| n < MAX_IN_FLIGHT as u64 && header.held >> n & 1 == 1);
            if is_held && !fragment.is_acked && fragment.sent_at.is_some() {
                fragment.is_acked = true;
                self.opening = (self.opening + 1).min(MAX_IN_FLIGHT - MIN_IN_FLIGHT);
            }
        }
        while let Some(acked) = self.outgoing.pop_front_if(|fragment| fragment.is_acked) {
            self.first_outgoing += 1;
            self.outgoing_cost -= acked.cost;
        }
    }

    /// The index and length of the fragment that is due to be sent, if any is.
    pub(super) fn due_fragment(&self, now: Time, resend_after: Duration) -> Option<(usize, usize)> {
        if now < self.next_send {
            return None;
        }
        let (index, fragment) = (self.outgoing.iter().take(MAX_IN_FLIGHT).enumerate())
            .filter(|(_, fragment)| !fragment.is_acked)
            .take(MIN_IN_FLIGHT + self.opening)
            .find(|(_, fragment)| fragment.is_due(now, resend_after))?;
        Some((index, fragment.bytes.len()))
    }

    /// Appends an acknowledgement to `payload`, and the fragment at `index` if there is one.
    pub(super) fn write(
        &mut self,
        now: Time,
        index: Option<usize>,
        mut payload: Vec<u8>,
    ) -> Vec<u8> {
        self.owes_ack = false;
        let header = Header {
            next_expected: self.next_expected,
            held: self.early.keys().map(|number| 1 << (number - self.next_expected)).sum(),
            fragment: index.map(|index| self.first_outgoing + index as u64),
        };
        canonical::encode(&header, &mut payload).expect("plain integers always encode");
        let Some(fragment) = index.map(|index| &mut self.outgoing[index]) else { return payload };
        payload.extend_from_slice(&fragment.bytes);
        fragment.sendings = fragment.sendings.wrapping_add(1);
        if fragment.sent_at.replace(now).is_some() {
            self.opening /= 2;
        } else {
            self.is_mid_message = !fragment.ends_message;
        }
        let oldest_saved = Time::from_nanos(now.as_nanos().saturating_sub(MAX_SAVED_NANOS));
        self.next_send = self.next_send.max(oldest_saved) + SEND_INTERVAL;
        payload
    }
}

//! Reliable ordered messages of any size, carried in paced payloads of their own.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::LinkStats;
use crate::bits::Malformed;
use crate::{Time, canonical};

/// Room for a state of 16 MiB and what describes it.
pub const MAX_MESSAGE_BYTES: usize = (16 << 20) + (64 << 10);

const MESSAGE_OVERHEAD_BYTES: usize = 64;

const FRAGMENT_BYTES: usize = 1100;

/// As many fragments as one acknowledgement covers.
const MAX_IN_FLIGHT: usize = u128::BITS as usize;
const MIN_IN_FLIGHT: usize = 2;

/// Pacing: one fragment per interval, of which a few may be saved up.
const SEND_INTERVAL: Duration = Duration::from_millis(1);
const MAX_SAVED_NANOS: u64 = 16_000_000;

/// Added to the round trip before a resend, for the time until the other end's next tick.
const RESEND_MARGIN: Duration = Duration::from_millis(50);

/// After this many sendings, a fragment's waits vary in length.
const EVEN_SENDINGS: u32 = 3;

#[derive(Serialize, Deserialize)]
struct Header {
    /// The sender has every fragment before this one.
    next_expected: u64,
    /// Bit `n` is set if it also has `next_expected + n`.
    held: u128,
    /// The number of the fragment that follows, and whether it ends a message.
    fragment: Option<(u64, bool)>,
}

struct Fragment {
    bytes: Vec<u8>,
    ends_message: bool,
    sent_at: Option<Time>,
    sendings: u32,
    is_acked: bool,
}

impl Fragment {
    /// Were every wait the same length, a periodic loss could take each resend for ever.
    fn is_due(&self, now: Time, patience: Duration) -> bool {
        let sevenths = if self.sendings > EVEN_SENDINGS { self.sendings % 5 } else { 0 };
        self.sent_at.is_none_or(|at| now.since(at) >= patience + patience * sevenths / 7)
    }
}

#[derive(Default)]
pub struct Reliable {
    outgoing: VecDeque<Fragment>,
    first_outgoing: u64,
    /// How far past the minimum the window has opened. Acks open it and resends halve it, so a
    /// transfer does not crowd out the inputs on a narrow link.
    opening: usize,
    next_send: Time,
    /// The newest fragment sent did not end its message.
    is_mid_message: bool,
    next_expected: u64,
    early: BTreeMap<u64, (Vec<u8>, bool)>,
    assembling: Vec<u8>,
    is_oversized: bool,
    complete: VecDeque<Vec<u8>>,
    /// What `complete` takes, with each message's overhead.
    complete_bytes: usize,
    owes_ack: bool,
}

impl Reliable {
    /// Queues a message of at most [`MAX_MESSAGE_BYTES`].
    pub fn send(&mut self, mut message: &[u8]) {
        assert!(message.len() <= MAX_MESSAGE_BYTES, "callers check the size");
        loop {
            let (bytes, rest) = message.split_at(message.len().min(FRAGMENT_BYTES));
            self.outgoing.push_back(Fragment {
                bytes: bytes.to_vec(),
                ends_message: rest.is_empty(),
                sent_at: None,
                sendings: 0,
                is_acked: false,
            });
            if rest.is_empty() {
                return;
            }
            message = rest;
        }
    }

    /// Forgets what has not yet been sent. A message that was begun arrives cut short.
    pub fn abandon(&mut self) {
        while self.outgoing.pop_back_if(|fragment| fragment.sent_at.is_none()).is_some() {}
        self.outgoing.shrink_to_fit();
        if self.is_mid_message {
            self.send(&[]);
        }
    }

    /// The bytes that the other end has not acknowledged, in whole fragments.
    pub fn unacknowledged_bytes(&self) -> usize {
        self.outgoing.len() * FRAGMENT_BYTES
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

    pub fn buffered_bytes(&self) -> usize {
        (self.outgoing.len() + self.early.len()) * FRAGMENT_BYTES
            + self.assembling.len()
            + self.complete_bytes
    }

    pub fn handle_payload(&mut self, payload: &[u8]) -> Result<(), Malformed> {
        let (header, bytes): (Header, _) =
            canonical::decode_prefix(payload).map_err(|_| Malformed)?;
        self.handle_acks(&header);
        let Some((number, ends_message)) = header.fragment else { return Ok(()) };
        if self.complete_bytes > MAX_MESSAGE_BYTES {
            // Unacknowledged, it comes again once the messages before it have been read.
            return Ok(());
        }
        self.owes_ack = true;
        if number.checked_sub(self.next_expected).is_some_and(|n| n < MAX_IN_FLIGHT as u64) {
            self.early.insert(number, (bytes.to_vec(), ends_message));
        }
        while let Some((bytes, ends_message)) = self.early.remove(&self.next_expected) {
            self.next_expected += 1;
            self.assemble(&bytes, ends_message);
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
            if is_held && !fragment.is_acked {
                fragment.is_acked = true;
                self.opening = (self.opening + 1).min(MAX_IN_FLIGHT - MIN_IN_FLIGHT);
            }
        }
        while self.outgoing.pop_front_if(|fragment| fragment.is_acked).is_some() {
            self.first_outgoing += 1;
        }
    }

    /// The next payload to send, if one is due.
    pub fn poll_payload(&mut self, now: Time, link: &LinkStats) -> Option<Vec<u8>> {
        let due = self.take_due_fragment(now, link);
        self.payload(due)
    }

    /// A payload that only acknowledges, if one is owed.
    pub fn poll_ack(&mut self) -> Option<Vec<u8>> {
        self.payload(None)
    }

    fn payload(&mut self, due: Option<usize>) -> Option<Vec<u8>> {
        if !std::mem::take(&mut self.owes_ack) && due.is_none() {
            return None;
        }
        let header = Header {
            next_expected: self.next_expected,
            held: self.early.keys().map(|number| 1 << (number - self.next_expected)).sum(),
            fragment: due.map(|i| (self.first_outgoing + i as u64, self.outgoing[i].ends_message)),
        };
        let mut payload = Vec::new();
        canonical::encode(&header, &mut payload).expect("plain integers always encode");
        payload.extend_from_slice(due.map_or(&[], |index| &self.outgoing[index].bytes));
        Some(payload)
    }

    /// The length of the fragment that [`poll_payload`](Self::poll_payload) would give now.
    pub fn due_bytes(&self, now: Time, link: &LinkStats) -> Option<usize> {
        Some(self.outgoing[self.due_fragment(now, link)?].bytes.len())
    }

    fn due_fragment(&self, now: Time, link: &LinkStats) -> Option<usize> {
        if now < self.next_send {
            return None;
        }
        let patience = link.rtt.unwrap_or_default() + link.jitter * 4 + RESEND_MARGIN;
        let (index, _) = (self.outgoing.iter().take(MAX_IN_FLIGHT).enumerate())
            .filter(|(_, fragment)| !fragment.is_acked)
            .take(MIN_IN_FLIGHT + self.opening)
            .find(|(_, fragment)| fragment.is_due(now, patience))?;
        Some(index)
    }

    fn take_due_fragment(&mut self, now: Time, link: &LinkStats) -> Option<usize> {
        let index = self.due_fragment(now, link)?;
        let fragment = &mut self.outgoing[index];
        fragment.sendings = fragment.sendings.wrapping_add(1);
        if fragment.sent_at.replace(now).is_some() {
            self.opening /= 2;
        } else {
            self.is_mid_message = !fragment.ends_message;
        }
        let oldest_saved = Time::from_nanos(now.as_nanos().saturating_sub(MAX_SAVED_NANOS));
        self.next_send = self.next_send.max(oldest_saved) + SEND_INTERVAL;
        Some(index)
    }
}

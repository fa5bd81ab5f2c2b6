//! Reliable messages to and from one peer, end to end even when others carry them.

use std::cmp::Ordering;
use std::collections::VecDeque;

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::Reliable;
use lagstorm_core::{LinkStats, Time, canonical};
use serde::{Deserialize, Serialize};

use crate::MAX_STATE_BYTES;
use crate::wire::{self, Parcel};

/// More are dropped, and their senders try again.
const MAX_RELAYED: usize = 24;

/// More than an honest peer is ever owed: a state for a dump, and one for a resync.
const MAX_PARCEL_BACKLOG_BYTES: usize = 3 * MAX_STATE_BYTES;

/// Comes before each fragment.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Envelope {
    /// The two have lanes of their own, so that chat does not wait behind a state.
    is_parcel: bool,
    /// The sender's generation, and the receiver's as far as the sender knows it.
    generations: (u16, Option<u16>),
    /// `None` if it goes straight to its receiver.
    pub(crate) route: Option<Route>,
}

/// Each end is a seat and the epoch that it was taken in, so that no fragment outlives a restart.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Route {
    pub(crate) from: (u8, u32),
    pub(crate) to: (u8, u32),
    pub(crate) hops_left: u8,
}

impl Envelope {
    pub(crate) fn open(payload: &[u8]) -> Result<(Self, &[u8]), Malformed> {
        canonical::decode_prefix(payload).map_err(|_| Malformed)
    }

    pub(crate) fn around(self, fragment: &[u8]) -> Vec<u8> {
        let mut payload = Vec::new();
        wire::encode(&self, &mut payload);
        payload.extend_from_slice(fragment);
        payload
    }
}

#[derive(Default)]
pub(crate) struct Mail {
    pub(crate) messages: Reliable,
    pub(crate) parcels: Reliable,
    /// Payloads that go to this peer on their way to or from another.
    relayed: VecDeque<Vec<u8>>,
    /// Counts resets. The other end may be a process that was displaced and has come back, and must
    /// then start afresh too.
    generation: u16,
    their_generation: Option<u16>,
    owes_generation: bool,
}

impl Mail {
    pub(crate) fn reset(&mut self) {
        *self = Self { generation: self.generation.saturating_add(1), ..Self::default() };
    }

    pub(crate) fn send_parcel(&mut self, parcel: &Parcel) {
        if self.parcels.unacknowledged_bytes() > MAX_PARCEL_BACKLOG_BYTES {
            return;
        }
        let mut bytes = Vec::new();
        wire::encode(parcel, &mut bytes);
        self.parcels.send(&bytes);
    }

    /// One that cannot be read was abandoned part-way by its sender.
    #[inline]
    pub(crate) fn poll_parcel(&mut self) -> Option<Parcel> {
        std::iter::from_fn(|| self.parcels.poll_message())
            .find_map(|bytes| canonical::decode(&bytes).ok())
    }

    pub(crate) fn handle_fragment(
        &mut self,
        envelope: Envelope,
        bytes: &[u8],
    ) -> Result<(), Malformed> {
        let (theirs, ours) = envelope.generations;
        match self.their_generation.map(|known| theirs.cmp(&known)) {
            Some(Ordering::Less) => return Ok(()),
            Some(Ordering::Greater) => (self.messages, self.parcels) = Default::default(),
            _ => {}
        }
        self.their_generation = Some(theirs);
        if ours.is_some_and(|ours| ours != self.generation) {
            self.owes_generation = true;
        } else if !bytes.is_empty() {
            let lane = if envelope.is_parcel { &mut self.parcels } else { &mut self.messages };
            return lane.handle_payload(bytes);
        }
        Ok(())
    }

    /// Whether there is nothing to read, send or pass on.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        let has_unread = self.messages.has_message() || self.parcels.has_message();
        self.is_idle() && self.relayed.is_empty() && !has_unread
    }

    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.messages.is_idle() && self.parcels.is_idle() && !self.owes_generation
    }

    pub(crate) fn poll_payload(
        &mut self,
        now: Time,
        path: &LinkStats,
        route: Option<Route>,
    ) -> Option<Vec<u8>> {
        let (is_parcel, fragment) = match self.messages.poll_payload(now, path) {
            Some(fragment) => (false, fragment),
            None if self.owes_generation => (false, Vec::new()),
            None => (true, self.parcels.poll_payload(now, path)?),
        };
        self.owes_generation = false;
        let generations = (self.generation, self.their_generation);
        Some(Envelope { is_parcel, generations, route }.around(&fragment))
    }

    pub(crate) fn relay(&mut self, payload: Vec<u8>) {
        if self.relayed.len() < MAX_RELAYED {
            self.relayed.push_back(payload);
        }
    }

    #[inline]
    pub(crate) fn poll_relayed(&mut self) -> Option<Vec<u8>> {
        self.relayed.pop_front()
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        self.messages.buffered_bytes() + self.parcels.buffered_bytes()
    }
}

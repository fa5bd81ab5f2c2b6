//! Reliable messages to and from one peer, end to end even when others carry them.

use std::collections::VecDeque;

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::Reliable;
use lagstorm_core::{LinkStats, Time, canonical};
use serde::{Deserialize, Serialize};

use crate::wire::{self, Parcel};

/// More are dropped, and their senders try again.
const MAX_RELAYED: usize = 24;

/// Comes before each fragment.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Envelope {
    /// The two have lanes of their own, so that chat does not wait behind a state.
    pub(crate) is_parcel: bool,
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
}

impl Mail {
    pub(crate) fn send_parcel(&mut self, parcel: &Parcel) {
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
        is_parcel: bool,
        bytes: &[u8],
    ) -> Result<(), Malformed> {
        if is_parcel { &mut self.parcels } else { &mut self.messages }.handle_payload(bytes)
    }

    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.messages.is_idle() && self.parcels.is_idle()
    }

    pub(crate) fn poll_payload(
        &mut self,
        now: Time,
        path: &LinkStats,
        route: Option<Route>,
    ) -> Option<Vec<u8>> {
        [(false, &mut self.messages), (true, &mut self.parcels)].into_iter().find_map(
            |(is_parcel, lane)| {
                Some(Envelope { is_parcel, route }.around(&lane.poll_payload(now, path)?))
            },
        )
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

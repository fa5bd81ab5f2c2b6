//! What a session keeps whatever its role.

use std::collections::VecDeque;

use lagstorm_core::PeerId;
use lagstorm_core::bits::BitWriter;

use crate::Event;
use crate::desync::dump::Identity;
use crate::pacing::Schedule;
use crate::peers::Peers;
use crate::roster::Layout;
use crate::settings::{Settings, Silences};
use crate::simulation::Simulation;
use crate::wire::{Format, RelayRequest};

/// What the session was built with.
pub(crate) struct Config {
    pub(crate) settings: Settings,
    pub(crate) silences: Silences,
    pub(crate) format: Format,
    pub(crate) identity: Identity,
    pub(crate) layout: Layout,
    /// By slot.
    pub(crate) names: Vec<String>,
}

pub(crate) struct Context<I, S, A> {
    pub(crate) config: Config,
    pub(crate) peers: Peers<A>,
    pub(crate) simulation: Simulation<I, S>,
    pub(crate) schedule: Schedule,
    pub(crate) ticks: u64,
    pub(crate) events: VecDeque<Event>,
    /// Numbers the requests to other peers, so that no answer is taken for a later one's.
    pub(crate) requests: u64,
    /// Buffers that are used again, so that a tick allocates nothing.
    pub(crate) bits: BitWriter,
    pub(crate) spare_requests: Vec<RelayRequest>,
}

impl<I, S, A> Context<I, S, A> {
    #[inline]
    pub(crate) fn local(&self) -> usize {
        self.config.layout.local
    }

    pub(crate) fn id(&self, slot: usize) -> PeerId {
        self.config.layout.ids[slot]
    }

    pub(crate) fn is_spectator(&self) -> bool {
        self.config.layout.is_spectator(self.local())
    }

    pub(crate) fn next_request(&mut self) -> u64 {
        self.requests += 1;
        self.requests
    }

    /// True on one tick in each second.
    pub(crate) fn is_new_second(&self) -> bool {
        self.ticks.is_multiple_of(self.config.settings.tick_rate.into())
    }
}

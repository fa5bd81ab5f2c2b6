//! What lets one player in, and how they are served.

use std::time::Duration;

use lagstorm_core::Key;

use crate::settings::Service;
use crate::{BuildError, MAX_INTERPOLATION_DELAY, MAX_REWIND, MAX_TICK_RATE, MIN_BANDWIDTH_BUDGET};

/// One player's key and settings, for [`Server::admit`](crate::Server::admit). The server tells the
/// client what it needs of them, so a client cannot choose its own.
#[derive(Clone, Debug)]
pub struct Ticket {
    pub(super) key: Key,
    pub(super) service: Service,
    pub(super) max_rewind: Duration,
    /// Of medium and low priority, in snapshots.
    pub(super) intervals: [u32; 2],
}

impl Ticket {
    /// A ticket for whoever has this key.
    pub fn new(key: Key) -> Self {
        let interpolation_delay = Duration::from_millis(100);
        let service = Service { snapshot_rate: 20, interpolation_delay, bandwidth_budget: None };
        Self { key, service, max_rewind: Duration::from_millis(600), intervals: [2, 5] }
    }

    /// Snapshots in a second; 20 by default, and never more than ticks.
    #[must_use]
    pub fn snapshot_rate(mut self, snapshot_rate: u32) -> Self {
        self.service.snapshot_rate = snapshot_rate;
        self
    }

    /// How far behind the newest snapshot other entities are drawn; 100 ms by default. Two
    /// snapshots' time rides out the loss of one.
    #[must_use]
    pub fn interpolation_delay(mut self, delay: Duration) -> Self {
        self.service.interpolation_delay = delay;
        self
    }

    /// The most that is sent each way: all traffic, with its IPv4 and UDP headers. By default only
    /// the 8 datagrams of a snapshot limit it.
    #[must_use]
    pub fn bandwidth_budget(mut self, bits_per_second: u64) -> Self {
        self.service.bandwidth_budget = Some(bits_per_second);
        self
    }

    /// How far back an aimed input is judged; 600 ms by default. Zero turns lag compensation off.
    #[must_use]
    pub fn max_rewind(self, max_rewind: Duration) -> Self {
        Self { max_rewind, ..self }
    }

    /// Every how many snapshots an entity of medium and of low priority is due; 2 and 5 by default.
    #[must_use]
    pub fn intervals(self, medium: u32, low: u32) -> Self {
        Self { intervals: [medium, low], ..self }
    }

    pub(super) fn checked(mut self, tick_rate: u32) -> Result<Self, BuildError> {
        let Service { snapshot_rate, interpolation_delay, bandwidth_budget } = self.service;
        BuildError::check("snapshot_rate", snapshot_rate.into(), 1, MAX_TICK_RATE.into())?;
        let longest = MAX_INTERPOLATION_DELAY;
        BuildError::check_ms("interpolation_delay in ms", interpolation_delay, longest)?;
        BuildError::check_ms("max_rewind in ms", self.max_rewind, MAX_REWIND)?;
        let budget = bandwidth_budget.unwrap_or(u64::MAX);
        BuildError::check("bandwidth_budget", budget, MIN_BANDWIDTH_BUDGET, u64::MAX)?;
        for interval in self.intervals {
            BuildError::check("an interval", interval.into(), 1, 1000)?;
        }
        self.service.snapshot_rate = snapshot_rate.min(tick_rate);
        Ok(self)
    }

    /// Whether the newest snapshot can be too old for its player's aimed inputs to be judged in.
    pub(super) fn needs_every_tick(&self) -> bool {
        self.max_rewind * self.service.snapshot_rate < Duration::from_secs(1)
    }

    /// Whether its player gets a snapshot of `tick`.
    pub(super) fn is_due(&self, tick: u64, tick_rate: u32) -> bool {
        let rate = u64::from(self.service.snapshot_rate);
        tick * rate % u64::from(tick_rate) < rate
    }
}

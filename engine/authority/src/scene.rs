//! The other entities at one moment, as a client draws them and as the server recalls that it did.

use std::time::Duration;

use crate::fields::{Layout, Schema};
use crate::settings::ticks;
use crate::{EntityId, Replicated};

/// A moment is in these parts of a tick, so that both ends work from the very same number.
pub(crate) const PARTS: u64 = 256;

pub(crate) fn parts(duration: Duration, tick_rate: u32) -> u64 {
    (ticks(duration, tick_rate) * PARTS as f64) as u64
}

/// What a client was drawing: the moment `at`, from the snapshots of two ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct View {
    pub(crate) from: u64,
    pub(crate) to: u64,
    /// In [`PARTS`]. It is past `to` while the client extrapolates.
    pub(crate) at: u64,
}

impl View {
    /// For a `moment` past `to`, it runs on for at most `reach`, and then comes back to rest.
    pub(crate) fn new([from, to]: [u64; 2], moment: u64, reach: u64) -> Self {
        let over = moment.saturating_sub(to * PARTS);
        let over = over.min((2 * reach).saturating_sub(over));
        Self { from, to, at: moment.clamp(from * PARTS, to * PARTS) + over }
    }

    pub(crate) fn fraction(self) -> f64 {
        (self.at - self.from * PARTS) as f64 / ((self.to - self.from) * PARTS).max(1) as f64
    }
}

pub(crate) trait Source {
    fn ids(&self) -> Box<dyn Iterator<Item = u32> + '_>;
    /// `None` if the entity is not there at the moment `at`, or is the player's own.
    fn fill(&self, id: u32, at: u64, layout: &Layout, numbers: &mut [f64]) -> Option<()>;
}

/// Every entity but the player's avatar, interpolated to one moment.
pub struct Scene<'a, E> {
    pub(crate) schema: &'a Schema<E>,
    pub(crate) source: &'a dyn Source,
    pub(crate) at: u64,
}

impl<E: Replicated> Scene<'_, E> {
    /// The moment, in ticks.
    pub fn tick(&self) -> f64 {
        self.at as f64 / PARTS as f64
    }

    /// One entity, if it is there.
    pub fn get(&self, id: EntityId) -> Option<E> {
        self.schema
            .make(|numbers| self.source.fill(id.get(), self.at, self.schema.layout(), numbers))
    }

    /// Each entity, by id.
    pub fn entities(&self) -> impl Iterator<Item = (EntityId, E)> {
        self.source.ids().map(EntityId::new).filter_map(|id| Some((id, self.get(id)?)))
    }
}

//! Recordings of a real path, which a link plays in a loop.

mod deliveries;
mod round_trips;

use std::sync::Arc;
use std::time::Duration;

pub use deliveries::Deliveries;
pub use round_trips::{Probe, RoundTrips};

/// A recording, and the moment at which it begins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Playing<T> {
    recording: Arc<T>,
    start_micros: u64,
}

impl<T> Playing<T> {
    pub fn new(recording: &Arc<T>, start: Duration) -> Self {
        Self { recording: recording.clone(), start_micros: start.as_micros() as u64 }
    }

    fn elapsed_micros(&self, now_micros: u64) -> u64 {
        now_micros.saturating_sub(self.start_micros)
    }
}

//! The engine's time, from tokio's.

use lagstorm_core::Time;
use tokio::time::Instant;

#[derive(Clone, Copy)]
pub(crate) struct Clock(Instant);

impl Clock {
    pub(crate) fn start() -> Self {
        Self(Instant::now())
    }

    pub(crate) fn now(self) -> Time {
        Time::ZERO + self.0.elapsed()
    }

    pub(crate) fn instant_of(self, time: Time) -> Instant {
        self.0 + time.since(Time::ZERO)
    }
}

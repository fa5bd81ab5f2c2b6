//! A session's settings, and their limits.

use std::fmt;
use std::time::Duration;

use lagstorm_core::ChecksumKind;

use crate::BuildError;
use crate::input::INPUT_FRAMES;

/// The widest prediction window, in frames.
pub const MAX_PREDICTION: u32 = 120;
/// The longest input delay, in frames.
pub const MAX_INPUT_DELAY: u32 = 120;
/// The most frames from one save to the next.
pub const MAX_SAVE_INTERVAL: u32 = 120;
/// The longest delay of a spectator, in frames.
pub const MAX_SPECTATOR_DELAY: u32 = 18_000;
/// The most ticks in a second.
pub const MAX_TICK_RATE: u32 = 1000;
/// The most bytes that all players' inputs for one frame may take. Each player has an equal share.
pub const MAX_INPUT_BYTES: usize = 1024;
/// The most canonical bytes that a state may take and still be sent to another peer.
pub const MAX_STATE_BYTES: usize = 16 << 20;
/// The most bytes in a message.
pub const MAX_MESSAGE_BYTES: usize = 64 << 10;

/// What follows a desync, besides the dump.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnDesync {
    /// Each peer plays on with its own state.
    #[default]
    Report,
    /// Peers adopt the host's state, or else the one that most of them have, or on a tie the one
    /// that the earliest in the roster has. [`Game::accept_resync`](crate::Game::accept_resync) can
    /// veto it.
    Resync,
}

impl fmt::Display for OnDesync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Report => "report",
            Self::Resync => "resync",
        })
    }
}

pub(crate) struct Settings {
    pub(crate) tick_rate: u32,
    /// As built. This many frames are neutral when the local players begin.
    pub(crate) input_delay: u32,
    pub(crate) is_delay_automatic: bool,
    pub(crate) max_prediction: u32,
    pub(crate) save_interval: u32,
    pub(crate) spectator_delay: u32,
    pub(crate) checksum: ChecksumKind,
    pub(crate) on_desync: OnDesync,
    pub(crate) disconnect_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tick_rate: 60,
            input_delay: 2,
            is_delay_automatic: false,
            max_prediction: 8,
            save_interval: 1,
            spectator_delay: 6,
            checksum: ChecksumKind::Crc32,
            on_desync: OnDesync::Report,
            disconnect_timeout: Duration::from_secs(5),
        }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<(), BuildError> {
        for (setting, value, min, max) in [
            ("tick_rate", self.tick_rate, 1_u32, MAX_TICK_RATE),
            ("input_delay", self.input_delay, 0, MAX_INPUT_DELAY),
            ("max_prediction", self.max_prediction, 0, MAX_PREDICTION),
            ("save_interval", self.save_interval, 1, MAX_SAVE_INTERVAL),
            ("spectator_delay", self.spectator_delay, 0, MAX_SPECTATOR_DELAY),
        ] {
            BuildError::check(setting, value.into(), min.into(), max.into())?;
        }
        let timeout_ms = self.disconnect_timeout.as_millis().min(u64::MAX.into()) as u64;
        BuildError::check("disconnect_timeout in ms", timeout_ms, 1, u64::MAX)
    }

    pub(crate) fn input_frames(&self, is_spectator: bool) -> u64 {
        INPUT_FRAMES + if is_spectator { self.spectator_delay.into() } else { 0 }
    }

    /// How many frames it takes to cover `duration`.
    pub(crate) fn frames_in(&self, duration: Duration) -> u64 {
        let frames = (duration.as_nanos() * u128::from(self.tick_rate)).div_ceil(1_000_000_000);
        frames.min(u32::MAX.into()) as u64
    }

    /// `least`, or longer if ticks are so slow that a few lost packets would fill it.
    fn at_least_four_ticks(&self, least: Duration) -> Duration {
        least.max(Duration::from_secs(4) / self.tick_rate)
    }

    pub(crate) fn silences(&self) -> Silences {
        let timeout = self.disconnect_timeout;
        let bridge = self.at_least_four_ticks(Duration::from_millis(150)).min(timeout / 4);
        Silences {
            longest_gap: bridge / 2,
            bridge,
            interrupt: self.at_least_four_ticks(Duration::from_millis(500)).min(timeout / 2),
            stale: self.at_least_four_ticks(Duration::from_secs(1)),
            begin: Duration::from_secs(2) + Duration::from_secs(8) / self.tick_rate,
            timeout,
        }
    }
}

/// How long a peer may be silent before each step is taken.
#[derive(Clone, Copy)]
pub(crate) struct Silences {
    /// However full the path, a peer is sent a datagram this often.
    pub(crate) longest_gap: Duration,
    /// Its inputs are asked of the others.
    pub(crate) bridge: Duration,
    /// The game is told.
    pub(crate) interrupt: Duration,
    /// What it last asked for is no longer sent, its followers look for another source, and another
    /// process may take its place.
    pub(crate) stale: Duration,
    /// A member that has yet to play counts as silent after this and three round trips, whatever else
    /// it sends. That is long enough for a joiner to lose its source and find another.
    pub(crate) begin: Duration,
    pub(crate) timeout: Duration,
}

//! Finds out when long datagrams vanish on a path that carries short ones.

use std::time::Duration;

use super::MAX_DATAGRAM_BYTES;
use super::budget::IP_HEADER_BYTES;
use super::packet::Feedback;
use crate::Time;

/// What an MTU of 576 leaves. Every IPv4 host must take that much (RFC 791).
pub const SMALL_DATAGRAM_BYTES: usize = 576 - IP_HEADER_BYTES;

/// Fewer could be lost by chance.
const VANISHED_DATAGRAMS: u32 = 4;

/// Long datagrams also vanish in an outage, so the first probe comes soon. Each wait is twice the last.
const FIRST_PROBE_WAIT: Duration = Duration::from_millis(250);
const LONGEST_PROBE_WAIT: Duration = Duration::from_secs(16);

#[derive(Clone)]
pub(super) enum PathSize {
    /// `arrived` is the length that the newest feedback vouches for, and when that came.
    Full { arrived: (usize, Time), doubt: Option<Doubt> },
    Small {
        next_probe: Time,
        wait: Duration,
        /// Short datagrams have arrived since the last probe, so another is worth sending.
        is_carrying: bool,
    },
}

/// Datagrams of some length or more that the other end has not yet said that it has had.
#[derive(Clone)]
pub(super) struct Doubt {
    bytes: usize,
    count: u32,
    first_sent_at: Time,
    last_sent_at: Time,
}

impl Default for PathSize {
    fn default() -> Self {
        Self::Full { arrived: (0, Time::ZERO), doubt: None }
    }
}

impl PathSize {
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Full { .. } => MAX_DATAGRAM_BYTES,
            Self::Small { .. } => SMALL_DATAGRAM_BYTES,
        }
    }

    #[inline]
    pub(super) fn is_in_question(&self, bytes: usize) -> bool {
        bytes > SMALL_DATAGRAM_BYTES
    }

    /// Whether a long datagram may go whole. Word of its arrival should come within `patience`.
    /// The size shrinks only for later datagrams, so that a writer can rely on the size that it read.
    pub(super) fn allows(
        &mut self,
        now: Time,
        bytes: usize,
        patience: Duration,
        heard_at: Time,
    ) -> bool {
        let Self::Full { arrived, doubt } = self else { return false };
        // A silent peer vouches for nothing, long or short.
        doubt.take_if(|it| now.since(it.last_sent_at.min(heard_at)) > patience);
        // If every datagram is long and vanishes, no further feedback comes.
        let arrived = if now.since(arrived.1) < patience / 2 { arrived.0 } else { 0 };
        if (arrived + 1..=MAX_DATAGRAM_BYTES).contains(&bytes) {
            let first = Doubt { bytes, count: 0, first_sent_at: now, last_sent_at: now };
            let doubt = doubt.get_or_insert(first);
            if bytes >= doubt.bytes {
                (doubt.count, doubt.last_sent_at) = (doubt.count + 1, now);
            }
            if doubt.count > VANISHED_DATAGRAMS && heard_at.since(doubt.first_sent_at) > patience {
                *self = Self::Small { next_probe: now, wait: FIRST_PROBE_WAIT, is_carrying: false };
            }
        }
        bytes <= MAX_DATAGRAM_BYTES
    }

    pub(super) fn is_probe_due(&mut self, now: Time) -> bool {
        let Self::Small { next_probe, wait, is_carrying } = self else { return false };
        let is_due = *is_carrying && now >= *next_probe;
        if is_due {
            (*next_probe, *is_carrying) = (now + *wait, false);
            *wait = LONGEST_PROBE_WAIT.min(*wait * 2);
        }
        is_due
    }

    pub(super) fn handle_feedback(&mut self, now: Time, feedback: Feedback) {
        let longest = usize::from(feedback.longest) * 8;
        match self {
            Self::Full { arrived, doubt } => {
                *arrived = (longest, now);
                doubt.take_if(|doubt| doubt.bytes <= longest);
            }
            Self::Small { .. } if longest >= MAX_DATAGRAM_BYTES => *self = Self::default(),
            Self::Small { is_carrying, .. } => *is_carrying = true,
        }
    }
}

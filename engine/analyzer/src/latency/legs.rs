//! Times a stream's answers to the other direction's packets.
//!
//! A *leg* runs from a packet's passing the place of capture to its answer's passing, less the time
//! that the answer says it waited. Wherever that place is, a leg of each direction makes a round trip.

use std::collections::VecDeque;

use crate::datagram::micros;
use crate::stats::{MILLI, Mean};
use crate::{Counter, Message};

const MAX_STAMPS: usize = 256;
/// Clocks and rounding can make an answer seem this much too quick.
const TOO_QUICK: i64 = -10 * MILLI;

#[derive(Clone, Debug, Default)]
pub(crate) struct Legs {
    /// What it last answered.
    answered: Option<i64>,
    pub(crate) latest: Option<i64>,
    pub(crate) shortest: Option<i64>,
    /// Its answers say how long they waited.
    pub(crate) says_its_wait: bool,
    /// The share that own to no wait, the first time that they name a packet.
    prompt: Mean,
    pub(crate) echoes: bool,
    /// Its own timestamps that may yet be echoed, each with when it was first seen.
    stamps: VecDeque<(Counter, i64)>,
}

impl Legs {
    /// Notes what a message answers, and gives what the one before did if that is something else.
    #[inline]
    pub(crate) fn note(&mut self, number: i64) -> Option<i64> {
        match self.answered.replace(number) {
            Some(before) => (before != number).then_some(before),
            None => Some(number - 1),
        }
    }

    /// `ago` is when the answered packet was seen. An error is a wait that cannot have been.
    #[inline]
    pub(crate) fn time(
        &mut self,
        message: &Message,
        ago: i64,
        is_news: bool,
    ) -> Result<Option<i64>, i64> {
        self.says_its_wait |= message.ack_delay.is_some();
        let wait = match message.ack_delay.map(micros) {
            Some(wait) if ago - wait < TOO_QUICK => return Err(wait),
            Some(wait) => wait,
            None if is_news && !self.says_its_wait && ago >= 0 => 0,
            None => return Ok(None),
        };
        if is_news {
            self.prompt.add((wait < MILLI).into());
        }
        let leg = (ago - wait).max(0);
        (self.latest, self.shortest) = (Some(leg), Some(self.shortest.unwrap_or(leg).min(leg)));
        Ok(self.latest)
    }

    /// Whether a leg includes waiting for the sender's next tick. It does if answers seldom own to
    /// any, as when a game reads its socket just before it sends.
    pub(crate) fn waits_for_a_tick(&self) -> bool {
        self.prompt.get().is_some_and(|share| share > 0.4)
    }

    pub(crate) fn keep_stamp(&mut self, timestamp: Counter, at: i64) {
        if self.stamps.back().is_none_or(|&(newest, _)| newest != timestamp) {
            self.stamps.drain(..self.stamps.len() / MAX_STAMPS);
            self.stamps.push_back((timestamp, at));
        }
    }

    /// When its timestamp with these low bits was seen.
    pub(crate) fn stamped_at(&mut self, echo: Counter) -> Option<i64> {
        let index = self.stamps.iter().rposition(|(stamp, _)| echo.past(*stamp) == 0)?;
        Some(self.stamps[index].1)
    }
}

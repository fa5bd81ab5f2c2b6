//! A sender's timestamps, each of which the other end returns in an ack if the datagram arrives.

use std::collections::VecDeque;

use super::Contents;
use crate::Counter;
use crate::stats::MILLI;

const MAX_WAITING: usize = 256;
/// With this many known to have been lost on their way, the capture was taken before the network.
const LOST_AFTER_CAPTURE: u64 = 3;
/// An ack that passes the place of capture sooner than KCP's slowest usual flush may have begun there.
const LONGEST_WAIT: i64 = 110 * MILLI;
/// A resend that comes sooner may only have been impatient.
const LEAST_TIMEOUT: i64 = 200 * MILLI;

#[derive(Clone)]
struct Stamp {
    clock: Counter,
    at: i64,
    /// The first message that it was on.
    message: Option<Counter>,
    is_answered: bool,
    has_not_arrived: bool,
}

/// What a datagram's acks say of the other end's timestamps.
#[derive(Default)]
pub(super) struct Echoes {
    /// How many they are the first to return.
    pub(super) answered: u64,
    /// How many earlier ones are passed over, though they may well have arrived.
    pub(super) skipped: u64,
    /// They return one that had been passed over.
    pub(super) is_late: bool,
}

/// Both protocols count milliseconds.
#[derive(Clone, Default)]
pub(super) struct Stamps {
    /// From the newest that has been answered.
    waiting: VecDeque<Stamp>,
    /// From a timestamp's passing the place of capture to its ack's, for the latest ack.
    pub(super) leg: i64,
    never_arrived: u64,
}

impl Stamps {
    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(super) fn are_lost_after_capture(&self) -> bool {
        self.never_arrived >= LOST_AFTER_CAPTURE
    }

    /// The microseconds from the latest to this one.
    pub(super) fn step_to(&self, clock: Counter) -> Option<i64> {
        self.waiting.back().map(|latest| clock.past(latest.clock) * MILLI)
    }

    /// Whether a resend, `step` after the latest, shows that an ack which the capture has was lost later.
    pub(super) fn has_missed_its_ack(&self, step: Option<i64>) -> bool {
        let is_answered = self.waiting.back().is_some_and(|latest| latest.is_answered);
        is_answered && self.leg <= LONGEST_WAIT && step >= Some(LEAST_TIMEOUT)
    }

    pub(super) fn add(&mut self, clock: Counter, at: i64, contents: &Contents) {
        if self.step_to(clock) != Some(0) {
            // A cumulative ack stops at the first of them, if they are all lost.
            let message = contents.messages.first().map(|first| first.number);
            self.waiting.drain(..self.waiting.len() / MAX_WAITING);
            let (is_answered, has_not_arrived) = (false, false);
            self.waiting.push_back(Stamp { clock, at, message, is_answered, has_not_arrived });
        }
    }

    /// Takes a datagram of the other end.
    pub(super) fn take_acks(&mut self, at: i64, contents: &Contents) -> Echoes {
        let (mut echoes, mut newest) = (Echoes::default(), 0);
        for &echo in &contents.echoes {
            let Some(index) = self.waiting.iter().position(|it| it.clock == echo) else {
                echoes.is_late |= self.waiting.front().is_some_and(|it| echo.past(it.clock) < 0);
                continue;
            };
            let stamp = &mut self.waiting[index];
            if !std::mem::replace(&mut stamp.is_answered, true) {
                (echoes.answered, newest) = (echoes.answered + 1, newest.max(index));
                self.leg = at - stamp.at;
            }
        }
        // If it still lacks a message that has had time to arrive, there was no ack to lose.
        for stamp in self.waiting.iter_mut().take_while(|it| at - it.at >= self.leg) {
            stamp.has_not_arrived |= contents.lacks.is_some() && contents.lacks == stamp.message;
        }
        for stamp in self.waiting.drain(..newest).filter(|it| !it.is_answered) {
            self.never_arrived += u64::from(stamp.has_not_arrived);
            echoes.skipped += u64::from(!stamp.has_not_arrived);
        }
        echoes
    }
}

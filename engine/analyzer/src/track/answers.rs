//! What a packet's ack or echo shows: a leg, a gap in the capture, or a lie.

use std::ops::Range;

use super::StreamTrack;
use crate::loss::{Place, Sighting};
use crate::message::Numbers;
use crate::stats::MILLI;
use crate::{Counter, Message};

/// An ack can be a lie only once both ends have played this long, and while the other is being seen.
const SETTLED_PACKETS: u64 = 30;
const LATELY: i64 = 250 * MILLI;
/// A capture that is merely out of order, or misses a few, is never this far behind.
const FAR_AHEAD: i64 = 128;
/// Damage does not strike this many answers in a row.
const FALSE_ANSWERS_OF_A_LIE: u64 = 5;
/// No end ticks more slowly than this.
const LONGEST_TICK: f64 = 55.0 * MILLI as f64;
const USUAL_TICK: f64 = 1e6 / 60.0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Answer {
    pub(super) leg: Option<i64>,
    /// It answers a packet that no earlier one did.
    pub(super) has_news: bool,
}

fn is_mostly_in(time: &Range<i64>, other: &Range<i64>) -> bool {
    2 * (time.end.min(other.end) - time.start.max(other.start)) > time.end - time.start
}

impl StreamTrack {
    #[inline]
    pub(super) fn answer(
        &mut self,
        other: &mut Self,
        message: &Message,
        at: i64,
        place: Place,
        blind_spots: &mut Vec<Range<i64>>,
    ) -> Answer {
        let is_late = matches!(place, Place::Late(_));
        let (ago, has_news) =
            match (message.ack.filter(|_| other.sequence.has_begun()), message.echo) {
                (Some(ack), _) => {
                    let number = ack.near(other.sequence.newest());
                    let has_news =
                        !is_late && self.legs.note(number).is_some_and(|before| number > before);
                    (self.follow_ack(other, (ack, has_news), at, blind_spots), has_news)
                }
                (None, Some(echo)) => {
                    self.legs.echoes = true;
                    let has_news = !is_late && self.legs.note(echo.value()).is_some();
                    (other.legs.stamped_at(echo).map(|then| at - then), has_news)
                }
                (None, None) => (None, false),
            };
        let leg = ago.and_then(|ago| match self.legs.time(message, ago, has_news) {
            Ok(leg) => {
                self.false_answers = 0;
                leg
            }
            Err(wait) => {
                self.note_false_answer(other, at, || {
                    format!(
                        "it claimed to have held for {} ms a packet that was {} ms old",
                        wait / MILLI,
                        ago / MILLI
                    )
                });
                None
            }
        });
        leg.into_iter().for_each(|leg| self.mean_leg.add(leg as f64));
        Answer { leg, has_news }
    }

    /// Gives how long ago the acknowledged packet was seen.
    #[inline]
    fn follow_ack(
        &mut self,
        other: &mut Self,
        (ack, has_news): (Counter, bool),
        at: i64,
        blind_spots: &mut Vec<Range<i64>>,
    ) -> Option<i64> {
        let number = ack.near(other.sequence.newest());
        match other.sequence.sighting(number, at) {
            Sighting::Ago(ago) => return Some(ago),
            // Ends that have heard nothing yet say 0.
            Sighting::Ahead(_) if ack.value() == 0 => {}
            Sighting::Ahead(by @ FAR_AHEAD..) if at - other.sequence.newest_at() < LATELY => {
                self.note_false_answer(other, at, || {
                    format!("it acknowledged a packet {by} beyond the newest that had been sent")
                });
            }
            Sighting::Ahead(_) => other.vouched = Some(number),
            Sighting::Missing | Sighting::Forgotten if has_news => {
                if let Some(during) = other.sequence.excuse(|hole| hole.numbers.contains(&number)) {
                    other.updates.excuse(&during);
                    self.share_blind_spot(&during);
                    blind_spots.push(during);
                }
            }
            Sighting::Missing | Sighting::Forgotten => {}
        }
        None
    }

    /// Whether the packets that have just gone missing were missed by the capture alone.
    pub(super) fn is_in_blind_spot(
        &mut self,
        other: Option<&mut Self>,
        blind_spots: &mut Vec<Range<i64>>,
    ) -> bool {
        let (vouched, newest) = (self.vouched.take(), self.sequence.newest());
        let Some(during) = self.sequence.excuse_newest(|hole| {
            let is_vouched_for = vouched.is_some_and(|number| hole.numbers.contains(&number));
            let is_known = blind_spots.last().is_some_and(|spot| is_mostly_in(&hole.during, spot));
            hole.numbers.end == newest && (is_vouched_for || is_known)
        }) else {
            return false;
        };
        other.into_iter().for_each(|other| other.share_blind_spot(&during));
        blind_spots.push(during);
        self.updates.end_session();
        true
    }

    /// What it lacks from a time when the capture missed the other direction was most likely missed too.
    fn share_blind_spot(&mut self, spot: &Range<i64>) {
        if let Some(during) = self.sequence.excuse_newest(|hole| is_mostly_in(&hole.during, spot)) {
            self.updates.excuse(&during);
        }
    }

    fn note_false_answer(&mut self, other: &Self, at: i64, describe: impl FnOnce() -> String) {
        self.false_answers += u64::from(self.played.min(other.played) >= SETTLED_PACKETS);
        let count = match self.false_answers {
            FALSE_ANSWERS_OF_A_LIE => FALSE_ANSWERS_OF_A_LIE,
            in_a_row => u64::from(in_a_row > FALSE_ANSWERS_OF_A_LIE),
        };
        if count > 0 {
            self.impossible.add(count, at, || format!("; in the first, {}", describe()));
        }
    }

    /// The time between the moments at which its sender can notice a packet; 0 if it does so at once.
    pub(super) fn polling(&self, other: Option<&Self>) -> f64 {
        let Some(other) =
            other.filter(|other| other.legs.latest.is_some() && self.legs.waits_for_a_tick())
        else {
            return 0.0;
        };
        let spacings = self.timing.spacing().zip(other.timing.spacing());
        spacings
            .map(|(own, theirs)| own.min(theirs))
            .filter(|&tick| tick <= LONGEST_TICK)
            .unwrap_or(0.0)
    }

    /// About how much of each leg is that waiting.
    pub(super) fn waiting(&self, other: Option<&Self>) -> f64 {
        let leg = self.mean_leg.get().unwrap_or(0.0);
        match self.flush_interval {
            _ if self.numbers == Numbers::Own => (self.polling(other) / 2.0).min(leg),
            _ if self.is_captured_at_sender(other) => leg,
            // Both ends' timers keep in step, so every ack waits as long, and no ack shows how long.
            Some(_) => self.longest_flush_wait() / 2.0,
            // A transport's pace says nothing of how often it is polled, but its legs' spread does.
            None => (leg - self.legs.shortest.unwrap_or(0) as f64).min(USUAL_TICK / 2.0),
        }
    }

    /// The most of a leg that can be waiting for a slow flush timer.
    pub(super) fn longest_flush_wait(&self) -> f64 {
        let both = self.flush_interval.zip(self.mean_leg.get());
        both.map_or(0.0, |(interval, leg)| leg.min(interval as f64))
    }

    /// Whether its answers pass the place of capture as soon as they could be sent, and the other's do not.
    pub(super) fn is_captured_at_sender(&self, other: Option<&Self>) -> bool {
        let legs = self.mean_leg.get().zip(other.and_then(|other| other.mean_leg.get()));
        let is_prompt = |(own, theirs): (f64, f64)| {
            own < self.polling(other) + 2.0 * MILLI as f64
                && theirs > 2.0 * own + 15.0 * MILLI as f64
        };
        self.has_lost_after_capture || legs.is_some_and(is_prompt)
    }
}

//! Gaps in a sender's message numbers, as counts of lost datagrams.

use super::Evidence;
use crate::Counter;

const MAX_LANES: usize = 64;
/// A number that is further than this from the newest is damaged, or another connection's.
const MAX_JUMP: u64 = 2048;

/// A message's place among its sender's.
#[derive(Clone, Copy)]
pub(in crate::protocol) struct Numbered {
    /// Which of the sender's counters it was numbered by.
    pub(in crate::protocol) lane: u16,
    /// The lane counts from 1 again whenever this goes up.
    pub(in crate::protocol) epoch: u16,
    pub(in crate::protocol) number: Counter,
    pub(in crate::protocol) is_reliable: bool,
}

/// Turns a count of skipped messages, or acks, into the datagrams that they would have filled.
#[derive(Clone, Default)]
pub(super) struct Lane {
    items: u64,
    datagrams: u64,
    /// What rounding has left over, so that it does not bias the total.
    remainder: f64,
    /// The direction's lost datagrams when this lane was last seen.
    pub(super) missing_before: u64,
}

impl Lane {
    /// Takes a datagram with `new` items. Losses that another lane has shown meanwhile, which
    /// `missing_so_far` includes, are not counted again.
    pub(super) fn missing(&mut self, new: u64, skipped: u64, missing_so_far: u64) -> u64 {
        (self.items, self.datagrams) = (self.items + new, self.datagrams + u64::from(new > 0));
        if skipped == 0 {
            return 0;
        }
        let exact = self.remainder + (skipped * self.datagrams) as f64 / self.items as f64;
        self.remainder = exact - exact.round();
        (exact.round() as u64).saturating_sub(missing_so_far - self.missing_before)
    }
}

#[derive(Clone)]
struct Followed {
    id: u16,
    epoch: u16,
    newest: i64,
    lane: Lane,
}

#[derive(Clone, Default)]
pub(super) struct Lanes(Vec<Followed>);

impl Lanes {
    /// Also gives whether a message follows right on from the one before it.
    pub(super) fn take(&mut self, messages: &[Numbered], missing_so_far: u64) -> (Evidence, bool) {
        let (mut evidence, mut follows_on) = (Evidence::default(), false);
        for it in messages {
            if self.0.len() < MAX_LANES && self.0.iter().all(|known| known.id != it.lane) {
                let (id, epoch, newest) = (it.lane, it.epoch, it.number.value());
                self.0.push(Followed { id, epoch, newest, lane: Lane::default() });
                evidence.is_new = true;
            }
        }
        for followed in &mut self.0 {
            let (id, mut new, mut skipped) = (followed.id, 0, 0);
            for message in messages.iter().filter(|it| it.lane == id) {
                let step = followed.step_to(message);
                (new, skipped) = (new + u64::from(step > 0), skipped + (step - 1).max(0) as u64);
                evidence.is_late |= step < 0 && !message.is_reliable;
                follows_on |= step == 1;
            }
            evidence.is_new |= new > 0;
            let missing = followed.lane.missing(new, skipped, missing_so_far);
            evidence.missing = evidence.missing.max(missing);
        }
        (evidence, follows_on)
    }

    /// Notes the direction's lost datagrams so far, for the lanes of the datagram just taken.
    pub(super) fn note_missing(&mut self, messages: &[Numbered], missing_so_far: u64) {
        let is_seen = |known: &&mut Followed| messages.iter().any(|it| it.lane == known.id);
        self.0.iter_mut().filter(is_seen).for_each(|it| it.lane.missing_before = missing_so_far);
    }
}

impl Followed {
    /// How far a message is past the newest, which it then becomes.
    fn step_to(&mut self, message: &Numbered) -> i64 {
        match message.epoch.wrapping_sub(self.epoch) as i16 {
            ..0 => return -1,
            0 => {}
            1.. => (self.epoch, self.newest) = (message.epoch, 0),
        }
        let number = message.number.near(self.newest);
        if number.abs_diff(self.newest) > MAX_JUMP {
            self.newest = number;
        }
        let step = number - self.newest;
        self.newest = self.newest.max(number);
        step
    }
}

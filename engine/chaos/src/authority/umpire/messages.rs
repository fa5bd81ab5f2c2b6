//! Messages arrive once and in order. The harness sends its own, both ways: a few now and then, and
//! a few with a long one whenever an event begins or ends.

use std::collections::VecDeque;

use super::Umpire;
use crate::Outcome;

const INTERVAL_SECONDS: u64 = 10;

/// On consecutive ticks, so that they can overtake each other.
const BURST: u64 = 3;

/// More than one datagram holds.
const LONG_BYTES: usize = 1500;

/// When one process sends.
#[derive(Default)]
pub(super) struct Script {
    ticks: u64,
    sent: u32,
    left_in_burst: u64,
    is_prompted: bool,
}

impl Script {
    pub(super) fn prompt(&mut self) {
        self.is_prompted = true;
    }

    /// Call it once for each tick.
    fn next(&mut self, rate: u64) -> Option<Vec<u8>> {
        self.ticks += 1;
        let is_long = std::mem::take(&mut self.is_prompted);
        if is_long || self.ticks % (INTERVAL_SECONDS * rate) == 2 * rate {
            self.left_in_burst = BURST;
        }
        self.left_in_burst = self.left_in_burst.checked_sub(1)?;
        self.sent += 1;
        let number = self.sent.to_le_bytes();
        Some(
            number
                .into_iter()
                .cycle()
                .take(if is_long { LONG_BYTES } else { number.len() })
                .collect(),
        )
    }
}

fn number_of(message: &[u8]) -> u32 {
    message.first_chunk().copied().map_or(0, u32::from_le_bytes)
}

/// What is wrong with getting `message` next, when `waiting` were sent.
fn fault(waiting: Option<&mut VecDeque<Vec<u8>>>, message: &[u8]) -> Option<String> {
    let number = number_of(message);
    match waiting.and_then(VecDeque::pop_front) {
        Some(next) if next == message => None,
        Some(next) if number_of(&next) == number => Some(format!("got message {number} changed")),
        Some(next) => Some(format!("got message {number} in place of {}", number_of(&next))),
        None => Some(format!("got message {number}, when none was on its way")),
    }
}

impl Umpire<'_> {
    fn next_message(&mut self) -> Option<Vec<u8>> {
        let (rate, is_overtime) = (self.rate(), self.record.is_overtime);
        let own = self.own();
        (own.outcome == Outcome::Running && !is_overtime).then(|| own.script.next(rate))?
    }

    /// What the server is to broadcast on this tick.
    pub(crate) fn next_announcement(&mut self) -> Option<Vec<u8>> {
        let message = self.next_message()?;
        for stay in self.seats.iter().filter_map(|seat| seat.stay) {
            self.stays[stay].announcements.push_back(message.clone());
        }
        Some(message)
    }

    /// What the client is to send on this tick.
    pub(crate) fn next_request(&mut self) -> Option<Vec<u8>> {
        self.next_message()
    }

    pub(crate) fn note_request(&mut self, was_taken: bool, message: Vec<u8>) {
        if let Some(stay) = self.own().stay.filter(|&stay| was_taken && !self.stays[stay].is_over) {
            self.stays[stay].requests.push_back(message);
        }
    }

    pub(crate) fn handle_request(&mut self, client: usize, message: &[u8]) {
        let waiting = self.seats[client].stay.map(|stay| &mut self.stays[stay].requests);
        if let Some(what) = fault(waiting, message) {
            self.violate("wrong-message", format!("{what}, from {}", self.name(client)));
        }
    }

    pub(crate) fn handle_announcement(&mut self, message: &[u8]) {
        let waiting = self.lives[self.awake].stay.map(|stay| &mut self.stays[stay].announcements);
        if let Some(what) = fault(waiting, message) {
            self.violate("wrong-message", what);
        }
    }
}

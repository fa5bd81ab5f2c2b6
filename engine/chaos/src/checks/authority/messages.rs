//! Messages arrive once and in order. The harness sends its own, both ways.

use std::collections::VecDeque;

use super::Umpire;
use crate::checks::messages::{number_of, numbered};
use crate::report::Outcome;

/// So many messages can fill what a link may hold.
pub(super) const BACKLOG_MESSAGES: usize = 64;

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
        let is_overtime = self.record.is_overtime;
        let own = self.own();
        let is_playing = own.outcome == Outcome::Running && !is_overtime;
        let bytes = is_playing.then(|| own.messages.next())??;
        own.messages_sent += 1;
        Some(numbered(own.messages_sent, bytes))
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
        let Some(stay) = self.own().stay.filter(|&stay| !self.stays[stay].is_over) else { return };
        let waiting = &mut self.stays[stay].requests;
        if was_taken {
            waiting.push_back(message);
        } else if waiting.len() < BACKLOG_MESSAGES {
            self.violate("lost-message", "refused to send a message, with few on their way");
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

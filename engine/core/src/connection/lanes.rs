//! A link's two reliable channels, so that chat does not wait behind a state.

use std::time::Duration;

use super::reliable::{HEADER_BYTES, Reliable};
use crate::Time;
use crate::bits::Malformed;

#[derive(Clone, Default)]
pub struct Lanes {
    /// The game's.
    pub messages: Reliable,
    /// The engine's own.
    pub control: Reliable,
    /// While a fragment waits for room, the room that the next bare acknowledgement must wait for.
    room_for_ack: usize,
}

impl Lanes {
    /// Whether there is nothing to send or acknowledge.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.messages.is_idle() && self.control.is_idle()
    }

    #[inline]
    pub fn has_message(&self) -> bool {
        self.messages.has_message() || self.control.has_message()
    }

    pub fn buffered_bytes(&self) -> usize {
        self.messages.buffered_bytes() + self.control.buffered_bytes()
    }

    pub(super) fn stop_sending(&mut self) {
        self.messages.stop_sending();
        self.control.stop_sending();
    }

    /// Takes a payload that the other end's lanes gave.
    pub fn handle(&mut self, payload: &[u8]) -> Result<(), Malformed> {
        match payload.split_first() {
            Some((0, rest)) => self.messages.handle_payload(rest),
            Some((1, rest)) => self.control.handle_payload(rest),
            _ => Err(Malformed),
        }
    }

    /// The next fragment or acknowledgement, if one is due and fits in `room`.
    pub(super) fn poll(
        &mut self,
        now: Time,
        resend_after: Duration,
        room: usize,
    ) -> Option<Vec<u8>> {
        let room = room.checked_sub(1 + HEADER_BYTES)?;
        for (number, lane) in [(0, &mut self.messages), (1, &mut self.control)] {
            let due = lane.due_fragment(now, resend_after);
            if due.is_none_or(|(_, bytes)| bytes <= room) && (due.is_some() || lane.owes_ack()) {
                self.room_for_ack = 0;
                return Some(lane.write(now, due.map(|(index, _)| index), vec![number]));
            }
            // Acknowledgements cannot wait for the fragment, nor take all that it is saving up.
            if lane.owes_ack() && room >= self.room_for_ack {
                self.room_for_ack = room + 2 * HEADER_BYTES;
                return Some(lane.write(now, None, vec![number]));
            }
        }
        None
    }
}

//! Reliable ordered messages. Those of one tick travel together.

use std::collections::VecDeque;

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::Reliable;
use lagstorm_core::{LinkStats, Time, canonical};

use crate::{Error, MAX_MESSAGE_BYTES};

/// Stands for what an empty message takes to hold.
const OVERHEAD_BYTES: usize = 32;

/// The most that a datagram of mail takes, apart from its fragment.
const HEADER_BYTES: usize = 64;

const MAX_QUEUED_BYTES: usize = 256 << 10;

/// While this much is unacknowledged, new messages gather into one batch.
const MAX_UNDER_WAY_BYTES: usize = 32 << 10;

/// An honest sender leaves well under this on a link that is being read.
const MAX_HELD_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Mail {
    reliable: Reliable,
    queued: VecDeque<Vec<u8>>,
    queued_bytes: usize,
    /// While a fragment waits for room, the room that the next bare acknowledgement must wait for.
    room_for_ack: usize,
    unread: VecDeque<Vec<u8>>,
}

impl Mail {
    pub(crate) fn check(message: &[u8]) -> Result<(), Error> {
        match message.len() {
            ..=MAX_MESSAGE_BYTES => Ok(()),
            len => Err(Error::MessageTooLarge(len)),
        }
    }

    pub(crate) fn send(&mut self, message: &[u8]) -> Result<(), Error> {
        Self::check(message)?;
        if self.queued_bytes + message.len() + OVERHEAD_BYTES > MAX_QUEUED_BYTES {
            return Err(Error::MessagesBackedUp);
        }
        self.queued_bytes += message.len() + OVERHEAD_BYTES;
        self.queued.push_back(message.to_vec());
        Ok(())
    }

    pub(crate) fn handle_payload(&mut self, payload: &[u8]) -> Result<(), Malformed> {
        self.reliable.handle_payload(payload)
    }

    /// The next payload whose datagram is sure to fit in `room`.
    pub(crate) fn poll_payload(
        &mut self,
        now: Time,
        link: &LinkStats,
        room: usize,
    ) -> Option<Vec<u8>> {
        if !self.queued.is_empty()
            && self.reliable.unacknowledged_bytes() < MAX_UNDER_WAY_BYTES
            && self.reliable.due_bytes(now, link).is_none()
        {
            let mut batch = Vec::new();
            canonical::encode(&self.queued, &mut batch).expect("lists of bytes always encode");
            self.reliable.send(&batch);
            self.queued.clear();
            self.queued_bytes = 0;
        }
        if room >= HEADER_BYTES + self.reliable.due_bytes(now, link).unwrap_or(0) {
            self.room_for_ack = 0;
            return self.reliable.poll_payload(now, link);
        }
        // Acknowledgements cannot wait for the fragment, nor take all that it is saving up.
        let ack =
            (room >= self.room_for_ack.max(HEADER_BYTES)).then(|| self.reliable.poll_ack())??;
        self.room_for_ack = room + HEADER_BYTES;
        Some(ack)
    }

    /// A batch that no honest sender made gives nothing.
    pub(crate) fn poll_message(&mut self) -> Option<Vec<u8>> {
        let is_honest = |messages: &VecDeque<Vec<u8>>| {
            messages.len() <= MAX_QUEUED_BYTES / OVERHEAD_BYTES
                && messages.iter().all(|it| Self::check(it).is_ok())
        };
        while self.unread.is_empty() {
            let batch = self.reliable.poll_message()?;
            self.unread = canonical::decode(&batch).ok().filter(is_honest).unwrap_or_default();
        }
        self.unread.pop_front()
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.queued.is_empty() && self.reliable.is_idle()
    }

    pub(crate) fn is_flooded(&self) -> bool {
        self.reliable.buffered_bytes() > MAX_HELD_BYTES
    }

    pub(crate) fn bytes(&self) -> usize {
        let unread = self.unread.iter().map(|message| message.len() + OVERHEAD_BYTES);
        self.reliable.buffered_bytes() + self.queued_bytes + unread.sum::<usize>()
    }
}

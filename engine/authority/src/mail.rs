//! Reliable ordered messages. Those of one tick travel together.

use std::collections::VecDeque;

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::Reliable;
use lagstorm_core::{LinkStats, MAX_DATAGRAM_BYTES, Time, canonical};

use crate::{Error, MAX_MESSAGE_BYTES};

/// Stands for what an empty message takes to hold.
const OVERHEAD_BYTES: usize = 32;

const ACK_BYTES: usize = 64;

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
        if room < MAX_DATAGRAM_BYTES {
            // An acknowledgement that waited for so much room would have its fragment sent again.
            return (room >= ACK_BYTES).then(|| self.reliable.poll_ack())?;
        }
        if !self.queued.is_empty() && self.reliable.unacknowledged_bytes() < MAX_UNDER_WAY_BYTES {
            let mut batch = Vec::new();
            canonical::encode(&self.queued, &mut batch).expect("lists of bytes always encode");
            self.reliable.send(&batch);
            self.queued.clear();
            self.queued_bytes = 0;
        }
        self.reliable.poll_payload(now, link)
    }

    /// The next batch. One that no honest sender made gives nothing.
    pub(crate) fn poll_messages(&mut self) -> Option<Vec<Vec<u8>>> {
        let batch = self.reliable.poll_message()?;
        let most = MAX_QUEUED_BYTES / OVERHEAD_BYTES;
        let is_honest = |messages: &Vec<Vec<u8>>| {
            messages.len() <= most && messages.iter().all(|it| Self::check(it).is_ok())
        };
        Some(canonical::decode(&batch).ok().filter(is_honest).unwrap_or_default())
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.queued.is_empty() && self.reliable.is_idle()
    }

    pub(crate) fn is_flooded(&self) -> bool {
        self.reliable.buffered_bytes() > MAX_HELD_BYTES
    }

    pub(crate) fn bytes(&self) -> usize {
        self.reliable.buffered_bytes() + self.queued_bytes
    }
}

//! The datagrams that wait to be sent. Their buffers are used again.

use std::collections::VecDeque;

/// Beyond this, the game is not sending them at all, and the oldest go.
const MAX_WAITING: usize = 1 << 16;

pub(crate) struct Outbox<A> {
    waiting: VecDeque<(A, Vec<u8>)>,
    given: Option<(A, Vec<u8>)>,
    spare: Vec<Vec<u8>>,
}

impl<A> Outbox<A> {
    pub(crate) fn new() -> Self {
        Self { waiting: VecDeque::new(), given: None, spare: Vec::new() }
    }

    /// Queues what `write` puts in a buffer, if it gives an address, and says whether it did.
    pub(crate) fn push(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Option<A>) -> bool {
        let mut datagram = self.spare.pop().unwrap_or_default();
        let Some(to) = write(&mut datagram) else {
            self.spare.push(datagram);
            return false;
        };
        if self.waiting.len() == MAX_WAITING {
            self.waiting.pop_front();
        }
        self.waiting.push_back((to, datagram));
        true
    }

    pub(crate) fn poll(&mut self) -> Option<(&A, &[u8])> {
        let done = std::mem::replace(&mut self.given, self.waiting.pop_front());
        self.spare.extend(done.map(|(_, datagram)| datagram));
        self.given.as_ref().map(|(to, datagram)| (to, &datagram[..]))
    }
}

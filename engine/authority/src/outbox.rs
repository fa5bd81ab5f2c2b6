//! The datagrams that wait to be sent. Their buffers are used again.

use std::collections::VecDeque;

/// Beyond this, the game is not sending them at all, and the oldest go.
const MAX_WAITING: usize = 1 << 16;

pub(crate) struct Outbox<A> {
    waiting: VecDeque<(A, Vec<u8>)>,
    given: Option<(A, Vec<u8>)>,
    spare: Vec<Vec<u8>>,
}

impl<A: Clone> Outbox<A> {
    pub(crate) fn new() -> Self {
        Self { waiting: VecDeque::new(), given: None, spare: Vec::new() }
    }

    /// Queues what `write` puts in a buffer, unless it gives `false`.
    pub(crate) fn push(&mut self, to: &A, write: impl FnOnce(&mut Vec<u8>) -> bool) {
        let mut datagram = self.spare.pop().unwrap_or_default();
        if !write(&mut datagram) {
            return self.spare.push(datagram);
        }
        if self.waiting.len() == MAX_WAITING {
            self.waiting.pop_front();
        }
        self.waiting.push_back((to.clone(), datagram));
    }

    pub(crate) fn poll(&mut self) -> Option<(&A, &[u8])> {
        let done = std::mem::replace(&mut self.given, self.waiting.pop_front());
        self.spare.extend(done.map(|(_, datagram)| datagram));
        self.given.as_ref().map(|(to, datagram)| (to, &datagram[..]))
    }
}

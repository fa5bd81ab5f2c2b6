//! A peer that moves is challenged at its new address, and is sent data there once it has answered.

use std::net::SocketAddr;

use crate::sim::Stamp;

/// A challenge may have to wait for its budget, but not for this many datagrams.
const PATIENCE_DATAGRAMS: u32 = 100;

/// What one process has sent to one peer, and from where it has heard it.
#[derive(Clone, Default)]
pub(crate) struct ReturnAddress {
    /// Where its last data went.
    address: Option<SocketAddr>,
    /// Where it has sent hellos, and whether it has taken one of the peer's since.
    challenged: Vec<(SocketAddr, bool)>,
    newest_number: u64,
    /// An address that the newest data came from and that it has not challenged, and how many datagrams
    /// it has sent since.
    unchallenged: Option<(SocketAddr, u32)>,
    /// The peer has answered a challenge there.
    proven: Option<SocketAddr>,
}

impl ReturnAddress {
    /// The process has taken a datagram of that peer's.
    #[inline]
    pub(crate) fn note(&mut self, stamp: Stamp, source: SocketAddr) {
        if stamp.is_handshake {
            self.challenged.iter_mut().for_each(|(_, is_answered)| *is_answered = true);
            self.proven = None;
        } else if stamp.number > self.newest_number {
            self.newest_number = stamp.number;
            self.unchallenged.take_if(|it| it.0 != source);
            if self.address != Some(source) && self.challenged.iter().all(|it| it.0 != source) {
                self.unchallenged.get_or_insert((source, 0));
            }
        }
    }

    /// The hello just noted is known to answer a challenge that was sent to `source`.
    pub(crate) fn note_answer(&mut self, source: SocketAddr) {
        self.proven = Some(source);
    }

    /// Notes a datagram that the process sends, and says whether it should not have gone there.
    #[inline]
    pub(crate) fn rules_out(&mut self, to: SocketAddr, is_handshake: bool) -> bool {
        if is_handshake {
            self.unchallenged.take_if(|it| it.0 == to);
            if self.challenged.iter().all(|it| it.0 != to) {
                self.challenged.push((to, false));
            }
            return false;
        }
        let is_new = self.address.replace(to) != Some(to);
        let is_overdue = self.unchallenged.as_mut().is_some_and(|(_, sent)| {
            *sent += 1;
            *sent > PATIENCE_DATAGRAMS
        });
        is_overdue
            || self.proven.is_some_and(|proven| proven != to)
            || (is_new && !self.challenged.contains(&(to, true)))
    }
}

/// The words of a `wrong-address` violation.
pub(crate) fn breach(peer: &str) -> String {
    format!(
        "sent data to an address that {peer} had left, or at which it had answered no challenge"
    )
}

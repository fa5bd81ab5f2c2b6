//! Each end sends hellos until it gets one that echoes its own nonce. It then compares terms, and is
//! either established or refused.

use std::time::Duration;

use super::key::Tagger;
use super::packet::{Hello, HelloPacket, Packet};
use super::{Connection, Mismatch, Rejection, Remote, State};
use crate::Time;

const HELLO_INTERVAL: Duration = Duration::from_millis(100);

impl Connection {
    /// Whether a hello belongs to the handshake that this connection has had, or is having.
    pub fn knows_nonce_of(&self, packet: &Packet) -> bool {
        packet.hello().is_some_and(|hello| self.knows_nonce(hello.nonce))
    }

    fn knows_nonce(&self, nonce: u128) -> bool {
        self.remote.as_ref().is_some_and(|remote| remote.nonce == nonce)
    }

    #[cold]
    pub(super) fn handle_hello(
        &mut self,
        now: Time,
        packet: &HelloPacket,
    ) -> Result<(), Rejection> {
        let hello = &packet.hello;
        let mut tagger = Tagger::for_hello(&self.key, hello.sender, hello.receiver);
        if !tagger.verifies(hello.sequence, packet.datagram) {
            return Err(Rejection::Unauthentic);
        }
        let is_known = self.knows_nonce(hello.nonce);
        if hello.nonce == self.nonce || (self.state != State::Connecting && !is_known) {
            return Err(Rejection::Replayed);
        }
        if self.state != State::Connecting {
            self.note_arrival(now, hello.sequence)?;
        } else if hello.echoed_nonce == self.nonce {
            self.state = self.judge(hello, packet.terms)?;
            self.note_arrival(now, hello.sequence)?;
            self.round_trips.sample(now.as_nanos().saturating_sub(hello.echoed_nanos));
        }
        let (local, remote) = ((self.local_id, self.nonce), (self.remote_id, hello.nonce));
        let before = self.remote.replace(Remote {
            incarnation: hello.incarnation,
            nonce: hello.nonce,
            sent_at_nanos: hello.sent_at_nanos,
            heard_at: now,
            outgoing: Tagger::for_data(&self.key, local, remote),
            incoming: Tagger::for_data(&self.key, remote, local),
        });
        if !is_known {
            self.displaced = before.filter(|it| it.incarnation == hello.incarnation).map(Box::new);
        }
        // While connecting, the retry timer answers repeats.
        let is_news = !is_known || self.state != State::Connecting;
        self.owes_hello |= hello.wants_reply && is_news && !self.remote_is_established;
        Ok(())
    }

    /// Takes up the displaced nonce again, if a data packet is tagged under it. Its sender has had
    /// our answer, and has called afresh only because nothing of ours has reached it since.
    #[cold]
    pub(super) fn return_to_displaced(&mut self, sequence: u64, datagram: &[u8]) -> bool {
        let is_open = self.state == State::Connecting;
        let proven =
            self.displaced.take_if(|it| is_open && it.incoming.verifies(sequence, datagram));
        proven.map(|remote| self.remote = Some(*remote)).is_some()
    }

    fn judge(&self, hello: &Hello, terms: &[u8]) -> Result<State, Rejection> {
        let mut mismatches =
            self.terms.compare(hello.version, terms).ok_or(Rejection::Malformed)?;
        if (hello.receiver, hello.sender) != (self.local_id, self.remote_id) {
            mismatches.push(Mismatch::new(
                "roster position",
                format_args!("peer {} calling peer {}", self.local_id, self.remote_id),
                format_args!("peer {} calling peer {}", hello.sender, hello.receiver),
            ));
        }
        Ok(if mismatches.is_empty() { State::Established } else { State::Refused(mismatches) })
    }

    /// Replaces `out` with a hello, if one is due.
    #[inline]
    pub fn poll_hello(&mut self, now: Time, out: &mut Vec<u8>) -> bool {
        let is_due =
            self.owes_hello || (matches!(self.state, State::Connecting) && now >= self.next_hello);
        if is_due {
            self.write_hello(now, out);
        }
        is_due
    }

    #[cold]
    fn write_hello(&mut self, now: Time, out: &mut Vec<u8>) {
        self.owes_hello = false;
        self.next_hello = now + HELLO_INTERVAL;
        let (echoed_nonce, echoed_nanos) = self.remote.as_ref().map_or((0, 0), |remote| {
            let held = now.as_nanos().saturating_sub(remote.heard_at.as_nanos());
            (remote.nonce, remote.sent_at_nanos.saturating_add(held))
        });
        let hello = Hello {
            version: self.terms.version,
            sender: self.local_id,
            receiver: self.remote_id,
            incarnation: self.incarnation,
            sequence: self.round_trips.next_sequence(now),
            nonce: self.nonce,
            echoed_nonce,
            sent_at_nanos: now.as_nanos(),
            echoed_nanos,
            wants_reply: self.state == State::Connecting,
            is_playing: self.is_playing,
        };
        out.clear();
        hello.write(out);
        out.extend_from_slice(&self.terms.to_bytes());
        Tagger::for_hello(&self.key, self.local_id, self.remote_id).append_tag(hello.sequence, out);
        self.count_sent(out);
    }
}

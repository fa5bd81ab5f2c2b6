//! One authenticated link between two peers: handshake, replay guard, and round-trip estimates.
//!
//! Data packets are tagged under keys that cover both ids and both nonces, so none is valid on another
//! link, in the other direction or in a later match.

mod forger;
mod handshake;
mod key;
mod onlooker;
mod packet;
mod reliable;
mod rtt;
mod stats;
mod terms;
#[cfg(test)]
mod tests;
mod window;

pub use forger::{Draft, Forger};
pub use key::{Key, TAG_BYTES};
use key::{Purpose, Tagger};
use packet::{DataHeader, Sequence};
pub use packet::{DataPacket, HelloPacket, Packet};
pub use reliable::{MAX_MESSAGE_BYTES, Reliable};
pub use stats::{LinkStats, RejectedPackets, Rejection};
pub use terms::{MAX_TERMS_BYTES, Mismatch, Terms};

use crate::bits::expand_u16;
use crate::{PeerId, Time};

/// No datagram is larger than this, so that none is fragmented.
pub const MAX_DATAGRAM_BYTES: usize = 1200;

/// What [`Connection::seal`] can always carry.
pub const MAX_PAYLOAD_BYTES: usize = MAX_DATAGRAM_BYTES - packet::MAX_OVERHEAD_BYTES;

/// With more packets than this unacknowledged, 16 bits may not tell the receiver which one it has.
const SHORT_SEQUENCE_REACH: u64 = 1 << 14;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Connecting,
    Established,
    Refused(Vec<Mismatch>),
}

/// The content of an authentic data packet.
#[derive(Debug, PartialEq, Eq)]
pub struct Payload<'a> {
    pub channel: u8,
    pub bytes: &'a [u8],
    pub sequence: u64,
    /// How many sequence numbers behind the newest packet this one is.
    pub behind: u64,
}

/// What the other end's latest hello said. Until the link is established, it may be a replay.
struct Remote {
    incarnation: u64,
    nonce: u128,
    sent_at_nanos: u64,
    heard_at: Time,
    outgoing: Tagger,
    incoming: Tagger,
}

pub struct Connection {
    local_id: u16,
    remote_id: u16,
    key: Key,
    terms: Terms,
    incarnation: u64,
    is_playing: bool,
    nonce: u128,
    state: State,
    remote: Option<Remote>,
    /// What the same process said before it called with another nonce.
    displaced: Option<Box<Remote>>,
    next_hello: Time,
    owes_hello: bool,
    /// Data from the other end shows that it needs no more hellos.
    remote_is_established: bool,
    window: window::ReceiveWindow,
    newest_heard_at: Time,
    last_heard_at: Time,
    round_trips: rtt::RoundTrips,
    packets_sent: u64,
    bytes_sent: u64,
}

impl Connection {
    /// `entropy` must differ each time a process makes this link with this key.
    pub fn new(local: PeerId, remote: PeerId, key: Key, terms: Terms, entropy: u128) -> Self {
        let (local_id, remote_id) = (local.index() as u16, remote.index() as u16);
        let parts: [&[u8]; 3] =
            [&entropy.to_le_bytes(), &local_id.to_le_bytes(), &remote_id.to_le_bytes()];
        Self {
            local_id,
            remote_id,
            nonce: u128::from_le_bytes(key.derive(Purpose::Nonce, &parts)),
            key,
            terms,
            incarnation: 0,
            is_playing: false,
            state: State::Connecting,
            remote: None,
            displaced: None,
            next_hello: Time::ZERO,
            owes_hello: false,
            remote_is_established: false,
            window: window::ReceiveWindow::default(),
            newest_heard_at: Time::ZERO,
            last_heard_at: Time::ZERO,
            round_trips: rtt::RoundTrips::default(),
            packets_sent: 0,
            bytes_sent: 0,
        }
    }

    /// Names this process in its hellos, so that the other end can tell when it has restarted.
    #[must_use]
    pub fn with_incarnation(self, incarnation: u64) -> Self {
        Self { incarnation, ..self }
    }

    /// Sets whether its hellos say that this process is already in a match.
    pub fn set_playing(&mut self, is_playing: bool) {
        self.is_playing = is_playing;
    }

    /// The process at the other end. It is proven only once the handshake is over.
    #[inline]
    pub fn remote_incarnation(&self) -> Option<u64> {
        self.remote.as_ref().map(|remote| remote.incarnation)
    }

    #[inline]
    pub fn state(&self) -> &State {
        &self.state
    }

    #[inline]
    pub fn is_established(&self) -> bool {
        matches!(self.state, State::Established)
    }

    /// Whether data has come, which shows that the other end is established too.
    #[inline]
    pub fn is_mutual(&self) -> bool {
        self.remote_is_established
    }

    #[inline]
    pub fn owes_hello(&self) -> bool {
        self.owes_hello
    }

    /// Has the next [`poll_hello`](Self::poll_hello) give one, for an end that does not ask again.
    pub fn repeat_hello(&mut self) {
        self.owes_hello = true;
    }

    /// The sequence number of the last packet sent.
    pub fn newest_sent(&self) -> u64 {
        self.round_trips.newest_sent()
    }

    /// When the last packet came that was both authentic and new.
    #[inline]
    pub fn last_heard_at(&self) -> Time {
        self.last_heard_at
    }

    pub fn stats(&self) -> LinkStats {
        LinkStats {
            rtt: self.round_trips.rtt(),
            jitter: self.round_trips.jitter(),
            loss: self.window.loss(),
            packets_sent: self.packets_sent,
            bytes_sent: self.bytes_sent,
        }
    }

    /// Checks a packet, and gives its payload unless it belongs to the handshake.
    #[inline]
    pub fn handle_packet<'a>(
        &mut self,
        now: Time,
        packet: &Packet<'a>,
    ) -> Result<Option<Payload<'a>>, Rejection> {
        match packet {
            Packet::Hello(packet) => self.handle_hello(now, packet).map(|()| None),
            Packet::Data(packet) => self.handle_data(now, packet).map(Some),
        }
    }

    /// Checks a data packet, and gives its payload.
    #[inline(always)]
    pub fn handle_data<'a>(
        &mut self,
        now: Time,
        packet: &DataPacket<'a>,
    ) -> Result<Payload<'a>, Rejection> {
        let header = &packet.header;
        let sequence = match header.sequence {
            Sequence::Short(low) => expand_u16(low, self.window.newest()),
            Sequence::Long(whole) => whole,
        };
        let is_authentic =
            |remote: &mut Remote| remote.incoming.verifies(sequence, packet.datagram);
        if !self.remote.as_mut().is_some_and(is_authentic)
            && !self.return_to_displaced(sequence, packet.datagram)
        {
            return Err(Rejection::Unauthentic);
        }
        match self.state {
            State::Established => {}
            // The tag covers our nonce, and the other end sends data only if the terms agree.
            State::Connecting => self.state = State::Established,
            State::Refused(_) => return Err(Rejection::Foreign),
        }
        let behind = self.note_arrival(now, sequence)?;
        self.remote_is_established = true;
        self.round_trips.handle_ack(now, header.ack, header.hold);
        Ok(Payload { channel: header.channel, bytes: packet.payload, sequence, behind })
    }

    #[inline]
    fn note_arrival(&mut self, now: Time, sequence: u64) -> Result<u64, Rejection> {
        let behind = self.window.accept(sequence).ok_or(Rejection::Replayed)?;
        self.last_heard_at = now;
        if behind == 0 {
            self.newest_heard_at = now;
        }
        Ok(behind)
    }

    /// Replaces `out` with a data packet on `channel` (0 to 7), whose payload `write` appends.
    ///
    /// # Panics
    /// If the link is not established, or the payload is over [`MAX_PAYLOAD_BYTES`].
    #[inline]
    pub fn seal(
        &mut self,
        now: Time,
        channel: u8,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>),
    ) {
        let remote = self.remote.as_mut().expect("data is sent only on an established link");
        let sequence = self.round_trips.next_sequence(now);
        let header = DataHeader {
            channel,
            sequence: if self.round_trips.unacknowledged() < SHORT_SEQUENCE_REACH {
                Sequence::Short(sequence as u16)
            } else {
                Sequence::Long(sequence)
            },
            ack: self.window.newest() as u16,
            hold: rtt::encode_hold(self.newest_heard_at, now),
            sender: self.local_id,
        };
        out.clear();
        header.write(out);
        write(out);
        remote.outgoing.append_tag(sequence, out);
        self.count_sent(out);
    }

    #[inline]
    fn count_sent(&mut self, datagram: &[u8]) {
        assert!(datagram.len() <= MAX_DATAGRAM_BYTES, "writers keep within the payload limit");
        self.packets_sent += 1;
        self.bytes_sent += datagram.len() as u64;
    }
}

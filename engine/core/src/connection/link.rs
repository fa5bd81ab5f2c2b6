//! All that this process shares with one other: keys, sequence numbers, reliable lanes, and what is
//! known of the path between them.

use std::collections::VecDeque;
use std::time::Duration;

use super::budget::IP_HEADER_BYTES;
use super::cipher::{Cipher, TAG_BYTES};
use super::congestion::Congestion;
use super::hello::{Body, Envelope};
use super::key::{Key, Purpose, Secret};
use super::packet::{DataHeader, FEEDBACK_BYTES, MAX_OVERHEAD_BYTES, Sequence};
use super::path_size::PathSize;
use super::pieces::{self, Control, Pieces};
use super::process::LINK_SEQUENCE_BITS;
use super::rtt::RoundTrips;
use super::window::Arrivals;
use super::{DataPacket, Lanes, LinkStats, MAX_DATAGRAM_BYTES, Process, ProcessId, Rejection};
use crate::Time;
use crate::bits::{Malformed, expand_u16};

/// With more packets than this unacknowledged, 16 bits may not tell the receiver which one it has.
const SHORT_SEQUENCE_REACH: u64 = 1 << 14;

/// The code in [`State::Closed`] when the process lives on, but has forgotten the link.
pub const FORGOTTEN: u8 = u8::MAX;

const NONCE_BYTES: usize = size_of::<u64>();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// The process has not answered a challenge, or another has had its place since.
    Dialing,
    Established,
    /// One end has said goodbye, with this code. It is never opened again.
    Closed(u8),
    /// The process has other terms.
    Refused,
}

/// The content of an authentic data packet.
#[derive(Debug, PartialEq, Eq)]
pub struct Payload<'a> {
    pub channel: u8,
    pub bytes: &'a [u8],
    /// That of its last piece, if it came in several.
    pub sequence: u64,
    /// How many sequence numbers behind the newest packet this one is.
    pub behind: u64,
}

/// What the process said in the last hello that came.
#[derive(Clone)]
pub(super) struct Heard {
    pub(super) at: Time,
    sequence: u64,
    newest_proven: u64,
    pub(super) challenge: u128,
    pub(super) sent_at_nanos: u64,
}

/// They depend only on the two processes and the link's key, so a repeated hello changes nothing.
#[derive(Clone)]
pub(super) struct Keys {
    pair: Secret,
    /// This end's, and then the other's.
    pub(super) data: [Cipher; 2],
    routed: [Cipher; 2],
}

#[derive(Clone)]
pub struct Link {
    process: ProcessId,
    local_slot: u16,
    state: State,
    pub(super) keys: Keys,
    heard: Option<Heard>,
    last_heard_at: Option<Time>,
    pub lanes: Lanes,
    pub(super) arrivals: Arrivals,
    round_trips: RoundTrips,
    congestion: Congestion,
    path_size: PathSize,
    pieces: Pieces,
    /// Sealed datagrams that follow the one that `seal` gave.
    unsent: VecDeque<Vec<u8>>,
    routed_nonce: u64,
    packets_sent: u64,
    bytes_sent: u64,
}

impl Link {
    pub(super) fn new(process: ProcessId, key: &Key, local: &mut Process) -> Self {
        let (pair, first_sequence) = (local.pair_secret(process, key), local.next_link());
        let ciphers = |purpose| {
            [local.id(), process].map(|from| Cipher(pair.derive(purpose, &[&from.0]).short()))
        };
        Self {
            process,
            local_slot: local.slot,
            state: State::Dialing,
            keys: Keys { data: ciphers(Purpose::Data), routed: ciphers(Purpose::Routed), pair },
            heard: None,
            last_heard_at: None,
            lanes: Lanes::default(),
            arrivals: Arrivals::default(),
            round_trips: RoundTrips::new(first_sequence, local.tick),
            congestion: Congestion::new(local.tick),
            path_size: PathSize::default(),
            pieces: Pieces::default(),
            unsent: VecDeque::new(),
            routed_nonce: first_sequence,
            packets_sent: 0,
            bytes_sent: 0,
        }
    }

    #[inline]
    pub fn process(&self) -> ProcessId {
        self.process
    }

    #[inline]
    pub fn state(&self) -> State {
        self.state
    }

    /// Whether data has come, which shows that the other end is established too.
    #[inline]
    pub fn is_mutual(&self) -> bool {
        self.arrivals.has_any()
    }

    /// When the last data came that was both authentic and new; before any, when the process was given
    /// its place. A hello may be a replay, and never counts.
    #[inline]
    pub fn last_heard_at(&self) -> Time {
        self.last_heard_at.unwrap_or_default()
    }

    #[inline]
    pub fn silence(&self, now: Time) -> Duration {
        now.since(self.last_heard_at())
    }

    /// The sequence number of the last data packet sent.
    #[inline]
    pub fn newest_sent(&self) -> u64 {
        self.round_trips.newest_sent()
    }

    /// The bytes a second that congestion control allows, if it has found a limit.
    #[inline]
    pub fn rate(&self) -> Option<f64> {
        self.congestion.rate()
    }

    /// The longest datagram that the path is thought to carry.
    pub fn path_size(&self) -> usize {
        self.path_size.bytes()
    }

    /// The longest payload that is sure to go in one datagram.
    pub fn whole_payload_bytes(&self) -> usize {
        self.path_size.bytes() - MAX_OVERHEAD_BYTES
    }

    /// The longest payload that a budget's `room` is sure to pay for, in pieces if need be.
    pub fn payload_room(&self, room: usize) -> usize {
        let first = room.saturating_sub(MAX_OVERHEAD_BYTES);
        let Some(rest) = room.checked_sub(self.path_size.bytes()) else { return first };
        let further = rest.div_ceil(self.path_size.bytes() + IP_HEADER_BYTES);
        let overhead = further * (IP_HEADER_BYTES + MAX_OVERHEAD_BYTES + 1) + 1;
        (first - overhead).max(self.whole_payload_bytes())
    }

    pub fn stats(&self) -> LinkStats {
        LinkStats {
            rtt: self.round_trips.rtt(),
            jitter: self.round_trips.jitter(),
            loss: self.arrivals.loss(),
            packets_sent: self.packets_sent,
            bytes_sent: self.bytes_sent,
        }
    }

    /// Ends the link for good. Messages that have come can still be read.
    pub fn close(&mut self, code: u8) {
        self.state = State::Closed(code);
        self.lanes.stop_sending();
    }

    pub(super) fn check_invariants(&self) {
        let is_proven = self.heard.is_some() && self.last_heard_at.is_some();
        assert!(self.state != State::Established || is_proven, "established with no hello");
        assert!(self.state != State::Refused || !self.is_mutual(), "a refused process sent data");
    }
}

/// The handshake's steps.
impl Link {
    pub(super) fn heard(&self) -> Option<&Heard> {
        self.heard.as_ref()
    }

    pub(super) fn has_had_the_place(&self) -> bool {
        self.last_heard_at.is_some()
    }

    /// Anyone with the match's key can number a hello in this process's name, so only a proven hello
    /// rules out those before it.
    pub(super) fn hear_hello(
        &mut self,
        now: Time,
        hello: &Envelope,
        is_proven: bool,
    ) -> Result<(), Rejection> {
        let Envelope { sequence, challenge, sent_at_nanos, .. } = *hello;
        let newest_proven = self.heard.as_ref().map_or(0, |heard| heard.newest_proven);
        let is_repeat = !is_proven && self.heard.as_ref().is_some_and(|it| it.sequence == sequence);
        if is_repeat || sequence <= newest_proven {
            return Err(Rejection::Replayed);
        }
        let newest_proven = if is_proven { sequence } else { newest_proven };
        self.heard = Some(Heard { at: now, sequence, newest_proven, challenge, sent_at_nanos });
        Ok(())
    }

    pub(super) fn proof(&self, hello: &Envelope, body: &Body) -> [u8; 16] {
        let challenges = [hello.challenge, hello.response].map(u128::to_le_bytes);
        let numbers = [hello.sequence, body.newest_sent].map(u64::to_le_bytes);
        let parts = [
            &body.process.0,
            challenges.as_flattened(),
            &body.terms_digest,
            numbers.as_flattened(),
        ];
        self.keys.pair.derive(Purpose::Proof, &parts).short()
    }

    pub(super) fn is_proof(&self, hello: &Envelope, body: &Body) -> bool {
        // One comparison of two numbers takes the same time wherever they differ.
        u128::from_le_bytes(self.proof(hello, body)) == u128::from_le_bytes(body.proof)
    }

    /// Its process is given the place. `has_answered` says that the address is still that process's.
    pub(super) fn expect(&mut self, now: Time, has_answered: bool) {
        if has_answered && self.is_mutual() && self.state == State::Dialing {
            self.state = State::Established;
        }
        self.last_heard_at = Some(now);
    }

    pub(super) fn establish(&mut self, now: Time, hello: &Envelope, body: &Body) {
        (self.state, self.last_heard_at) = (State::Established, Some(now));
        self.arrivals.expect_after(body.newest_sent);
        self.round_trips.sample(now.as_nanos().saturating_sub(hello.echoed_nanos));
        self.congestion.delivery.note_round_trip(now.as_nanos().saturating_sub(hello.echoed_nanos));
    }

    /// A proven hello shows whether the process has forgotten this link and made another. Once data
    /// has come, the two ends' lanes would no longer agree, so the link is over.
    pub(super) fn note_remote_link(&mut self, body: &Body) {
        if body.newest_sent >> LINK_SEQUENCE_BITS > self.arrivals.newest() >> LINK_SEQUENCE_BITS {
            match self.is_mutual() {
                true => self.close(FORGOTTEN),
                false => self.arrivals.expect_after(body.newest_sent),
            }
        }
    }

    pub(super) fn refuse(&mut self) {
        self.state = State::Refused;
    }

    /// Another process has the place. This one may yet turn out to be alive, and then goes on.
    pub(super) fn displace(&mut self) {
        if self.state == State::Established {
            self.state = State::Dialing;
        }
        self.lanes.control.abandon();
        self.unsent.clear();
    }
}

/// Data packets.
impl Link {
    /// Decrypts a packet into `plain`, and gives its sequence number and how far behind it is.
    #[inline(always)]
    pub(super) fn open(
        &mut self,
        now: Time,
        packet: &DataPacket,
        plain: &mut Vec<u8>,
    ) -> Result<(u64, u64), Rejection> {
        let header = &packet.header;
        let sequence = match header.sequence {
            Sequence::Short(low) => expand_u16(low, self.arrivals.newest()),
            Sequence::Long(whole) => whole,
        };
        if self.state != State::Established {
            return Err(Rejection::Foreign);
        }
        if !self.keys.data[1].open(sequence.into(), packet.datagram, packet.header_bytes(), plain) {
            return Err(Rejection::Unauthentic);
        }
        let behind = self
            .arrivals
            .accept(now, sequence, packet.datagram.len())
            .ok_or(Rejection::Replayed)?;
        self.last_heard_at = Some(now);
        if let Some((sent, nanos)) = self.round_trips.handle_ack(now, header.ack, header.hold) {
            self.congestion.delivery.note_round_trip(nanos);
            if let Some(feedback) = header.feedback {
                self.congestion.handle_feedback(
                    now,
                    self.round_trips.newest_acked(),
                    sent,
                    feedback,
                );
            }
        }
        if let Some(feedback) = header.feedback {
            self.path_size.handle_feedback(now, feedback);
        }
        Ok((sequence, behind))
    }

    #[inline(always)]
    pub(super) fn payload<'a>(
        &mut self,
        packet: &DataPacket,
        (mut sequence, mut behind): (u64, u64),
        plain: &'a mut Vec<u8>,
    ) -> Result<Option<Payload<'a>>, Rejection> {
        if packet.is_control() {
            let whole = self.handle_control(sequence, plain).map_err(|_| Rejection::Malformed)?;
            let Some(last) = whole else { return Ok(None) };
            (sequence, behind) = (last, self.arrivals.newest() - last);
        }
        Ok(Some(Payload { channel: packet.channel(), bytes: plain, sequence, behind }))
    }

    /// If this makes a payload whole, it is left in `plain`, and its last sequence number is given.
    #[cold]
    fn handle_control(
        &mut self,
        sequence: u64,
        plain: &mut Vec<u8>,
    ) -> Result<Option<u64>, Malformed> {
        match Control::read(plain)? {
            Control::Piece { index, count } => {
                return self.pieces.add(sequence, (index, count), plain);
            }
            Control::Goodbye(code) => self.close(code),
            Control::Probe => {}
        }
        Ok(None)
    }

    /// Gives how many datagrams that made, and their bytes.
    #[inline]
    pub(super) fn seal(
        &mut self,
        now: Time,
        channel: u8,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> (usize, usize) {
        assert!(self.state == State::Established, "data is sent only on an established link");
        let start = self.write_header(now, channel, false, out);
        write(out);
        if self.path_size.is_in_question(out.len() + TAG_BYTES) {
            return self.seal_long(now, channel, out, start);
        }
        self.finish(now, out, start);
        (1, out.len())
    }

    #[inline(never)]
    fn seal_long(
        &mut self,
        now: Time,
        channel: u8,
        out: &mut Vec<u8>,
        start: usize,
    ) -> (usize, usize) {
        let mut start = start;
        // Feedback must not be what makes a full payload too long.
        if out.len() + TAG_BYTES > MAX_DATAGRAM_BYTES && DataHeader::drop_feedback(out, start) {
            start -= FEEDBACK_BYTES;
        }
        let (bytes, patience) = (out.len() + TAG_BYTES, self.round_trips.patience());
        if self.path_size.allows(now, bytes, patience, self.last_heard_at()) {
            self.finish(now, out, start);
            return (1, bytes);
        }
        let payload = out.split_off(start);
        let room = self.whole_payload_bytes();
        let before = (self.packets_sent, self.bytes_sent);
        for body in pieces::split(&payload, room) {
            let mut datagram = Vec::with_capacity(MAX_DATAGRAM_BYTES);
            let start = self.write_header(now, channel, true, &mut datagram);
            datagram.extend_from_slice(&body);
            self.finish(now, &mut datagram, start);
            self.unsent.push_back(datagram);
        }
        self.poll_piece(out);
        ((self.packets_sent - before.0) as usize, (self.bytes_sent - before.1) as usize)
    }

    #[inline]
    pub(super) fn has_pieces(&self) -> bool {
        !self.unsent.is_empty()
    }

    #[inline]
    pub(super) fn poll_piece(&mut self, out: &mut Vec<u8>) -> bool {
        self.unsent.pop_front().map(|datagram| *out = datagram).is_some()
    }

    pub(super) fn seal_goodbye(&mut self, now: Time, channel: u8, code: u8, out: &mut Vec<u8>) {
        let start = self.write_header(now, channel, true, out);
        out.extend_from_slice(&pieces::goodbye(code));
        self.finish(now, out, start);
    }

    /// Replaces `out` with the longest datagram, if it is time to ask whether the path carries one.
    pub(super) fn seal_probe(&mut self, now: Time, channel: u8, out: &mut Vec<u8>) -> bool {
        let is_due = self.path_size.is_probe_due(now);
        if is_due {
            let start = self.write_header(now, channel, true, out);
            out.resize(MAX_DATAGRAM_BYTES - TAG_BYTES, pieces::PROBE);
            self.finish(now, out, start);
        }
        is_due
    }

    /// Replaces `out` with the header of the next packet, and gives its length.
    #[inline(always)]
    fn write_header(
        &mut self,
        now: Time,
        channel: u8,
        is_control: bool,
        out: &mut Vec<u8>,
    ) -> usize {
        let next = self.newest_sent() + 1;
        let is_near = self.round_trips.unacknowledged() < SHORT_SEQUENCE_REACH;
        let sequence = if is_near { Sequence::Short(next as u16) } else { Sequence::Long(next) };
        let (ack, hold, feedback) = self.arrivals.acknowledge(now);
        out.clear();
        let sender = self.local_slot;
        DataHeader { channel, is_control, sequence, ack, hold, sender, feedback }.write(out);
        out.len()
    }

    #[inline(always)]
    fn finish(&mut self, now: Time, out: &mut Vec<u8>, start: usize) {
        self.packets_sent += 1;
        self.bytes_sent += (out.len() + TAG_BYTES) as u64;
        let on_the_wire = self.bytes_sent + self.packets_sent * IP_HEADER_BYTES as u64;
        let sequence = self.round_trips.next_sequence(now, on_the_wire);
        self.keys.data[0].seal(sequence.into(), out, start);
    }
}

/// Reliable fragments.
impl Link {
    pub(super) fn poll_fragment(&mut self, now: Time, room: usize) -> Option<Vec<u8>> {
        self.lanes.poll(now, self.round_trips.resend_after(), self.payload_room(room))
    }

    /// How long a fragment on this link waits for its acknowledgement.
    pub fn resend_after(&self) -> Duration {
        self.round_trips.resend_after()
    }

    /// The next fragment or acknowledgement that fits in `room`, sealed so that other peers can carry
    /// it and cannot read or alter it. It needs no handshake.
    pub fn poll_routed(
        &mut self,
        now: Time,
        resend_after: Duration,
        room: usize,
    ) -> Option<Vec<u8>> {
        let room = room.saturating_sub(MAX_OVERHEAD_BYTES + NONCE_BYTES + TAG_BYTES);
        let fragment = self.lanes.poll(now, resend_after, room)?;
        self.routed_nonce += 1;
        let mut sealed = [&self.routed_nonce.to_le_bytes()[..], &fragment].concat();
        self.keys.routed[0].seal(self.routed_nonce.into(), &mut sealed, NONCE_BYTES);
        Some(sealed)
    }

    /// A copy does no harm, since the lanes take each fragment once.
    pub fn handle_routed(&mut self, sealed: &[u8]) -> Result<(), Malformed> {
        let nonce = u64::from_le_bytes(*sealed.first_chunk().ok_or(Malformed)?);
        let mut fragment = Vec::new();
        if !self.keys.routed[1].open(nonce.into(), sealed, NONCE_BYTES, &mut fragment) {
            return Err(Malformed);
        }
        self.lanes.handle(&fragment)
    }
}

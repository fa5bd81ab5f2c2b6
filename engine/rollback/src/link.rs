//! Everything that a session exchanges with one remote peer.

use std::ops::Range;

use lagstorm_core::bits::{BitReader, BitWriter, Malformed, expand_u16};
use lagstorm_core::connection::{Connection, MAX_PAYLOAD_BYTES, Payload, Reliable};
use lagstorm_core::{Input, PeerId, Snapshot, Time};

use crate::desync::Watch;
use crate::input::{Inbox, Outbox};
use crate::pacing::Lead;
use crate::status::{Receipt, Status};
use crate::timeline::Timeline;

/// Status, then the oldest unacknowledged inputs that fit.
const TICK_CHANNEL: u8 = 0;
/// Inputs that did not fit.
const CATCH_UP_CHANNEL: u8 = 1;
const RELIABLE_CHANNEL: u8 = 2;
/// "You are out of my match." It has no payload.
const DROPPED_CHANNEL: u8 = 3;

const MAX_CATCH_UP_DATAGRAMS_PER_TICK: u32 = 8;

/// Once the peer has acknowledged nothing new for this many ticks, fewer of them are sent.
const CATCH_UP_PATIENCE_TICKS: u64 = 30;

/// A dropped peer is told so on this many ticks, and once more whenever it is heard.
const DROP_NOTICES: u32 = 30;

/// An overtaken packet has nothing new unless it was sent on the same tick as the newest. Ignoring
/// older ones also keeps a 16-bit anchor from being read as a later frame.
const MAX_PACKETS_BEHIND: u64 = 2 * MAX_CATCH_UP_DATAGRAMS_PER_TICK as u64;

/// What the session has to say to every peer.
pub(crate) struct Outgoing {
    pub(crate) status: Status,
    pub(crate) inputs: Outbox,
    pub(crate) digest_bits: u32,
}

pub(crate) struct Link<I, A> {
    pub(crate) peer: PeerId,
    pub(crate) name: String,
    pub(crate) address: A,
    pub(crate) players: Range<usize>,
    pub(crate) connection: Connection,
    pub(crate) reliable: Reliable,
    pub(crate) inbox: Inbox<I>,
    pub(crate) lead: Lead,
    pub(crate) watch: Watch<I>,
    /// The peer's newest status.
    pub(crate) status: Status,
    status_sequence: u64,
    /// The newest of our frames that the peer holds.
    pub(crate) acked: u64,
    ticks_since_ack: u64,
    pub(crate) has_dropped_us: bool,
    is_dropped: bool,
    drop_notices_left: u32,
    /// The datagrams that this tick may still send, and the last frame that it has sent.
    allowance: u32,
    sent_through: Option<u64>,
}

impl<I: Input, A> Link<I, A> {
    pub(crate) fn new(
        peer: PeerId,
        name: String,
        address: A,
        players: Range<usize>,
        connection: Connection,
    ) -> Self {
        Self {
            peer,
            name,
            address,
            players,
            connection,
            reliable: Reliable::default(),
            inbox: Inbox::new(),
            lead: Lead::default(),
            watch: Watch::new(),
            status: Status::default(),
            status_sequence: 0,
            acked: 0,
            ticks_since_ack: 0,
            has_dropped_us: false,
            is_dropped: false,
            drop_notices_left: 0,
            allowance: 0,
            sent_through: None,
        }
    }

    pub(crate) fn is_in_match(&self) -> bool {
        !self.is_dropped
    }

    pub(crate) fn drop_peer(&mut self) {
        self.is_dropped = true;
        self.drop_notices_left = DROP_NOTICES;
        self.reliable = Reliable::default();
    }

    pub(crate) fn handle_payload<S: Snapshot>(
        &mut self,
        payload: &Payload,
        outgoing: &Outgoing,
        timeline: &mut Timeline<I, S>,
    ) -> Result<(), Malformed> {
        match payload.channel {
            DROPPED_CHANNEL => self.has_dropped_us = true,
            _ if self.is_dropped => self.drop_notices_left = self.drop_notices_left.max(1),
            RELIABLE_CHANNEL => self.reliable.handle_payload(payload.bytes)?,
            TICK_CHANNEL | CATCH_UP_CHANNEL if payload.behind > MAX_PACKETS_BEHIND => {}
            TICK_CHANNEL | CATCH_UP_CHANNEL => {
                let mut reader = BitReader::new(payload.bytes);
                let anchor = expand_u16(reader.read(16)? as u16, self.inbox.held());
                if payload.channel == TICK_CHANNEL {
                    let (status, receipt) =
                        Status::read(anchor, outgoing.digest_bits, &mut reader)?;
                    if receipt.ack > outgoing.inputs.newest() {
                        return Err(Malformed);
                    }
                    self.handle_status(payload.sequence, status, receipt);
                }
                let limit = timeline.input_limit();
                let players = &mut timeline.players[self.players.clone()];
                self.inbox.read(anchor, limit, &mut reader, players)?;
            }
            _ => return Err(Malformed),
        }
        Ok(())
    }

    fn handle_status(&mut self, sequence: u64, status: Status, receipt: Receipt) {
        if sequence > self.status_sequence {
            self.status_sequence = sequence;
            if receipt.ack > self.acked {
                (self.acked, self.ticks_since_ack) = (receipt.ack, 0);
            }
            self.lead.handle_report(status.frame, receipt.lead);
            self.status = status;
        }
    }

    /// Lets the link send a tick's datagrams. It does so on every tick, stalled or not.
    pub(crate) fn begin_tick(&mut self) {
        self.ticks_since_ack += 1;
        // Were every burst the same length, a periodic loss could take the first of each for ever.
        // These lengths (0, 1, 0, 2, 0, 1, 0, 3, ...) keep shifting against any period.
        let overdue = self.ticks_since_ack.saturating_sub(CATCH_UP_PATIENCE_TICKS);
        self.allowance = 1 + overdue.trailing_zeros().min(MAX_CATCH_UP_DATAGRAMS_PER_TICK);
        self.sent_through = None;
    }

    /// Replaces `out` with the next datagram, if one is due.
    pub(crate) fn poll_datagram(
        &mut self,
        now: Time,
        outgoing: &Outgoing,
        bits: &mut BitWriter,
        out: &mut Vec<u8>,
    ) -> bool {
        if self.connection.poll_hello(now, out) {
            return true;
        }
        if !self.connection.is_established() {
            return false;
        }
        if self.is_dropped {
            return self.poll_drop_notice(now, out);
        }
        self.poll_inputs(now, outgoing, bits, out) || self.poll_reliable(now, out)
    }

    fn poll_drop_notice(&mut self, now: Time, out: &mut Vec<u8>) -> bool {
        let is_due = std::mem::take(&mut self.allowance) > 0 && self.drop_notices_left > 0;
        if is_due {
            self.drop_notices_left -= 1;
            self.connection.seal(now, DROPPED_CHANNEL, out, |_| {});
        }
        is_due
    }

    fn poll_inputs(
        &mut self,
        now: Time,
        outgoing: &Outgoing,
        bits: &mut BitWriter,
        out: &mut Vec<u8>,
    ) -> bool {
        let anchor = self.sent_through.unwrap_or(0).max(self.acked);
        let is_first = self.sent_through.is_none();
        if self.allowance == 0 || (!is_first && anchor == outgoing.inputs.newest()) {
            return false;
        }
        self.allowance -= 1;
        bits.clear();
        bits.write(anchor, 16);
        if is_first {
            self.lead.sample(outgoing.status.frame);
            let receipt = Receipt { ack: self.inbox.held(), lead: self.lead.for_wire() };
            outgoing.status.write(receipt, anchor, outgoing.digest_bits, bits);
        }
        self.sent_through = Some(outgoing.inputs.write(anchor, MAX_PAYLOAD_BYTES * 8, bits));
        let channel = if is_first { TICK_CHANNEL } else { CATCH_UP_CHANNEL };
        self.connection.seal(now, channel, out, |out| bits.append_to(out));
        true
    }

    fn poll_reliable(&mut self, now: Time, out: &mut Vec<u8>) -> bool {
        if self.reliable.is_idle() {
            return false;
        }
        let Some(payload) = self.reliable.poll_payload(now, &self.connection.stats()) else {
            return false;
        };
        self.connection.seal(now, RELIABLE_CHANNEL, out, |out| out.extend_from_slice(&payload));
        true
    }
}

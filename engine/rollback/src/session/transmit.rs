//! Writes the datagrams that a round calls for, and any hellos and mail that are due.

use std::time::Duration;

use lagstorm_core::bits::BitWriter;
use lagstorm_core::{Input, MAX_DATAGRAM_BYTES, Snapshot, Time};

use super::{Phase, Session};
use crate::remote::{FeedStage, Remote};
use crate::wire::{self, Brief, FeedHeader, Receipt, Status, Want, Writer};

/// How often a peer that should be reachable is called once a match is under way. Before that, the
/// handshake's own pace holds.
const DIAL_INTERVAL: Duration = Duration::from_millis(250);

/// What a datagram has room for after a brief status with the longest checksum.
const MAX_BRIEF_INPUT_BITS: usize = wire::MAX_BITS - 104;

/// The most that the frame count of the sender's own inputs takes, with the bit before it.
const COUNT_BITS: usize = 28;

pub(super) struct Outgoing<A> {
    pub(super) is_round_due: bool,
    pub(super) status: Status,
    pub(super) next_knock: Time,
    /// The slot that `poll_transmit` looks at first.
    cursor: usize,
    bits: BitWriter,
    datagram: Vec<u8>,
    /// A hello may go to an address that is not yet the peer's.
    hello_address: Option<A>,
}

impl<A> Outgoing<A> {
    pub(super) fn new() -> Self {
        Self {
            is_round_due: false,
            status: Status::default(),
            next_knock: Time::ZERO,
            cursor: 0,
            bits: BitWriter::default(),
            // Whole words are appended before they are trimmed.
            datagram: Vec::with_capacity(MAX_DATAGRAM_BYTES + 8),
            hello_address: None,
        }
    }
}

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    /// The next datagram to send, and where to.
    pub fn poll_transmit(&mut self, now: Time) -> Option<(&A, &[u8])> {
        if std::mem::take(&mut self.outgoing.is_round_due) {
            self.credentials.is_playing = matches!(self.phase, Phase::Playing);
            self.plan_round(now);
            self.outgoing.cursor = 0;
        }
        while self.outgoing.cursor < self.remotes.len() {
            let slot = self.outgoing.cursor;
            if slot != self.layout.local {
                if !self.is_calm && self.write_hello(slot, now) {
                    return Some((self.outgoing.hello_address.as_ref()?, &self.outgoing.datagram));
                }
                if let Some(link) = self.write_data(slot, now) {
                    return Some((self.remotes[link].door.address()?, &self.outgoing.datagram));
                }
            }
            self.outgoing.cursor += 1;
        }
        self.outgoing.cursor = 0;
        None
    }

    fn write_hello(&mut self, slot: usize, now: Time) -> bool {
        if self.phase == Phase::Left {
            return false;
        }
        let (dial_every, out) = (self.dial_interval(slot, now), &mut self.outgoing);
        let door = &mut self.remotes[slot].door;
        out.hello_address =
            door.poll_hello(now, dial_every, &mut self.credentials, &mut out.datagram);
        out.hello_address.is_some()
    }

    /// `None` if this peer has no reason to call the slot.
    #[inline]
    fn dial_interval(&self, slot: usize, now: Time) -> Option<Duration> {
        let door = &self.remotes[slot].door;
        let is_linked = door.is_settled(now);
        let is_neighbour = || self.layout.neighbours.has(slot);
        match self.phase {
            Phase::Playing => (!is_linked && self.neighbours().has(slot)).then_some(DIAL_INTERVAL),
            // No timeout runs yet, so nothing else would end a link to a process that has gone.
            Phase::Founding { .. } => {
                (!door.is_lately_heard(now) && is_neighbour()).then_some(Duration::ZERO)
            }
            // A link may be to a process that has been replaced, so one with no source calls all.
            Phase::Following => {
                let needs_link =
                    self.following.source_seat().is_none() || !(is_linked || self.is_spectator());
                (needs_link && is_neighbour()).then_some(DIAL_INTERVAL)
            }
            Phase::Left => None,
        }
    }

    /// Writes the next datagram for a slot, and says whose link it goes on.
    #[inline]
    fn write_data(&mut self, slot: usize, now: Time) -> Option<usize> {
        let has_status = std::mem::take(&mut self.remotes[slot].burst.has_status);
        if has_status && self.write_status(slot, now).is_some() {
            return Some(slot);
        }
        let has_more = !self.is_calm || !self.remotes[slot].burst.errands.is_empty();
        if has_more { self.write_other_data(slot, now) } else { None }
    }

    #[inline(never)]
    fn write_other_data(&mut self, slot: usize, now: Time) -> Option<usize> {
        if self.remotes[slot].door.link().is_some() {
            self.outgoing.bits.clear();
            if let Some(channel) = self.write_bits(slot) {
                return self.seal_bits(slot, channel, now);
            }
        }
        let mail = &mut self.remotes[slot].mail;
        let due = match mail.poll_relayed() {
            Some(payload) => Some((slot, payload)),
            None if mail.is_idle() => None,
            None => self.poll_mail(slot, now),
        };
        if let Some((link, payload)) = due {
            return self.seal(link, wire::MAIL_CHANNEL, now, |out| out.extend_from_slice(&payload));
        }
        // Last, so that a goodbye does not overtake a parting message.
        let (note, copies) = self.remotes[slot].burst.note.take()?;
        self.remotes[slot].burst.note = Some((note, copies - 1)).filter(|_| copies > 1);
        self.seal(slot, wire::NOTE_CHANNEL, now, |out| wire::encode(&note, out))
    }

    fn seal(
        &mut self,
        slot: usize,
        channel: u8,
        now: Time,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> Option<usize> {
        self.remotes[slot].door.link_mut()?.seal(now, channel, &mut self.outgoing.datagram, write);
        Some(slot)
    }

    fn seal_bits(&mut self, slot: usize, channel: u8, now: Time) -> Option<usize> {
        let Outgoing { bits, datagram, .. } = &mut self.outgoing;
        self.remotes[slot].door.link_mut()?.seal(now, channel, datagram, |out| bits.append_to(out));
        Some(slot)
    }

    /// Writes what follows the status in the slot's burst, and gives its channel.
    fn write_bits(&mut self, slot: usize) -> Option<u8> {
        let burst = &mut self.remotes[slot].burst;
        if std::mem::take(&mut burst.has_follow) {
            let (follow, format) = (self.follow_request(), self.format);
            follow.write(&mut Writer {
                bits: &mut self.outgoing.bits,
                format,
                anchor: follow.held(),
            });
            self.spare_wants = follow.wants;
            return Some(wire::FOLLOW_CHANNEL);
        }
        let is_first = std::mem::take(&mut burst.has_feed);
        if !is_first {
            let has_more = !burst.errands.is_empty() || !burst.feed_errands.is_empty();
            burst.allowance = burst.allowance.checked_sub(1).filter(|_| has_more)?;
            if burst.feed_errands.is_empty() {
                let anchor = self.timeline.current();
                self.outgoing.bits.write(anchor, 16);
                self.write_items(slot, anchor);
                return Some(wire::ITEMS_CHANNEL);
            }
        }
        self.write_feed(slot, is_first)
    }

    /// Writes a tick's status and the oldest unacknowledged inputs, in brief if they allow it.
    #[inline]
    fn write_status(&mut self, seat: usize, now: Time) -> Option<usize> {
        let (own, ack) = (&self.streams[self.layout.local], self.held_of(seat));
        let Outgoing { status, datagram, .. } = &mut self.outgoing;
        let Remote { contact, door, burst, .. } = &mut self.remotes[seat];
        let link = door.link_mut()?;
        contact.lead.sample(status.frame);
        let receipt = Receipt { ack, lead: contact.lead.for_wire() };
        if own.players.is_empty() {
            let anchor = status.frame;
            return self.write_tick(seat, anchor, receipt, now);
        }
        let (log, frame) = (&own.log, status.frame);
        let anchor = contact.acked.max(log.oldest()).min(log.newest());
        let is_brief = burst.errands.is_empty() && log.bits_since(anchor) <= MAX_BRIEF_INPUT_BITS;
        let brief = status.brief_digest().filter(|_| is_brief).and_then(|digest| {
            Brief { anchor, count: log.newest() - anchor, frame, digest, receipt }.pack()
        });
        let Some(brief) = brief else { return self.write_tick(seat, anchor, receipt, now) };
        link.seal(now, wire::BRIEF_CHANNEL, datagram, |out| {
            brief.append_to(out, self.format.digest_bits);
            log.append_since(anchor, out);
        });
        Some(seat)
    }

    #[inline(never)]
    fn write_tick(
        &mut self,
        seat: usize,
        anchor: u64,
        receipt: Receipt,
        now: Time,
    ) -> Option<usize> {
        let own = &self.streams[self.layout.local];
        let Outgoing { status, bits, .. } = &mut self.outgoing;
        let remote = &mut self.remotes[seat];
        let (log, has_inputs) = (&own.log, !own.players.is_empty());
        bits.clear();
        bits.write(anchor, 16);
        let mut out = Writer { bits, format: self.format, anchor };
        status.write(&mut out);
        receipt.write(&mut out);

        let errands = &mut remote.burst.errands;
        let has_items = !errands.is_empty();
        bits.write_bool(has_items);
        if has_inputs {
            let room = wire::MAX_BITS.saturating_sub(bits.len_bits() + COUNT_BITS);
            let last = log.last_fitting(anchor, log.newest(), room);
            log.write(anchor, last, bits);
            errands.add_sections(
                &[Want { seat: self.layout.local, held: last }],
                &self.streams,
                u64::MAX,
                0,
            );
        } else {
            bits.write_number(0);
        }
        if has_items {
            self.write_items(seat, anchor);
        }
        self.seal_bits(seat, wire::TICK_CHANNEL, now)
    }

    fn write_items(&mut self, seat: usize, anchor: u64) {
        let mut errands = std::mem::take(&mut self.remotes[seat].burst.errands);
        let report = |seat: usize| {
            Some((self.view.roll.tenures[seat].incarnation?, &self.remotes[seat].contact.status))
        };
        let mut out = Writer { bits: &mut self.outgoing.bits, format: self.format, anchor };
        errands.write(&self.streams, report, &mut out);
        self.remotes[seat].burst.errands = errands;
    }

    fn write_feed(&mut self, slot: usize, is_first: bool) -> Option<u8> {
        let remote = &mut self.remotes[slot];
        let feed = remote.feed.as_ref()?;
        let sends_inputs = matches!(feed.stage, FeedStage::Inputs | FeedStage::Admitted { .. });
        let anchor = if sends_inputs { feed.follow.held() } else { self.stable };
        let mut out = Writer { bits: &mut self.outgoing.bits, format: self.format, anchor };
        let header = FeedHeader {
            request: feed.follow.request,
            lineage: sends_inputs.then_some(self.view.roll.lineage),
            stable: self.stable,
            // Without it there is room for the largest frame.
            digest: self
                .outgoing
                .status
                .digest
                .filter(|_| is_first && self.layout.is_spectator(slot)),
        };
        header.write(&mut out);
        remote.burst.feed_errands.write(&self.streams, |_| None, &mut out);
        Some(wire::FEED_CHANNEL)
    }
}

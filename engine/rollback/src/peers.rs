//! This process's connections, and the datagrams that wait to go out on them.

use std::time::Duration;

use lagstorm_core::bits::BitWriter;
use lagstorm_core::connection::{Connection, Link, Process, ProcessId, Purse, State};
use lagstorm_core::{MAX_DATAGRAM_BYTES, Time};

use crate::wire::{self, ControlMessage, Note};

/// Waits are reckoned in round trips, and a freeze can leave the measured one far too long.
const MAX_ROUND_TRIP: Duration = Duration::from_secs(3);

/// The longest wait between calls to a peer that is needed now, and to one that may be later.
pub(crate) const EAGER_DIAL: Duration = Duration::from_millis(500);
pub(crate) const IDLE_DIAL: Duration = Duration::from_secs(4);

/// Past this many unsent datagrams, none is passed on for others.
const MAX_QUEUED_FOR_RELAY: usize = 1024;

struct Datagram<A> {
    slot: usize,
    /// A hello may go to an address that is not yet the peer's.
    address: Option<A>,
    bytes: Vec<u8>,
}

/// Its buffers are used again, so that sending allocates nothing.
struct Outbox<A> {
    datagrams: Vec<Datagram<A>>,
    queued: usize,
    given: usize,
}

impl<A> Outbox<A> {
    /// Queues what `write` puts in a datagram, unless it gives `false`.
    #[inline]
    fn push(&mut self, slot: usize, write: impl FnOnce(&mut Datagram<A>) -> bool) -> bool {
        if self.queued == self.datagrams.len() {
            // Whole words are appended before they are trimmed.
            let bytes = Vec::with_capacity(MAX_DATAGRAM_BYTES + 8);
            self.datagrams.push(Datagram { slot, address: None, bytes });
        }
        let datagram = &mut self.datagrams[self.queued];
        (datagram.slot, datagram.address) = (slot, None);
        let is_written = write(datagram);
        self.queued += usize::from(is_written);
        is_written
    }
}

pub(crate) struct Peers<A> {
    pub(crate) process: Process,
    /// By slot. The local one is unused, and a spectator has none for spectators.
    pub(crate) connections: Vec<Connection<A>>,
    /// When each was last sent a datagram of play.
    sent_at: Vec<Time>,
    /// Messages that were sent before any process was known in their slots.
    unaddressed: Vec<(usize, Vec<u8>)>,
    /// Whether any link may have a hello or fragment to send, or a message to read.
    pub(crate) is_busy: bool,
    outbox: Outbox<A>,
}

impl<A: Clone + PartialEq> Peers<A> {
    pub(crate) fn new(process: Process, connections: Vec<Connection<A>>) -> Self {
        let outbox = Outbox { datagrams: Vec::new(), queued: 0, given: 0 };
        let sent_at = vec![Time::ZERO; connections.len()];
        Self { process, connections, sent_at, unaddressed: Vec::new(), is_busy: false, outbox }
    }

    #[inline]
    pub(crate) fn slots(&self) -> std::ops::Range<usize> {
        0..self.connections.len()
    }

    /// The link to the process that has a slot, in any state.
    #[inline]
    pub(crate) fn link(&self, slot: usize) -> Option<&Link> {
        self.connections[slot].link()
    }

    /// The same, for whatever may leave something in its lanes.
    pub(crate) fn link_mut(&mut self, slot: usize) -> Option<&mut Link> {
        self.is_busy = true;
        self.connections[slot].link_mut()
    }

    #[inline]
    pub(crate) fn is_linked(&self, slot: usize) -> bool {
        self.connections[slot].established().is_some()
    }

    /// The process that has a slot, unless it has said goodbye.
    pub(crate) fn process_in(&self, slot: usize) -> Option<ProcessId> {
        self.link(slot).filter(|link| !matches!(link.state(), State::Closed(_))).map(Link::process)
    }

    /// Since the last data that came straight from a slot.
    #[inline]
    pub(crate) fn silence(&self, slot: usize, now: Time) -> Duration {
        self.link(slot).map_or(Duration::MAX, |link| link.silence(now))
    }

    pub(crate) fn round_trip(&self, slot: usize) -> Duration {
        self.link(slot).and_then(|link| link.stats().rtt).unwrap_or_default().min(MAX_ROUND_TRIP)
    }

    /// Gives a slot to a process that a view or a proposal names. Says whether that is news.
    pub(crate) fn expect(&mut self, slot: usize, process: ProcessId, now: Time) -> bool {
        let is_news = self.connections[slot].expect(now, process, &mut self.process);
        self.address_messages(slot);
        is_news
    }

    pub(crate) fn address_messages(&mut self, slot: usize) {
        for (_, message) in self.unaddressed.extract_if(.., |it| it.0 == slot).collect::<Vec<_>>() {
            self.send_message(slot, &message);
        }
    }

    pub(crate) fn send_message(&mut self, slot: usize, message: &[u8]) {
        match self.link_mut(slot).filter(|link| !matches!(link.state(), State::Closed(_))) {
            Some(link) => link.lanes.messages.send(message),
            None => self.unaddressed.push((slot, message.to_vec())),
        }
    }

    /// What a slot has not acknowledged of the game's messages.
    pub(crate) fn message_backlog(&self, slot: usize) -> usize {
        let waiting = self.unaddressed.iter().filter(|it| it.0 == slot).map(|it| it.1.len() + 64);
        waiting.sum::<usize>()
            + self.link(slot).map_or(0, |it| it.lanes.messages.unacknowledged_bytes())
    }

    pub(crate) fn send_control(&mut self, slot: usize, message: &ControlMessage) {
        if let Some(link) = self.link_mut(slot) {
            message.send(&mut link.lanes.control);
        }
    }

    /// What a slot has not acknowledged of the session's own messages.
    pub(crate) fn control_backlog(&self, slot: usize) -> usize {
        self.link(slot).map_or(0, |link| link.lanes.control.unacknowledged_bytes())
    }

    pub(crate) fn abandon_control(&mut self, slot: usize) {
        self.link_mut(slot).into_iter().for_each(|link| link.lanes.control.abandon());
    }

    /// Whether a slot can be sent its datagram of this tick. On a full path it is sent one less often,
    /// but at least every `longest_gap`.
    #[inline]
    pub(crate) fn is_due(&mut self, slot: usize, now: Time, longest_gap: Duration) -> bool {
        self.is_linked(slot)
            && (self.has_room(slot, now) || now.since(self.sent_at[slot]) >= longest_gap)
    }

    #[inline]
    pub(crate) fn has_room(&mut self, slot: usize, now: Time) -> bool {
        !self.connections[slot].budget(now).is_overdrawn(Purse::Play)
    }

    /// Queues a datagram of play on an established link.
    #[inline(always)]
    pub(crate) fn send(
        &mut self,
        slot: usize,
        channel: u8,
        now: Time,
        write: impl FnOnce(&mut Vec<u8>),
    ) {
        self.sent_at[slot] = now;
        self.send_from(slot, (channel, Purse::Play), now, write);
    }

    #[inline(always)]
    fn send_from(
        &mut self,
        slot: usize,
        way: (u8, Purse),
        now: Time,
        write: impl FnOnce(&mut Vec<u8>),
    ) {
        let connection = &mut self.connections[slot];
        self.outbox.push(slot, |datagram| {
            connection.seal(now, way, &mut datagram.bytes, write);
            true
        });
        if connection.has_pieces() {
            self.send_pieces(slot);
        }
    }

    #[cold]
    fn send_pieces(&mut self, slot: usize) {
        while self.outbox.push(slot, |it| self.connections[slot].poll_piece(&mut it.bytes)) {}
    }

    pub(crate) fn send_bits(&mut self, slot: usize, channel: u8, now: Time, bits: &BitWriter) {
        self.send(slot, channel, now, |out| bits.append_to(out));
    }

    pub(crate) fn send_note(&mut self, slot: usize, now: Time, note: &Note) {
        if self.is_linked(slot) {
            self.send(slot, wire::NOTE_CHANNEL, now, |out| wire::encode(note, out));
        }
    }

    /// The longest reliable payload that the path to a slot has room for now.
    pub(crate) fn room_for_fragment(&mut self, slot: usize, now: Time) -> usize {
        let is_free = self.is_linked(slot) && self.outbox.queued < MAX_QUEUED_FOR_RELAY;
        if is_free { self.connections[slot].budget(now).room(Purse::Other) } else { 0 }
    }

    pub(crate) fn send_routed(&mut self, slot: usize, now: Time, parts: [&[u8]; 2]) {
        let write = |out: &mut Vec<u8>| parts.iter().for_each(|part| out.extend_from_slice(part));
        self.send_from(slot, (wire::ROUTED_CHANNEL, Purse::Other), now, write);
    }

    /// Queues the fragments and acknowledgements that are due.
    pub(crate) fn send_fragments(&mut self, slot: usize, channel: u8, now: Time) {
        while self
            .outbox
            .push(slot, |it| self.connections[slot].seal_fragment(now, channel, &mut it.bytes))
        {
            self.send_pieces(slot);
        }
    }

    /// Queues the hellos that are owed. With `dial` it also calls, waiting at most that long each time.
    pub(crate) fn send_hellos(&mut self, slot: usize, now: Time, dial: Option<Duration>) {
        let (connection, process) = (&mut self.connections[slot], &mut self.process);
        while self.outbox.push(slot, |datagram| {
            datagram.address = connection.poll_hello(now, dial, process, &mut datagram.bytes);
            datagram.address.is_some()
        }) {}
    }

    /// Calls a slot unless it has sent data within `patience`.
    #[inline]
    pub(crate) fn dial_if_in_doubt(
        &mut self,
        slot: usize,
        now: Time,
        patience: Duration,
        wait: Duration,
    ) {
        if self.connections[slot].is_in_doubt(now, patience) {
            self.send_hellos(slot, now, Some(wait));
        }
    }

    pub(crate) fn send_goodbye(&mut self, slot: usize, now: Time) {
        if self.is_linked(slot) {
            self.outbox.push(slot, |datagram| {
                self.connections[slot].seal_goodbye(
                    now,
                    wire::NOTE_CHANNEL,
                    0,
                    &mut datagram.bytes,
                );
                true
            });
        }
    }

    /// Whether a slot has a hello or fragment to send, or a message to read.
    pub(crate) fn has_work(&self, slot: usize) -> bool {
        let has_mail = |link: &Link| !link.lanes.is_idle() || link.lanes.has_message();
        self.connections[slot].owes_hello() || self.link(slot).is_some_and(has_mail)
    }

    #[inline]
    pub(crate) fn has_datagram(&self) -> bool {
        self.outbox.given < self.outbox.queued
    }

    #[inline]
    pub(crate) fn poll_datagram(&mut self) -> Option<(&A, &[u8])> {
        let outbox = &mut self.outbox;
        let Datagram { slot, address, bytes } =
            outbox.datagrams[..outbox.queued].get(outbox.given)?;
        outbox.given += 1;
        if outbox.given == outbox.queued {
            (outbox.given, outbox.queued) = (0, 0);
        }
        Some((address.as_ref().or(self.connections[*slot].address())?, bytes))
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        let unaddressed = self.unaddressed.iter().map(|(_, message)| message.len());
        self.connections.iter().map(Connection::buffered_bytes).chain(unaddressed).sum()
    }
}

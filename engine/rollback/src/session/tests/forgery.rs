//! Making a session at the table say what it never would.

use lagstorm_core::bits::BitWriter;
use lagstorm_core::connection::Purse;
use serde::Serialize;

use super::table::Table;
use crate::input::Stream;
use crate::wire::{
    self, ControlMessage, JoinOffer, Note, Receipt, RelayQueue, Status, ViewName, Writer,
};

const ANCHOR_BITS: u32 = 16;

impl Table {
    /// A datagram that is authentic, but that its sender's session never chose to send.
    pub(super) fn seal(&mut self, from: usize, to: usize, channel: u8, payload: &[u8]) -> Vec<u8> {
        let (now, mut datagram) = (self.now(), Vec::new());
        let connection = &mut self.peer(from).cx.peers.connections[to];
        connection.seal(now, (channel, Purse::Play), &mut datagram, |out| out.extend(payload));
        datagram
    }

    pub(super) fn deliver(&mut self, from: usize, to: usize, datagram: &[u8]) {
        let now = self.now();
        self.peer(to).handle_datagram(now, &from, datagram);
        self.peer(to).check_invariants();
    }

    pub(super) fn say(&mut self, from: usize, to: usize, channel: u8, payload: &[u8]) {
        let datagram = self.seal(from, to, channel, payload);
        self.deliver(from, to, &datagram);
    }

    pub(super) fn say_note(&mut self, from: usize, to: usize, note: &Note) {
        self.say(from, to, wire::NOTE_CHANNEL, &encoded(note));
    }

    /// Says a goodbye that only `to` hears.
    pub(super) fn say_goodbye(&mut self, from: usize, to: usize) {
        let (now, mut datagram) = (self.now(), Vec::new());
        self.peer(from).cx.peers.connections[to].seal_goodbye(
            now,
            wire::NOTE_CHANNEL,
            0,
            &mut datagram,
        );
        self.deliver(from, to, &datagram);
    }

    /// Says something that changes nothing, and overtakes all that was sealed before it.
    pub(super) fn say_nothing(&mut self, from: usize, to: usize) {
        self.say_note(from, to, &Note::SeatClosed);
    }

    /// Offers to be followed, in a match of that size and origin.
    pub(super) fn say_offer(&mut self, from: usize, to: usize, members: u8, origin: u32) {
        self.say_note(
            from,
            to,
            &Note::JoinOffer(JoinOffer { members, origin, is_to_a_founder: false }),
        );
    }

    /// Says the sender's newest status again, changed.
    pub(super) fn say_status(&mut self, from: usize, to: usize, change: impl FnOnce(&mut Status)) {
        let view = self.membership(from).map(|it| it.view().id).unwrap_or_default();
        let mut status = Status { view, ..self.ends[from].status.clone() };
        change(&mut status);
        let payload = self.payload(|out| {
            out.bits.write(0, ANCHOR_BITS);
            status.write(out);
            Receipt { ack: 0, lead: 0, view: ViewName::Whole(status.view) }.write(out);
            out.bits.write_bool(false);
            out.bits.write_number(0);
        });
        self.say(from, to, wire::STATUS_CHANNEL, &payload);
    }

    /// The payload that empties `queue`.
    pub(super) fn items(
        &self,
        mut queue: RelayQueue,
        streams: &[Stream<Vec<u8>>],
        status: Option<&Status>,
    ) -> Vec<u8> {
        self.payload(|out| {
            out.bits.write(0, ANCHOR_BITS);
            queue.write(streams, |_| status, out);
        })
    }

    pub(super) fn payload(&self, write: impl FnOnce(&mut Writer)) -> Vec<u8> {
        let (mut bits, mut payload) = (BitWriter::default(), Vec::new());
        write(&mut Writer {
            bits: &mut bits,
            format: self.ends[0].session.cx.config.format,
            anchor: 0,
        });
        bits.append_to(&mut payload);
        payload
    }

    pub(super) fn post(&mut self, from: usize, to: usize, message: &ControlMessage) {
        self.peer(from).cx.peers.send_control(to, message);
    }
}

pub(super) fn encoded(message: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    wire::encode(message, &mut bytes);
    bytes
}

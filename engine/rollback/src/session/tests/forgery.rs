//! Making a session at the table say what it never would.

use lagstorm_core::bits::BitWriter;
use serde::Serialize;

use super::table::Table;
use crate::input::Stream;
use crate::wire::{self, Errands, Note, Parcel, Receipt, Status, Writer};

const ANCHOR_BITS: u32 = 16;

impl Table {
    /// A datagram that is authentic, but that its sender's session never chose to send.
    pub(super) fn seal(&mut self, from: usize, to: usize, channel: u8, payload: &[u8]) -> Vec<u8> {
        let (now, mut datagram) = (self.now(), Vec::new());
        let link = self.peer(from).remotes[to].door.link_mut().unwrap();
        link.seal(now, channel, &mut datagram, |out| out.extend_from_slice(payload));
        datagram
    }

    pub(super) fn deliver(&mut self, from: usize, to: usize, datagram: &[u8]) {
        let now = self.now();
        self.peer(to).handle_datagram(now, &from, datagram);
    }

    pub(super) fn say(&mut self, from: usize, to: usize, channel: u8, payload: &[u8]) {
        let datagram = self.seal(from, to, channel, payload);
        self.deliver(from, to, &datagram);
    }

    pub(super) fn say_note(&mut self, from: usize, to: usize, note: Note) {
        self.say(from, to, wire::NOTE_CHANNEL, &encoded(&note));
    }

    /// Says the sender's newest status again, changed.
    pub(super) fn say_status(&mut self, from: usize, to: usize, change: impl FnOnce(&mut Status)) {
        let mut status = self.peer(from).outgoing.status.clone();
        change(&mut status);
        let payload = self.payload(|out| {
            out.bits.write(0, ANCHOR_BITS);
            status.write(out);
            Receipt { ack: 0, lead: 0 }.write(out);
            out.bits.write_bool(false);
            out.bits.write_number(0);
        });
        self.say(from, to, wire::TICK_CHANNEL, &payload);
    }

    /// The payload that carries out `errands`.
    pub(super) fn items(
        &self,
        mut errands: Errands,
        streams: &[Stream<Vec<u8>>],
        report: Option<(u64, &Status)>,
    ) -> Vec<u8> {
        self.payload(|out| {
            out.bits.write(0, ANCHOR_BITS);
            errands.write(streams, |_| report, out);
        })
    }

    pub(super) fn payload(&self, write: impl FnOnce(&mut Writer)) -> Vec<u8> {
        let (mut bits, mut payload) = (BitWriter::default(), Vec::new());

        write(&mut Writer { bits: &mut bits, format: self.ends[0].session.format, anchor: 0 });
        bits.append_to(&mut payload);
        payload
    }

    pub(super) fn post(&mut self, from: usize, to: usize, parcel: &Parcel) {
        self.peer(from).remotes[to].mail.send_parcel(parcel);
    }
}

pub(super) fn encoded(message: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    wire::encode(message, &mut bytes);
    bytes
}

//! The datagrams that are on their way, and when each reaches its machine.
//!
//! A datagram's fate needs only its length, so it stays in its sender's kernel until some datagram
//! that is still in one arrives. Then all the kernels are drained at once.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::net::SocketAddr;

use lagstorm_link::Arrival;

use super::addresses::Addresses;
use super::datagram::Label;
use super::socket::{Kernels, Packet};
use super::{Delivery, cheaters};

/// A datagram on its way from one machine to another.
#[derive(Clone, Copy)]
pub(super) struct Flight {
    pub(super) ends: [u16; 2],
    /// As its receiver sees it, and as its sender wrote it.
    pub(super) source: SocketAddr,
    pub(super) destination: SocketAddr,
    pub(super) label: Label,
    /// At its machine, or at its next leg.
    pub(super) arrival: Arrival,
    pub(super) is_tampered_with: bool,
    /// It was sent after the scenario's `duration`.
    pub(super) is_overtime: bool,
}

#[derive(Clone, Copy)]
pub(super) struct FlightId(u32);

struct Slot {
    flight: Flight,
    /// `None` while that is in its sender's kernel.
    packet: Option<Packet>,
    /// Another flight of the same broadcast.
    twin: Option<FlightId>,
}

pub(super) struct Flights {
    slots: Vec<Slot>,
    free: Vec<FlightId>,
    /// For each machine and then the stranger: the flight of each datagram in its kernel, if it has one.
    undrained: Vec<VecDeque<Option<FlightId>>>,
    /// For each machine, the time of each arrival, then the order of booking, then the flight.
    inboxes: Vec<BinaryHeap<Reverse<u128>>>,
    booked: u64,
}

impl Flights {
    pub(super) fn new(machines: usize) -> Self {
        Self {
            slots: Vec::new(),
            free: Vec::new(),
            undrained: vec![VecDeque::new(); machines + 1],
            inboxes: vec![BinaryHeap::new(); machines],
            booked: 0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }

    /// Notes that a machine's kernel has one more datagram. Any flights that follow are of that.
    #[inline]
    pub(super) fn note_sent(&mut self, sender: usize) {
        self.undrained[sender].push_back(None);
    }

    #[inline]
    pub(super) fn add(&mut self, flight: Flight) -> FlightId {
        let id = self.free.pop().unwrap_or(FlightId(self.slots.len() as u32));
        let newest = self.undrained[usize::from(flight.ends[0])].back_mut();
        let slot =
            Slot { flight, packet: None, twin: newest.expect("it has been sent").replace(id) };
        match self.slots.get_mut(id.0 as usize) {
            Some(old) => *old = slot,
            None => self.slots.push(slot),
        }
        id
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: FlightId) -> &mut Flight {
        &mut self.slots[id.0 as usize].flight
    }

    /// Has a flight reach its machine as its `arrival` says.
    #[inline]
    pub(super) fn book(&mut self, id: FlightId) {
        let Flight { ends: [_, to], arrival, .. } = self.slots[id.0 as usize].flight;
        self.booked += 1;
        let key =
            u128::from(arrival.at_micros) << 64 | u128::from(self.booked << 28 | u64::from(id.0));
        self.inboxes[usize::from(to)].push(Reverse(key));
    }

    /// The next flight that reaches a machine before `end_micros`.
    #[inline]
    pub(super) fn pop_before(&mut self, machine: usize, end_micros: u64) -> Option<FlightId> {
        let inbox = &mut self.inboxes[machine];
        inbox.peek().filter(|Reverse(key)| ((key >> 64) as u64) < end_micros)?;
        inbox.pop().map(|Reverse(key)| FlightId(key as u32 & (u32::MAX >> 4)))
    }

    /// When the last booked flight lands; 0 if there is none.
    pub(super) fn last_arrival_micros(&self) -> u64 {
        let keys = self.inboxes.iter().flatten();
        keys.map(|Reverse(key)| (key >> 64) as u64).max().unwrap_or(0)
    }

    /// Ends a flight.
    #[inline]
    pub(super) fn take(&mut self, id: FlightId, kernels: &mut Kernels) -> (Flight, Packet) {
        if self.slots[id.0 as usize].packet.is_none() {
            self.drain(kernels);
        }
        self.free.push(id);
        let Slot { flight, packet, .. } = &mut self.slots[id.0 as usize];
        (*flight, packet.take().expect("every datagram comes out of its kernel"))
    }

    pub(super) fn drain(&mut self, kernels: &mut Kernels) {
        let stranger = self.inboxes.len();
        kernels.drain(|packet| {
            let sender = Addresses::machine_with(packet.sender()).unwrap_or(stranger);
            let mut next = self.undrained[sender].pop_front().expect("every send is noted");
            while let Some(slot) = next.map(|id| &mut self.slots[id.0 as usize]) {
                next = slot.twin;
                if next.is_none() {
                    slot.packet = Some(packet);
                    break;
                }
                slot.packet = Some(packet.clone());
            }
        });
    }
}

impl Flight {
    pub(super) fn as_seen<'a>(&self, payload: &'a [u8], is_departure: bool) -> Delivery<'a> {
        Delivery {
            at_micros: self.arrival.at_micros,
            is_departure,
            is_overtime: self.is_overtime,
            from: self.source,
            to: self.destination,
            receiver: self.ends[1].into(),
            payload,
        }
    }

    /// Does to its packet what a cheater and its links have.
    #[inline]
    pub(super) fn damage(&mut self, packet: &mut Packet) {
        let header_bytes = self.label.header_bytes(packet.payload().len());
        if self.is_tampered_with {
            packet.edit(|bytes| cheaters::tamper(bytes, &mut self.label));
        }
        // A second flip, after the lobby, could undo the first.
        if let Some(bit) =
            self.arrival.flipped_bit.filter(|_| !matches!(self.label, Label::Damaged))
        {
            // With only a relay's header damaged, the session's datagram would be whole, and not be a forgery.
            packet.edit(|bytes| {
                let first = header_bytes.min(bytes.len() - 1);
                bytes[first + bit / 8 % (bytes.len() - first)] ^= 1 << (bit % 8);
            });
            self.label = Label::Damaged;
        }
    }
}

//! A room on a LAN. With no server, each process listens first and then takes its own slot.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_core::Time;

use super::State;
use crate::RoomId;
use crate::seats::{Claim, Refusal, Seats};
use crate::wire::{Beacon, Message};

/// The first of the UDP ports that LAN matches use by custom.
pub const LAN_PORT: u16 = 47471;

const PORTS: u16 = 8;
const BEACON_INTERVAL: Duration = Duration::from_millis(250);
/// A process that has sent no beacon for this long is taken to have gone.
const QUIET: Duration = Duration::from_secs(1);
/// Longer than `QUIET`, so that a restarted process hears that its slot is kept.
const LISTEN: Duration = Duration::from_millis(1500);
const MAX_RESERVED: usize = 96;
const MAX_WAITING: usize = 512;

/// `first`, and the same address with each of the next 7 ports.
///
/// On a LAN, each process binds the first of these that is free and sends its beacons to them all.
/// So 8 processes can share a machine, and each needs one socket.
pub fn lan_ports(first: SocketAddr) -> impl Iterator<Item = SocketAddr> {
    (0..PORTS).filter_map(move |offset| {
        let mut address = first;
        address.set_port(first.port().checked_add(offset)?);
        Some(address)
    })
}

pub(super) struct Beacons {
    targets: Vec<SocketAddr>,
    room: RoomId,
    seats: Seats,
    /// Other processes that have no slot yet, and when each was heard.
    waiting: BTreeMap<u64, (Claim, Time)>,
    /// The size of a roster unlike ours that a member has.
    other_size: Option<u16>,
    next_beacon: Time,
}

impl Beacons {
    pub(super) fn new(targets: Vec<SocketAddr>, room: RoomId) -> Self {
        let (seats, waiting) = Default::default();
        Self { targets, room, seats, waiting, other_size: None, next_beacon: Time::ZERO }
    }

    pub(super) fn handle_beacon(
        &mut self,
        now: Time,
        from: SocketAddr,
        beacon: &Beacon,
        state: &mut State,
    ) {
        let (claim, own) = (beacon.claim, state.claim);
        if claim.process == own.process || !claim.is_sound() {
            return;
        }
        match claim.held {
            None if self.waiting.len() < MAX_WAITING => {
                self.waiting.insert(claim.process, (claim, now));
            }
            Some(_) if claim.room_size != own.room_size => self.other_size = Some(claim.room_size),
            Some(slot) if claim.held != own.held => {
                self.waiting.remove(&claim.process);
                self.seats.take(now, slot, &claim);
                state.paths.list(now, slot, &[from]);
                let reserved = beacon.reserved.iter().filter(|(slot, _)| *slot < own.room_size);
                reserved.for_each(|&(slot, alias)| self.seats.reserve(slot, alias));
            }
            _ => {}
        }
    }

    pub(super) fn handle_timeout(&mut self, now: Time, listened: Duration, state: &mut State) {
        self.waiting.retain(|_, (_, heard_at)| now.since(*heard_at) < QUIET);
        if state.claim.held.is_none() && listened >= LISTEN {
            match self.choose(now, &state.claim) {
                Ok(None) => {}
                Ok(slot) => (state.claim.held, self.next_beacon) = (slot, now),
                Err(refusal) => state.refuse(refusal),
            }
        }
        if now >= self.next_beacon {
            self.next_beacon = now + BEACON_INTERVAL;
            if let Some(slot) = state.claim.held {
                self.seats.take(now, slot, &state.claim);
            }
            let reserved = self.seats.reserved(now, QUIET).take(MAX_RESERVED).collect();
            let beacon =
                Message::Beacon(Beacon { room_id: self.room.0, claim: state.claim, reserved });
            self.targets.iter().for_each(|&target| state.send_tagged(target, &beacon));
        }
    }

    /// Those who would take the same slot go one at a time, the choosiest first.
    fn choose(&self, now: Time, own: &Claim) -> Result<Option<u16>, Refusal> {
        if let Some(size) = self.other_size {
            return Err(Refusal::Size(size));
        }
        let slot = self.seats.choose(now, own)?;
        let rank = |claim: &Claim| (claim.last - claim.first, claim.process);
        let goes_first = |(rival, _): &(Claim, Time)| {
            rank(rival) < rank(own) && self.seats.choose(now, rival) == Ok(slot)
        };
        Ok((!self.waiting.values().any(goes_first)).then_some(slot))
    }
}

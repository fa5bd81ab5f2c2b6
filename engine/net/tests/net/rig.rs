//! Rooms and a lobby on a network that is a function.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_net::{JoinError, Lobby, LobbyLimits, Path, Room, RoomBuilder, RoomCode, Roster};
use lagstorm_rollback::{PeerId, Time};

pub const SECRET: u128 = 0x9_1c3b_57e2_a84d_f061_7b2e_c5d9;
pub const LOBBY: u8 = 100;
const EVERYONE: u8 = 255;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Lobby,
    Lan,
}

pub fn address(host: u8) -> SocketAddr {
    ([192, 0, 2, host], 7000).into()
}

fn host(address: SocketAddr) -> u8 {
    let SocketAddr::V4(address) = address else { panic!("{address}") };
    address.ip().octets()[3]
}

pub fn room(roster: Roster) -> RoomBuilder {
    Room::builder(&RoomCode::new(SECRET), roster)
}

pub struct Rig {
    way: Way,
    pub now: Time,
    pub lobby: Option<Lobby>,
    /// By the last byte of their addresses.
    pub rooms: BTreeMap<u8, Room>,
    pub is_blocked: fn(u8, u8) -> bool,
    /// Every datagram sent, with its sender and receiver.
    pub capture: Vec<(u8, u8, Vec<u8>)>,
    /// For a receiver and a slot, when that slot's session was last heard.
    heard_at: BTreeMap<(u8, usize), Time>,
    entropy: u128,
}

impl Rig {
    pub fn new(way: Way) -> Self {
        let (now, lobby, rooms, capture, heard_at) = Default::default();
        let is_blocked = |_, _| false;
        let mut rig = Self { way, now, lobby, rooms, is_blocked, capture, heard_at, entropy: 0 };
        if way == Way::Lobby {
            rig.restart_lobby();
            rig.run(2.0);
        }
        rig
    }

    pub fn restart_lobby(&mut self) {
        self.entropy += 1;
        self.lobby = Some(Lobby::new(self.now, LobbyLimits::default(), self.entropy));
    }

    pub fn start(&mut self, host: u8, room: RoomBuilder) {
        self.entropy += 1;
        let room = match self.way {
            Way::Lobby => room.lobby(address(LOBBY), self.entropy),
            Way::Lan => room.lan([address(EVERYONE)], self.entropy),
        };
        self.rooms.insert(host, room.unwrap());
    }

    /// Starts a process, and runs until it has a slot or an error.
    pub fn join(&mut self, host: u8, room: RoomBuilder) -> Result<usize, JoinError> {
        self.start(host, room);
        for _ in 0..120 {
            self.run(0.1);
            if let Some(slot) = self.slot(host)? {
                return Ok(slot);
            }
        }
        panic!("host {host} has neither a slot nor an error");
    }

    pub fn slot(&self, host: u8) -> Result<Option<usize>, JoinError> {
        Ok(self.rooms[&host].slot()?.map(PeerId::index))
    }

    pub fn path(&self, host: u8, slot: u16) -> Option<Path> {
        self.rooms[&host].path(PeerId::new(slot))
    }

    pub fn hears(&self, host: u8, slot: usize) -> bool {
        self.heard_at.get(&(host, slot)).is_some_and(|&then| self.now.since(then).as_millis() < 100)
    }

    /// Each room with a slot sends a session's datagram to each of the first four on every step.
    pub fn run(&mut self, seconds: f32) {
        for _ in 0..(seconds * 20.0).round() as u32 {
            self.now = self.now + Duration::from_millis(50);
            let mut sent = Vec::new();
            for (&from, room) in &mut self.rooms {
                let own = std::iter::from_fn(|| room.poll_transmit(self.now));
                sent.extend(own.map(|(to, datagram)| (from, host(to), datagram)));
                let Ok(Some(own)) = room.slot() else { continue };
                for slot in (0..4).map(PeerId::new).filter(|&slot| slot != own) {
                    let datagram = [0x70, own.index() as u8];
                    let routed = room.route(self.now, slot, &datagram);
                    sent.extend(routed.map(|(to, datagram)| (from, host(to), datagram.to_vec())));
                }
            }
            sent.into_iter().for_each(|(from, to, datagram)| self.send(from, to, datagram));
        }
    }

    pub fn send(&mut self, from: u8, to: u8, datagram: Vec<u8>) {
        let mut in_flight = VecDeque::from([(from, to, datagram)]);
        while let Some((from, to, datagram)) = in_flight.pop_front() {
            let arrives = |at: u8| (to == at || to == EVERYONE) && !(self.is_blocked)(from, at);
            if let Some(lobby) = self.lobby.as_mut().filter(|_| arrives(LOBBY)) {
                let answer = lobby.handle_datagram(self.now, address(from), &datagram);
                in_flight.extend(answer.map(|(to, answer)| (LOBBY, host(to), answer.to_vec())));
            }
            for (&at, room) in self.rooms.iter_mut().filter(|(at, _)| arrives(**at)) {
                if let Some((slot, got)) = room.handle_datagram(self.now, address(from), &datagram)
                {
                    assert_eq!(got, [0x70, slot.index() as u8]);
                    self.heard_at.insert((at, slot.index()), self.now);
                }
            }
            self.capture.push((from, to, datagram));
        }
    }
}

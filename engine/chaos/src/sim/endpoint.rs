//! A process's end of the network: the `Driver` that ships, on its machine's socket, and in a room if
//! the scenario has one.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;

use lagstorm_core::{PeerId, Time};
use lagstorm_link::derive_seed;
use lagstorm_net::{Address, Driver, Netcode, Room, RoomCode, Roster};
use lagstorm_scenario::{Connect, Role, Scenario};

use super::addresses::{Addresses, FIRST_PORT};
use super::datagram::{Datagram, Label, Stamp};
use super::socket::{Socket, Tag};
use super::{Machine, ProcessError, Statement};

/// What is the same for every process in a scenario's room.
pub(super) struct RoomPlan {
    code: RoomCode,
    roster: Roster,
    lobby: Option<SocketAddr>,
    /// A room has the players first, then the host and then the spectators, whatever the scenario's order.
    peers_by_slot: Vec<usize>,
    slots: Vec<PeerId>,
    first_spectator: usize,
}

impl RoomPlan {
    pub(super) fn new(scenario: &Scenario, seed: u64) -> Option<Self> {
        let peers = &scenario.peers;
        (scenario.connect != Connect::Direct).then_some(())?;
        let count = |role: Role| peers.iter().filter(|peer| peer.role == role).count();
        let mut peers_by_slot: Vec<usize> = (0..peers.len()).collect();
        peers_by_slot.sort_by_key(|&peer| peers[peer].role);
        let mut slots: Vec<PeerId> = (0..peers.len() as u16).map(PeerId::new).collect();
        slots.sort_by_key(|slot| peers_by_slot[slot.index()]);
        Some(Self {
            code: RoomCode::new(derive_seed(seed, "room").into()),
            roster: Roster::players(count(Role::Player) as u16)
                .host(count(Role::Host) > 0)
                .spectators(count(Role::Spectator) as u16),
            lobby: scenario.lobby().map(Addresses::nominal),
            peers_by_slot,
            slots,
            first_spectator: peers.len() - count(Role::Spectator),
        })
    }

    fn room(&self, peer: usize, entropy: u128) -> Result<Room, ProcessError> {
        let slot = self.slots[peer];
        let spectators = (slot.index() >= self.first_spectator).then(|| self.code.for_spectators());
        let builder =
            Room::builder(spectators.as_ref().unwrap_or(&self.code), self.roster).slot(slot);
        Ok(match self.lobby {
            Some(lobby) => builder.lobby(lobby, entropy)?,
            None => builder.lan([(Ipv4Addr::BROADCAST, FIRST_PORT).into()], entropy)?,
        })
    }
}

/// A session's datagram, as a room's driver was given it or gave it.
pub(super) enum Handover {
    Offered(Stamp),
    Read(Tag),
}

struct InRoom {
    plan: Rc<RoomPlan>,
    /// What came for the session in the room's own turns.
    backlog: Vec<(Tag, SocketAddr, Vec<u8>)>,
    handovers: Vec<Handover>,
}

/// In a room, a node knows each peer by a nominal address, which stands for its slot.
pub(crate) struct Endpoint {
    machine: usize,
    driver: Driver<Socket>,
    socket: Socket,
    addresses: Rc<Addresses>,
    room: Option<InRoom>,
    /// If the run is being captured: the lines of the process's key log that the capture has not had yet.
    pub(crate) key_log: Option<String>,
}

/// Stands where a session would, and passes on what the driver reads.
struct Reader<F>(F);

impl<F: FnMut(&Address, &[u8])> Netcode for Reader<F> {
    #[inline]
    fn handle_datagram(&mut self, _: Time, from: &Address, datagram: &[u8]) {
        self.0(from, datagram);
    }

    fn poll_transmit(&mut self, _: Time) -> Option<(&Address, &[u8])> {
        None
    }

    fn next_tick(&self) -> Time {
        Time::ZERO
    }
}

/// Stands where a session would, and has one datagram to send.
struct Writer<'a> {
    socket: &'a Socket,
    to: Address,
    payload: &'a [u8],
    label: Option<Label>,
}

impl Netcode for Writer<'_> {
    fn handle_datagram(&mut self, _: Time, _: &Address, _: &[u8]) {}

    /// The driver asks once more before it sends the room's own.
    #[inline]
    fn poll_transmit(&mut self, _: Time) -> Option<(&Address, &[u8])> {
        let label = self.label.take();
        self.socket.label_next(label.or(Some(Label::Unstamped)));
        label.map(|_| (&self.to, self.payload))
    }

    fn next_tick(&self) -> Time {
        Time::ZERO
    }
}

impl Endpoint {
    pub(super) fn new(
        (machine, socket): (usize, &Socket),
        addresses: &Rc<Addresses>,
        room: Option<(&Rc<RoomPlan>, u64)>,
        is_captured: bool,
    ) -> Result<Self, ProcessError> {
        let mut driver = Driver::new(socket.clone())?;
        socket.label_next(Some(Label::Unstamped));
        if let Some((plan, entropy)) = room {
            driver.enter(plan.room(machine, entropy.into())?);
        }
        Ok(Self {
            machine,
            driver,
            socket: socket.clone(),
            addresses: addresses.clone(),
            room: room.map(|(plan, _)| InRoom {
                plan: plan.clone(),
                backlog: Vec::new(),
                handovers: Vec::new(),
            }),
            key_log: is_captured.then(String::new),
        })
    }

    /// The socket itself, for a process that has a loop of its own.
    pub(crate) fn machine<'a>(
        &'a self,
        now: Time,
        statements: &'a mut Vec<Statement>,
    ) -> Machine<'a> {
        Machine { socket: &self.socket, now, statements }
    }

    /// The peer that the process reaches, or once reached, at an address.
    #[inline]
    pub(crate) fn peer_at(&self, address: SocketAddr) -> Option<usize> {
        match &self.room {
            Some(room) => Addresses::machine_with(address.ip())
                .filter(|&peer| peer < room.plan.slots.len() && peer != self.machine),
            None => self.addresses.machine_at(address, self.machine),
        }
    }

    /// Takes the lines of a key log, if the run is being captured.
    #[inline]
    pub(crate) fn log_keys(&mut self, next_line: impl FnMut() -> Option<String>) {
        if let Some(lines) = &mut self.key_log {
            lines.extend(std::iter::from_fn(next_line));
        }
    }

    #[inline]
    pub(crate) fn has_datagrams(&self) -> bool {
        self.socket.waiting() > 0
    }

    /// Has the driver read up to `most` datagrams.
    #[inline]
    pub(crate) fn receive(&mut self, most: usize, mut handle: impl FnMut(Datagram)) {
        let Self { driver, socket, room, .. } = self;
        let Some(InRoom { plan, backlog, handovers }) = room else {
            return read(driver, socket, most, |from, payload| {
                let source = from.as_socket().expect("there is no room");
                handle(Datagram { label: socket.last_read().label, source, payload });
            });
        };
        for (tag, source, payload) in backlog.drain(..) {
            handovers.push(Handover::Read(tag));
            handle(Datagram { label: tag.label, source, payload: &payload });
        }
        read(driver, socket, most, |from, payload| {
            let (tag, source) = (socket.last_read(), plan.nominal(from));
            handovers.push(Handover::Read(tag));
            handle(Datagram { label: tag.label, source, payload });
        });
    }

    /// Has the driver send a session's datagram. If no other peer has that address, it vanishes.
    #[inline]
    pub(crate) fn send(&mut self, to: SocketAddr, payload: &[u8], stamp: Stamp) -> io::Result<()> {
        let (receiver, is_failing) = (self.peer_at(to), self.socket.is_failing());
        if let Some(receiver) = receiver {
            let stamp = Stamp { receiver: receiver as u16, bytes: payload.len() as u16, ..stamp };
            let to = self.room.as_mut().map_or(to.into(), |room| {
                room.handovers.push(Handover::Offered(stamp));
                Address::slot(room.plan.slots[receiver])
            });
            let label = Some(Label::Intact { from: self.machine, stamp });
            self.driver.send(&mut Writer { socket: &self.socket, to, payload, label });
        }
        if is_failing { Err(io::ErrorKind::NetworkUnreachable.into()) } else { Ok(()) }
    }

    /// Lets any room read and send, and says whether there is one. What comes for the session waits.
    #[inline]
    pub(super) fn turn_room(&mut self) -> bool {
        let Self { driver, socket, room: Some(InRoom { plan, backlog, .. }), .. } = self else {
            return false;
        };
        read(driver, socket, usize::MAX, |from, payload| {
            backlog.push((socket.last_read(), plan.nominal(from), payload.to_vec()));
        });
        driver.send(&mut Reader(|_: &Address, _: &[u8]| {}));
        true
    }

    pub(super) fn leave_room(&mut self) {
        self.driver.leave_room();
    }

    pub(super) fn take_handovers(&mut self) -> impl Iterator<Item = Handover> {
        self.room.iter_mut().flat_map(|room| room.handovers.drain(..))
    }
}

impl RoomPlan {
    fn nominal(&self, address: &Address) -> SocketAddr {
        Addresses::nominal(self.peers_by_slot[address.as_slot().expect("it is in a room").index()])
    }
}

/// A driver's turn reads only so many, so a busy server takes several, as its loop would.
#[inline]
fn read(
    driver: &mut Driver<Socket>,
    socket: &Socket,
    most: usize,
    handle: impl FnMut(&Address, &[u8]),
) {
    let (mut reader, left) = (Reader(handle), socket.waiting().saturating_sub(most));
    while socket.waiting() > left {
        socket.allow_reads(socket.waiting() - left);
        driver.receive(&mut reader);
    }
}

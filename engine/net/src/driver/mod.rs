//! The loop between a socket and a session.

#[cfg(feature = "tokio")]
mod asynchronous;
mod authority;
mod port;
mod socket;

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

#[cfg(feature = "tokio")]
pub(crate) use asynchronous::bind_tokio;
#[cfg(feature = "tokio")]
pub use asynchronous::{AsyncSocket, TokioDriver};
use lagstorm_core::{Game, Input, PeerId, PlayerId, Snapshot, Time};
use lagstorm_rollback::{Error, Session};
pub(crate) use port::Port;
pub use port::SocketStats;
pub use socket::Socket;
#[cfg(feature = "tokio")]
pub(crate) use socket::bind_first;
#[cfg(feature = "tokio")]
pub use socket::bind_roomy;

use crate::address::Place;
use crate::{Address, JoinError, Room};

/// How long a driver waits when it has neither a session nor a room.
const IDLE_WAIT: Duration = Duration::from_millis(100);

/// What a [`Driver`] carries datagrams for. A rollback [`Session`] is one, and so are the
/// authority mode's server and client.
pub trait Netcode {
    /// Takes a datagram.
    fn handle_datagram(&mut self, now: Time, from: &Address, datagram: &[u8]);

    /// The next datagram to send, and where to.
    fn poll_transmit(&mut self, now: Time) -> Option<(&Address, &[u8])>;

    /// When it next has work.
    fn next_tick(&self) -> Time;
}

impl<I: Input, S: Snapshot> Netcode for Session<I, S, Address> {
    fn handle_datagram(&mut self, now: Time, from: &Address, datagram: &[u8]) {
        self.handle_datagram(now, from, datagram);
    }

    fn poll_transmit(&mut self, now: Time) -> Option<(&Address, &[u8])> {
        self.poll_transmit(now)
    }

    fn next_tick(&self) -> Time {
        self.next_tick()
    }
}

/// Carries one session at a time over one UDP socket. No socket error stops it; each is counted.
///
/// 1. To find peers by a room code, [`enter`](Self::enter) a room and call
///    [`poll_slot`](Self::poll_slot) until it gives one. Then build the session.
/// 2. Call [`update`](Self::update) on every turn of your loop, and read the session's events.
/// 3. At the end, call [`leave`](Self::leave), or [`leave_for_rematch`](Self::leave_for_rematch).
///
/// For an authoritative server, call [`serve`](Self::serve) in place of `update`; for its client,
/// [`play`](Self::play).
///
/// None of these blocks. Between turns, a loop with nothing else to wait for calls
/// [`wait`](Self::wait), or under tokio awaits `ready`.
#[allow(clippy::disallowed_types, reason = "this is the I/O")]
pub struct Driver<S = std::net::UdpSocket> {
    port: Port<S>,
    room: Option<Room>,
    next_tick: Option<Time>,
}

impl<S: Socket> Driver<S> {
    /// A driver on a socket of the caller's.
    ///
    /// # Errors
    /// If the socket has no address.
    pub fn new(socket: S) -> io::Result<Self> {
        Ok(Self { port: Port::new(socket)?, room: None, next_tick: None })
    }

    /// Starts to look for a room's members. From now on the session's addresses are slots.
    pub fn enter(&mut self, mut room: Room) {
        room.locate(|lobby| self.port.socket.address_towards(lobby));
        (self.room, self.next_tick) = (Some(room), None);
    }

    /// Works on getting a slot in the room, and gives it once there is one.
    ///
    /// # Errors
    /// If no slot came in about 10 s. Polling may go on, and may yet succeed.
    ///
    /// # Panics
    /// If no room was entered.
    pub fn poll_slot(&mut self) -> Result<Option<PeerId>, JoinError> {
        let now = self.now();
        let room = self.room.as_mut().expect("`enter` comes before `poll_slot`");
        self.port.receive(|_, from, datagram| _ = room.handle_datagram(now, from, datagram));
        self.send_for_room(now);
        self.room.as_ref().map_or(Ok(None), Room::slot)
    }

    /// Receives, runs every tick that is due on `game`, and sends.
    ///
    /// # Errors
    /// Only those of [`Session::tick`] and [`Session::drive`].
    pub fn update<G: Game>(
        &mut self,
        session: &mut Session<G::Input, G::Snapshot, Address>,
        game: &mut G,
        mut press: impl FnMut(PlayerId) -> G::Input,
    ) -> Result<(), Error> {
        let now = self.receive(session);
        while session.next_tick() <= now {
            session.tick(now, &mut press)?;
            session.drive(game)?;
        }
        self.send(session);
        Ok(())
    }

    /// The first part of [`update`](Self::update), for a loop that runs its own ticks. It gives the
    /// time to run them with.
    pub fn receive(&mut self, netcode: &mut (impl Netcode + ?Sized)) -> Time {
        let now = self.now();
        self.port.receive(|_, from, datagram| match &mut self.room {
            None => netcode.handle_datagram(now, &from.into(), datagram),
            Some(room) => {
                if let Some((peer, datagram)) = room.handle_datagram(now, from, datagram) {
                    netcode.handle_datagram(now, &Address::slot(peer), datagram);
                }
            }
        });
        now
    }

    /// The last part of [`update`](Self::update).
    pub fn send(&mut self, netcode: &mut (impl Netcode + ?Sized)) {
        let now = self.now();
        while let Some((to, datagram)) = netcode.poll_transmit(now) {
            let routed = match to.0 {
                Place::Socket(address) => Some((address, datagram)),
                Place::Slot(peer) => self.room.as_mut().and_then(|r| r.route(now, peer, datagram)),
            };
            if let Some((address, datagram)) = routed {
                self.port.send(address, datagram);
            }
        }
        self.next_tick = Some(netcode.next_tick());
        self.send_for_room(now);
    }

    /// Says goodbye to the session's peers, so that they need not wait for a timeout, and gives up
    /// the slot in the room.
    pub fn leave<I: Input, T: Snapshot>(&mut self, session: &mut Session<I, T, Address>) {
        self.leave_for_rematch(session);
        self.leave_room();
    }

    /// Says goodbye to the session's peers, and keeps the socket, the slot and the paths to the other
    /// slots. Build the next session with the next [`rematch`] number, and `update` that.
    ///
    /// In a room, keep calling [`poll_slot`](Self::poll_slot) until then, or the slot falls vacant.
    ///
    /// [`rematch`]: lagstorm_rollback::SessionBuilder::rematch
    pub fn leave_for_rematch<I: Input, T: Snapshot>(
        &mut self,
        session: &mut Session<I, T, Address>,
    ) {
        session.leave();
        self.send(session);
        self.next_tick = None;
    }

    /// Gives up the slot in the room, if there is one.
    pub fn leave_room(&mut self) {
        if let Some((lobby, goodbye)) = self.room.take().and_then(Room::leave) {
            self.port.send(lobby, &goodbye);
        }
    }

    /// The room that it is in.
    pub fn room(&self) -> Option<&Room> {
        self.room.as_ref()
    }

    /// The time on the clock that it gives the session.
    pub fn now(&self) -> Time {
        self.port.now()
    }

    /// The address that it listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.port.local
    }

    /// The socket's totals.
    pub fn stats(&self) -> SocketStats {
        self.port.stats
    }

    fn send_for_room(&mut self, now: Time) {
        while let Some((to, datagram)) = self.room.as_mut().and_then(|r| r.poll_transmit(now)) {
            self.port.send(to, &datagram);
        }
    }

    fn next_wake(&self) -> Time {
        let due = self.room.iter().map(Room::next_timeout).chain(self.next_tick);
        due.min().unwrap_or_else(|| self.now() + IDLE_WAIT)
    }
}

impl<S> std::fmt::Debug for Driver<S> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Driver").field("local_addr", &self.port.local).finish_non_exhaustive()
    }
}

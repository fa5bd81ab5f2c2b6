//! One process's part in a room: getting a slot, and reaching the other slots.

mod beacons;
mod builder;
mod lobby_client;
mod paths;
mod tags;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use beacons::Beacons;
pub use beacons::{LAN_PORT, lan_ports};
pub use builder::{JoinError, RoomBuilder};
use lagstorm_core::{PeerId, Time};
use lobby_client::LobbyClient;
pub use paths::Path;
use paths::Paths;
use siphasher::sip::SipHasher24;
use tags::Tags;

use crate::address::canonical;
use crate::seats::{Claim, Refusal};
use crate::wire::{Datagram, Message};

const TIMER_INTERVAL: Duration = Duration::from_millis(50);
/// Long enough for a lobby to start and a dead holder's slot to fall vacant.
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_QUEUED: usize = 4096;

/// Finds the members of a match by their room code, and keeps a path to each.
///
/// It does no I/O. A [`Driver`](crate::Driver) does this for it:
///
/// 1. Give it every datagram, with [`handle_datagram`](Self::handle_datagram), and give the
///    session what comes back.
/// 2. Pass each of the session's datagrams through [`route`](Self::route).
/// 3. Send what [`poll_transmit`](Self::poll_transmit) gives, and come back by
///    [`next_timeout`](Self::next_timeout).
pub struct Room {
    finder: Finder,
    state: State,
    first_polled_at: Option<Time>,
    timer_ran_at: Time,
    next_timeout: Time,
    relayed: Vec<u8>,
}

enum Finder {
    Lobby(Box<LobbyClient>),
    Lan(Beacons),
}

/// What a finder works on.
struct State {
    claim: Claim,
    /// Why the claim has no slot, as far as is known.
    obstacle: Option<JoinError>,
    tags: Tags,
    paths: Paths,
    outbox: VecDeque<(SocketAddr, Vec<u8>)>,
}

impl State {
    fn send(&mut self, to: SocketAddr, datagram: Vec<u8>) {
        if self.outbox.len() < MAX_QUEUED {
            self.outbox.push_back((to, datagram));
        }
    }

    fn send_tagged(&mut self, to: SocketAddr, message: &Message) {
        self.tags.seal(message).into_iter().for_each(|datagram| self.send(to, datagram));
    }

    fn refuse(&mut self, refusal: Refusal) {
        self.obstacle = match refusal {
            Refusal::Full => Some(JoinError::Full),
            Refusal::NameInUse => Some(JoinError::NameInUse),
            Refusal::Size(theirs) => {
                Some(JoinError::RosterDiffers { ours: self.claim.room_size, theirs })
            }
            Refusal::Busy => Some(JoinError::LobbyBusy),
            Refusal::Starting => None,
            Refusal::NotInvited => Some(JoinError::NothingToWatch),
        };
    }
}

impl Room {
    fn new(finder: Finder, claim: Claim, tags: Tags, own_key: SipHasher24) -> Self {
        let obstacle = match &finder {
            Finder::Lobby(client) => Some(JoinError::NoAnswer(client.lobby)),
            Finder::Lan(_) => None,
        };
        let paths = Paths::new(claim.room_size, own_key);
        Self {
            finder,
            state: State { claim, obstacle, tags, paths, outbox: VecDeque::new() },
            first_polled_at: None,
            timer_ran_at: Time::ZERO,
            next_timeout: Time::ZERO,
            relayed: Vec::new(),
        }
    }

    pub(crate) fn locate(&mut self, towards: impl FnOnce(SocketAddr) -> Option<SocketAddr>) {
        if let Finder::Lobby(client) = &mut self.finder {
            client.local = towards(client.lobby).map(canonical);
        }
    }

    /// This process's slot, once it has one. It never changes after that.
    ///
    /// # Errors
    /// If none came in about 10 s, or waiting cannot help. The room keeps asking even so.
    pub fn slot(&self) -> Result<Option<PeerId>, JoinError> {
        let waited = self.first_polled_at.map(|start| self.timer_ran_at.since(start));
        match (self.state.claim.held, self.state.obstacle.clone()) {
            (None, Some(error @ JoinError::RosterDiffers { .. })) => Err(error),
            (None, Some(error)) if waited >= Some(PATIENCE) => Err(error),
            (held, _) => Ok(held.map(PeerId::new)),
        }
    }

    /// How datagrams for a slot travel now; `None` if they cannot.
    pub fn path(&self, peer: PeerId) -> Option<Path> {
        self.state.paths.path(self.timer_ran_at, peer, self.is_in_lobby())
    }

    /// Whether a lobby has lately confirmed this process's slot. Direct paths work without it.
    pub fn is_in_lobby(&self) -> bool {
        matches!(&self.finder, Finder::Lobby(client) if client.is_welcome(self.timer_ran_at))
    }

    /// Takes a datagram. If it is for the session, gives back that part, and the slot that it seems
    /// to be from; the session checks that.
    #[doc(hidden)]
    pub fn handle_datagram<'a>(
        &mut self,
        now: Time,
        from: SocketAddr,
        datagram: &'a [u8],
    ) -> Option<(PeerId, &'a [u8])> {
        let (from, state) = (canonical(from), &mut self.state);
        let mut delivery = None;
        match (Datagram::parse(datagram), &mut self.finder) {
            (Datagram::Other, _) => delivery = state.paths.owner(from).zip(Some(datagram)),
            (
                Datagram::Message(
                    message @ (Message::Ping(_) | Message::Pong(_) | Message::Beacon(_)),
                    _,
                ),
                finder,
            ) => match (state.tags.verify(datagram, message)?, finder, state.claim.held) {
                (Message::Ping(ping), _, Some(own)) if ping.to == own => {
                    for answer in state.paths.handle_ping(now, from, ping) {
                        state.send_tagged(from, &answer);
                    }
                }
                (Message::Pong(pong), _, Some(own)) if pong.to == own => {
                    state.paths.handle_pong(now, from, pong);
                }
                (Message::Beacon(beacon), Finder::Lan(beacons), _) => {
                    beacons.handle_beacon(now, from, &beacon, state);
                }
                _ => {}
            },
            (Datagram::Message(message, rest), Finder::Lobby(client)) => {
                delivery = client.handle_message(now, message, state).zip(Some(rest));
            }
            (Datagram::OtherVersion { version, is_notice: true }, Finder::Lobby(client))
                if from == client.lobby =>
            {
                state.obstacle = Some(JoinError::Version(version));
            }
            _ => {}
        }
        let (slot, datagram) = delivery?;
        state.paths.mark_used(now, slot.into()).then_some((PeerId::new(slot), datagram))
    }

    /// What to send, and where, for a session's datagram to reach a slot; `None` if it cannot yet.
    #[doc(hidden)]
    pub fn route<'a>(
        &'a mut self,
        now: Time,
        peer: PeerId,
        datagram: &'a [u8],
    ) -> Option<(SocketAddr, &'a [u8])> {
        self.state.paths.mark_used(now, peer.index());
        match (self.path(peer)?, &self.finder) {
            (Path::Direct(address), _) => Some((address, datagram)),
            (Path::Relayed, Finder::Lobby(client)) => {
                client.relay(peer).write(datagram, &mut self.relayed);
                Some((client.lobby, &self.relayed))
            }
            (Path::Relayed, Finder::Lan(_)) => None,
        }
    }

    /// The next of the room's own datagrams, and where it goes.
    #[doc(hidden)]
    pub fn poll_transmit(&mut self, now: Time) -> Option<(SocketAddr, Vec<u8>)> {
        if now >= self.next_timeout {
            (self.timer_ran_at, self.next_timeout) = (now, now + TIMER_INTERVAL);
            let waited = now.since(*self.first_polled_at.get_or_insert(now));
            match &mut self.finder {
                Finder::Lobby(client) => client.handle_timeout(now, &mut self.state),
                Finder::Lan(beacons) => beacons.handle_timeout(now, waited, &mut self.state),
            }
            if let Some(own) = self.state.claim.held {
                for (to, ping) in self.state.paths.due_pings(now, own) {
                    self.state.send_tagged(to, &ping);
                }
            }
        }
        self.state.outbox.pop_front()
    }

    /// When [`poll_transmit`](Self::poll_transmit) next has work, if no datagram comes first.
    #[doc(hidden)]
    pub fn next_timeout(&self) -> Time {
        self.next_timeout
    }

    /// Gives up the slot, and gives the datagram that tells the lobby so.
    #[doc(hidden)]
    pub fn leave(self) -> Option<(SocketAddr, Vec<u8>)> {
        match self.finder {
            Finder::Lobby(client) => Some((client.lobby, client.goodbye().to_bytes())),
            Finder::Lan(_) => None,
        }
    }
}

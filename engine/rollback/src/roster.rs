//! Who may take part in a match.

use std::fmt;

use lagstorm_core::{Key, PeerId};

use crate::BuildError;
use crate::seats::Seats;

/// The most players in a match.
pub const MAX_PLAYERS: usize = 64;
/// The most spectators in a roster.
pub const MAX_SPECTATORS: usize = 256;

/// What a peer does in a match.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It has one or more players.
    #[default]
    Player,
    /// It has no players. All inputs pass through it, it confirms them, it decides drops, and its
    /// state wins a resync. Each player then needs a link to it alone.
    Host,
    /// It watches. The match never waits for it.
    Spectator,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Player => "player",
            Self::Host => "host",
            Self::Spectator => "spectator",
        })
    }
}

/// One entry in the roster. `A` is the caller's address type.
#[derive(Clone, Debug)]
pub struct Peer<A> {
    is_local: bool,
    pub(crate) address: Option<A>,
    pub(crate) role: Role,
    players: Option<usize>,
    is_open: bool,
    name: Option<String>,
    pub(crate) key: Option<Key>,
}

impl<A> Peer<A> {
    /// This machine, with one player.
    pub fn local() -> Self {
        Self { is_local: true, ..Self::unknown() }
    }

    /// Another machine, with one player.
    pub fn remote(address: A) -> Self {
        Self { address: Some(address), ..Self::unknown() }
    }

    /// Another machine, with one player, whose address is not known. Either it calls this one, or
    /// you give its address to [`Session::set_address`](crate::Session::set_address).
    pub fn unknown() -> Self {
        Self {
            is_local: false,
            address: None,
            role: Role::Player,
            players: None,
            is_open: false,
            name: None,
            key: None,
        }
    }

    /// Sets how many players it has.
    #[must_use]
    pub fn players(self, players: usize) -> Self {
        Self { players: Some(players), ..self }
    }

    /// Sets its role. A host or spectator has no players.
    #[must_use]
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Has the match start without it. Its players are absent until a newcomer takes its place.
    #[must_use]
    pub fn open(self) -> Self {
        Self { is_open: true, ..self }
    }

    /// Names it in dumps and replays. The default is `peer 0`, `peer 1` and so on.
    #[must_use]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Gives the link to this remote peer a key of its own, so that no other holder of the match's key
    /// can call this peer from that place in the roster. Both ends must give the same one.
    #[must_use]
    pub fn key(self, key: Key) -> Self {
        Self { key: Some(key), ..self }
    }

    pub(crate) fn player_count(&self) -> usize {
        self.players.unwrap_or((self.role == Role::Player).into())
    }

    pub(crate) fn name_or_default(&self, id: PeerId) -> String {
        self.name.clone().unwrap_or_else(|| format!("peer {id}"))
    }
}

/// A roster that can work, as slots.
pub(crate) struct Layout {
    /// The peer in each slot.
    pub(crate) ids: Vec<PeerId>,
    pub(crate) seats: usize,
    pub(crate) local: usize,
    pub(crate) host: Option<usize>,
    /// The seats that the match starts with.
    pub(crate) founders: Seats,
    pub(crate) all_seats: Seats,
    /// Every seat but this peer's.
    pub(crate) remote_seats: Seats,
}

impl Layout {
    pub(crate) fn of<A: PartialEq>(roster: &[Peer<A>]) -> Result<Self, BuildError> {
        check(roster)?;
        let mut order: Vec<usize> = (0..roster.len()).collect();
        order.sort_by_key(|&index| roster[index].role == Role::Spectator);
        let peers = || order.iter().map(|&index| &roster[index]);
        let seated = || peers().take_while(|peer| peer.role != Role::Spectator);
        let locals = peers().filter(|peer| peer.is_local).count();
        let local = peers().position(|peer| peer.is_local).filter(|_| locals == 1);
        let local = local.ok_or(BuildError::LocalPeers(locals))?;
        let (seats, host) = (seated().count(), seated().position(|peer| peer.role == Role::Host));
        let remote_seats = Seats::first(seats).without(local);
        Ok(Self {
            ids: order.iter().map(|&index| PeerId::new(index as u16)).collect(),
            seats,
            local,
            host,
            all_seats: Seats::first(seats),
            remote_seats,
            founders: (0..).zip(seated()).filter(|(_, p)| !p.is_open).map(|(at, _)| at).collect(),
        })
    }

    pub(crate) fn slot_of(&self, peer: PeerId) -> Option<usize> {
        self.ids.iter().position(|&id| id == peer)
    }

    #[inline]
    pub(crate) fn is_spectator(&self, slot: usize) -> bool {
        slot >= self.seats
    }
}

fn check<A: PartialEq>(roster: &[Peer<A>]) -> Result<(), BuildError> {
    let max = MAX_PLAYERS as u64;
    for peer in roster {
        let players = peer.player_count() as u64;
        match peer.role {
            Role::Player => BuildError::check("a peer's number of players", players, 1, max)?,
            _ => BuildError::check("a host's or spectator's number of players", players, 0, 0)?,
        }
    }
    let count = |counts: fn(&Peer<A>) -> bool| roster.iter().filter(|p| counts(p)).count() as u64;
    let players = roster.iter().map(|peer| peer.player_count() as u64).sum();
    BuildError::check("the number of players", players, 1, max)?;
    BuildError::check("the number of hosts", count(|peer| peer.role == Role::Host), 0, 1)?;
    let (spectators, most) = (count(|peer| peer.role == Role::Spectator), MAX_SPECTATORS as u64);
    BuildError::check("the number of spectators", spectators, 0, most)?;
    let open_hosts = count(|peer| peer.is_open && peer.role == Role::Host);
    BuildError::check("the number of open slots for a host", open_hosts, 0, 0)?;
    let founders = count(|peer| !peer.is_open && peer.role != Role::Spectator);
    BuildError::check("the number of peers that the match starts with", founders, 1, max + 1)?;

    for (index, peer) in roster.iter().enumerate().filter(|(_, peer)| peer.address.is_some()) {
        if let Some(other) = roster[..index].iter().position(|p| p.address == peer.address) {
            let [first, second] = [other, index].map(|at| PeerId::new(at as u16));
            return Err(BuildError::SharedAddress { first, second });
        }
    }
    Ok(())
}

/// The roster as a handshake term, such as `[host, 2, 1 open, spectator]`.
pub(crate) fn describe<A>(roster: &[Peer<A>]) -> String {
    let entry = |peer: &Peer<A>| match peer.role {
        Role::Player if peer.is_open => format!("{} open", peer.player_count()),
        Role::Player => peer.player_count().to_string(),
        role => role.to_string(),
    };
    format!("[{}]", roster.iter().map(entry).collect::<Vec<_>>().join(", "))
}

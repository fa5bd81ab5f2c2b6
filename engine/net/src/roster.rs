//! The shape of a match whose members are found by a room code.

use std::ops::Range;

use lagstorm_core::PeerId;
use lagstorm_rollback::{MAX_PLAYERS, MAX_SPECTATORS, Peer, Role};

use crate::Address;

pub(crate) const MAX_SLOTS: usize = MAX_PLAYERS + 1 + MAX_SPECTATORS;

/// How many slots of each role a match has. All its members must give the same.
///
/// The players come first, then the host, then the spectators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Roster {
    players: u16,
    open: u16,
    has_host: bool,
    spectators: u16,
}

impl Roster {
    /// This many player slots, and no others.
    pub fn players(players: u16) -> Self {
        Self { players, open: 0, has_host: false, spectators: 0 }
    }

    /// Lets the match start without this many of the last players, who may join later.
    pub fn open(self, open: u16) -> Self {
        Self { open, ..self }
    }

    /// Sets whether there is a host, which all inputs pass through.
    pub fn host(self, has_host: bool) -> Self {
        Self { has_host, ..self }
    }

    /// Sets how many may watch.
    pub fn spectators(self, spectators: u16) -> Self {
        Self { spectators, ..self }
    }

    /// Every slot, in order.
    pub fn slots(self) -> impl ExactSizeIterator<Item = PeerId> {
        (0..self.range(Role::Spectator).end).map(PeerId::new)
    }

    /// The role of a slot.
    pub fn role(self, slot: PeerId) -> Role {
        let is_below = |role: &Role| slot.index() < self.range(*role).end.into();
        [Role::Player, Role::Host].into_iter().find(is_below).unwrap_or(Role::Spectator)
    }

    /// Whether the match starts without this player's slot.
    pub fn is_open(self, slot: PeerId) -> bool {
        let first = self.players.saturating_sub(self.open);
        (usize::from(first)..self.players.into()).contains(&slot.index())
    }

    /// What a slot is called: `p1`, `p2` and so on, `host`, or `s1` and so on.
    pub fn name(self, slot: PeerId) -> String {
        let role = self.role(slot);
        let number = slot.index() + 1 - usize::from(self.range(role).start);
        match role {
            Role::Player => format!("p{number}"),
            Role::Host => "host".to_owned(),
            _ => format!("s{number}"),
        }
    }

    /// The peers for a session in a [`Room`](crate::Room) that gave this process the slot `local`.
    pub fn peers(self, local: PeerId) -> impl Iterator<Item = Peer<Address>> {
        self.peers_at(local, |slot| Some(Address::slot(slot)))
    }

    /// The peers for a session that knows their addresses. One that has none must call first.
    pub fn peers_at(
        self,
        local: PeerId,
        address: impl Fn(PeerId) -> Option<Address>,
    ) -> impl Iterator<Item = Peer<Address>> {
        self.slots().map(move |slot| {
            let remote = || address(slot).map_or_else(Peer::unknown, Peer::remote);
            let peer = if slot == local { Peer::local() } else { remote() };
            let peer = peer.role(self.role(slot)).name(self.name(slot));
            if self.is_open(slot) { peer.open() } else { peer }
        })
    }

    pub(crate) fn range(self, role: Role) -> Range<u16> {
        let spectators_start = self.players.saturating_add(self.has_host.into());
        match role {
            Role::Player => 0..self.players,
            Role::Host => self.players..spectators_start,
            _ => spectators_start..spectators_start.saturating_add(self.spectators),
        }
    }
}

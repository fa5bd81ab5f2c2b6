//! What a process asks of a room, and why it may not get it.

use std::net::SocketAddr;

use lagstorm_core::PeerId;
use lagstorm_rollback::Role;

use super::beacons::Beacons;
use super::lobby_client::LobbyClient;
use super::tags::Tags;
use super::{Finder, Room};
use crate::roster::MAX_SLOTS;
use crate::seats::Claim;
use crate::wire::{VERSION, keyed_hash};
use crate::{RoomCode, Roster};

/// Why a process has no slot in a [`Room`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JoinError {
    /// The roster has no slot of the role or number asked for.
    #[error("the roster has no such slot")]
    NoSuchSlot,
    /// A spectator's code was given for a player's or host's slot.
    #[error("this is a spectator's code, which cannot take a player's or host's slot")]
    SpectatorCode,
    /// The lobby has no room for this spectator's code.
    #[error("no player or host of a match with spectators is in this room")]
    NothingToWatch,
    /// The roster has this many slots.
    #[error("the roster has {0} slots, but a room has at most {MAX_SLOTS}")]
    TooManySlots(usize),
    /// Nothing came from the lobby at this address.
    #[error("the lobby at {0} does not answer")]
    NoAnswer(SocketAddr),
    /// The lobby speaks this version.
    #[error("the lobby speaks version {0} of its protocol, and this program version {VERSION}")]
    Version(u8),
    /// The lobby is at a limit on its rooms.
    #[error("the lobby can open no more rooms")]
    LobbyBusy,
    /// Every slot that would do is held, or kept for another name.
    #[error("the room is full")]
    Full,
    /// A running process has the same name, or asked for the same slot.
    #[error("a running process in the room already has this name or slot")]
    NameInUse,
    /// The room's members have another roster.
    #[error("the room has {theirs} slots, but this process's roster has {ours}")]
    #[non_exhaustive]
    RosterDiffers {
        /// The slots in this process's roster.
        ours: u16,
        /// The slots in the room's.
        theirs: u16,
    },
}

/// Builds a [`Room`]. By default it asks for any player's slot, or with a spectator's code for any
/// spectator's.
#[derive(Clone, Debug)]
#[must_use]
pub struct RoomBuilder {
    code: RoomCode,
    roster: Roster,
    role: Role,
    slot: Option<PeerId>,
    name: Option<String>,
}

impl Room {
    /// Starts to describe this process's place in the room that `code` opens.
    pub fn builder(code: &RoomCode, roster: Roster) -> RoomBuilder {
        let role = if code.can_take_a_seat() { Role::Player } else { Role::Spectator };
        RoomBuilder { code: code.clone(), roster, role, slot: None, name: None }
    }
}

impl RoomBuilder {
    /// Asks for any slot of this role.
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Asks for this slot and no other. A later process that asks for it can take over.
    pub fn slot(self, slot: PeerId) -> Self {
        Self { slot: Some(slot), ..self }
    }

    /// Keeps the slot for this name, so that a restarted process gets it back. The name itself is
    /// never sent.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// A room at the lobby at `address`. `entropy` must be random and new for each process.
    ///
    /// # Errors
    /// If the roster is too large or lacks the slot, or the code cannot take it.
    pub fn lobby(self, address: SocketAddr, entropy: u128) -> Result<Room, JoinError> {
        let client = LobbyClient::new(address, &self.code, self.roster.range(Role::Spectator));
        self.build(Finder::Lobby(Box::new(client)), entropy)
    }

    /// A room on a LAN, whose beacons go to each of `targets`, as from
    /// [`lan_ports`](crate::lan_ports). `entropy` must be random and new for each process.
    ///
    /// # Errors
    /// If the roster is too large or lacks the slot, or the code cannot take it.
    pub fn lan(
        self,
        targets: impl IntoIterator<Item = SocketAddr>,
        entropy: u128,
    ) -> Result<Room, JoinError> {
        let beacons = Beacons::new(targets.into_iter().collect(), self.code.id());
        self.build(Finder::Lan(beacons), entropy)
    }

    fn build(self, finder: Finder, entropy: u128) -> Result<Room, JoinError> {
        let size = self.roster.slots().len();
        if size > MAX_SLOTS {
            return Err(JoinError::TooManySlots(size));
        }
        let one = |slot: PeerId| slot.index() as u16..(slot.index() as u16).saturating_add(1);
        let wanted = self.slot.map_or(self.roster.range(self.role), one);
        if wanted.is_empty() || usize::from(wanted.end) > size {
            return Err(JoinError::NoSuchSlot);
        }
        let first_spectator = self.roster.range(Role::Spectator).start;
        if wanted.start < first_spectator && !self.code.can_take_a_seat() {
            return Err(JoinError::SpectatorCode);
        }
        let name = self.name.or_else(|| self.slot.map(|slot| format!("slot {slot}")));
        let own_key = siphasher::sip::SipHasher24::new_with_key(&entropy.to_le_bytes());
        let claim = Claim {
            process: keyed_hash(&own_key, &"process"),
            alias: name.map(|name| self.code.alias(&name)),
            room_size: size as u16,
            first: wanted.start,
            last: wanted.end - 1,
            held: None,
        };
        Ok(Room::new(finder, claim, Tags::new(&self.code, first_spectator, size as u16), own_key))
    }
}

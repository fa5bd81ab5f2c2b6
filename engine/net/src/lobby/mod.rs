//! The rendezvous server.

mod driver;
mod hosted_room;
pub(crate) mod limits;
#[cfg(feature = "tokio")]
mod server;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

pub use driver::LobbyDriver;
use hosted_room::{HostedRoom, Member};
use lagstorm_core::Time;
pub use limits::LobbyLimits;
use limits::{Allowance, SourceAllowances, source};
use serde::Serialize;
#[cfg(feature = "tokio")]
pub use server::LobbyServer;
use siphasher::sip::SipHasher24;

use crate::address::canonical;
use crate::seats::{RETURN_AFTER, Refusal};
use crate::wire::{self, Datagram, Message, Request, SignedRequest, keyed_hash};

/// The UDP port that a lobby has by custom.
pub const LOBBY_PORT: u16 = 47470;

/// A cookie is good in the period that it was made in, and the next.
const COOKIE_PERIOD: Duration = Duration::from_secs(30);

type RoomKey = [u8; 32];

/// Gives out slots, tells the members of a room each other's addresses, and relays for them.
///
/// It does no I/O. Give it each datagram and send what it gives back, and call
/// [`close_idle_rooms`](Self::close_idle_rooms) about once a second. It keeps nothing that the
/// members of a room cannot tell it again after a restart.
pub struct Lobby {
    limits: LobbyLimits,
    key: SipHasher24,
    started_at: Time,
    rooms: BTreeMap<RoomKey, HostedRoom>,
    tokens: BTreeMap<u64, (RoomKey, u16)>,
    /// The room that each invited spectators' key leads to.
    invitations: BTreeMap<RoomKey, RoomKey>,
    /// Apart from `requests`, so that forging a member's address cannot use up its allowance.
    challenges: SourceAllowances,
    requests: SourceAllowances,
    signatures: SourceAllowances,
    relayed: Allowance,
    stats: LobbyStats,
    reply: Vec<u8>,
}

/// What a [`Lobby`] holds now, and its totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LobbyStats {
    /// The rooms that are open.
    pub rooms: usize,
    /// Their members, silent ones included.
    pub members: usize,
    /// Times that a process took a slot, or moved to another address.
    pub joins: u64,
    /// Datagrams passed from one member to another.
    pub relayed_packets: u64,
    /// Their bytes.
    pub relayed_bytes: u64,
    /// Datagrams dropped for being over a rate.
    pub limited_packets: u64,
    /// Datagrams dropped as malformed, forged, or from or for nobody.
    pub rejected_packets: u64,
}

enum Dropped {
    Limited,
    Rejected,
}

fn within_rate(is_allowed: bool) -> Result<(), Dropped> {
    is_allowed.then_some(()).ok_or(Dropped::Limited)
}

impl Lobby {
    /// An empty lobby. `entropy` must be random and secret.
    pub fn new(now: Time, limits: LobbyLimits, entropy: u128) -> Self {
        let key = SipHasher24::new_with_key(&entropy.to_le_bytes());
        Self {
            limits,
            key,
            started_at: now,
            rooms: BTreeMap::new(),
            tokens: BTreeMap::new(),
            invitations: BTreeMap::new(),
            challenges: SourceAllowances::new(key, limits.requests_per_source),
            requests: SourceAllowances::new(key, limits.requests_per_source),
            signatures: SourceAllowances::new(key, limits.signatures_per_source),
            relayed: Allowance::default(),
            stats: LobbyStats::default(),
            reply: Vec::new(),
        }
    }

    /// Takes a datagram, and gives at most one to send. If that goes to an address that has not
    /// shown that it receives, it is no longer than `datagram`.
    pub fn handle_datagram(
        &mut self,
        now: Time,
        from: SocketAddr,
        datagram: &[u8],
    ) -> Option<(SocketAddr, &[u8])> {
        match self.answer(now, canonical(from), datagram) {
            Ok(to) => return Some((to?, &self.reply)),
            Err(Dropped::Limited) => self.stats.limited_packets += 1,
            Err(Dropped::Rejected) => self.stats.rejected_packets += 1,
        }
        None
    }

    /// Forgets the rooms that have been idle for too long.
    pub fn close_idle_rooms(&mut self, now: Time) {
        let is_idle = |_: &_, room: &mut HostedRoom| now.since(room.heard_at) >= self.limits.idle;
        for (_, room) in self.rooms.extract_if(.., is_idle) {
            room.members.values().for_each(|member| _ = self.tokens.remove(&member.token));
            room.invitation.iter().for_each(|(key, _)| _ = self.invitations.remove(key));
        }
    }

    /// What it holds now, and its totals.
    pub fn stats(&self) -> LobbyStats {
        LobbyStats { rooms: self.rooms.len(), members: self.tokens.len(), ..self.stats }
    }

    fn answer(
        &mut self,
        now: Time,
        from: SocketAddr,
        datagram: &[u8],
    ) -> Result<Option<SocketAddr>, Dropped> {
        match Datagram::parse(datagram) {
            Datagram::Message(Message::Join { request, token, revision }, []) => {
                self.join(now, from, (request, false), token, revision)?
                    .write(&[], &mut self.reply);
                Ok(Some(from))
            }
            Datagram::Message(Message::Watch { request, token, revision }, []) => {
                self.join(now, from, (request, true), token, revision)?.write(&[], &mut self.reply);
                Ok(Some(from))
            }
            Datagram::Message(Message::Invite { token, spectators, first }, []) => {
                self.invite(from, token, spectators, first).map(|()| None)
            }
            Datagram::Message(Message::Relay { token, to }, payload) => {
                self.relay(now, from, token, to, payload).map(Some)
            }
            Datagram::Message(Message::Leave { token }, []) => {
                self.leave(from, token).map(|()| None)
            }
            // A notice gets no answer, or two lobbies could be set talking for ever.
            Datagram::OtherVersion { is_notice: false, .. } => {
                within_rate(self.challenges.spend(now, from.ip()))?;
                wire::write_header(&mut self.reply);
                Ok(Some(from))
            }
            _ => Err(Dropped::Rejected),
        }
    }

    fn join(
        &mut self,
        now: Time,
        from: SocketAddr,
        (request, only_watches): (SignedRequest, bool),
        token: u64,
        revision: u64,
    ) -> Result<Message, Dropped> {
        let period = now.since(self.started_at).as_secs() / COOKIE_PERIOD.as_secs();
        let cookie_of = |period: u64| keyed_hash(&self.key, &("cookie", from, period));
        let (cookie, process) = (cookie_of(period), request.body.claim.process);
        if ![cookie, cookie_of(period.wrapping_sub(1))].contains(&request.body.cookie) {
            within_rate(self.challenges.spend(now, from.ip()))?;
            return Ok(Message::Challenge { process, cookie });
        }
        within_rate(self.requests.spend(now, from.ip()))?;
        let sender = self.member(from, token).ok();
        if sender.is_none_or(|(key, slot)| self.rooms[&key].members[&slot].request != request) {
            within_rate(self.signatures.spend(now, from.ip()))?;
            if !request.body.claim.is_sound() || !request.is_authentic() {
                return Err(Dropped::Rejected);
            }
        }
        let key = if only_watches { self.watched(&request.body) } else { Ok(request.body.room) };
        Ok(match key.and_then(|key| Ok((key, self.seat(now, from, key, request)?))) {
            Ok((key, slot)) => {
                // A member with another token may be counting another lobby's revisions.
                let since =
                    if self.tokens.get(&token) == Some(&(key, slot)) { revision } else { 0 };
                Message::Welcome(self.rooms[&key].welcome(slot, cookie, since))
            }
            Err(refusal) => Message::Refused { process, refusal },
        })
    }

    /// Only the holder of a room's own key can invite, and a key leads to the first room that invites it.
    fn invite(
        &mut self,
        from: SocketAddr,
        token: u64,
        spectators: RoomKey,
        first: u16,
    ) -> Result<(), Dropped> {
        let (key, slot) = self.member(from, token)?;
        let room = self.rooms.get_mut(&key).expect("every token has a room");
        if room.members[&slot].request.body.room != key {
            return Err(Dropped::Rejected);
        }
        // The newest invitation stands, or one that was damaged on its way would shut out the spectators for good.
        if *self.invitations.entry(spectators).or_insert(key) == key
            && let Some((old, _)) = room.invitation.replace((spectators, first))
            && old != spectators
        {
            self.invitations.remove(&old);
        }
        Ok(())
    }

    /// The room in which a spectator's code may have the slots that it asks for.
    fn watched(&self, request: &Request) -> Result<RoomKey, Refusal> {
        let key = *self.invitations.get(&request.room).ok_or(Refusal::NotInvited)?;
        let room = &self.rooms[&key];
        match room.invitation {
            _ if room.size != request.claim.room_size => Err(Refusal::Size(room.size)),
            Some((_, first)) if request.claim.first >= first => Ok(key),
            _ => Err(Refusal::Full),
        }
    }

    fn seat(
        &mut self,
        now: Time,
        from: SocketAddr,
        key: RoomKey,
        request: SignedRequest,
    ) -> Result<u16, Refusal> {
        let claim = request.body.claim;
        if claim.held.is_none() && now.since(self.started_at) < RETURN_AFTER {
            return Err(Refusal::Starting);
        }
        let source = source(from.ip());
        if !self.rooms.contains_key(&key) {
            let opened = self.rooms.values().filter(|room| room.opened_by == source).count();
            if self.rooms.len() >= self.limits.rooms || opened >= self.limits.rooms_per_source {
                return Err(Refusal::Busy);
            }
        }
        let room = self.rooms.entry(key);
        let room = room.or_insert_with(|| HostedRoom::new(now, claim.room_size, source));
        if room.size != claim.room_size {
            return Err(Refusal::Size(room.size));
        }
        let slot = room.seats.choose(now, &claim)?;
        room.seats.take(now, slot, &claim);
        room.heard_at = now;
        match room.members.get_mut(&slot) {
            Some(old) if old.address == from && old.request.body.claim.process == claim.process => {
                old.request = request;
            }
            _ => {
                self.stats.joins += 1;
                let token = keyed_hash(&self.key, &("token", self.stats.joins));
                let member =
                    Member { address: from, token, request, relayed: Allowance::default() };
                if let Some(old) = room.replace(slot, Some(member)) {
                    self.tokens.remove(&old.token);
                }
                self.tokens.insert(token, (key, slot));
            }
        }
        Ok(slot)
    }

    fn member(&self, from: SocketAddr, token: u64) -> Result<(RoomKey, u16), Dropped> {
        let is_there = |(key, slot): &_| self.rooms[key].members[slot].address == from;
        self.tokens.get(&token).copied().filter(is_there).ok_or(Dropped::Rejected)
    }

    fn relay(
        &mut self,
        now: Time,
        from: SocketAddr,
        token: u64,
        to: u16,
        payload: &[u8],
    ) -> Result<SocketAddr, Dropped> {
        let (key, slot) = self.member(from, token)?;
        let room = self.rooms.get_mut(&key).expect("every token has a room");
        // Only an address that keeps asking is sent others' datagrams.
        let receiver = room.members.get(&to).filter(|_| room.seats.is_present(now, to));
        let &Member { address, token, .. } = receiver.ok_or(Dropped::Rejected)?;
        Message::Relayed { token, from: slot }.write(payload, &mut self.reply);
        let bytes = self.reply.len() as u64;
        let sender = room.members.get_mut(&slot).expect("every token has a member");
        within_rate(sender.relayed.spend(now, bytes, self.limits.relay_bytes_per_member))?;
        within_rate(self.relayed.spend(now, bytes, self.limits.relay_bytes))?;
        self.stats.relayed_packets += 1;
        self.stats.relayed_bytes += bytes;
        Ok(address)
    }

    fn leave(&mut self, from: SocketAddr, token: u64) -> Result<(), Dropped> {
        let (key, slot) = self.member(from, token)?;
        self.tokens.remove(&token);
        let room = self.rooms.get_mut(&key).expect("every token has a room");
        room.seats.leave(slot);
        room.replace(slot, None);
        if room.members.is_empty() {
            room.invitation.iter().for_each(|(key, _)| _ = self.invitations.remove(key));
            self.rooms.remove(&key);
        }
        Ok(())
    }
}

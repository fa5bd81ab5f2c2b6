//! A member's side of the lobby's protocol.
//!
//! It has one request, which it repeats. That joins, keeps the NAT open, fetches news, reports a
//! new address and restores the room in a lobby that has restarted.

use std::net::SocketAddr;
use std::ops::Range;
use std::time::Duration;

use ed25519_dalek::SigningKey;
use lagstorm_core::{PeerId, Time};

use super::State;
use crate::RoomCode;
use crate::address::canonical;
use crate::wire::{Message, Request, SignedRequest, Welcome};

const REQUEST_INTERVAL: Duration = Duration::from_millis(500);
/// Nothing vouches for a list of members, so the whole is fetched this often, in case one was damaged.
const REFRESH_INTERVAL: Duration = Duration::from_secs(4);
const LOST_AFTER: Duration = Duration::from_secs(3);

pub(super) struct LobbyClient {
    pub(super) lobby: SocketAddr,
    pub(super) local: Option<SocketAddr>,
    key: SigningKey,
    has_spectators_code: bool,
    /// The spectators' public key and their first slot, if this process may invite any.
    invitation: Option<([u8; 32], u16)>,
    cookie: u64,
    token: u64,
    /// Every change to the room up to this one has been seen, under this token.
    revision: u64,
    signed: Option<SignedRequest>,
    next_request: Time,
    next_refresh: Time,
    welcomed_at: Option<Time>,
}

impl LobbyClient {
    pub(super) fn new(lobby: SocketAddr, code: &RoomCode, spectators: Range<u16>) -> Self {
        let public_key = || code.for_spectators().signing_key().verifying_key().to_bytes();
        let invites = code.can_take_a_seat() && !spectators.is_empty();
        Self {
            lobby: canonical(lobby),
            local: None,
            key: code.signing_key(),
            has_spectators_code: !code.can_take_a_seat(),
            invitation: invites.then(|| (public_key(), spectators.start)),
            cookie: 0,
            token: 0,
            revision: 0,
            signed: None,
            next_request: Time::ZERO,
            next_refresh: Time::ZERO,
            welcomed_at: None,
        }
    }

    pub(super) fn is_welcome(&self, now: Time) -> bool {
        self.welcomed_at.is_some_and(|then| now.since(then) < LOST_AFTER)
    }

    pub(super) fn handle_timeout(&mut self, now: Time, state: &mut State) {
        if now < self.next_request {
            return;
        }
        self.next_request = now + REQUEST_INTERVAL;
        if now >= self.next_refresh {
            (self.revision, self.next_refresh) = (0, now + REFRESH_INTERVAL);
        }
        let room = self.key.verifying_key().to_bytes();
        let body = Request { room, cookie: self.cookie, claim: state.claim, local: self.local };
        let unchanged = self.signed.take().filter(|signed| signed.body == body);
        let request = self.signed.insert(unchanged.unwrap_or_else(|| body.sign(&self.key))).clone();
        let (token, revision) = (self.token, self.revision);
        let join = match self.has_spectators_code {
            true => Message::Watch { request, token, revision },
            false => Message::Join { request, token, revision },
        };
        state.send(self.lobby, join.to_bytes());
        if let Some((spectators, first)) = self.invitation.filter(|_| self.is_welcome(now)) {
            state.send(self.lobby, Message::Invite { token, spectators, first }.to_bytes());
        }
    }

    /// If the message is the header of a relayed datagram, gives the slot that sent it.
    pub(super) fn handle_message(
        &mut self,
        now: Time,
        message: Message,
        state: &mut State,
    ) -> Option<u16> {
        let own = state.claim.process;
        match message {
            Message::Relayed { token, from } if token == self.token && self.is_welcome(now) => {
                return Some(from);
            }
            Message::Challenge { process, cookie } if process == own && cookie != self.cookie => {
                (self.cookie, self.next_request) = (cookie, now);
            }
            Message::Refused { process, refusal } if process == own => state.refuse(refusal),
            Message::Welcome(welcome) if welcome.process == own => self.accept(now, welcome, state),
            _ => {}
        }
        None
    }

    fn accept(&mut self, now: Time, welcome: Welcome, state: &mut State) {
        let claim = Some(welcome.slot);
        let seen = if welcome.token == self.token { self.revision } else { 0 };
        let is_wanted = (state.claim.first..=state.claim.last).contains(&welcome.slot);
        if !is_wanted || state.claim.held.or(claim) != claim || welcome.since > seen {
            return;
        }
        (state.claim.held, self.welcomed_at) = (claim, Some(now));
        (self.cookie, self.token) = (welcome.cookie, welcome.token);
        self.revision = seen.max(welcome.through);
        if welcome.through > seen {
            for (slot, addresses) in welcome.members.iter().filter(|m| m.0 != welcome.slot) {
                state.paths.list(now, *slot, addresses);
            }
            if welcome.has_more {
                self.next_request = now;
            }
        }
    }

    pub(super) fn relay(&self, peer: PeerId) -> Message {
        Message::Relay { token: self.token, to: peer.index() as u16 }
    }

    pub(super) fn goodbye(&self) -> Message {
        Message::Leave { token: self.token }
    }
}

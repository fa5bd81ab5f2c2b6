//! What a lobby knows of one room.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use lagstorm_core::Time;

use super::limits::Allowance;
use crate::seats::Seats;
use crate::wire::{SignedRequest, Welcome};

/// This many, with two IPv6 addresses each, fit a datagram.
const MEMBERS_PER_WELCOME: usize = 24;

pub(super) struct HostedRoom {
    pub(super) size: u16,
    pub(super) opened_by: IpAddr,
    pub(super) heard_at: Time,
    pub(super) seats: Seats,
    pub(super) members: BTreeMap<u16, Member>,
    /// The public key of its spectators' code, and the first slot that they may take.
    pub(super) invitation: Option<([u8; 32], u16)>,
    /// For each slot that was ever taken, the revision at which its addresses last changed.
    changed_at: BTreeMap<u16, u64>,
    revision: u64,
}

pub(super) struct Member {
    pub(super) address: SocketAddr,
    /// Good only from `address`.
    pub(super) token: u64,
    /// Its last request. The same again needs no second check of its signature.
    pub(super) request: SignedRequest,
    pub(super) relayed: Allowance,
}

impl HostedRoom {
    pub(super) fn new(now: Time, size: u16, opened_by: IpAddr) -> Self {
        let (seats, members, changed_at) = Default::default();
        Self {
            size,
            opened_by,
            heard_at: now,
            seats,
            members,
            invitation: None,
            changed_at,
            revision: 0,
        }
    }

    /// Gives back the member that was there.
    pub(super) fn replace(&mut self, slot: u16, member: Option<Member>) -> Option<Member> {
        self.revision += 1;
        self.changed_at.insert(slot, self.revision);
        match member {
            Some(member) => self.members.insert(slot, member),
            None => self.members.remove(&slot),
        }
    }

    /// The oldest changes after `since` that fit one datagram.
    pub(super) fn welcome(&self, slot: u16, cookie: u64, since: u64) -> Welcome {
        let member = &self.members[&slot];
        let changes = self.changed_at.iter().map(|(&slot, &revision)| (revision, slot));
        let mut changes: Vec<_> = changes.filter(|&(revision, _)| revision > since).collect();
        changes.sort_unstable();
        let has_more = changes.len() > MEMBERS_PER_WELCOME;
        changes.truncate(MEMBERS_PER_WELCOME);
        Welcome {
            process: member.request.body.claim.process,
            cookie,
            token: member.token,
            slot,
            since,
            through: changes.last().map_or(since, |&(revision, _)| revision),
            has_more,
            members: changes
                .iter()
                .map(|&(_, slot)| (slot, self.addresses(slot, member)))
                .collect(),
        }
    }

    /// A private address means something only behind the same NAT, where the public one may not
    /// work.
    fn addresses(&self, slot: u16, asker: &Member) -> Vec<SocketAddr> {
        let Some(member) = self.members.get(&slot) else { return Vec::new() };
        let is_neighbour = member.address.ip() == asker.address.ip();
        let local = member.request.body.local.filter(|&a| is_neighbour && a != member.address);
        local.into_iter().chain([member.address]).collect()
    }
}

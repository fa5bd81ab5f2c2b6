//! Which way each slot is reached. Pings both punch through NATs and prove that a route works.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_core::{PeerId, Time};
use siphasher::sip::SipHasher24;

use crate::address::canonical;
use crate::wire::{Message, Probe, keyed_hash};

const PING_INTERVAL: Duration = Duration::from_millis(250);
/// A route that has not answered for `EAGER_FOR` is still tried, but only this often.
const SLOW_PING_INTERVAL: Duration = Duration::from_secs(2);
const EAGER_FOR: Duration = Duration::from_secs(10);
/// A route works while it has answered a ping this young. That leaves most of a session's default
/// timeout for the relay to take over in.
const WORKS_FOR: Duration = Duration::from_secs(2);
/// Slots that the session has had no dealings with for this long are not pinged.
const USED_FOR: Duration = Duration::from_secs(10);
const MAX_ROUTES_PER_SLOT: usize = 6;

/// How datagrams travel to a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Path {
    /// Straight to this address.
    Direct(SocketAddr),
    /// Through the lobby.
    Relayed,
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Relayed { "relayed" } else { "direct" })
    }
}

/// An address at which a slot may be.
struct Route {
    slot: u16,
    /// A lobby or beacon names it, as opposed to its having pinged us.
    is_listed: bool,
    /// When it was learnt, or last gave reason to hope.
    hoped_at: Time,
    /// When the newest ping that it has answered was sent.
    answered_at: Option<Time>,
    next_ping: Time,
}

impl Route {
    fn works(&self, now: Time) -> bool {
        self.answered_at.is_some_and(|then| now.since(then) < WORKS_FOR)
    }
}

#[derive(Clone, Default)]
struct Link {
    /// The route in use. It changes only when it has stopped working and another works.
    chosen: Option<SocketAddr>,
    is_listed: bool,
    used_at: Option<Time>,
}

pub(super) struct Paths {
    own_key: SipHasher24,
    links: Vec<Link>,
    routes: BTreeMap<SocketAddr, Route>,
}

impl Paths {
    pub(super) fn new(slots: u16, own_key: SipHasher24) -> Self {
        Self { own_key, links: vec![Link::default(); slots.into()], routes: BTreeMap::new() }
    }

    pub(super) fn path(&self, now: Time, peer: PeerId, has_relay: bool) -> Option<Path> {
        let link = self.links.get(peer.index())?;
        let works = link.chosen.is_some_and(|address| self.routes[&address].works(now));
        if !works && has_relay && link.is_listed {
            return Some(Path::Relayed);
        }
        link.chosen.map(Path::Direct)
    }

    pub(super) fn owner(&self, address: SocketAddr) -> Option<u16> {
        self.routes.get(&address).map(|route| route.slot)
    }

    /// Says whether there is such a slot.
    pub(super) fn mark_used(&mut self, now: Time, slot: usize) -> bool {
        self.links.get_mut(slot).map(|link| link.used_at = Some(now)).is_some()
    }

    /// Replaces the addresses that a lobby or beacon gave for a slot.
    pub(super) fn list(&mut self, now: Time, slot: u16, addresses: &[SocketAddr]) {
        let Some(link) = self.links.get_mut(usize::from(slot)) else { return };
        link.is_listed = !addresses.is_empty();
        let own_routes = self.routes.values_mut().filter(|route| route.slot == slot);
        own_routes.for_each(|route| route.is_listed = false);
        for &address in addresses {
            if let Some(route) = self.learn(now, slot, canonical(address)) {
                route.is_listed = true;
            }
        }
    }

    /// Gives what to send back: a pong, and perhaps a ping. An address that only pings us is
    /// pinged only in return, so a recorded ping cannot aim a stream at a stranger.
    pub(super) fn handle_ping(&mut self, now: Time, from: SocketAddr, ping: Probe) -> Vec<Message> {
        let mut answers = vec![Message::Pong(Probe { from: ping.to, to: ping.from, ..ping })];
        let is_untried = |route: &&mut Route| !route.works(now) && now >= route.next_ping;
        if let Some(route) = self.learn(now, ping.from, from).filter(is_untried) {
            route.next_ping = now + PING_INTERVAL;
            answers.push(ping_for(&self.own_key, now, ping.to, ping.from, from));
        }
        answers
    }

    pub(super) fn handle_pong(&mut self, now: Time, from: SocketAddr, pong: Probe) {
        let sent_at = Time::from_nanos(pong.sent_at_nanos);
        let is_ours = pong.challenge == challenge(&self.own_key, sent_at, from);
        let Some(route) = self.routes.get_mut(&from).filter(|r| is_ours && r.slot == pong.from)
        else {
            return;
        };
        route.answered_at = route.answered_at.max(Some(sent_at));
        route.hoped_at = route.hoped_at.max(sent_at);
        route.next_ping = route.next_ping.min(now + PING_INTERVAL);
        let (works, link) = (route.works(now), &mut self.links[usize::from(pong.from)]);
        if works && !link.chosen.is_some_and(|address| self.routes[&address].works(now)) {
            link.chosen = Some(from);
        }
    }

    pub(super) fn due_pings(&mut self, now: Time, own: u16) -> Vec<(SocketAddr, Message)> {
        let mut pings = Vec::new();
        for (&address, route) in &mut self.routes {
            let link = &self.links[usize::from(route.slot)];
            if link.used_at.is_none_or(|then| now.since(then) >= USED_FOR) {
                route.hoped_at = now;
            } else if now >= route.next_ping && (route.is_listed || link.chosen == Some(address)) {
                let is_eager = now.since(route.hoped_at) < EAGER_FOR;
                route.next_ping = now + if is_eager { PING_INTERVAL } else { SLOW_PING_INTERVAL };
                pings.push((address, ping_for(&self.own_key, now, own, route.slot, address)));
            }
        }
        pings
    }

    /// An address passes to another slot only when it has stopped working for its old one.
    fn learn(&mut self, now: Time, slot: u16, address: SocketAddr) -> Option<&mut Route> {
        let chosen = self.links.get(usize::from(slot))?.chosen;
        match self.routes.get(&address) {
            Some(route) if route.slot == slot => return self.routes.get_mut(&address),
            Some(route) if route.works(now) => return None,
            _ => self.forget(address),
        }
        let spare = self.routes.iter().filter(|(a, r)| r.slot == slot && Some(**a) != chosen);
        if spare.clone().count() >= MAX_ROUTES_PER_SLOT {
            let least = spare.min_by_key(|(_, route)| (route.is_listed, route.hoped_at));
            self.forget(*least?.0);
        }
        let route =
            Route { slot, is_listed: false, hoped_at: now, answered_at: None, next_ping: now };
        Some(self.routes.entry(address).or_insert(route))
    }

    fn forget(&mut self, address: SocketAddr) {
        if let Some(route) = self.routes.remove(&address) {
            self.links[usize::from(route.slot)].chosen.take_if(|chosen| *chosen == address);
        }
    }
}

fn challenge(own_key: &SipHasher24, sent_at: Time, address: SocketAddr) -> u64 {
    keyed_hash(own_key, &("ping", sent_at.as_nanos(), address))
}

fn ping_for(own_key: &SipHasher24, now: Time, from: u16, to: u16, address: SocketAddr) -> Message {
    let challenge = challenge(own_key, now, address);
    Message::Ping(Probe { from, to, sent_at_nanos: now.as_nanos(), challenge })
}

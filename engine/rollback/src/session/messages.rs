//! Reliable messages, the game's and the session's own, and the routes that they take.

use lagstorm_core::bits::Malformed;
use lagstorm_core::{Input, PeerId, Snapshot, Time};

use super::{Phase, Session};
use crate::mail::{Envelope, Route};
use crate::seats::Seats;
use crate::wire::Parcel;
use crate::{Error, Event, MAX_MESSAGE_BYTES};

/// A peer with this much unacknowledged is sent no more messages. Each counts as 1,100 bytes or more.
const MAX_BACKLOG_BYTES: usize = 1 << 20;

/// With this many events unread, messages wait, and then so do their senders.
const MAX_UNREAD_EVENTS: usize = 1024;

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    /// Sends a message that comes out as an [`Event::Message`], once and in order, unless either
    /// peer leaves the match first. It is not tied to any frame, so it must not change the
    /// simulation.
    ///
    /// # Errors
    /// If it is over [`MAX_MESSAGE_BYTES`], or the peer is neither a member of this match nor
    /// connected to this peer, or about 950 earlier messages have not reached it.
    pub fn send_message(&mut self, peer: PeerId, message: &[u8]) -> Result<(), Error> {
        let slot = self.remote_slot(peer).filter(|&slot| self.takes_mail(slot));
        self.send_to([slot.ok_or(Error::NoSuchPeer(peer))?], message)
    }

    /// Sends a message to every other member, and to this peer's spectators unless they are backed
    /// up. A spectator or joiner sends it to its source.
    ///
    /// # Errors
    /// As for [`send_message`](Self::send_message). It is then sent to nobody.
    pub fn broadcast_message(&mut self, message: &[u8]) -> Result<(), Error> {
        let is_watching =
            |slot: &usize| self.remotes[*slot].feed.is_some() && !self.is_backed_up(*slot);
        let spectators = (self.layout.seats..self.remotes.len()).filter(is_watching);
        let slots = self.others().iter().chain(spectators).chain(self.following.source_seat());
        self.send_to(slots.filter(|&slot| self.takes_mail(slot)).collect::<Vec<_>>(), message)
    }

    fn send_to(&mut self, slots: impl AsRef<[usize]>, message: &[u8]) -> Result<(), Error> {
        if message.len() > MAX_MESSAGE_BYTES {
            return Err(Error::MessageTooLarge(message.len()));
        }
        if let Some(&slot) = slots.as_ref().iter().find(|&&slot| self.is_backed_up(slot)) {
            return Err(Error::MessagesBackedUp(self.layout.ids[slot]));
        }
        self.is_calm = false;
        slots.as_ref().iter().for_each(|&slot| self.remotes[slot].mail.messages.send(message));
        Ok(())
    }

    fn is_backed_up(&self, slot: usize) -> bool {
        self.remotes[slot].mail.messages.unacknowledged_bytes() >= MAX_BACKLOG_BYTES
    }

    fn takes_mail(&self, slot: usize) -> bool {
        let is_linked =
            self.remotes[slot].door.link().is_some() && !self.is_linked_to_outcast(slot);
        self.phase != Phase::Left && (self.others().has(slot) || is_linked)
    }

    pub(super) fn read_mail(&mut self, slot: usize, now: Time) {
        let remote = &mut self.remotes[slot];
        while self.events.len() < MAX_UNREAD_EVENTS
            && let Some(bytes) = remote.mail.messages.poll_message()
        {
            self.events.push_back(Event::Message { peer: remote.id, bytes });
        }
        while let Some(parcel) = self.remotes[slot].mail.poll_parcel() {
            self.handle_parcel(slot, parcel, now);
        }
    }

    fn handle_parcel(&mut self, slot: usize, parcel: Parcel, now: Time) {
        match parcel {
            Parcel::Evidence(evidence) => self.handle_evidence(slot, evidence, now),
            // There is nowhere to keep a state for a frame that is never saved.
            Parcel::Start { state, .. } | Parcel::Resync { state, .. }
                if !state.frame.is_multiple_of(self.settings.save_interval.into()) => {}
            Parcel::Start { request, state, lineage, records } => {
                self.handle_start((slot, request), state, lineage, records, now);
            }
            Parcel::Admission { request, roll } => self.handle_admission(slot, request, roll),
            Parcel::WantState { request, not_before } => {
                self.remotes[slot].wants_state = Some((request, not_before));
            }
            Parcel::Resync { request, state } => self.handle_resync(slot, request, state),
        }
    }

    pub(super) fn handle_mail(&mut self, slot: usize, payload: &[u8]) -> Result<(), Malformed> {
        let (mut envelope, fragment) = Envelope::open(payload)?;
        let Some(route) = envelope.route else {
            return self.remotes[slot].mail.handle_fragment(envelope, fragment);
        };
        let (from, to) = (usize::from(route.from.0), usize::from(route.to.0));
        // Until the start, a route cannot tell a founder from one that replaces it.
        if self.phase != Phase::Playing
            || !self.is_linked_to_member(slot)
            || !self.others().has(from)
        {
            return Ok(());
        }
        if to == self.layout.local {
            if (route.from, route.to) == (self.route_end(from), self.route_end(to)) {
                return self.remotes[from].mail.handle_fragment(envelope, fragment);
            }
        } else if let Some(hops_left) = route.hops_left.checked_sub(1)
            && self.others().has(to)
            && let Some(next) = self.next_hop(to)
        {
            envelope.route = Some(Route { hops_left, ..route });
            self.remotes[next].mail.relay(envelope.around(fragment));
        }
        Ok(())
    }

    fn route_end(&self, seat: usize) -> (u8, u32) {
        (seat as u8, self.view.roll.tenures[seat].epoch)
    }

    /// The next fragment or acknowledgement for a slot, if one is due, and the link that it takes.
    pub(super) fn poll_mail(&mut self, slot: usize, now: Time) -> Option<(usize, Vec<u8>)> {
        let next = if self.others().has(slot) {
            self.next_hop(slot).filter(|&next| next == slot || self.phase == Phase::Playing)?
        } else {
            // One that has long been silent may have gone, so it is tried only now and then.
            let silence = now.since(self.remotes[slot].door.link()?.last_heard_at());
            let is_due = silence < self.silences.timeout || self.is_new_second();
            (is_due && self.takes_mail(slot)).then_some(slot)?
        };
        let mut path = self.remotes[next].door.link()?.stats();
        let route = (next != slot).then(|| {
            path.rtt = path.rtt.map(|first_hop| first_hop * 3);
            let (from, to) = (self.route_end(self.layout.local), self.route_end(slot));
            Route { from, to, hops_left: self.layout.seats as u8 }
        });
        Some((next, self.remotes[slot].mail.poll_payload(now, &path, route)?))
    }

    /// The first step on a shortest way to a member, going by whom each last said that it hears.
    fn next_hop(&self, to: usize) -> Option<usize> {
        if self.layout.host.is_some() {
            return Some(self.remote_host().unwrap_or(to))
                .filter(|&seat| self.is_linked_to_member(seat));
        }
        let unheard_by = |seat: usize| self.remotes[seat].contact.status.wanted();
        let hears_us =
            |seat| self.is_linked_to_member(seat) && !unheard_by(seat).has(self.layout.local);
        let alive = self.others().filter(|seat| !self.remotes[seat].contact.is_interrupted);
        let (mut reached, mut frontier) = (Seats::only(to), Seats::only(to));
        while !frontier.is_empty() {
            if let Some(next) = frontier.iter().find(|&seat| hears_us(seat)) {
                return Some(next);
            }
            let heard =
                frontier.iter().fold(Seats::NONE, |all, seat| all | (alive - unheard_by(seat)));
            frontier = heard - reached;
            reached = reached | frontier;
        }
        self.is_linked_to_member(to).then_some(to)
    }
}

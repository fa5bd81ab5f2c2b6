//! Takes each datagram to the part of the session that it is for.

use lagstorm_core::bits::{Malformed, expand_u16};
use lagstorm_core::connection::{Packet, Payload, Rejection};
use lagstorm_core::{Input, Snapshot, Time, canonical};

use super::follow::Offer;
use super::{Phase, Session};
use crate::input::{self, Intake};
use crate::remote::{Parting, Remote};
use crate::seats::Seats;
use crate::wire::{self, Brief, Item, Note, Reader, Receipt, Status};
use crate::{DropCause, Event};

/// An overtaken packet has nothing new unless it was sent on the same tick as the newest. Ignoring
/// older ones also keeps a 16-bit anchor from being read as a later frame.
pub(super) const MAX_PACKETS_BEHIND: u64 = 64;

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    #[inline(never)]
    pub(super) fn accept_datagram(
        &mut self,
        now: Time,
        from: &A,
        datagram: &[u8],
    ) -> Result<(), Rejection> {
        self.is_calm = false;
        if self.phase == Phase::Left {
            return Ok(());
        }
        let packet = Packet::parse(datagram).ok_or(Rejection::Malformed)?;
        // A misdirected hello must not link two players that meet only through their host.
        let may_link =
            |&slot: &usize| self.layout.neighbours.has(slot) || self.layout.is_spectator(slot);
        let slot = self.slot_for(from, &packet).filter(may_link).ok_or(Rejection::Foreign)?;
        if packet.claims_to_be_playing() && self.is_rival(slot, packet.claimed_incarnation()) {
            return Err(Rejection::Foreign);
        }
        let remote = &mut self.remotes[slot];
        let (peer, door) = (remote.id, &mut remote.door);
        let was_linked_to = door.incarnation();
        let arrival = door.handle_packet(now, from, &packet, &mut self.credentials)?;
        if let Some(mismatches) = arrival.refusal {
            self.events.push_back(Event::Refused { peer, mismatches });
        } else if arrival.has_linked && door.incarnation() == was_linked_to {
            remote.contact.sequence = 0;
        } else if arrival.has_linked && self.may_be_outlived(slot, was_linked_to, now) {
            self.remotes[slot].door.hang_up();
            return Err(Rejection::Foreign);
        } else if arrival.has_linked {
            self.handle_link(slot, now);
        } else if arrival.has_moved {
            self.events.push_back(Event::AddressChanged { peer });
        }
        let Some(payload) = arrival.payload else {
            self.hear_hello(slot, packet.claimed_incarnation(), arrival.has_linked, now);
            return Ok(());
        };
        self.handle_payload(slot, now, &payload).map_err(|Malformed| Rejection::Malformed)
    }

    /// Whether a process that is playing somewhere is not the one in its seat here. It is then an
    /// older one on the other side of a split, and no restart.
    fn is_rival(&self, slot: usize, incarnation: Option<u64>) -> bool {
        self.phase == Phase::Playing
            && self.others().has(slot)
            && self.view.roll.tenures[slot].incarnation.is_some_and(|it| Some(it) != incarnation)
    }

    /// Whether a process that has just linked may be an older one, whose hello was slower than word
    /// of its successor by way of others. If it is newer, it calls again, and the tenant falls silent.
    fn may_be_outlived(&self, slot: usize, was_linked_to: Option<u64>, now: Time) -> bool {
        let Remote { contact, door, .. } = &self.remotes[slot];
        let is_unmet = |tenant| ![was_linked_to, door.incarnation()].contains(&Some(tenant));
        self.neighbours().has(slot)
            && self.view.roll.tenures[slot].incarnation.is_some_and(is_unmet)
            && contact.time_without_sign(now) < self.silences.stale
    }

    /// Before a match, a hello is routed by its address if it can be: its sender may hold another
    /// roster, and should be told so.
    fn slot_for(&self, from: &A, packet: &Packet) -> Option<usize> {
        let claimed = Some(packet.claimed_sender()).filter(|&slot| self.is_remote(slot));
        let is_at = |slot: &usize| self.remotes[*slot].door.address() == Some(from);
        let is_unlinked = |slot: &usize| self.remotes[*slot].door.link().is_none();
        if packet.claimed_incarnation().is_none() || self.phase == Phase::Playing {
            return claimed;
        }
        let by_address = || (0..self.remotes.len()).filter(is_unlinked).find(is_at);
        claimed.filter(is_at).or_else(by_address).or(claimed)
    }

    fn handle_link(&mut self, slot: usize, now: Time) {
        let incarnation = self.remotes[slot].door.incarnation();
        self.handle_tenant(slot, incarnation, now);
        self.end_feed(slot, now);
        self.lose_source(slot, now);
        let remote = &mut self.remotes[slot];
        remote.address_mail_to(incarnation);
        remote.parting = Parting::default();
        self.events.push_back(Event::Connected { peer: remote.id });
    }

    fn handle_payload(
        &mut self,
        slot: usize,
        now: Time,
        payload: &Payload,
    ) -> Result<(), Malformed> {
        let is_member = self.is_linked_to_member(slot);
        if payload.channel == wire::NOTE_CHANNEL {
            let note = canonical::decode(payload.bytes).map_err(|_| Malformed)?;
            if is_member {
                self.hear_note(slot, note, now);
            }
            self.handle_note(slot, now, note, payload.behind == 0);
            return Ok(());
        }
        if is_member {
            self.hear_directly(slot, now);
        } else if self.is_linked_to_outcast(slot) {
            self.owe_notice(slot);
            return Ok(());
        }
        match payload.channel {
            wire::MAIL_CHANNEL => return self.handle_mail(slot, payload.bytes),
            _ if payload.behind > MAX_PACKETS_BEHIND => {}
            wire::BRIEF_CHANNEL if is_member => return self.handle_brief(slot, payload),
            wire::TICK_CHANNEL | wire::ITEMS_CHANNEL if is_member => {
                return self.handle_tick(slot, now, payload);
            }
            wire::TICK_CHANNEL | wire::ITEMS_CHANNEL | wire::BRIEF_CHANNEL => {
                // It takes this peer to be in its match.
                if self.phase == Phase::Playing {
                    self.owe_notice(slot);
                }
            }
            wire::FOLLOW_CHANNEL => return self.handle_follow(slot, now, payload),
            wire::FEED_CHANNEL => return self.handle_feed(slot, now, payload),
            _ => return Err(Malformed),
        }
        Ok(())
    }

    #[inline]
    pub(super) fn hear_directly(&mut self, seat: usize, now: Time) {
        let contact = &mut self.remotes[seat].contact;
        (contact.heard_directly_at, contact.heard_at) = (now, now);
    }

    /// Other notes may come for ever from one that does not count this peer in its match, so they
    /// count only up to its `due_at`. An offer answers a knock from before this peer joined.
    fn hear_note(&mut self, seat: usize, note: Note, now: Time) {
        let contact = &mut self.remotes[seat].contact;
        if matches!(note, Note::Knock) {
            self.hear_directly(seat, now);
        } else if matches!(note, Note::Offer { .. }) || contact.due_at.is_some() {
            contact.heard_at = now;
        }
    }

    /// A hello may be a replay, so it counts only for a member that has yet to send data or, up to its
    /// `due_at`, to play. One that ends a handshake is fresh, and data may still come on the old link.
    fn hear_hello(&mut self, slot: usize, sender: Option<u64>, has_linked: bool, now: Time) {
        if !self.others().has(slot) || sender != self.view.roll.tenures[slot].incarnation {
            return;
        }
        let Remote { contact, door, .. } = &mut self.remotes[slot];
        let (is_awaited, last_sign) = match self.phase {
            Phase::Playing => (contact.due_at.is_some(), &mut contact.heard_at),
            _ => (door.link().is_some_and(|link| !link.is_mutual()), &mut contact.introduced_at),
        };
        if has_linked || is_awaited {
            *last_sign = now;
        }
    }

    fn owe_notice(&mut self, slot: usize) {
        let parting = &mut self.remotes[slot].parting;
        parting.notices_left = parting.notices_left.max(1);
    }

    fn handle_note(&mut self, slot: usize, now: Time, note: Note, is_newest: bool) {
        let is_founding = matches!(self.phase, Phase::Founding { .. });
        match note {
            Note::Outside { .. } | Note::Offer { .. } if self.layout.is_spectator(slot) => {}
            Note::Outside { epoch, side, .. } if self.phase == Phase::Playing => {
                // One that has yet to hear of our joining says this too.
                let joined_in = self.view.roll.tenures[self.layout.local].epoch;
                if self.is_linked_to_tenant(slot) && epoch >= joined_in {
                    self.remotes[slot].parting.is_playing_apart = true;
                    // A side of several may yet adopt a later join, so its joiner is left to them.
                    let (tenures, is_alone) = (&self.view.roll.tenures, side.len() == 1);
                    let is_later = |seat: usize| tenures[seat].epoch > epoch;
                    let may_adopt = !is_alone && !self.is_host();
                    let later = self.others().filter(|seat| may_adopt && is_later(seat));
                    self.part_from(slot, side | later, now);
                }
            }
            Note::Outside { is_spent, .. } => {
                if is_founding {
                    self.begin_following(now);
                }
                if is_spent {
                    self.reincarnate(now);
                }
            }
            Note::Knock if self.is_linked_to_outcast(slot) => self.owe_notice(slot),
            Note::Knock if self.phase == Phase::Playing && is_newest => {
                self.end_feed(slot, now);
                let is_founder = |seat: usize| self.view.roll.tenures[seat].epoch == 0;
                if self.others().has(slot) && is_founder(slot) && is_founder(self.layout.local) {
                    // A founder that has heard of another match has given up its place in this one.
                    // A joiner cannot tell: founders knock at open seats, and the link may be slow.
                    self.suspect(slot, DropCause::Restarted, now);
                } else {
                    self.remotes[slot].parting.owes_offer = true;
                }
            }
            Note::Knock | Note::Here => {}
            Note::Offer { .. } if is_founding => self.begin_following(now),
            Note::Offer { members, origin } => {
                self.handle_offer(Offer { seat: slot, members, origin }, now)
            }
            Note::Goodbye => self.handle_goodbye(slot, now),
        }
    }

    fn handle_goodbye(&mut self, slot: usize, now: Time) {
        if self.is_linked_to_member(slot) {
            self.handle_tenant(slot, None, now);
        }
        self.end_feed(slot, now);
        self.lose_source(slot, now);
        let remote = &mut self.remotes[slot];
        remote.leaver = remote.door.incarnation();
        remote.door.hang_up();
    }

    #[inline]
    pub(super) fn handle_brief(&mut self, seat: usize, payload: &Payload) -> Result<(), Malformed> {
        let mut at = Reader::new(payload.bytes, self.format);
        let Brief { anchor, count, frame, digest, receipt } =
            Brief::read(&mut at, self.timeline.current())?;
        let status = Status { frame, digest: Some(digest), ..Status::default() };
        self.handle_status(seat, payload.sequence, status, receipt);
        let intake = Intake { through: self.timeline.input_limit(), takes_absences: false };
        let players = &mut self.timeline.players;
        self.streams[seat].read_counted((anchor, count), intake, &mut at.bits, players).map(drop)
    }

    fn handle_tick(&mut self, seat: usize, now: Time, payload: &Payload) -> Result<(), Malformed> {
        let mut at = Reader::new(payload.bytes, self.format);
        at.anchor = expand_u16(at.bits.read(16)? as u16, self.timeline.current());
        let intake = Intake { through: self.timeline.input_limit(), takes_absences: false };
        if payload.channel == wire::TICK_CHANNEL {
            let status = Status::read(&mut at, &mut self.spare_wants)?;
            let receipt = Receipt::read(&mut at)?;
            self.handle_status(seat, payload.sequence, status, receipt);
            let has_items = at.bits.read_bool()?;
            let players = &mut self.timeline.players;
            let unread = self.streams[seat].read(at.anchor, intake, &mut at.bits, players)?;
            if !has_items {
                return Ok(());
            }
            input::skip(unread, &mut at.bits)?;
        }
        while let Some(item) = Item::read(&mut at)? {
            match item {
                Item::Section { seat: of, after } => {
                    let is_taken =
                        self.present_remotes().has(of) && (of == seat || !self.is_host());
                    let intake =
                        Intake { through: if is_taken { intake.through } else { 0 }, ..intake };
                    self.read_section(of, after, intake, &mut at)?;
                }
                Item::Report { seat: of, incarnation, status } => {
                    self.handle_report(of, incarnation, status, now);
                }
                Item::Change(before, change) => {
                    if before == self.view.roll.lineage && self.is_to_be_obeyed(seat) {
                        self.decided = Some((seat, before, change));
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn read_section(
        &mut self,
        seat: usize,
        after: u64,
        intake: Intake,
        at: &mut Reader,
    ) -> Result<(), Malformed> {
        let players = &mut self.timeline.players;
        let unread = self.streams[seat].read(after, intake, &mut at.bits, players)?;
        input::skip(unread, &mut at.bits)
    }

    #[inline(always)]
    fn handle_status(&mut self, seat: usize, sequence: u64, status: Status, receipt: Receipt) {
        let tenures = &self.view.roll.tenures;
        // A joiner races to its first frame, which says nothing of its clock.
        let are_both_under_way = status.frame + 1 >= tenures[seat].first_frame
            && self.timeline.current() + 1 >= tenures[self.layout.local].first_frame;
        let remote = &mut self.remotes[seat];
        if sequence > remote.contact.sequence {
            remote.contact.sequence = sequence;
            if status.digest.is_some() {
                remote.contact.acknowledge(receipt.ack);
            }
            if are_both_under_way {
                remote.contact.lead.handle_report(status.frame, receipt.lead);
            }
            if !status.wants.is_empty() {
                std::mem::swap(&mut self.spare_wants, &mut remote.contact.status.wants);
            }
            remote.contact.take_status(status, self.layout.local);
            remote.feed = None;
        }
    }

    /// Takes a status that a third peer has passed on.
    fn handle_report(&mut self, seat: usize, incarnation: u64, status: Status, now: Time) {
        let is_awaited =
            self.neighbours().has(seat) && self.remotes[seat].leaver != Some(incarnation);
        if !is_awaited || status.trouble.is_none() {
            return;
        }
        let tenant = *self.view.roll.tenures[seat].incarnation.get_or_insert(incarnation);
        let remote = &mut self.remotes[seat];
        remote.address_mail_to(Some(tenant));
        if tenant != incarnation {
            // Before the start, the peer in between may know of a restart that this one does not.
            let is_gone = remote.contact.time_without_sign(now) >= self.silences.stale;
            if self.phase != Phase::Playing && is_gone {
                remote.door.keep_only(Some(incarnation));
                remote.restart_mail(Some(incarnation));
                self.handle_tenant(seat, Some(incarnation), now);
                self.remotes[seat].contact.introduced_at = now;
            }
        } else if remote.contact.direct_silence(now) >= self.silences.bridge
            && remote.contact.take_status(status, self.layout.local)
        {
            remote.contact.heard_at = now;
        }
    }

    /// Takes the news that a member has dropped this peer, and plays on with `side`.
    pub(super) fn part_from(&mut self, seat: usize, side: Seats, now: Time) {
        if self.others().has(seat) {
            for seat in std::iter::once(seat).chain(side.iter()) {
                self.suspect(seat, DropCause::DroppedUs, now);
            }
        }
    }
}

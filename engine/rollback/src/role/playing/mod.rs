//! A member of a match. The agreement is [`Membership`]'s; this carries out what it decides.

mod detours;
mod fast_path;
mod feed;
mod frames;
mod guests;
mod members;
mod routes;
mod statuses;

use std::time::Duration;

use frames::Holdings;
use guests::Guests;
use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::Payload;
use lagstorm_core::{Frame, Input, PlayerId, Snapshot, Time, canonical};
use members::Members;
use statuses::Round;

use super::lanes;
use crate::context::Context;
use crate::desync::{Jury, Resync, Watches};
use crate::membership::{Change, Cut, Effect, Membership, Motion, Seat, View};
use crate::seats::Seats;
use crate::wire::{self, ControlMessage, Note};
use crate::{DropCause, Error, Event, OnDesync, Tick};

/// An expelled member that has not sent its last inputs by then is dropped without them.
const EXPULSION_PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Playing<I> {
    pub(crate) membership: Membership,
    members: Members,
    guests: Guests,
    round: Round,
    pub(crate) watches: Watches<I>,
    resync: Resync,
    /// The expelled members whose last frame has come. They are out, though not yet of the view.
    finished: Seats,
    is_expelled: bool,
    /// A founder plays no frame before this tick.
    first_tick: u64,
    /// When the [`fast_path`] ends.
    pub(crate) fast_until: Time,
    #[cfg(test)]
    pub(crate) has_fast_path: bool,
}

impl<I: Input> Playing<I> {
    pub(super) fn new<S: Snapshot, A: Clone + PartialEq>(
        cx: &mut Context<I, S, A>,
        view: View,
        now: Time,
    ) -> Box<Self> {
        let (layout, slots, present) = (&cx.config.layout, cx.peers.slots().len(), view.present);
        let mut playing = Box::new(Self {
            first_tick: cx.ticks + frames::opening_wait(cx, &view),
            members: Members::new(layout.seats),
            membership: Membership::new(view, layout.local, layout.host),
            guests: Guests::new(slots),
            round: Round::default(),
            watches: Watches::new(slots),
            resync: Resync::default(),
            finished: Seats::NONE,
            is_expelled: false,
            fast_until: Time::ZERO,
            #[cfg(test)]
            has_fast_path: true,
        });
        for seat in 0..layout.seats {
            match present.has(seat) {
                true => playing.seat(cx, seat, now),
                false => cx.simulation.set_absent_through(seat, u64::MAX),
            }
        }
        let is_guest = |&slot: &usize| cx.peers.is_linked(slot) && !present.has(slot);
        cx.peers.slots().filter(is_guest).for_each(|slot| playing.guests.add(slot));
        playing.carry_out_effects(cx, now);
        playing
    }

    /// The players' peers and the host that are in the match.
    pub(crate) fn present(&self) -> Seats {
        self.membership.view().present - self.finished
    }

    /// Votes to close a seat, or to reopen it.
    pub(crate) fn vote(&mut self, seat: usize, wants_closed: bool) {
        self.fast_until = Time::ZERO;
        self.membership.vote(seat, wants_closed);
    }

    pub(super) fn is_expelled(&self) -> bool {
        self.is_expelled
    }

    /// Whether a slot's link is to a fellow, or to a process that was one and has not asked to return.
    pub(super) fn is_or_was_a_member<S, A: Clone + PartialEq>(
        &self,
        cx: &Context<I, S, A>,
        slot: usize,
    ) -> bool {
        let is_seated = cx
            .peers
            .link(slot)
            .is_some_and(|it| self.membership.view().has_seated(slot, it.process()));
        match self.membership.seat(slot) {
            None | Some(Seat::Vacant) => false,
            Some(Seat::Closed) => true,
            Some(_) => is_seated,
        }
    }

    /// `None` if the slot has no claim that a follower's would not have.
    pub(super) fn may_replace<S, A: Clone + PartialEq>(
        &self,
        cx: &Context<I, S, A>,
        slot: usize,
        now: Time,
    ) -> Option<bool> {
        match self.membership.fellows().has(slot) {
            true => Some(self.members.is_gone(&self.membership, slot, cx.config.silences, now)),
            false => self.is_or_was_a_member(cx, slot).then_some(true),
        }
    }

    pub(super) fn handle_link<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        now: Time,
    ) {
        self.fast_until = Time::ZERO;
        let process = cx.peers.process_in(slot);
        if process.is_some_and(|it| self.membership.view().has_seated(slot, it)) {
            return;
        }
        self.membership.suspect(slot, process.map_or(DropCause::Left, |_| DropCause::Restarted));
        self.carry_out_effects(cx, now);
        self.guests.forget(cx, &mut self.watches, slot);
        if process.is_some() {
            self.guests.add(slot);
        }
    }

    #[inline]
    pub(super) fn handle_data<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        (slot, channel): (usize, u8),
        payload: Option<Payload>,
        now: Time,
    ) -> Result<(), Malformed> {
        let is_fellow = channel != wire::NOTE_CHANNEL
            && self.members.hear(slot, channel < wire::FRAGMENT_CHANNEL, now);
        let Some(payload) = payload else { return Ok(()) };
        if is_fellow && channel == wire::COMPACT_CHANNEL {
            return statuses::read_compact(self, cx, slot, &payload, now);
        }
        self.fast_until = Time::ZERO;
        self.handle_other_data(cx, slot, &payload, now)
    }

    #[inline(never)]
    fn handle_other_data<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        payload: &Payload,
        now: Time,
    ) -> Result<(), Malformed> {
        let is_fellow = self.membership.fellows().has(slot);
        match payload.channel {
            ..wire::COMPACT_CHANNEL if is_fellow => {
                let read = statuses::read_in_full(self, cx, slot, payload, now);
                self.carry_out_effects(cx, now);
                read?
            }
            wire::ROUTED_CHANNEL if is_fellow => routes::handle(self, cx, payload.bytes, now)?,
            wire::MEMBER_FRAGMENT_CHANNEL if is_fellow => lanes::handle(cx, slot, payload)?,
            // It takes this peer to be in its match.
            ..wire::FRAGMENT_CHANNEL => self.guests.owe_eviction(slot),
            wire::FRAGMENT_CHANNEL if is_fellow || !self.is_or_was_a_member(cx, slot) => {
                lanes::handle(cx, slot, payload)?
            }
            wire::NOTE_CHANNEL => {
                let note = canonical::decode(payload.bytes).map_err(|_| Malformed)?;
                self.handle_note(cx, slot, &note, payload.behind == 0, now);
            }
            // A follower that is not fed looks for a source again, and that voids what it asked before.
            wire::FEED_CHANNEL
                if guests::is_for_the_host(&self.membership, slot)
                    || (!is_fellow && self.is_or_was_a_member(cx, slot)) => {}
            wire::FEED_CHANNEL if payload.behind == 0 => {
                self.guests.handle_follow(cx, &mut self.watches, slot, payload, now)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn handle_note<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        note: &Note,
        is_newest: bool,
        now: Time,
    ) {
        let was_seated =
            cx.peers.process_in(slot).is_some_and(|it| self.membership.view().has_seated(slot, it));
        // One that has dropped this member is not playing with it, however often it says so.
        if !matches!(note, Note::Eviction { .. }) {
            self.members.hear(slot, false, now);
        }
        match *note {
            // The seat is not vacated for a founder, or a stale welcome would be sent again.
            Note::Proposal(_) if is_newest => self.guests.owe_offer(cx, &mut self.watches, slot),
            Note::JoinRequest if is_newest => {
                self.membership.vacate(slot);
                self.guests.owe_offer(cx, &mut self.watches, slot);
            }
            Note::Eviction { epoch, side, is_expelled } if was_seated => {
                let is_obeyed = self.membership.fellows().has(slot)
                    && self.membership.remote_host().is_none_or(|it| it == slot);
                let view = self.membership.view();
                let is_out = view.closed.has(cx.local()) || self.membership.fellows().is_empty();
                let is_since_joining = epoch >= view.occupant(cx.local()).epoch;
                // Once it has been dropped, it will never hear of this member's joining.
                let is_dropped = !view.present.has(slot);
                if is_expelled && is_since_joining && (is_obeyed || is_out) {
                    self.is_expelled = true;
                } else if self.membership.hear_eviction(slot, epoch, side) || is_dropped {
                    self.carry_out_effects(cx, now);
                    let is_fellow = self.membership.fellows().has(slot);
                    if is_fellow {
                        self.members[slot].has_dropped_us = true;
                    }
                    self.guests.note_split(slot, is_fellow, now);
                }
            }
            _ => {}
        }
    }

    /// All of a tick but its frames.
    #[inline]
    pub(super) fn update<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) {
        self.resync.begin_tick(cx, &mut self.watches);
        let mut needed_from = match self.guests.is_empty() {
            true => u64::MAX,
            false => self.guests.compare_checksums(cx, &mut self.watches, now),
        };
        for seat in self.judges().iter() {
            let digest = self.membership.status(seat).and_then(|status| status.digest);
            needed_from = needed_from.min(self.watches.compare(cx, seat, digest, now));
        }
        let timeline = &mut cx.simulation.timeline;
        timeline.history.release_before(needed_from.min(timeline.confirmed_save()));
        if cx.peers.is_busy {
            cx.peers.slots().for_each(|slot| self.read_lanes(cx, slot, now));
        }
        if self.round.detours.update(cx, self.membership.fellows(), now) {
            self.agree(cx, now);
        } else if now >= self.fast_until {
            self.fast_until = fast_path::lasts_until(self, cx);
            if now >= self.fast_until {
                self.agree(cx, now);
            }
        }
        let has_guests = !self.guests.is_empty() || self.membership.is_host();
        if (has_guests || cx.simulation.has_spent_inputs()) && !self.is_expelled {
            self.serve_guests(cx, now);
        }
    }

    /// The members that this one compares checksums with.
    #[inline]
    fn judges(&self) -> Seats {
        self.membership.remote_host().map_or(self.membership.fellows(), Seats::only)
    }

    #[inline(never)]
    fn read_lanes<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        now: Time,
    ) {
        while let Some(message) = lanes::read(cx, slot) {
            match message {
                ControlMessage::Evidence(evidence) => {
                    self.watches.handle_evidence(cx, slot, evidence, now)
                }
                ControlMessage::WantState { request, not_before } => {
                    self.watches.handle_state_request(slot, request, not_before);
                }
                ControlMessage::Resync { request, state } => {
                    self.resync.handle_state(slot, request, state, cx.ticks)
                }
                _ => {}
            }
        }
    }

    /// Acts on silences, and on what the fellows report.
    #[inline(never)]
    fn agree<S: Snapshot, A: Clone + PartialEq>(&mut self, cx: &mut Context<I, S, A>, now: Time) {
        self.fast_until = Time::ZERO;
        self.members.update(cx, &mut self.membership, self.finished, now);
        if self.membership.is_settled() {
            return;
        }
        let view = self.membership.view();
        for seat in (view.closed & view.present).without(cx.local()).iter() {
            self.see_out(cx, seat, now);
        }
        self.membership.update(&Holdings::of(cx, &self.membership, &self.members));
        // One that is on its way out needs no word of it from those that it has lost.
        self.is_expelled |=
            self.membership.view().closed.has(cx.local()) && self.membership.fellows().is_empty();
        if !self.is_expelled {
            self.carry_out_effects(cx, now);
        }
    }

    /// An expelled member's last frame has been agreed, so the match need not wait for its drop.
    fn see_out<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        seat: usize,
        now: Time,
    ) {
        let last_frame = self.membership.view().occupant(seat).last_frame;
        if !self.finished.has(seat) && cx.simulation.streams[seat].held() >= last_frame {
            self.finished = self.finished.with(seat);
            cx.simulation.set_absent_through(seat, u64::MAX);
            let (peer, last_frame) = (cx.id(seat), Frame::new(last_frame));
            cx.events.push_back(Event::Dropped { peer, last_frame, cause: DropCause::Expelled });
        }
        let patience = EXPULSION_PATIENCE.max(cx.config.silences.begin);
        if self.finished.has(seat) || self.members.holds_up_its_expulsion(seat, patience, now) {
            self.membership.suspect(seat, DropCause::Expelled);
        }
    }

    #[inline]
    fn carry_out_effects<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) {
        while let Some(effect) = self.membership.poll_effect() {
            self.carry_out(cx, effect, now);
        }
    }

    #[cold]
    fn carry_out<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        effect: Effect,
        now: Time,
    ) {
        match effect {
            Effect::Parted { seat, cause, digest } => {
                let is_linked = self.is_or_was_a_member(cx, seat);
                if cause != DropCause::Split && is_linked {
                    if self.watches.has(seat) {
                        self.watches.compare(cx, seat, digest, now);
                    }
                    self.read_lanes(cx, seat, now);
                }
                self.watches.end(cx, seat, "was dropped before it sent its state");
                self.members.remove(seat);
                if is_linked {
                    cx.peers.abandon_control(seat);
                    self.guests.evict(seat, (cause != DropCause::Left).then_some(now));
                }
                // While the host decided, a player's goodbye was left to it. A joiner whose own effect
                // is still to come has no link yet, and no record here.
                let has_left = |seat| cx.peers.process_in(seat).is_none();
                for seat in self.members.seats().filter(has_left).iter() {
                    self.membership.suspect(seat, DropCause::Left);
                }
            }
            Effect::Applied(Change::Drop(cuts)) => {
                for Cut { seat, last_frame, cause } in cuts {
                    let (seat, last_frame) = (usize::from(seat), Frame::new(last_frame));
                    if !self.finished.has(seat) {
                        let is_expelled =
                            self.membership.view().occupant(seat).last_frame < u64::MAX;
                        let cause = if is_expelled { DropCause::Expelled } else { cause };
                        cx.simulation.set_absent_through(seat, u64::MAX);
                        cx.events.push_back(Event::Dropped {
                            peer: cx.id(seat),
                            last_frame,
                            cause,
                        });
                    }
                    self.finished = self.finished.without(seat);
                }
            }
            Effect::Applied(Change::Carry(motion, first_frame)) => {
                for seat in (motion.toggles - self.membership.view().closed).iter() {
                    cx.events.push_back(Event::Reopened { peer: cx.id(seat) });
                }
                if let Some(seat) = motion.joiner().map(|joiner| usize::from(joiner.seat)) {
                    let (peer, first_frame) = (cx.id(seat), Frame::new(first_frame));
                    cx.events.push_back(Event::Joined { peer, first_frame });
                    self.seat(cx, seat, now);
                }
            }
        }
    }

    /// Begins dealing with the process that the view gives a seat to.
    fn seat<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        seat: usize,
        now: Time,
    ) {
        let occupant = *self.membership.view().occupant(seat);
        cx.simulation.set_absent_through(seat, occupant.first_frame - 1);
        if seat == cx.local() {
            return;
        }
        if cx.peers.expect(seat, occupant.process, now) {
            self.guests.forget(cx, &mut self.watches, seat);
        }
        self.guests.welcome(seat);
        self.members.add(cx, &self.membership, seat, now);
        if cx.peers.process_in(seat).is_none() {
            self.membership.suspect(seat, DropCause::Left);
        }
    }

    #[inline(never)]
    fn serve_guests<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) {
        let needed_after = self.members.update_stable(cx, &self.membership);
        let is_silent = |seat| now.since(self.members[seat].heard_at) >= cx.config.silences.stale;
        let source = feed::Source {
            membership: &self.membership,
            members: &self.members,
            silent: self.membership.fellows().filter(is_silent),
            is_in_doubt: self.resync.is_in_doubt(),
        };
        let (needed_by_guests, candidate) = self.guests.update(cx, &mut self.watches, &source, now);
        cx.simulation.discard_inputs(needed_after.min(needed_by_guests));
        if candidate.is_some() {
            self.fast_until = Time::ZERO;
            let holdings = Holdings::of(cx, &self.membership, &self.members);
            self.membership.back(Motion { candidate, toggles: Seats::NONE }, &holdings);
        }
    }

    #[inline]
    pub(super) fn play<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
        press: impl FnMut(PlayerId) -> I,
    ) -> Result<Tick, Error> {
        if cx.ticks < self.first_tick {
            return Ok(frames::wait_to_open(cx));
        }
        let is_fast = now < self.fast_until;
        let tick = frames::play(cx, &self.membership, &self.members, (now, is_fast), press)?;
        if cx.config.settings.on_desync == OnDesync::Resync {
            let jury = match self.membership.remote_host() {
                _ if self.membership.is_host() => Jury::Prevails(self.judges()),
                Some(_) => Jury::DefersTo(self.judges()),
                None => Jury::Votes(self.judges(), self.round.status.requested()),
            };
            self.resync.end_tick(cx, &mut self.watches, jury);
            if self.resync.needs_vote() {
                self.fast_until = Time::ZERO;
            }
        }
        Ok(tick)
    }

    #[inline]
    pub(super) fn send_round<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) {
        let Self { round, membership, members, .. } = self;
        round.note_progress(cx);
        if now < self.fast_until {
            round.send_routine(cx, membership, members, now);
        } else {
            self.fast_until = Time::ZERO;
            round.send(cx, membership, members, &self.resync, now);
        }
        if !self.guests.is_empty() {
            self.guests.send_round(cx, &self.membership, self.members.stable, now);
        }
    }

    pub(super) fn send_fragments<S: Snapshot, A: Clone + PartialEq>(
        &self,
        cx: &mut Context<I, S, A>,
        seat: usize,
        now: Time,
    ) {
        if self.membership.fellows().has(seat) {
            routes::send_fragments(self, cx, seat, now);
        }
    }

    /// The spectators that get the match from this member.
    pub(crate) fn spectators<S, A>(&self, cx: &Context<I, S, A>) -> impl Iterator<Item = usize> {
        self.guests.followers().filter(|&slot| cx.config.layout.is_spectator(slot))
    }

    pub(super) fn stop_watching<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        reason: &str,
    ) {
        self.guests.compare_checksums(cx, &mut self.watches, Time::ZERO);
        for slot in cx.peers.slots() {
            if self.judges().has(slot) {
                let digest = self.membership.status(slot).and_then(|status| status.digest);
                self.watches.compare(cx, slot, digest, Time::ZERO);
            }
            self.read_lanes(cx, slot, Time::ZERO);
            self.watches.end(cx, slot, reason);
        }
    }

    pub(super) fn check_invariants<S: Snapshot, A: Clone + PartialEq>(
        &self,
        cx: &Context<I, S, A>,
    ) {
        self.membership.check_invariants();
        assert!(
            self.fast_until <= fast_path::lasts_until(self, cx),
            "the fast path outlasts routine"
        );
        let (view, fellows) = (self.membership.view(), self.membership.fellows());
        assert_eq!(self.members.seats(), fellows, "something is kept for one that is no fellow");
        assert!(
            (self.finished - (view.closed & view.present)).is_empty(),
            "one that may stay is out"
        );
        for seat in fellows.iter() {
            let linked = cx.peers.link(seat).map(|link| link.process());
            assert_eq!(
                linked,
                Some(view.occupant(seat).process),
                "a seat's link is to another process"
            );
        }
        assert!(
            cx.simulation.timeline.confirmed() <= self.membership.last_confirmable(),
            "a promise is broken"
        );
    }
}

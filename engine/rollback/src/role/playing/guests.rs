//! What a member owes to the processes that are not playing with it.

use std::time::Duration;

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::Payload;
use lagstorm_core::{Input, Snapshot, Time};

use super::feed::{Feed, Source};
use crate::Event;
use crate::context::Context;
use crate::desync::Watches;
use crate::membership::{Candidate, Membership, Seat};
use crate::peers::IDLE_DIAL;
use crate::wire::{Follow, JoinOffer, Note, Reader, RelayQueue};

/// How often a dropped process is told so, to find out whether the match has split.
const PROBE_INTERVAL: Duration = Duration::from_secs(1);

/// Further spectators wait their turn for a state, so that a crowd cannot use up memory.
const MAX_SPECTATOR_TRANSFERS: usize = 4;

/// It lasts for as long as one process has the slot.
#[derive(Default)]
struct Guest {
    owes_offer: bool,
    owes_eviction: bool,
    /// Set if it was dropped, and may only be out of reach.
    next_probe: Option<Time>,
    /// Set once it is known to play on by itself, to whether the game has been told.
    split: Option<bool>,
    feed: Option<Feed>,
}

pub(super) struct Guests {
    by_slot: Vec<Option<Box<Guest>>>,
    count: usize,
    queue: RelayQueue,
}

impl Guests {
    pub(super) fn new(slots: usize) -> Self {
        Self { by_slot: (0..slots).map(|_| None).collect(), count: 0, queue: RelayQueue::default() }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn guest(&mut self, slot: usize) -> &mut Guest {
        self.count += usize::from(self.by_slot[slot].is_none());
        self.by_slot[slot].get_or_insert_default()
    }

    fn feeds(&self) -> impl Iterator<Item = (usize, &Feed)> {
        self.by_slot
            .iter()
            .enumerate()
            .filter_map(|(slot, it)| Some((slot, it.as_ref()?.feed.as_ref()?)))
    }

    pub(super) fn followers(&self) -> impl Iterator<Item = usize> {
        self.feeds().map(|(slot, _)| slot)
    }

    /// The slot's process has gone, or has begun to play here.
    #[cold]
    pub(super) fn forget<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        watches: &mut Watches<I>,
        slot: usize,
    ) {
        self.end_feed(cx, watches, slot);
        self.count -= usize::from(self.by_slot[slot].take().is_some());
    }

    /// The slot's process has been given its seat. It may still need its feed.
    pub(super) fn welcome(&mut self, slot: usize) {
        if let Some(guest) = self.by_slot[slot].as_deref_mut() {
            *guest = Guest { feed: guest.feed.take(), ..Guest::default() };
        }
    }

    /// A process has been linked with, and is called if it falls silent.
    pub(super) fn add(&mut self, slot: usize) {
        self.guest(slot);
    }

    pub(super) fn evict(&mut self, slot: usize, next_probe: Option<Time>) {
        let guest = self.guest(slot);
        *guest = Guest { next_probe, split: guest.split, ..Guest::default() };
    }

    pub(super) fn owe_eviction(&mut self, slot: usize) {
        self.guest(slot).owes_eviction = true;
    }

    /// The slot's process plays on by itself, and is to find out that this one does too.
    pub(super) fn note_split(&mut self, slot: usize, is_fellow: bool, now: Time) {
        let guest = self.guest(slot);
        guest.split.get_or_insert(false);
        guest.next_probe = guest.next_probe.or(Some(now).filter(|_| !is_fellow));
    }

    pub(super) fn owe_offer<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        watches: &mut Watches<I>,
        slot: usize,
    ) {
        self.end_feed(cx, watches, slot);
        self.guest(slot).owes_offer = true;
    }

    pub(super) fn handle_follow<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        watches: &mut Watches<I>,
        slot: usize,
        payload: &Payload,
        now: Time,
    ) -> Result<(), Malformed> {
        let reader = || Reader::new(payload.bytes, cx.config.format);
        if !Follow::is(reader()) {
            return Ok(());
        }
        let follow = Follow::read(&mut reader(), &mut cx.spare_requests)?;
        match &mut self.guest(slot).feed {
            Some(feed) if feed.follow.request == follow.request => {
                (cx.spare_requests, feed.heard_at) =
                    (std::mem::replace(&mut feed.follow, follow).requests, now);
            }
            feed => match feed.replace(Feed::new(follow, now)) {
                Some(old) => stop_feeding(cx, watches, slot, &old),
                None if cx.config.layout.is_spectator(slot) => {
                    cx.events.push_back(Event::SpectatorJoined { peer: cx.id(slot) })
                }
                None => {}
            },
        }
        Ok(())
    }

    fn end_feed<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        watches: &mut Watches<I>,
        slot: usize,
    ) {
        if let Some(feed) = self.by_slot[slot].as_mut().and_then(|guest| guest.feed.take()) {
            stop_feeding(cx, watches, slot, &feed);
            if cx.config.layout.is_spectator(slot) {
                cx.events.push_back(Event::SpectatorLeft { peer: cx.id(slot) });
            }
        }
    }

    /// Compares with the spectators, and gives the oldest frame that must be kept for them.
    #[inline(never)]
    pub(super) fn compare_checksums<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &self,
        cx: &mut Context<I, S, A>,
        watches: &mut Watches<I>,
        now: Time,
    ) -> u64 {
        let seats = cx.config.layout.seats;
        let spectators = self.feeds().filter(|(slot, feed)| *slot >= seats && feed.sends_inputs());
        spectators
            .map(|(slot, feed)| watches.compare(cx, slot, feed.follow.digest, now))
            .fold(u64::MAX, u64::min)
    }

    /// Gives the frame after which followers may still need inputs, and any joiner that is ready.
    pub(super) fn update<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        watches: &mut Watches<I>,
        source: &Source,
        now: Time,
    ) -> (u64, Option<Candidate>) {
        let (mut needed_after, mut candidate) = (u64::MAX, None);
        let mut transfers = self.feeds().filter(|(_, feed)| feed.is_transferring()).count();
        for slot in 0..self.by_slot.len() {
            let Some(guest) = self.by_slot[slot].as_deref_mut() else { continue };
            let view = source.membership.view();
            if guest.split == Some(false) && !(view.present | view.closed).has(slot) {
                guest.split = Some(true);
                cx.events.push_back(Event::Split { peer: cx.id(slot) });
            }
            let Some(feed) = &mut guest.feed else { continue };
            let was_transferring = feed.is_transferring();
            let has_turn =
                transfers < MAX_SPECTATOR_TRANSFERS || !cx.config.layout.is_spectator(slot);
            candidate = candidate.max(feed.update(cx, source, slot, has_turn));
            transfers += usize::from(feed.is_transferring() && !was_transferring);
            needed_after = needed_after.min(feed.needs_after());
            if now.since(feed.heard_at) >= cx.config.silences.timeout.max(cx.config.silences.stale)
            {
                self.end_feed(cx, watches, slot);
            }
        }
        (needed_after, candidate)
    }

    #[inline(never)]
    pub(super) fn send_round<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        membership: &Membership,
        stable: u64,
        now: Time,
    ) {
        let (view, side) = (membership.view(), membership.fellows().with(cx.local()));
        for (slot, guest) in self.by_slot.iter_mut().enumerate() {
            let Some(guest) = guest.as_deref_mut() else { continue };
            let is_probed = guest.next_probe.is_some_and(|at| now >= at);
            if is_probed {
                guest.next_probe = Some(now + PROBE_INTERVAL);
            }
            if std::mem::take(&mut guest.owes_eviction) || is_probed {
                let note = Note::Eviction {
                    epoch: view.id.epoch,
                    side,
                    is_expelled: view.closed.has(slot)
                        || cx.peers.process_in(slot).is_some_and(|it| view.has_expelled(slot, it)),
                };
                cx.peers.send_note(slot, now, &note);
            }
            if let Some(note) = std::mem::take(&mut guest.owes_offer)
                .then(|| answer(membership, slot, side.len()))
                .flatten()
            {
                cx.peers.send_note(slot, now, &note);
            }
            if let Some(feed) = &guest.feed {
                feed.send(cx, &mut self.queue, slot, (membership.log(), stable), now);
            }
            // Whoever has fallen silent, or its successor, may have lost this member's address.
            if cx.peers.is_linked(slot) {
                cx.peers.dial_if_in_doubt(slot, now, cx.config.silences.stale, IDLE_DIAL);
            }
        }
    }
}

/// What a slot that asks to join is told, if anything.
fn answer(membership: &Membership, slot: usize, members: usize) -> Option<Note> {
    let view = membership.view();
    match membership.seat(slot) {
        Some(Seat::Closed) => Some(Note::SeatClosed),
        Some(_) if is_for_the_host(membership, slot) => None,
        Some(Seat::Suspect(_)) => None,
        seat => {
            let is_to_a_founder = seat == Some(&Seat::Joining) && view.occupant(slot).epoch == 0;
            Some(Note::JoinOffer(JoinOffer {
                members: members as u8,
                origin: view.origin,
                is_to_a_founder,
            }))
        }
    }
}

/// Whether only this member's host can give the slot a seat.
pub(super) fn is_for_the_host(membership: &Membership, slot: usize) -> bool {
    membership.seat(slot).is_some() && membership.remote_host().is_some_and(|host| host != slot)
}

fn stop_feeding<I: Input, S: Snapshot, A: Clone + PartialEq>(
    cx: &mut Context<I, S, A>,
    watches: &mut Watches<I>,
    slot: usize,
    feed: &Feed,
) {
    let is_spectator = cx.config.layout.is_spectator(slot);
    if is_spectator {
        watches.end(cx, slot, "stopped watching before it sent its state");
    }
    // A joiner that has its state may be playing by now, and be owed the evidence of a desync.
    if is_spectator || feed.is_transferring() {
        cx.peers.abandon_control(slot);
    }
}

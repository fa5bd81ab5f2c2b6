//! What a session is doing. Each role owns what only it needs. `docs/protocol.md` has the diagram.

mod following;
mod lanes;
mod left;
mod playing;
mod search;
mod starting;

pub(crate) use following::Following;
use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::Payload;
use lagstorm_core::{Input, PlayerId, Snapshot, Time, canonical};
use left::Left;
pub(crate) use playing::Playing;
use starting::Starting;

use crate::context::Context;
use crate::seats::Seats;
use crate::{Error, Tick, wire};

pub(crate) enum Role<I> {
    /// A founder that waits for the others.
    Starting(Box<Starting>),
    /// A spectator, or a process on its way to a seat.
    Following(Box<Following<I>>),
    Playing(Box<Playing<I>>),
    Left(Left),
}

impl<I: Input> Role<I> {
    pub(crate) fn new<S: Snapshot, A: Clone + PartialEq>(cx: &Context<I, S, A>) -> Self {
        match cx.config.layout.founders.has(cx.local()) {
            true => Self::Starting(Starting::new(cx)),
            false => Self::Following(Following::new(cx)),
        }
    }

    #[inline]
    fn turn_into(&mut self, next: Option<Self>) {
        if let Some(next) = next {
            *self = next;
        }
    }

    #[inline]
    pub(crate) fn tick<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
        press: impl FnMut(PlayerId) -> I,
    ) -> Result<Tick, Error> {
        if !matches!(self, Self::Playing(_)) {
            self.move_on(cx, now);
        }
        match self {
            Self::Playing(playing) => {
                playing.update(cx, now);
                if !playing.is_expelled() {
                    return playing.play(cx, now, press);
                }
                self.leave(cx, "had not answered when this peer was expelled");
                cx.events.push_back(crate::Event::Expelled);
                Ok(Tick::Left)
            }
            Self::Following(following) => Ok(following.play_along(cx, now)),
            Self::Starting(_) => Ok(Tick::Connecting),
            Self::Left(_) => Ok(Tick::Left),
        }
    }

    /// A role that follows from this one begins on the same tick.
    #[inline(never)]
    fn move_on<S: Snapshot, A: Clone + PartialEq>(&mut self, cx: &mut Context<I, S, A>, now: Time) {
        if let Self::Starting(starting) = self {
            let next = starting.update(cx, now);
            self.turn_into(next);
        }
        if let Self::Following(following) = self {
            let next = following.update(cx, now);
            self.turn_into(next);
        }
    }

    /// Whether a process that answers a challenge may take a slot from the one that has it.
    pub(crate) fn may_replace<S, A: Clone + PartialEq>(
        &self,
        cx: &Context<I, S, A>,
        slot: usize,
        now: Time,
    ) -> bool {
        let has_left = cx.peers.process_in(slot).is_none();
        let is_gone = has_left || cx.peers.silence(slot, now) >= cx.config.silences.stale;
        match self {
            Self::Starting(starting) => is_gone && (has_left || starting.has_lost(cx, slot, now)),
            Self::Playing(playing) => playing.may_replace(cx, slot, now).unwrap_or(is_gone),
            Self::Following(_) | Self::Left(_) => is_gone,
        }
    }

    /// A slot's link has been established or closed.
    pub(crate) fn handle_link<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        now: Time,
    ) {
        match self {
            Self::Starting(starting) => starting.handle_link(cx, slot),
            Self::Following(following) => following.lose_source(cx, slot, now),
            Self::Playing(playing) => playing.handle_link(cx, slot, now),
            Self::Left(_) => {}
        }
    }

    /// `payload` is `None` for a piece of one.
    #[inline]
    pub(crate) fn handle_data<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        (slot, channel): (usize, u8),
        payload: Option<Payload>,
        now: Time,
    ) -> Result<(), Malformed> {
        if let Self::Playing(playing) = self {
            return playing.handle_data(cx, (slot, channel), payload, now);
        }
        payload.map_or(Ok(()), |payload| self.handle_from_outside(cx, slot, &payload, now))
    }

    #[inline(never)]
    fn handle_from_outside<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        payload: &Payload,
        now: Time,
    ) -> Result<(), Malformed> {
        let note = || canonical::decode(payload.bytes).map_err(|_| Malformed);
        match (payload.channel, &mut *self) {
            (wire::FRAGMENT_CHANNEL | wire::MEMBER_FRAGMENT_CHANNEL, _) => {
                lanes::handle(cx, slot, payload)?
            }
            _ if cx.config.layout.is_spectator(slot) => {}
            (wire::NOTE_CHANNEL, Self::Starting(starting)) => {
                starting.handle_note(cx, slot, note()?, now)
            }
            (wire::NOTE_CHANNEL, Self::Following(following)) => {
                following.handle_note(cx, slot, &note()?, now)
            }
            (wire::FEED_CHANNEL, Self::Following(following)) => {
                following.handle_feed(cx, slot, payload, now)?
            }
            _ => {}
        }
        Ok(())
    }

    /// Queues what a tick has to say to each peer.
    #[inline]
    pub(crate) fn send_round<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) {
        match self {
            Self::Starting(starting) => starting.send_round(cx, now),
            Self::Following(following) => following.send_round(cx, now),
            Self::Playing(playing) => playing.send_round(cx, now),
            Self::Left(left) => left.send_round(cx, now),
        }
    }

    /// Queues the hellos and reliable fragments that are due. These need not wait for a tick.
    #[inline(never)]
    pub(crate) fn flush<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        now: Time,
    ) {
        let mut is_busy = false;
        for slot in cx.peers.slots() {
            if !cx.peers.has_work(slot) || matches!(self, Self::Left(_)) {
                continue;
            }
            cx.peers.send_hellos(slot, now, None);
            match self {
                Self::Playing(playing) if playing.is_or_was_a_member(cx, slot) => {
                    playing.send_fragments(cx, slot, now)
                }
                _ => lanes::send_to_outsider(cx, slot, now),
            }
            is_busy = true;
        }
        cx.peers.is_busy = is_busy;
    }

    /// Ends the comparisons. `reason` follows a peer's name in any dump that is then one-sided.
    pub(crate) fn stop_watching<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        reason: &str,
    ) {
        match self {
            Self::Following(following) => following.stop_watching(cx, reason),
            Self::Playing(playing) => playing.stop_watching(cx, reason),
            Self::Starting(_) | Self::Left(_) => {}
        }
    }

    pub(crate) fn leave<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        reason: &str,
    ) {
        if !matches!(self, Self::Left(_)) {
            self.stop_watching(cx, reason);
            *self = Self::Left(Left::default());
        }
    }

    /// The members that a broadcast goes to.
    pub(crate) fn fellows<S, A>(&self, cx: &Context<I, S, A>) -> Seats {
        match self {
            Self::Starting(_) => cx.config.layout.founders.without(cx.local()),
            Self::Following(following) => following.source().into_iter().collect(),
            Self::Playing(playing) => playing.membership.fellows(),
            Self::Left(_) => Seats::NONE,
        }
    }

    /// Whether a message can be sent to a slot.
    pub(crate) fn takes_messages<S: Snapshot, A: Clone + PartialEq>(
        &self,
        cx: &Context<I, S, A>,
        slot: usize,
    ) -> bool {
        self.fellows(cx).has(slot)
            || match self {
                Self::Playing(playing) if playing.is_or_was_a_member(cx, slot) => false,
                Self::Left(_) => false,
                _ => cx.peers.is_linked(slot),
            }
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        match self {
            Self::Following(following) => following.buffered_bytes(),
            Self::Playing(playing) => playing.watches.buffered_bytes(),
            Self::Starting(_) | Self::Left(_) => 0,
        }
    }

    pub(crate) fn check_invariants<S: Snapshot, A: Clone + PartialEq>(
        &self,
        cx: &Context<I, S, A>,
    ) {
        match self {
            Self::Starting(starting) => starting.check_invariants(cx),
            Self::Following(following) => following.check_invariants(cx),
            Self::Playing(playing) => playing.check_invariants(cx),
            Self::Left(_) => {}
        }
    }
}

impl<I: Input> std::fmt::Debug for Role<I> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Starting(_) => f.write_str("Starting"),
            Self::Following(following) => {
                f.debug_tuple("Following").field(&following.source()).finish()
            }
            Self::Playing(playing) => f.debug_tuple("Playing").field(&playing.membership).finish(),
            Self::Left(_) => f.write_str("Left"),
        }
    }
}

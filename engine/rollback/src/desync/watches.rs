//! The processes that this one compares checksums with.

use std::collections::VecDeque;

use lagstorm_core::connection::ProcessId;
use lagstorm_core::{Input, Snapshot, Time};

use super::watch::{Case, Evidence, Watch};
use crate::context::Context;
use crate::wire::{ControlMessage, Digest};

/// Members' confirmed frames are never more checkpoints apart than this.
pub(super) const KEPT_BALLOTS: usize = 16;

/// All that is kept to find and heal a desync with one process.
pub(super) struct Watched<I> {
    process: ProcessId,
    pub(super) watch: Watch<I>,
    pub(super) ballots: VecDeque<Digest>,
    /// Its request for a state to resync to, and the earliest frame that will do.
    pub(super) wants_state: Option<(u64, u64)>,
}

/// By slot.
pub(crate) struct Watches<I>(pub(super) Vec<Option<Box<Watched<I>>>>);

impl<I: Input> Watches<I> {
    pub(crate) fn new(slots: usize) -> Self {
        Self((0..slots).map(|_| None).collect())
    }

    /// Compares with a slot's newest digest, and gives the oldest frame that must be kept for it.
    #[inline(always)]
    pub(crate) fn compare<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        digest: Option<Digest>,
        now: Time,
    ) -> u64 {
        let Some(watched) = self.begin(cx, slot) else { return 0 };
        if !watched.watch.agrees(
            digest,
            &cx.simulation.timeline.history,
            cx.config.format,
            cx.config.settings.save_interval.into(),
        ) {
            watched.watch.update::<S>(&mut case(cx, slot, watched.process, now));
        }
        watched.watch.needs_from()
    }

    #[inline(always)]
    fn begin<S, A: Clone + PartialEq>(
        &mut self,
        cx: &Context<I, S, A>,
        slot: usize,
    ) -> Option<&mut Watched<I>> {
        if self.0[slot].is_none() {
            let (process, ballots) = (cx.peers.link(slot)?.process(), VecDeque::new());
            self.0[slot] = Some(Box::new(Watched {
                process,
                watch: Watch::new(),
                ballots,
                wants_state: None,
            }));
        }
        self.0[slot].as_deref_mut()
    }

    pub(crate) fn take_ballot<S, A: Clone + PartialEq>(
        &mut self,
        cx: &Context<I, S, A>,
        slot: usize,
        ballot: Digest,
    ) {
        if let Some(Watched { ballots, .. }) = self.begin(cx, slot) {
            ballots.retain(|old| old.frame < ballot.frame);
            ballots.drain(..ballots.len().saturating_sub(KEPT_BALLOTS - 1));
            ballots.push_back(ballot);
        }
    }

    pub(crate) fn handle_evidence<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        evidence: Evidence,
        now: Time,
    ) {
        match &mut self.0[slot] {
            Some(it) => it.watch.handle::<S>(evidence, &mut case(cx, slot, it.process, now)),
            None if matches!(evidence, Evidence::Checksums { .. }) => {
                cx.peers.send_control(slot, &ControlMessage::Evidence(Evidence::Nothing));
            }
            None => {}
        }
    }

    pub(crate) fn handle_state_request(&mut self, slot: usize, request: u64, not_before: u64) {
        self.0[slot].iter_mut().for_each(|it| it.wants_state = Some((request, not_before)));
    }

    /// Yields a one-sided dump of any desync in hand. `reason` follows the peer's name in it.
    pub(super) fn give_up<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        reason: &str,
    ) {
        if let Some(it) = &mut self.0[slot] {
            it.watch.give_up::<S>(reason, &mut case(cx, slot, it.process, Time::ZERO));
        }
    }

    /// Gives up, and forgets the slot's process.
    pub(crate) fn end<S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        slot: usize,
        reason: &str,
    ) {
        self.give_up(cx, slot, reason);
        self.0[slot] = None;
    }

    pub(crate) fn has(&self, slot: usize) -> bool {
        self.0[slot].is_some()
    }

    pub(super) fn get(&self, slot: usize) -> Option<&Watched<I>> {
        self.0[slot].as_deref()
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        self.0.iter().flatten().map(|it| it.watch.buffered_bytes()).sum()
    }
}

fn case<I, S, A: Clone + PartialEq>(
    cx: &mut Context<I, S, A>,
    slot: usize,
    process: ProcessId,
    now: Time,
) -> Case<'_, I> {
    let link = cx.peers.link_mut(slot).filter(|link| link.process() == process);
    Case {
        now,
        peer: cx.config.layout.ids[slot],
        peer_name: &cx.config.names[slot],
        identity: &cx.config.identity,
        history: &cx.simulation.timeline.history,
        save_interval: cx.config.settings.save_interval.into(),
        control: link.map(|link| &mut link.lanes.control),
        events: &mut cx.events,
    }
}

//! Being followed: giving a spectator or joiner a state, then frames, and a joiner its seat.

use std::time::Duration;

use lagstorm_core::{Input, Snapshot, Time};

use super::members::Members;
use super::statuses::MAX_EXTRA_DATAGRAMS;
use crate::context::Context;
use crate::membership::{Candidate, Membership, View, ViewLog};
use crate::seats::Seats;
use crate::simulation::MAX_STEPS;
use crate::wire::{self, ControlMessage, FeedHeader, Follow, RelayQueue, Writer};

/// A joiner that would need longer than this to play the match from its start is sent a state.
const MAX_CATCH_UP: Duration = Duration::from_secs(2);

/// A follower that falls further behind than this skips ahead to a new state, if that is small enough.
const MAX_LAG: Duration = Duration::from_secs(30);

/// Small enough is this for each frame skipped. A link that can carry the match carries twice as
/// much, so the follower ends up at most half as far behind, and is not sent states for ever.
const STATE_BYTES_PER_SKIPPED_FRAME: u64 = 24;

/// The member that a feed comes from.
pub(super) struct Source<'a> {
    pub(super) membership: &'a Membership,
    pub(super) members: &'a Members,
    /// The fellows that have not been heard lately.
    pub(super) silent: Seats,
    /// Its state may be about to be replaced.
    pub(super) is_in_doubt: bool,
}

pub(super) struct Feed {
    pub(super) follow: Follow,
    pub(super) heard_at: Time,
    stage: Stage,
    /// Later frames may have a drop that the view of its admission will not.
    last_frame: u64,
}

enum Stage {
    New,
    /// It needs a state, and none has been taken for it yet.
    Stateless,
    /// A state waits until every member has confirmed its frame.
    Holding {
        frame: u64,
        start: ControlMessage,
    },
    Sending {
        frame: u64,
    },
    Inputs,
    /// It has been told of its seat.
    Admitted,
}

impl Feed {
    pub(super) fn new(follow: Follow, now: Time) -> Self {
        Self { follow, heard_at: now, stage: Stage::New, last_frame: u64::MAX }
    }

    pub(super) fn is_transferring(&self) -> bool {
        matches!(self.stage, Stage::Holding { .. } | Stage::Sending { .. })
    }

    pub(super) fn sends_inputs(&self) -> bool {
        matches!(self.stage, Stage::Inputs | Stage::Admitted)
    }

    /// The frame after which the follower needs inputs.
    pub(super) fn needs_after(&self) -> u64 {
        match self.stage {
            Stage::Holding { frame, .. } | Stage::Sending { frame } => frame,
            Stage::Inputs | Stage::Admitted => self.follow.held(),
            Stage::New | Stage::Stateless => u64::MAX,
        }
    }

    /// Gives the follower as a candidate, if it has caught up and wants a seat.
    pub(super) fn update<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        source: &Source,
        slot: usize,
        has_turn: bool,
    ) -> Option<Candidate> {
        let (view, request) = (source.membership.view(), self.follow.request);
        self.stage = match std::mem::replace(&mut self.stage, Stage::New) {
            Stage::New | Stage::Inputs
                if !self.can_continue(cx, source) || self.should_skip_ahead(cx, source) =>
            {
                Stage::Stateless
            }
            Stage::New if self.is_too_late_for_inputs(cx, slot) => Stage::Stateless,
            Stage::New | Stage::Inputs if source.membership.may_admit(slot, source.silent) => {
                self.admit(cx, source, slot)
            }
            Stage::New => Stage::Inputs,
            Stage::Stateless
                if has_turn && !source.is_in_doubt && cx.peers.control_backlog(slot) == 0 =>
            {
                let records = cx.simulation.newest_records();
                cx.simulation.newest_transfer().map_or(Stage::Stateless, |state| Stage::Holding {
                    frame: state.frame,
                    start: ControlMessage::Start { request, state, view: view.id, records },
                })
            }
            // Until every member has confirmed it, a crash here could make it a state that never was.
            Stage::Holding { frame, start } if frame <= source.members.stable => {
                cx.peers.send_control(slot, &start);
                Stage::Sending { frame }
            }
            stage => stage,
        };
        if !matches!(self.stage, Stage::Admitted) {
            let welcome = self.welcome(source, slot);
            self.last_frame = welcome.map_or(u64::MAX, |(view, stable)| stable.max(view.last_cut));
        }
        // It must need no more frames from the feed, as the match may soon wait for its word.
        let is_ready = matches!(self.stage, Stage::Inputs)
            && self.follow.wants_seat
            && self.follow.held() >= view.last_cut;
        let process = cx
            .peers
            .process_in(slot)
            .filter(|_| is_ready && !cx.config.layout.is_spectator(slot))?;
        Some(Candidate { seat: slot as u8, process })
            .filter(|_| !(view.present | view.closed).has(slot))
    }

    /// Whether the follower's frames are this match's, and those after them are still kept.
    fn can_continue<I: Input, S, A>(&self, cx: &Context<I, S, A>, source: &Source) -> bool {
        let (log, view) = (source.membership.log(), self.follow.view);
        log.descends_from(view) == Some(true)
            && self.follow.requests.iter().all(|request| {
                let stream = &cx.simulation.streams[request.seat];
                // A joiner that outlives its elders may have cut them before frames that they served.
                let unchanged = log.unchanged_through(view.epoch, request.seat);
                (stream.log.oldest()..=stream.known().min(unchanged)).contains(&request.held)
            })
    }

    fn should_skip_ahead<I: Input, S: Snapshot, A>(
        &self,
        cx: &Context<I, S, A>,
        source: &Source,
    ) -> bool {
        let (timeline, frame) = (&cx.simulation.timeline, cx.simulation.timeline.confirmed_save());
        let lag = frame.min(source.members.stable).saturating_sub(self.follow.held());
        let state = || timeline.history.get(frame)?.state.as_ref();
        lag > cx.config.settings.frames_in(MAX_LAG)
            && state().is_some_and(|it| it.len() as u64 <= lag * STATE_BYTES_PER_SKIPPED_FRAME)
    }

    fn is_too_late_for_inputs<I: Input, S: Snapshot, A>(
        &self,
        cx: &Context<I, S, A>,
        slot: usize,
    ) -> bool {
        !cx.config.layout.is_spectator(slot)
            && self.follow.held() == 0
            && cx.simulation.timeline.confirmed_save()
                > cx.config.settings.frames_in(MAX_CATCH_UP) * MAX_STEPS
    }

    /// The view that seated a joiner, and the stable frame then, unless it has gone past those. A host
    /// may since have cut another player at a frame that waits for this joiner.
    fn welcome<'a>(&self, source: &Source<'a>, slot: usize) -> Option<(&'a View, u64)> {
        let member = source.membership.fellows().has(slot).then(|| &source.members[slot])?;
        let (view, stable) = &member.newcomer.as_deref()?.welcome;
        (self.follow.held() <= view.last_cut.max(*stable)).then_some((view, *stable))
    }

    fn admit<I, S, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        source: &Source,
        seat: usize,
    ) -> Stage {
        let present = (source.membership.view(), source.members.stable);
        let (view, stable) = self.welcome(source, seat).unwrap_or(present);
        cx.peers.send_control(
            seat,
            &ControlMessage::Admission { request: self.follow.request, view: view.clone() },
        );
        self.last_frame = stable.max(view.last_cut);
        Stage::Admitted
    }

    pub(super) fn send<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &self,
        cx: &mut Context<I, S, A>,
        queue: &mut RelayQueue,
        slot: usize,
        (log, stable): (&ViewLog, u64),
        now: Time,
    ) {
        if now.since(self.heard_at) >= cx.config.silences.stale
            || !cx.peers.is_due(slot, now, cx.config.silences.longest_gap)
        {
            return;
        }
        let through = if self.sends_inputs() { self.last_frame.min(stable) } else { 0 };
        queue.clear();
        queue.add_sections(&self.follow.requests, &cx.simulation.streams, through, cx.ticks);
        let anchor = if self.sends_inputs() { self.follow.held() } else { stable };
        let digest =
            cx.simulation.timeline.history.digest().filter(|_| cx.config.layout.is_spectator(slot));
        let mut header = FeedHeader {
            request: self.follow.request,
            view: self.sends_inputs().then(|| log.view_of_frames(through)),
            stable,
            digest,
        };
        for sent in 0..=MAX_EXTRA_DATAGRAMS {
            cx.bits.clear();
            let mut out = Writer { bits: &mut cx.bits, format: cx.config.format, anchor };
            header.write(&mut out);
            queue.write(&cx.simulation.streams, |_| None, &mut out);
            cx.peers.send_bits(slot, wire::FEED_CHANNEL, now, &cx.bits);
            if queue.is_empty() || (sent > 0 && !cx.peers.has_room(slot, now)) {
                break;
            }
            // Without it there is more room for the largest frame.
            header.digest = None;
        }
    }
}

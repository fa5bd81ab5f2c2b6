//! A member's frames: presses, the prediction window, and keeping pace with the others.

use std::time::Duration;

use lagstorm_core::{Input, PlayerId, Snapshot, Time};

use super::members::Members;
use crate::context::Context;
use crate::membership::{Frames, Membership, Motion, View};
use crate::pacing::automatic_delay;
use crate::seats::Seats;
use crate::simulation::MAX_STEPS;
use crate::{Error, Event, Tick};

/// A motion's frame is this long and a few round trips away, so that nobody waits for it.
const NOTICE: Duration = Duration::from_millis(400);
const NOTICE_TICKS: u64 = 4;

/// A round trip that was measured in bad weather must not keep a joiner out for long after.
const MAX_NOTICE: Duration = Duration::from_secs(2);

/// What this member has of each seat.
pub(super) struct Holdings<'a, I, S, A> {
    cx: &'a Context<I, S, A>,
    committed: u64,
    /// The other members, suspects included.
    others: Seats,
}

impl<'a, I: Input, S: Snapshot, A: Clone + PartialEq> Holdings<'a, I, S, A> {
    #[inline]
    pub(super) fn of(cx: &'a Context<I, S, A>, membership: &Membership, members: &Members) -> Self {
        Self {
            cx,
            committed: members.committed,
            others: membership.view().present & cx.config.layout.remote_seats,
        }
    }

    /// The newest frame that needs no guess about any other member.
    #[inline]
    pub(super) fn known(&self) -> u64 {
        self.others.iter().map(|seat| self.held(seat)).fold(u64::MAX, u64::min)
    }

    /// What a host commits to.
    pub(super) fn commit(&self) -> u64 {
        Some(self.known()).filter(|&known| known < u64::MAX).unwrap_or(0)
    }
}

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Frames for Holdings<'_, I, S, A> {
    #[inline]
    fn held(&self, seat: usize) -> u64 {
        if Some(seat) == self.cx.config.layout.host {
            self.committed
        } else {
            self.cx.simulation.streams[seat].known()
        }
    }

    fn confirmed(&self) -> u64 {
        self.cx.simulation.timeline.confirmed()
    }

    fn barrier(&self, motion: Motion) -> u64 {
        let Self { cx, others, .. } = *self;
        // A host promises for its players, who may confirm all that it has committed to.
        let committed = if cx.config.layout.host == Some(cx.local()) { self.commit() } else { 0 };
        let round_trips = (others | motion.seats()).iter().map(|seat| cx.peers.round_trip(seat));
        let notice = MAX_NOTICE.min(NOTICE + round_trips.max().unwrap_or_default() * 3);
        cx.simulation.timeline.current().max(committed)
            + cx.config.settings.frames_in(notice)
            + NOTICE_TICKS
    }
}

/// The others' first frames are neutral, but take a crossing to arrive. A founder whose window does
/// not cover that waits this many ticks before its first frame, and not just after it.
pub(super) fn opening_wait<I, S, A: Clone + PartialEq>(cx: &Context<I, S, A>, view: &View) -> u64 {
    let (settings, local) = (&cx.config.settings, cx.local());
    if view.occupant(local).epoch > 0 {
        return 0;
    }
    let hops = 1 + u32::from(cx.config.layout.host.is_some_and(|host| host != local));
    let round_trip = view.present.iter().map(|seat| cx.peers.round_trip(seat)).max();
    let crossing = settings.frames_in(round_trip.unwrap_or_default() * hops / 2);
    crossing.saturating_sub(settings.max_prediction.into()).min(settings.input_delay.into())
}

#[cold]
pub(super) fn wait_to_open<I: Input, S: Snapshot, A>(cx: &mut Context<I, S, A>) -> Tick {
    pad_presses(cx, 1);
    cx.simulation.timeline.plan_tick(0, 0);
    Tick::Connecting
}

/// Takes the local presses, and plans the tick's frames.
#[inline]
pub(super) fn play<I: Input, S: Snapshot, A: Clone + PartialEq>(
    cx: &mut Context<I, S, A>,
    membership: &Membership,
    members: &Members,
    (now, is_fast): (Time, bool),
    press: impl FnMut(PlayerId) -> I,
) -> Result<Tick, Error> {
    let (local, own) = (cx.local(), membership.view().occupant(cx.local()));
    cx.simulation.fill_absences();
    pad_presses(cx, own.first_frame);
    // A lead means something only over a link that works both ways.
    let is_level = |&seat: &usize| {
        is_fast
            || (cx.peers.silence(seat, now) < cx.config.silences.stale
                && membership.status(seat).is_some_and(|status| status.held_of(local).is_none()))
    };
    cx.schedule
        .nudge(membership.neighbours().iter().filter(is_level).map(|seat| &members[seat].lead));

    let known = Holdings::of(cx, membership, members)
        .known()
        .min(membership.last_confirmable())
        .min(own.last_frame);
    let (next, room) = (cx.simulation.timeline.current() + 1, cx.simulation.timeline.room(known));
    if next < own.first_frame {
        let steps = room.min(steps_to_catch_up(cx, membership)).min(own.first_frame - next);
        cx.simulation.timeline.plan_tick(steps, known);
        return Ok(if steps > 0 { Tick::Advanced } else { Tick::Connecting });
    }
    take_presses(cx, next, room > 0, press)?;
    cx.simulation.timeline.plan_tick(room.min(1), known);
    if cx.config.settings.is_delay_automatic && !membership.is_host() {
        update_input_delay(cx, membership);
    }
    cx.simulation.stalled_ticks += u64::from(room == 0);
    Ok(if room > 0 { Tick::Advanced } else { Tick::Stalled })
}

/// Makes the local players' first frames neutral, which is all that they need wait for.
#[inline]
fn pad_presses<I: Input, S: Snapshot, A>(cx: &mut Context<I, S, A>, first_frame: u64) {
    let (simulation, last) =
        (&mut cx.simulation, first_frame - 1 + u64::from(cx.config.settings.input_delay));
    let own = &mut simulation.streams[cx.config.layout.local];
    if own.held() + 1 == first_frame
        && !own.players.is_empty()
        && last <= simulation.timeline.input_limit()
    {
        simulation.presses.pad(last, own, &mut simulation.timeline.players);
    }
}

/// A joiner speeds up to the frame that the others have reached by now, and no further.
#[cold]
fn steps_to_catch_up<I: Input, S: Snapshot, A: Clone + PartialEq>(
    cx: &Context<I, S, A>,
    membership: &Membership,
) -> u64 {
    let frame_now = |seat| {
        Some(
            membership.status(seat)?.frame
                + cx.config.settings.frames_in(cx.peers.round_trip(seat) / 2),
        )
    };
    let target = membership.neighbours().iter().filter_map(frame_now).max().unwrap_or(0);
    // They may be waiting for this peer, or its guess of their frame may be stale.
    target.saturating_sub(cx.simulation.timeline.current()).clamp(1, MAX_STEPS)
}

#[inline]
fn take_presses<I: Input, S: Snapshot, A>(
    cx: &mut Context<I, S, A>,
    frame: u64,
    advances: bool,
    press: impl FnMut(PlayerId) -> I,
) -> Result<(), Error> {
    let simulation = &mut cx.simulation;
    let own = &mut simulation.streams[cx.config.layout.local];
    // With no window and no delay, each peer would wait for the other's press for ever.
    let is_awaited = cx.config.settings.max_prediction == 0 && own.held() < frame;
    if own.players.is_empty()
        || simulation.presses.pressed_for() >= frame
        || !(advances || is_awaited)
    {
        return Ok(());
    }
    simulation.presses.take(
        (frame, simulation.input_delay),
        press,
        own,
        &mut simulation.timeline.players,
    )
}

/// Twice a second, fits the delay to the slowest path that inputs take.
fn update_input_delay<I, S, A: Clone + PartialEq>(
    cx: &mut Context<I, S, A>,
    membership: &Membership,
) {
    let (settings, present) = (&cx.config.settings, cx.simulation.input_delay);
    if !cx.ticks.is_multiple_of(settings.tick_rate.div_ceil(2).into()) {
        return;
    }
    let (seats, hops) =
        membership.remote_host().map_or((membership.fellows(), 1), |host| (Seats::only(host), 2));
    let links = seats.iter().filter_map(|seat| cx.peers.link(seat)).map(|link| link.stats());
    let Some(slowest) = links.filter_map(|link| Some(link.rtt? / 2 + link.jitter)).max() else {
        return;
    };
    let path_frames = settings.frames_in(slowest * hops).min(u16::MAX.into()) as u32;
    let frames = automatic_delay(present, path_frames, settings.max_prediction);
    if frames != present {
        cx.simulation.input_delay = frames;
        cx.events.push_back(Event::InputDelayChanged { frames });
    }
}

//! One peer's part in a match. This file has the calls that drive it, and each module one concern.

mod calm;
mod checksums;
mod controls;
mod follow;
mod liveness;
mod membership;
mod messages;
mod play;
mod play_along;
mod receive;
mod recording;
mod resync;
mod round;
mod serve;
mod start;
mod steps;
#[cfg(test)]
mod tests;
mod transmit;

use std::collections::VecDeque;
use std::time::Duration;

use follow::Following;
use lagstorm_core::{Game, Input, PlayerId, RejectedPackets, Snapshot, Time};
use resync::Resync;
use start::Lineup;
use transmit::Outgoing;

use crate::desync::dump::Identity;
use crate::door::Credentials;
use crate::input::{Presses, Stream};
use crate::membership::{Agreement, Change, Lineage, View};
use crate::pacing::Schedule;
use crate::remote::Remote;
use crate::roster::Layout;
use crate::seats::Seats;
use crate::settings::{Settings, Silences};
use crate::timeline::Timeline;
use crate::wire::{Format, Want};
use crate::witness::Witness;
use crate::{Error, Event, Request, Tick};

/// What the builder makes.
pub(crate) struct Parts<I, S, A> {
    pub(crate) settings: Settings,
    pub(crate) identity: Identity,
    pub(crate) layout: Layout,
    pub(crate) credentials: Credentials,
    pub(crate) remotes: Vec<Remote<I, A>>,
    pub(crate) streams: Vec<Stream<I>>,
    pub(crate) presses: Presses,
    pub(crate) timeline: Timeline<I, S>,
    pub(crate) witness: Witness<I>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Waiting for the match to start. `ready_since` is when the last founder became known.
    Founding {
        ready_since: Option<Time>,
    },
    /// Watching a match, as a spectator or on the way to a seat.
    Following,
    Playing,
    Left,
}

/// One peer's part in a rollback match, with input `I`, snapshot `S` and peer address `A`.
///
/// Each time your loop wakes:
///
/// 1. Give it every datagram that has come, with [`handle_datagram`](Self::handle_datagram).
/// 2. While [`next_tick`](Self::next_tick) is due, call [`tick`](Self::tick), and then either
///    [`drive`](Self::drive) or [`poll_request`](Self::poll_request) until it gives `None`.
/// 3. Send what [`poll_transmit`](Self::poll_transmit) gives, until it gives `None`.
/// 4. Read [`poll_event`](Self::poll_event) until it gives `None`.
///
/// The times that you pass must never go back.
pub struct Session<I, S, A> {
    settings: Settings,
    silences: Silences,
    format: Format,
    identity: Identity,
    layout: Layout,
    credentials: Credentials,
    phase: Phase,
    /// The last tick found only inputs and checksums to attend to, and nothing else has come up since.
    is_calm: bool,
    schedule: Schedule,
    ticks: u64,
    grace_ends_at: Time,
    /// Those that this peer has been ready with, oldest first; once it has started, just that one.
    lineups: Vec<Lineup>,
    timeline: Timeline<I, S>,
    presses: Presses,
    input_delay: u32,
    /// By seat.
    streams: Vec<Stream<I>>,
    /// By slot. The local one is unused, and a spectator has none for spectators.
    remotes: Vec<Remote<I, A>>,
    view: View,
    agreement: Agreement,
    /// The next change, as a member has decided it.
    decided: Option<(usize, Lineage, Change)>,
    /// The members that have been silent for the timeout.
    timed_out: Seats,
    /// The newest frame that the host has confirmed the inputs of.
    vouched: u64,
    /// The newest frame that every member has confirmed.
    stable: u64,
    following: Following,
    resync: Resync,
    outgoing: Outgoing<A>,
    /// What the next list of wants is read into.
    spare_wants: Vec<Want>,
    events: VecDeque<Event>,
    stalled_ticks: u64,
    rejected: RejectedPackets,
    witness: Witness<I>,
}

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(crate) fn new(parts: Parts<I, S, A>) -> Self {
        let Parts { settings, layout, .. } = parts;
        let mut session = Self {
            silences: settings.silences(),
            format: Format::new(layout.seats, settings.checksum),
            identity: parts.identity,
            credentials: parts.credentials,
            phase: Phase::Following,
            is_calm: false,
            schedule: Schedule::new(settings.tick_rate),
            ticks: 0,
            grace_ends_at: Time::ZERO,
            lineups: Vec::new(),
            timeline: parts.timeline,
            presses: parts.presses,
            input_delay: settings.input_delay,
            streams: parts.streams,
            remotes: parts.remotes,
            view: View::founding(layout.seats, Seats::NONE),
            agreement: Agreement::new(layout.seats),
            decided: None,
            timed_out: Seats::NONE,
            vouched: 0,
            stable: 0,
            following: Following::default(),
            resync: Resync::default(),
            outgoing: Outgoing::new(),
            spare_wants: Vec::new(),
            events: VecDeque::new(),
            stalled_ticks: 0,
            rejected: RejectedPackets::default(),
            witness: parts.witness,
            settings,
            layout,
        };
        if session.layout.founders.has(session.layout.local) {
            session.begin_founding();
        }
        session
    }

    /// Takes a datagram. One that is corrupt, forged, replayed or from a stranger is counted in
    /// [`stats`](Self::stats), and changes no frame. A replayed hello may still be answered.
    pub fn handle_datagram(&mut self, now: Time, from: &A, datagram: &[u8]) {
        let calmly = self.accept_calmly(now, from, datagram);
        let accepted = calmly.unwrap_or_else(|| self.accept_datagram(now, from, datagram));
        if let Err(rejection) = accepted {
            self.rejected.count(rejection);
        }
    }

    /// When the next tick is due. A caller that wakes late finds several due, unless it is over a
    /// second late; time lost to that or to a stall is not made up.
    pub fn next_tick(&self) -> Time {
        self.schedule.next()
    }

    /// Gives up the ticks that are overdue, so that just one is due. Call it when the process was
    /// suspended rather than slow, as after a loading pause.
    pub fn skip_missed_ticks(&mut self, now: Time) {
        self.schedule.skip_to(now);
    }

    /// The current length of a tick, which time sync moves by up to 5% to keep peers level. A loop
    /// with a timer of its own can follow this instead of [`next_tick`](Self::next_tick).
    pub fn tick_length(&self) -> Duration {
        self.schedule.tick_length()
    }

    /// Runs one tick, and leaves requests for the game.
    ///
    /// `press` is called once for each local player if the match advances with them in it, and not
    /// on a stalled tick. The exception is lockstep with no input delay, where a frame's press is
    /// taken on the first tick that waits for that frame.
    ///
    /// # Errors
    /// If the last tick's requests are still waiting, or a press cannot be sent.
    pub fn tick(&mut self, now: Time, press: impl FnMut(PlayerId) -> I) -> Result<Tick, Error> {
        if self.timeline.has_requests() {
            return Err(Error::RequestsPending);
        }
        self.schedule.begin_tick(now);
        self.ticks += 1;
        let tick = if self.phase == Phase::Left { Tick::Left } else { self.run_tick(now, press)? };
        self.outgoing.is_round_due = true;
        self.schedule.end_tick(now, tick == Tick::Advanced);
        Ok(tick)
    }

    /// The next thing for the game to do.
    ///
    /// # Errors
    /// If an earlier save was not carried out, or a snapshot cannot be serialised.
    pub fn poll_request(&mut self) -> Result<Option<Request<'_, I, S>>, Error> {
        self.timeline.poll_request(&mut self.witness)
    }

    /// Carries out every waiting request on `game`.
    ///
    /// # Errors
    /// If a snapshot cannot be serialised.
    pub fn drive(&mut self, game: &mut impl Game<Input = I, Snapshot = S>) -> Result<(), Error> {
        while let Some(request) = self.poll_request()? {
            request.apply(game);
        }
        Ok(())
    }

    /// The next event.
    #[inline]
    pub fn poll_event(&mut self) -> Option<Event> {
        let event = self.events.pop_front()?;
        Some(self.with_evidence(event))
    }

    /// Ends the session, and gives the events that remain. A desync whose evidence is still on its
    /// way yields a one-sided dump. The other peers are told only by [`leave`](Self::leave).
    pub fn close(mut self) -> Vec<Event> {
        self.stop_all_watches("had not answered when the session was closed");
        std::iter::from_fn(|| self.poll_event()).collect()
    }

    /// The members of this peer's match that it has not given up on, itself left out.
    #[inline]
    fn others(&self) -> Seats {
        self.present_remotes() - self.agreement.suspects()
    }

    /// The others, and the suspects that are yet to be dropped.
    #[inline]
    fn present_remotes(&self) -> Seats {
        self.view.roll.present & self.layout.remote_seats
    }

    /// Those of the others that this peer exchanges statuses with.
    #[inline]
    fn neighbours(&self) -> Seats {
        self.others() & self.layout.neighbours
    }

    /// Whether the link to a slot is to the process that has, or last had, that seat.
    #[inline]
    fn is_linked_to_tenant(&self, slot: usize) -> bool {
        let tenant = self.view.roll.tenures.get(slot).and_then(|tenure| tenure.incarnation);
        tenant.is_some() && tenant == self.remotes[slot].door.incarnation()
    }

    #[inline]
    fn is_linked_to_member(&self, slot: usize) -> bool {
        self.others().has(slot) && self.is_linked_to_tenant(slot)
    }

    /// Whether the link to a slot is to a process that was in this match and is no longer.
    fn is_linked_to_outcast(&self, slot: usize) -> bool {
        !self.others().has(slot) && self.is_linked_to_tenant(slot)
    }

    /// True on one tick in each second.
    fn is_new_second(&self) -> bool {
        self.ticks.is_multiple_of(self.settings.tick_rate.into())
    }

    fn is_spectator(&self) -> bool {
        self.layout.is_spectator(self.layout.local)
    }

    fn is_host(&self) -> bool {
        self.layout.host == Some(self.layout.local)
    }

    /// The host's seat, if there is one and it is another peer's.
    fn remote_host(&self) -> Option<usize> {
        self.layout.host.filter(|&host| host != self.layout.local)
    }
}

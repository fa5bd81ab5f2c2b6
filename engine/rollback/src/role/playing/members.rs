//! What is kept for each fellow's process, and who is still heard.

use std::time::Duration;

use lagstorm_core::{Input, Snapshot, Time};

use crate::context::Context;
use crate::membership::{Membership, View};
use crate::pacing::Lead;
use crate::seats::Seats;
use crate::settings::Silences;
use crate::simulation::SPARE_FRAMES;
use crate::wire::{Digest, Receipt, ViewName};
use crate::{DropCause, Event};

/// It lasts from the view change that seats a process until this member gives up on it.
#[derive(Default)]
pub(super) struct Member {
    /// By any route.
    pub(super) heard_at: Time,
    /// Set until it has been heard playing.
    pub(super) newcomer: Option<Box<Newcomer>>,
    expelled_at: Option<Time>,
    /// It has dropped this member, whose host has yet to drop it in turn.
    pub(super) has_dropped_us: bool,
    /// The sequence number of its newest status that came directly, and the newest version of any.
    pub(super) sequence: u64,
    pub(super) version: u64,
    /// The newest of this member's frames that it holds.
    pub(super) acked: u64,
    pub(super) confirmed: u64,
    /// Ticks since it acknowledged or confirmed anything new.
    pub(super) idle_ticks: u64,
    pub(super) lead: Lead,
}

pub(super) struct Newcomer {
    /// From then on, only what a member sends counts as hearing it.
    due_at: Time,
    /// It has sent what only a member sends, though no status of its has come.
    is_playing: bool,
    /// Its statuses name a view that this member cannot place, so they show nothing of this match.
    pub(super) is_unplaced: bool,
    /// The view as it joined, and the stable frame then.
    pub(super) welcome: (View, u64),
}

impl Member {
    /// Takes a status's newest confirmed frame, and what it says that it holds of this member's.
    #[inline]
    pub(super) fn note_progress(&mut self, digest: Option<Digest>, held: Option<u64>) {
        if let Some(digest) = digest.filter(|digest| digest.frame > self.confirmed) {
            (self.confirmed, self.idle_ticks) = (digest.frame, 0);
        }
        self.acknowledge(held.unwrap_or(self.confirmed));
    }

    /// `frame` is the one that it was sent on, if that says anything of the sender's clock.
    #[inline]
    pub(super) fn take_receipt(&mut self, receipt: Receipt, frame: Option<u64>) {
        self.acknowledge(receipt.ack);
        frame.into_iter().for_each(|frame| self.lead.handle_report(frame, receipt.lead));
    }

    /// The receipt for a status that is sent on `frame`.
    #[inline]
    pub(super) fn receipt(&mut self, frame: u64, ack: u64, view: ViewName) -> Receipt {
        self.lead.sample(frame);
        Receipt { ack, lead: self.lead.for_wire(), view }
    }

    #[inline]
    fn acknowledge(&mut self, frame: u64) {
        if frame > self.acked {
            (self.acked, self.idle_ticks) = (frame, 0);
        }
    }
}

pub(super) struct Members {
    by_seat: Vec<Option<Member>>,
    /// Until then the host answered for its players.
    host_heard_at: Time,
    /// The newest frame that the host has committed to having every input of.
    pub(super) committed: u64,
    /// The newest frame that every member has confirmed.
    pub(super) stable: u64,
    /// Those that the game has been told are silent. Giving up on one is no resumption.
    pub(super) interrupted: Seats,
    /// Those whose statuses have come since the last tick, and can be passed on.
    pub(super) news: Seats,
}

impl Members {
    pub(super) fn new(seats: usize) -> Self {
        let by_seat = (0..seats).map(|_| None).collect();
        Self {
            by_seat,
            host_heard_at: Time::ZERO,
            committed: 0,
            stable: 0,
            interrupted: Seats::NONE,
            news: Seats::NONE,
        }
    }

    pub(super) fn add<I: Input, S: Snapshot, A: Clone + PartialEq>(
        &mut self,
        cx: &Context<I, S, A>,
        membership: &Membership,
        seat: usize,
        now: Time,
    ) {
        let view = membership.view();
        let round_trip =
            view.present.iter().map(|seat| cx.peers.round_trip(seat)).max().unwrap_or_default();
        let due_at = now + cx.config.silences.begin + round_trip * 3;
        let newcomer = Some(Box::new(Newcomer {
            due_at,
            is_playing: false,
            is_unplaced: false,
            welcome: (view.clone(), self.stable),
        }));
        self.by_seat[seat] = Some(Member { heard_at: now, newcomer, ..Member::default() });
        self.interrupted = self.interrupted.without(seat);
        if Some(seat) == cx.config.layout.host {
            self.host_heard_at = now;
            self.committed =
                (view.occupant(seat).first_frame - 1).max(cx.simulation.timeline.confirmed());
        }
    }

    pub(super) fn remove(&mut self, seat: usize) {
        self.by_seat[seat] = None;
    }

    pub(super) fn seats(&self) -> Seats {
        Seats::first(self.by_seat.len()).filter(|seat| self.by_seat[seat].is_some())
    }

    /// Notes a datagram that came straight from a slot, and says whether that is a fellow's.
    #[inline]
    pub(super) fn hear(&mut self, slot: usize, is_from_a_member: bool, now: Time) -> bool {
        let Some(Some(member)) = self.by_seat.get_mut(slot) else { return false };
        let is_a_sign_of_life = member.newcomer.as_deref_mut().is_none_or(|it| {
            it.is_playing |= is_from_a_member;
            (is_from_a_member && !it.is_unplaced) || now < it.due_at
        });
        if is_a_sign_of_life {
            member.heard_at = now;
        }
        true
    }

    #[inline]
    pub(super) fn silence(&self, seat: usize, now: Time) -> Duration {
        now.since(self[seat].heard_at.max(self.host_heard_at))
    }

    /// Whether a fellow has stopped answering, here and as far as the others can tell.
    pub(super) fn is_gone(
        &self,
        membership: &Membership,
        seat: usize,
        silences: Silences,
        now: Time,
    ) -> bool {
        let is_heard =
            |&other: &usize| self.silence(other, now) < silences.interrupt && !membership.is_host();
        let mut statuses =
            membership.neighbours().iter().filter(is_heard).filter_map(|it| membership.status(it));
        let is_host = Some(seat) == membership.remote_host();
        membership.remote_host().is_none_or(|_| is_host)
            && self.silence(seat, now) >= silences.stale
            && (is_host || statuses.all(|status| status.held_of(seat).is_some()))
    }

    pub(super) fn holds_up_its_expulsion(
        &mut self,
        seat: usize,
        patience: Duration,
        now: Time,
    ) -> bool {
        let Some(member) = &mut self.by_seat[seat] else { return false };
        self.interrupted.has(seat) || now.since(*member.expelled_at.get_or_insert(now)) >= patience
    }

    /// Tells the game who has fallen silent, and the agreement who has timed out.
    #[inline]
    pub(super) fn update<I, S, A: Clone + PartialEq>(
        &mut self,
        cx: &mut Context<I, S, A>,
        membership: &mut Membership,
        finished: Seats,
        now: Time,
    ) {
        let silences = cx.config.silences;
        let mut hosts_word = None;
        if let Some(host) = membership.remote_host() {
            self.host_heard_at = self[host].heard_at;
            membership.set_seeking(self.silence(host, now) >= silences.interrupt);
            // A commit from a later epoch may cover a join that this member has yet to hear of.
            let commit = membership.current_status(host).and_then(|status| status.commit);
            self.committed = self.committed.max(commit.map_or(0, |commit| commit.known));
            hosts_word = Some((host, commit.map(|commit| commit.interrupted)));
        }
        let mut timed_out = Seats::NONE;
        for seat in membership.fellows().iter() {
            let (silence, was_interrupted) = (self.silence(seat, now), self.interrupted.has(seat));
            if silence >= silences.timeout || self[seat].has_dropped_us {
                timed_out = timed_out.with(seat);
            }
            let is_interrupted = match hosts_word {
                Some((host, interrupted)) if host != seat => {
                    interrupted.map_or(was_interrupted, |it| it.has(seat))
                }
                _ => silence >= silences.interrupt,
            };
            if is_interrupted != was_interrupted && !finished.has(seat) {
                let (peer, before) = (cx.id(seat), self.interrupted);
                let (interrupted, event) = match is_interrupted {
                    true => (before.with(seat), Event::Interrupted { peer }),
                    false => (before.without(seat), Event::Resumed { peer }),
                };
                self.interrupted = interrupted;
                cx.events.push_back(event);
            }
        }
        // A neighbour's first status may yet say that it hears them, and no drop is decided without it.
        // But while there is a host, nobody else lets in a newcomer that has yet to play.
        let is_awaited = |seat: usize| {
            let is_playing = self[seat].newcomer.as_ref().is_some_and(|it| it.is_playing);
            membership.status(seat).is_none() && (is_playing || hosts_word.is_none())
        };
        if !membership.is_host() && (membership.neighbours() - timed_out).iter().any(is_awaited) {
            timed_out = Seats::NONE;
        }
        let is_stranded =
            |seat| Some(seat) != cx.config.layout.host && self[seat].heard_at <= self.host_heard_at;
        membership.time_out(timed_out, |seat| match seat {
            _ if self[seat].has_dropped_us => DropCause::DroppedUs,
            _ if cx.peers.process_in(seat).is_none() => DropCause::Left,
            _ if is_stranded(seat) => DropCause::HostLost,
            _ => DropCause::TimedOut,
        });
    }

    /// Moves the stable frame on, and gives the frame after which members may still need inputs.
    pub(super) fn update_stable<I: Input, S: Snapshot, A>(
        &mut self,
        cx: &Context<I, S, A>,
        membership: &Membership,
    ) -> u64 {
        // How far a suspect had got is no longer known.
        if !membership.suspects().is_empty() {
            return 0;
        }
        let (mut stable, mut needed_after) = (cx.simulation.timeline.confirmed(), u64::MAX);
        // Until a host has committed, as when it has just returned, its players speak for themselves.
        if let Some(commit) = membership.remote_host().and_then(|it| membership.status(it)?.commit)
        {
            (stable, needed_after) = (stable.min(commit.stable), commit.stable);
        } else {
            for seat in membership.fellows().iter() {
                let (confirmed, occupant) =
                    (self[seat].confirmed, membership.view().occupant(seat));
                stable = stable.min(confirmed.max(occupant.first_frame - 1));
                needed_after = needed_after.min(confirmed);
            }
        }
        self.stable = self.stable.max(stable);
        needed_after.min(self.stable.saturating_sub(SPARE_FRAMES))
    }
}

impl std::ops::Index<usize> for Members {
    type Output = Member;

    #[inline]
    fn index(&self, seat: usize) -> &Member {
        self.by_seat[seat].as_ref().expect("every fellow has a record")
    }
}

impl std::ops::IndexMut<usize> for Members {
    #[inline]
    fn index_mut(&mut self, seat: usize) -> &mut Member {
        self.by_seat[seat].as_mut().expect("every fellow has a record")
    }
}

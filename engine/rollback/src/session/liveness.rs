//! Who is still heard, and when to give up on one who is not.

use std::time::Duration;

use lagstorm_core::{Input, Snapshot, Time};

use super::Session;
use crate::seats::Seats;
use crate::{DropCause, Event};

/// A suspect is told that it is outside on this many ticks, and once more whenever it is heard.
const NOTICES: u32 = 30;

/// Waits are reckoned in round trips, and a freeze can leave the measured one far too long.
const MAX_ROUND_TRIP: Duration = Duration::from_secs(3);

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    pub(super) fn update_liveness(&mut self, now: Time) {
        let (mut interrupted, mut timed_out) = (Seats::NONE, Seats::NONE);
        for seat in self.neighbours().iter() {
            let contact = &self.remotes[seat].contact;
            let silence = contact.silence(now);
            if silence >= self.silences.interrupt {
                interrupted = interrupted.with(seat);
            }
            if silence >= self.silences.timeout {
                timed_out = timed_out.with(seat);
            }
            if let Some(vouch) = contact.status.vouch {
                // Once the host has dropped a player it no longer lists it, but that is no resumption.
                let is_as_before = |seat: usize| self.remotes[seat].contact.is_interrupted;
                interrupted = interrupted
                    | if contact.status.lineage == self.view.roll.lineage {
                        vouch.interrupted
                    } else {
                        self.others().without(seat).filter(is_as_before)
                    };
            }
        }
        self.report_interruptions(interrupted);
        self.timed_out = timed_out;
        for seat in self.unheard_by_all().iter() {
            self.suspect(seat, DropCause::TimedOut, now);
        }
    }

    fn report_interruptions(&mut self, interrupted: Seats) {
        for seat in self.others().iter() {
            let remote = &mut self.remotes[seat];
            if remote.contact.is_interrupted != interrupted.has(seat) {
                remote.contact.is_interrupted = interrupted.has(seat);
                self.events.push_back(if interrupted.has(seat) {
                    Event::Interrupted { peer: remote.id }
                } else {
                    Event::Resumed { peer: remote.id }
                });
            }
        }
    }

    /// The members that neither this peer nor any that it can hear has heard for the timeout.
    fn unheard_by_all(&self) -> Seats {
        if self.timed_out.is_empty() || self.layout.host.is_some() {
            return self.timed_out;
        }
        (self.others() - self.timed_out).iter().fold(self.timed_out, |unheard, seat| {
            let status = &self.remotes[seat].contact.status;
            let trouble =
                status.trouble.as_ref().filter(|_| status.lineage == self.view.roll.lineage);
            unheard & trouble.map_or(Seats::NONE, |trouble| trouble.timed_out)
        })
    }

    /// Gives up on a member. Nothing more is taken from it, and the agreement will drop it.
    pub(super) fn suspect(&mut self, seat: usize, cause: DropCause, now: Time) {
        if !self.others().has(seat) {
            return;
        }
        self.part_with(seat, cause, now);
        self.agreement.suspect(seat, cause);
        if Some(seat) == self.remote_host() {
            for seat in self.others().iter() {
                self.suspect(seat, DropCause::HostLost, now);
            }
        }
    }

    /// Ends what was under way with a member that is about to be out of the match.
    pub(super) fn part_with(&mut self, seat: usize, cause: DropCause, now: Time) {
        if cause != DropCause::Split {
            self.compare_with(seat, now);
            self.read_mail(seat, now);
        }
        self.stop_watching(seat, now, "was dropped before it sent its state");
        if self.is_linked_to_tenant(seat) {
            let remote = &mut self.remotes[seat];
            (remote.feed, remote.parting.notices_left) = (None, NOTICES);
            remote.parting.next_probe = Some(now).filter(|_| cause != DropCause::Left);
            remote.mail.parcels.abandon();
        }
    }

    pub(super) fn round_trip(&self, slot: usize) -> Duration {
        let measured = self.remotes[slot].door.link().and_then(|link| link.stats().rtt);
        measured.unwrap_or_default().min(MAX_ROUND_TRIP)
    }
}

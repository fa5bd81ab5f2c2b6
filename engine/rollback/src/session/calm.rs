//! The short way through a tick, for a match in which nothing is amiss.
//!
//! Most steps of a tick look for trouble and find none. Here it is looked for once. A calm tick must
//! do and send just what a full one would, and a test plays matches both ways to see that it does.

use lagstorm_core::bits::Malformed;
use lagstorm_core::connection::{DataPacket, Rejection};
use lagstorm_core::{Input, PlayerId, Snapshot, Time};

use super::receive::MAX_PACKETS_BEHIND;
use super::serve::SPARE_FRAMES;
use super::{Phase, Session};
use crate::remote::Remote;
use crate::wire::BRIEF_CHANNEL;
use crate::{Error, Tick};

impl<I: Input, S: Snapshot, A: Clone + PartialEq> Session<I, S, A> {
    /// Whether this is a mesh with no change of membership in hand, and no mail, hello or follower to
    /// see to, in which every member has just been heard to say that all is well.
    #[inline]
    pub(super) fn finds_calm(&self, now: Time) -> bool {
        let is_calm = |(slot, remote): (usize, &Remote<I, A>)| {
            let is_linked_as_expected = if self.view.roll.present.has(slot) {
                let tenant = self.view.roll.tenures[slot].incarnation;
                remote.door.is_mutual_with(tenant) && self.is_untroubled(remote, now)
            } else {
                remote.door.link().is_none()
            };
            is_linked_as_expected && remote.is_owed_nothing()
        };
        matches!(self.phase, Phase::Playing)
            && self.layout.host.is_none()
            && self.decided.is_none()
            && self.agreement.is_idle()
            && self.timed_out.is_empty()
            && self.remotes.iter().enumerate().filter(|it| it.0 != self.layout.local).all(is_calm)
    }

    #[inline]
    fn is_untroubled(&self, Remote { contact, .. }: &Remote<I, A>, now: Time) -> bool {
        // This is the shortest of the silences that call for a step.
        now < contact.heard_at.min(contact.heard_directly_at) + self.silences.bridge
            && contact.due_at.is_none()
            && !(contact.is_interrupted | contact.has_news)
            && contact.status.lineage == self.view.roll.lineage
            && contact.status.is_routine()
    }

    /// Takes a brief from a member's known address, which leaves the match calm. It gives `None` for
    /// any other datagram, and has then done nothing.
    #[inline]
    pub(super) fn accept_calmly(
        &mut self,
        now: Time,
        from: &A,
        datagram: &[u8],
    ) -> Option<Result<(), Rejection>> {
        let is_brief = |packet: &DataPacket| packet.channel() == BRIEF_CHANNEL;
        let packet = DataPacket::parse(datagram).filter(|it| self.is_calm && is_brief(it))?;
        let seat = packet.claimed_sender();
        let link = self.remotes.get_mut(seat)?.door.sole_link_at(from)?;
        Some(link.handle_data(now, &packet).and_then(|payload| {
            self.hear_directly(seat, now);
            if payload.behind > MAX_PACKETS_BEHIND {
                return Ok(());
            }
            self.handle_brief(seat, &payload).map_err(|Malformed| Rejection::Malformed)
        }))
    }

    #[inline]
    pub(super) fn play_calmly(
        &mut self,
        now: Time,
        press: impl FnMut(PlayerId) -> I,
    ) -> Result<Tick, Error> {
        // With no follower to feed, all that is left of that job is to let old inputs go.
        let spent = self.timeline.confirmed().saturating_sub(SPARE_FRAMES);
        if self.streams.iter().any(|stream| stream.log.has_batch_through(spent)) {
            self.update_feeds(now);
        }
        // A match that is still as it was founded, with no seat open, has no absences.
        if self.view.roll.lineage.epoch > 0 || self.view.roll.present != self.layout.all_seats {
            self.fill_absences();
            self.pad_presses();
        }
        let leads = self.present_remotes().iter().map(|seat| &self.remotes[seat].contact.lead);
        self.schedule.nudge(leads);
        self.advance(press)
    }

    /// Each member is sent a status with the local inputs, and nothing else.
    #[inline]
    pub(super) fn plan_calm_round(&mut self) {
        let (frame, digest) = (self.timeline.current(), self.timeline.history.digest());
        self.outgoing.status.make_routine(frame, digest, self.view.roll.lineage);
        for seat in self.present_remotes().iter() {
            let remote = &mut self.remotes[seat];
            remote.begin_burst(true, None);
            remote.count_idle_tick();
        }
    }
}

//! What a run meets on its way. Most situations are noted by the check that sees them.

use lagstorm_scenario::{OnDesync, Situation};

use super::Referee;
use crate::report::Outcome;

impl Referee {
    #[inline]
    pub(super) fn reach_if(&mut self, condition: bool, situation: Situation) {
        self.record.reach_if(condition, situation);
    }

    /// Comes just before a scenario's event begins.
    pub(crate) fn look_for_tender_moments(&mut self) {
        let any = |is_so: fn(&Self, usize) -> bool| self.running().any(|life| is_so(self, life));
        let moments = [
            (any(Self::is_in_handshake), Situation::FaultInHandshake),
            (any(Self::has_a_drop_to_agree), Situation::FaultInAgreement),
            (any(Self::is_in_transfer), Situation::FaultInTransfer),
        ];
        moments.into_iter().for_each(|(is_so, situation)| self.reach_if(is_so, situation));
    }

    fn is_in_handshake(&self, life: usize) -> bool {
        !self.has_begun(life)
            && self.peer_of(life).is_founder()
            && !self.lives[life].is_restart
            && self.lives[life].hearing.iter().any(|hearing| hearing.has_heard())
    }

    fn has_a_drop_to_agree(&self, life: usize) -> bool {
        let ours = &self.lives[life];
        let is_due = |peer: usize| {
            self.latest_life(peer).is_some_and(|it| self.lives[it].outcome == Outcome::Left)
                || self.host_of(life).is_none() && self.is_timed_out(life, peer)
                || self
                    .running()
                    .any(|it| self.are_together(life, it) && self.has_dropped(it, peer))
        };
        let mut counted = (0..self.peers.len()).filter(|&it| it != ours.peer && ours.counts(it));
        ours.first_frame.is_some() && counted.any(is_due)
    }

    fn is_in_transfer(&self, life: usize) -> bool {
        let (ours, peer) = (&self.lives[life], self.peer_of(life));
        if !self.has_begun(life) {
            let is_late = ours.is_restart || !peer.is_founder();
            return is_late && ours.hearing.iter().any(|hearing| hearing.has_heard_a_match());
        }
        let awaits_resync = |other: usize| {
            self.are_together(life, other)
                && self.first_difference(life, other).is_some()
                && self.has_raised(life, self.lives[other].peer)
        };
        peer.session.on_desync == OnDesync::Resync && self.running().any(awaits_resync)
    }

    /// Comes just before `life` crashes or leaves.
    pub(super) fn look_for_double_failure(&mut self, life: usize) {
        let ours = &self.lives[life];
        let is_gone_but_counted = |peer: usize| {
            ours.counts(peer)
                && self.latest_life(peer).is_some_and(|it| !self.lives[it].is_running())
        };
        let is_second =
            ours.first_frame.is_some() && (0..self.peers.len()).any(is_gone_but_counted);
        self.reach_if(is_second, Situation::DoubleFailure);
    }

    pub(crate) fn note_loss(&mut self, ends: [usize; 2]) {
        for life in ends.map(|peer| self.lives_of.get(peer)?.last().copied()).into_iter().flatten()
        {
            self.lives[life].has_met_loss = true;
        }
    }
}

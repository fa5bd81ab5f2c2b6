//! A peer that the others put out is dropped, and its seat stays closed until they reopen it.

use super::Referee;
use crate::report::Outcome;

impl Referee {
    /// An `expel` event begins or ends. Gives whether any is now in force for that peer.
    pub(crate) fn count_expulsion(&mut self, peer: usize, begins: bool) -> bool {
        let events = self.expulsions[peer].get_or_insert(0);
        *events = if begins { *events + 1 } else { *events - 1 };
        let is_in_force = *events > 0;
        for life in &mut self.lives {
            life.is_unwanted |= life.peer == peer;
            life.told[peer].is_closed &= is_in_force;
        }
        is_in_force
    }

    /// Each peer that an event has been for, and whether one is in force.
    pub(crate) fn expulsions_so_far(&self) -> Vec<(usize, bool)> {
        let peers = (0..self.peers.len()).filter(|&peer| self.was_ever_expelled(peer));
        peers.map(|peer| (peer, self.is_shut_out(peer))).collect()
    }

    pub(super) fn is_shut_out(&self, peer: usize) -> bool {
        self.expulsions[peer].is_some_and(|events| events > 0)
    }

    pub(super) fn was_ever_expelled(&self, peer: usize) -> bool {
        self.expulsions[peer].is_some()
    }

    /// The process says that it has been put out, and is then as one that has left.
    pub(super) fn accept_expulsion(&mut self, life: usize, now_micros: u64) -> bool {
        self.end_life(life, Outcome::Expelled, now_micros);
        self.was_ever_expelled(self.lives[life].peer)
    }

    /// A peer that `life` should have seen put out by now.
    pub(super) fn awaited_expulsion(&self, life: usize) -> Option<String> {
        let ours = &self.lives[life];
        let is_kept =
            |&peer: &usize| peer != ours.peer && self.is_shut_out(peer) && ours.counts(peer);
        let peer = (0..self.peers.len()).find(is_kept).filter(|_| ours.first_frame.is_some())?;
        Some(format!("had not expelled {}", self.name(peer)))
    }
}

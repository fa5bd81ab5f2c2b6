//! Whom a stalled peer is waiting for.

use std::time::Duration;

use super::Referee;
use super::life::Life;
use crate::sim::micros;

/// A peer that has done nothing for this many ticks is itself what the others wait for.
const IDLE_TICKS: u32 = 3;

impl Referee {
    /// The peer whose input `life` lacks. If that peer is stalled too, and has not pressed the
    /// input, then whomever it is waiting for.
    pub(super) fn awaited_peer(&self, life: usize, now_micros: u64) -> Option<usize> {
        let waiter = &self.lives[life];
        let window = self.peer_of(life).session.max_prediction;
        let needed = (waiter.progress.newest + 1).saturating_sub(window.into());
        let host = self.host.filter(|&host| host != waiter.peer && waiter.counts(host));
        let gatherer = &self.lives[host.and_then(|host| self.latest_life(host)).unwrap_or(life)];
        let is_remote_player = |&peer: &usize| {
            peer != waiter.peer && self.peers[peer].players > 0 && waiter.counts(peer)
        };
        let arrived = |peer: usize| gatherer.hearing[peer].inputs_through();
        let laggard = (0..self.peers.len()).filter(is_remote_player).min_by_key(|&it| arrived(it));
        let patience = Duration::from_secs(IDLE_TICKS.into()) / self.tick_rate;
        let is_held_up_by = |&host: &usize| {
            self.silence(life, host) > patience || laggard.is_none_or(|it| arrived(it) >= needed)
        };
        if let Some(host) = host.filter(is_held_up_by) {
            return Some(host);
        }
        let theirs = self.latest_life(laggard?).map(|it| &self.lives[it]);
        let is_a_victim = |it: &&Life| {
            it.progress.last_stalled_micros + micros(patience) >= now_micros
                && it.inputs_through() < needed
        };
        let culprit = theirs.filter(is_a_victim).and_then(|it| it.progress.waits_for);
        culprit.filter(|&peer| peer != waiter.peer).or(laggard)
    }
}

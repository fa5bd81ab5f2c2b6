//! From what the umpire saw to the run's report.

use lagstorm_core::RejectedPackets;

use super::Umpire;
use crate::observer::expectations::{AtDuration, Standings};
use crate::observer::record::Abort;
use crate::report::{LinkReport, NodeStats, Outcome, PeerReport, Run, RunReport};

impl Umpire<'_> {
    /// Call it once for each process: when it ends, or at `duration`.
    pub(crate) fn note_rejections(&mut self, peer: usize, rejected: RejectedPackets) {
        self.reports[peer].add_node(NodeStats { rejected, ..NodeStats::default() });
    }

    /// A peer's figures so far.
    pub(crate) fn figures(&self, peer: usize) -> PeerReport {
        let outcome = self.latest_lives[peer].map_or(Outcome::Waiting, |it| self.lives[it].outcome);
        let client = self.record.observer.client_report(peer);
        PeerReport { outcome, client, ..self.reports[peer].clone() }
    }

    fn peer_report(&self, peer: usize) -> PeerReport {
        let now = self.figures(peer);
        let then = self.at_duration.get(peer).map_or(&now, |it| &it.report).clone();
        let mut dropped: Vec<String> = now.drops.iter().map(|drop| drop.peer.clone()).collect();
        dropped.sort_by_cached_key(|name| self.reports.iter().position(|it| it.name == *name));
        dropped.dedup();
        let last = self.final_state.filter(|_| self.has_settled && self.is_in_the_match(peer));
        PeerReport {
            outcome: now.outcome,
            final_frame: last.map_or(0, |(frame, _)| frame),
            final_checksum: last.map(|(_, checksum)| checksum.to_string()),
            dropped,
            drops: now.drops,
            joins: now.joins,
            ..then
        }
    }

    pub(crate) fn is_in_the_match(&self, peer: usize) -> bool {
        match self.latest_lives[peer] {
            Some(life) if peer == self.server => self.lives[life].outcome == Outcome::Running,
            _ => peer != self.server && self.live_stay(peer).is_some(),
        }
    }

    pub(crate) fn verdict(
        mut self,
        seed: u64,
        links: Vec<LinkReport>,
        abort: Option<Abort>,
    ) -> Run {
        if let Some(abort) = abort {
            let awake = self.lives.get(self.awake);
            let (peer, frame) = awake.map_or((self.server, 0), |life| (life.peer, life.frame));
            self.record.abort(peer, frame, abort);
        }
        let violations = std::mem::take(&mut self.record.violations);
        let report = RunReport {
            violations: violations.into_iter().map(|(_, violation)| violation).collect(),
            peers: (0..=self.server).map(|peer| self.peer_report(peer)).collect(),
            links,
            ..self.record.blank_report(self.scenario, seed)
        };
        std::mem::take(&mut self.record).close(self.scenario, report, &self)
    }
}

impl Standings for Umpire<'_> {
    /// When a link fails, the client is the one that is lost, though it may give up on the server too.
    fn was_dropped(&self, peer: usize, is_listed: bool) -> bool {
        let has_dropped =
            |other: &PeerReport| other.drops.iter().any(|it| it.peer == self.name(peer));
        if peer != self.server {
            return has_dropped(&self.reports[self.server]);
        }
        let has_gone = self.reports[peer].restarts > 0 || !self.is_in_the_match(peer);
        (has_gone || is_listed) && self.reports.iter().any(has_dropped)
    }

    /// A scenario has no way to give a client other terms than its server's.
    fn first_refusal(&self, _: usize) -> Option<(usize, &str)> {
        None
    }

    fn share_a_match(&self, [first, other]: [usize; 2]) -> bool {
        self.match_at_duration[first] && self.match_at_duration[other]
    }

    fn at_duration(&self) -> &[AtDuration] {
        &self.at_duration
    }
}

//! Once faults end, everyone in a match advances again, to a common final frame.

use std::time::Duration;

use lagstorm_core::Checksum;

use super::Referee;
use crate::{NodeStats, PeerReport};

/// Added to twice the longest `disconnect_timeout`.
const GRACE: Duration = Duration::from_secs(10);

/// After a refusal no match starts; this is time enough for every handshake to end.
const REFUSAL_WAIT: Duration = Duration::from_secs(5);

/// One peer, as it was at the scenario's `duration`.
pub(super) struct AtDuration {
    pub(super) report: PeerReport,
    pub(super) was_frozen: bool,
    /// It is frozen, and all who are not have dropped it: it has hung, and stays so.
    has_hung: bool,
    newest: u64,
    /// Those of the frames that it has confirmed since.
    pub(super) later_checksums: Vec<Checksum>,
}

/// What keeps a run from ending: a peer, the kind of violation that it would be, and its words.
type Holdup = (usize, &'static str, String);

impl Referee {
    /// Takes each node's figures, and whether its process is frozen.
    pub(crate) fn end_statistics(
        &mut self,
        now_micros: u64,
        nodes: impl Iterator<Item = (NodeStats, bool)>,
    ) {
        let peers = self.progress.iter().zip(&self.peers).zip(nodes);
        self.at_duration = peers
            .map(|((progress, peer), (stats, was_frozen))| AtDuration {
                report: progress.report(&peer.name, now_micros, stats),
                was_frozen,
                has_hung: false,
                newest: progress.newest,
                later_checksums: Vec::new(),
            })
            .collect();
        let everyone = 0..self.peers.len();
        let awake: Vec<usize> =
            everyone.clone().filter(|&p| !self.at_duration[p].was_frozen).collect();
        for peer in everyone {
            let is_given_up = awake.iter().all(|&other| self.membership.has_dropped(other, peer));
            self.at_duration[peer].has_hung = is_given_up && !awake.is_empty();
        }
    }

    /// The peers that run on after `duration`.
    pub(crate) fn running(&self) -> Vec<usize> {
        (0..self.peers.len()).filter(|&peer| !self.at_duration[peer].has_hung).collect()
    }

    /// Gives `true` when the run is over, well or badly. `busy` is a node that asks to be waited for.
    pub(crate) fn try_to_settle(&mut self, overtime: Duration, busy: Option<usize>) -> bool {
        let everyone = 0..self.peers.len();
        if everyone.clone().any(|peer| self.membership.refusals(peer).next().is_some()) {
            return overtime >= REFUSAL_WAIT;
        }
        let holdup = (self.running().into_iter().find_map(|peer| self.holdup(peer)))
            .or_else(|| busy.map(|peer| (peer, "stuck", "was still busy".to_owned())));
        let Some((peer, kind, what)) = holdup else {
            self.finals =
                self.running().into_iter().map(|peer| (peer, self.final_state(peer))).collect();
            return true;
        };
        let timeout = self.peers.iter().map(|peer| peer.session.disconnect_timeout).max();
        let limit = timeout.unwrap_or_default() * 2 + GRACE;
        if overtime >= limit {
            self.violate(peer, kind, format_args!("{what}, {limit:?} after every fault had ended"));
        }
        overtime >= limit
    }

    /// The first frame that nobody in the peer's match had simulated at `duration`.
    fn final_frame(&self, peer: usize) -> u64 {
        let members = self.membership.match_of(peer);
        1 + members.map(|member| self.at_duration[member].newest).max().unwrap_or(0)
    }

    fn final_state(&self, peer: usize) -> (u64, Checksum) {
        let (frame, at_duration) = (self.final_frame(peer), &self.at_duration[peer]);
        let since = frame.saturating_sub(at_duration.report.confirmed_frame + 1);
        (frame, at_duration.later_checksums[since as usize])
    }

    fn holdup(&self, peer: usize) -> Option<Holdup> {
        let (confirmed, wanted) = (self.progress[peer].confirmed, self.final_frame(peer));
        if confirmed < wanted || self.at_duration[peer].later_checksums.is_empty() {
            return Some((peer, "stuck", format!("had confirmed frame {confirmed} of {wanted}")));
        }
        self.membership.match_of(peer).find_map(|other| {
            let name = self.name(other);
            if self.membership.has_dropped(other, peer)
                || self.membership.differ_on_a_third(peer, other)
            {
                return Some((peer, "stuck", format!("still counted {name} in its match")));
            }
            let frame = self.agreement.unraised(peer, other)?;
            let what = format!("had raised no desync with {name}, whose frame {frame} differs");
            Some((peer, "missed-desync", what))
        })
    }
}

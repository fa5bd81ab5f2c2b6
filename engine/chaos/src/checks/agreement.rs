//! A desync is raised if, and only if, two peers in one match confirm different states.

use std::collections::{BTreeMap, BTreeSet};

use lagstorm_rollback::Dump;
use lagstorm_scenario::Situation;
use xxhash_rust::xxh3::xxh3_64;

use super::Referee;
use super::membership::Membership;
use crate::DesyncReport;

/// Twice what two peers in one match can be apart with the widest windows and delays.
const FRAMES_KEPT: usize = 1024;

/// One peer's confirmed state.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Seen {
    frame: u64,
    hash: u64,
    /// Bit `n` is set if peer `n` was absent from that frame.
    absent: u64,
}

#[derive(Clone, Default)]
struct Pair {
    first_difference: Option<u64>,
    /// They confirmed a frame with different peers absent, so their states need not agree.
    has_split: bool,
    /// The first of the pair has raised a desync with the second.
    is_raised: bool,
    /// The first's states when it dropped the second. The second may yet compare with them, however
    /// far the first has played on by then.
    at_parting: Vec<Seen>,
}

/// The dumps of the first two peers that reported one frame, each with its writer.
struct Evidence {
    ends: BTreeSet<usize>,
    dumps: Vec<(usize, Dump)>,
}

pub(super) struct Agreement {
    peers: usize,
    /// For each of the latest frames, each peer's state.
    seen: Vec<Option<Seen>>,
    pairs: Vec<Vec<Pair>>,
    /// The first frame at which each peer was corrupted or left its reference.
    wrong_from: Vec<Option<u64>>,
    evidence: BTreeMap<u64, Evidence>,
}

impl Agreement {
    pub(super) fn new(peers: usize) -> Self {
        Self {
            peers,
            seen: vec![None; FRAMES_KEPT * peers],
            pairs: vec![vec![Pair::default(); peers]; peers],
            wrong_from: vec![None; peers],
            evidence: BTreeMap::new(),
        }
    }

    pub(super) fn mark_wrong(&mut self, peer: usize, frame: u64) {
        self.wrong_from[peer] = Some(self.wrong_from[peer].map_or(frame, |first| first.min(frame)));
    }

    pub(super) fn wrong_from(&self, peer: usize) -> Option<u64> {
        self.wrong_from[peer]
    }

    pub(super) fn record(
        &mut self,
        peer: usize,
        frame: u64,
        state: &[u8],
        membership: &Membership,
    ) {
        let ours = Seen { frame, hash: xxh3_64(state), absent: membership.absent_at(peer, frame) };
        let row = &mut self.seen[frame as usize % FRAMES_KEPT * self.peers..][..self.peers];
        for (other, latest) in row.iter().enumerate() {
            let theirs = if membership.has_dropped(other, peer) {
                self.pairs[other][peer].at_parting.iter().find(|seen| seen.frame == frame)
            } else {
                latest.as_ref().filter(|seen| seen.frame == frame)
            };
            let Some(&theirs) = theirs.filter(|&theirs| *theirs != ours) else { continue };
            for (a, b) in [(peer, other), (other, peer)] {
                let pair = &mut self.pairs[a][b];
                pair.has_split |= theirs.absent != ours.absent;
                if !pair.has_split {
                    pair.first_difference.get_or_insert(frame);
                }
            }
        }
        row[peer] = Some(ours);
    }

    /// Called when `peer` drops `other`, which has confirmed `other_confirmed`.
    pub(super) fn part(&mut self, peer: usize, other: usize, other_confirmed: u64) {
        let column = self.seen.iter().skip(peer).step_by(self.peers).flatten();
        self.pairs[peer][other].at_parting =
            column.filter(|seen| seen.frame > other_confirmed).copied().collect();
    }

    /// The frame at which `peer` differs from `other`, if it has not said so.
    pub(super) fn unraised(&self, peer: usize, other: usize) -> Option<u64> {
        let pair = &self.pairs[peer][other];
        pair.first_difference.filter(|_| !pair.is_raised)
    }
}

impl Referee {
    pub(crate) fn handle_desync(&mut self, peer: usize, other: usize) {
        self.reached.insert(Situation::Desync);
        let pair = &mut self.agreement.pairs[peer][other];
        pair.is_raised = true;
        if pair.first_difference.is_none() {
            let other = self.name(other);
            let what = format!("raised a desync with {other}, though their confirmed states agree");
            self.violate(peer, "false-desync", what);
        }
    }

    pub(crate) fn handle_dump(&mut self, peer: usize, other: usize, dump: Dump) {
        let Some(frame) = self.agreement.pairs[peer][other].first_difference else { return };
        let claimed = dump.frame.get();
        if claimed < frame || (claimed > frame && dump.frame_is_exact) {
            let other = self.name(other);
            let what = format!("named frame {claimed}, but first differs from {other} at {frame}");
            self.violate(peer, "wrong-dump", what);
        }
        let ends = BTreeSet::from([peer, other]);
        let fresh = || Evidence { ends: ends.clone(), dumps: Vec::new() };
        let evidence = self.agreement.evidence.entry(frame).or_insert_with(fresh);
        let lacks_diff = evidence.dumps.iter().all(|(_, kept)| kept.diff.is_empty());
        if evidence.ends != ends && lacks_diff && !dump.diff.is_empty() {
            *evidence = fresh();
        }
        if evidence.ends == ends && evidence.dumps.iter().all(|(writer, _)| *writer != peer) {
            evidence.dumps.push((peer, dump));
        }
    }

    /// `frame` is `None` if the game's state has no number that would do.
    pub(crate) fn handle_corruption(&mut self, peer: usize, frame: Option<u64>) {
        match frame {
            Some(frame) => self.agreement.mark_wrong(peer, frame),
            None => {
                self.violate(peer, "corrupt-state", "has no number in its state whose change lasts")
            }
        }
    }

    /// The raised desyncs by frame, each with its dumps.
    pub(super) fn take_desyncs(&mut self) -> Vec<(DesyncReport, Vec<Dump>)> {
        let mut involved: BTreeMap<u64, BTreeSet<usize>> = BTreeMap::new();
        for (peer, pairs) in self.agreement.pairs.iter().enumerate() {
            for (other, pair) in pairs.iter().enumerate().filter(|(_, pair)| pair.is_raised) {
                if let Some(frame) = pair.first_difference {
                    involved.entry(frame).or_default().extend([peer, other]);
                }
            }
        }
        let mut evidence = std::mem::take(&mut self.agreement.evidence);
        let desync = |(frame, peers): (u64, BTreeSet<usize>)| {
            let is_wrong =
                |peer: usize| self.agreement.wrong_from[peer].is_some_and(|f| f <= frame);
            let mut dumps = evidence.remove(&frame).map_or(Vec::new(), |evidence| evidence.dumps);
            dumps.sort_by_key(|(writer, dump)| (dump.diff.is_empty(), !is_wrong(*writer), *writer));
            let fields = dumps.first().into_iter().flat_map(|(_, dump)| dump.fields());
            let wrong = peers.into_iter().filter(|&peer| is_wrong(peer));
            let report = DesyncReport {
                frame,
                peers: wrong.map(|peer| self.name(peer).to_owned()).collect(),
                fields: fields.map(str::to_owned).collect(),
                dump: None,
            };
            (report, dumps.into_iter().map(|(_, dump)| dump).collect())
        };
        involved.into_iter().map(desync).collect()
    }
}

//! `expect.recovers_within`: how soon after each fault everyone plays smoothly again.

use std::ops::Range;
use std::time::Duration;

use lagstorm_scenario::{Lull, SMOOTH_PLAY, Scenario};

use crate::observer::expectations::NOT_JUDGED;
use crate::report::Violation;
use crate::sim::micros;

/// A process that is frozen or slow has no stalls, only gaps. Longer ones than both of these count.
const MAX_GAP_MICROS: u64 = 250_000;
const MAX_GAP_TICKS: u64 = 3;

#[derive(Default)]
pub(super) struct Recovery {
    /// Each lull, with how long each peer took to recover in it.
    lulls: Vec<(Lull, Vec<Option<u64>>)>,
    /// The first lull that is not over.
    next: usize,
    /// For each peer: the first and last frames' times, since its last stall or gap.
    smooth: Vec<Option<[u64; 2]>>,
    max_gap_micros: u64,
    partings: Vec<Parting>,
}

/// One peer has dropped another that plays on. Each may play smoothly, but not with the other.
struct Parting {
    /// The one that dropped, and the one that was dropped.
    peers: [usize; 2],
    /// It lasts until either process is gone.
    span: Range<u64>,
}

impl Recovery {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let lulls = scenario.expect.recovers_within.map(|limit| scenario.lulls(limit));
        let peers = scenario.peers.len();
        Self {
            lulls: lulls.into_iter().flatten().map(|lull| (lull, vec![None; peers])).collect(),
            next: 0,
            smooth: vec![None; peers],
            max_gap_micros: MAX_GAP_MICROS
                .max(MAX_GAP_TICKS * 1_000_000 / u64::from(scenario.tick_rate)),
            partings: Vec::new(),
        }
    }

    pub(super) fn note_parting(&mut self, peers: [usize; 2], now: u64) {
        if !self.lulls.is_empty() {
            self.partings.push(Parting { peers, span: now..u64::MAX });
        }
    }

    pub(super) fn note_exit(&mut self, peer: usize, now: u64) {
        for parting in self.partings.iter_mut().filter(|it| it.peers.contains(&peer)) {
            parting.span.end = parting.span.end.min(now);
        }
    }

    /// Two that should be playing together at the end of `lull`, and are not.
    fn parted(&self, lull: &Lull, scenario: &Scenario) -> Option<[usize; 2]> {
        let expected = scenario.expect.disconnected.as_deref().unwrap_or_default();
        let counts = |parting: &&Parting| {
            parting.span.contains(&(micros(lull.to) - 1))
                && parting.peers.iter().all(|peer| lull.peers.contains(peer))
                && expected.iter().all(|it| it.index != parting.peers[1])
        };
        self.partings.iter().find(counts).map(|parting| parting.peers)
    }

    pub(super) fn note_tick(&mut self, peer: usize, now: u64, is_stalled: bool) {
        let unbroken = self.smooth[peer].filter(|[_, last]| now - last <= self.max_gap_micros);
        let since = unbroken.map_or(now, |[first, _]| first);
        self.smooth[peer] = (!is_stalled).then_some([since, now]);
        // The first tick after a lull still shows how the lull's last moments went.
        for (lull, took) in &mut self.lulls[self.next..] {
            let [from, to] = [lull.from, lull.to].map(micros);
            if from > now {
                break;
            } else if now.min(to) >= since.max(from) + micros(SMOOTH_PLAY) {
                took[peer].get_or_insert(since.saturating_sub(from));
            }
            self.next += usize::from(now > to + self.max_gap_micros);
        }
    }

    pub(super) fn unmet(&self, scenario: &Scenario) -> Option<Violation> {
        let limit = scenario.expect.recovers_within?;
        let missed = self.lulls.iter().find_map(|(lull, took)| {
            if let Some(peers) = self.parted(lull, scenario) {
                let ([name, other], from) = (peers.map(|it| &scenario.peers[it].name), lull.from);
                let message =
                    format!("after the fault until {from:?}, {name} plays on without {other}");
                return Some(Violation::unmet("recovers_within", "parted", message));
            }
            let peer =
                *lull.peers.iter().rev().max_by_key(|&&peer| took[peer].unwrap_or(u64::MAX))?;
            let (name, from) = (&scenario.peers[peer].name, lull.from);
            let what = match took[peer] {
                Some(took) if took <= micros(limit) => return None,
                Some(took) => {
                    format!("took {:?} to recover", Duration::from_millis(took.div_ceil(1000)))
                }
                None => format!("had not recovered by {:?}", lull.to),
            };
            let message =
                format!("after the fault until {from:?}, {name} {what}, expected within {limit:?}");
            Some(Violation::unmet("recovers_within", "", message))
        });
        missed.or_else(|| {
            Some(Violation::unmet(
                "recovers_within",
                NOT_JUDGED,
                scenario.unjudged_recovery(limit)?,
            ))
        })
    }
}

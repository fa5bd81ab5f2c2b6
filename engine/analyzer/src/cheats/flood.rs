//! Finds senders that keep up a rate far above the others', or above their own.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use super::{Cheat, Finding, Suspicion};
use crate::stats::{Histogram, SECOND, median};

/// A flood is this many times the usual rate, and this many packets a second over it.
const TIMES: f64 = 4.0;
const MORE: f64 = 150.0;
/// With this many senders to one address, they are the measure of each other.
const LEAST_SENDERS: usize = 4;
/// A histogram is of microseconds, and does not tell neighbouring ones apart.
const SCALE: i64 = 64;

/// Counts a sender's packets second by second.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pace {
    second_ends: i64,
    /// This second and the two before it. A burst after an outage is over sooner.
    counts: [u32; 3],
    sustained: (u32, i64),
    seconds: Histogram,
}

/// In packets a second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rates {
    pub(crate) src: SocketAddr,
    pub(crate) dst: SocketAddr,
    usual: f64,
    sustained: f64,
    at: i64,
    /// What the other end kept up, if the flow is known to be a game's.
    pub(crate) answered: Option<f64>,
}

impl Pace {
    #[inline]
    pub(crate) fn take(&mut self, at: i64) {
        if at >= self.second_ends || self.counts[0] == 0 {
            self.next_second(at);
        }
        self.counts[0] = self.counts[0].saturating_add(1);
    }

    #[cold]
    fn next_second(&mut self, at: i64) {
        self.sustained = self.sustained();
        if self.counts[0] > 0 {
            self.seconds.add(i64::from(self.counts[0]) * SCALE);
        }
        let follows_on = self.counts[0] > 0 && at < self.second_ends + SECOND;
        self.counts = if follows_on { [0, self.counts[0], self.counts[1]] } else { [0; 3] };
        self.second_ends = if follows_on { self.second_ends + SECOND } else { at + SECOND };
    }

    fn sustained(&self) -> (u32, i64) {
        let least = self.counts.into_iter().min().unwrap_or(0);
        if least > self.sustained.0 {
            (least, self.second_ends - 3 * SECOND)
        } else {
            self.sustained
        }
    }

    pub(crate) fn highest(&self) -> f64 {
        self.sustained().0.into()
    }

    pub(crate) fn rates(
        &self,
        src: SocketAddr,
        dst: SocketAddr,
        answered: Option<f64>,
    ) -> Option<Rates> {
        let (usual, at) = (self.seconds.quantile(0.25) / SCALE as f64, self.sustained().1);
        (self.highest() > 0.0).then(|| Rates {
            src,
            dst,
            usual,
            sustained: self.highest(),
            at,
            answered,
        })
    }
}

pub(crate) fn floods(all: &[Rates]) -> Vec<Finding> {
    let mut by_receiver: BTreeMap<SocketAddr, Vec<&Rates>> = BTreeMap::new();
    all.iter().for_each(|rates| by_receiver.entry(rates.dst).or_default().push(rates));
    let mut findings = Vec::new();
    for senders in by_receiver.values() {
        let others = median(senders.iter().map(|it| it.sustained))
            .filter(|_| senders.len() >= LEAST_SENDERS);
        for &&Rates { src, dst, usual, sustained, at, answered } in senders {
            let (normal, whose) = match (others, answered) {
                (Some(others), _) => (others, "most senders to that address reach"),
                (None, Some(answered)) => {
                    (usual.max(answered), "it or the other end usually sends")
                }
                (None, None) => continue,
            };
            let strength = sustained / (TIMES * normal).max(normal + MORE);
            let evidence = || {
                format!(
                    "it kept up {sustained:.0} packets a second for 3 s, where {whose} {normal:.0}"
                )
            };
            findings.extend((strength >= 1.0).then(|| {
                Suspicion { cheat: Cheat::Flood, strength, at, evidence: evidence() }.of(src, dst)
            }));
        }
    }
    findings
}

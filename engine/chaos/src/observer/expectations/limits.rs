//! The upper limits that a whole run and a window have in common. A limit on a figure that has no
//! samples is missed, since it could not have been judged.

use std::time::Duration;

use lagstorm_scenario::{Expectations, Mode};

use super::{Miss, NOT_JUDGED};
use crate::report::{PeerReport, millis};
use crate::sim::micros;

/// A link's sender and receiver, and its bits a second.
type Flow<'a> = (&'a str, &'a str, u64);

/// By key.
pub(crate) fn missed_limits(
    mode: Mode,
    expect: &Expectations,
    peers: &[PeerReport],
    busiest: Option<Flow>,
) -> [(&'static str, Option<Miss>); 9] {
    let peers = Peers { all: peers, mode };
    let ms = |limit: Option<Duration>| limit.map(|most| millis(micros(most)));
    let bandwidth = expect.max_bandwidth_bits_per_second;
    [
        ("max_rollback", expect.max_rollback.and_then(|most| peers.max_rollback(most))),
        ("max_stall", expect.max_stall.and_then(|most| peers.max_stall(most))),
        ("max_stall_duration", ms(expect.max_stall_duration).and_then(|it| peers.max_stall_ms(it))),
        ("max_bandwidth", bandwidth.and_then(|most| max_bandwidth(busiest, most))),
        ("max_corrected", expect.max_corrected.and_then(|most| peers.max_corrected(most))),
        ("max_underrun", expect.max_underrun.and_then(|most| peers.max_underrun(most))),
        ("max_staleness", ms(expect.max_staleness).and_then(|most| peers.max_staleness_ms(most))),
        ("max_input_delay", expect.max_input_delay.and_then(|most| peers.max_input_delay(most))),
        ("max_input_latency", ms(expect.max_input_latency).and_then(|it| peers.max_latency_ms(it))),
    ]
}

fn not_judged(cause: &str) -> Miss {
    Miss { way: NOT_JUDGED.to_owned(), message: cause.to_owned() }
}

struct Peers<'a> {
    all: &'a [PeerReport],
    mode: Mode,
}

impl Peers<'_> {
    /// `say` tells of the peer with the highest figure, if that is over `most`. A server never
    /// waits, so its figures would meet any limit.
    fn over(
        &self,
        most: f64,
        figure: fn(&PeerReport) -> Option<f64>,
        say: impl FnOnce(&PeerReport, f64) -> String,
    ) -> Option<Miss> {
        let is_served = self.mode == Mode::Authority;
        let judged = self.all.iter().rev().filter(|peer| peer.client.is_some() == is_served);
        let figures = judged.filter_map(|peer| Some((peer, figure(peer)?)));
        match figures.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((peer, worst)) => {
                (worst > most).then(|| format!("{} {}", peer.name, say(peer, worst)).into())
            }
            None if is_served => {
                Some(not_judged("no client had a tick in a match to be judged by"))
            }
            None => Some(not_judged("no player had a tick in a match to be judged by")),
        }
    }

    fn max_rollback(&self, most: u64) -> Option<Miss> {
        if self.mode == Mode::Authority {
            let cause = "authority mode has no rollbacks to judge; `max_corrected` is its limit";
            return Some(not_judged(cause));
        }
        let figure = |peer: &PeerReport| Some(peer.deepest_rollback()? as f64);
        self.over(most as f64, figure, |_, frames| {
            format!("rolled back {frames} frames, expected at most {most}")
        })
    }

    fn max_stall(&self, most: f64) -> Option<Miss> {
        self.over(most, PeerReport::stall_share, |peer, share| {
            too_often(peer, "stalled", share, most) + &self.culprit()
        })
    }

    fn max_stall_ms(&self, most: f64) -> Option<Miss> {
        self.over(most, PeerReport::longest_stall_ms, |_, ms| {
            format!("stalled for {ms}ms, expected at most {most}ms{}", self.culprit())
        })
    }

    /// The peer that the others waited for most, in words that end a message. Its own figures
    /// are often the best, since a peer that is frozen or behind waits for nobody.
    fn culprit(&self) -> String {
        let waits = self.all.iter().rev().map(|peer| (peer, peer.ticks_waited_for(self.all)));
        let Some((culprit, ticks @ 1..)) = waits.max_by_key(|(_, ticks)| *ticks) else {
            return String::new();
        };
        let stalled: u64 = self.all.iter().map(|peer| peer.stalled_ticks).sum();
        format!("; {ticks} of all {stalled} stalled ticks were spent waiting for {}", culprit.name)
    }

    fn max_corrected(&self, most: f64) -> Option<Miss> {
        self.over(most, PeerReport::corrected_share, |peer, share| {
            too_often(peer, "was corrected", share, most)
        })
    }

    fn max_underrun(&self, most: f64) -> Option<Miss> {
        self.over(most, PeerReport::underrun_share, |peer, share| {
            too_often(peer, "had nothing to interpolate towards", share, most)
        })
    }

    fn max_staleness_ms(&self, most: f64) -> Option<Miss> {
        let figure = |peer: &PeerReport| peer.client?.max_staleness_ms;
        self.over(most, figure, |_, ms| {
            format!("waited {ms}ms for an update of a changed entity, expected at most {most}ms")
        })
    }

    fn max_input_delay(&self, most: u64) -> Option<Miss> {
        let figure = |peer: &PeerReport| peer.max_input_delay.map(f64::from);
        self.over(most as f64, figure, |_, frames| {
            format!("had an input delay of {frames} frames, expected at most {most}")
        })
    }

    fn max_latency_ms(&self, most: f64) -> Option<Miss> {
        let figure = |peer: &PeerReport| peer.client?.input_latency_ms.max;
        if self.all.iter().all(|peer| figure(peer).is_none()) {
            return Some(not_judged("the server applied no press to be judged by"));
        }
        self.over(most, figure, |_, ms| {
            format!("had a press applied after {ms}ms, expected at most {most}ms")
        })
    }
}

/// `peer` did `what` on this share of its ticks, which is over the share `most`.
fn too_often(PeerReport { ticks, .. }: &PeerReport, what: &str, share: f64, most: f64) -> String {
    let count = (share * *ticks as f64).round();
    let (share, most) = (share * 100.0, (most * 1e8).round() / 1e6);
    format!("{what} on {share:.2}% of its ticks ({count} of {ticks}), expected at most {most}%")
}

fn max_bandwidth(busiest: Option<Flow>, most: u64) -> Option<Miss> {
    let Some((from, to, bits)) = busiest.filter(|(.., bits)| *bits > 0) else {
        return Some(not_judged("no packet was sent to be judged by"));
    };
    let [sent, limit] = [bits, most].map(|bits| bits as f64 / 1000.0);
    (bits > most).then(|| {
        format!("{from} sent {to} {sent}kbit a second, expected at most {limit}kbit").into()
    })
}

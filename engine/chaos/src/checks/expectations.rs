//! The scenario's `expect` keys. Each function says how one was missed, if it was.

use lagstorm_scenario::{Expectations, ExpectedDesync, PeerRef};

use super::Referee;
use super::settling::AtDuration;
use crate::report::millis;
use crate::world::micros;
use crate::{Outcome, PeerReport, RunReport, Violation};

/// How an expectation was missed.
pub(crate) struct Miss {
    pub(crate) way: String,
    pub(crate) message: String,
}

impl From<String> for Miss {
    fn from(message: String) -> Self {
        Self { way: String::new(), message }
    }
}

impl Referee {
    pub(super) fn unmet(&self, expect: &Expectations, run: &RunReport) -> Vec<Violation> {
        let lacks_desync = expect.desync == ExpectedDesync::Yes && run.desyncs.is_empty();
        let busiest = run.links.iter().rev().max_by_key(|link| link.bits_per_second);
        let busiest = busiest.map(|link| (&*link.from, &*link.to, link.bits_per_second));
        let misses = [
            ("desync", lacks_desync.then(|| "no desync was detected".to_owned().into())),
            (
                "disconnected",
                expect.disconnected.as_ref().and_then(|peers| self.disconnected(peers)),
            ),
            ("refused", self.refused(&expect.refused)),
            ("playing", expect.playing.as_ref().and_then(|peers| self.playing(peers))),
            ("min_frames", expect.min_frames.and_then(|least| self.min_frames(least))),
        ];
        let misses = (misses.into_iter().chain(missed_limits(expect, &run.peers, busiest)))
            .chain([("reached", reached(expect, run))]);
        let violation = |(key, miss): (&str, Option<Miss>)| {
            miss.map(|Miss { way, message }| Violation::unmet(key, &way, message))
        };
        misses.filter_map(violation).collect()
    }

    /// Compares the peers of which `is_so` holds with those expected.
    fn exactly(
        &self,
        what: &str,
        expected: &[PeerRef],
        is_so: impl Fn(usize) -> bool,
    ) -> Option<Miss> {
        let everyone = 0..self.peers.len();
        let is_expected = |peer: usize| expected.iter().any(|named| named.index == peer);
        let list = |is_listed: &dyn Fn(usize) -> bool| {
            let names: Vec<&str> =
                everyone.clone().filter(|&p| is_listed(p)).map(|p| self.name(p)).collect();
            format!("[{}]", names.join(", "))
        };
        let has_more = everyone.clone().any(|peer| is_so(peer) && !is_expected(peer));
        let has_fewer = everyone.clone().any(|peer| !is_so(peer) && is_expected(peer));
        let way = match (has_more, has_fewer) {
            (false, false) => return None,
            (true, false) => "more peers than expected",
            (false, true) => "fewer peers than expected",
            (true, true) => "other peers than expected",
        };
        let message = format!("{what}: {}, expected {}", list(&is_so), list(&is_expected));
        Some(Miss { way: way.to_owned(), message })
    }

    fn disconnected(&self, expected: &[PeerRef]) -> Option<Miss> {
        let by_anyone =
            |peer: usize| self.lives.iter().any(|by| by.seats[peer].cuts().next().is_some());
        self.exactly("dropped by another peer", expected, by_anyone)
    }

    fn refused(&self, expected: &[PeerRef]) -> Option<Miss> {
        let first_refusal = |peer: usize| {
            let mut lives = self.lives_of[peer].iter();
            Some((peer, lives.find_map(|&life| self.lives[life].refusals.first_key_value())?))
        };
        let mut miss = self
            .exactly("met a mismatch at the handshake", expected, |p| first_refusal(p).is_some())?;
        if let Some((peer, (&other, reason))) = (0..self.peers.len()).find_map(first_refusal) {
            miss.message +=
                &format!("; {} refused {}: {reason}", self.name(peer), self.name(other));
        }
        Some(miss)
    }

    fn playing(&self, expected: &[PeerRef]) -> Option<Miss> {
        let first = expected.first()?;
        let is_playing = |peer: usize| {
            let lives = self.latest_life(first.index).zip(self.latest_life(peer));
            lives.is_some_and(|(first, other)| self.are_together(first, other))
        };
        self.exactly(&format!("in {}'s match at the end", first.name), expected, is_playing)
    }

    /// A frozen process is not running. If none is, all count, or the check could not fail.
    fn min_frames(&self, least: u64) -> Option<Miss> {
        let runs = |peer: &&AtDuration| !peer.was_frozen && peer.report.outcome == Outcome::Running;
        let does_any_run = self.at_duration.iter().any(|peer| runs(&peer));
        let running = self.at_duration.iter().filter(|peer| !does_any_run || runs(peer));
        let PeerReport { name, confirmed_frame, .. } =
            &running.min_by_key(|peer| peer.report.confirmed_frame)?.report;
        (*confirmed_frame < least).then(|| {
            format!("{name} had confirmed frame {confirmed_frame}, expected at least {least}")
                .into()
        })
    }
}

/// A link's sender and receiver, and its bits a second.
type Flow<'a> = (&'a str, &'a str, u64);

/// The limits that a whole run and a window have in common, by key.
pub(crate) fn missed_limits(
    expect: &Expectations,
    peers: &[PeerReport],
    busiest: Option<Flow>,
) -> [(&'static str, Option<Miss>); 7] {
    let stall_ms = expect.max_stall_duration.map(|most| millis(micros(most)));
    let staleness_ms = expect.max_staleness.map(|most| millis(micros(most)));
    let bandwidth = busiest.zip(expect.max_bandwidth_bits_per_second);
    [
        ("max_rollback", expect.max_rollback.and_then(|most| max_rollback(peers, most))),
        ("max_stall", expect.max_stall.and_then(|most| max_stall(peers, most))),
        ("max_stall_duration", stall_ms.and_then(|most| max_stall_ms(peers, most))),
        ("max_bandwidth", bandwidth.and_then(|(flow, most)| max_bandwidth(flow, most))),
        ("max_corrected", expect.max_corrected.and_then(|most| max_corrected(peers, most))),
        ("max_underrun", expect.max_underrun.and_then(|most| max_underrun(peers, most))),
        ("max_staleness", staleness_ms.and_then(|most| max_staleness_ms(peers, most))),
    ]
}

/// The peer with the highest figure, if that is over `most`.
fn worst(peers: &[PeerReport], most: f64, figure: fn(&PeerReport) -> f64) -> Option<&PeerReport> {
    peers
        .iter()
        .rev()
        .max_by(|a, b| figure(a).total_cmp(&figure(b)))
        .filter(|peer| figure(peer) > most)
}

fn max_rollback(peers: &[PeerReport], most: u64) -> Option<Miss> {
    let peer = worst(peers, most as f64, |peer| peer.max_rollback as f64)?;
    Some(
        format!("{} rolled back {} frames, expected at most {most}", peer.name, peer.max_rollback)
            .into(),
    )
}

/// `peer` did `what` on so many of its ticks, which is over the share `most`.
fn too_often(peer: &PeerReport, what: &str, count: u64, most: f64) -> Miss {
    let PeerReport { name, ticks, .. } = peer;
    let (share, most) = (count as f64 / *ticks.max(&1) as f64 * 100.0, (most * 1e8).round() / 1e6);
    format!(
        "{name} {what} on {share:.2}% of its ticks ({count} of {ticks}), expected at most {most}%"
    )
    .into()
}

fn max_stall(peers: &[PeerReport], most: f64) -> Option<Miss> {
    let peer = worst(peers, most, PeerReport::stall_share)?;
    Some(too_often(peer, "stalled", peer.stalled_ticks, most))
}

fn max_corrected(peers: &[PeerReport], most: f64) -> Option<Miss> {
    let peer = worst(peers, most, PeerReport::corrected_share)?;
    Some(too_often(peer, "was corrected", peer.client?.corrected_ticks, most))
}

fn max_underrun(peers: &[PeerReport], most: f64) -> Option<Miss> {
    let peer = worst(peers, most, PeerReport::underrun_share)?;
    Some(too_often(peer, "had nothing to interpolate towards", peer.client?.underrun_ticks, most))
}

fn max_staleness_ms(peers: &[PeerReport], most: f64) -> Option<Miss> {
    let peer = worst(peers, most, |peer| peer.client.map_or(0.0, |it| it.max_staleness_ms))?;
    let (name, ms) = (&peer.name, peer.client?.max_staleness_ms);
    let what = "for an update of a changed entity";
    Some(format!("{name} waited {ms}ms {what}, expected at most {most}ms").into())
}

fn max_stall_ms(peers: &[PeerReport], most: f64) -> Option<Miss> {
    let peer = worst(peers, most, |peer| peer.max_stall_ms)?;
    Some(
        format!("{} stalled for {}ms, expected at most {most}ms", peer.name, peer.max_stall_ms)
            .into(),
    )
}

fn max_bandwidth((from, to, bits): Flow, most: u64) -> Option<Miss> {
    let [sent, limit] = [bits, most].map(|bits| bits as f64 / 1000.0);
    (bits > most).then(|| {
        format!("{from} sent {to} {sent}kbit a second, expected at most {limit}kbit").into()
    })
}

fn reached(expect: &Expectations, run: &RunReport) -> Option<Miss> {
    let missed = expect.reached.iter().filter(|situation| !run.reached.contains(situation));
    let names: Vec<&str> = missed.map(String::as_str).collect();
    (!names.is_empty()).then(|| {
        let message = format!("the run never reached {}", names.join(", "));
        Miss { way: message.clone(), message }
    })
}

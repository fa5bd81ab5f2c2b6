//! The scenario's `expect` keys. Each function says how one was missed, if it was.

use lagstorm_scenario::{Expectations, ExpectedDesync, PeerRef};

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

/// One peer, as it was at the scenario's `duration`.
pub(crate) struct AtDuration {
    pub(crate) report: PeerReport,
    pub(crate) was_frozen: bool,
}

/// How the peers stood, in what only their mode's checks can say.
pub(crate) trait Standings {
    /// `is_listed` settles a case that could be called either.
    fn was_dropped(&self, peer: usize, is_listed: bool) -> bool;
    /// Whom it refused, and why.
    fn first_refusal(&self, peer: usize) -> Option<(usize, &str)>;
    /// At the end.
    fn share_a_match(&self, peers: [usize; 2]) -> bool;
    fn at_duration(&self) -> &[AtDuration];
}

pub(crate) fn unmet(expect: &Expectations, run: &RunReport, end: &dyn Standings) -> Vec<Violation> {
    let lacks_desync = expect.desync == ExpectedDesync::Yes && run.desyncs.is_empty();
    let busiest = run.links.iter().rev().max_by_key(|link| link.bits_per_second);
    let busiest = busiest.map(|link| (&*link.from, &*link.to, link.bits_per_second));
    let disconnected = |peers: &[PeerRef]| {
        let was_dropped = |peer| end.was_dropped(peer, peers.iter().any(|it| it.index == peer));
        exactly(run, "dropped by another peer", peers, was_dropped)
    };
    let misses = [
        ("desync", lacks_desync.then(|| "no desync was detected".to_owned().into())),
        ("disconnected", expect.disconnected.as_deref().and_then(disconnected)),
        ("refused", refused(run, &expect.refused, end)),
        ("playing", expect.playing.as_ref().and_then(|peers| playing(run, peers, end))),
        ("min_frames", expect.min_frames.and_then(|least| min_frames(end.at_duration(), least))),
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
    run: &RunReport,
    what: &str,
    expected: &[PeerRef],
    is_so: impl Fn(usize) -> bool,
) -> Option<Miss> {
    let everyone = 0..run.peers.len();
    let is_expected = |peer: usize| expected.iter().any(|named| named.index == peer);
    let list = |is_listed: &dyn Fn(usize) -> bool| {
        let names: Vec<&str> =
            everyone.clone().filter(|&p| is_listed(p)).map(|p| &*run.peers[p].name).collect();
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

fn refused(run: &RunReport, expected: &[PeerRef], end: &dyn Standings) -> Option<Miss> {
    let refusal = |peer: usize| Some((peer, end.first_refusal(peer)?));
    let what = "met a mismatch at the handshake";
    let mut miss = exactly(run, what, expected, |peer| refusal(peer).is_some())?;
    if let Some((peer, (other, reason))) = (0..run.peers.len()).find_map(refusal) {
        let [peer, other] = [peer, other].map(|it| &run.peers[it].name);
        miss.message += &format!("; {peer} refused {other}: {reason}");
    }
    Some(miss)
}

fn playing(run: &RunReport, expected: &[PeerRef], end: &dyn Standings) -> Option<Miss> {
    let first = expected.first()?;
    let what = format!("in {}'s match at the end", first.name);
    exactly(run, &what, expected, |peer| end.share_a_match([first.index, peer]))
}

/// A frozen process is not running. If none is but a server, all count, or the check could not fail.
fn min_frames(peers: &[AtDuration], least: u64) -> Option<Miss> {
    let runs = |peer: &&AtDuration| !peer.was_frozen && peer.report.outcome == Outcome::Running;
    let has_clients = peers.iter().any(|peer| peer.report.client.is_some());
    let does_any_run =
        peers.iter().any(|it| runs(&it) && it.report.client.is_some() == has_clients);
    let running = peers.iter().filter(|peer| !does_any_run || runs(peer));
    let PeerReport { name, confirmed_frame, .. } =
        &running.min_by_key(|peer| peer.report.confirmed_frame)?.report;
    (*confirmed_frame < least).then(|| {
        format!("{name} had confirmed frame {confirmed_frame}, expected at least {least}").into()
    })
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
    let no_play = || {
        let has_played = peers.iter().any(|peer| peer.client.is_some() && peer.ticks > 0);
        let message = "no client had a tick in a match to be judged by".to_owned();
        (!has_played).then(|| Miss { way: "is not judged".to_owned(), message })
    };
    let bandwidth = busiest.zip(expect.max_bandwidth_bits_per_second);
    [
        ("max_rollback", expect.max_rollback.and_then(|most| max_rollback(peers, most))),
        ("max_stall", expect.max_stall.and_then(|most| max_stall(peers, most))),
        ("max_stall_duration", stall_ms.and_then(|most| max_stall_ms(peers, most))),
        ("max_bandwidth", bandwidth.and_then(|(flow, most)| max_bandwidth(flow, most))),
        (
            "max_corrected",
            expect.max_corrected.and_then(|most| max_corrected(peers, most).or_else(no_play)),
        ),
        (
            "max_underrun",
            expect.max_underrun.and_then(|most| max_underrun(peers, most).or_else(no_play)),
        ),
        (
            "max_staleness",
            staleness_ms.and_then(|most| max_staleness_ms(peers, most).or_else(no_play)),
        ),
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

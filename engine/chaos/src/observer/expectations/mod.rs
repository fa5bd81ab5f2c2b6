//! The scenario's `expect` keys. Each function says how one was missed, if it was.

mod frames;
mod limits;

use std::time::Duration;

pub(crate) use frames::fewest_frames;
use lagstorm_scenario::{Expectations, ExpectedDesync, PeerRef, Processes, Scenario};
pub(crate) use limits::missed_limits;

use crate::report::{PeerReport, RunReport, Violation};

/// The way to miss an expectation that the run gave nothing to judge by.
pub(crate) const NOT_JUDGED: &str = "is not judged";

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

pub(crate) fn unmet(scenario: &Scenario, run: &RunReport, end: &dyn Standings) -> Vec<Violation> {
    let expect = &scenario.expect;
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
        (
            "min_frames",
            expect.min_frames.and_then(|least| min_frames(scenario, end.at_duration(), least)),
        ),
    ];
    let misses =
        (misses.into_iter().chain(missed_limits(scenario.mode, expect, &run.peers, busiest)))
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

fn min_frames(scenario: &Scenario, peers: &[AtDuration], least: u64) -> Option<Miss> {
    let frames: Vec<u64> = peers.iter().map(|peer| peer.report.confirmed_frame).collect();
    let whole = Duration::ZERO..scenario.duration;
    let short = fewest_frames(scenario, &Processes::of(scenario), whole, &frames, least)?;
    Some(short.miss(format_args!("had confirmed frame {}", short.frames)))
}

fn reached(expect: &Expectations, run: &RunReport) -> Option<Miss> {
    let missed = expect.reached.iter().filter(|situation| !run.reached.contains(situation));
    let names: Vec<&str> = missed.map(String::as_str).collect();
    (!names.is_empty()).then(|| {
        let message = format!("the run never reached {}", names.join(", "));
        Miss { way: message.clone(), message }
    })
}

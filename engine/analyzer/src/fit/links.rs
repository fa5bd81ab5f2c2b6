//! A model of each link direction, and which of their settings all can share.

use std::time::Duration;

use lagstorm_scenario::draft::Draft;

use super::cast::{Cast, Seen};
use super::delays::{Delays, Looks};
use super::losses::Losses;
use super::{Entries, time};
use crate::stats::{MILLI, Mean};

/// What a try at one link's delays simulates. When the links differ, they share twice this.
const PACKETS: u64 = 50_000;
const LEAST_PACKETS: u64 = 3000;

pub(super) struct Link<'a> {
    pub(super) from: usize,
    pub(super) to: usize,
    /// `None` if the capture has only the other direction.
    pub(super) seen: Option<Seen<'a>>,
    looks: Looks,
    pub(super) delays: Delays,
    pub(super) losses: Losses,
    /// The settings that it does not share.
    own: Entries,
}

impl<'a> Link<'a> {
    fn new(from: usize, to: usize, seen: Option<Seen<'a>>) -> Self {
        let measured = seen.map(|it| (Looks::of(it.profile), Losses::of(it.profile)));
        let (looks, losses) = measured.unwrap_or_default();
        Self { from, to, seen, looks, delays: Delays::default(), losses, own: Entries::new() }
    }

    pub(super) fn ends(&self, cast: &Cast) -> Entries {
        vec![
            ("from", Draft::Peer(cast.names[self.from].clone())),
            ("to", Draft::Peer(cast.names[self.to].clone())),
        ]
    }

    fn is_perfect(&self) -> bool {
        self.losses.keys().is_empty() && !self.looks.has_jitter()
    }

    pub(super) fn rule(&self, cast: &Cast) -> Option<Draft> {
        (!self.own.is_empty()).then(|| Draft::map([self.ends(cast), self.own.clone()].concat()))
    }
}

/// Gives what all links share, and each link.
pub(super) fn fit<'a>(
    cast: &Cast<'a>,
    ping: Option<Duration>,
    notes: &mut Vec<String>,
) -> (Entries, Vec<Link<'a>>) {
    let mut links = directions(cast, notes);
    let mut note = |is_so: bool, note: &str| notes.extend(is_so.then(|| note.to_owned()));
    let lacks_ping = links.iter().any(|link| link.looks.leg.is_none());
    note(
        lacks_ping && ping.is_none(),
        "no round trip could be timed, so the delay is only what the jitter needs; give the real ping",
    );
    let mut timed = cast.seen.iter().filter_map(|it| it.rtt).filter(|_| ping.is_none());
    note(
        timed.clone().any(|rtt| rtt.is_partial),
        "only one end answers, so the ping is from the place of capture to that end; give the real ping if it is more",
    );
    note(
        timed.any(|rtt| rtt.network_ms.is_some()),
        "acks wait for a flush every 100 ms, so the ping may be off by as much; give the real ping",
    );
    note(
        lacks_ping
            && cast.seen.len() > 1
            && links.iter().any(|it| it.is_perfect())
            && !links.iter().all(|it| it.is_perfect()),
        "one direction looks perfect, as it would if the capture was taken at its sender",
    );
    note(
        links.iter().any(|link| !link.losses.is_known()),
        "with no sequence numbers, loss is unknown and shows only as jitter and cuts",
    );
    note(
        cast.seen.iter().any(|it| it.stream.sessions > 1),
        "a peer connected anew, and its time away is left out",
    );
    note(
        cast.seen.iter().any(|it| !it.profile.has_clock && it.profile.steps.is_some()),
        "with no sender's clock, unevenness in sending may count as jitter",
    );
    note(
        cast.seen.iter().any(|it| it.profile.steps.is_none()),
        "the sender has no clock and no steady pace, so jitter is unknown and is left out",
    );
    for link in links.iter_mut().filter(|_| ping.is_some()) {
        link.looks.leg = ping.map(|ping| ping.as_secs_f64() * 1e6 / 2.0);
        (link.looks.polling, link.looks.is_delay_given) = (0.0, true);
    }
    links.sort_by_key(|link| (link.from.min(link.to), link.from.max(link.to), link.from));
    let mut network = Entries::new();
    fit_delays(&mut links, &mut network);
    match Losses::pooled(&Vec::from_iter(links.iter().map(|link| &link.losses))) {
        Some(losses) => network.extend(losses.keys()),
        None => links.iter_mut().for_each(|link| link.own.extend(link.losses.keys())),
    }
    (network, links)
}

fn directions<'a>(cast: &Cast<'a>, notes: &mut Vec<String>) -> Vec<Link<'a>> {
    let (mut links, mut is_any_mirrored) = (Vec::new(), false);
    for (index, &seen) in cast.seen.iter().enumerate() {
        let back = cast.seen.iter().position(|back| (back.from, back.to) == (seen.to, seen.from));
        if back.is_some_and(|back| back < index) {
            continue;
        }
        let back = back.map(|back| cast.seen[back]);
        let mut pair =
            [Link::new(seen.from, seen.to, Some(seen)), Link::new(seen.to, seen.from, back)];
        let legs = share_round_trip(&pair, seen);
        let has_crossed = |link: &Link| link.seen.is_some_and(|it| !it.is_at_sender());
        pair.sort_by_key(|link| (!has_crossed(link), link.seen.is_none()));
        let [better, other] = &mut pair;
        if !has_crossed(other) {
            (other.looks, other.losses) = (better.looks, better.losses.clone());
            is_any_mirrored = true;
        } else if better.losses.is_known() != other.losses.is_known() {
            let (known, unknown) =
                if better.losses.is_known() { (better, other) } else { (other, better) };
            unknown.losses = known.losses.clone();
            notes.push(format!(
                "loss from {} to {} cannot be seen, so it is taken to be as on the way back",
                cast.names[unknown.from], cast.names[unknown.to]
            ));
        }
        for link in &mut pair {
            (link.looks.leg, link.looks.polling) =
                legs.unwrap_or((link.looks.leg, link.looks.polling));
        }
        links.extend(pair);
    }
    notes.extend(is_any_mirrored.then(|| "only one direction is known to have crossed the network, so the other is given its steady conditions".to_owned()));
    links
}

/// The leg and the polling that both directions get, unless each has a leg of its own to go by.
fn share_round_trip(pair: &[Link; 2], first: Seen) -> Option<(Option<f64>, f64)> {
    let seen = || pair.iter().filter_map(|link| link.seen);
    if let Some(told) = Mean::of(seen().filter_map(|it| it.profile.round_trip)) {
        return Some((Some(told / 2.0), 0.0));
    } else if seen().filter(|it| it.profile.leg.is_some() && !it.is_at_sender()).count() == 2 {
        return None;
    }
    // A leg of each direction makes a round trip, wherever the capture was taken.
    let legs = Vec::from_iter(seen().filter_map(|it| it.profile.leg));
    let Some(rtt) = first.rtt.filter(|rtt| legs.len() < if rtt.is_partial { 1 } else { 2 }) else {
        let polling = Mean::of(seen().map(|it| it.profile.polling)).unwrap_or(0.0);
        return Some((legs.into_iter().reduce(|a, b| a + b).map(|sum| sum / 2.0), polling));
    };
    // A stream that is too short to fit has timed some of it.
    Some((Some((rtt.p50_ms - rtt.waiting_ms) * MILLI as f64 / 2.0), 0.0))
}

fn fit_delays(links: &mut [Link], network: &mut Entries) {
    let mean = Looks::mean(&Vec::from_iter(links.iter().map(|link| link.looks)));
    let is_near =
        |ours: f64, all: f64, share: f64, least: f64| (ours - all).abs() <= share * all + least;
    let shares_jitter = links.iter().all(|Link { looks, .. }| {
        is_near(looks.spacing, mean.spacing, 0.1, 0.0)
            && is_near(looks.spread(), mean.spread(), 0.1, 0.5 * MILLI as f64)
            && is_near(looks.reordered, mean.reordered, 0.3, 0.001)
    });
    // Each leg has some waiting for a tick, so links that differ by less than that may be the same.
    let is_alike =
        |ours: f64, all: f64| is_near(ours, all, 0.03, mean.polling / 2.0 + MILLI as f64);
    let pooled = shares_jitter.then(|| Delays::like(&mean, PACKETS));
    let packets = (2 * PACKETS / links.len() as u64).max(LEAST_PACKETS);
    for link in links.iter_mut() {
        link.delays = pooled.unwrap_or_else(|| Delays::like(&link.looks, packets));
        let beyond_the_mean = link
            .looks
            .leg
            .zip(mean.leg)
            .filter(|_| shares_jitter)
            .map_or(0.0, |(ours, all)| ours - all);
        link.delays.delay = (link.delays.delay + beyond_the_mean).max(0.0);
    }
    let delay = links.iter().map(|link| link.delays.delay).sum::<f64>() / links.len() as f64;
    let shares_delay = links.iter().all(|link| is_alike(link.delays.delay, delay));
    network.push(("delay", time(delay)));
    let shared =
        pooled.or_else(|| Delays::common(&Vec::from_iter(links.iter().map(|link| link.delays))));
    network.extend(shared.iter().flat_map(Delays::jitter_keys));
    for link in links {
        match shares_delay {
            true => link.delays.delay = delay,
            false => link.own.push(("delay", time(link.delays.delay))),
        }
        link.own.extend(link.delays.jitter_keys().into_iter().filter(|_| shared.is_none()));
    }
}

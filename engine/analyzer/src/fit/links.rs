//! A model of each link direction, and which of their settings all can share.

use std::time::Duration;

use lagstorm_scenario::draft::Draft;

use super::cast::{Cast, Seen};
use super::delays::{Delays, Looks};
use super::losses::Losses;
use super::{Entries, time};
use crate::Unknown;
use crate::stats::MILLI;

/// What a try at one link's delays simulates. When the links differ, they share twice this.
const PACKETS: u64 = 50_000;
const LEAST_PACKETS: u64 = 3000;

pub(super) struct Link<'a> {
    pub(super) from: usize,
    pub(super) to: usize,
    /// `None` if it only mirrors the other direction.
    pub(super) seen: Option<Seen<'a>>,
    looks: Looks,
    pub(super) delays: Delays,
    pub(super) losses: Losses,
    /// The settings that it does not share.
    own: Entries,
}

impl Link<'_> {
    pub(super) fn ends(&self, cast: &Cast) -> Entries {
        vec![
            ("from", Draft::Peer(cast.names[self.from].clone())),
            ("to", Draft::Peer(cast.names[self.to].clone())),
        ]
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
    note(
        cast.seen.iter().any(|it| it.profile.sent == 0),
        "with no sequence numbers, loss is unknown and shows only as jitter and cuts",
    );
    note(
        cast.seen.iter().any(|it| it.stream.sessions > 1),
        "a peer connected anew, and its time away is left out",
    );
    note(
        cast.seen.iter().any(|it| !it.profile.has_clock),
        "with no sender's clock, any unevenness in sending counts as jitter",
    );
    for link in links.iter_mut().filter(|_| ping.is_some()) {
        (link.looks.leg, link.looks.polling) =
            (ping.map(|ping| ping.as_secs_f64() * 1e6 / 2.0), 0.0);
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
    let (mut links, mut is_mirrored) = (Vec::new(), false);
    for (index, &seen) in cast.seen.iter().enumerate() {
        let back = cast.seen.iter().position(|back| (back.from, back.to) == (seen.to, seen.from));
        if back.is_some_and(|back| back < index) {
            continue;
        }
        let mut pair = Vec::from_iter(
            [Some(seen), back.map(|back| cast.seen[back])].into_iter().flatten().map(|seen| {
                let (looks, losses) = (Looks::of(seen.profile), Losses::of(seen.profile));
                Link {
                    from: seen.from,
                    to: seen.to,
                    seen: Some(seen),
                    looks,
                    delays: Delays::default(),
                    losses,
                    own: Entries::new(),
                }
            }),
        );
        let is_at_sender = |link: &Link| {
            link.seen.is_some_and(|it| it.stream.unknown.contains(&Unknown::LossBeyondCapture))
        };
        if pair.len() == 1 || pair.iter().any(|link| is_at_sender(link) || link.looks.leg.is_none())
        {
            // A leg of each direction makes a round trip, wherever the capture was taken.
            let leg = pair
                .iter()
                .filter_map(|link| link.looks.leg)
                .reduce(|a, b| a + b)
                .map(|sum| sum / 2.0);
            pair.sort_by(|a, b| {
                is_at_sender(a)
                    .cmp(&is_at_sender(b))
                    .then(b.looks.spread().total_cmp(&a.looks.spread()))
            });
            pair.truncate(1);
            pair[0].looks.leg = leg;
            let Link { from, to, looks, ref losses, .. } = pair[0];
            pair.push(Link {
                from: to,
                to: from,
                seen: None,
                looks,
                delays: Delays::default(),
                losses: losses.clone(),
                own: Entries::new(),
            });
            is_mirrored = true;
        }
        links.extend(pair);
    }
    notes.extend(is_mirrored.then(|| "only one direction is known to have crossed the network, so the other is given its steady conditions".to_owned()));
    links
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

//! The paths from regions to servers, and the servers that would suit the players best.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Estimate, Region};
use crate::stats::{Mean, rounded};

/// The search keeps this many of the best choices of each size. With up to 14 servers, that is all.
const CHOICES_KEPT: usize = 4000;
/// The servers with the most players are the candidates.
const MAX_CANDIDATES: usize = 64;

/// The players of one region who used one server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Path {
    /// The region.
    pub region: String,
    /// The server's name, or its IP address.
    pub server: String,
    /// How many they are.
    pub players: u64,
    /// Their round trips.
    pub rtt_ms: Option<Estimate>,
    /// Their jitter.
    pub jitter_ms: Option<Estimate>,
    /// Their loss, in hundredths.
    pub loss_percent: Option<Estimate>,
}

/// A choice of servers. Only paths that were measured count, so none is guessed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Placement {
    /// The servers.
    pub servers: Vec<String>,
    /// Each region's best among them.
    pub assignments: BTreeMap<String, String>,
    /// The mean round trip of those regions' players.
    pub rtt_ms: f64,
    /// The regions that have no measured path to any of them.
    pub unserved: Vec<String>,
}

pub(super) fn paths<'a>(
    region: &str,
    players: impl Iterator<Item = &'a BTreeMap<String, [Mean; 3]>>,
) -> Vec<Path> {
    let mut by_server: BTreeMap<&str, Vec<&[Mean; 3]>> = BTreeMap::new();
    players.flatten().for_each(|(server, means)| by_server.entry(server).or_default().push(means));
    let path = |(server, players): (&str, Vec<&[Mean; 3]>)| {
        let estimate = |index: usize| {
            Estimate::of(&Vec::from_iter(players.iter().filter_map(|means| means[index].get())))
        };
        let [rtt_ms, jitter_ms, loss_percent] = [0, 1, 2].map(estimate);
        Path {
            region: region.to_owned(),
            server: server.to_owned(),
            players: players.len() as u64,
            rtt_ms,
            jitter_ms,
            loss_percent,
        }
    };
    by_server.into_iter().map(path).collect()
}

/// Some servers by their indices, and the best round trip that each region has to them.
#[derive(Clone)]
struct Choice {
    servers: Vec<usize>,
    best: Vec<Option<(f64, usize)>>,
    /// The players that it leaves unserved, and then the sum of the others' round trips.
    cost: (u64, f64),
}

/// For each number of servers, until one more helps nobody.
pub(super) fn best(regions: &[Region], paths: &[Path], most_servers: usize) -> Vec<Placement> {
    let mut servers: BTreeMap<&str, (u64, Vec<Option<f64>>)> = BTreeMap::new();
    for (path, rtt) in paths.iter().filter_map(|path| Some((path, path.rtt_ms?.mean))) {
        let (players, times) =
            servers.entry(&path.server).or_insert_with(|| (0, vec![None; regions.len()]));
        *players += path.players;
        times[regions.partition_point(|region| region.name < path.region)] = Some(rtt);
    }
    let mut servers = Vec::from_iter(servers);
    servers.sort_by_key(|(_, (players, _))| std::cmp::Reverse(*players));
    servers.truncate(MAX_CANDIDATES);
    let with = |choice: &Choice, server: usize| {
        let better = |(known, new): (&Option<(f64, usize)>, &Option<f64>)| match (*known, *new) {
            (Some((known, _)), Some(new)) if new < known => Some((new, server)),
            (known, new) => known.or(new.map(|new| (new, server))),
        };
        let best: Vec<_> = choice.best.iter().zip(&servers[server].1.1).map(better).collect();
        let cost =
            regions.iter().zip(&best).fold(
                (0, 0.0),
                |(unserved, sum), (region, best)| match best {
                    Some((rtt, _)) => (unserved, sum + rtt * region.players as f64),
                    None => (unserved + region.players, sum),
                },
            );
        Choice { servers: [&choice.servers[..], &[server]].concat(), best, cost }
    };
    let mut choices = vec![Choice {
        servers: Vec::new(),
        best: vec![None; regions.len()],
        cost: (u64::MAX, 0.0),
    }];
    let mut placements = Vec::new();
    while placements.len() < most_servers {
        let before = choices[0].cost;
        let longer = |choice: &Choice| {
            Vec::from_iter(
                (choice.servers.last().map_or(0, |last| last + 1)..servers.len())
                    .map(|server| with(choice, server)),
            )
        };
        choices = choices.iter().flat_map(longer).collect();
        choices.sort_by(|a, b| a.cost.0.cmp(&b.cost.0).then(a.cost.1.total_cmp(&b.cost.1)));
        choices.truncate(CHOICES_KEPT);
        let Some(choice) = choices.first().filter(|choice| choice.cost < before) else { break };
        let (name, served) =
            (|server: usize| servers[server].0.to_owned(), || regions.iter().zip(&choice.best));
        let players: u64 = regions.iter().map(|region| region.players).sum();
        placements.push(Placement {
            servers: choice.servers.iter().copied().map(name).collect(),
            assignments: served()
                .filter_map(|(region, best)| Some((region.name.clone(), name((*best)?.1))))
                .collect(),
            rtt_ms: rounded(choice.cost.1 / (players - choice.cost.0) as f64, 3),
            unserved: served()
                .filter(|(_, best)| best.is_none())
                .map(|(region, _)| region.name.clone())
                .collect(),
        });
    }
    placements
}

//! Regions: players labelled by capture or by address, and how their connections compare.

mod compare;
mod forecast;
mod placement;

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

pub use compare::{Difference, Estimate, Measure};
pub use forecast::Forecast;
pub use placement::{Path, Placement};
use serde::{Deserialize, Serialize};

use crate::stats::Mean;
use crate::{AddressRange, Flow, Report, Stream, Unknown};

/// A shorter flow says too little of its player's connection.
const LEAST_PACKETS: u64 = 10;

/// Gathers players from any number of reports. A player is a region and an IP address.
///
/// ```
/// use lagstorm_analyzer::{Analyzer, Regions};
///
/// let mut regions = Regions::default().with_range("Europe", "198.51.100.0/24".parse()?);
/// regions.add(None, &Analyzer::default().report());
/// assert!(regions.compare(1).regions.is_empty());
/// # Ok::<(), String>(())
/// ```
#[derive(Default)]
pub struct Regions {
    ranges: Vec<(String, AddressRange)>,
    servers: Vec<(String, AddressRange)>,
    players: BTreeMap<String, BTreeMap<IpAddr, Player>>,
    unlabelled: u64,
}

#[derive(Default)]
struct Player {
    /// Each [`Measure`], over its flows.
    measures: [Mean; 3],
    /// The same, by server.
    paths: BTreeMap<String, [Mean; 3]>,
    /// Round trips, each with its time in seconds.
    over_time: Vec<(f64, f64)>,
}

/// How regions compare.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The version of the JSON format.
    pub format: u32,
    /// By name.
    pub regions: Vec<Region>,
    /// Each measure of each pair of regions that both have it.
    pub differences: Vec<Difference>,
    /// From each region to each server that its players used.
    pub paths: Vec<Path>,
    /// The best choice of one server, of two, and so on.
    pub placements: Vec<Placement>,
    /// The flows that are in no region.
    pub unlabelled_flows: u64,
}

impl Comparison {
    /// The version of the JSON format that this writes.
    pub const FORMAT: u32 = 1;
}

/// One region's players. Each counts once, however many packets it sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Region {
    /// Its label.
    pub name: String,
    /// How many it has.
    pub players: u64,
    /// The mean of their median round trips.
    pub rtt_ms: Option<Estimate>,
    /// The mean of their jitters.
    pub jitter_ms: Option<Estimate>,
    /// The mean of their losses, in hundredths.
    pub loss_percent: Option<Estimate>,
    /// Where their round trips are heading, if they were seen for long enough to test that.
    pub forecast: Option<Forecast>,
}

fn narrowest(ranges: &[(String, AddressRange)], address: SocketAddr) -> Option<&str> {
    let containing = ranges.iter().filter(|(_, range)| range.contains(address));
    containing.max_by_key(|(_, range)| range.narrowness()).map(|(label, _)| label.as_str())
}

impl Regions {
    /// Puts the players with these addresses in a region. The narrowest range that has a player wins.
    #[must_use]
    pub fn with_range(mut self, region: &str, range: AddressRange) -> Self {
        self.ranges.push((region.to_owned(), range));
        self
    }

    /// Gives a name to the servers with these addresses, which then count as one place.
    #[must_use]
    pub fn with_server(mut self, name: &str, range: AddressRange) -> Self {
        self.servers.push((name.to_owned(), range));
        self
    }

    /// Adds a report's players. Those in no range are in `region`, if it is given. Gives how many of its
    /// flows count: those that are decoded, have 10 packets and are in a region.
    pub fn add(&mut self, region: Option<&str>, report: &Report) -> usize {
        let mut counted = 0;
        let mut by_sender: BTreeMap<_, Vec<&Stream>> = BTreeMap::new();
        report
            .streams
            .iter()
            .for_each(|stream| by_sender.entry((stream.src, stream.dst)).or_default().push(stream));
        for flow in report
            .flows
            .iter()
            .filter(|flow| flow.protocol.is_some() && flow.packets >= LEAST_PACKETS)
        {
            let streams = [(flow.a, flow.b), (flow.b, flow.a)]
                .into_iter()
                .filter_map(|ends| by_sender.get(&ends));
            let measures = measures(flow, streams.flatten().copied());
            let server = [flow.a, flow.b]
                .into_iter()
                .find(|&end| narrowest(&self.servers, end).is_some())
                .or(flow.server);
            // With no server, both ends are players.
            let mut is_labelled = false;
            for end in [flow.a, flow.b].into_iter().filter(|&end| Some(end) != server) {
                let Some(region) = narrowest(&self.ranges, end).or(region) else { continue };
                is_labelled = true;
                let player =
                    self.players.entry(region.to_owned()).or_default().entry(end.ip()).or_default();
                let name = |server: SocketAddr| {
                    narrowest(&self.servers, server)
                        .map_or_else(|| server.ip().to_string(), str::to_owned)
                };
                let path = server.map(|server| player.paths.entry(name(server)).or_default());
                for means in [Some(&mut player.measures), path].into_iter().flatten() {
                    means.iter_mut().zip(measures).for_each(|(mean, value)| {
                        value.into_iter().for_each(|value| mean.add(value))
                    });
                }
                player.over_time.extend(
                    flow.rtt_over_time
                        .iter()
                        .map(|(at, rtt)| (at + report.start_s.unwrap_or(0.0), *rtt)),
                );
            }
            self.unlabelled += u64::from(!is_labelled);
            counted += usize::from(is_labelled);
        }
        counted
    }

    /// Compares them, and chooses places for up to `most_servers` servers among those that were used.
    pub fn compare(&self, most_servers: usize) -> Comparison {
        let samples: Vec<(&str, [Vec<f64>; 3])> = (self.players.iter())
            .map(|(name, players)| {
                (
                    name.as_str(),
                    [0, 1, 2].map(|index| {
                        players.values().filter_map(|it| it.measures[index].get()).collect()
                    }),
                )
            })
            .collect();
        let regions: Vec<Region> = (samples.iter().zip(self.players.values()))
            .map(|((name, samples), players)| {
                let [rtt_ms, jitter_ms, loss_percent] =
                    samples.each_ref().map(|values| Estimate::of(values));
                let over_time =
                    Vec::from_iter(players.values().map(|player| &player.over_time[..]));
                let (name, forecast) = ((*name).to_owned(), Forecast::of(&over_time));
                Region {
                    name,
                    players: players.len() as u64,
                    rtt_ms,
                    jitter_ms,
                    loss_percent,
                    forecast,
                }
            })
            .collect();
        let paths: Vec<Path> = self
            .players
            .iter()
            .flat_map(|(name, players)| {
                placement::paths(name, players.values().map(|it| &it.paths))
            })
            .collect();
        Comparison {
            format: Comparison::FORMAT,
            differences: compare::differences(&samples),
            placements: placement::best(&regions, &paths, most_servers),
            regions,
            paths,
            unlabelled_flows: self.unlabelled,
        }
    }
}

/// In the order of [`Measure`]. A direction that was captured at its sender has met no network yet.
fn measures<'a>(
    flow: &Flow,
    streams: impl Iterator<Item = &'a Stream> + Clone,
) -> [Option<f64>; 3] {
    let streams = streams.filter(|stream| !stream.unknown.contains(&Unknown::LossBeyondCapture));
    [
        flow.rtt.as_ref().map(|rtt| rtt.p50_ms - rtt.waiting_ms),
        Mean::of(streams.clone().filter_map(|stream| stream.mean_jitter_ms)),
        Mean::of(streams.filter_map(|stream| Some(stream.loss.as_ref()?.rate * 100.0))),
    ]
}

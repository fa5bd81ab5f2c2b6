//! The analyzer: it takes datagrams from any source, and gives a report at any time.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Mutex, PoisonError};

use foldhash::fast::FixedState;
use indexmap::IndexMap;
use lagstorm_scenario::Named;

use crate::bandwidth::{Bandwidth, Bytes};
use crate::cheats::floods;
use crate::input::{self, Item};
use crate::protocol::{self, Maker};
use crate::stats::{Bin, SECOND, Series, seconds};
use crate::timeline::Timeline;
use crate::track::{Commons, MAX_LIVE_STREAMS, Sight, Track};
use crate::{
    AddressRange, BuiltIn, Cheat, Datagram, Error, Finding, Message, Progress, Protocol, Report,
};

const MAX_FLOWS: usize = 200_000;
const MAX_NAMES: usize = 100_000;
const MAX_NAME_BYTES: usize = 255;
const MAX_WARNINGS: usize = 100;
const SERIES_BINS: usize = 4096;
/// When there is no room for a stream, flows that have been silent this long make way.
const IDLE: i64 = 30 * SECOND;
const DATAGRAMS_BETWEEN_SWEEPS: u64 = 100_000;
/// An address with this many flows is a server to those that have under half as many.
const FLOWS_OF_A_SERVER: usize = 3;

/// Both addresses, with the lesser first. It is quicker to hash than they are.
type Key = [u128; 3];

#[inline]
fn key(datagram: &Datagram) -> Key {
    let [a, b] = [datagram.src, datagram.dst].map(|address| match address.ip() {
        IpAddr::V4(ip) => (u128::from(ip.to_bits()), u128::from(address.port())),
        IpAddr::V6(ip) => (ip.to_bits(), u128::from(address.port()) | 1 << 16),
    });
    let (a, b) = (a.min(b), a.max(b));
    [a.0, b.0, a.1 << 32 | b.1]
}

/// Runs every analysis in one pass, in bounded memory. See [the crate's page](crate) for an example.
///
/// By default it tries each [`BuiltIn`] protocol on each flow.
pub struct Analyzer {
    only: Vec<AddressRange>,
    servers: Vec<AddressRange>,
    commons: Commons,
    tracks: IndexMap<Key, Track, FixedState>,
    packets: u64,
    bytes: Bytes,
    /// Datagrams of flows beyond the limit.
    untracked: u64,
    swept_at_datagram: u64,
    timeline: Timeline,
    series: Series,
    names: BTreeMap<IpAddr, String>,
    warnings: Vec<String>,
    since_progress: Bin,
    announced: BTreeSet<(SocketAddr, Cheat)>,
}

impl Default for Analyzer {
    fn default() -> Self {
        let mut commons = Commons::default();
        commons
            .protocols
            .extend(BuiltIn::ALL.iter().map(|(_, protocol)| with_spare(protocol.maker())));
        Self {
            only: Vec::new(),
            servers: Vec::new(),
            commons,
            tracks: IndexMap::default(),
            packets: 0,
            bytes: Bytes::default(),
            untracked: 0,
            swept_at_datagram: 0,
            timeline: Timeline::default(),
            series: Series::new(SERIES_BINS),
            names: BTreeMap::new(),
            warnings: Vec::new(),
            since_progress: Bin::default(),
            announced: BTreeSet::new(),
        }
    }
}

fn with_spare(maker: Maker) -> (Maker, Box<dyn Protocol>) {
    let spare = maker();
    (maker, spare)
}

impl Analyzer {
    /// Tries this protocol, and any others that are given, in place of the built-in ones.
    #[must_use]
    pub fn with_protocol(self, protocol: impl Protocol + Clone) -> Self {
        self.with_maker(protocol::maker(protocol))
    }

    /// The same, for a built-in one. It is then believed of any datagram that it fits.
    #[must_use]
    pub fn with_built_in(self, protocol: BuiltIn) -> Self {
        self.with_maker(protocol.maker())
    }

    fn with_maker(mut self, maker: Maker) -> Self {
        if !std::mem::replace(&mut self.commons.is_chosen, true) {
            self.commons.protocols.clear();
        }
        self.commons.protocols.push(with_spare(maker));
        self
    }

    /// Leaves out the datagrams that are neither to nor from this range, or any other that is given.
    #[must_use]
    pub fn only(mut self, range: AddressRange) -> Self {
        self.only.push(range);
        self
    }

    /// Says that these addresses are servers, where the traffic might not show it.
    #[must_use]
    pub fn with_server(mut self, range: AddressRange) -> Self {
        self.servers.push(range);
        self
    }

    /// Takes a datagram for the protocols to decode.
    pub fn push(&mut self, datagram: &Datagram<'_>) {
        self.take_datagram(datagram, None);
    }

    /// Takes a datagram with what it says, as a game's own telemetry knows. It needs no payload.
    pub fn push_message(&mut self, datagram: &Datagram<'_>, message: &Message) {
        self.take_datagram(datagram, Some(message));
    }

    /// Takes all of a pcap or pcapng capture, or of a CSV or JSON Lines log, gzipped or not.
    ///
    /// # Errors
    /// If it is none of those, a log has a mistake, or reading fails. What came before is kept.
    pub fn read(&mut self, mut input: impl Read) -> Result<(), Error> {
        input::read(&mut input, &mut |item| self.take(item))
    }

    /// The same, but it holds the lock only for a packet at a time, so that another thread can watch.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    pub fn read_shared(analyzer: &Mutex<Self>, mut input: impl Read) -> Result<(), Error> {
        input::read(&mut input, &mut |item| {
            analyzer.lock().unwrap_or_else(PoisonError::into_inner).take(item)
        })
    }

    #[inline]
    fn take(&mut self, item: Item) {
        match item {
            Item::Datagram(datagram) => self.take_datagram(datagram, None),
            Item::Decoded(datagram, message) => self.take_datagram(datagram, Some(message)),
            Item::Other(at) => {
                self.packets += 1;
                self.timeline.take(at);
            }
            Item::Name(ip, name) if self.names.len() < MAX_NAMES && !name.is_empty() => {
                self.names.insert(ip, name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned());
            }
            Item::Name(..) => {}
            Item::Warning(warning) => {
                self.warnings.extend((self.warnings.len() < MAX_WARNINGS).then_some(warning))
            }
        }
    }

    fn take_datagram(&mut self, datagram: &Datagram, message: Option<&Message>) {
        self.packets += 1;
        let sight = Sight { datagram, at: self.timeline.take(datagram.at) };
        let is_wanted =
            |range: &AddressRange| range.contains(datagram.src) || range.contains(datagram.dst);
        if !self.only.is_empty() && !self.only.iter().any(is_wanted) {
            return;
        }
        let (network_header_bytes, payload_bytes) =
            (datagram.network_bytes() as u64, datagram.length as u64);
        self.bytes.join(&Bytes {
            packets: 1,
            network_header_bytes,
            protocol_header_bytes: 0,
            payload_bytes,
        });
        if self.commons.live_streams == MAX_LIVE_STREAMS
            && self.bytes.packets >= self.swept_at_datagram + DATAGRAMS_BETWEEN_SWEEPS
        {
            self.swept_at_datagram = self.bytes.packets;
            self.tracks
                .values_mut()
                .for_each(|track| track.retire(sight.at - IDLE, &mut self.commons));
        }
        let mut bin =
            Bin { packets: 1, bytes: network_header_bytes + payload_bytes, ..Bin::default() };
        let has_room = self.tracks.len() < MAX_FLOWS;
        match self.tracks.entry(key(datagram)) {
            indexmap::map::Entry::Vacant(_) if !has_room => self.untracked += 1,
            entry => entry.or_insert_with(|| Track::new(sight)).take(
                sight,
                message,
                &mut self.commons,
                &mut bin,
            ),
        }
        self.series.add(sight.at, &bin);
        self.since_progress.join(&bin);
    }

    /// For each flow, which of its ends is a server.
    fn servers(&self) -> Vec<Option<SocketAddr>> {
        let mut degrees: IndexMap<SocketAddr, usize, FixedState> = IndexMap::default();
        self.tracks
            .values()
            .flat_map(Track::ends)
            .for_each(|end| *degrees.entry(end).or_default() += 1);
        let server = |track: &Track| {
            let [a, b] = track.ends();
            let is_hub = |&(end, other): &(SocketAddr, SocketAddr)| {
                degrees[&end] >= FLOWS_OF_A_SERVER && degrees[&end] > 2 * degrees[&other]
            };
            let named = [a, b]
                .into_iter()
                .find(|&end| self.servers.iter().any(|range| range.contains(end)));
            named
                .or(track.known_server())
                .or_else(|| [(a, b), (b, a)].into_iter().find(is_hub).map(|(end, _)| end))
        };
        self.tracks.values().map(server).collect()
    }

    /// What has been found so far. It can take more afterwards.
    pub fn report(&self) -> Report {
        let (mut flows, mut summaries, mut rates) = (Vec::new(), Vec::new(), Vec::new());
        let mut cheats = Vec::new();
        for (track, server) in self.tracks.values().zip(self.servers()) {
            let (flow, studies) = track.report(server);
            flows.push(flow);
            for study in studies {
                rates.extend(study.rates.into_iter().filter(|it| Some(it.src) != server));
                cheats.extend(
                    study
                        .streams
                        .iter()
                        .flat_map(|it| it.findings.clone())
                        .filter(|it| Some(it.src) != server),
                );
                summaries.extend(study.streams);
            }
        }
        let bandwidth = Bandwidth::of(
            self.bytes,
            &Vec::from_iter(summaries.iter().map(|it| &it.usage)),
            &self.commons.sampler,
        );
        let (streams, undecoded) =
            summaries.into_iter().map(|it| it.report).partition(|stream| stream.protocol.is_some());
        cheats.extend(floods(&rates));
        let mut report = Report {
            format: Report::FORMAT,
            packets: self.packets,
            udp_datagrams: self.bytes.packets,
            udp_payload_bytes: self.bytes.payload_bytes,
            start_s: self.timeline.origin().map(seconds),
            duration_s: seconds(self.timeline.length()),
            warnings: self.warnings.clone(),
            names: self.names.clone(),
            flows,
            streams,
            undecoded,
            bandwidth,
            cheats: strongest(cheats),
            series: self.series.points(),
        };
        self.timeline.review(&mut report);
        report.warnings.extend(self.limits_met(&report));
        report
    }

    fn limits_met(&self, report: &Report) -> impl Iterator<Item = String> + use<> {
        let (untracked, unfollowed) = (self.untracked, self.commons.unfollowed);
        let is_undecoded =
            self.commons.is_chosen && report.streams.is_empty() && report.udp_datagrams > 0;
        let warnings = [
            (untracked > 0).then(|| {
                format!(
                    "there are over 200,000 flows, so {untracked} datagrams are only in the totals"
                )
            }),
            (unfollowed > 0).then(|| {
                "there are too many streams to follow, so some flows are only counted".to_owned()
            }),
            is_undecoded.then(|| {
                format!("no datagram is of the protocol `{}`", self.commons.protocols[0].1.name())
            }),
            (!self.only.is_empty() && report.udp_datagrams == 0)
                .then(|| "no datagram is to or from those addresses".to_owned()),
        ];
        warnings.into_iter().flatten()
    }

    /// What has happened since the last call. It is much quicker than a report.
    pub fn poll_progress(&mut self) -> Progress {
        let (mut spikes, mut cheats, mut rates) = (Vec::new(), Vec::new(), Vec::new());
        let servers = self.servers();
        for (track, server) in self.tracks.values_mut().zip(servers) {
            let ends = track.ends();
            let Some(study) = track.study_mut() else { continue };
            rates.extend(study.rates(ends).filter(|it| Some(it.src) != server));
            for (direction, new, suspicions) in study.news() {
                let (src, dst) = (ends[direction], ends[1 - direction]);
                spikes.extend(new.into_iter().map(|spike| (src, dst, spike)));
                cheats.extend(
                    suspicions
                        .into_iter()
                        .filter(|_| Some(src) != server)
                        .map(|it| it.of(src, dst)),
                );
            }
        }
        cheats.extend(floods(&rates));
        cheats.retain(|finding| self.announced.insert((finding.src, finding.cheat)));
        let point = std::mem::take(&mut self.since_progress).point(0, 0);
        Progress {
            at_s: seconds(self.timeline.now()),
            packets: self.packets,
            flows: self.tracks.len() as u64,
            new_datagrams: point.packets,
            lost: point.lost,
            rtt_ms: point.rtt_ms,
            max_rtt_ms: point.max_rtt_ms,
            spikes,
            cheats,
        }
    }
}

/// In a mesh, one cheat shows on each of its player's links.
fn strongest(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let mut seen = BTreeSet::new();
    findings.retain(|finding| seen.insert((finding.src, finding.cheat)));
    findings
}

//! A flow that is followed closely: its streams, and what takes both directions to know.

use std::net::SocketAddr;
use std::ops::Range;

use super::summary::{Context, StreamSummary};
use super::{Commons, Sight, StreamTrack};
use crate::cheats::{Pace, Rates, Suspicion};
use crate::latency::RoundTrips;
use crate::loss::Place;
use crate::stats::{Bin, Histogram, Series};
use crate::{Datagram, Message, Protocol, Spike};

const MAX_STREAMS_OF_A_FLOW: usize = 128;
const MAX_BLIND_SPOTS: usize = 64;
const PARTS_OF_A_FLOW: usize = 16;
const RETIRED_SPIKES: usize = 8;
/// What the messages that come with their datagrams are said to be in.
const TOLD: &str = "telemetry";

pub(crate) struct Study {
    ends: [SocketAddr; 2],
    protocol: Option<Box<dyn Protocol>>,
    /// By that protocol, or else by messages that come with their datagrams.
    pub(super) is_decoded: bool,
    /// Which end has shown itself to be a server.
    pub(super) server: Option<usize>,
    streams: Vec<StreamTrack>,
    paces: [Pace; 2],
    round_trips: Histogram,
    has_both_legs: bool,
    round_trips_over_time: Series,
    /// When the capture missed packets that were delivered.
    blind_spots: Vec<Range<i64>>,
}

#[derive(Clone)]
pub(crate) struct Summary {
    pub(crate) protocol: Option<String>,
    pub(crate) decoded: u64,
    pub(crate) server: Option<usize>,
    pub(crate) rtt: Option<RoundTrips>,
    pub(crate) rtt_over_time: Vec<(f64, f64)>,
    pub(crate) mismatches: Vec<String>,
    pub(crate) rates: Vec<Rates>,
    pub(crate) streams: Vec<StreamSummary>,
}

impl Summary {
    pub(super) fn shortened(mut self) -> Self {
        for spikes in self.streams.iter_mut().map(|stream| &mut stream.report.spikes) {
            spikes.sort_by(|a, b| b.extra_ms.abs().total_cmp(&a.extra_ms.abs()));
            spikes.truncate(RETIRED_SPIKES);
            spikes.sort_by(|a, b| a.at_s.total_cmp(&b.at_s));
            spikes.shrink_to_fit();
        }
        self
    }
}

/// The stream's index. It is made if it is new and there is room.
#[inline]
fn find(
    streams: &mut Vec<StreamTrack>,
    direction: usize,
    id: u64,
    commons: &mut Commons,
) -> Option<usize> {
    streams.iter().position(|it| it.is(direction, id)).or_else(|| {
        let stream = (streams.len() < MAX_STREAMS_OF_A_FLOW)
            .then(|| commons.new_stream(direction, id))??;
        streams.reserve_exact(1);
        streams.push(stream);
        Some(streams.len() - 1)
    })
}

impl Study {
    pub(super) fn new(
        ends: [SocketAddr; 2],
        protocol: Option<Box<dyn Protocol>>,
        is_decoded: bool,
    ) -> Self {
        Self {
            ends,
            protocol,
            is_decoded,
            server: None,
            streams: Vec::new(),
            paces: Default::default(),
            round_trips: Histogram::default(),
            has_both_legs: false,
            round_trips_over_time: Series::new(PARTS_OF_A_FLOW),
            blind_spots: Vec::new(),
        }
    }

    pub(super) fn stream_count(&self) -> usize {
        self.streams.len()
    }

    pub(super) fn last_at(&self) -> Option<i64> {
        self.streams.iter().map(|stream| stream.during.end).max()
    }

    /// What a datagram says, unless it is not of this flow's protocol. With none, it says nothing.
    #[inline]
    pub(super) fn decode<'a>(
        &mut self,
        datagram: &Datagram,
        message: &'a mut Message,
    ) -> Option<&'a Message> {
        message.clear();
        let protocol = self.protocol.as_mut();
        protocol.map_or(!self.is_decoded, |it| it.decode(datagram, message)).then_some(message)
    }

    #[inline]
    pub(super) fn take(
        &mut self,
        sight: Sight,
        direction: usize,
        message: &Message,
        commons: &mut Commons,
        bin: &mut Bin,
    ) {
        let Some(index) = find(&mut self.streams, direction, message.stream, commons) else {
            return;
        };
        let opposite = self.streams.iter().position(|it| it.is(1 - direction, message.stream));
        let (before, rest) = self.streams.split_at_mut(index);
        let (stream, after) = rest.split_first_mut().expect("it was found");
        let other = opposite
            .map(|at| if at < index { &mut before[at] } else { &mut after[at - index - 1] });
        let other_leg = other.as_ref().and_then(|other| other.legs.latest);
        let (place, leg) = stream.take(sight, message, other, &mut self.blind_spots, commons, bin);
        let (has_both_legs, round_trip) = match message.round_trip {
            Some(told) => (true, Some(crate::datagram::micros(told))),
            None => (other_leg.is_some(), leg.map(|leg| leg + other_leg.unwrap_or(0))),
        };
        if let Some(round_trip) = round_trip.filter(|_| has_both_legs || !self.has_both_legs) {
            bin.max_rtt = round_trip;
            bin.rtt.add(round_trip as f64);
            stream.note_round_trip(sight.at, round_trip);
            self.note_round_trip(sight.at, round_trip, has_both_legs, bin);
        }
        self.blind_spots.drain(..self.blind_spots.len().saturating_sub(MAX_BLIND_SPOTS));
        self.server = self.server.or(message.extras.is_from_server.then_some(direction));
        if !(message.extras.is_bulk && matches!(place, Place::Newest(_))) {
            self.paces[direction].take(sight.at);
        }
    }

    #[inline]
    fn note_round_trip(&mut self, at: i64, micros: i64, has_both_legs: bool, bin: &Bin) {
        if has_both_legs && !self.has_both_legs {
            (self.round_trips, self.has_both_legs) = (Histogram::default(), true);
            self.round_trips_over_time = Series::new(PARTS_OF_A_FLOW);
        }
        self.round_trips.add(micros);
        self.round_trips_over_time.add(at, bin);
    }

    fn opposite(&self, stream: &StreamTrack) -> Option<&StreamTrack> {
        self.streams.iter().find(|other| other.is(1 - stream.direction, stream.id))
    }

    pub(crate) fn rates(&self) -> impl Iterator<Item = Rates> {
        let ends = self.ends;
        [0, 1].into_iter().filter_map(move |direction| {
            let answered = self.is_decoded.then(|| self.paces[1 - direction].highest());
            self.paces[direction].rates(ends[direction], ends[1 - direction], answered)
        })
    }

    /// Each stream's ends, its spikes that have ended since the last call, and all its suspicions.
    pub(crate) fn news(
        &mut self,
    ) -> impl Iterator<Item = ([SocketAddr; 2], Vec<Spike>, Vec<Suspicion>)> {
        let Self { streams, blind_spots, ends, .. } = self;
        streams.iter_mut().map(|stream| {
            (
                [ends[stream.direction], ends[1 - stream.direction]],
                stream.new_spikes(blind_spots),
                stream.suspicions(),
            )
        })
    }

    pub(super) fn summary(&self) -> Summary {
        let ends = self.ends;
        let decoder = self.protocol.as_deref();
        let protocol =
            decoder.map(|it| it.name()).or(self.is_decoded.then_some(TOLD)).map(str::to_owned);
        let of_a_round_trip = |of_a_leg: fn(&StreamTrack, Option<&StreamTrack>) -> f64| {
            let legs = self.streams.iter().map(|stream| of_a_leg(stream, self.opposite(stream)));
            legs.sum::<f64>() / (self.streams.len() as f64 / 2.0).max(1.0)
        };
        let waiting = [
            of_a_round_trip(StreamTrack::waiting),
            of_a_round_trip(|it, _| it.longest_flush_wait()),
        ];
        let rtt = RoundTrips::of(&self.round_trips, !self.has_both_legs, waiting);
        let summarise = |stream: &StreamTrack| {
            let [src, dst] = [ends[stream.direction], ends[1 - stream.direction]];
            let (other, blind_spots) = (self.opposite(stream), &self.blind_spots[..]);
            stream.summary(Context {
                src,
                dst,
                protocol: protocol.as_deref(),
                decoder,
                other,
                rtt: rtt.as_ref(),
                blind_spots,
            })
        };
        let streams: Vec<StreamSummary> = self.streams.iter().map(summarise).collect();
        let points = self.round_trips_over_time.points().into_iter().filter(|_| rtt.is_some());
        Summary {
            decoded: streams
                .iter()
                .filter(|_| self.is_decoded)
                .map(|stream| stream.report.packets)
                .sum(),
            server: self.server,
            rtt_over_time: points
                .filter_map(|point| Some((point.at_s + point.duration_s / 2.0, point.rtt_ms?)))
                .collect(),
            mismatches: self
                .version_mismatch()
                .into_iter()
                .chain(decoder.into_iter().flat_map(|it| it.mismatches()))
                .collect(),
            rates: self.rates().collect(),
            streams,
            rtt,
            protocol,
        }
    }

    fn version_mismatch(&self) -> Option<String> {
        let newest = |direction| {
            self.streams
                .iter()
                .filter(|it| it.direction == direction)
                .find_map(|it| it.versions.last())
        };
        let unknown = self.streams.iter().find_map(|stream| stream.unknown_version);
        match (newest(0), newest(1)) {
            (Some(a), Some(b)) if a != b => {
                Some(format!("the version is {a} at one end and {b} at the other"))
            }
            _ => unknown.map(|version| {
                format!(
                    "version {version} is not one that the definition expects, so it is not decoded"
                )
            }),
        }
    }
}

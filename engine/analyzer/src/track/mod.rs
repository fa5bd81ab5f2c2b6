//! What is kept of each flow and stream as its packets come, and what is made of that in the end.

mod answers;
mod choice;
mod incidents;
mod queue;
mod shard;
mod steps;
mod stream;
mod study;
mod summary;
mod timing;

pub(crate) use choice::Protocols;
pub(crate) use queue::Queue;
pub(crate) use shard::{Batch, SHARDS, Shard};
use stream::StreamTrack;
pub(crate) use study::Summary;
pub(crate) use summary::Profile;

use crate::Datagram;
use crate::bandwidth::Sampler;
use crate::stats::{Bin, Series};

/// Streams that are followed at once, and in all.
const MAX_LIVE_STREAMS: usize = 16_384 / SHARDS;
const MAX_STREAMS: usize = 50_000 / SHARDS;
/// Streams with a time series, and with what `fit` needs.
const MAX_CLOSE_STREAMS: usize = 256 / SHARDS;
const SERIES_BINS: usize = 4096;

/// What a shard's flows share.
pub(crate) struct Commons {
    pub(crate) protocols: Protocols,
    pub(crate) sampler: Sampler,
    pub(crate) series: Series,
    /// All that has been added to `series` since this was last taken.
    pub(crate) lately: Bin,
    /// The newest stream's, which no other shard has.
    serial: u64,
    live_streams: usize,
    retired_streams: usize,
    close_streams: usize,
    /// The memory of the datagrams that are kept until their flow's protocol is known.
    undecided_bytes: usize,
    /// Some datagrams were only counted, for want of room for their stream.
    pub(crate) has_overflowed: bool,
}

impl Commons {
    fn new(shard: usize) -> Self {
        Self {
            protocols: Protocols::default(),
            sampler: Sampler::default(),
            series: Series::new(SERIES_BINS),
            lately: Bin::default(),
            serial: shard as u64,
            live_streams: 0,
            retired_streams: 0,
            close_streams: 0,
            undecided_bytes: 0,
            has_overflowed: false,
        }
    }

    /// Whether ending idle streams would make room for others.
    fn is_crowded(&self) -> bool {
        self.live_streams == MAX_LIVE_STREAMS
    }

    fn has_room(&mut self) -> bool {
        let is_full = self.is_crowded() || self.live_streams + self.retired_streams >= MAX_STREAMS;
        self.has_overflowed |= is_full;
        !is_full
    }

    fn new_stream(&mut self, direction: usize, id: u64) -> Option<StreamTrack> {
        self.has_room().then(|| {
            self.live_streams += 1;
            self.serial += SHARDS as u64;
            StreamTrack::new(self.serial, direction, id)
        })
    }

    #[inline]
    fn count(&mut self, at: i64, bin: &Bin) {
        self.series.add(at, bin);
        self.lately.join(bin);
    }
}

/// One datagram, as its flow sees it.
#[derive(Clone, Copy)]
pub(crate) struct Sight<'a> {
    pub(crate) datagram: &'a Datagram<'a>,
    /// From the start of the capture. One with no time has the time of the one before.
    pub(crate) at: i64,
}

impl Sight<'_> {
    /// Its bin, before anything has been found of it.
    #[inline]
    fn bin(self) -> Bin {
        Bin {
            packets: 1,
            bytes: (self.datagram.network_bytes() + self.datagram.length) as u64,
            ..Bin::default()
        }
    }
}

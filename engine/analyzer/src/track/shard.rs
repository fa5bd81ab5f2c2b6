//! The second stage: studies a share of the flows, batch by batch.
//!
//! There are always [`SHARDS`] of these, so the results do not depend on how many threads run them.

use std::net::SocketAddr;

use super::study::{Study, Summary};
use super::{Commons, Queue, Sight};
use crate::Message;
use crate::stats::SECOND;

pub(crate) const SHARDS: usize = 2;

/// A shorter flow that nothing decodes is only counted.
const LEAST_UNDECODED: u64 = 8;
/// Protocols are tried on a flow's first packets, and then after each so many more.
const FIRST_TRIES: u64 = 100;
const LATER_TRIES_EVERY: u64 = 1000;
/// A live flow may come a datagram at a time, so its first are kept until they prove a protocol.
const UNDECIDED_PACKETS: u64 = 32;
const MAX_UNDECIDED_BYTES: usize = 2 << 20;
/// When there is no room for a stream, flows that have been silent this long make way.
const IDLE: i64 = 30 * SECOND;
const DATAGRAMS_BETWEEN_SWEEPS: u64 = 50_000;

/// Some datagrams of one flow.
pub(crate) struct Batch {
    pub(crate) flow: usize,
    pub(crate) ends: [SocketAddr; 2],
    pub(crate) packets_so_far: u64,
    /// The time that theirs count from.
    pub(crate) origin: i64,
    pub(crate) queue: Queue,
    /// What its one datagram is known to say.
    pub(crate) message: Option<Box<Message>>,
}

#[derive(Default)]
struct Track {
    /// After how many packets protocols are to be tried again.
    next_try: u64,
    /// Its datagrams of earlier batches, while it is short and has no protocol.
    undecided: Option<Box<Queue>>,
    study: Option<Box<Study>>,
    /// Of studies that were ended to make room.
    retired: Vec<Summary>,
}

pub(crate) struct Shard {
    pub(crate) commons: Commons,
    /// A flow's place is its number over `SHARDS`.
    tracks: Vec<Track>,
    message: Message,
    since_sweep: u64,
}

impl Shard {
    pub(crate) fn new(index: usize) -> Self {
        Self {
            commons: Commons::new(index),
            tracks: Vec::new(),
            message: Message::default(),
            since_sweep: 0,
        }
    }

    pub(crate) fn take(&mut self, batch: Batch) {
        let Self { commons, tracks, message, .. } = self;
        let (place, mut latest) = (batch.flow / SHARDS, None);
        tracks.resize_with(tracks.len().max(place + 1), Track::default);
        tracks[place].prepare(&batch, message, commons);
        for (datagram, at, direction) in batch.queue.iter(batch.ends, batch.origin) {
            let sight = Sight { datagram: &datagram, at };
            let mut bin = sight.bin();
            if let Some(study) = &mut tracks[place].study {
                let told = batch.message.as_deref();
                if let Some(message) = told.or_else(|| study.decode(&datagram, message)) {
                    study.take(sight, direction, message, commons, &mut bin);
                }
            }
            commons.count(at, &bin);
            (latest, self.since_sweep) = (Some(at), self.since_sweep + 1);
        }
        if let Some(now) =
            latest.filter(|_| commons.is_crowded() && self.since_sweep >= DATAGRAMS_BETWEEN_SWEEPS)
        {
            self.since_sweep = 0;
            tracks.iter_mut().for_each(|track| track.retire(now - IDLE, commons));
        }
    }

    pub(crate) fn study_mut(&mut self, flow: usize) -> Option<&mut Study> {
        self.tracks.get_mut(flow / SHARDS)?.study.as_deref_mut()
    }

    /// Which of its ends has shown itself to be a server.
    pub(crate) fn server(&self, flow: usize) -> Option<usize> {
        let track = self.tracks.get(flow / SHARDS)?;
        track
            .study
            .as_ref()
            .and_then(|study| study.server)
            .or(track.retired.iter().find_map(|summary| summary.server))
    }

    pub(crate) fn summaries(&self, flow: usize) -> Vec<Summary> {
        let of_track = |track: &Track| {
            track
                .retired
                .iter()
                .cloned()
                .chain(track.study.as_ref().map(|study| study.summary()))
                .collect()
        };
        self.tracks.get(flow / SHARDS).map(of_track).unwrap_or_default()
    }
}

impl Track {
    /// Begins a study if the flow deserves one, and gives it a protocol if one fits.
    fn prepare(&mut self, batch: &Batch, message: &mut Message, commons: &mut Commons) {
        let (packets, is_told) = (batch.packets_so_far, batch.message.is_some());
        let is_due = is_told || commons.protocols.are_chosen || packets >= self.next_try;
        if !is_due || self.study.as_ref().is_some_and(|study| study.is_decoded) {
            return;
        }
        self.next_try = if packets < FIRST_TRIES { 0 } else { packets + LATER_TRIES_EVERY };
        let mut earlier = self.undecided.take().unwrap_or_default();
        commons.undecided_bytes -= earlier.capacity();
        let datagrams = || {
            let queues = [&*earlier, &batch.queue].into_iter().filter(|_| !is_told);
            queues.flat_map(|queue| queue.iter(batch.ends, batch.origin))
        };
        let protocol = commons.protocols.choose(datagrams, message);
        let is_decoded = is_told || protocol.is_some();
        // What was found from sizes and times alone is dropped.
        commons.live_streams -=
            self.study.take_if(|_| is_decoded).map_or(0, |study| study.stream_count());
        if self.study.is_none() && (is_decoded || packets >= LEAST_UNDECODED) && commons.has_room()
        {
            self.study = Some(Study::new(batch.ends, protocol, is_decoded).into());
        }
        if let Some(study) = self.study.as_mut().filter(|_| is_decoded) {
            for (datagram, at, direction) in earlier.iter(batch.ends, batch.origin) {
                let sight = Sight { datagram: &datagram, at };
                if let Some(message) = study.decode(&datagram, message) {
                    study.take(sight, direction, message, commons, &mut sight.bin());
                }
            }
        } else if packets < UNDECIDED_PACKETS && commons.undecided_bytes < MAX_UNDECIDED_BYTES {
            earlier.append(&batch.queue);
            commons.undecided_bytes += earlier.capacity();
            self.undecided = Some(earlier);
        }
    }

    /// Ends its study if it has been silent since `idle_since`, and keeps only what was found.
    fn retire(&mut self, idle_since: i64, commons: &mut Commons) {
        if let Some(study) = self.study.take_if(|study| study.last_at() < Some(idle_since)) {
            commons.live_streams -= study.stream_count();
            commons.retired_streams += study.stream_count().max(1);
            self.retired.push(study.summary().shortened());
            self.next_try = 0;
        }
    }
}

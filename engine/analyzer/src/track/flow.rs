//! A pair of addresses: its counts, and the choice of a protocol for it.

use std::net::SocketAddr;

use super::study::{Study, Summary};
use super::{Commons, Sight};
use crate::protocol::Protocol;
use crate::stats::{Bin, seconds};
use crate::{Flow, Message};

/// A shorter flow that nothing decodes is only counted.
const LEAST_UNDECODED: u64 = 8;
/// Protocols are tried on a flow's first packets, and then now and again.
const FIRST_TRIES: u64 = 64;
const LATER_TRIES_EVERY: u64 = 256;
/// A protocol that has not proved itself in this many packets is given up.
const PROBATION: u32 = 24;

pub(super) struct Decoder {
    pub(super) protocol: Box<dyn Protocol>,
    /// How many packets it has been tried on, until it has proved itself.
    pub(super) probation: Option<u32>,
}

pub(crate) struct Track {
    ends: [SocketAddr; 2],
    packets: u64,
    bytes: u64,
    first_at: i64,
    last_at: i64,
    study: Option<Box<Study>>,
    /// Of studies that were ended to make room.
    retired: Vec<Summary>,
}

impl Track {
    pub(crate) fn new(first: Sight) -> Self {
        let (ends, at) = ([first.datagram.src, first.datagram.dst], first.at);
        Self {
            ends,
            packets: 0,
            bytes: 0,
            first_at: at,
            last_at: at,
            study: None,
            retired: Vec::new(),
        }
    }

    /// `message` is what the datagram is known to say. It adds what it finds to `bin`.
    #[inline]
    pub(crate) fn take(
        &mut self,
        sight: Sight,
        message: Option<&Message>,
        commons: &mut Commons,
        bin: &mut Bin,
    ) {
        self.packets += 1;
        self.bytes += sight.datagram.length as u64;
        (self.first_at, self.last_at) = (self.first_at.min(sight.at), self.last_at.max(sight.at));
        let direction = usize::from(sight.datagram.src != self.ends[0]);
        if let Some(message) = message {
            if self.study.is_none() && commons.is_full() {
                commons.unfollowed += 1;
                return;
            }
            let study = self.study.get_or_insert_default();
            study.is_told = true;
            return study.take_decoded(sight, direction, message, commons, bin);
        }
        let mut message = std::mem::take(&mut commons.message);
        if self.decode(sight, &mut message, commons) {
            let study = self.study.as_mut().expect("it holds the decoder");
            study.take_decoded(sight, direction, &message, commons, bin);
        }
        let is_sure = self.study.as_ref().is_some_and(|study| study.is_sure());
        if !is_sure
            && self.packets >= LEAST_UNDECODED
            && (self.study.is_some() || !commons.is_full())
        {
            message.clear();
            self.study
                .get_or_insert_default()
                .take_undecoded(sight, direction, &message, commons, bin);
        }
        commons.message = message;
    }

    #[inline]
    fn decode(&mut self, sight: Sight, message: &mut Message, commons: &mut Commons) -> bool {
        message.clear();
        if let Some(study) = &mut self.study
            && let Some(decoder) = &mut study.decoder
        {
            decoder.probation.iter_mut().for_each(|tried| *tried += 1);
            if decoder.probation.is_none_or(|tried| tried <= PROBATION) {
                return decoder.protocol.decode(sight.datagram, message);
            }
            study.give_up_decoding(commons);
        }
        let is_due = commons.is_chosen
            || self.packets <= FIRST_TRIES
            || self.packets.is_multiple_of(LATER_TRIES_EVERY);
        if !is_due || self.study.is_none() && commons.is_full() {
            commons.unfollowed += u64::from(is_due);
            return false;
        }
        let found = commons.protocols.iter_mut().find_map(|(make, spare)| {
            message.clear();
            spare.decode(sight.datagram, message).then(|| std::mem::replace(spare, make()))
        });
        let Some(protocol) = found else { return false };
        let probation = (!commons.is_chosen).then_some(0);
        self.study.get_or_insert_default().decoder = Some(Decoder { protocol, probation });
        true
    }

    /// Ends its study if it has been silent since `idle_since`, and keeps only what was found.
    pub(crate) fn retire(&mut self, idle_since: i64, commons: &mut Commons) {
        if let Some(study) = self.study.take_if(|_| self.last_at < idle_since) {
            let summary = study.summary(self.ends).shortened();
            commons.live_streams -= study.stream_count();
            commons.retired_streams += summary.streams.len() as u64;
            self.retired.extend((!summary.streams.is_empty()).then_some(summary));
        }
    }

    pub(crate) fn ends(&self) -> [SocketAddr; 2] {
        self.ends
    }

    pub(crate) fn study_mut(&mut self) -> Option<&mut Study> {
        self.study.as_deref_mut()
    }

    pub(crate) fn known_server(&self) -> Option<SocketAddr> {
        let direction = self.study.as_ref().and_then(|study| study.server);
        direction
            .or(self.retired.iter().find_map(|summary| summary.server))
            .map(|direction| self.ends[direction])
    }

    pub(crate) fn report(&self, server: Option<SocketAddr>) -> (Flow, Vec<Summary>) {
        let mut summaries = self.retired.clone();
        summaries.extend(self.study.as_ref().map(|study| study.summary(self.ends)));
        let decoded: u64 = summaries.iter().map(|summary| summary.decoded).sum();
        let longest = summaries.iter_mut().max_by_key(|summary| summary.decoded);
        let flow = Flow {
            a: self.ends[0],
            b: self.ends[1],
            server,
            protocol: longest.as_ref().and_then(|summary| summary.protocol.clone()),
            packets: self.packets,
            undecoded_packets: self.packets - decoded,
            payload_bytes: self.bytes,
            start_s: seconds(self.first_at),
            duration_s: seconds(self.last_at - self.first_at),
            rtt: longest.and_then(|summary| summary.rtt.take()),
            mismatches: summaries.iter().flat_map(|summary| summary.mismatches.clone()).collect(),
            rtt_over_time: summaries
                .iter()
                .flat_map(|summary| summary.rtt_over_time.clone())
                .collect(),
        };
        (flow, summaries)
    }
}

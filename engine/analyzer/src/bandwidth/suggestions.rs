//! Tries each technique on an excerpt's packets, and counts what it saves.

use std::collections::BTreeMap;

use lagstorm_core::MAX_DATAGRAM_BYTES;

use super::columns::{self, LEAST_PAYLOADS};
use super::sample::{Excerpt, Packet};
use super::{Technique, Usage, encodings};
use crate::stats::{MILLI, ONE_MOMENT, SECOND, share};

const DEFAULT_ROUND_TRIP: i64 = 100 * MILLI;
const LENGTH_BYTES: usize = 2;
/// An unchanged packet is still sent this often, and one that has changed little is.
const KEEP_ALIVE: i64 = 250 * MILLI;
const THIRTIETH: i64 = 30 * MILLI;
/// A byte is cold if it changes in no more than one packet in this many.
const COLD: usize = 50;

/// What was tried on one type's packets. The savings are in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Trials {
    pub(super) packets: u64,
    bytes: u64,
    /// The payload bytes that had one before them to compare with.
    compared: u64,
    repeated: u64,
    /// Those in runs that were long enough to call any constant.
    watched: u64,
    constant: u64,
    delta: i64,
    quantise: i64,
    floats: usize,
    error: f64,
    coalesce: i64,
    skip_unchanged: i64,
    skip_similar: i64,
    reprioritise: i64,
    cold_bytes: usize,
}

type Lane<'a> = Vec<(Packet, &'a [u8])>;

fn wire_bytes(packet: &Packet) -> i64 {
    i64::from(packet.network_bytes) + i64::from(packet.length)
}

fn alike(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).map(|(a, b)| usize::from(a == b)).sum()
}

impl Trials {
    /// One for each of the stream's types.
    pub(super) fn on(excerpt: &Excerpt, usage: &Usage) -> Vec<Self> {
        let mut all = vec![Self::default(); usage.kinds.len()];
        let round_trip = usage.round_trip_micros.unwrap_or(DEFAULT_ROUND_TRIP);
        let (mut by_kind, mut by_length) = (BTreeMap::<_, Lane>::new(), BTreeMap::<_, Lane>::new());
        let mut datagram: Option<(i64, usize)> = None;
        for (packet, payload) in excerpt.packets() {
            let (trials, length) =
                (&mut all[usize::from(packet.kind)], usize::from(packet.length) + LENGTH_BYTES);
            trials.packets += 1;
            trials.bytes += wire_bytes(&packet) as u64;
            datagram = match datagram {
                Some((at, filled))
                    if (0..=ONE_MOMENT).contains(&(packet.at - at))
                        && filled + length <= MAX_DATAGRAM_BYTES =>
                {
                    trials.coalesce += i64::from(packet.network_bytes) - LENGTH_BYTES as i64;
                    Some((at, filled + length))
                }
                _ => Some((packet.at, length)),
            };
            if !payload.is_empty() {
                // With no types to go by, those of one length are likely to be of one.
                let lane = (packet.kind, usage.protocol.is_none().then_some(payload.len()));
                by_kind.entry(lane).or_default().push((packet, payload));
                by_length.entry((packet.kind, payload.len())).or_default().push((packet, payload));
            }
        }
        for ((kind, _), lane) in by_kind {
            all[usize::from(kind)].try_deltas(&lane, round_trip);
            all[usize::from(kind)].try_skipping(&lane);
        }
        for ((kind, _), lane) in
            by_length.into_iter().filter(|(_, lane)| lane.len() >= LEAST_PAYLOADS)
        {
            all[usize::from(kind)].try_columns(&lane, round_trip);
        }
        // Packets that only the network has bunched cannot be coalesced.
        all.iter_mut().filter(|_| !usage.sends_in_bursts).for_each(|trials| trials.coalesce = 0);
        all
    }

    /// A baseline is a round trip old, since only one that has been acknowledged can be used.
    fn try_deltas(&mut self, lane: &Lane, round_trip: i64) {
        let (mut out, mut acknowledged) = (Vec::new(), 0);
        for (index, &(packet, payload)) in lane.iter().enumerate().skip(1) {
            self.compared += payload.len() as u64;
            self.repeated += alike(payload, lane[index - 1].1) as u64;
            while acknowledged < index && packet.at - lane[acknowledged].0.at >= round_trip {
                acknowledged += 1;
            }
            let as_delta = acknowledged.checked_sub(1).map(|baseline| {
                encodings::delta(payload, lane[baseline].1, &mut out);
                out.len()
            });
            // One more byte names the baseline, or says that there is none.
            self.delta +=
                payload.len() as i64 - 1 - as_delta.unwrap_or(usize::MAX).min(payload.len()) as i64;
        }
    }

    fn try_skipping(&mut self, lane: &Lane) {
        let mut sent = [lane[0]; 2];
        // A late input is felt at once, and a reliable message has to be sent.
        for &(packet, payload) in lane[1..].iter().filter(|(packet, _)| !packet.is_needed) {
            for (sent, may_differ) in sent.iter_mut().zip([false, true]) {
                let age = packet.at - sent.0.at;
                let is_unchanged = payload == sent.1 && age < KEEP_ALIVE;
                let is_similar = may_differ
                    && (ONE_MOMENT..THIRTIETH).contains(&age)
                    && 2 * alike(payload, sent.1) >= payload.len();
                match (is_unchanged || is_similar, may_differ) {
                    (true, false) => self.skip_unchanged += wire_bytes(&packet),
                    (true, true) => self.skip_similar += wire_bytes(&packet),
                    (false, _) => *sent = (packet, payload),
                }
            }
        }
    }

    fn try_columns(&mut self, lane: &Lane, round_trip: i64) {
        let payloads: Vec<&[u8]> = lane.iter().map(|(_, payload)| *payload).collect();
        let changes = columns::changes(&payloads);
        let floats =
            if lane[0].0.is_packed { Vec::new() } else { columns::floats(&payloads, &changes) };
        let is_cold: Vec<bool> =
            changes.iter().map(|&count| usize::from(count) * COLD <= lane.len()).collect();
        self.watched += (changes.len() * lane.len()) as u64;
        self.constant += (changes.iter().filter(|&&count| count == 0).count() * lane.len()) as u64;
        self.floats = self.floats.max(floats.len());
        self.cold_bytes = self.cold_bytes.max(is_cold.iter().filter(|&&is_cold| is_cold).count());
        let (mut out, mut before, mut changed_at, mut sent_at) =
            (Vec::new(), payloads[0], lane[0].0.at, lane[0].0.at);
        for &(packet, payload) in lane {
            self.error = self.error.max(encodings::quantised(payload, &floats, &mut out));
            self.quantise += payload.len() as i64 - out.len() as i64;
            if payload
                .iter()
                .zip(before)
                .zip(&is_cold)
                .any(|((now, then), &is_cold)| is_cold && now != then)
            {
                changed_at = packet.at;
            }
            let has_cold = packet.at - changed_at <= round_trip || packet.at - sent_at >= SECOND;
            (before, sent_at) = (payload, if has_cold { packet.at } else { sent_at });
            encodings::split(payload, &is_cold, has_cold, &mut out);
            self.reprioritise += payload.len() as i64 - out.len() as i64;
        }
    }

    pub(super) fn join(&mut self, other: Self) {
        self.packets += other.packets;
        self.bytes += other.bytes;
        self.compared += other.compared;
        self.repeated += other.repeated;
        self.watched += other.watched;
        self.constant += other.constant;
        self.delta += other.delta;
        self.quantise += other.quantise;
        self.coalesce += other.coalesce;
        self.skip_unchanged += other.skip_unchanged;
        self.skip_similar += other.skip_similar;
        self.reprioritise += other.reprioritise;
        self.floats = self.floats.max(other.floats);
        self.cold_bytes = self.cold_bytes.max(other.cold_bytes);
        self.error = self.error.max(other.error);
    }

    /// Of constant bytes, and of repeated ones.
    pub(super) fn shares(&self) -> [Option<f64>; 2] {
        [(self.constant, self.watched), (self.repeated, self.compared)]
            .map(|(part, whole)| (whole > 0).then(|| share(part, whole)))
    }

    pub(super) fn looks_random(&self) -> bool {
        self.compared >= 1000 && self.repeated * 50 < self.compared
    }

    /// Each with the share of these packets' bytes that it saves, and how.
    pub(super) fn savings(&self) -> impl Iterator<Item = (Technique, f64, String)> {
        let Self { floats, error, cold_bytes, .. } = self;
        let skipping = match self.skip_similar > 2 * self.skip_unchanged {
            true => (
                self.skip_similar,
                "send at most 30 a second, since most bytes are as in the last; an update is then up to 33 ms older",
            ),
            false => (
                self.skip_unchanged,
                "leave out a packet that is the same as the last, but still send 4 a second",
            ),
        };
        let all = [
            (Technique::Delta, self.delta, "send only the bytes that differ from a packet a round trip old, with a mask of which".to_owned()),
            (Technique::Quantise, self.quantise, format!("send what look like floats, up to {floats} a packet, in 16 bits each; the largest error was {error:.4}")),
            (Technique::Coalesce, self.coalesce, "put it in one datagram with what was sent within 2 ms before it".to_owned()),
            (Technique::SendLessOften, skipping.0, skipping.1.to_owned()),
            (
                Technique::Reprioritise,
                self.reprioritise,
                format!("up to {cold_bytes} bytes a packet hardly change; send them once a second, and for a round trip after a change"),
            ),
        ];
        let bytes = self.bytes.max(1) as f64;
        all.into_iter()
            .map(move |(technique, saved, detail)| (technique, saved as f64 / bytes, detail))
    }
}

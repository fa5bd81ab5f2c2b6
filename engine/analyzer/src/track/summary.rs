//! What is made of a stream's track.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::ops::Range;

use super::StreamTrack;
use super::stream::PACKETS_OF_A_CLOSE_STREAM;
use crate::bandwidth::Usage;
use crate::cheats::{Cheat, Suspicion};
use crate::latency::{Cause, Incident};
use crate::loss::Runs;
use crate::message::Numbers;
use crate::stats::{Histogram, millis, seconds, share};
use crate::{Finding, Gaps, Protocol, RoundTrips, Spike, Stream, Unknown};

const LEAST_REPLAYED: u64 = 20;
const LEAST_IMPOSSIBLE: u64 = 3;

pub(super) struct Context<'a> {
    pub(crate) src: SocketAddr,
    pub(crate) dst: SocketAddr,
    pub(crate) protocol: Option<&'a str>,
    pub(crate) decoder: Option<&'a dyn Protocol>,
    pub(crate) other: Option<&'a StreamTrack>,
    pub(crate) rtt: Option<&'a RoundTrips>,
    pub(crate) blind_spots: &'a [Range<i64>],
}

#[derive(Clone)]
pub(crate) struct StreamSummary {
    pub(crate) report: Stream,
    pub(crate) usage: Usage,
    pub(crate) findings: Vec<Finding>,
}

/// What `fit` needs of a stream. Times are in microseconds, and leave out its incidents.
#[derive(Clone, Debug)]
pub(crate) struct Profile {
    pub(crate) settings: BTreeMap<String, String>,
    pub(crate) spacing: f64,
    /// How much longer each packet took than the one before, unless the sender's own pace hides that.
    pub(crate) steps: Option<Histogram>,
    /// The least rise in delay that was an incident.
    pub(crate) rise: f64,
    pub(crate) has_clock: bool,
    pub(crate) leg: Option<f64>,
    /// As its sender measured it.
    pub(crate) round_trip: Option<f64>,
    /// The time between the moments at which its sender can notice a packet.
    pub(crate) polling: f64,
    pub(crate) sent: u64,
    pub(crate) runs: Runs,
    /// The shares of its packets that were overtaken, and that the network copied.
    pub(crate) reordered: f64,
    pub(crate) duplicated: f64,
    /// How late the former were.
    pub(crate) lateness: f64,
    pub(crate) incidents: Vec<(Incident, Option<Cause>)>,
    /// The share of its ticks on which its input changed, and of those that came right after another.
    pub(crate) input_changes: Option<[f64; 2]>,
}

impl StreamTrack {
    pub(super) fn new_spikes(&mut self, blind_spots: &[Range<i64>]) -> Vec<Spike> {
        let Some(since) = self.timing.incidents.unreported.take() else { return Vec::new() };
        let (spikes, _) = self.timing.spikes(blind_spots, false);
        spikes
            .into_iter()
            .filter(|(incident, _)| incident.during.start >= since)
            .filter_map(|(_, spike)| spike)
            .collect()
    }

    pub(super) fn suspicions(&self) -> Vec<Suspicion> {
        let silences = &self.timing.incidents.silences;
        let has_interference = || {
            let (spikes, _) = self.timing.spikes(&[], false);
            let is_periodic = |spike: &Option<Spike>| {
                spike.as_ref().is_some_and(|it| it.cause == Cause::PeriodicInterference)
            };
            spikes.iter().any(|(incident, spike)| incident.is_one_way && is_periodic(spike))
        };
        let replayed = self.sequence.replayed;
        let replay = self.replayed_at.filter(|_| replayed >= LEAST_REPLAYED).map(|at| Suspicion {
            cheat: Cheat::Replay,
            strength: replayed as f64 / LEAST_REPLAYED as f64,
            at,
            evidence: format!(
                "{replayed} packets came again 2 s or more after they first had, among new ones"
            ),
        });
        // Damage that strikes a sequence number strikes values as well.
        let least_impossible = LEAST_IMPOSSIBLE + 2 * self.sequence.strays;
        let all = [
            self.timing.clock.suspicion(),
            silences.suspicion(false).and_then(|_| silences.suspicion(has_interference())),
            replay,
            self.impossible.suspicion(
                Cheat::ImpossibleValues,
                least_impossible,
                "said what cannot be true",
            ),
            self.rhythm.as_ref().and_then(|rhythm| rhythm.suspicion()),
        ];
        all.into_iter().flatten().collect()
    }

    pub(super) fn summary(&self, context: Context) -> StreamSummary {
        let (timing, (sequence, runs)) = (&self.timing, self.sequence.ended());
        let is_numbered = sequence.sent() > 0 && self.numbers != Numbers::Blind;
        let has_updates = self.updates.count > 0;
        let (sent, runs) = match self.numbers {
            _ if is_numbered => (sequence.sent(), runs),
            Numbers::Own => (self.updates.count, self.updates.gaps.clone()),
            Numbers::Inferred | Numbers::Blind => Default::default(),
        };
        let (incidents, more_spikes) = timing.spikes(context.blind_spots, true);
        let spikes: Vec<Spike> = incidents.iter().filter_map(|(_, spike)| spike.clone()).collect();
        let has_clock = timing.transit.steps > 0;
        let close = timing.close.as_ref().filter(|_| self.packets >= PACKETS_OF_A_CLOSE_STREAM);
        let gap = |share| millis(timing.gaps.quantile(share));
        let mut report = Stream {
            src: context.src,
            dst: context.dst,
            protocol: context.protocol.map(str::to_owned),
            id: self.id,
            start_s: seconds(self.during.start),
            duration_s: seconds(self.during.end - self.during.start),
            packets: self.packets,
            payload_bytes: self
                .kinds
                .iter()
                .map(|(_, it)| it.protocol_header_bytes + it.payload_bytes)
                .sum(),
            lost: (sent > 0).then_some(runs.lost),
            duplicates: is_numbered
                .then_some(sequence.copies)
                .or((sent > 0).then(|| self.updates.repeats())),
            reordered: is_numbered.then_some(sequence.late),
            missed_by_capture: sequence.unseen,
            max_jitter_ms: has_clock.then(|| millis(timing.transit.max_jitter)),
            mean_jitter_ms: has_clock.then(|| millis(timing.transit.mean_jitter)),
            sessions: self.sessions.max(1),
            versions: self.versions.clone(),
            loss: (sent > 0)
                .then(|| runs.report(sent, spikes.iter().map(|spike| spike.lost).sum())),
            recovery: self.updates.report(),
            gaps: (timing.gaps.count() > 0).then(|| Gaps {
                p50_ms: gap(0.5),
                p99_ms: gap(0.99),
                max_ms: gap(1.0),
                over_100_ms: timing.long_gaps,
            }),
            spike_count: spikes.len() as u64 + more_spikes,
            spikes,
            unknown: self.unknown(&context, sent > 0, runs.lost),
            series: close.map(|close| close.series.points()).unwrap_or_default(),
            profile: None,
        };
        let seen = sent - runs.lost;
        let of_those_seen = |count| if is_numbered { share(count, seen).min(1.0) } else { 0.0 };
        // A game's wait for its tick is simulated by the fit. A transport's own is taken off here.
        let (wait, polling) = match self.numbers {
            Numbers::Own => (0.0, self.polling(context.other)),
            Numbers::Inferred | Numbers::Blind => (self.waiting(context.other), 0.0),
        };
        report.profile = close.zip(timing.spacing()).map(|(close, spacing)| {
            Box::new(Profile {
                settings: context
                    .decoder
                    .map(|decoder| decoder.settings(context.src))
                    .unwrap_or_default(),
                spacing,
                steps: close.steps.of_the_network(has_clock),
                rise: close.rise.get().unwrap_or(0.0),
                has_clock,
                leg: close.legs.get().map(|leg| (leg - wait).max(0.0)),
                round_trip: close.round_trips.get(),
                polling,
                sent,
                reordered: of_those_seen(sequence.late),
                duplicated: of_those_seen(sequence.copies - sequence.replayed),
                lateness: close.lateness.get().unwrap_or(0.0),
                runs,
                incidents: incidents
                    .into_iter()
                    .map(|(incident, spike)| (incident, spike.map(|it| it.cause)))
                    .collect(),
                input_changes: self.rhythm.as_ref().map(|it| {
                    [
                        share(
                            it.counts[0],
                            if has_updates { self.updates.count } else { self.packets },
                        ),
                        share(it.counts[1], it.counts[0]),
                    ]
                }),
            })
        });
        let findings =
            self.suspicions().into_iter().map(|it| it.of(context.src, context.dst)).collect();
        StreamSummary { report, usage: self.usage(&context, has_clock), findings }
    }

    fn usage(&self, context: &Context, has_clock: bool) -> Usage {
        let named = |(name, bytes): &(String, _)| {
            (if name.is_empty() { "any".to_owned() } else { name.clone() }, *bytes)
        };
        Usage {
            serial: self.serial,
            protocol: context.protocol.map(str::to_owned),
            kinds: self.kinds.iter().map(named).collect(),
            round_trip_micros: context
                .rtt
                .filter(|rtt| !rtt.is_partial)
                .map(|rtt| (rtt.p50_ms * 1e3) as i64),
            // With a clock, the sample has the times of sending. Jitter alone seldom bunches this many.
            sends_in_bursts: has_clock || 5 * self.timing.bunched >= 2 * self.timing.arrivals,
        }
    }

    fn unknown(&self, context: &Context, is_numbered: bool, lost: u64) -> Vec<Unknown> {
        let (timing, is_timed) = (&self.timing, self.timing.is_timed);
        // ENet drops some unreliable messages itself, after it has numbered them.
        let is_lossless = lost == 0 || self.numbers == Numbers::Inferred;
        // A damaged packet fails its own key, so a few prove nothing.
        let is_encrypted = self.encrypted > self.readable;
        let all = [
            (Unknown::Timing, !is_timed),
            (Unknown::RoundTrips, is_timed && context.rtt.is_none()),
            (Unknown::Loss, !is_numbered),
            (
                Unknown::LossBeyondCapture,
                is_numbered && is_lossless && self.is_captured_at_sender(context.other),
            ),
            (Unknown::Clock, is_timed && timing.transit.steps == 0),
            (Unknown::Delay, is_timed && !timing.can_follow_delay()),
            (Unknown::Stalls, !timing.is_steady()),
            (
                Unknown::Input,
                !is_encrypted
                    && self.rhythm.is_none()
                    && context.other.is_none_or(|other| other.rhythm.is_none()),
            ),
            (Unknown::Payload, is_encrypted),
        ];
        all.into_iter().filter(|(_, is_unknown)| *is_unknown).map(|(unknown, _)| unknown).collect()
    }
}

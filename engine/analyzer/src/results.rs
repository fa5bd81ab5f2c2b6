//! Puts together what both stages have found.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use foldhash::fast::FixedState;
use indexmap::IndexMap;

use crate::bandwidth::Bandwidth;
use crate::cheats::floods;
use crate::intake::Tally;
use crate::stats::{Bin, seconds};
use crate::track::{SHARDS, Summary};
use crate::{Analyzer, Finding, Flow, Progress, Report, Unknown};

/// An address with this many flows is a server to those that have under half as many.
const FLOWS_OF_A_SERVER: usize = 3;

impl Analyzer {
    /// What has been found so far. It can take more afterwards.
    pub fn report(&mut self) -> Report {
        self.flush();
        let (intake, mut flows) = (&self.intake, Vec::with_capacity(self.intake.flows.len()));
        let (mut streams, mut undecoded, mut usages, mut rates, mut cheats) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, (tally, server)) in intake.flows.values().zip(self.servers()).enumerate() {
            let summaries = self.shards[index % SHARDS].summaries(index);
            flows.push(flow(tally, server, &summaries));
            for summary in summaries {
                rates.extend(summary.rates.into_iter().filter(|it| Some(it.src) != server));
                for stream in summary.streams {
                    cheats.extend(stream.findings.into_iter().filter(|it| Some(it.src) != server));
                    usages.push(stream.usage);
                    if summary.protocol.is_some() { &mut streams } else { &mut undecoded }
                        .push(stream.report);
                }
            }
        }
        cheats.extend(floods(&rates));
        let mut series = self.shards[0].commons.series.clone();
        self.shards[1..].iter().for_each(|shard| series.join(&shard.commons.series));
        let mut report = Report {
            format: Report::FORMAT,
            packets: intake.packets,
            udp_datagrams: intake.bytes.packets,
            udp_payload_bytes: intake.bytes.payload_bytes,
            start_s: intake.timeline.origin().map(seconds),
            duration_s: seconds(intake.timeline.length()),
            warnings: intake.warnings.clone(),
            names: intake.names.clone(),
            flows,
            streams,
            undecoded,
            bandwidth: Bandwidth::of(
                intake.bytes,
                &usages,
                &self.shards.each_ref().map(|it| &it.commons.sampler),
            ),
            cheats: strongest(cheats),
            series: series.points(),
        };
        intake.timeline.review(&mut report);
        report.warnings.extend(self.limits_met(report.streams.is_empty()));
        let locked = report.streams.iter().filter(|it| it.unknown.contains(&Unknown::Payload));
        if let (true, count @ 1..) = (intake.decryption.has_keys(), locked.count()) {
            report.warnings.push(format!(
                "streams that the key log does not open, as it is another match's or the packets are cut short: {count}"
            ));
        }
        report
    }

    /// What has happened since the last call. It is much quicker than a report.
    pub fn poll_progress(&mut self) -> Progress {
        self.flush();
        let (mut spikes, mut cheats, mut rates) = (Vec::new(), Vec::new(), Vec::new());
        for (index, server) in self.servers().into_iter().enumerate() {
            let Some(study) = self.shards[index % SHARDS].study_mut(index) else { continue };
            rates.extend(study.rates().filter(|it| Some(it.src) != server));
            for ([src, dst], new, suspicions) in study.news() {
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
        let mut lately = Bin::default();
        self.shards
            .iter_mut()
            .for_each(|shard| lately.join(&std::mem::take(&mut shard.commons.lately)));
        let point = lately.point(0, 0);
        Progress {
            at_s: seconds(self.intake.timeline.now()),
            packets: self.intake.packets,
            flows: self.intake.flows.len() as u64,
            new_datagrams: point.packets,
            lost: point.lost,
            rtt_ms: point.rtt_ms,
            max_rtt_ms: point.max_rtt_ms,
            spikes,
            cheats,
        }
    }

    /// For each flow, which of its ends is a server.
    fn servers(&self) -> Vec<Option<SocketAddr>> {
        let mut degrees: IndexMap<SocketAddr, usize, FixedState> = IndexMap::default();
        self.intake
            .flows
            .values()
            .flat_map(|it| it.ends)
            .for_each(|end| *degrees.entry(end).or_default() += 1);
        let server = |(index, &Tally { ends, .. }): (usize, &Tally)| {
            let counts = ends.map(|end| degrees[&end]);
            let is_named =
                |&end: &usize| self.servers.iter().any(|range| range.contains(ends[end]));
            let is_hub = |&end: &usize| {
                counts[end] >= FLOWS_OF_A_SERVER && counts[end] > 2 * counts[1 - end]
            };
            let shown = self.shards[index % SHARDS].server(index);
            (0..2).find(is_named).or(shown).or((0..2).find(is_hub)).map(|end| ends[end])
        };
        self.intake.flows.values().enumerate().map(server).collect()
    }

    fn limits_met(&self, has_no_stream: bool) -> Vec<String> {
        let (intake, protocols) = (&self.intake, &self.shards[0].commons.protocols);
        let (names, untracked) =
            (Vec::from_iter(protocols.names()).join("` or `"), intake.untracked);
        let warnings = [
            (
                untracked > 0,
                format!(
                    "there are over 200,000 flows, so {untracked} datagrams are only in the totals"
                ),
            ),
            (
                self.shards.iter().any(|it| it.commons.has_overflowed),
                "there are too many streams to follow, so some flows are only counted".to_owned(),
            ),
            (
                protocols.are_chosen && has_no_stream && intake.bytes.packets > 0,
                format!("no datagram is of the protocol `{names}`"),
            ),
            (
                !intake.only.is_empty() && intake.bytes.packets == 0,
                "no datagram is to or from those addresses".to_owned(),
            ),
        ];
        warnings.into_iter().filter(|(is_met, _)| *is_met).map(|(_, warning)| warning).collect()
    }
}

fn flow(tally: &Tally, server: Option<SocketAddr>, summaries: &[Summary]) -> Flow {
    let longest = summaries.iter().max_by_key(|summary| summary.decoded);
    Flow {
        a: tally.ends[0],
        b: tally.ends[1],
        server,
        protocol: longest.and_then(|summary| summary.protocol.clone()),
        packets: tally.packets,
        undecoded_packets: tally.packets
            - summaries.iter().map(|summary| summary.decoded).sum::<u64>(),
        payload_bytes: tally.bytes,
        start_s: seconds(tally.first_at),
        duration_s: seconds(tally.last_at - tally.first_at),
        rtt: longest.and_then(|summary| summary.rtt.clone()),
        mismatches: summaries.iter().flat_map(|summary| summary.mismatches.clone()).collect(),
        rtt_over_time: summaries.iter().flat_map(|summary| summary.rtt_over_time.clone()).collect(),
    }
}

/// In a mesh, one cheat shows on each of its player's links.
fn strongest(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let mut seen = BTreeSet::new();
    findings.retain(|finding| seen.insert((finding.src, finding.cheat)));
    findings
}

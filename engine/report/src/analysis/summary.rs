//! An analysis, for the terminal.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::net::SocketAddr;

use lagstorm_analyzer::{Bandwidth, Flow, Loss, LossPattern, Recovery, Report, Stream};

use super::{UNKNOWN, add_rest, add_table, cheat_lines, heading, spike_lines, tenths, words};
use crate::style::{CAUTION, percent, shortened};
use crate::{counted, printable};

/// Of each kind of thing. The files have all.
const SHOWN: usize = 10;
const LOSSES_SHOWN: usize = 4;

struct Summary<'a> {
    report: &'a Report,
    /// With those that players would feel most first.
    streams: Vec<&'a Stream>,
    out: String,
}

/// Its flows and streams, and then each analysis. Each list has only its first few.
pub fn analysis_summary(report: &Report) -> String {
    let mut streams = Vec::from_iter(report.streams.iter().chain(&report.undecoded));
    streams.sort_by_key(|it| Reverse((it.spike_count, it.lost, it.packets)));
    let out = format!(
        "{} in {:.1} s: {} with {} bytes of payload, in {}.\n",
        counted(report.packets as usize, "packet"),
        report.duration_s,
        counted(report.udp_datagrams as usize, "UDP datagram"),
        report.udp_payload_bytes,
        counted(report.flows.len(), "flow"),
    );
    let mut summary = Summary { report, streams, out };
    if !report.flows.is_empty() {
        summary.flows();
    }
    if !summary.streams.is_empty() {
        summary.streams();
        summary.spikes();
        summary.losses();
        add_bandwidth(&mut summary.out, &report.bandwidth);
        summary.cheats();
        summary.unknowns();
    }
    summary.out
}

impl Summary<'_> {
    fn name(&self, address: SocketAddr) -> String {
        shortened(&self.report.name_of(address), 48)
    }

    fn direction(&self, stream: &Stream) -> String {
        let id = if stream.id == 0 { String::new() } else { format!(" #{:x}", stream.id) };
        format!("{} > {}{id}", self.name(stream.src), self.name(stream.dst))
    }

    fn flows(&mut self) {
        let mut flows = Vec::from_iter(&self.report.flows);
        flows.sort_by_key(|flow| Reverse(flow.packets));
        let row = |flow: &&Flow| {
            let rtt = flow.rtt.as_ref();
            let mut row = vec![format!("{} and {}", self.name(flow.a), self.name(flow.b))];
            row.extend([
                shortened(flow.protocol.as_deref().unwrap_or("unknown"), 24),
                flow.packets.to_string(),
            ]);
            row.extend(
                [
                    rtt.map(|it| it.p50_ms),
                    rtt.map(|it| it.p95_ms),
                    rtt.map(|it| it.p99_ms),
                    rtt.map(|it| it.max_ms),
                    rtt.map(|it| it.waiting_ms),
                ]
                .map(tenths),
            );
            row
        };
        let rows = Vec::from_iter(flows.iter().take(SHOWN).map(row));
        heading(&mut self.out, "Flows, with round trips in ms");
        add_table(
            &mut self.out,
            &["between", "protocol", "packets", "p50", "p95", "p99", "max", "of which tick wait"],
            2,
            rows.into_iter(),
        );
        add_rest(&mut self.out, flows.len(), SHOWN);
        if flows.iter().take(SHOWN).any(|flow| flow.rtt.as_ref().is_some_and(|rtt| rtt.is_partial))
        {
            self.out += "  Where only one end answers, a round trip is from the place of capture to that end.\n";
        }
        for flow in flows.iter().take(SHOWN) {
            if let Some([least, most]) = flow.rtt.as_ref().and_then(|rtt| rtt.network_ms) {
                let _ = writeln!(
                    self.out,
                    "  {} and {} acknowledge only when they flush, so the network's own share is {least:.0} to {most:.0} ms.",
                    self.name(flow.a),
                    self.name(flow.b)
                );
            }
        }
        let mismatches = Vec::from_iter(
            flows.iter().flat_map(|flow| flow.mismatches.iter().map(move |what| (flow, what))),
        );
        for (flow, what) in mismatches.iter().take(SHOWN) {
            let (a, b) = (self.name(flow.a), self.name(flow.b));
            let _ = writeln!(
                self.out,
                "  {CAUTION}mismatch{CAUTION:#} between {a} and {b}: {}",
                shortened(what, 200)
            );
        }
        add_rest(&mut self.out, mismatches.len(), SHOWN);
    }

    fn streams(&mut self) {
        let row = |stream: &&Stream| {
            let counts = [
                Some(stream.packets),
                stream.lost,
                stream.reordered,
                stream.duplicates,
                Some(stream.sessions),
                Some(stream.spike_count),
            ];
            let mut row = vec![self.direction(stream)];
            row.extend(
                counts.map(|count| count.map_or(UNKNOWN.to_owned(), |count| count.to_string())),
            );
            row.extend(
                [
                    stream.mean_jitter_ms,
                    stream.gaps.as_ref().map(|it| it.p99_ms),
                    stream.gaps.as_ref().map(|it| it.max_ms),
                ]
                .map(tenths),
            );
            row
        };
        let rows = Vec::from_iter(self.streams.iter().take(SHOWN).map(row));
        heading(&mut self.out, "Streams, with times in ms");
        let headings = [
            "from > to",
            "packets",
            "lost",
            "late",
            "copies",
            "sessions",
            "spikes",
            "jitter",
            "p99 gap",
            "max gap",
        ];
        add_table(&mut self.out, &headings, 1, rows.into_iter());
        add_rest(&mut self.out, self.streams.len(), SHOWN);
    }

    fn spikes(&mut self) {
        let mut spikes = Vec::from_iter(
            self.streams
                .iter()
                .flat_map(|&stream| stream.spikes.iter().map(move |spike| (stream, spike))),
        );
        let mut causes = BTreeMap::new();
        spikes.iter().for_each(|(_, spike)| *causes.entry(spike.cause).or_insert(0) += 1);
        let counts = Vec::from_iter(
            causes.iter().map(|(&cause, count)| format!("{count} {}", words(cause))),
        );
        heading(
            &mut self.out,
            &format!(
                "Spikes: {}",
                if counts.is_empty() { "none".to_owned() } else { counts.join(", ") }
            ),
        );
        // The largest of each cause come first, so that many of one cannot hide another.
        spikes.sort_by(|a, b| b.1.extra_ms.abs().total_cmp(&a.1.extra_ms.abs()));
        let mut ranks = BTreeMap::new();
        let mut ranked =
            Vec::from_iter(spikes.iter().map(|it| {
                (*ranks.entry(it.1.cause).and_modify(|rank| *rank += 1).or_insert(0), it)
            }));
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.truncate(SHOWN);
        ranked.sort_by(|a, b| a.1.1.at_s.total_cmp(&b.1.1.at_s));
        for (_, (stream, spike)) in ranked {
            self.out += &spike_lines(&self.direction(stream), spike);
        }
        add_rest(&mut self.out, spikes.len(), SHOWN);
    }

    fn losses(&mut self) {
        let mut lossy = Vec::from_iter(self.streams.iter().filter_map(|&stream| {
            Some((stream, stream.loss.as_ref().filter(|it| it.bursts > 0)?))
        }));
        lossy.sort_by(|a, b| b.1.rate.total_cmp(&a.1.rate));
        let unknown = self.streams.iter().filter(|stream| stream.loss.is_none()).count();
        let title = match unknown {
            _ if !lossy.is_empty() => "Loss".to_owned(),
            0 => "Loss: none seen".to_owned(),
            _ if unknown == self.streams.len() => "Loss: unknown".to_owned(),
            _ => format!("Loss: unknown in {}, and none in the rest", counted(unknown, "stream")),
        };
        heading(&mut self.out, &title);
        for (stream, loss) in lossy.iter().take(LOSSES_SHOWN) {
            let lines = [Some(loss_line(loss)), stream.recovery.as_ref().map(recovery_line)];
            let _ = writeln!(
                self.out,
                "  {}: {}",
                self.direction(stream),
                Vec::from_iter(lines.into_iter().flatten()).join("\n    ")
            );
        }
        add_rest(&mut self.out, lossy.len(), LOSSES_SHOWN);
    }

    fn cheats(&mut self) {
        let cheats = &self.report.cheats;
        heading(&mut self.out, if cheats.is_empty() { "Cheats: none found" } else { "Cheats" });
        for finding in cheats.iter().take(SHOWN) {
            self.out += &cheat_lines(&self.name(finding.src), finding);
        }
        add_rest(&mut self.out, cheats.len(), SHOWN);
    }

    fn unknowns(&mut self) {
        let mut counts = BTreeMap::new();
        self.streams
            .iter()
            .flat_map(|stream| &stream.unknown)
            .for_each(|&unknown| *counts.entry(unknown).or_insert(0) += 1);
        if !counts.is_empty() {
            heading(&mut self.out, "Cannot be known");
        }
        for (unknown, count) in counts {
            let _ = writeln!(
                self.out,
                "  in {count} of {}, {}",
                counted(self.streams.len(), "stream"),
                unknown.explanation()
            );
        }
    }
}

fn loss_line(loss: &Loss) -> String {
    let pattern = match (loss.pattern, loss.period) {
        (_, Some(period)) => format!("every {period} packets"),
        (LossPattern::Bursty, _) => format!(
            "in bursts of {:.1} on average and up to {}",
            loss.mean_burst, loss.longest_burst
        ),
        (LossPattern::Random, _) => "at random".to_owned(),
        _ => "too seldom to show a pattern".to_owned(),
    };
    let cover = match loss.copies_needed {
        Some(1) => "99.9% get through as it is".to_owned(),
        Some(copies) => {
            format!("sending each update in {copies} packets in a row would get 99.9% through")
        }
        None => "no redundancy would cover it".to_owned(),
    };
    format!("{:.2}% lost, {pattern}; {cover}", loss.rate * 100.0)
}

fn recovery_line(recovery: &Recovery) -> String {
    let Recovery { updates, copies, by_redundancy, by_resending, never_came, .. } = recovery;
    let after =
        recovery.mean_resend_ms.map(|wait| format!(" after {wait:.0} ms")).unwrap_or_default();
    format!(
        "its {updates} updates came {copies:.1} times each; redundancy saved {by_redundancy}, resending {by_resending}{after}, and {never_came} never came"
    )
}

fn add_bandwidth(out: &mut String, Bandwidth { bytes, types, suggestions, .. }: &Bandwidth) {
    let part = |count: u64, total: u64| percent(count as f64 / total.max(1) as f64);
    let [network, protocol, payload] =
        [bytes.network_header_bytes, bytes.protocol_header_bytes, bytes.payload_bytes]
            .map(|count| part(count, bytes.total()));
    heading(
        out,
        &format!(
            "Bandwidth: {network} IP and UDP headers, {protocol} protocol headers, {payload} payload"
        ),
    );
    let name = |protocol: &Option<String>, name: &str| match protocol {
        Some(protocol) => shortened(&format!("{protocol} {name}"), 40),
        None => "undecoded".to_owned(),
    };
    let rows = types.iter().take(SHOWN).map(|it| {
        let mut row = vec![
            name(&it.protocol, &it.name),
            it.bytes.packets.to_string(),
            part(it.bytes.total(), bytes.total()),
        ];
        row.push(part(it.bytes.total() - it.bytes.payload_bytes, it.bytes.total()));
        row.extend(
            [it.constant_share, it.repeated_share]
                .map(|share| share.map_or(UNKNOWN.to_owned(), percent)),
        );
        row
    });
    add_table(out, &["type", "packets", "of all", "headers", "constant", "repeated"], 1, rows);
    add_rest(out, types.len(), SHOWN);
    for random in types.iter().take(SHOWN).filter(|it| it.looks_random) {
        let _ = writeln!(
            out,
            "  The payload of {} looks encrypted or compressed, so no encoding of it can be tried.",
            name(&random.protocol, &random.name)
        );
    }
    for (rank, it) in (1..=5).zip(suggestions) {
        let (what, saved) = (name(&it.protocol, &it.message_type), percent(it.saved_share));
        let _ = writeln!(
            out,
            "  {rank}. {}, of {what}: saves {saved} of all\n     {}",
            words(it.technique),
            printable(&it.detail)
        );
    }
}

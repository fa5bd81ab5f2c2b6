//! An analysis, or a comparison of regions, as CSV files. What cannot be known is left blank.

use std::io::{self, Write};

use lagstorm_analyzer::{Comparison, Estimate, Named, Point, Report, Stream};

use crate::spreadsheets::{text, write};

/// A file's name, and what writes it.
pub type Sheet<T> = (&'static str, fn(&T, &mut dyn Write) -> io::Result<()>);

/// Those of an analysis.
pub const ANALYSIS_SHEETS: [Sheet<Report>; 7] = [
    ("flows.csv", flows),
    ("streams.csv", streams),
    ("spikes.csv", spikes),
    ("types.csv", types),
    ("suggestions.csv", suggestions),
    ("cheats.csv", cheats),
    ("series.csv", series),
];

/// Those of a comparison.
pub const REGION_SHEETS: [Sheet<Comparison>; 3] =
    [("regions.csv", regions), ("differences.csv", differences), ("paths.csv", paths)];

trait ToCell {
    fn to_cell(&self) -> String;
}

macro_rules! plain_cells {
    ($($type:ty),*) => {$(
        impl ToCell for $type {
            fn to_cell(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

plain_cells!(u32, u64, f64, bool, std::net::SocketAddr, &'static str);

/// It may be a user's.
impl ToCell for String {
    fn to_cell(&self) -> String {
        text(self)
    }
}

impl<T: ToCell> ToCell for Option<T> {
    fn to_cell(&self) -> String {
        self.as_ref().map(T::to_cell).unwrap_or_default()
    }
}

/// Writes a row for each item, with each heading beside what goes under it.
macro_rules! sheet {
    ($out:expr, $items:expr, |$item:pat_param| { $($heading:literal: $cell:expr,)* }) => {
        write($out, [$($heading),*], $items.into_iter().map(|$item| vec![$($cell.to_cell()),*]))
    };
}

fn all_streams(report: &Report) -> impl Iterator<Item = &Stream> {
    report.streams.iter().chain(&report.undecoded)
}

fn flows(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    sheet!(out, report.flows.iter().map(|flow| (flow, flow.rtt.as_ref())), |(flow, rtt)| {
        "a": flow.a,
        "b": flow.b,
        "protocol": flow.protocol,
        "start_s": flow.start_s,
        "duration_s": flow.duration_s,
        "packets": flow.packets,
        "payload_bytes": flow.payload_bytes,
        "rtt_min_ms": rtt.map(|it| it.min_ms),
        "rtt_p50_ms": rtt.map(|it| it.p50_ms),
        "rtt_p95_ms": rtt.map(|it| it.p95_ms),
        "rtt_p99_ms": rtt.map(|it| it.p99_ms),
        "rtt_max_ms": rtt.map(|it| it.max_ms),
        "waiting_ms": rtt.map(|it| it.waiting_ms),
        "mismatches": flow.mismatches.join(", "),
    })
}

fn streams(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    sheet!(out, all_streams(report).map(|it| (it, it.loss.as_ref(), it.gaps.as_ref())), |(stream, loss, gaps)| {
        "src": stream.src,
        "dst": stream.dst,
        "id": stream.id,
        "protocol": stream.protocol,
        "packets": stream.packets,
        "payload_bytes": stream.payload_bytes,
        "sessions": stream.sessions,
        "lost": stream.lost,
        "duplicates": stream.duplicates,
        "reordered": stream.reordered,
        "loss_rate": loss.map(|it| it.rate),
        "loss_pattern": loss.map(|it| it.pattern.name()),
        "mean_burst": loss.map(|it| it.mean_burst),
        "copies_needed": loss.and_then(|it| it.copies_needed),
        "updates_never_came": stream.recovery.as_ref().map(|it| it.never_came),
        "mean_jitter_ms": stream.mean_jitter_ms,
        "max_jitter_ms": stream.max_jitter_ms,
        "gap_p99_ms": gaps.map(|it| it.p99_ms),
        "gap_max_ms": gaps.map(|it| it.max_ms),
        "spikes": stream.spike_count,
    })
}

fn spikes(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    sheet!(out, all_streams(report).flat_map(|stream| stream.spikes.iter().map(move |it| (stream, it))), |(stream, spike)| {
        "src": stream.src,
        "dst": stream.dst,
        "id": stream.id,
        "at_s": spike.at_s,
        "duration_ms": spike.duration_ms,
        "extra_ms": spike.extra_ms,
        "lost": spike.lost,
        "cause": spike.cause.name(),
        "evidence": spike.evidence,
    })
}

fn types(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    sheet!(out, &report.bandwidth.types, |it| {
        "protocol": it.protocol,
        "type": it.name,
        "packets": it.bytes.packets,
        "network_header_bytes": it.bytes.network_header_bytes,
        "protocol_header_bytes": it.bytes.protocol_header_bytes,
        "payload_bytes": it.bytes.payload_bytes,
        "constant_share": it.constant_share,
        "repeated_share": it.repeated_share,
    })
}

fn suggestions(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    sheet!(out, &report.bandwidth.suggestions, |it| {
        "technique": it.technique.name(),
        "protocol": it.protocol,
        "type": it.message_type,
        "saved_bytes": it.saved_bytes,
        "saved_share": it.saved_share,
        "detail": it.detail,
    })
}

fn cheats(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    sheet!(out, &report.cheats, |it| {
        "src": it.src,
        "dst": it.dst,
        "cheat": it.cheat.name(),
        "confidence": it.confidence,
        "at_s": it.at_s,
        "evidence": it.evidence,
    })
}

/// The whole capture's rows come first, and name no stream.
fn series(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let own = all_streams(report)
        .flat_map(|stream| stream.series.iter().map(move |point| (Some(stream), point)));
    let all = report.series.iter().map(|point: &Point| (None, point)).chain(own);
    sheet!(out, all, |(stream, point)| {
        "src": stream.map(|it| it.src),
        "dst": stream.map(|it| it.dst),
        "id": stream.map(|it| it.id),
        "at_s": point.at_s,
        "duration_s": point.duration_s,
        "packets": point.packets,
        "kbit_per_second": point.kbit_per_second,
        "lost": point.lost,
        "rtt_ms": point.rtt_ms,
        "max_rtt_ms": point.max_rtt_ms,
        "jitter_ms": point.jitter_ms,
        "longest_gap_ms": point.longest_gap_ms,
    })
}

fn mean(estimate: Option<Estimate>) -> Option<f64> {
    Some(estimate?.mean)
}

fn margin(estimate: Option<Estimate>) -> Option<f64> {
    estimate?.margin
}

fn regions(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    sheet!(out, comparison.regions.iter().map(|it| (it, it.forecast.as_ref())), |(region, forecast)| {
        "region": region.name,
        "players": region.players,
        "rtt_ms": mean(region.rtt_ms),
        "rtt_margin_ms": margin(region.rtt_ms),
        "jitter_ms": mean(region.jitter_ms),
        "jitter_margin_ms": margin(region.jitter_ms),
        "loss_percent": mean(region.loss_percent),
        "loss_margin_percent": margin(region.loss_percent),
        "forecast_ahead_s": forecast.map(|it| it.ahead_s),
        "forecast_rtt_ms": forecast.map(|it| it.rtt_ms),
        "forecast_margin_ms": forecast.map(|it| it.margin_ms),
    })
}

fn differences(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    sheet!(out, &comparison.differences, |it| {
        "measure": it.measure.name(),
        "better": it.better,
        "worse": it.worse,
        "by": it.by.mean,
        "margin": it.by.margin,
        "p_value": it.p_value,
        "is_significant": it.is_significant,
    })
}

fn paths(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    sheet!(out, &comparison.paths, |it| {
        "region": it.region,
        "server": it.server,
        "players": it.players,
        "rtt_ms": mean(it.rtt_ms),
        "rtt_margin_ms": margin(it.rtt_ms),
        "jitter_ms": mean(it.jitter_ms),
        "loss_percent": mean(it.loss_percent),
    })
}

//! Any bytes as a capture or a log, and as a protocol's definition.

use std::net::SocketAddr;
use std::time::Duration;

use lagstorm_analyzer::{
    Analyzer, Datagram, Definition, Error, Fit, Named, Regions, Report, Stream, Unknown,
};
use lagstorm_report::{ANALYSIS_SHEETS, analysis_summary, progress_lines, regions_summary};
use lagstorm_scenario::GameInfo;

use crate::{Reached, Target};

/// A block of pcapng may claim 16 MiB.
pub const CAPTURE: Target = Target {
    name: "capture",
    goals:
        "lagstorm, a closed payload, an opened payload, rtp, raknet, kcp, enet, netcode, telemetry,
        a warning, no capture, refusal at a line",
    max_heap_bytes: 24 << 20,
    run: capture,
};

/// The target for definitions.
pub const PROTOCOL: Target = Target {
    name: "protocol",
    goals: "a stream, a mismatch, refusal at a place",
    max_heap_bytes: 8 << 20,
    run: protocol,
};

fn capture(input: &[u8]) -> Reached {
    // On this thread, where the heap is measured.
    let analyzer = std::sync::Mutex::new(Analyzer::default());
    let outcome = Analyzer::read_shared(&analyzer, input);
    let mut reached = examine(&mut analyzer.into_inner().unwrap());
    reached.extend(outcome.err().map(|error| match error {
        Error::Log { .. } => "refusal at a line".to_owned(),
        _ => "no capture".to_owned(),
    }));
    reached
}

pub(crate) fn ends(is_up: bool) -> [SocketAddr; 2] {
    let [client, server] = [5000, 7777].map(|port| SocketAddr::from(([192, 0, 2, 1], port)));
    if is_up { [client, server] } else { [server, client] }
}

/// What follows a NUL is the datagrams to try it on.
fn protocol(input: &[u8]) -> Reached {
    let (yaml, rest) =
        input.split_at(input.iter().position(|&byte| byte == 0).unwrap_or(input.len()));
    let definition = match Definition::parse("fuzz.yaml".as_ref(), yaml) {
        Ok(definition) => definition,
        Err(error) => {
            lagstorm_report::scenario_error(&error);
            let Some(place) = error.place else { return Reached::new() };
            assert!(place.text.get(place.span).is_some(), "it is off its line");
            return Reached::from(["refusal at a place".to_owned()]);
        }
    };
    let mut analyzer = Analyzer::default().with_protocol(definition);
    for (index, payload) in (0..).zip(rest.get(1..).unwrap_or_default().chunks(40).chain([yaml])) {
        let [src, dst] = ends(index % 2 == 0);
        analyzer.push(&Datagram::new(Duration::from_millis(index * 10), src, dst, payload));
    }
    examine(&mut analyzer)
}

/// Whatever was read can be shown, stored, read back, compared and fitted.
pub(crate) fn examine(analyzer: &mut Analyzer) -> Reached {
    progress_lines(&analyzer.poll_progress());
    let report = analyzer.report();
    analysis_summary(&report);
    ANALYSIS_SHEETS.iter().for_each(|(_, write)| write(&report, &mut std::io::sink()).unwrap());
    let stored: Report = serde_json::from_str(&serde_json::to_string(&report).unwrap())
        .expect("no number is NaN or infinite");
    assert_eq!(stored.flows.iter().map(|flow| flow.packets).sum::<u64>(), stored.udp_datagrams);
    let mut regions = Regions::default();
    regions.add(Some("all"), &report);
    regions_summary(&regions.compare(2));

    // A fit simulates links for most of a second, so only some inputs have one.
    let fitted = (report.udp_datagrams.is_multiple_of(32))
        .then(|| Fit::new("fuzz").to(&report, &[GameInfo::new("game")]));
    assert!(
        fitted
            .iter()
            .filter_map(|it| it.as_ref().err())
            .all(|error| error.contains("32 timed packets")),
        "{fitted:?}"
    );
    let is_closed = |stream: &Stream| stream.unknown.contains(&Unknown::Payload);
    let is_opened = |stream: &Stream| stream.versions == [2] && stream.recovery.is_some();
    let facts = [
        ("a closed payload", report.streams.iter().any(is_closed)),
        ("an opened payload", report.streams.iter().any(is_opened)),
        ("a fit", fitted.is_some_and(|it| it.is_ok())),
        ("a stream", !report.streams.is_empty()),
        ("a warning", !report.warnings.is_empty()),
        ("a mismatch", report.flows.iter().any(|flow| !flow.mismatches.is_empty())),
        ("a second session", report.streams.iter().any(|stream| stream.sessions > 1)),
    ];
    let causes =
        report.streams.iter().flat_map(|stream| &stream.spikes).map(|spike| spike.cause.name());
    let protocols = report.flows.iter().filter_map(|flow| flow.protocol.as_deref());
    let names = facts
        .into_iter()
        .filter(|(_, is_so)| *is_so)
        .map(|(name, _)| name)
        .chain(causes)
        .chain(protocols);
    names
        .chain(report.cheats.iter().map(|finding| finding.cheat.name()))
        .map(str::to_owned)
        .collect()
}

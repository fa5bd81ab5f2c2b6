//! Scenarios with a trace beside them, and packets to send through their links.

use lagstorm_link::{Conditions, Fate, Link, Totals};
use lagstorm_scenario::{Action, GameInfo, Scenario};
use serde_json::Value;

/// The error has no folder in it.
pub(crate) fn parse_beside(files: &[(&str, &[u8])], yaml: &str) -> Result<Scenario, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let prefix = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
    Scenario::parse(&folder.path().join("test.yaml"), yaml.as_bytes(), &[GameInfo::new("brawler")])
        .map_err(|error| error.to_string().replace(&prefix, ""))
}

pub(crate) fn parse(yaml: &str) -> Result<Scenario, String> {
    parse_beside(&[], yaml)
}

pub(crate) fn network_json(scenario: &Scenario) -> Value {
    serde_json::to_value(&scenario.network).unwrap()
}

/// Its probes, those lost, their mean round trip in ms, and its length in ms.
pub(crate) type Figures = (u64, u64, f64, f64);

/// `keys` go beside `file`.
pub(crate) fn figures(file: impl AsRef<[u8]>, keys: &str) -> Result<Figures, String> {
    let yaml = format!("network: {{trace: {{file: t.txt, {keys}}}}}");
    let trace = &network_json(&parse_beside(&[("t.txt", file.as_ref())], &yaml)?)["trace"];
    let number = |key: &str| trace[key].as_f64().unwrap_or(f64::NAN);
    let (probes, lost) = (number("probes") as u64, number("lost") as u64);
    Ok((probes, lost, number("mean_round_trip_ms"), number("length_ms")))
}

pub(crate) fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// From the first peer to the second, with every `network` event in force.
pub(crate) fn under_events(scenario: &Scenario) -> Conditions {
    let mut conditions = scenario.conditions(0, 1);
    for event in &scenario.events {
        if let Action::Network(rule) = &event.action {
            rule.settings.apply_to(&mut conditions);
        }
    }
    conditions
}

/// Sends payloads of 58 bytes, which are 100 in an Ethernet frame, and gives their delays in
/// microseconds. None may be quicker than the conditions promise.
pub(crate) fn send(
    conditions: Conditions,
    packets: u64,
    gap_micros: u64,
) -> (Vec<Option<u64>>, Totals) {
    let least = conditions.least_delay().as_micros() as u64;
    let mut link = Link::new(1, conditions);
    let delay = |sent: u64| match link.send(sent, 58) {
        Fate::Arrives(arrival) => Some(arrival.at_micros - sent),
        Fate::Lost(_) => None,
    };
    let delays: Vec<_> = (0..packets).map(|number| number * gap_micros).map(delay).collect();
    assert!(delays.iter().flatten().all(|&delay| delay >= least));
    (delays, link.totals())
}

#[track_caller]
pub(crate) fn assert_starts(refusal: Result<impl std::fmt::Debug, String>, start: &str) {
    let refusal = refusal.unwrap_err();
    assert!(refusal.starts_with(start), "{refusal}\ndoes not start with\n{start}");
}

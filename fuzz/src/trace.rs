//! Any bytes as a trace file. It must be read, played and kept, or refused without being quoted.

use lagstorm_link::Link;
use lagstorm_scenario::{GameInfo, Scenario};

use crate::{Reached, Target};

/// The target. A few lines of `ping` can stand for a million lost probes, hence its bound.
pub const TARGET: Target = Target {
    name: "trace",
    goals: "ping, csv, mahimahi, a lost packet, refusal at a place, a summary",
    max_heap_bytes: 96 << 20,
    run,
};

const PACKETS: u64 = 200;
const MICROS_BETWEEN_PACKETS: u64 = 50_000;

fn run(input: &[u8]) -> Reached {
    let (folder, mut reached) = (tempfile::tempdir().unwrap(), Reached::new());
    std::fs::write(folder.path().join("trace"), input).unwrap();
    for format in ["ping", "csv", "mahimahi", ""] {
        let key = if format.is_empty() { String::new() } else { format!("format: {format}") };
        let read = |yaml: &str| {
            let file = folder.path().join("fuzz.yaml");
            Scenario::parse(&file, yaml.as_bytes(), &[GameInfo::new("brawler")])
        };
        match read(&format!("network: {{trace: {{file: trace, {key}}}}}")) {
            Ok(scenario) => {
                reached.extend((!format.is_empty()).then(|| format.to_owned()));
                reached.extend(loses_a_packet(&scenario).then(|| "a lost packet".to_owned()));
                let (yaml, kept) = (scenario.to_yaml(), scenario.attachments().remove(0));
                // A million lost probes would take more memory as rows than they did as a gap.
                if kept.bytes().len() > 1 << 20 {
                    continue;
                }
                std::fs::write(folder.path().join(kept.name()), kept.bytes()).unwrap();
                let again = read(&yaml).map(|it| it.attachments());
                assert_eq!(again, Ok(vec![kept]), "its numbers do not read back");
            }
            Err(error) => {
                lagstorm_report::scenario_error(&error);
                reached.extend(error.message.contains("summary").then(|| "a summary".to_owned()));
                if let Some(place) = error.place.filter(|_| error.file.ends_with("trace")) {
                    assert!(place.text.is_empty(), "it quotes the file");
                    reached.insert("refusal at a place".to_owned());
                }
            }
        }
    }
    reached
}

fn loses_a_packet(scenario: &Scenario) -> bool {
    let conditions = scenario.conditions(0, 1);
    let least_micros = conditions.least_delay().as_micros() as u64;
    let mut link = Link::new(0, conditions);
    for sent_micros in (0..PACKETS).map(|packet| packet * MICROS_BETWEEN_PACKETS) {
        if let lagstorm_link::Fate::Arrives(arrival) = link.send(sent_micros, 100) {
            assert!(arrival.at_micros >= sent_micros + least_micros, "it beat the least delay");
        }
    }
    link.totals().lost > 0
}

//! Any bytes as a scenario file. It must be read and written back, or refused at a place that can be shown.

use lagstorm_scenario::{GameInfo, Scenario};

use crate::{Reached, Target};

/// The target.
pub const TARGET: Target = Target {
    name: "scenario",
    goals: "events, several peers, aliases, UTF-16, refusal, refusal of YAML",
    max_heap_bytes: 4 << 20,
    run,
};

fn run(input: &[u8]) -> Reached {
    let games = [
        GameInfo::new("brawler").choice("bug", ["none", "map-order", "shallow-save"]),
        GameInfo::new("crowd").integer("units", 1..=100_000).with_authority(),
    ];
    let marks = match Scenario::parse("fuzz.yaml".as_ref(), input, &games) {
        Ok(scenario) => {
            serde_json::to_string(&scenario).unwrap();
            let (yaml, file) = (scenario.to_yaml(), "written.yaml".as_ref());
            let again = Scenario::parse(file, yaml.as_bytes(), &games).map(|it| it.to_yaml());
            assert_eq!(again.as_ref(), Ok(&yaml), "it does not read back as it was written");
            let last = scenario.peers.len() - 1;
            for (from, to) in [(0, last), (last, 0), (last / 2, last)] {
                scenario.conditions(from, to);
            }
            assert!(scenario.players() > 0, "a scenario has no players");
            vec![
                ("events", !scenario.events.is_empty()),
                ("several peers", last > 1),
                ("aliases", input.windows(5).any(|bytes| bytes == b"<<: *")),
                ("UTF-16", input.starts_with(&[0xff, 0xfe])),
            ]
        }
        Err(error) => {
            if let Some(place) = &error.place {
                assert!(place.text.get(place.span.clone()).is_some(), "{place:?} is off its line");
            }
            let shown = lagstorm_report::scenario_error(&error);
            vec![("refusal", true), ("refusal of YAML", shown.contains("not valid YAML"))]
        }
    };
    marks.into_iter().filter(|(_, is_met)| *is_met).map(|(name, _)| name.to_owned()).collect()
}

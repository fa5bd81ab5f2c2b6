//! Files of every stored format, which must stay readable; and those files damaged.

use std::fmt::{Display, Write};

use serde_json::Value;

use crate::sandbox::*;

const REPLAY: &str = include_str!("../samples/replay-1.jsonl");
const DUMP: &str = include_str!("../samples/dump-1.json");
const REPLAY_2: &str = include_str!("../samples/replay-2.jsonl");
const DUMP_2: &str = include_str!("../samples/dump-2.json");
const REPORT: &str = include_str!("../samples/report-1.json");
const REPORT_2: &str = include_str!("../samples/report-2.json");
const SWEEP_2: &str = include_str!("../samples/sweep-2.json");
const HUNT: &str = include_str!("../samples/hunt-1.json");
const ANALYSIS: &str = include_str!("../samples/analysis-1.json");
const REGIONS: &str = include_str!("../samples/regions-1.json");
const MODEL: &str = include_str!("../samples/model-1.json");
const SWEEP: &str = include_str!("../samples/sweep-1.json");

/// The names say nothing of the kinds.
fn samples() -> Sandbox {
    Sandbox::with(&[
        ("replay", REPLAY),
        ("dump", DUMP),
        ("report", REPORT),
        ("report-2", REPORT_2),
        ("sweep-2", SWEEP_2),
        ("hunt", HUNT),
        ("sweep", SWEEP),
        ("analysis", ANALYSIS),
        ("regions", REGIONS),
        ("model", MODEL),
    ])
}

/// Each command with all that it prints, but for a warning that the samples' build is an old one.
fn transcript(sandbox: &Sandbox, commands: &[&str]) -> String {
    let mut text = String::new();
    for command in commands {
        let Output { status, stdout, stderr } = sandbox.lagstorm(command);
        let stderr: String = stderr
            .split_inclusive('\n')
            .filter(|line| !line.contains("written by build"))
            .collect();
        writeln!(text, "$ {command}\n{stderr}{stdout}[{status}]\n").unwrap();
        let document = sandbox.lagstorm(&format!("{command} --json"));
        assert!(document.status == status && document.json()["format"].is_u64(), "{command}");
    }
    text.replace(env!("CARGO_BIN_EXE_lagstorm"), "lagstorm")
}

#[test]
fn the_samples_open() {
    let commands = [
        "inspect replay",
        "inspect dump",
        "inspect report",
        "inspect report-2",
        "inspect sweep-2",
        "inspect hunt",
        "inspect sweep",
        "inspect analysis",
        "inspect regions",
        "inspect model",
        "replay replay",
        "replay replay --game-option bug=local-clock",
        "replay dump --as-played",
        "replay dump --as-played --game-option bug=none",
        "diff replay replay",
    ];
    assert_snapshot("samples", &transcript(&samples(), &commands));
}

/// The first key of `old` that `new` lacks, or with `values` that has another value there.
fn lost_from(old: &Value, new: &Value, values: bool) -> Option<String> {
    let within = |key: &dyn Display, old, new: Option<&Value>| {
        let lost = new.map_or(Some(String::new()), |new| lost_from(old, new, values));
        lost.map(|rest| format!("/{key}{rest}"))
    };
    match old {
        Value::Object(fields) => {
            fields.iter().find_map(|(key, old)| within(key, old, new.get(key)))
        }
        Value::Array(items) => {
            let compared = items.iter().enumerate().take(if values { usize::MAX } else { 1 });
            compared.into_iter().find_map(|(at, old)| within(&at, old, new.get(at)))
        }
        _ => (values && old != new).then(String::new),
    }
}

#[test]
fn the_sample_scenarios_mean_what_they_did() {
    let sandbox = Sandbox::with(&[
        ("a.yaml", include_str!("../samples/scenario-1.yaml")),
        ("b.yaml", include_str!("../samples/scenario-authority-1.yaml")),
        ("_base.yaml", "duration: 10s"),
        ("trace.csv", "time,rtt\n0,40\n1,60\n"),
        ("replay-1.jsonl", REPLAY),
        ("model-1.json", MODEL),
    ]);
    let stored =
        serde_json::from_str(include_str!("../samples/scenarios-resolved-1.json")).unwrap();
    assert_eq!(lost_from(&stored, &sandbox.lagstorm("check . --json").json(), true), None);
}

#[test]
fn a_report_has_every_key_that_it_had() {
    let yaml = "{game_options: {bug: unsaved-rng}, duration: 10s, network: {ping: 200ms}}";
    let new = Sandbox::with(&[("s.yaml", yaml)]).lagstorm("run s.yaml --json").json();
    let stored: Value = serde_json::from_str(REPORT).unwrap();
    let with_desync = |run: &&Value| run["desyncs"][0].is_object();
    let stored_run = stored["runs"].as_array().unwrap().iter().find(with_desync).unwrap();
    assert_eq!(lost_from(stored_run, &new["runs"][0], false), None);
    assert_eq!(lost_from(stored_run, &new, false).as_deref(), Some("/desyncs"));
}

#[test]
fn a_known_failure_and_a_figure_with_no_samples_read_alike_in_both_formats() {
    let first = (REPORT_2.replace("\"format\": 2", "\"format\": 1"))
        .replace("false,\n      \"excused\": true", "true")
        .replace("null", "0");
    assert!(!first.contains("\"excused\": true"));
    let sandbox = Sandbox::with(&[("first", &first), ("second", REPORT_2)]);
    let [first, second] =
        ["first", "second"].map(|it| sandbox.lagstorm(&format!("inspect {it} --json")).json());
    assert_eq!(first, second);
    assert_eq!(second["scenarios"][0]["known_failures"]["0"], "NET-7");
}

#[test]
fn the_samples_of_format_2_verify_and_repeat() {
    let sandbox = Sandbox::with(&[("replay", REPLAY_2), ("dump", DUMP_2)]);
    let output = sandbox.lagstorm("replay replay --json");
    assert!(output.status == 0 && output.json()["matched_frames"].as_u64() > Some(50));
    assert_eq!(sandbox.lagstorm("replay dump --as-played --json").json()["finding"], "reproduced");
}

#[test]
fn the_sample_of_a_servers_replay_verifies() {
    let sandbox = Sandbox::with(&[("replay", include_str!("../samples/replay-server-1.jsonl"))]);
    let output = sandbox.lagstorm("replay replay --json");
    assert!(output.status == 0 && output.json()["matched_frames"].as_u64() > Some(50));
}

#[test]
fn the_printed_and_the_exported_state_are_the_recorded_one() {
    let sandbox = samples();
    let line = REPLAY.lines().find(|line| line.starts_with("{\"keyframe\":120")).unwrap();
    let recorded = &serde_json::from_str::<Value>(line).unwrap()["state"];
    assert_eq!(&sandbox.lagstorm("replay replay --frame 120").json(), recorded);
    assert_eq!(sandbox.lagstorm("replay replay --frame 119").json()["frame"], 119);
    assert_eq!(
        &sandbox.lagstorm("replay replay --export").json()["keyframes"][1]["state"],
        recorded
    );
}

#[test]
fn damaged_and_mistaken_files_are_named() {
    let sandbox = samples();
    let line = |frame: u32| {
        let start = format!("{{\"frame\":{frame},");
        REPLAY.split_inclusive('\n').find(|line| line.starts_with(&start)).unwrap()
    };
    let newer = |file: &str| {
        file.replacen("\"format\": 1", "\"format\": 2", 1).replacen(
            "\"format\":1",
            "\"format\":2",
            1,
        )
    };
    for (name, text) in [
        ("cut", REPLAY[..REPLAY.find(line(100)).unwrap() + 20].to_owned()),
        ("changed", REPLAY.replace(line(1), &line(1).replacen("[\"00\"", "[\"80\"", 1))),
        ("removed", REPLAY.replace(line(70), "")),
        ("renamed", REPLAY.replacen("brawler", "crowd", 1)),
        ("newer-replay", REPLAY_2.replacen("\"format\":2", "\"format\":3", 1)),
        ("newer-dump", DUMP_2.replacen("\"format\": 2", "\"format\": 3", 1)),
        ("newer-report", REPORT_2.replacen("\"format\": 2", "\"format\": 3", 1)),
        ("newer-hunt", newer(HUNT)),
        ("newer-sweep", SWEEP_2.replacen("\"format\": 2", "\"format\": 3", 1)),
        ("newer-model", newer(MODEL)),
        ("uneven-sweep", SWEEP.replacen("\"100ms\",", "", 1)),
        ("cut-dump", DUMP[..500].to_owned()),
        ("senseless-dump", DUMP.replacen("\"load ", "\"load 9", 1)),
        ("foreign-dump", DUMP.replacen("brawler", "pong\\u001b[2J", 1)),
        ("export", sandbox.lagstorm("replay replay --export").stdout),
        ("match", r#"{"kind": "match", "format": 1, "passed": true}"#.to_owned()),
        ("empty", String::new()),
        ("yaml", "duration: 5s".to_owned()),
    ] {
        sandbox.write(name, text.as_bytes());
    }
    let commands = [
        "replay cut",
        "replay cut --frame 100",
        "replay changed",
        "replay removed",
        "replay renamed",
        "replay removed --frame 100",
        "diff replay removed",
        "diff replay renamed",
        "replay newer-replay",
        "replay --as-played newer-dump",
        "inspect newer-report",
        "inspect newer-hunt",
        "inspect newer-sweep",
        "inspect newer-model",
        "inspect uneven-sweep",
        "inspect cut-dump",
        "replay --as-played senseless-dump",
        "replay --as-played foreign-dump",
        "inspect export",
        "inspect match",
        "inspect empty",
        "inspect yaml",
        "replay dump",
        "replay report",
        "replay --as-played replay",
        "diff replay dump",
    ];
    assert_snapshot("damaged-files", &transcript(&sandbox, &commands));
}

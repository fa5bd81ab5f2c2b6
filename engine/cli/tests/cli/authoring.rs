//! `new`, `schema`, `completions`, `extends`, `matrix` and tags.

use serde_json::{Value, json};

use crate::sandbox::*;

fn resolved(sandbox: &Sandbox, args: &str) -> Vec<Value> {
    let output = sandbox.lagstorm(&format!("check {args} --json"));
    assert_eq!(output.status, 0, "{}", output.stderr);
    output.json()["scenarios"].as_array().unwrap().clone()
}

fn names(sandbox: &Sandbox, args: &str) -> Vec<Value> {
    resolved(sandbox, args).iter().map(|scenario| scenario["name"].clone()).collect()
}

#[test]
fn the_starter_passes_and_so_does_each_line_that_it_offers() {
    let sandbox = Sandbox::with(&[]);
    assert_eq!(sandbox.lagstorm("new").status, 0);
    assert_eq!(sandbox.lagstorm("run my-scenario.yaml").status, 0);
    assert_eq!(sandbox.lagstorm("new wifi/home").status, 0);
    let starter = sandbox.read("wifi/home.yaml");
    assert!(starter.starts_with("# yaml-language-server: $schema=../scenario.schema.json\n"));
    let offered: Vec<String> = starter
        .lines()
        .skip(2)
        .map(|line| match line.trim_start().starts_with('#') {
            true => line.replacen("# ", "", 1),
            false => line.to_owned(),
        })
        .collect();
    sandbox.write("all.yaml", offered.join("\n").as_bytes());
    assert_eq!(resolved(&sandbox, "all.yaml").len(), 6);

    let again = sandbox.lagstorm("new all.yaml");
    assert!(again.status == 2 && again.stderr.contains("it is there already"));
    assert_eq!(sandbox.read("all.yaml"), offered.join("\n"));
    assert_eq!(sandbox.lagstorm("new -").stdout, sandbox.read("my-scenario.yaml"));
}

fn assert_described(schema: &Value) {
    for (key, property) in schema.get("properties").and_then(Value::as_object).into_iter().flatten()
    {
        assert!(property["description"].as_str().is_some_and(|it| it.ends_with('.')), "{key}");
    }
    let children = schema.as_object().into_iter().flat_map(|it| it.values());
    children.chain(schema.as_array().into_iter().flatten()).for_each(assert_described);
}

#[test]
fn the_shipped_schema_is_current_and_the_scenarios_point_at_it() {
    let (schema, scenarios) =
        (Sandbox::with(&[]).lagstorm("schema").json(), repository().join("scenarios"));
    assert_described(&schema);
    let shipped = std::fs::read(scenarios.join("scenario.schema.json")).unwrap();
    assert!(
        serde_json::from_slice::<Value>(&shipped).unwrap() == schema,
        "run `cargo run -- schema > scenarios/scenario.schema.json`"
    );
    for entry in walkdir::WalkDir::new(&scenarios).into_iter().flatten() {
        // These folders' files are kept as they were written, and `.vscode/settings.json` covers them.
        let is_exempt = ["authority", "hard", "homes", "regressions", "rollback", "sessions"]
            .iter()
            .any(|it| entry.path().starts_with(scenarios.join(it)));
        if entry.path().extension().is_some_and(|it| it == "yaml") && !is_exempt {
            let up = "../".repeat(entry.depth() - 1);
            let pointer = format!("# yaml-language-server: $schema={up}scenario.schema.json");
            let text = std::fs::read_to_string(entry.path()).unwrap();
            assert_eq!(text.lines().next(), Some(&*pointer), "{}", entry.path().display());
        }
    }
}

#[test]
fn each_shell_gets_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "PowerShell"] {
        let Output { status, stdout, .. } =
            Sandbox::with(&[]).lagstorm(&format!("completions {shell}"));
        assert!(status == 0 && stdout.contains("sweep") && stdout.contains("skip-tag"), "{shell}");
    }
}

#[test]
fn a_scenario_overrides_its_bases_key_by_key() {
    let sandbox = Sandbox::with(&[
        (
            "s/_root.yaml",
            "{name: root, known_failure: X-1, tags: [a], duration: 9s, network: {ping: 80ms, loss: 1%}}",
        ),
        (
            "s/_base.yaml",
            "{extends: _root.yaml, tags: b, session: {input_delay: 1, max_prediction: 4}, events: [{at: 1s, junk: p1}]}",
        ),
        (
            "s/in/own.yaml",
            "{extends: ..\\_base.yaml, tags: [C], network: {delay: 5ms}, session: {input_delay: 3}, events: []}",
        ),
        ("s/in/preset.yaml", "{extends: ../_base.yaml, network: {preset: lte}}"),
    ]);
    let [own, preset] = &resolved(&sandbox, "s")[..] else { panic!("bases are not run") };
    assert_eq!((&own["name"], &own["known_failure"]), (&json!("own"), &Value::Null));
    assert_eq!((&own["tags"], &own["duration_ms"]), (&json!(["a", "b", "c"]), &json!(9000.0)));
    assert_eq!(
        (&own["network"], &own["events"]),
        (&json!({"delay_ms": 5.0, "loss": 0.01}), &json!([]))
    );
    let session = &own["peers"][0]["session"];
    assert_eq!((&session["input_delay"], &session["max_prediction"]), (&json!(3), &json!(4)));
    assert_eq!(
        (&preset["network"]["delay_ms"], &preset["events"][0]["junk"]),
        (&json!(35.0), &json!("p1"))
    );
}

#[test]
fn a_matrix_runs_every_combination_and_each_can_be_repeated_alone() {
    let yaml = "
        duration: 2s
        peers: [{name: ann}, {name: bo}]
        network: {delay: 1s}
        events: [{at: 1s, for: 1ms, freeze: bo}]
        expect: {max_stall: 5%}
        matrix:
          ping: [20ms, 40ms]
          peers: {bo: {session: {input_delay: [5]}}}
          events.0.for: [10ms, 600ms]";
    let sandbox = Sandbox::with(&[("m.yaml", yaml)]);
    let all = resolved(&sandbox, "m.yaml");
    let values = |it: &Value| {
        json!([
            it["network"]["delay_ms"],
            it["events"][0]["for_ms"],
            it["peers"][1]["session"]["input_delay"]
        ])
    };
    assert_eq!(
        Value::from_iter(all.iter().map(values)),
        json!([[10.0, 10.0, 5], [10.0, 600.0, 5], [20.0, 10.0, 5], [20.0, 600.0, 5]])
    );
    assert_eq!(all[1]["name"], "m [ping=20ms, peers.bo.session.input_delay=5, events.0.for=600ms]");

    let output = sandbox.lagstorm("run m.yaml --json");
    let runs = &output.json()["runs"];
    assert_eq!([0, 1, 2, 3].map(|index| runs[index]["passed"] == true), [true, false, true, false]);
    let line = output.stderr.lines().find_map(|line| line.split_once(" run ")).unwrap().1;
    let copy = format!("reports/{}", runs[1]["files"]["scenario"].as_str().unwrap());
    for args in [line, &copy] {
        let again = sandbox.lagstorm(&format!("run {args} --json --out again")).json();
        assert_eq!(again["runs"].as_array().unwrap(), &[runs[1].clone()], "{args}");
    }
    assert!(sandbox.lagstorm("shrink m.yaml").stdout.starts_with("FAIL expect.max_stall"));
}

#[test]
fn what_is_varied_or_said_last_is_not_overridden_in_silence() {
    let sandbox = Sandbox::with(&[
        ("_base.yaml", "{network: {ping: 2ms, loss: 9%}, matrix: {preset: [lan, 3g], loss: [5%]}}"),
        ("varied.yaml", "extends: _base.yaml"),
        ("own.yaml", "{extends: _base.yaml, network: {preset: lte, loss: 1%}}"),
        (
            "in-vain.yaml",
            "links: [{peer: p1, ping: 1ms}]\nmatrix: {ping: [2ms, 4ms], seed: [1, 2]}",
        ),
        (
            "partly.yaml",
            "links: [{peer: p1, ping: 1ms}]\nmatrix: {ping: [2ms, 4ms], peers: [2, 3]}",
        ),
    ]);
    let network = |it: &Value| json!([it["network"]["delay_ms"], it["network"]["loss"]]);
    let networks = |file| Value::from_iter(resolved(&sandbox, file).iter().map(network));
    assert_eq!(networks("varied.yaml"), json!([[0.5, 0.05], [100.0, 0.05]]));
    assert_eq!(networks("own.yaml"), json!([[35.0, 0.01]]));
    assert_eq!(resolved(&sandbox, "partly.yaml").len(), 4);
    let refusal = sandbox.lagstorm("check in-vain.yaml").stderr;
    assert!(refusal.contains("make no difference") && refusal.contains(":2:10"), "{refusal}");
}

#[test]
fn a_kept_or_shrunk_scenario_takes_the_files_that_it_names_along() {
    let sandbox = Sandbox::with(&[
        ("s/data/match.jsonl", include_str!("../samples/replay-1.jsonl")),
        ("s/data/_base.yaml", "inputs: {replay: match.jsonl, repeat: true}"),
        (
            "s/a.yaml",
            "{extends: data/_base.yaml, duration: 4s, network: {ping: 200ms}, expect: {max_rollback: 0}}",
        ),
    ]);
    let first = sandbox.lagstorm("run s --json").json();
    assert_eq!(sandbox.lagstorm("shrink s/a.yaml").status, 1);
    std::fs::remove_dir_all(sandbox.path("s")).unwrap();
    let again =
        sandbox.lagstorm("run reports/runs/a-seed-0/scenario.yaml --json --out again").json();
    assert_eq!((&again, &first["passed"]), (&first, &json!(false)));
    for folder in ["shrunk", "originals"] {
        assert_eq!(sandbox.lagstorm(&format!("run reports/{folder} --out again")).status, 1);
    }
}

#[test]
fn tags_select_scenarios_and_a_misspelt_one_is_refused() {
    let sandbox = Sandbox::with(&[
        ("a.yaml", "tags: [Home Wifi, smoke]"),
        ("b.yaml", "tags: smoke, slow"),
        ("c.yaml", "duration: 1s"),
    ]);
    assert_eq!(names(&sandbox, ". --tag smoke"), ["a", "b"]);
    assert_eq!(names(&sandbox, ". --tag HOME_WIFI,slow"), ["a", "b"]);
    assert_eq!(names(&sandbox, ". --tag smoke --skip-tag slow"), ["a"]);
    assert_eq!(names(&sandbox, ". --skip-tag smoke"), ["c"]);
    for (args, cause) in [
        ("--tag smoek", "unknown tag `smoek`; did you mean `smoke`?"),
        ("--skip-tag smoek", "unknown tag `smoek`; did you mean `smoke`?"),
        ("--tag slow --skip-tag smoke", "leave no scenario"),
        ("--name d", "unknown scenario `d`"),
    ] {
        let Output { status, stderr, .. } = sandbox.lagstorm(&format!("run . {args}"));
        assert!(status == 2 && stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn mistakes_are_refused_in_the_file_that_has_them() {
    let sandbox = Sandbox::with(&[
        ("one.yaml", "extends: two.yaml"),
        ("two.yaml", "extends: ./bad.yaml"),
        ("wrong.yaml", "duration: 5s\nnetwork: {pnig: 1s}"),
    ]);
    let ten = "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]";
    let huge =
        format!("matrix: {{seed: {ten}, seeds: {ten}, tick_rate: {ten}, input_delay: {ten}}}");
    let refusal = |yaml: &str| {
        sandbox.write("bad.yaml", yaml.as_bytes());
        let output = sandbox.lagstorm("check bad.yaml");
        assert_eq!(output.status, 2, "{yaml}");
        output.stderr
    };
    let refusals = [
        "extends: one.yaml",
        "extends: bad.yaml",
        "extends: wrong.yaml",
        "extends: .",
        "matrix: {pnig: [1ms]}",
        "matrix: {ping: [1ms, 1ms]}",
        "matrix: {ping: []}",
        "matrix: {ping: [1ms], network.ping: [2ms]}",
        "matrix: {loss: [1%, 0.5]}",
        "matrix: {duration: [9s, 2s]}\nevents: [{at: 5s, junk: p1}]",
        "matrix: {events.1.at: [1s]}\nevents: [{at: 5s, junk: p1}]",
        "matrix: {name: [a]}",
        &huge,
        "known_failure: #123",
        "expect: {recovers_within: 1s}",
        "events: [{at: 28s, for: 1s, freeze: p1}]\nexpect: {recovers_within: 1s}",
        "expect: {during: [{from: 5s, to: 2s, max_stall: 1%}]}",
        "expect: {during: [{to: 1m, max_stall: 1%}]}",
        "expect: {during: [{from: 5s}]}",
        "expect: {during: [{from: 5s, desync: true}]}",
        "expect: {state: [{path: /frame}]}",
        "expect: {state: [{path: /frame, at_least: many}]}",
        "expect: {state: [{path: /frame, equals: 1, when: often}]}",
        "inputs: {script: [{press: 1, for: 30}]}",
        "inputs: {script: [{press: left}]}",
        "inputs: {repeat: true}",
        "inputs: {replay: wrong.yaml}",
    ];
    assert_snapshot("refusals-of-authoring", &refusals.map(refusal).join("\n"));
}

//! A pass must mean it: what fails, what warns, and that every view says so.

use serde_json::Value;

use crate::sandbox::*;

/// The exit status and the only run of a scenario under `tests/`.
fn run_kept(name: &str) -> (i32, Value) {
    let path = repository().join(format!("engine/cli/tests/{name}.yaml"));
    let path = shlex::try_quote(path.to_str().unwrap()).unwrap();
    let output = Sandbox::with(&[]).lagstorm(&format!("run {path} --json"));
    (output.status, output.json()["runs"][0].clone())
}

#[track_caller]
fn assert_fails(name: &str, reasons: &[&str]) {
    let (status, run) = run_kept(&format!("must-fail/{name}"));
    let text = |it: &Value| {
        format!("{}: {}", it["kind"].as_str().unwrap(), it["message"].as_str().unwrap())
    };
    let found: Vec<String> = run["violations"].as_array().unwrap().iter().map(text).collect();
    let has = |reason: &&str| found.iter().any(|it| it.starts_with(reason));
    assert!(status == 1 && reasons.iter().all(has), "{name}: {status}, {found:?}");
}

#[test]
fn each_hollow_run_fails_for_its_reason() {
    assert_fails("idle-in-a-window", &["expect.during: from 10s to 15s, p3 confirmed 0 frames"]);
    assert_fails("known-failure-hides-a-desync", &["desync: ", "unexpected-failure: "]);
    assert_fails("never-started", &["never-played: p1, p2 had "]);
    assert_fails("one-client-never-connects", &["never-played: p2 had "]);
    assert_fails(
        "outage-late-in-a-trace",
        &["expect.disconnected: dropped by another peer: [p1, p2]"],
    );
    assert_fails(
        "recovery-not-judged",
        &["expect.recovers_within: recovery from the event at 6s cannot"],
    );
}

#[test]
fn a_rejoin_after_the_end_counts_for_nothing() {
    assert_fails(
        "rejoins-only-after-the-end",
        &["never-played: p3 ", "expect.playing: ", "expect.reached: "],
    );
}

#[test]
fn each_idle_setting_warns_for_its_reason() {
    for (name, reason) in [
        ("correlated-loss", "2: as in Linux, netem's `loss` with a correlation hits under 0.1%"),
        ("overridden-everywhere", "3: `ping` has no effect: later settings override it"),
        ("queue-with-no-rate", "3: `queue` has no effect: its links have no `rate`"),
        ("unused-link", "4: the event at 2s has no effect: its peers have no link"),
    ] {
        let (status, run) = run_kept(&format!("must-warn/{name}"));
        let [warning] = &run["warnings"].as_array().unwrap()[..] else { panic!("{run}") };
        assert!(
            status == 0 && warning.as_str().unwrap().contains(&format!("{name}.yaml:{reason}")),
            "{warning}"
        );
    }
}

fn views(sandbox: &Sandbox, names: &[&str]) -> Vec<String> {
    names.iter().map(|name| sandbox.read(&format!("reports/{name}"))).collect()
}

#[test]
fn warnings_and_notes_are_in_every_view() {
    let yaml = "duration: 1s\nnetwork: {queue: 1s, loss: 100%}\nexpect: {never_played: allowed}";
    let sandbox = Sandbox::with(&[("a.yaml", yaml)]);
    let mut shown = vec![sandbox.lagstorm("run a.yaml").stdout];
    shown.extend(views(&sandbox, &["index.html", "summary.md", "junit.xml"]));
    assert!(shown.iter().all(|view| view.contains("never started")), "{shown:?}");
    shown.extend(views(&sandbox, &["report.json", "runs.csv"]));
    for command in [
        "inspect reports/report.json",
        "check a.yaml",
        "check a.yaml --json",
        "sweep a.yaml --vary ping=0",
    ] {
        shown.push(sandbox.lagstorm(command).stdout);
    }
    shown.extend(views(&sandbox, &["index.html", "summary.md", "report.json", "sweep.csv"]));
    for view in shown {
        assert!(view.replace('\\', "").contains("a.yaml:2: `queue` has no effect"), "{view}");
    }
}

#[test]
fn a_known_failure_is_no_pass_and_fails_no_command() {
    let yaml = "{duration: 1s, known_failure: {ticket: NET-7, fails: [never-played]}, network: {loss: 100%}}";
    let sandbox = Sandbox::with(&[("a.yaml", yaml)]);
    let output = sandbox.lagstorm("run a.yaml --json");
    assert!(output.status == 0 && output.stderr.ends_with("0 passed, 0 failed, 1 known failure\n"));
    let run = &output.json()["runs"][0];
    assert!(run["passed"] == false && run["excused"] == true, "{run}");
    assert!(sandbox.read("reports/junit.xml").contains("<skipped"));
    assert!(sandbox.lagstorm("inspect reports/report.json").stdout.starts_with("a: 0 of 1 passed"));
}

#[test]
fn a_figure_with_no_samples_is_null_blank_or_a_dash() {
    let sandbox =
        Sandbox::with(&[("a.yaml", "{mode: authority, duration: 1s, network: {loss: 100%}}")]);
    let output = sandbox.lagstorm("run a.yaml --json");
    let report = output.json();
    for figure in [
        "links/0/delay_ms/mean",
        "peers/0/max_stall_ms",
        "peers/0/client/mean_correction",
        "peers/0/client/max_staleness_ms",
        "peers/0/client/input_latency_ms/max",
        "peers/0/client/snapshot_bytes/mean",
    ] {
        assert_eq!(report.pointer(&format!("/runs/0/{figure}")), Some(&Value::Null), "{figure}");
    }
    let row: Vec<&str> = output.stderr.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row[4..9], ["-"; 5]);
    assert!(sandbox.read("reports/runs.csv").contains(",0,,,0,,,,0,0,,,false,\n"));
    let sweep = sandbox.lagstorm("sweep a.yaml --vary loss=100% --json");
    let cell = &sweep.json()["cells"][0];
    assert!(
        sweep.status == 0 && cell["playable"] == false && cell["corrected"].is_null(),
        "{cell}"
    );
}

#[test]
fn a_servers_limits_are_judged_or_fail() {
    let first_violation = |expect: &str| {
        let spike = "[{at: 3s, for: 1s, network: {ping: 400ms}}]";
        let yaml =
            format!("{{mode: authority, duration: 6s, events: {spike}, expect: {{{expect}}}}}");
        let report = Sandbox::with(&[("a.yaml", &yaml)]).lagstorm("run a.yaml --json").json();
        report["runs"][0]["violations"][0]["message"].as_str().unwrap_or("none").to_owned()
    };
    assert_eq!(
        first_violation("max_input_latency: 1s, during: [{to: 3s, max_input_latency: 150ms}]"),
        "none"
    );
    assert!(first_violation("max_input_latency: 150ms").contains(" had a press applied after "));
    assert!(
        first_violation("during: [{from: 3s, max_input_latency: 150ms}]")
            .starts_with("from 3s to 6s, p")
    );
    assert!(first_violation("max_rollback: 8").starts_with("authority mode has no rollbacks"));
}

#[test]
fn a_field_that_must_always_have_a_value_must_be_there() {
    let status = |path: &str| {
        let yaml = format!(
            "{{duration: 20s, expect: {{state: [{{path: {path}, at_least: -99999999}}]}}}}"
        );
        let output = Sandbox::with(&[("a.yaml", &yaml)]).lagstorm("run a.yaml");
        (output.status, output.stdout.contains("use a `*` for what comes and goes"))
    };
    assert_eq!([status("/projectiles/*/x"), status("/projectiles/0/x")], [(0, false), (1, true)]);
}

#[test]
fn equal_names_in_different_folders_are_told_apart() {
    let sandbox = Sandbox::with(&[("a/x.yaml", "duration: 1s"), ("b/x.yaml", "duration: 1s")]);
    sandbox.lagstorm("run a b");
    let junit = sandbox.read("reports/junit.xml").replace('\\', "/");
    for name in ["x (a/x.yaml)", "x (b/x.yaml)"] {
        assert!(
            junit.contains(&format!("name=\"{name}, seed 0\" classname=\"{name}\"")),
            "{junit}"
        );
    }
}

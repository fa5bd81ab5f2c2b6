//! `run` and `check` on good input.

use crate::sandbox::*;

const LOSSY: &str = "duration: 5s\nseeds: 3\nnetwork: {ping: 150ms, jitter: 25ms, loss: 5%}\n";
const CORRUPT: &str =
    "duration: 3s\nseed: 7\nnetwork: {ping: 100ms}\nevents: [{at: 1s, corrupt_state: p2}]\n";

#[test]
fn the_report_is_the_same_whatever_the_jobs_or_folder() {
    let sandbox = Sandbox::with(&[("s/a.yaml", LOSSY), ("s/b.yaml", CORRUPT)]);
    let first = sandbox.lagstorm("run s --json --jobs 1");
    assert_eq!(first.stdout, sandbox.read("reports/report.json"));
    assert_eq!(first.stdout, sandbox.lagstorm("run s --json --jobs 3 --out other").stdout);
    assert_eq!(first.status, 1);
}

/// It pins the report's format, and that a seed means the same run in every build and platform.
#[test]
fn a_sample_report() {
    let yaml =
        format!("{CORRUPT}links: [{{from: p1, preset: wifi}}, {{from: p2, preset: starlink}}]");
    assert_snapshot(
        "report",
        &Sandbox::with(&[("a.yaml", &yaml)]).lagstorm("run a.yaml --json").stdout,
    );
}

#[test]
fn a_failure_is_shown_with_a_command_that_repeats_it() {
    let strict = format!("{LOSSY}expect: {{max_bandwidth: 33kbit}}");
    let sandbox =
        Sandbox::with(&[("a.yaml", LOSSY), ("it's bad.yaml", CORRUPT), ("strict.yaml", &strict)]);
    let output = sandbox.lagstorm("run a.yaml \"it's bad.yaml\" strict.yaml");
    assert_eq!((output.status, &output.stderr[..]), (1, ""));
    let program = shlex::try_quote(env!("CARGO_BIN_EXE_lagstorm")).unwrap();
    let shown = output.stdout.replace(&*program, "lagstorm").replace('\\', "/");
    let untimed: Vec<&str> =
        shown.lines().filter(|line| !line.starts_with("Simulated 33 s in ")).collect();
    assert_snapshot("results", &untimed.join("\n"));

    let report: serde_json::Value =
        serde_json::from_str(&sandbox.read("reports/report.json")).unwrap();
    let failed: Vec<_> =
        report["runs"].as_array().unwrap().iter().filter(|r| r["passed"] == false).collect();
    let commands: Vec<_> =
        shown.lines().filter_map(|l| l.strip_prefix("  repeat it: lagstorm ")).collect();
    assert!(commands.len() == failed.len() && failed.len() > 1);
    for (command, run) in commands.iter().zip(failed) {
        assert_eq!(
            sandbox.lagstorm(&format!("{command} --json")).json()["runs"],
            serde_json::json!([run])
        );
    }
}

#[test]
fn flags_replace_the_files_seeds() {
    let sandbox = Sandbox::with(&[("a.yaml", LOSSY)]);
    let seeds = |flags: &str| {
        let report = sandbox.lagstorm(&format!("run a.yaml --json {flags}")).json();
        report["runs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|r| r["seed"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(seeds("./a.yaml"), [0, 1, 2], "a file named twice runs once");
    assert_eq!(seeds("--seed 9"), [9, 10, 11]);
    assert_eq!(seeds("--seed 18446744073709551615 --seeds 2"), [u64::MAX, 0]);
}

#[test]
fn files_are_kept_for_desyncs_or_for_all() {
    let expected = format!("{CORRUPT}expect: {{desync: true}}");
    let sandbox = Sandbox::with(&[("a.yaml", "duration: 1s"), ("b.yaml", &expected)]);
    assert_eq!(sandbox.lagstorm("run .").status, 0);
    let mut files = sandbox.files();
    files.retain(|file| !TOP_FILES.contains(&file.as_str()));
    assert_eq!(
        files[2..],
        [
            "reports/runs/b-seed-7/desync-50-p1.json",
            "reports/runs/b-seed-7/desync-50-p2.json",
            "reports/runs/b-seed-7/replay-p1.jsonl",
            "reports/runs/b-seed-7/replay-p2.jsonl",
            "reports/runs/b-seed-7/scenario.yaml",
            "reports/runs/b-seed-7/telemetry.csv",
        ]
    );
    let report = sandbox.lagstorm("run . --keep all --json --out other").json();
    assert_eq!(report["runs"].as_array().unwrap().len(), 2, "the copies are not run");
    assert_eq!(sandbox.read("other/runs/a-seed-0/scenario.yaml"), "duration: 1s");

    sandbox.write("b.yaml", b"seed: 7");
    sandbox.lagstorm("run b.yaml --keep all");
    assert!(!sandbox.path("reports/runs/b-seed-7/desync-50-p1.json").exists(), "old dumps go");
}

#[test]
fn a_kept_run_has_a_replay_of_each_process_and_each_verifies() {
    let yaml = "peers: [ann, bo, {name: sam, role: spectator, start: 18s}]
network: {ping: 80ms, loss: 3%}
events: [{at: 16s, crash: bo}, {at: 17s, restart: bo}]";
    let sandbox = Sandbox::with(&[("a.yaml", yaml)]);
    let report = sandbox.lagstorm("run a.yaml --keep all --json").json();
    assert_eq!(report["runs"][0]["files"]["replay"], "runs/a-seed-0/replay-ann.jsonl");
    for process in ["ann", "bo", "bo.restart-1", "sam"] {
        let output =
            sandbox.lagstorm(&format!("replay reports/runs/a-seed-0/replay-{process}.jsonl"));
        assert_eq!(output.status, 0, "{process}: {}{}", output.stdout, output.stderr);
    }
    sandbox.write("a.yaml", b"duration: 1s");
    sandbox.lagstorm("run a.yaml --keep all");
    let files = sandbox.files();
    assert_eq!(files.len(), 1 + TOP_FILES.len() + 4, "old replays go: {files:?}");
}

#[test]
fn a_failure_tells_who_came_and_went() {
    let yaml = "duration: 8s
peers: [{name: host, role: host}, ann, bo, {name: cy, open: true, start: 3s}]
session: {on_desync: resync}
events: [{at: 1s, corrupt_state: ann}, {at: 6s, leave: bo}]
expect: {desync: true, disconnected: []}";
    let stdout = Sandbox::with(&[("a.yaml", yaml)]).lagstorm("run a.yaml").stdout;
    let shown: Vec<&str> = stdout.lines().take_while(|line| !line.contains("dump:")).collect();
    assert_snapshot("results-of-sessions", &shown.join("\n"));
}

#[test]
fn names_stay_text_and_write_nothing_outside_the_folder() {
    let yaml = "name: \"../../x\\e[31m\"\npeers: [\"../\\n\", \"..\\\\\\a\"]\nduration: 2s\n\
                events: [{at: 1s, corrupt_state: \"..\\\\\\a\"}]";
    let sandbox = Sandbox::with(&[("in/a.yaml", yaml), ("in/b.yaml", yaml)]);
    let output = sandbox.lagstorm("run in --out in/out");
    assert_eq!(output.status, 1, "{}", output.stderr);
    assert!(
        output.stdout.contains("../../x\\u{1b}[31m") && !output.stdout.contains(['\x1b', '\x07'])
    );
    let files = sandbox.files();
    assert_eq!(
        files.iter().filter(|file| file.starts_with("in/out/runs/")).count(),
        12,
        "{files:?}"
    );
    let outside: Vec<_> = files.iter().filter(|file| !file.starts_with("in/out/")).collect();
    assert_eq!(outside, ["in/a.yaml", "in/b.yaml"]);
    assert_eq!(files.len(), 2 + 6 + 12);
}

#[test]
fn check_prints_a_scenario_resolved() {
    let yaml = "peers: [{name: ann, players: 2, clock_drift: 200ppm}, {session: {input_delay: 0}}]
network: {preset: lte, ping: 0.15s, reorder: 5%, burst_loss: {rate: 5%, length: 4}, loss_pattern: ..x}
links: [{between: [ann, p2], mtu: 1280}]
events:
  - {at: 10s, for: 2s, partition: [[ann], [p2]]}
  - {at: 15s, slow: {peer: p2, tick_rate: 10}}
expect: {max_stall: 10%, disconnected: [], reached: [window-full]}";
    let sandbox = Sandbox::with(&[("sample.yaml", yaml)]);
    assert_snapshot("resolved-scenario", &sandbox.lagstorm("check sample.yaml --json").stdout);
    assert_eq!(sandbox.lagstorm("check sample.yaml").stdout, "1 scenario valid.\n");
    assert_eq!(sandbox.files(), ["sample.yaml"]);
}

#[test]
fn many_failures_take_a_line_each_and_a_hollow_pass_is_noted() {
    let sandbox = Sandbox::with(&[
        ("a.yaml", "{duration: 1s, seeds: 5, expect: {min_frames: 100}}"),
        ("b.yaml", "{duration: 1s, network: {loss: 100%}, expect: {never_played: allowed}}"),
        ("c.yaml", "{duration: 8s, events: [{at: 1s, freeze: p1}]}"),
        ("d.yaml", "{duration: 2s, events: [{at: 1s, crash: p1}, {at: 1s, crash: p2}]}"),
    ]);
    let stdout = sandbox.lagstorm("run .").stdout;
    assert_eq!(stdout.matches(" --seeds 1").count(), 5);
    assert!(
        stdout.contains("FAIL a, 2 more seeds")
            && stdout.contains("4 --seeds 1  # expect.min_frames")
    );
    let rows: Vec<&str> = stdout.lines().collect();
    assert!(rows[2].ends_with("  never started") && rows[3].ends_with("  drop"), "{stdout}");
    assert!(rows[4].ends_with("  nobody left"), "{stdout}");
}

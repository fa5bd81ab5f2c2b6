//! Bad input gets exit status 2 and a message with its cause and place.

use crate::sandbox::*;

fn refusals(cases: &[&[u8]]) -> String {
    let sandbox = Sandbox::with(&[]);
    let refusal = |yaml: &&[u8]| {
        sandbox.write("bad.yaml", yaml);
        let output = sandbox.lagstorm("check bad.yaml");
        assert_eq!((output.status, &output.stdout[..]), (2, ""), "{}", yaml.escape_ascii());
        output.stderr
    };
    cases.iter().map(refusal).collect::<Vec<_>>().join("\n")
}

#[test]
fn values() {
    let text = refusals(&[
        b"network:\n  ping: 150",
        b"network:\n  loss: 0.05",
        b"network:\n  loss: 5",
        b"network:\n  loss: 140%",
        b"network:\n  ping: -5ms",
        b"network:\n  ping: 1,500ms",
        b"network:\n  ping: fast",
        b"network:\n  ping:",
        b"network: {rate: 256}",
        b"network: {rate: 1MBps}",
        b"network: {rate: 0}",
        b"network: {burst_loss: 5%}",
        b"network: {burst_loss: {rate: 90%, length: 2}}",
        b"network: {loss_pattern: ..o}",
        b"network: {ping: 100ms, delay: 50ms}",
        b"duration: 25h",
        b"duration: 0",
        b"peers: 65",
        b"peers: [{clock_drift: 200}, b]",
        b"session: {input_delay: 2.5}",
        b"expect: {desync: maybe}",
        b"format: 2\nfuture_key: 1",
    ]);
    assert_snapshot("refusals-of-values", &text);
}

#[test]
fn names() {
    let text = refusals(&[
        b"network:\n  ping: 100ms\n  jiter: 10ms",
        b"network: {latency: 100ms}",
        b"network:\nping: 100ms",
        b"network: {ping:100ms}",
        b"network: {preset: wlfi}",
        b"network: {packet_loss: 1%}",
        b"game: brawlr",
        b"game_options: {bugs: map-order}",
        b"game_options: {bug: unsaved}",
        b"peers: [ann, bo]\nlinks: [{peer: anne}]",
        b"events:\n  - {at: 1s, freeze: p3}",
        b"peers: [ann, Ann]",
        b"expect: {reached: [full-window]}",
        b"mode: autority",
        b"peers: [a, {role: observer}]",
        b"\"\\e[2Jx\": 1",
    ]);
    assert_snapshot("refusals-of-names", &text);
}

#[test]
fn structure() {
    let text = refusals(&[
        b"",
        b"# only a comment\n",
        b"- duration: 1s",
        b"network:\n  loss: 1%\n  Loss: 5%",
        b"network:\n\tping: 1ms",
        b"network: {ping: 1ms",
        b"seed: 1\n---\nseed: 2",
        b"network: {jitter: \xb125ms}",
        b"seed: 1\n\0seed: 2",
        b"network: *base",
        b"duration: 10s\nevents:\n  - {at: 20s, for: 1s, freeze: p1}",
        b"events: [{for: 1s, freeze: p1}]",
        b"events: [{at: 1s}]",
        b"events: [{at: 1s, freeze: p1, cut: {peer: p2}}]",
        b"events: [{at: 1s, for: 1s, corrupt_state: p1}]",
        b"events: [{at: 1s, peer: p1, freeze: p1}]",
        b"events: [{at: 1s, partition: [[p1, p2], [p2]]}]",
        b"links: [{from: p1, to: p1}]",
        b"links: [{from: p1, peer: p2}]",
        b"peers: [solo]",
    ]);
    assert_snapshot("refusals-of-structure", &text);
}

#[test]
fn sessions() {
    let text = refusals(&[
        b"peers: [{role: host}, a, {role: host}]",
        b"peers: [a, {role: spectator, players: 2}]",
        b"peers: [a, {role: host, open: true}]",
        b"peers: [{role: host}, {open: true}]",
        b"session: {input_delay: atuo}",
        b"session: {save_interval: 0}",
        b"events: [{at: 5s, restart: p2}]",
        b"events:\n  - {at: 9s, leave: p2}\n  - {at: 5s, crash: p2}",
        b"events:\n  - {at: 5s, crash: p2}\n  - {at: 9s, corrupt_state: p2}",
        b"peers: [a, {start: 9s}]\nevents: [{at: 5s, crash: p2}]",
        b"events: [{at: 5s, for: 1s, crash: p2}]",
        b"events: [{at: 5s, session: {peer: p1, checksum: sha256}}]",
        b"events: [{at: 5s, session: {peer: p1}}]",
        b"peers: [a, {role: host}]\nevents: [{at: 5s, session: {peer: p2, input_delay: 1}}]",
        b"events: [{at: 5s, for: 1s, replay_packets: {peer: p1, age: 10s}}]",
        b"peers: [a, {role: spectator}]\nexpect: {disconnected: [a, p2]}",
    ]);
    assert_snapshot("refusals-of-sessions", &text);
}

#[test]
fn one_bad_file_stops_everything_and_all_are_named() {
    let sandbox =
        Sandbox::with(&[("s/a.yaml", "seed: 1"), ("s/b.yml", "seed: x"), ("s/c.YAML", "sed: 1")]);
    let output = sandbox.lagstorm("run s missing.yaml --json");
    assert_eq!(output.status, 2);
    assert!(!sandbox.path("reports/report.json").exists());
    let errors = output.json()["errors"].clone();
    assert_eq!((&errors[0]["line"], &errors[0]["column"]), (&1.into(), &7.into()));
    assert_eq!(errors[2]["file"], "missing.yaml");
    assert!(output.stderr.ends_with("3 files refused.\n"));
}

#[test]
fn bad_usage_is_status_2() {
    let sandbox = Sandbox::with(&[("a.yaml", "duration: 1s"), ("empty/notes.txt", "")]);
    for (args, cause) in [
        ("run", "<PATH>"),
        ("run a.yaml --jobs 0", "--jobs"),
        ("run a.yaml --seeds 0", "--seeds"),
        ("run empty", "empty: holds no .yaml or .yml file"),
        ("run a.yaml --out a.yaml", "cannot write to a.yaml"),
        ("synctest --game brawl", "did you mean `brawler`?"),
        ("synctest --game-option bug", "KEY=VALUE"),
        ("synctest --inputs combo", "did you mean `combos`?"),
    ] {
        let output = sandbox.lagstorm(args);
        assert!(output.status == 2 && output.stderr.contains(cause), "{args}: {}", output.stderr);
    }
    assert_eq!(sandbox.read("a.yaml"), "duration: 1s");
}

/// The first line of each file says what its message must name.
#[test]
fn each_bad_scenario_is_refused_at_a_line_for_its_cause() {
    let files: Vec<_> =
        repository().join("engine/cli/tests/bad-scenarios").read_dir().unwrap().collect();
    assert!(!files.is_empty());
    for file in files {
        let yaml = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let cause = yaml.lines().next().unwrap().trim_start_matches("# ");
        let output = Sandbox::with(&[("bad.yaml", &yaml)]).lagstorm("run bad.yaml --json");
        let error = &output.json()["errors"][0];
        assert!(output.status == 2 && error["line"].as_u64() > Some(1), "{error}");
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
}

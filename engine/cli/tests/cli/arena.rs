//! `serve`, `loadtest` and `train`, and bots in scenarios.

use std::fmt::Write;

use crate::processes::Process;
use crate::sandbox::*;

const TEACHING: &str = "{mode: authority, peers: 2, inputs: heuristic, duration: 10s, seeds: 3}";

#[test]
fn a_server_is_load_tested_and_stopped_and_its_replay_verifies() {
    let sandbox = Sandbox::with(&[]);
    let mut server = Process::start(
        &sandbox,
        "serve --listen 0 --tick-rate 10 --record --threads 1 --key-log keys",
    );
    let address = server.word_after("Listening on ");
    assert!(address.starts_with("127.0.0.1:"));
    let flags = "--clients 2 --step 2 --hold 1s --transport mixed --threads 1";
    let load = sandbox.lagstorm(&format!("loadtest http://{address}/ {flags}"));
    // Whether the budget held depends on the machine.
    assert!(load.status < 2, "{}", load.stderr);
    let row = load.stdout.lines().nth(4).unwrap().split_whitespace();
    assert_eq!(
        (row.clone().take(2).collect(), row.count()),
        (vec!["2", "1"], 12),
        "{}",
        load.stdout
    );
    assert!(
        load.stdout.contains("Left afterwards: 0 rooms, 0 clients, 0 tasks"),
        "{}",
        load.stdout
    );

    server.terminate();
    let served = server.pass();
    assert!(server.log().contains("`just play` builds it"), "{}", server.log());
    assert_eq!([&served["joins"], &served["rooms"], &served["dropped"]], [2, 0, 0]);
    assert_eq!(sandbox.read("keys").matches("LAGSTORM_DATA ").count(), 4);
    let replay = format!("replay reports/{}", served["replays"][0].as_str().unwrap());
    assert_eq!(sandbox.lagstorm(&replay).status, 0);
    let unreachable = sandbox.lagstorm(&format!("loadtest {address}"));
    assert!(unreachable.status == 2 && unreachable.stderr.contains(&address));
}

#[test]
fn a_trained_model_follows_from_its_seed_and_plays_in_a_scenario() {
    let sandbox = Sandbox::with(&[
        ("teaching.yaml", TEACHING),
        ("own.yaml", "{game: arena, duration: 5s, inputs: {bot: cloned, model: a/model.json}}"),
        ("shipped.yaml", "{game: arena, duration: 5s, inputs: cloned}"),
    ]);
    assert_eq!(sandbox.lagstorm("run teaching.yaml --keep all").status, 0);
    let trained = sandbox.lagstorm("train reports --out a --about 'synthetic play'");
    let inspected = sandbox.lagstorm("inspect a/model.json");
    assert_snapshot("training", &(trained.stderr + &trained.stdout + &inspected.stdout));
    sandbox.write("reports/notes.jsonl", b"");
    let again = sandbox.lagstorm("train reports --out b --about 'synthetic play' --json");
    assert!(again.stderr.contains("notes.jsonl is left out: it is empty"), "{}", again.stderr);
    let again = again.json();
    assert_eq!(sandbox.read("a/model.json"), sandbox.read("b/model.json"));
    let one = sandbox.lagstorm("train reports --out b --player P2 --json").json();
    assert!(one["trained_inputs"].as_u64() < again["trained_inputs"].as_u64());

    let runs = sandbox.lagstorm("run own.yaml shipped.yaml --json").json();
    let checksum = |run: usize| runs["runs"][run]["peers"][0]["final_checksum"].as_str().unwrap();
    assert!(runs["passed"] == true && checksum(0) != checksum(1), "{runs}");
}

#[test]
fn mistakes_are_refused() {
    let sandbox = Sandbox::with(&[
        ("short.yaml", "{mode: authority, duration: 1s}"),
        ("brawl.jsonl", include_str!("../samples/replay-1.jsonl")),
        ("cut.json", &include_str!("../samples/model-1.json")[..200]),
        ("misspelt.yaml", "{game: arena, inputs: heuristik}"),
        ("brawler.yaml", "inputs: {bot: cloned}"),
        ("rules.yaml", "{game: arena, inputs: {bot: heuristic, model: cut.json}}"),
        ("cut.yaml", "{game: arena, inputs: {bot: cloned, model: cut.json}}"),
        ("no-bot.yaml", "{game: arena, inputs: {model: cut.json}}"),
        ("both.yaml", "{game: arena, inputs: {bot: cloned, repeat: true}}"),
        ("empty/README", ""),
    ]);
    assert_eq!(sandbox.lagstorm("run short.yaml --keep all").status, 0);
    let mut text = String::new();
    for command in [
        "serve --listen 0 --page empty",
        "serve --listen 0 --model cut.json",
        "serve --origin example.com",
        "serve --udp-ports 9-8",
        "serve --timeout 2h",
        "loadtest wss://127.0.0.1",
        "loadtest --ping 2s",
        "train reports",
        "train reports --player ann",
        "train brawl.jsonl",
        "train empty",
        "train reports/report.json",
        "check misspelt.yaml brawler.yaml rules.yaml cut.yaml no-bot.yaml both.yaml",
    ] {
        let output = sandbox.lagstorm(command);
        assert_eq!(output.status, 2, "{command}");
        writeln!(text, "$ {command}\n{}", output.stderr).unwrap();
    }
    assert!(!sandbox.path("reports/model.json").exists());
    assert_snapshot("refusals-of-the-arena", &text);
}

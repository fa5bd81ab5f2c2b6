//! `analyze`, `fit` and `regions`, on the harness's own captures.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::*;

const CAPTURE: &str = "reports/runs/made-seed-0/traffic.pcapng";

/// A sandbox with the capture of a scenario in it, and the report of that run.
fn captured(yaml: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::with(&[("made.yaml", yaml)]);
    let run = sandbox.lagstorm("run made.yaml --pcap --json").json()["runs"][0].take();
    (sandbox, run)
}

fn scenario(name: &str) -> String {
    std::fs::read_to_string(repository().join(format!("scenarios/analyzer/{name}.yaml"))).unwrap()
}

fn json_of(sandbox: &Sandbox, command: &str) -> Value {
    let output = sandbox.lagstorm(&format!("{command} --json"));
    assert_eq!(output.status, 0, "{}", output.stderr);
    output.json()
}

fn each<'a>(list: &'a Value, key: &'a str) -> impl Iterator<Item = &'a Value> {
    list.as_array().unwrap().iter().map(move |item| &item[key])
}

/// Rewrites a harness capture's packets, each an IP packet with its time in microseconds, as
/// `edited.pcap`. The keys that it carries go in `keys.log`.
fn edited(sandbox: &Sandbox, mut edit: impl FnMut(u32, &mut Vec<u8>) -> bool) {
    let (file, mut out) = (std::fs::read(sandbox.path(CAPTURE)).unwrap(), Vec::new());
    out.extend([0xa1b2_c3d4, 0x4_0002, 0, 0, 65_535, 101_u32].map(u32::to_le_bytes).concat());
    let (mut rest, mut keys) = (&file[..], Vec::new());
    while !rest.is_empty() {
        let word = |index: usize| u32::from_le_bytes(rest[4 * index..][..4].try_into().unwrap());
        if word(0) == 10 {
            keys.extend(&rest[16..][..word(3) as usize]);
        } else if word(0) == 6 {
            let (at, mut packet) = (word(4), rest[28..][..word(5) as usize].to_vec());
            if edit(at, &mut packet) {
                out.extend(
                    [at / 1_000_000, at % 1_000_000, packet.len() as u32, word(6)]
                        .map(u32::to_le_bytes)
                        .concat(),
                );
                out.extend(packet);
            }
        }
        rest = &rest[word(1) as usize..];
    }
    sandbox.write("edited.pcap", &out);
    sandbox.write("keys.log", &keys);
}

#[test]
fn the_guide_shows_what_its_commands_print() {
    let guide = std::fs::read_to_string(repository().join("docs/analyzer.md")).unwrap();
    let (sandbox, _) = captured(&scenario("complaint"));
    std::fs::rename(sandbox.path(CAPTURE), sandbox.path("complaint.pcapng")).unwrap();
    let sessions = guide
        .split("```console\n$ lagstorm ")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap());
    let mut count = 0;
    for (command, shown) in sessions.map(|session| session.split_once('\n').unwrap()) {
        let printed = sandbox.lagstorm(command).stdout.replace('\\', "/");
        let mut lines = printed.lines();
        for line in shown.lines().filter(|line| line.trim() != "...") {
            assert!(lines.any(|printed| printed == line), "`{line}` is not next in:\n{printed}");
        }
        if command.starts_with("fit") {
            let more = guide.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
            sandbox.write("wifi-scans.yaml", more.as_bytes());
        }
        count += 1;
    }
    assert_eq!(count, 4);
}

#[test]
fn what_the_harness_counted_is_what_the_analyzer_finds() {
    for mode in ["rollback", "authority"] {
        let network =
            "{ping: 120ms, jitter: 10ms, burst_loss: {rate: 4%, length: 3}, duplicate: 2%}";
        let (sandbox, run) = captured(&format!(
            "{{mode: {mode}, duration: 20s, events: [{{at: 1s, for: 18s, network: {network}}}]}}"
        ));
        let report = json_of(&sandbox, &format!("analyze {CAPTURE}"));
        let sorted = |list: &Value, keys: [&str; 2]| {
            let mut counts = Vec::from_iter(
                each(list, keys[0]).zip(each(list, keys[1])).map(|(a, b)| (a.as_u64(), b.as_u64())),
            );
            counts.sort_unstable();
            counts
        };
        assert_eq!(
            sorted(&report["streams"], ["lost", "duplicates"]),
            sorted(&run["links"], ["lost", "duplicated"])
        );
        assert!(each(&report["streams"], "max_jitter_ms").all(|it| it.as_f64().unwrap() > 5.0));
        assert_eq!((&report["cheats"], &report["warnings"]), (&json!([]), &json!([])));
        let rtt = &report["flows"][0]["rtt"];
        let network_ms = rtt["p50_ms"].as_f64().unwrap() - rtt["waiting_ms"].as_f64().unwrap();
        assert!((network_ms - 120.0).abs() < 8.0, "{rtt}");
        assert_eq!(json_of(&sandbox, "inspect reports/analysis/traffic/analysis.json"), report);
    }
}

#[test]
fn a_long_path_that_loses_nothing_shows_no_loss_and_no_quicker_end() {
    let (sandbox, _) = captured("{duration: 10s, network: {ping: 600ms}}");
    let report = json_of(&sandbox, &format!("analyze {CAPTURE}"));
    assert!(each(&report["streams"], "lost").eq(&[json!(0), json!(0)]));
    assert!(report["flows"][0]["rtt"]["min_ms"].as_f64().unwrap() > 599.0);
}

#[test]
fn a_frozen_peer_has_stalled_and_that_is_no_jitter() {
    // It is long enough for its socket to overflow, so its first answers are stale.
    let (sandbox, _) = captured(
        "{duration: 10s, peers: 3, network: {ping: 60ms}, events: [{at: 3s, for: 4s, freeze: p2}]}",
    );
    let report = json_of(&sandbox, &format!("analyze {CAPTURE}"));
    let mut streams = report["streams"].as_array().unwrap().iter();
    let frozen = streams.find(|it| it["src"] == "198.18.0.2:50000").unwrap();
    assert!(each(&frozen["spikes"], "cause").eq(&[json!("sender_stall")]));
    assert!(frozen["max_jitter_ms"].as_f64().unwrap() < 5.0, "{frozen}");
}

#[test]
fn copies_and_a_new_address_do_not_change_a_fit() {
    let (sandbox, _) = captured(
        "{duration: 20s, network: {ping: 100ms, duplicate: 5%}, events: [{at: 5s, rebind: p2}]}",
    );
    let fitted = json_of(&sandbox, &format!("fit {CAPTURE}"));
    assert_eq!(fitted["duration_ms"].as_f64(), Some(20_000.0));
    for peer in fitted["peers"].as_array().unwrap() {
        assert_eq!(
            (&peer["session"]["max_prediction"], peer["start_ms"].as_f64()),
            (&json!(8), Some(0.0))
        );
    }
}

#[test]
fn each_cheater_is_flagged_for_its_own_cheat_and_nobody_else_is() {
    let (sandbox, run) = captured(&scenario("cheaters"));
    let report = json_of(&sandbox, &format!("analyze {CAPTURE} --protocol Lagstorm"));
    let name =
        |address: &Value| &report["names"][address.as_str().unwrap().split(':').next().unwrap()];
    assert_eq!((&run["passed"], report["cheats"].as_array().unwrap().len()), (&json!(true), 6));
    assert!(each(&report["cheats"], "src").map(name).eq(each(&report["cheats"], "cheat")));
    assert_eq!(sandbox.read("reports/analysis/traffic/cheats.csv").lines().count(), 7);
}

#[test]
fn reconnects_and_mismatches_are_told() {
    let (sandbox, _) = captured(
        "{duration: 20s, peers: 3, network: {ping: 50ms}, events: [{at: 8s, crash: p3}, {at: 9s, restart: p3}]}",
    );
    let report = json_of(&sandbox, &format!("analyze {CAPTURE}"));
    let from_p3 =
        report["streams"].as_array().unwrap().iter().filter(|it| it["src"] == "198.18.0.3:50000");
    assert!(
        from_p3.map(|it| (&it["sessions"], &it["lost"])).eq([(&json!(2), &json!(0)); 2]),
        "{report:#}"
    );
    assert_eq!(report["cheats"], json!([]));

    let (sandbox, _) = captured("{duration: 2s, peers: [p1, {session: {checksum: sha256}}]}");
    let text = sandbox.lagstorm(&format!("analyze {CAPTURE}")).stdout;
    assert!(
        text.contains("mismatch between")
            && text.contains("checksum is crc32 at one end and sha256 at the other"),
        "{text}"
    );
}

#[test]
fn a_capture_with_no_handshake_or_a_short_snap_length_is_still_decoded() {
    for (mode, kind) in [("rollback", "brief"), ("authority", "inputs")] {
        let (sandbox, _) = captured(&format!(
            "{{mode: {mode}, duration: 10s, network: {{ping: 80ms, loss: 5%}}}}"
        ));
        for (from_micros, snap_length) in [(2_000_000, 2000), (0, 38)] {
            edited(&sandbox, |at, packet| {
                packet.truncate(snap_length);
                at >= from_micros
            });
            let report = json_of(&sandbox, "analyze edited.pcap");
            assert!(
                each(&report["bandwidth"]["types"], "name")
                    .any(|it| it == kind || it == "snapshot"),
                "{report:#}"
            );
            assert!((80.0..115.0).contains(&report["flows"][0]["rtt"]["p50_ms"].as_f64().unwrap()));
            assert!(
                each(&report["streams"], "lost")
                    .all(|lost| (2..60).contains(&lost.as_u64().unwrap()))
            );
        }
    }
}

#[test]
fn a_key_log_in_a_file_gives_what_the_keys_in_a_capture_do() {
    for mode in ["rollback", "authority"] {
        let (sandbox, _) =
            captured(&format!("{{mode: {mode}, duration: 5s, network: {{ping: 80ms, loss: 5%}}}}"));
        edited(&sandbox, |_, _| true);
        let [carried, given, locked] = [CAPTURE, "edited.pcap --key-log keys.log", "edited.pcap"]
            .map(|flags| json_of(&sandbox, &format!("analyze {flags}")));
        assert!(["streams", "bandwidth"].iter().all(|key| carried[key] == given[key]));
        assert!(each(&given["streams"], "lost").eq(each(&locked["streams"], "lost")));
        assert_eq!(given["flows"][0]["rtt"]["p99_ms"], locked["flows"][0]["rtt"]["p99_ms"]);
        let is_locked = |unknown: &Value| unknown.as_array().unwrap().contains(&json!("payload"));
        assert!(each(&locked["streams"], "unknown").all(is_locked));
        assert!(!each(&given["streams"], "unknown").any(is_locked));
        assert!(sandbox.lagstorm("analyze edited.pcap").stdout.contains("a key log (--key-log)"));
        assert_eq!(json_of(&sandbox, "fit edited.pcap")["mode"], mode);
    }
}

#[test]
fn without_keys_a_joiners_state_does_not_pass_for_a_servers_play() {
    let peers = "[p1, {open: true, start: 1s}, {role: spectator, start: 1s}]";
    let (sandbox, _) = captured(&format!(
        "{{game: crowd, game_options: {{units: 2000}}, duration: 4s, peers: {peers}, network: {{ping: 60ms}}}}"
    ));
    edited(&sandbox, |_, _| true);
    let report = json_of(&sandbox, "analyze edited.pcap");
    let kinds = Vec::from_iter(each(&report["bandwidth"]["types"], "name"));
    assert!(kinds.contains(&&json!("feed")) && !kinds.contains(&&json!("snapshot")), "{kinds:?}");
}

/// The first release wrote these captures. What is expected is from the last analyzer of wire 1.
#[test]
fn captures_of_wire_1_give_the_results_that_they_always_did() {
    for name in ["rollback", "hosted", "authority"] {
        let sandbox = Sandbox::with(&[]);
        let sample = |end: &str| {
            let path = format!("engine/cli/tests/samples/capture-{name}-1.{end}");
            std::fs::read(repository().join(path)).unwrap()
        };
        sandbox.write("old", &sample("pcapng.gz"));
        let expected: Value = serde_json::from_slice(&sample("analysis.json")).unwrap();
        assert_eq!(json_of(&sandbox, "analyze old"), expected, "{name}");
        json_of(&sandbox, "fit old --name fitted");
        let expected = String::from_utf8(sample("fitted.yaml")).unwrap();
        assert_eq!(sandbox.read("reports/fitted.yaml"), expected);
    }
}

#[test]
fn a_fit_has_the_captured_matchs_own_settings() {
    let settings = "game: crowd, game_options: {units: 20}, tick_rate: 30, session: {input_delay: 1, max_prediction: 3, checksum: sha256}";
    let peers = "[{name: sam, role: spectator}, {name: ann, players: 2, inputs: mash}, {name: hub, role: host}, {name: bob, inputs: idle, open: true, start: 3s}]";
    let (sandbox, _) = captured(&format!(
        "{{duration: 15s, {settings}, peers: {peers}, network: {{ping: 60ms}}}}"
    ));
    let fitted = json_of(&sandbox, &format!("fit {CAPTURE} --name 'Last night'"));
    let peer = |it: &Value| {
        json!([
            it["name"],
            it["role"],
            it["players"],
            it["open"],
            it["start_ms"].as_f64().unwrap() > 0.0
        ])
    };
    let expected = json!([
        ["ann", "player", 2, false, false],
        ["hub", "host", 0, false, false],
        ["bob", "player", 1, true, true],
        ["sam", "spectator", 0, false, false]
    ]);
    assert_eq!(Value::from_iter(fitted["peers"].as_array().unwrap().iter().map(peer)), expected);
    assert_eq!(
        json!([fitted["game"], fitted["game_options"], fitted["tick_rate"], fitted["file"]]),
        json!(["crowd", {"units": "20"}, 30, "last_night.yaml"])
    );
    assert_eq!(
        json!([
            fitted["peers"][0]["inputs"],
            fitted["peers"][2]["inputs"],
            fitted["peers"][0]["session"]["input_delay"]
        ]),
        json!(["mash", "idle", 1])
    );
    assert_eq!(
        json_of(&sandbox, "check reports/last_night.yaml")["scenarios"][0]["peers"],
        fitted["peers"]
    );

    let (sandbox, _) =
        captured("{duration: 10s, session: {max_prediction: 3}, network: {ping: 300ms}}");
    assert_eq!(
        json_of(&sandbox, &format!("fit {CAPTURE}"))["peers"][1]["session"]["max_prediction"],
        3
    );
    let (sandbox, _) = captured(
        "{mode: authority, duration: 10s, session: {snapshot_rate: 30}, network: {ping: 90ms, jitter: 9ms}}",
    );
    let fitted = json_of(&sandbox, &format!("fit {CAPTURE}"));
    assert_eq!(
        json!([fitted["mode"], fitted["peers"][1]["session"]["snapshot_rate"], fitted["events"]]),
        json!(["authority", 30, []])
    );
    assert_eq!(sandbox.lagstorm("run reports/traffic.yaml").status, 0);
}

#[test]
fn a_window_is_read_from_a_peers_worst_link() {
    let windows = |yaml: &str| {
        let (sandbox, _) = captured(yaml);
        let fitted = json_of(&sandbox, &format!("fit {CAPTURE}"));
        Vec::from_iter(
            each(&fitted["peers"], "session").map(|it| it["max_prediction"].as_u64().unwrap()),
        )
    };
    let with = |action: &str| {
        windows(&format!(
            "{{duration: 8s, peers: 3, session: {{max_prediction: 6}}, network: {{ping: 40ms}}, events: [{{at: 3s, for: 2s, {action}}}]}}"
        ))
    };
    assert_eq!(with("peer: p1, network: {ping: 400ms}"), [6; 3]);
    assert_eq!(with("cut: {peer: p1}"), [8; 3], "the links on which it filled are not seen");
    let never_full =
        windows("{duration: 8s, session: {max_prediction: 30}, network: {ping: 450ms}}");
    assert!(never_full.iter().all(|frames| (12..16).contains(frames)), "{never_full:?}");
}

#[test]
fn a_fit_to_another_game_says_so_and_replaces_no_file() {
    let (sandbox, _) = captured("{duration: 5s, tick_rate: 50, network: {ping: 90ms}}");
    edited(&sandbox, |_, _| true);
    let hex = |text: &str| text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>();
    let keys = sandbox.read("keys.log").replace(&hex("brawler"), &hex("crawler"));
    sandbox.write("keys.log", keys.as_bytes());
    sandbox.write("reports/edited.yaml", b"mine");
    for _ in 0..2 {
        let fitted = json_of(&sandbox, "fit edited.pcap --key-log keys.log");
        assert_eq!(
            json!([fitted["game"], fitted["tick_rate"], fitted["file"]]),
            json!(["brawler", 50, "edited-2.yaml"])
        );
    }
    assert!(sandbox.read("reports/edited-2.yaml").starts_with(
        "# Note: the captured game's own settings are left out: unknown game `crawler`"
    ));
    assert_eq!(sandbox.read("reports/edited.yaml"), "mine");
}

#[test]
fn regions_are_labelled_by_capture_or_by_address() {
    let sandbox = Sandbox::with(&[]);
    for (name, ping) in [("near", 30), ("also-near", 30), ("far", 150)] {
        sandbox.write("made.yaml", format!("{{mode: authority, duration: 2s, peers: 6, network: {{ping: {ping}ms, jitter: 9ms}}}}").as_bytes());
        let seed = name.len();
        sandbox.lagstorm(&format!("run made.yaml --pcap --seed {seed}"));
        std::fs::rename(
            sandbox.path(&CAPTURE.replace('0', &seed.to_string())),
            sandbox.path(&format!("{name}.pcap")),
        )
        .unwrap();
    }
    let output = sandbox.lagstorm(
        "regions near.pcap also-near.pcap '+Far\u{1b}=far.pcap' --server Paris=198.18.0.7",
    );
    assert_snapshot("regions", &output.stdout.replace("reports\\", "reports/"));
    assert!(sandbox.read("reports/regions/regions.csv").contains("\n'+Far\\u{1b},6,"));
    let output = sandbox.lagstorm("regions near.pcap --range low=198.18.0.0/30 --json");
    assert_eq!(
        (&output.json()["regions"][0]["players"], output.stderr.contains("no region: 3 flows")),
        (&json!(3), true)
    );
    assert_eq!(sandbox.lagstorm("regions near.pcap --range none=10.0.0.0/8").status, 2);
}

#[test]
fn a_live_stream_is_reported_on_before_it_ends() {
    let (sandbox, _) = captured(
        "{duration: 5s, network: {ping: 90ms}, events: [{at: 2s, for: 300ms, cut: {from: p1}}]}",
    );
    let mut command = Command::new(env!("CARGO_BIN_EXE_lagstorm"));
    command
        .args(["analyze", "-"])
        .current_dir(sandbox.path(""))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (mut input, mut lines) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    input.write_all(&std::fs::read(sandbox.path(CAPTURE)).unwrap()).unwrap();
    assert!(
        lines.any(|line| line.unwrap().contains("198.18.0.1:50000 > 198.18.0.2:50000: loss burst"))
    );
    drop(input);
    assert!(
        lines.any(|line| line.unwrap() == "Spikes: 1 loss burst")
            && child.wait().unwrap().success()
    );
    assert!(sandbox.read("reports/analysis/stdin/series.csv").starts_with("src,dst,id,at_s,"));
}

#[test]
fn bad_input_is_refused_and_nothing_is_written() {
    let files = [
        ("notes.txt", "hello\n"),
        ("bad.log", "\r\nLAGSTORM_DATA 1 2 0 0 5ec2e7\r\n"),
        ("game.yaml", "sequence: {at: 0, as: u17}"),
        ("log.csv", "time,src,dst\n1,a,b\n"),
    ];
    let (sandbox, mut text) = (Sandbox::with(&files), String::new());
    let commands = [
        "analyze notes.txt",
        "analyze .",
        "analyze log.csv --protocol rpt",
        "analyze log.csv --protocol game.yaml",
        "analyze log.csv --key-log notes.txt",
        "fit log.csv --key-log bad.log",
        "regions log.csv --key-log bad.log",
        "fit log.csv",
        "regions log.csv",
    ];
    for command in commands {
        let Output { status, stdout, stderr } = sandbox.lagstorm(command);
        assert_eq!((status, stdout.as_str(), sandbox.files().len()), (2, "", files.len()));
        text += &format!("$ {command}\n{stderr}\n");
    }
    assert_snapshot("refusals-of-captures", &text);
}

#[test]
fn a_logs_own_words_stay_text() {
    let rows = (0..40)
        .map(|index| format!("{index},\u{1b}[2Jann,b,{index},=cmd\u{202e},{}\n", "00".repeat(50)));
    let sandbox = Sandbox::with(&[(
        "log.csv",
        &format!("time,src,dst,seq,type,payload\n{}", rows.collect::<String>()),
    )]);
    let text = sandbox.lagstorm("analyze log.csv").stdout;
    assert!(text.contains("\\u{1b}[2Jann > b") && !text.contains(['\u{1b}', '\u{202e}']), "{text}");
    assert!(
        sandbox.read("reports/analysis/log/types.csv").contains("telemetry,'=cmd\\u{202e},40,")
    );
    assert!(
        sandbox.lagstorm("fit log.csv").stdout.contains("peers:\n  - {name: p1}\n  - {name: b}")
    );
}

#[test]
fn a_slow_flush_is_explained_and_a_fit_says_where_it_differs() {
    // KCP's headers alone: two segments every 200 ms, and their ack 140 ms later.
    let segment = |command: u32, time: u32, number: u32| -> String {
        [7, command, time, number, 0, 0].map(|it| format!("{:08x}", it.swap_bytes())).concat()
    };
    let mut log = "time_ms,src,dst,payload\n".to_owned();
    for (at, number) in (0..60).map(|index| (index * 200, index * 2)) {
        let data = segment(81, at, number) + &segment(81, at, number + 1);
        log += &format!("{at},a:1,b:2,{data}\n{},b:2,a:1,{}\n", at + 140, segment(82, at, number));
    }
    let sandbox = Sandbox::with(&[("kcp.csv", &log)]);
    let summary = sandbox.lagstorm("analyze kcp.csv").stdout;
    assert!(summary.contains("the network's own share is 40 to 140 ms"), "{summary}");
    assert!(summary.contains("Loss: unknown in 1 stream, and none in the rest"), "{summary}");
    let fitted = sandbox.lagstorm("fit kcp.csv --ping 300ms").stdout;
    let difference =
        "between a and b, the median round trip is 300 ms here and 90 ms in the capture";
    for line in [&format!("# Unlike the capture: {difference}."), "ping: 300ms", "differ in 1 way."]
    {
        assert!(fitted.contains(line), "{fitted}");
    }
    assert_eq!(
        sandbox.lagstorm("fit kcp.csv --ping 300ms --json").json()["differences"][0],
        difference
    );
}

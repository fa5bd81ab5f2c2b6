//! `replay` and `diff` on what the harness records.

use serde_json::Value;

use crate::sandbox::*;

/// Runs a scenario that passes, and gives its report.
fn record(sandbox: &Sandbox, name: &str, settings: &str) -> Value {
    let yaml = format!("{{duration: 20s, network: {{ping: 80ms, loss: 3%}}, {settings}}}");
    sandbox.write(&format!("{name}.yaml"), yaml.as_bytes());
    let output = sandbox.lagstorm(&format!("run {name}.yaml --keep all --out . --json"));
    assert_eq!(output.status, 0, "{}", output.stderr);
    output.json()["runs"][0].clone()
}

fn file(name: &str, peer: &str) -> String {
    format!("runs/{name}-seed-0/replay-{peer}.jsonl")
}

fn json(sandbox: &Sandbox, args: &str, status: i32) -> Value {
    let output = sandbox.lagstorm(&format!("{args} --json"));
    assert_eq!(output.status, status, "{args}: {}{}", output.stdout, output.stderr);
    output.json()
}

#[test]
fn players_hosts_spectators_and_rejoiners_all_record_one_match() {
    let peers = "{name: a, players: 2}, {name: b}, {name: late, role: spectator, start: 16s}";
    let events = "events: [{at: 3s, crash: b}, {at: 15s, restart: b}]";
    for (host, more) in [
        ("", "session: {disconnect_timeout: 1s}"),
        (", {name: h, role: host}", "session: {disconnect_timeout: 1s, checksum: sha256}"),
        ("", "session: {disconnect_timeout: 1s, save_interval: 7}, game: crowd"),
    ] {
        let sandbox = Sandbox::with(&[]);
        let run = record(&sandbox, "m", &format!("peers: [{peers}{host}], {events}, {more}"));
        let (last, checksum) =
            (&run["peers"][0]["final_frame"], &run["peers"][0]["final_checksum"]);
        let replays: Vec<String> =
            sandbox.files().into_iter().filter(|f| f.ends_with(".jsonl")).collect();
        assert_eq!(replays.len(), 4 + usize::from(!host.is_empty()));
        for replay in &replays {
            let found = json(&sandbox, &format!("replay {replay}"), 0);
            let has_crashed = *replay == file("m", "b");
            let is_late = replay.contains("restart") || replay.contains("late");
            assert_eq!(found["ending"]["kind"], if has_crashed { "cut_off" } else { "finished" });
            assert_eq!(found["first_frame"] != 0, is_late, "{replay}");
            assert!(found["matched_frames"].as_u64().unwrap() > 20);
            if !has_crashed {
                let state = json(&sandbox, &format!("replay {replay} --frame {last}"), 0);
                assert_eq!(&state["checksum"], checksum, "{replay}");
                json(&sandbox, &format!("diff {} {replay}", file("m", "a")), 0);
            }
        }
        let summary = json(&sandbox, &format!("inspect {}", file("m", "a")), 0);
        let [dropped, joined] =
            ["dropped", "joined"].map(|key| summary["peers"][1][key][0].as_u64().unwrap());
        assert!((150..190).contains(&dropped) && (900..1020).contains(&joined), "{summary}");
        let ping = summary["telemetry"]["links"][0]["rtt_ms"].as_f64().unwrap();
        assert!((50.0..120.0).contains(&ping), "{summary}");
        let export = json(&sandbox, &format!("replay {} --export", file("m", "a")), 0);
        let frames = export["frames"].as_array().unwrap();
        let absent = frames.iter().filter(|frame| frame["absent"][0] == 2);
        assert_eq!(absent.count() as u64, joined - dropped);
    }
}

#[test]
fn a_resynced_peers_replay_fails_where_it_went_wrong_and_is_right_again_after() {
    for interval in [1, 10] {
        let sandbox = Sandbox::with(&[]);
        let settings = format!(
            "peers: 3, session: {{on_desync: resync, save_interval: {interval}}},
             events: [{{at: 5s, corrupt_state: p2}}], expect: {{desync: true}}"
        );
        let wrong_frame = &record(&sandbox, "m", &settings)["desyncs"][0]["frame"];
        let [right, wrong] = ["p1", "p2"].map(|peer| file("m", peer));
        json(&sandbox, &format!("replay {right}"), 0);
        let found = json(&sandbox, &format!("replay {wrong}"), 1);
        let [only] = &found["divergences"].as_array().unwrap()[..] else { panic!("{found}") };
        assert_eq!(&only["frame"], wrong_frame);
        assert!(only["replaced_at"].as_u64() > wrong_frame.as_u64());
        assert!(found["matched_frames"].as_u64().unwrap() > 1100 / interval, "{found}");
        assert_eq!(&json(&sandbox, &format!("diff {right} {wrong}"), 1)["frame"], wrong_frame);
    }
}

#[test]
fn two_builds_are_compared_by_keyframe_or_by_their_printed_states() {
    let sandbox = Sandbox::with(&[]);
    record(&sandbox, "old", "game_options: {bug: none}");
    record(&sandbox, "new", "game_options: {bug: float-order}, expect: {desync: true}");
    let [old, new] = ["old", "new"].map(|name| file(name, "p1"));
    let found = json(&sandbox, &format!("diff {old} {new}"), 1);
    assert_eq!(found["settings"][0]["path"], "/setup/options/bug");
    assert_eq!((&found["inputs"], &found["diff"][0]["path"]), (&Value::Null, &"/camera_x".into()));

    record(&sandbox, "crowd", "game: crowd, game_options: {units: 100}");
    for (name, units, status) in [("a", 100, 0), ("b", 101, 1)] {
        let command =
            format!("replay {} --frame 1 --game-option units={units}", file("crowd", "p1"));
        sandbox.write(name, json(&sandbox, &command, status).to_string().as_bytes());
    }
    let found = json(&sandbox, "diff a b", 1);
    assert!(found["diff"].to_string().contains("/armies/0/full_strength"), "{found}");
}

#[test]
fn different_presses_are_named_before_the_fields_that_they_change() {
    let sandbox = Sandbox::with(&[]);
    record(&sandbox, "one", "peers: [{name: a, inputs: idle}, {name: b, inputs: idle}]");
    record(&sandbox, "two", "peers: [{name: a, inputs: idle}, {name: b, inputs: mash}]");
    let found = json(&sandbox, &format!("diff {} {}", file("one", "a"), file("two", "a")), 1);
    assert_eq!(
        (&found["inputs"]["frame"], &found["inputs"]["diff"][0]["path"]),
        (&3.into(), &"/1".into())
    );
    assert_eq!((&found["frame"], &found["diff_frame"]), (&3.into(), &3.into()));
    assert!(found["diff"][0]["path"].as_str().unwrap().starts_with("/players/1/"), "{found}");
}

//! `replay`, `diff` and `inspect` on what the harness records.

use serde_json::{Value, json};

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
        let report = sandbox.lagstorm("inspect report.json").stdout;
        let (last_frame, has) = (dropped - 1, |text: &str| report.contains(text));
        let incidents = format!(
            "  Drops: b after frame {last_frame}\n  Restarts: b 1 time\n  Joins: b at frame {joined}\n"
        );
        assert!(has(&incidents) && has("late  spectator") && !has("0/0/0"), "{report}");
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

#[test]
fn a_state_printed_from_a_desynced_peers_replay_does_not_pass_for_that_peers() {
    let sandbox = Sandbox::with(&[]);
    let settings = "events: [{at: 5s, corrupt_state: p1}], expect: {desync: true}";
    let frame = &record(&sandbox, "m", settings)["desyncs"][0]["frame"];
    for (peer, status) in [("p1", 1), ("p2", 0)] {
        let state = json(&sandbox, &format!("replay {} --frame {frame}", file("m", peer)), status);
        sandbox.write(peer, state.to_string().as_bytes());
    }
    let Output { status, stdout, .. } = sandbox.lagstorm("diff p2 p1");
    let expected = format!("FAIL p1: this is not the state that p1 had at frame {frame},");
    assert!(
        status == 1 && stdout.starts_with(&expected) && stdout.lines().count() == 1,
        "{stdout}"
    );
    assert_eq!(json(&sandbox, "diff p2 p2", 0)["flaws"], json!([]));

    let found = json(&sandbox, &format!("diff {} {}", file("m", "p1"), file("m", "p2")), 1);
    let hint = format!("For the fields of frame {frame} itself, see the desync's dump.");
    assert_eq!(found["notes"], json!([hint]));
}

#[test]
fn a_resync_is_named_in_a_replay_that_passes_and_in_the_reports_summary() {
    let sandbox = Sandbox::with(&[]);
    // Of two peers the first is the donor, even when it is the one that went wrong.
    let settings = "session: {on_desync: resync}, events: [{at: 19s, corrupt_state: p1}],
                    expect: {desync: true}";
    let run = record(&sandbox, "m", settings);
    let (desync, resync) = (&run["desyncs"][0]["frame"], &run["peers"][1]["resyncs"][0]["frame"]);
    let command = format!("replay {}", file("m", "p2"));
    let adopted = &json(&sandbox, &command, 0)["adopted"];
    let frame = &adopted[0]["frame"];
    assert_eq!(adopted, &json!([{"frame": frame, "from": "p1"}]));
    assert!(frame.as_u64() >= resync.as_u64());
    let text = sandbox.lagstorm(&command).stdout;
    assert!(text.ends_with(&format!("not checked: frame {frame} from p1\n")), "{text}");

    let text = sandbox.lagstorm("inspect report.json").stdout;
    let lines =
        format!("  Desyncs: frame {desync} in p1\n  Resyncs: p2 from p1 at frame {resync}\n");
    assert!(text.contains(&lines), "{text}");
}

#[test]
fn a_replays_links_are_as_they_were_before_the_harness_healed_them() {
    for seconds in [2, 4, 5, 6] {
        let yaml = format!("{{duration: {seconds}s, network: {{ping: 200ms}}}}");
        let sandbox = Sandbox::with(&[("m.yaml", &yaml)]);
        json(&sandbox, "run m.yaml --keep all --out .", 0);
        let summary = json(&sandbox, &format!("inspect {}", file("m", "p1")), 0);
        let link = &summary["telemetry"]["links"][0];
        let [ping, jitter] = ["rtt_ms", "jitter_ms"].map(|key| link[key].as_f64().unwrap());
        assert!((199.0..235.0).contains(&ping) && jitter < 10.0, "{seconds} s: {link}");
    }
}

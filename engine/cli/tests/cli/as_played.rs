//! `replay --as-played`, and `diff` of dumps.

use serde_json::Value;

use crate::sandbox::*;

const BAD_NETWORK: &str = "duration: 15s, network: {ping: 200ms, jitter: 25ms, loss: 5%}";

/// Runs a scenario, and gives each dump with whether its writer was one that went wrong.
fn dumps_of(settings: &str) -> (Sandbox, Vec<(String, bool)>) {
    let sandbox = Sandbox::with(&[("bug.yaml", &format!("{{{settings}}}"))]);
    let (report, files) = (sandbox.lagstorm("run bug.yaml --json").json(), sandbox.files());
    let mut dumps = Vec::new();
    for run in report["runs"].as_array().unwrap() {
        let desync = &run["desyncs"][0];
        let prefix = format!("reports/runs/bug-seed-{}/desync-{}-", run["seed"], desync["frame"]);
        for file in files.iter().filter(|file| file.starts_with(&prefix)) {
            let writer = file[prefix.len()..].trim_end_matches(".json");
            dumps
                .push((file.clone(), desync["peers"].as_array().unwrap().contains(&writer.into())));
        }
    }
    (sandbox, dumps)
}

fn as_played(sandbox: &Sandbox, dump: &str) -> (i32, Value) {
    let output = sandbox.lagstorm(&format!("replay --as-played {dump} --json"));
    (output.status, output.json())
}

#[test]
fn either_peers_dump_alone_reproduces_the_bugs_that_need_a_rollback() {
    let late = "duration: 25s, inputs: mash, events: [{at: 20s, network: {ping: 250ms}}]";
    let sparse = format!("{BAD_NETWORK}, session: {{save_interval: 4, checksum: sha256}}");
    for (bug, field, least_depth) in [("shallow-save", "projectile", 1), ("deep-rollback", "id", 6)]
    {
        let mut counts = [0, 0];
        for settings in [BAD_NETWORK, late, &sparse] {
            let (sandbox, dumps) =
                dumps_of(&format!("{settings}, seeds: 12, game_options: {{bug: {bug}}}"));
            for (dump, is_wrong) in dumps {
                let (status, found) = as_played(&sandbox, &dump);
                // Both can go wrong alike long before they differ, and then one looks right.
                let is_reproduced = found["finding"] == "reproduced";
                assert!(if is_reproduced { is_wrong } else { found["finding"] == "other_side" });
                let fault = &found["fault"];
                if !is_reproduced && fault["matches_dump"] != true {
                    continue;
                }
                counts[usize::from(is_reproduced)] += 1;
                let [frame, from, to] = ["/frame", "/rollback/from_frame", "/rollback/to_frame"]
                    .map(|path| fault.pointer(path).unwrap().as_u64().unwrap());
                assert_eq!((status, &fault["matches_dump"]), (1, &true.into()), "{dump}: {found}");
                assert!(from - to >= least_depth && (1..=4).contains(&(frame - to)), "{found}");
                let paths = fault["diff"].as_array().unwrap().iter();
                assert!(
                    paths.clone().any(|d| d["path"].as_str().unwrap().contains(field)),
                    "{found}"
                );
            }
        }
        assert!(counts[0] >= 10 && counts[1] >= 30, "{bug}: {counts:?}");
    }
}

#[test]
fn bugs_that_need_no_rollback_do_not_get_one_blamed() {
    for bug in ["map-order", "local-clock", "float-order"] {
        let (sandbox, dumps) =
            dumps_of(&format!("{BAD_NETWORK}, seeds: 5, game_options: {{bug: {bug}}}"));
        assert_eq!(dumps.len(), 10);
        for (dump, _) in dumps {
            let (status, found) = as_played(&sandbox, &dump);
            assert_eq!((status, &found["finding"]), (1, &"nondeterministic".into()), "{dump}");
        }
    }
}

#[test]
fn a_fault_of_the_machine_is_not_reproduced_and_the_healthy_side_points_to_the_other() {
    for extra in ["", "game: crowd, game_options: {units: 100},", "session: {on_desync: resync},"] {
        let corrupted = format!("{extra} {BAD_NETWORK}, events: [{{at: 5s, corrupt_state: p2}}]");
        let (sandbox, dumps) = dumps_of(&corrupted);
        let [healthy, wrong] = [0, 1].map(|peer| as_played(&sandbox, &dumps[peer].0));
        assert_eq!((healthy.0, &healthy.1["finding"]), (0, &"other_side".into()));
        assert_eq!((wrong.0, &wrong.1["finding"]), (0, &"not_reproduced".into()));
        assert_eq!(wrong.1["reaches_agreed_state"], true);
        let advice = sandbox.lagstorm(&format!("replay --as-played {}", dumps[0].0)).stdout;
        assert!(advice.contains("Replay the dump that p2 wrote"), "{advice}");
    }
}

#[test]
fn two_one_sided_dumps_give_the_diff_that_neither_has() {
    let (sandbox, dumps) =
        dumps_of(&format!("{BAD_NETWORK}, game_options: {{bug: deep-rollback}}"));
    let whole: Value = serde_json::from_str(&sandbox.read(&dumps[0].0)).unwrap();
    for ((dump, _), name) in dumps.iter().zip(["a", "b"]) {
        let mut dump: Value = serde_json::from_str(&sandbox.read(dump)).unwrap();
        (dump["diff"], dump["peers"][1]["state"]) = (Value::Array(vec![]), Value::Null);
        sandbox.write(name, dump.to_string().as_bytes());
    }
    let output = sandbox.lagstorm("diff a b --json");
    let found = output.json();
    assert_eq!(
        (output.status, &found["frame"], &found["diff"]),
        (1, &whole["frame"], &whole["diff"])
    );
    assert_eq!(found["inputs"], Value::Null);
    assert_eq!(sandbox.lagstorm("diff a a").status, 0);
}

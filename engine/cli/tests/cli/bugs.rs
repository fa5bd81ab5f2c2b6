//! Every planted bug is caught, at its frame and field.

use lagstorm_games::brawler::Bug;
use serde_json::Value;

use crate::sandbox::*;

/// What each bug breaks first.
fn is_field_of(bug: &str, field: &str) -> bool {
    match bug {
        "unsaved-rng" | "map-order" => {
            field.starts_with("/players/") || field.starts_with("/projectiles/")
        }
        "local-clock" => field == "/round/seconds_left",
        "shallow-save" => field.starts_with("/projectiles/"),
        "float-order" => field == "/camera_x",
        "deep-rollback" => field == "/next_projectile_id" || field.ends_with("/id"),
        _ => panic!("{bug} has no field"),
    }
}

fn sandbox_for(bug: &str) -> Sandbox {
    let shipped = std::fs::read_to_string(repository().join(format!("scenarios/bugs/{bug}.yaml")));
    Sandbox::with(&[("bug.yaml", &shipped.unwrap().replace("expect: {desync: true}", ""))])
}

/// The dump with its inner values on single lines, and without what differs between machines.
/// Its last two fields have tests of their own.
fn outline(dump: &str) -> String {
    let platform = format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS);
    let dump = dump.replace(&platform, "[platform]").replace(env!("CARGO_PKG_VERSION"), "[build]");
    let mut text = String::new();
    for line in dump.lines().take_while(|line| !line.starts_with("  \"telemetry\"")) {
        let is_inner = line.starts_with("     ") || line.starts_with("    }");
        let starts_a_state = line.starts_with("      \"state\"") || line.starts_with("          {");
        if is_inner && !starts_a_state {
            text += &format!(" {}", line.trim());
        } else {
            text += &format!("\n{line}");
        }
    }
    text
}

#[test]
fn each_bug_fails_every_run_with_a_dump_of_its_frame_and_field() {
    for (bug, _) in Bug::NAMED {
        let sandbox = sandbox_for(bug);
        let output = sandbox.lagstorm("run bug.yaml --seeds 10 --json");
        assert_eq!(output.status, 1);
        for run in output.json()["runs"].as_array().unwrap() {
            assert_eq!(run["violations"][0]["kind"], "desync", "{bug}: {run}");
            let desync = &run["desyncs"][0];
            let fields = desync["fields"].as_array().unwrap();
            assert!(
                fields.iter().any(|f| is_field_of(bug, f.as_str().unwrap())),
                "{bug}: {desync}"
            );

            let text = sandbox.read(&format!("reports/{}", desync["dump"].as_str().unwrap()));
            let dump: Value = serde_json::from_str(&text).unwrap();
            assert_eq!((&dump["frame"], &dump["frame_is_exact"]), (&desync["frame"], &true.into()));
            for difference in dump["diff"].as_array().unwrap() {
                let at = |side: usize| {
                    dump["peers"][side]["state"].pointer(difference["path"].as_str()?)
                };
                assert_eq!([at(0), at(1)], [difference.get("local"), difference.get("remote")]);
            }
            if run["seed"] == 0 {
                assert_snapshot(&format!("dump-{bug}"), &outline(&text));
            }
        }
    }
}

#[test]
fn the_deep_bug_needs_a_rollback_of_six() {
    let yaml = |window| {
        format!(
            "{{seeds: 5, inputs: mash, game_options: {{bug: deep-rollback}}, network: {{ping: 400ms}},
              session: {{max_prediction: {window}}}}}"
        )
    };
    let sandbox = Sandbox::with(&[("5.yaml", &yaml(5)), ("6.yaml", &yaml(6))]);
    assert_eq!(sandbox.lagstorm("run 5.yaml").status, 0);
    assert_eq!(sandbox.lagstorm("run 6.yaml").status, 1);
    assert_eq!(sandbox.lagstorm("synctest --game-option bug=deep-rollback --distance 5").status, 0);
    assert_eq!(sandbox.lagstorm("synctest --game-option bug=deep-rollback --distance 6").status, 1);
}

#[test]
fn synctest_passes_the_clean_game_and_catches_each_bug() {
    let sandbox = Sandbox::with(&[]);
    for players in [1, 2, 64] {
        let clean = sandbox.lagstorm(&format!("synctest --players {players} --inputs mash --json"));
        assert_eq!((clean.status, &clean.json()["passed"]), (0, &true.into()));
    }
    assert_eq!(sandbox.files(), ["reports/index.html"]);
    let mut shown = String::new();
    for (bug, _) in Bug::NAMED {
        let output =
            sandbox.lagstorm(&format!("synctest --game brawler --game-option bug={bug} --json"));
        assert_eq!(output.status, 1);
        let desync = &output.json()["desyncs"][0];
        assert!(is_field_of(bug, desync["fields"][0].as_str().unwrap()), "{bug}: {desync}");
        assert!(sandbox.path("reports").join(desync["dump"].as_str().unwrap()).is_file());
        shown += &format!("{bug}\n{}\n", output.stderr.replace('\\', "/"));
    }
    assert_snapshot("synctest", &shown);
}

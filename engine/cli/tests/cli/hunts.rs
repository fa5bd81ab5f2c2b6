//! `hunt` and `shrink`.

use serde_json::Value;

use crate::sandbox::*;

const BUGS: [&str; 6] =
    ["unsaved-rng", "map-order", "local-clock", "shallow-save", "float-order", "deep-rollback"];

fn assert_small_and_fails_alone(sandbox: &Sandbox, failure: &Value) {
    let path = format!("reports/{}", failure["scenario"].as_str().unwrap());
    let (yaml, checked) =
        (sandbox.read(&path), sandbox.lagstorm(&format!("check {path} --json")).json());
    let scenario = &checked["scenarios"][0];
    let count = |value: &Value| value.as_array().unwrap().len();
    assert!(count(&scenario["peers"]) <= 3 && count(&scenario["events"]) <= 2, "{yaml}");
    assert!(scenario["duration_ms"].as_f64().unwrap() <= 10_000.0, "{yaml}");
    assert!(count(&scenario["expect"]["reached"]) > 0, "{yaml}");
    let again = sandbox.lagstorm(&format!("run {path} --json --out again"));
    assert_eq!(
        (again.status, &again.json()["runs"][0]["violations"][0]["kind"]),
        (1, &failure["kind"])
    );

    let fixed: String =
        yaml.split_inclusive('\n').filter(|it| !it.starts_with("game_options")).collect();
    sandbox.write("fixed.yaml", fixed.as_bytes());
    let fixed = sandbox.lagstorm("run fixed.yaml --out again");
    assert_eq!(fixed.status, 0, "{yaml}{}", fixed.stdout);
}

#[test]
fn each_planted_bug_is_found_and_shrunk_to_a_regression_test() {
    for bug in BUGS {
        let sandbox = Sandbox::with(&[]);
        let hunt = sandbox.lagstorm(&format!("hunt --seeds 12 --game-option bug={bug} --json"));
        let report = hunt.json();
        assert_eq!((hunt.status, &report["runs"]), (1, &12.into()), "{bug}");
        assert_eq!(hunt.stdout, sandbox.read("reports/report.json"));
        let failures = report["failures"].as_array().unwrap();
        assert!(
            failures.iter().any(|it| it["kind"] == "desync" && it["dump"].is_string()),
            "{bug}"
        );
        let runs: u64 = failures.iter().map(|it| it["runs"].as_u64().unwrap()).sum();
        assert_eq!(report["failed_runs"], runs);
        failures.iter().for_each(|failure| assert_small_and_fails_alone(&sandbox, failure));
    }
}

#[test]
fn what_a_hunt_shows() {
    let sandbox = Sandbox::with(&[]);
    let hunt = sandbox.lagstorm("hunt --seeds 8 --seed 40 --game-option bug=deep-rollback");
    let shown: String =
        hunt.stdout.split_inclusive('\n').filter(|it| !it.starts_with("Simulated")).collect();
    assert_snapshot("hunt", &shown.replace(env!("CARGO_BIN_EXE_lagstorm"), "lagstorm"));
}

#[test]
fn a_clean_hunt_for_a_time_passes_and_leaves_only_its_report() {
    let sandbox = Sandbox::with(&[]);
    let hunt = sandbox
        .lagstorm("hunt --for 1s --game crowd --game-option units=20 --without host,junk --json");
    let report = hunt.json();
    assert_eq!((hunt.status, &report["interrupted"]), (0, &false.into()), "{}", hunt.stderr);
    assert_eq!(report["without"], serde_json::json!(["host", "junk"]));
    assert!(report["never_reached"].as_array().unwrap().contains(&"host-lost".into()));
    assert_eq!(sandbox.files(), TOP_FILES);
}

#[cfg(unix)]
#[test]
#[expect(clippy::disallowed_methods, reason = "a hunt needs real time to get anywhere")]
fn ctrl_c_leaves_the_report_of_the_seeds_so_far() {
    let (sandbox, flags) = (Sandbox::with(&[]), "--game-option bug=local-clock --jobs 2");
    let interrupt_after = |ms: u64| {
        let mut hunt =
            crate::processes::Process::start(&sandbox, &format!("hunt --for 1h {flags}"));
        hunt.word_after("Hunting ");
        std::thread::sleep(std::time::Duration::from_millis(ms));
        hunt.press_ctrl_c();
        Some(hunt.finish()).filter(|(_, report)| report["failed_runs"] != 0)
    };
    let (status, report) = [200, 2000, 20_000].into_iter().find_map(interrupt_after).unwrap();
    assert_eq!((status, &report["interrupted"]), (1, &true.into()));
    assert_eq!(
        report,
        serde_json::from_str::<Value>(&sandbox.read("reports/report.json")).unwrap()
    );
    let whole =
        sandbox.lagstorm(&format!("hunt --seeds {} {flags} --json --out b", report["runs"])).json();
    assert_eq!(
        [&report["coverage"], &report["failed_runs"]],
        [&whole["coverage"], &whole["failed_runs"]]
    );
    assert!(
        sandbox.path("reports").join(report["failures"][0]["scenario"].as_str().unwrap()).is_file()
    );
}

const RARE: &str = "
game_options: {bug: deep-rollback}
duration: 20s
seed: 5
seeds: 3
peers: 4
network: {ping: 37ms, jitter: 4ms, loss: 1.5%}
events:
  - {at: 3s, for: 1s, junk: p1}
  - {at: 12345ms, for: 4321ms, peer: p3, network: {ping: 345ms}}
";

#[test]
fn shrink_takes_the_first_seed_that_fails_or_the_one_given() {
    let sandbox = Sandbox::with(&[("rare.yaml", RARE), ("fine.yaml", "duration: 1s")]);
    for (flags, seed) in [("", 5), ("--seed 9", 9)] {
        let shrink = sandbox.lagstorm(&format!("shrink rare.yaml {flags} --json"));
        let failure = &shrink.json()["failures"][0];
        assert_eq!((shrink.status, &failure["seed"]), (1, &seed.into()));
        assert_eq!(failure["scenario"], format!("shrunk/rare-{seed}.yaml"));
        assert_small_and_fails_alone(&sandbox, failure);
    }
    let fine = sandbox.lagstorm("shrink fine.yaml");
    assert_eq!(
        (fine.status, &*fine.stdout),
        (0, "fine passes with 1 seed from 0, so there is nothing to shrink.\n")
    );
}

#[test]
fn a_failure_is_not_given_the_dump_of_a_corruption_that_was_asked_for() {
    let yaml = "{duration: 2s, events: [{at: 0s, corrupt_state: p1}], expect: {desync: true, reached: [desync, drop]}}";
    let shrink = Sandbox::with(&[("s.yaml", yaml)]).lagstorm("shrink s.yaml");
    assert!(shrink.stdout.starts_with("FAIL expect.reached\n  the run never reached drop\n"));
    assert!(shrink.stdout.contains("corrupt_state") && !shrink.stdout.contains("dump:"));
}

#[test]
fn bad_usage_is_refused_before_anything_is_run() {
    let sandbox = Sandbox::with(&[("bad.yaml", "peers: 1")]);
    for (command, cause) in [
        ("hunt", "<--for <TIME>|--seeds <K>>"),
        ("hunt --for 5s --seeds 5", "cannot be used with"),
        ("hunt --for 5", "needs a unit"),
        ("hunt --seeds 0", "0 is not in 1.."),
        ("hunt --seeds 1 --without crsh", "did you mean `crash`?"),
        ("hunt --seeds 1 --game-option bug=maporder2", "did you mean `map-order`?"),
        ("hunt --seeds 1 --shard 0/2", "I from 1 to N"),
        ("run bad.yaml --shard 3/2", "I from 1 to N"),
        ("shrink bad.yaml", "bad.yaml:1:8"),
        ("shrink missing.yaml", "cannot be read"),
    ] {
        let Output { status, stderr, .. } = sandbox.lagstorm(command);
        assert!(status == 2 && stderr.contains(cause), "{command}: {stderr}");
    }
    assert_eq!(sandbox.files(), ["bad.yaml", "reports/junit.xml"]);
}

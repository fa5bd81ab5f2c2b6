//! `--allow-read`, and what reports hold of the files that a scenario names.

use crate::sandbox::Sandbox;

const SECRET: &str = "hunter2";
const TRACE: &str = "# hunter2\ntime,rtt,note\n0,300,hunter2\n1,,hunter2\n2,340.5,hunter2\n";
const FAILING: &str = "duration: 4s\nexpect: {max_rollback: 0}\nnetwork:\n  trace: ";

fn assert_keeps_the_secret(sandbox: &Sandbox) {
    let published = sandbox.files().into_iter().filter(|file| file.starts_with("reports/"));
    for file in published {
        let bytes = std::fs::read(sandbox.path(&file)).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(SECRET), "{file}");
    }
}

#[test]
fn every_command_needs_leave_to_read_elsewhere() {
    let elsewhere = Sandbox::with(&[("t.csv", TRACE)]);
    let [trace, folder] = ["t.csv", ""].map(|name| elsewhere.path(name).display().to_string());
    let sandbox = Sandbox::with(&[("s.yaml", &format!("{FAILING}'{trace}'"))]);
    for (command, status) in [
        ("check s.yaml", 0),
        ("run s.yaml", 1),
        ("shrink s.yaml", 1),
        ("sweep s.yaml --vary loss=0%,1%", 0),
        ("proxy s.yaml --to 9 --for 1s", 0),
    ] {
        let refused = sandbox.lagstorm(command);
        assert!(refused.status == 2 && refused.stderr.contains("leads outside"), "{command}");
        let allowed = sandbox.lagstorm(&format!("{command} --allow-read '{folder}'"));
        assert_eq!(allowed.status, status, "{command}: {}", allowed.stderr);
        // The command that repeats a failure needs the same leave.
        assert!(command != "run s.yaml" || allowed.stdout.contains("--allow-read="));
        assert_keeps_the_secret(&sandbox);
    }
    assert_eq!(sandbox.lagstorm("check s.yaml --allow-read nowhere").status, 2);
}

#[test]
fn a_folder_on_the_command_line_may_be_read() {
    let elsewhere = Sandbox::with(&[
        ("traces/t.csv", TRACE),
        ("a/s.yaml", "network: {trace: ../traces/t.csv}"),
    ]);
    let check =
        |name| Sandbox::with(&[]).lagstorm(&format!("check '{}'", elsewhere.path(name).display()));
    assert_eq!([check("").status, check("a").status, check("a/s.yaml").status], [0, 2, 2]);
}

#[test]
fn a_kept_failure_repeats_without_its_trace() {
    let sandbox = Sandbox::with(&[("t.csv", TRACE), ("s.yaml", &format!("{FAILING}t.csv"))]);
    let first = sandbox.lagstorm("run s.yaml --json").json()["runs"][0].clone();
    assert_keeps_the_secret(&sandbox);
    std::fs::remove_file(sandbox.path("t.csv")).unwrap();
    let kept = first["files"]["scenario"].as_str().unwrap();
    let again = sandbox.lagstorm(&format!("run reports/{kept} --json --out again")).json();
    assert!(first["fingerprint"].is_string() && first["passed"] == false);
    assert_eq!(again["runs"][0]["fingerprint"], first["fingerprint"]);
}

#[test]
fn a_refusal_publishes_nothing_of_the_file() {
    for text in ["TOKEN=hunter2", "\"hunter2\"", r#"{"kind": "hunter2", "format": 1}"#] {
        for yaml in [
            "extends: .env",
            "network: {trace: .env}",
            "inputs: {replay: .env}",
            "{mode: authority, game: arena, inputs: {bot: cloned, model: .env}}",
        ] {
            let sandbox = Sandbox::with(&[(".env", text), ("s.yaml", yaml)]);
            let output = sandbox.lagstorm("run s.yaml --json");
            assert!(output.status == 2 && output.stderr.contains(".env"), "{}", output.stderr);
            assert!(!(output.stdout + &output.stderr).contains(SECRET), "{yaml} {text}");
            assert_keeps_the_secret(&sandbox);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_link_in_a_searched_folder_cannot_lead_outside() {
    let elsewhere = Sandbox::with(&[("private.yaml", "token: hunter2")]);
    for (target, link) in [("private.yaml", "s/link.yaml"), ("", "s/door")] {
        let sandbox = Sandbox::with(&[("s/own.yaml", "duration: 1s")]);
        std::os::unix::fs::symlink(elsewhere.path(target), sandbox.path(link)).unwrap();
        let output = sandbox.lagstorm("run s");
        assert!(output.stderr.contains("leads outside") && !output.stderr.contains(SECRET));
    }
}

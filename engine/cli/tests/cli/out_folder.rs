//! What `--out` holds after a command is refused, is interrupted or cannot write, or shares it.

use std::process::Command;

use crate::processes::Process;
use crate::sandbox::*;

/// With the views of an earlier run that passed.
fn after_a_pass() -> Sandbox {
    let sandbox = Sandbox::with(&[
        ("a.yaml", "duration: 1s"),
        ("bad.yaml", "duration: 5"),
        ("fails.yaml", "{duration: 2s, expect: {min_frames: 999}}"),
        ("long.yaml", "{duration: 3m, seeds: 100000}"),
    ]);
    assert_eq!(sandbox.lagstorm("run a.yaml").status, 0);
    sandbox
}

fn views(sandbox: &Sandbox) -> Vec<String> {
    let files = sandbox.files().into_iter();
    let within = files.filter_map(|file| Some(file.strip_prefix("reports/")?.to_owned()));
    within.filter(|file| !file.contains('/')).collect()
}

#[track_caller]
fn assert_only_an_error(sandbox: &Sandbox, words: &str) {
    assert_eq!(views(sandbox), ["junit.xml"]);
    let junit = sandbox.read("reports/junit.xml");
    assert!(junit.contains("errors=\"1\"") && junit.contains(words), "{junit}");
}

#[test]
fn a_refusal_is_an_error_in_junit_and_the_only_view() {
    for (command, words) in [
        ("run bad.yaml", "bad.yaml:1:11"),
        ("run a.yaml --sede 3", "--sede"),
        ("run --sede 3 a.yaml --out=reports", "--sede"),
        ("hunt --seeds 1 --game pong", "pong"),
        ("synctest --game-lib nowhere.so", "nowhere.so"),
        ("merge nowhere", "nowhere"),
    ] {
        let sandbox = after_a_pass();
        assert_eq!(sandbox.lagstorm(command).status, 2);
        assert_only_an_error(&sandbox, words);
    }
}

#[test]
fn a_command_that_reports_elsewhere_or_not_at_all_leaves_the_views() {
    let sandbox = after_a_pass();
    for command in [
        "run --sede 3 --out other",
        "run --help",
        "check bad.yaml",
        "merge reports",
        "merge reports --sede",
    ] {
        sandbox.lagstorm(command);
        assert_eq!(views(&sandbox).len(), TOP_FILES.len(), "{command}");
    }
}

#[test]
fn no_view_of_an_earlier_command_is_left() {
    for (command, own) in [
        (
            "sweep a.yaml --vary ping=0",
            &["index.html", "report.json", "summary.md", "sweep.csv"][..],
        ),
        ("synctest --frames 10", &["index.html"]),
        ("shrink a.yaml", &[]),
    ] {
        let sandbox = after_a_pass();
        assert_eq!(sandbox.lagstorm(command).status, 0);
        assert_eq!(views(&sandbox), own);
    }
}

/// A limit on the size of files fails a write just as a full disk does. There is room for
/// `junit.xml`, but not for the page.
fn on_a_full_disk(sandbox: &Sandbox, args: &str) -> String {
    let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" {args}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_lagstorm")]).current_dir(sandbox.path(""));
    let output = shell.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(
        output.status.code() == Some(2) && stderr.contains("cannot write to reports/"),
        "{stderr}"
    );
    assert_only_an_error(sandbox, "cannot write to reports/");
    stdout
}

#[test]
fn a_failure_is_printed_even_if_its_report_cannot_be_written() {
    let sandbox = after_a_pass();
    for (args, words) in [
        ("run fails.yaml", "expect.min_frames: p"),
        ("shrink fails.yaml", "FAIL expect.min_frames"),
        ("hunt --seeds 3 --game-option bug=local-clock", "shrunk to:"),
        ("synctest --game-option bug=unsaved-rng", "FAIL frame 1 differs"),
    ] {
        let stdout = on_a_full_disk(&sandbox, args);
        assert!(stdout.contains(words) && stdout.contains("No report was written."), "{stdout}");
    }
    let document =
        |args| serde_json::from_str::<serde_json::Value>(&on_a_full_disk(&sandbox, args)).unwrap();
    assert_eq!(document("run fails.yaml --json")["runs"][0]["passed"], false);
    assert!(document("run a.yaml --json")["errors"].is_array());
}

#[test]
fn the_views_are_written_all_together_or_not_at_all_and_need_no_other_file() {
    let sandbox = after_a_pass();
    sandbox.write("reports/runs", b"");
    let output = sandbox.lagstorm("run fails.yaml");
    assert!(output.status == 2 && output.stdout.contains("expect.min_frames"), "{}", output.stderr);
    assert!(sandbox.read("reports/junit.xml").contains("expect.min_frames"));

    let sandbox = Sandbox::with(&[("a.yaml", "duration: 1s"), ("reports/summary.md/x", "")]);
    assert_eq!(sandbox.lagstorm("run a.yaml").status, 2);
    assert_only_an_error(&sandbox, "cannot write to reports/summary.md");
}

#[test]
fn an_interrupt_is_an_error_in_junit_and_leaves_no_draft() {
    let sandbox = after_a_pass();
    let has_draft =
        || sandbox.files().iter().any(|file| file.contains("-seed-") && file.contains("/.tmp"));
    let mut process = Process::start(&sandbox, "run long.yaml --pcap");
    process.poll("a draft", |_| has_draft().then_some(()));
    process.press_ctrl_c();
    assert_eq!(process.wait(), 130);
    assert!(!has_draft());
    assert_only_an_error(&sandbox, "interrupted");
}

#[test]
fn a_hunt_of_so_many_seeds_that_is_cut_short_does_not_pass() {
    for (extent, status) in [("--seeds 100000000", 130), ("--for 1h", 0)] {
        let sandbox = Sandbox::with(&[]);
        let mut hunt = Process::start(&sandbox, &format!("hunt {extent} --jobs 1"));
        hunt.word_after("Hunting ");
        hunt.press_ctrl_c();
        assert_eq!(hunt.wait(), status);
        assert!(
            sandbox.read("reports/junit.xml").contains("<error message=\"the hunt was interrupted")
        );
    }
}

#[test]
fn a_command_waits_for_another_that_has_its_folder() {
    let sandbox = after_a_pass();
    let mut first = Process::start(&sandbox, "hunt --for 1h --jobs 1");
    first.word_after("Hunting ");
    let mut second = Process::start(&sandbox, "run fails.yaml");
    second.word_after("waiting for another command");
    assert_eq!(sandbox.lagstorm("run --sede").status, 2);
    assert_only_an_error(&sandbox, "lagstorm hunt");
    first.press_ctrl_c();
    assert_eq!(first.finish().1["kind"], "hunt");
    let (status, report) = second.finish();
    let stored: serde_json::Value =
        serde_json::from_str(&sandbox.read("reports/report.json")).unwrap();
    assert_eq!((status, report), (1, stored));
    assert!(sandbox.read("reports/junit.xml").contains("expect.min_frames"));
}
